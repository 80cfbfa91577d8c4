allot_library(engine USES allot_model absl::inlined_vector)
