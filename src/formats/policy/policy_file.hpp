// Reads the policy's YAML. A new key goes in policy_file.cpp, model/policy.hpp, policy_diff.cpp and
// docs/policy.schema.json. The rest of this folder reads its larger sections, describes and compares policies, and
// edits the file.
#pragma once

#include <string>
#include <string_view>

#include "formats/text.hpp"
#include "model/policy.hpp"

namespace allot {

/// Throws BadInput, with the file and line, for a mistake or for a contradiction that shows without a cluster.
/// The engine needs the result of `fit_to_cluster` (model/policy_checks.hpp).
Policy parse_policy(std::string_view text, std::string_view file);
Policy read_policy(const std::string& path, const TextEncoding& encoding = {});

}  // namespace allot
