// What differs between two policies, in words.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/policy.hpp"

namespace allot {

struct PolicyChange {
  std::vector<std::string> teams;  ///< Those that it bears on, each with its subtree.
  std::string subject;             ///< "research/nlp", "service chat", or nothing for the whole policy.
  std::string what;                ///< The key whose value has changed, or what has happened: "removed".
  std::optional<std::pair<std::string, std::string>> values;  ///< Before and after.

  /// "research/nlp: guarantee 16 -> 24".
  [[nodiscard]] std::string line() const;
};

/// Empty if the two mean the same.
std::vector<PolicyChange> changes_between(const Policy& before, const Policy& after);
/// Their lines.
std::vector<std::string> describe_changes(const Policy& before, const Policy& after);

}  // namespace allot
