allot_library(simulator USES allot_engine)
