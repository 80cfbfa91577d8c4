allot_library(reports USES allot_model)
