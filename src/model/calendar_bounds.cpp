#include "model/calendar_bounds.hpp"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>
#include <variant>

namespace allot {
namespace {

struct GuaranteeRange {
  Gpus least;
  Gpus most;
};

/// Of the sum of the teams' guarantees.
GuaranteeRange range_of(std::span<const Team> teams, const PoolSize& pool, const Span& span) {
  GuaranteeRange sum;
  for (const Team& team : teams) {
    GuaranteeRange own{.least = no_limit};
    Time covered = span.from;  // Until then, one of the rules so far always matches.
    for (const AmountRule& rule : team.guarantee) {
      const Window& when = rule.when;
      if ((!rule.pool.empty() && rule.pool != pool.name) || when.until <= covered || when.from >= span.until) continue;
      const Gpus size = size_of(rule, pool);
      own = {std::min(own.least, size), std::max(own.most, size)};
      if (when.from <= covered && !when.recurs()) covered = when.until;
      if (covered >= span.until) break;
    }
    if (covered < span.until) {
      const GuaranteeRange below = range_of(team.teams, pool, span);
      own = {std::min(own.least, below.least), std::max(own.most, below.most)};
    }
    sum = {sum.least + own.least, sum.most + own.most};
  }
  return sum;
}

/// A guarantee that adds to what can be spared, or takes from it.
struct SpareTerm {
  const Team* team;
  bool adds = false;
  Amount rules;  ///< That it rests on.
  Gpus value;

  [[nodiscard]] Time next_change(Time after, const Zone& zone) const {
    Time next = never;
    for (const AmountRule& rule : rules) next = std::min(next, rule.when.next_change(after, zone));
    return next;
  }
};

/// A team without rules stands for its children, so that a change costs one term and not all its siblings.
void add_terms(std::span<const Team> teams, bool adds, std::vector<SpareTerm>& terms) {
  for (const Team& team : teams) {
    if (team.guarantee.empty()) {
      add_terms(team.teams, adds, terms);
    } else {
      terms.push_back({&team, adds, guarantees_of({&team, 1})});
    }
  }
}

/// When the sum of the terms is first below `least`.
std::optional<Time> sweep(const Policy& policy, std::vector<SpareTerm>& terms, const PoolSize& pool, const Span& span,
                          Gpus least) {
  using Change = std::pair<Time, SpareTerm*>;
  std::priority_queue<Change, std::vector<Change>, std::greater<>> changes;
  Gpus sum;
  const auto look_at = [&](SpareTerm& term, Time time) {
    const Gpus guarantee = policy.guarantee(*term.team, pool, time);
    const Gpus before = std::exchange(term.value, term.adds ? guarantee : Gpus{} - guarantee);
    sum += term.value - before;
    if (const Time next = term.next_change(time, policy.zone); next < span.until) changes.emplace(next, &term);
  };
  for (SpareTerm& term : terms) {
    term.value = {};
    look_at(term, span.from);
  }
  Time time = span.from;
  while (sum >= least) {
    if (changes.empty()) return std::nullopt;
    for (time = changes.top().first; !changes.empty() && changes.top().first == time;) {
      SpareTerm* term = changes.top().second;
      changes.pop();
      look_at(*term, time);
    }
  }
  return time;
}

}  // namespace

Gpus size_of(const AmountRule& rule, const PoolSize& pool) {
  const auto* plain = std::get_if<Gpus>(&rule.gpus);
  return plain != nullptr ? *plain : Policy{}.amount({{.gpus = rule.gpus}}, pool, Time{}).value();
}

std::vector<Span> telling_spans(const Amount& rules, const Span& span) {
  std::vector<Time> dates{span.from};
  for (const AmountRule& rule : rules) {
    for (const Time date : {rule.when.from, rule.when.until}) {
      if (lies_in(span, date)) dates.push_back(date);
    }
  }
  std::ranges::sort(dates);
  std::vector<Span> spans;
  for (const Time date : dates) {
    if (spans.empty() || date > spans.back().until) spans.push_back({date, date});
    spans.back().until = std::min(span.until, date + calendar_cycle);
  }
  return spans;
}

Amount guarantees_of(std::span<const Team> teams) {
  Amount rules;
  for (const Team& team : teams) {
    const Amount below = guarantees_of(team.teams);
    rules.insert(rules.end(), team.guarantee.begin(), team.guarantee.end());
    rules.insert(rules.end(), below.begin(), below.end());
  }
  return rules;
}

Gpus most_guaranteed(std::span<const Team> teams, const PoolSize& pool, const Span& span) {
  return range_of(teams, pool, span).most;
}

std::optional<Time> first_shortage(const Policy& policy, const Team* team, const PoolSize& pool, const Span& span,
                                   Gpus wanted) {
  const std::span<const Team> holder{team, team == nullptr ? 0U : 1U};
  const std::span<const Team> children = team == nullptr ? policy.teams : team->teams;
  if (team == nullptr) wanted -= pool.gpus;
  if (range_of(holder, pool, span).least - most_guaranteed(children, pool, span) >= wanted) return std::nullopt;

  std::vector<SpareTerm> terms;
  add_terms(holder, /*adds=*/true, terms);
  add_terms(children, /*adds=*/false, terms);
  for (const Span& part : telling_spans(guarantees_of(team == nullptr ? children : holder), span)) {
    if (const std::optional<Time> time = sweep(policy, terms, pool, part, wanted)) return time;
  }
  return std::nullopt;
}

}  // namespace allot
