allot_library(model USES absl::time fmt::fmt)
