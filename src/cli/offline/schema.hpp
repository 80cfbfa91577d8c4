// `allot schema`.
#pragma once

#include <string_view>

namespace allot::cli {

inline constexpr std::string_view policy_schema_file = "policy.schema.json";

/// The JSON Schema of a policy file.
std::string_view policy_schema();

}  // namespace allot::cli
