allot_library(engine USES allot_model)
