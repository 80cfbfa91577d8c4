// The people in a policy whom this machine does not know.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/policy.hpp"

namespace allot::server {

/// How a policy's users and groups compare with this machine's. A name that it lacks is most often misspelt.
struct PeopleCheck {
  std::vector<std::string> warnings;  ///< One for each such name, in each list.
  bool knows_some = false;            ///< Of the people, and not only root, whom every machine has.
};

PeopleCheck check_people(const Policy& policy, std::string_view file);

}  // namespace allot::server
