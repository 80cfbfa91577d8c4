#include "engine/cycle/ordered_stops.hpp"

#include <algorithm>
#include <tuple>

#include "engine/preemption/protection.hpp"

namespace allot::engine {
namespace {

/// A non-preemptible run that only a reservation allowed does not outlast it, unless the guarantee has room by then.
bool has_outstayed_reservation(const State& state, const LiveRun& run) {
  if (!run.record.needs_reservation || run.placement.empty()) return false;
  const Ledger& ledger = state.ledger();
  const Account& team = ledger[ledger.of_team(ledger[run.owner].pool, run.team)];
  return team.non_preemptible > team.guarantee && !state.timeline().is_reserved_for(run.placement[0].node, run.team);
}

void note_stake(const LiveRun& run, const Eviction& eviction, Time now, std::vector<WorkAtStake>& stakes) {
  const Time stop = std::max(eviction.due, now);
  const Time save = next_save(run, now);
  if (run.time_limit_ends() <= stop || (save <= stop && !run.record.forced_from)) return;
  const Duration loss = unsaved_work(*run.job, run.record, stop);
  const bool is_waited_for =
      loss > run.job->terms.max_loss || stop < run.safe_until() || (save < never && !eviction.is_planned);
  stakes.push_back({run.record.job, run.id(), eviction.cause, eviction.due, loss, is_waited_for});
}

/// The runs that lose nothing give way first, and then the youngest.
void note_stakes_under_limit(const State& state, const Account& account, Time now, std::vector<WorkAtStake>& stakes) {
  std::vector<std::pair<Time, Gpus>> limits = state.ledger().coming_limits(account, never);
  limits.emplace(limits.begin(), Time::min(), account.limit);
  std::set<RunId> noted;
  for (auto [time, left] : limits) {
    for (const Holding& holding : account.holdings) {
      const LiveRun& run = state[holding.slot];
      if (run.phase != Phase::running || run.time_limit_ends() <= time || (run.preemptible() && !run.may_lose_work()))
        continue;
      if (run.gpus <= std::max(left, Gpus{}) || !run.preemptible()) {
        left -= run.gpus;
      } else if (noted.insert(run.id()).second) {
        note_stake(run, {Outcome::limit, std::max(time, run.minimum_ends())}, now, stakes);
      }
    }
  }
}

}  // namespace

std::vector<Eviction> evictions_of(const State& state, const LiveRun& run) {
  std::vector<Eviction> evictions;
  if (has_outstayed_reservation(state, run)) evictions.push_back({Outcome::reserved, run.minimum_ends()});
  if (state.timeline().is_empty()) return evictions;
  for (const Slice& slice : run.placement) {
    for (const Closure& closure : state.timeline().closures(slice.node)) {
      if (!state.timeline().excludes(closure, run.team, run.charged())) continue;
      const Time due = closure.is_planned() ? std::max(run.minimum_ends(), closure.span.from - run.job->terms.grace)
                                            : drained_at(state, run, closure.span.from);
      evictions.push_back(
          {closure.reservation() != nullptr ? Outcome::reserved : Outcome::drained, due, closure.is_planned()});
    }
  }
  return evictions;
}

Time drained_at(const State& state, const LiveRun& run, Time drained) {
  // A replica leaves sooner, by its service's order, once another serves in its place.
  const bool gets_notice = !run.preemptible() || run.is_replica();
  const Duration notice = gets_notice ? state.layout()[run.team].team->contract.max_min_runtime : Duration{};
  return std::max(run.minimum_ends(), drained + notice);
}

std::vector<WorkAtStake> work_at_stake(const State& state, Time now) {
  std::vector<WorkAtStake> stakes;
  for (const LiveRun& run : state.runs().all()) {
    if (run.phase != Phase::running || !run.may_lose_work()) continue;
    for (const Eviction& eviction : evictions_of(state, run)) note_stake(run, eviction, now, stakes);
  }
  for (const AccountIndex account : state.ledger().limited())
    note_stakes_under_limit(state, state.ledger()[account], now, stakes);
  const auto key = [](const WorkAtStake& stake) { return std::tuple{stake.run, stake.due, stake.cause}; };
  std::ranges::sort(stakes, {}, key);
  stakes.erase(std::ranges::unique(stakes, {}, key).begin(), stakes.end());
  return stakes;
}

}  // namespace allot::engine
