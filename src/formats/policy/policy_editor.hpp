// Writes a proposed policy as an edit of the present file.
#pragma once

#include <string>
#include <string_view>

#include "model/policy.hpp"

namespace allot {

/// A policy's text, changed no more than it takes to mean `wanted`. That may differ from it in shares, in the sizes of
/// guarantees, and by rules without a calendar at the front of a guarantee.
/// Throws BadInput if `wanted` contradicts itself, or if the text's form does not allow the change.
std::string rewrite_policy(std::string_view text, const Policy& wanted);

}  // namespace allot
