#include "engine/explain/starts_by.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "engine/preemption/rules.hpp"

namespace allot::engine {
namespace {

/// Whether the job's right to preempt a run will last, whatever else ends and however fair-share usage drifts.
bool is_firm(const State& state, const Candidate& job, const LiveRun& run) {
  const std::optional<PreemptionRight> right = right_to_preempt(state, job, run, {});
  if (!right || right->rule == PreemptionRule::share || run.spared_until() > state.now()) return false;
  if (run.may_lose_work() && right->way == PreemptionRight::Way::stops) return false;
  const Account& owner = state.ledger()[run.owner];
  const std::span below = std::span{owner.path}.subspan(parting_level(*job.owner, owner));
  return !run.charged() ||
         std::ranges::all_of(below, [&](AccountIndex account) { return state.ledger()[account].guarantee == Gpus{}; });
}

/// Whether no job that is already here can come before it, or take its guarantee or its express allowance.
bool stays_first(const State& state, const Candidate& job) {
  const auto is_rival = [&](const Entry& other) {
    if (&other == job.entry) return false;
    const AccountIndex top = state.ledger().of_team(job.pool(), state.layout()[other.team].lineage.front());
    const auto& express = state.layout().policy().express;
    const bool may_be_express = express && other.runs == 0 && other.job->terms.min_runtime <= express->min_runtime;
    return state.ledger()[top].guarantee > Gpus{} || (may_be_express && job.guaranteed_levels == 0);
  };
  for (const AccountIndex leaf : state.queue().leaves(job.pool())) {
    for (const auto& [key, job_class] : state.queue().job_classes(leaf)) {
      const auto rival = [&](const auto* item) { return item != nullptr && is_rival(state[item->key.age.job]); };
      if (rival(&job_class.jobs.front()) || rival(job_class.jobs.after(job_class.jobs.front().key))) return false;
    }
  }
  // A run of a team with a guarantee may be preempted, and come back ahead.
  const auto may_come_back = [&](const LiveRun& run) {
    const Account& top = state.ledger()[state.ledger()[run.owner].path.front()];
    return top.pool == job.pool() && top.guarantee > Gpus{} && run.phase != Phase::running;
  };
  return (job.express || job.guaranteed_levels > 0) && std::ranges::none_of(state.runs().all(), may_come_back);
}

/// On a single node, a job that is within its team's own guarantee gets its GPUs whichever runs turn out to be
/// borrowing. If it is alone in the queue, no run can start that is younger than those which are there.
std::optional<Time> starts_by_on_one_node(const State& state, const Candidate& job) {
  const Resources& wanted = job.job().request.resources;
  if (state.layout().nodes().size() > 1 || state.queue().leaves(job.pool()).size() > 1 ||
      state.queue().waiting(job.owner->leaf).jobs > 1 || wanted != Resources{wanted.gpus} ||
      !job.within_guarantee(state.layout()[job.entry->team].lineage.size() - 1)) {
    return std::nullopt;
  }
  if (*state.occupancy().taken().begin() != Resources{}) return std::nullopt;
  const Duration age = state.layout()[job.entry->team].reclaim_age;
  Time latest = state.now();
  for (const LiveRun& run : state.runs().all()) {
    if (run.phase != Phase::running || run.gpus.is_fraction() || run.spared_until() > state.now() ||
        run.may_lose_work())
      return std::nullopt;
    latest = std::max(latest, std::min(run.minimum_ends(), run.record.start + age));
  }
  return latest;
}

/// An earmark says by when a job starts only if nothing that the engine already knows of can undo it.
std::optional<Time> starts_by_earmark(const State& state, const Entry& entry) {
  if (state.layout().pools().size() > 1 || !entry.is_queued() || !entry.has_earmark) return std::nullopt;
  const PoolIndex pool = state[entry.choices].pools.front().pool;
  const EarmarkTable& earmarks = state.earmarks(pool);
  if (earmarks.front().job != entry.id() || earmarks.front().until == never) return std::nullopt;

  const Candidate job = candidate_for(state, entry, pool);
  const auto firm = [&](RunId run) { return is_firm(state, job, state[run]); };
  const bool is_certain =
      entry.tier == Tier::normal && stays_first(state, job) && std::ranges::all_of(earmarks.front().victims, firm);
  const std::optional<Time> ready = is_certain ? earmarks.front().until : starts_by_on_one_node(state, job);
  if (!ready) return std::nullopt;
  const Time due = *ready + state.layout().longest_grace();
  const bool lends_all = !state.layout().limits_loans() && (!state.layout().has_firm_teams() || !job.is_unstoppable());
  const bool is_quiet = lends_all && state.timeline().is_empty() && state.ledger().next_change() > due &&
                        state.budgets().is_empty() && state.dependencies().is_empty() && !entry.job->request.array;
  return is_quiet ? std::optional{due} : std::nullopt;
}

}  // namespace

std::optional<Time> starts_by(const State& state, const Entry& entry) {
  return entry.run ? state[*entry.run].due : starts_by_earmark(state, entry);
}

}  // namespace allot::engine
