#include "model/policy.hpp"

#include <algorithm>

#include "model/calendar_bounds.hpp"

namespace allot {
namespace {

void collect(const std::vector<Team>& teams, std::vector<const Team*>& found) {
  for (const Team& team : teams) {
    found.push_back(&team);
    collect(team.teams, found);
  }
}

Time next_change_of(const Amount& rules, Time after, const Zone& zone) {
  Time next = never;
  for (const AmountRule& rule : rules) next = std::min(next, rule.when.next_change(after, zone));
  return next;
}

}  // namespace

bool is_under(std::string_view team, std::string_view ancestor) {
  return team.starts_with(ancestor) && (team.size() == ancestor.size() || team[ancestor.size()] == '/');
}

std::vector<std::string> team_and_ancestors(std::string_view team) {
  std::vector<std::string> paths;
  for (std::size_t end = team.find('/'); end != std::string_view::npos; end = team.find('/', end + 1)) {
    paths.emplace_back(team.substr(0, end));
  }
  paths.emplace_back(team);
  return paths;
}

std::vector<const Team*> Policy::all_teams() const {
  std::vector<const Team*> found;
  collect(teams, found);
  return found;
}

std::vector<const Team*> Policy::lineage(std::string_view path) const {
  std::vector<const Team*> found;
  for (const std::vector<Team>* level = &teams;; level = &found.back()->teams) {
    const auto next = std::ranges::find_if(*level, [&](const Team& team) { return is_under(path, team.path); });
    if (next == level->end()) return {};
    found.push_back(&*next);
    if (next->path == path) return found;
  }
}

const Team* Policy::find(std::string_view path) const {
  const std::vector<const Team*> found = lineage(path);
  return found.empty() ? nullptr : found.back();
}

std::optional<Gpus> Policy::amount(const Amount& rules, const PoolSize& pool, Time time) const {
  for (const AmountRule& rule : rules) {
    if ((!rule.pool.empty() && rule.pool != pool.name) || !rule.when.contains(time, zone)) continue;
    const auto* percent = std::get_if<Percent>(&rule.gpus);
    return percent != nullptr ? Gpus{pool.gpus.count() * percent->value / (100 * one)} : std::get<Gpus>(rule.gpus);
  }
  return std::nullopt;
}

Gpus Policy::guarantee(const Team& team, const PoolSize& pool, Time time) const {
  if (const std::optional<Gpus> own = amount(team.guarantee, pool, time)) return *own;
  Gpus total;
  for (const Team& child : team.teams) total += guarantee(child, pool, time);
  return total;
}

Gpus Policy::limit(const Team& team, const PoolSize& pool, Time time) const {
  return amount(team.limit, pool, time).value_or(no_limit);
}

bool Policy::lends_only_to_stoppable(const Team& team) const {
  bool by_tier = false;
  for (const Team* level : lineage(team.path)) {
    by_tier = (by_tier || !level->tiers.empty()) && level->lend.only_stoppable.value_or(true);
  }
  const auto is_its_own = [&](const Service& service) { return service.replica.team == team.path; };
  return team.lend.only_stoppable.value_or(by_tier || std::ranges::any_of(services, is_its_own));
}

Time Policy::next_change(Time after) const {
  Time next = never;
  for (const Team* team : all_teams()) {
    for (const Amount* rules : {&team->guarantee, &team->limit, &team->per_user.limit}) {
      next = std::min(next, next_change_of(*rules, after, zone));
    }
  }
  return next;
}

std::vector<Time> Policy::samples(const Amount& rules, Time from, Time until) const {
  std::vector<Time> found;
  for (const Span& span : telling_spans(rules, {from, until})) {
    found.push_back(span.from);
    for (const AmountRule& rule : rules) {
      for (const Time date : {rule.when.from, rule.when.until}) {
        if (lies_in(span, date)) found.push_back(date);
      }
      for (Time time = span.from; (time = rule.when.next_change(time, zone)) < span.until;) found.push_back(time);
    }
  }
  std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace allot
