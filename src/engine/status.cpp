#include "engine/status.hpp"

#include <algorithm>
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

std::optional<AccountIndex> parent_of(const Account& account) {
  return account.path.size() > 1 ? std::optional{account.path[account.path.size() - 2]} : std::nullopt;
}

Gpus unused(const Account& account) { return std::max(account.guarantee - account.in_use, Gpus{}); }

void count_waiting(const State& state, const PoolInfo& pool, std::span<TeamStatus> statuses) {
  for (const auto& [leaf, job_classes] : state.queue(pool.index).by_leaf()) {
    for (const auto& [likeness, job_class] : job_classes) {
      const Entry& entry = state[job_class.begin()->job];
      for (const TeamIndex team : state.layout()[entry.team].lineage) {
        TeamStatus& status = statuses[static_cast<std::size_t>(team)];
        status.waiting_jobs += job_class.size();
        status.waiting_gpus += Gpus{entry.job->gpus().count() * std::ssize(job_class)};
      }
    }
  }
}

std::vector<TeamStatus> statuses_in(const State& state, const Ledger& ledger, const PoolInfo& pool) {
  std::map<std::optional<AccountIndex>, Siblings> families;
  Gpus unheld = pool.size.gpus;
  for (const NodeIndex node : pool.nodes) unheld -= state.occupancy().taken()[node].gpus;
  Gpus borrowed;
  for (const TeamInfo& team : state.layout().teams()) {
    const Account& account = ledger[ledger.of_team(pool.index, team.index)];
    Siblings& siblings = families[parent_of(account)];
    siblings.shares += account.share;
    siblings.used += account.usage.total();
    siblings.unused += unused(account);
    if (parent_of(account)) continue;
    unheld -= account.in_use;
    borrowed += account.beyond_guarantee(account.in_use);
  }
  // An unused guarantee is lent as far as the GPUs that stand free do not cover it. They are shared out from the top.
  std::map<std::optional<AccountIndex>, Gpus> standing_free{
      {std::nullopt, std::max(unheld, families[std::nullopt].unused - borrowed)}};
  std::vector<TeamStatus> statuses;
  for (const TeamInfo& team : state.layout().teams()) {
    const Account& account = ledger[ledger.of_team(pool.index, team.index)];
    const Siblings& siblings = families[parent_of(account)];
    const Gpus covered = std::clamp(standing_free[parent_of(account)], Gpus{}, siblings.unused);
    const Gpus free{unused(account).count() * covered.count() / std::max<std::int64_t>(siblings.unused.count(), 1)};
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
                        .use = ratio(account.usage.total().count(), siblings.used.count()),
                        .used = account.usage.total()});
  }
  count_waiting(state, pool, statuses);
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
  Ledger ledger = state.ledger();
  Budgets budgets = state.budgets();
  ledger.advance(std::max(now, state.now()));
  budgets.advance(std::max(now, state.now()));
  std::vector<TeamStatus> all;
  for (const PoolInfo& pool : state.layout().pools()) {
    std::vector<TeamStatus> statuses = statuses_in(state, ledger, pool);
    for (const TeamInfo& team : state.layout().teams()) {
      all.push_back(std::move(statuses[static_cast<std::size_t>(team.index)]));
      all.back().budget = budgets.status(team.index);
    }
  }
  return all;
}

std::vector<NodeStatus> node_statuses(const State& state, Time now) {
  Table<NodeIndex, NodeStatus> statuses;
  for (const Node& described : state.cluster().nodes) {
    const NodeIndex node = statuses.next();
    NodeStatus status{.node = described,
                      .free = std::max(state.occupancy().free_now()[node].gpus, Gpus{}),
                      .empty_by = now,
                      .promised_until = now};
    for (const Outage& outage : state.cluster().outages) {
      const bool applies = outage.until > now && std::ranges::count(outage.nodes, described.name) > 0;
      if (applies && (!status.outage || outage.from < status.outage->from)) status.outage = outage;
    }
    if (const Closure* closure = state.timeline().reserved(node)) status.reservation = closure->reservation()->name;
    statuses.add(std::move(status));
  }
  for (const auto& [id, run] : state.runs()) {
    if (run.phase == Phase::claimed) continue;
    for (const Slice& slice : run.placement) {
      NodeStatus& status = statuses[slice.node];
      status.holders.push_back({run.record.job, run.record.team, run.record.user, slice.resources.gpus, !run.stays()});
      note_departure(state, run, slice.node, now, status);
    }
  }
  return {statuses.begin(), statuses.end()};
}

}  // namespace allot::engine
