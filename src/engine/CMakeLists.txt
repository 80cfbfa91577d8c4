allot_library(engine USES allot_model absl::btree absl::flat_hash_map absl::inlined_vector)
