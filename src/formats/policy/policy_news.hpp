// What each team is told of a new policy.
#pragma once

#include <string>
#include <vector>

#include "model/policy.hpp"

namespace allot {

struct TeamNews {
  std::string team;
  std::vector<std::string> changes;  ///< Such as "its guarantee goes from 16 to 24".
};

/// What a new policy means to each team that it touches: by the team's own rules, an ancestor's, those for everyone,
/// or a sibling's share.
std::vector<TeamNews> news_for_teams(const Policy& before, const Policy& after);

}  // namespace allot
