allot_library(engine USES allot_model absl::flat_hash_map absl::inlined_vector)
