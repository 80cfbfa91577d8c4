allot_library(model USES absl::strings absl::time fmt::fmt)
