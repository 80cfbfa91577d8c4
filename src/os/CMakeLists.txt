allot_library(os USES allot_model fmt::fmt)
