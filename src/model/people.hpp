// Who is a member or a manager of which team.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/policy.hpp"

namespace allot {

/// In a policy's lists of people, "group:ml" stands for everyone in that group.
inline constexpr std::string_view group_prefix = "group:";

struct Person {
  std::string name;
  /// Asked only when a list names a group, since the answer may take a directory service. Unset, they are in none.
  std::function<bool(std::string_view group)> is_in;

  [[nodiscard]] bool is_among(const std::vector<std::string>& people) const;
};

/// Whether the person manages the team or one above it.
bool manages(const Policy& policy, const Person& person, std::string_view team);

/// The team whose `members` keep the person out of `team`, which is that team or an ancestor. Null if they are in.
const Team* excluded_by(const Policy& policy, const Person& person, std::string_view team);

/// Why the person may not submit to the team that excludes them.
std::string not_a_member(const Person& person, const Team& excluding);

}  // namespace allot
