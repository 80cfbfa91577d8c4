#include "server/policy/unknown_people.hpp"

#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/people.hpp"
#include "os/accounts.hpp"

namespace allot::server {

PeopleCheck check_people(const Policy& policy, std::string_view file) {
  PeopleCheck check;
  const auto look_at = [&](const std::vector<std::string>& people, const std::string& list) {
    for (const std::string& entry : people) {
      const bool is_group = entry.starts_with(group_prefix);
      const std::string name = entry.substr(is_group ? group_prefix.size() : 0);
      if (is_group ? os::is_a_group(name) : os::account_named(name).has_value()) {
        check.knows_some |= name != "root";
        continue;
      }
      check.warnings.push_back(fmt::format(
          "{}: {} names {}, and this machine has no such {}; check the spelling, unless it is known only {}", file,
          list, in_quotes(name), is_group ? "group" : "user",
          is_group ? "to single sign-on" : "by a token or to single sign-on"));
    }
  };
  look_at(policy.administrators, "'administrators'");
  look_at(policy.read_only, "'read_only'");
  for (const Team* team : policy.all_teams()) {
    if (team->members) look_at(*team->members, "'members' of " + team->path);
    look_at(team->managers, "'managers' of " + team->path);
  }
  return check;
}

}  // namespace allot::server
