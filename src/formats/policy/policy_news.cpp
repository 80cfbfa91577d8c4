#include "formats/policy/policy_news.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "formats/policy/policy_diff.hpp"

namespace allot {
namespace {

std::string as_told_to(const std::string& team, const PolicyChange& change) {
  const bool is_own = change.subject == team;
  if (!change.values) return is_own ? "it is " + change.what : change.line();
  const auto& [before, after] = *change.values;
  std::string thing = change.subject + change.what;
  if (is_own) {
    thing = "its " + change.what;
  } else if (!change.subject.empty() && !change.what.empty()) {
    thing = fmt::format("the {} of {}", change.what, change.subject);
  }
  return fmt::format("{} goes from {} to {}", thing, before, after);
}

/// To a tenth.
double percent_among_siblings(const Policy& policy, const std::string& path) {
  const std::vector<const Team*> lineage = policy.lineage(path);
  Thousandths all = 0;
  for (const Team& sibling : lineage.size() > 1 ? lineage[lineage.size() - 2]->teams : policy.teams) {
    all += sibling.share;
  }
  return all == 0 ? 0 : std::round(1000.0 * static_cast<double>(lineage.back()->share) / static_cast<double>(all)) / 10;
}

}  // namespace

std::vector<TeamNews> news_for_teams(const Policy& before, const Policy& after) {
  const std::vector<PolicyChange> changes = changes_between(before, after);
  std::vector<const Team*> teams = after.all_teams();
  for (const Team* team : before.all_teams()) {
    if (after.find(team->path) == nullptr) teams.push_back(team);
  }

  std::vector<TeamNews> all;
  for (const Team* team : teams) {
    TeamNews news{team->path};
    const bool stays = before.find(news.team) != nullptr && after.find(news.team) != nullptr;
    const auto holds_it = [&](const std::string& top) { return is_under(news.team, top); };
    for (const PolicyChange& change : changes) {
      if (stays ? std::ranges::any_of(change.teams, holds_it) : change.subject == news.team) {
        news.changes.push_back(as_told_to(news.team, change));
      }
    }
    if (stays) {
      const double was = percent_among_siblings(before, news.team);
      if (const double is = percent_among_siblings(after, news.team); is != was) {
        news.changes.push_back(fmt::format("its part among its siblings goes from {}% to {}%", was, is));
      }
    }
    if (!news.changes.empty()) all.push_back(std::move(news));
  }
  return all;
}

}  // namespace allot
