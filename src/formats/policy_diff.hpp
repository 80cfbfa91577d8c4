#pragma once

#include <string>
#include <vector>

#include "model/policy.hpp"

namespace allot {

/// What differs, a line each, such as "research/nlp: guarantee 16 -> 24". Empty if the two mean the same.
std::vector<std::string> describe_changes(const Policy& before, const Policy& after);

}  // namespace allot
