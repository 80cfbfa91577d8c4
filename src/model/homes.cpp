#include "model/homes.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/errors.hpp"
#include "model/source_location.hpp"

namespace allot {
namespace {

std::string_view noun(HomeKind kind) { return kind == HomeKind::account ? "account" : "namespace"; }

const std::vector<std::string>& listed_by(const Team& team, HomeKind kind) {
  return kind == HomeKind::account ? team.accounts : team.namespaces;
}

std::string_view own_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// Slurm keeps its accounts in lower case, however they were typed.
std::string spelling(HomeKind kind, std::string_view name) {
  return kind == HomeKind::account ? absl::AsciiStrToLower(std::string{name}) : std::string{name};
}

}  // namespace

std::string team_of(const Policy& policy, HomeKind kind, std::string_view home) {
  const std::string wanted = spelling(kind, home);
  const auto is_wanted = [&](std::string_view name) { return spelling(kind, name) == wanted; };
  std::vector<std::string_view> by_path;
  std::vector<std::string_view> by_name;
  std::string_view parent;
  for (const Team* team : policy.all_teams()) {
    if (!team->teams.empty()) {
      if (is_wanted(own_name(team->path))) parent = team->path;
      continue;
    }
    if (std::ranges::any_of(listed_by(*team, kind), is_wanted)) return team->path;
    if (is_wanted(team->path)) by_path.emplace_back(team->path);
    if (is_wanted(own_name(team->path))) by_name.emplace_back(team->path);
  }
  const std::vector<std::string_view>& found = by_path.empty() ? by_name : by_path;
  if (found.size() == 1) return std::string{found.front()};

  const std::string remedy = fmt::format("in the policy, add '{}s: [{}]' to", noun(kind), home);
  if (!found.empty()) {
    throw BadInput{fmt::format("{} {} could belong to the teams {}; {} one of them", noun(kind), home,
                               fmt::join(found, " and "), remedy)};
  }
  if (!parent.empty()) {
    throw BadInput{fmt::format("{} {} belongs to no team, since {} has teams of its own; {} one of those", noun(kind),
                               home, parent, remedy)};
  }
  if (home.empty()) throw BadInput{fmt::format("it has no {}, so it belongs to no team", noun(kind))};
  throw BadInput{fmt::format("{} {} belongs to no team; {} a team, or add a team {}", noun(kind), home, remedy, home)};
}

std::string home_of(const Policy& policy, HomeKind kind, std::string_view team) {
  const Team* found = policy.find(team);
  if (found == nullptr || listed_by(*found, kind).empty()) return std::string{own_name(team)};
  return listed_by(*found, kind).front();
}

void check_homes(const Policy& policy, std::string_view file) {
  for (const HomeKind kind : {HomeKind::account, HomeKind::name_space}) {
    std::map<std::string, const Team*> owners;
    for (const Team* team : policy.all_teams()) {
      for (const std::string& home : listed_by(*team, kind)) {
        const Team* first = owners.try_emplace(spelling(kind, home), team).first->second;
        if (first == team) continue;
        refuse_at({file, team->line}, fmt::format("teams {} and {} both list the {} {}; remove it from one",
                                                  first->path, team->path, noun(kind), home));
      }
    }
  }
}

}  // namespace allot
