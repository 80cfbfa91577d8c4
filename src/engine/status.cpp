#include "engine/status.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "engine/cycle/ordered_stops.hpp"
#include "engine/preemption/protection.hpp"

namespace allot::engine {
namespace {

struct Siblings {
  Thousandths shares = 0;
  GpuTime used{};
  Gpus unused;  ///< Of their guarantees.
};

double ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

Gpus unused(const Account& account) { return std::max(account.guarantee - account.in_use, Gpus{}); }

std::vector<TeamStatus> statuses_in(const State& state, const Ledger& ledger, const PoolInfo& pool, Time now) {
  std::map<std::optional<AccountIndex>, Siblings> families;
  Gpus unheld = pool.size.gpus - state.occupancy().taken(pool.index);
  Gpus borrowed;
  for (const TeamInfo& team : state.layout().teams()) {
    const Account& account = ledger[ledger.of_team(pool.index, team.index)];
    Siblings& siblings = families[account.parent()];
    siblings.shares += account.share;
    siblings.used += account.usage.total_at(now);
    siblings.unused += unused(account);
    if (account.parent()) continue;
    unheld -= account.in_use;
    borrowed += account.beyond_guarantee(account.in_use);
  }
  // An unused guarantee is lent as far as the GPUs that stand free do not cover it. They are shared out from the top.
  std::map<std::optional<AccountIndex>, Gpus> standing_free{
      {std::nullopt, std::max(unheld, families[std::nullopt].unused - borrowed)}};
  std::vector<TeamStatus> statuses;
  for (const TeamInfo& team : state.layout().teams()) {
    const Account& account = ledger[ledger.of_team(pool.index, team.index)];
    const Siblings& siblings = families[account.parent()];
    const Gpus covered = std::clamp(standing_free[account.parent()], Gpus{}, siblings.unused);
    // In whole GPUs, unless fractions have come into it.
    const std::int64_t step = unused(account).is_whole() && covered.is_whole() ? Gpus::parts : 1;
    const Gpus free = Gpus::of_hundredths(unused(account).hundredths() * covered.hundredths() /
                                          std::max<std::int64_t>(siblings.unused.hundredths(), 1) / step * step);
    standing_free[account.index] = free;
    statuses.push_back({.team = team.team->path,
                        .pool = pool.size.name,
                        .guarantee = account.guarantee,
                        .limit = account.limit == no_limit ? std::nullopt : std::optional{account.limit},
                        .in_use = account.in_use,
                        .best_effort = account.in_use - account.billed,
                        .borrowed = account.beyond_guarantee(account.billed),
                        .lent = unused(account) - free,
                        .share = ratio(account.share, siblings.shares),
                        .use = ratio(account.usage.total_at(now).count(), siblings.used.count()),
                        .used = account.usage.total_at(now),
                        .waiting_jobs = static_cast<std::size_t>(state.queue().waiting(account.index).jobs),
                        .waiting_gpus = state.queue().waiting(account.index).gpus});
  }
  return statuses;
}

void note_departure(const State& state, const LiveRun& run, NodeIndex node, Time now, NodeStatus& status) {
  Time drained = now;
  for (const Closure& closure : state.timeline().closures(node)) {
    if (!closure.is_planned()) drained = std::min(drained, closure.span.from);
  }
  const auto gone_by = [&](Time due) {
    const Time stop = std::max({now, std::min(due, run.time_limit_ends()), run.spared_until()});
    return std::min(run.record.stop.value_or(stop) + run.job->terms.grace, never);
  };
  const Time due = drained_at(state, run, drained);
  const Time forced = std::max(due, run.record.forced_from.value_or(never));
  status.promised_until = std::max(status.promised_until, gone_by(due));
  status.empty_by =
      std::max(status.empty_by, gone_by(std::min(forced, unhurried_stop(run, std::max(due, run.safe_until()), now))));
}

}  // namespace

std::vector<TeamStatus> team_statuses(const State& state, Time now) {
  now = std::max(now, state.now());
  std::optional<Ledger> later;
  if (state.ledger().next_change() <= now) later.emplace(state.ledger()).advance(now);
  std::vector<TeamStatus> all;
  for (const PoolInfo& pool : state.layout().pools()) {
    if (pool.is_annex) continue;
    std::vector<TeamStatus> statuses = statuses_in(state, later ? *later : state.ledger(), pool, now);
    for (const TeamInfo& team : state.layout().teams()) {
      TeamStatus& status = all.emplace_back(std::move(statuses[static_cast<std::size_t>(team.index)]));
      status.budget = state.budgets().status(team.index, now);
    }
  }
  return all;
}

std::vector<NodeStatus> node_statuses(const State& state, Time now) {
  Table<NodeIndex, NodeStatus> statuses;
  for (const Node& described : state.cluster().nodes) {
    const NodeIndex node = statuses.next();
    NodeStatus status{.node = described,
                      .free = std::max(state.occupancy().free_now()[node].gpus(), Gpus{}),
                      .empty_by = now,
                      .promised_until = now};
    if (const Closure* closure = state.timeline().reserved(node)) status.reservation = closure->reservation()->name;
    statuses.add(std::move(status));
  }
  for (const Outage& outage : state.cluster().outages) {
    for (const NodeIndex node : state.layout().find_nodes(outage.nodes)) {
      std::optional<Outage>& shown = statuses[node].outage;
      if (outage.until > now && (!shown || outage.from < shown->from)) shown = outage;
    }
  }
  for (const LiveRun& run : state.runs().all()) {
    if (run.phase == Phase::claimed) continue;
    for (const Slice& slice : run.placement) {
      NodeStatus& status = statuses[slice.node];
      status.holders.push_back({run.record.job, run.record.team, run.record.user, slice.resources.gpus, !run.stays()});
      note_departure(state, run, slice.node, now, status);
    }
  }
  return {std::make_move_iterator(statuses.begin()), std::make_move_iterator(statuses.end())};
}

}  // namespace allot::engine
