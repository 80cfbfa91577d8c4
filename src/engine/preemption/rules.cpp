#include "engine/preemption/rules.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "engine/plan/planned_starts.hpp"
#include "engine/preemption/large_jobs.hpp"

namespace allot::engine {
namespace {

/// Whether a run fits in the account's guarantee beside the older runs that `counts`.
template <typename Counts>
bool is_covered(const Account& account, RunId run, Counts counts) {
  Gpus left = account.guarantee;
  for (const Holding& holding : account.holdings) {
    if (holding.run == run) return holding.gpus <= left;
    if (holding.charged && holding.gpus <= left && counts(holding)) left -= holding.gpus;
  }
  return false;
}

/// Whether the account would still be over its guarantee without the runs younger than this one. If not, it is covered.
template <typename Counts>
bool reaches_beyond(const Account& account, RunId run, Gpus excess, Counts counts) {
  for (const Holding& holding : account.holdings | std::views::reverse) {
    if (holding.run == run) return true;
    if (!holding.charged || !counts(holding)) continue;
    excess -= holding.gpus;
    if (excess <= Gpus{}) break;
  }
  return false;
}

/// What has a claim on the account's guarantee beside the run, and the run itself. A team's ordinary jobs do not make
/// its replicas borrow.
Gpus rivals_of(const Account& account, const LiveRun& run, const Absent& absent) {
  if (!run.is_replica() || account.team != run.team) return absent.charged(account);
  Gpus total;
  for (const Holding& holding : account.holdings) {
    if (holding.preemptible && holding.after_replicas) break;
    if (holding.charged && holding.phase <= Phase::running && !absent.contains(holding.run)) total += holding.gpus;
  }
  return total;
}

bool borrows_from(const Account& account, const LiveRun& run, const Absent& absent) {
  const Gpus charged = rivals_of(account, run, absent);
  if (charged - run.gpus >= account.guarantee) return true;
  if (charged <= account.guarantee) return false;
  // Preempting a run can change which of the others fit. A run that fitted before that, or fits after it, is safe.
  const auto stays = [&](const Holding& other) { return other.phase <= Phase::running && !absent.contains(other.run); };
  return reaches_beyond(account, run.id(), absent.charged(account) - account.guarantee, stays) &&
         !is_covered(account, run.id(), [](const Holding&) { return true; }) && !is_covered(account, run.id(), stays);
}

bool backfills(const LiveRun& run, const Candidate& job) {
  return job.entry->is_backfilled && std::ranges::count(run.record.debts.backfills, job.entry->id()) > 0;
}

bool is_in_own_reservation(const State& state, const LiveRun& run, const Candidate& job) {
  return !state.timeline().is_empty() && std::ranges::any_of(run.placement, [&](const Slice& slice) {
    return state.timeline().is_reserved_for(slice.node, run.team) &&
           !state.timeline().is_reserved_for(slice.node, job.entry->team);
  });
}

/// In a planned pool. Values do not drift, and only a greater one preempts a run, so no plan can make two jobs take
/// turns.
bool yields_by_plan(const State& state, const ActivePlan& plan, const Candidate& job, const LiveRun& run) {
  return job.due && plan.yielding.contains(run.id()) &&
         value_of(state.layout(), job.entry->team, job.tier) > value_of(state.layout(), run.team, run.tier);
}

/// Whether a job was in the queue when the run passed some of its team's.
bool may_have_overtaken(const LiveRun& run, Time queued) {
  return queued <= run.record.debts.since && !run.record.debts.held_by_user.empty();
}

/// Whether the run got its GPUs while the job was ahead of it in the queue, given that tier and priority are equal.
bool overtook(const LiveRun& run, const Candidate& job) {
  const Debts& debts = run.record.debts;
  const Time queued = job.demand.queued_since;
  // A job that came back in the queue at that very instant did so because of the run.
  const bool came_back = queued == debts.since && job.entry->runs > 0;
  if (came_back || !may_have_overtaken(run, queued)) return false;
  const auto rank = [](const Job& one, Gpus user_held) {
    return std::tuple{one.request.deadline.value_or(never), user_held, Age{one.submitted, one.id}};
  };
  if (run.owner == job.owner->index) return rank(job.job(), {}) < rank(*run.job, {});
  const auto passed = debts.held_by_user.find(job.job().request.user);
  return passed != debts.held_by_user.end() &&
         rank(job.job(), passed->second) < rank(*run.job, debts.held_by_user.at(run.record.user));
}

/// For a job that comes before any run of such a tier, whoever has that. The tier is not above its own.
std::optional<PreemptionRule> rule_of_precedence(const Candidate& job, Tier tier) {
  if (job.tier > tier) return PreemptionRule::tier;
  if (job.is_replica()) return PreemptionRule::service;
  if (job.express) return PreemptionRule::express;
  return std::nullopt;
}

std::optional<PreemptionRule> rule_in_team(const State& state, const Candidate& job, const LiveRun& run) {
  const int priority = job.job().request.priority;
  if (priority > run.priority()) return PreemptionRule::priority;
  if (backfills(run, job)) return PreemptionRule::backfill;
  if (priority < run.priority() || !overtook(run, job)) return std::nullopt;
  return job.at_its_best || state.plan(job.pool()) == nullptr ? std::optional{PreemptionRule::overtook} : std::nullopt;
}

std::optional<PreemptionRule> rule_between_teams(const State& state, const Candidate& job, const LiveRun& run,
                                                 std::size_t level, const Absent& absent) {
  if (backfills(run, job)) return PreemptionRule::backfill;
  if (const ActivePlan* plan = state.plan(job.pool()); plan != nullptr && !is_starved_by_the_plan(state, job)) {
    return yields_by_plan(state, *plan, job, run) ? std::optional{PreemptionRule::plan} : std::nullopt;
  }
  const Account& behind = state.ledger()[job.owner->path[level]];
  const Account& ahead = state.ledger()[state.ledger()[run.owner].path[level]];
  const Shares::Trade trade{
      .gained = job.weight,
      .lost = ahead.weight - absent.weight(ahead) + run.weight,
      .begins_earmark = run.minimum_ends() > state.now() && !job.had_earmark,
      .stops_nothing = run.leaves_by_itself() && run.spared_until() <= run.minimum_ends(),
      .commits = !run.may_become_protected() && cannot_save(job.job()) && job.entry->may_become_protected(),
      .to_gather = margin_to_gather(state, job, run, behind),
      .to_scatter = margin_to_scatter(state, run)};
  return state.shares().may_take(state.ledger(), behind, ahead, trade) ? std::optional{PreemptionRule::share}
                                                                       : std::nullopt;
}

/// Whether the run keeps from the job CPUs or memory that neither its GPUs nor any of its guarantees cover. Only a job
/// that is covered itself takes those back, or two could do so in turn for ever.
bool borrows_cpus_or_memory(const State& state, const Candidate& job, const LiveRun& run, std::size_t level,
                            const Absent& absent) {
  if (run.weight == run.gpus || !job.is_guaranteed_by_weight) return false;
  const auto is_beyond = [&](AccountIndex index) {
    return absent.weight(state.ledger()[index]) > state.ledger()[index].guarantee;
  };
  const auto is_in_its_way = [&](const Slice& slice) {
    const Gpus beside = state.layout()[slice.node].capacity.gpus - slice.resources.gpus;
    const Resources& free = state.occupancy().free_soon()[slice.node].free;
    return job.choices->in(job.pool())->smallest_part <= beside &&
           (job.demand.cpus > free.cpus || job.demand.memory > free.memory);
  };
  return std::ranges::all_of(std::span{state.ledger()[run.owner].path}.subspan(level), is_beyond) &&
         std::ranges::any_of(run.placement, is_in_its_way);
}

/// A gang's member may need one of its pool's nodes without GPUs. Those have no guarantees, so all their runs borrow.
std::optional<PreemptionRule> rule_for_a_launcher(const State& state, const Candidate& job, const LiveRun& run) {
  if (state.ledger()[run.owner].pool != state.layout()[job.pool()].annex) return std::nullopt;
  if (!run.charged()) return PreemptionRule::best_effort;
  const std::vector<TeamIndex>& lineage = state.layout()[job.entry->team].lineage;
  const auto level = std::ranges::mismatch(lineage, state.layout()[run.team].lineage).in1 - lineage.begin();
  return job.within_guarantee(level) ? std::optional{PreemptionRule::guarantee} : std::nullopt;
}

std::optional<PreemptionRule> rule_for(const State& state, const Candidate& job, const LiveRun& run,
                                       const Absent& absent) {
  if (!run.preemptible()) return std::nullopt;
  if (state.ledger()[run.owner].pool != job.pool()) return rule_for_a_launcher(state, job, run);
  if (!run.charged()) return PreemptionRule::best_effort;
  const std::size_t level = parting_level(*job.owner, state.ledger()[run.owner]);
  const bool is_own = level == job.owner->path.size();
  const auto is_on_loan = [&] { return is_borrowing(state, run, level, absent); };
  if (job.within_guarantee(level)) {
    const bool gives_way = is_on_loan() || borrows_cpus_or_memory(state, job, run, level, absent);
    return gives_way && !is_in_own_reservation(state, run, job) ? std::optional{PreemptionRule::guarantee}
                                                                : std::nullopt;
  }
  if (run.is_replica() || run.tier > job.tier || run.gpus > job.largest_victim) return std::nullopt;
  std::optional<PreemptionRule> rule = rule_of_precedence(job, run.tier);
  if (is_own) return rule ? rule : rule_in_team(state, job, run);
  if (!rule) rule = rule_between_teams(state, job, run, level, absent);
  return rule && is_on_loan() && !is_in_own_reservation(state, run, job) ? rule : std::nullopt;
}

Time old_enough_at(const State& state, const Candidate& job, const LiveRun& run, PreemptionRule rule) {
  const auto is_reserved = [&](const Slice& slice) {
    return state.timeline().is_reserved_for(slice.node, job.entry->team);
  };
  const bool is_owner = rule == PreemptionRule::guarantee ||
                        (rule == PreemptionRule::best_effort &&
                         (job.guaranteed_levels > 0 || std::ranges::any_of(run.placement, is_reserved)));
  Time time = run.minimum_ends();
  if (rule == PreemptionRule::guarantee || rule == PreemptionRule::tier) {
    time = std::min(time, run.record.start + state.layout()[job.entry->team].reclaim_age);
  }
  return std::max({time, run.record.start + (is_owner ? Duration{} : run.safe_age), run.spared_until()});
}

/// To move a run that fills a node would free none. moves.hpp finds it its new place.
bool can_be_moved(const State& state, const Candidate& job, const LiveRun& run) {
  const std::optional<ArrayMember>& member = run.job->request.array;
  return state.layout()[run.team].team->contract.move_runs && run.preemptible() && !run.is_replica() &&
         !run.may_lose_work() && run.job->terms.resumable && run.tier <= job.tier && run.placement.size() == 1 &&
         run.gpus < state.layout()[run.placement[0].node].capacity.gpus &&
         run.gpus <= state.occupancy().free_soon(job.pool()).most() && state.budgets().spent(run.team) == nullptr &&
         state.ledger()[run.owner].pool == job.pool() && !(member && member->max_running) &&
         !is_in_own_reservation(state, run, job);
}

}  // namespace

bool needs_no_share(const Candidate& job, std::size_t level) {
  return job.within_guarantee(level) || job.due || rule_of_precedence(job, Tier::normal);
}

bool may_reclaim(const Candidate& job, std::size_t level) {
  return job.within_guarantee(level) || job.tier > Tier::normal;
}

bool may_give_way_in_team(const LiveRun& run, std::int64_t priority, Time queued) {
  return !run.charged() || priority > run.priority() || (priority == run.priority() && may_have_overtaken(run, queued));
}

bool is_preempted_in_team(const State& state, const Candidate& job, const LiveRun& run, Time horizon) {
  if (state.ledger()[run.owner].leaf != job.owner->leaf || !rule_for(state, job, run, {})) return false;
  const std::optional<PreemptionRight> right = right_to_preempt(state, job, run, {});
  return right && right->from <= horizon;
}

std::vector<NodeIndex> nodes_of_own_victims(const State& state, const Candidate& job, Time horizon) {
  std::vector<NodeIndex> nodes;
  const std::vector<Holding>& holdings = state.ledger()[job.owner->leaf].holdings;
  for (const Holding& holding : holdings) {
    const LiveRun& run = state[holding.slot];
    if (!is_preempted_in_team(state, job, run, horizon)) continue;
    for (const Slice& slice : run.placement) nodes.push_back(slice.node);
  }
  state.count_work(holdings.size());
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  return nodes;
}

bool is_borrowing(const State& state, const LiveRun& run, std::size_t level, const Absent& absent) {
  const std::span path{state.ledger()[run.owner].path};
  return std::ranges::all_of(path.subspan(level),
                             [&](AccountIndex account) { return borrows_from(state.ledger()[account], run, absent); });
}

std::optional<PreemptionRight> right_to_preempt(const State& state, const Candidate& job, const LiveRun& run,
                                                const Absent& absent) {
  state.count_work(1);
  if (run.phase != Phase::running || !job.charged() || run.spared_until() == never) return std::nullopt;
  const Time leaves = std::max(run.time_limit_ends(), run.spared_until());
  const std::optional<PreemptionRule> rule = rule_for(state, job, run, absent);
  if (!rule && job.may_move && can_be_moved(state, job, run))
    return PreemptionRight{PreemptionRule::move, run.safe_until()};
  if (!rule) {
    if (leaves == never) return std::nullopt;
    return PreemptionRight{.rule = PreemptionRule::backfill,
                           .from = leaves,
                           .way = backfills(run, job) ? PreemptionRight::Way::outlasts : PreemptionRight::Way::follows};
  }

  const Time ripe = old_enough_at(state, job, run, *rule);
  StopWindow window{ripe, never};
  if (run.may_lose_work()) {
    const Loss loss = run.charged() ? job.loss : Loss::up_to_max;
    window = stop_window(run, std::max({ripe, job.stops_at, state.now()}), state.now(), loss);
    if (job.outwaits && window.until < never) window = {};
  }
  const bool is_put_off = std::min(window.from, leaves) > std::max(ripe, state.now());
  if (window.from < leaves)
    return PreemptionRight{*rule, window.from, window.until, PreemptionRight::Way::stops, is_put_off};
  if (leaves == never && !job.outwaits) return std::nullopt;
  return PreemptionRight{*rule, leaves, never, PreemptionRight::Way::outlasts, is_put_off};
}

Debts debts_to_team(const State& state, const Candidate& job) {
  Debts debts{.since = state.now()};
  const RankInTeam rank = rank_in_team(job);
  for (const auto& [key, job_class] : state.queue().job_classes(job.owner->leaf)) {
    if (rank_in_team(state, key, job_class) >= rank) continue;
    for (const Account* owner : {&state.ledger()[key.owner], job.owner})
      debts.held_by_user[owner->user.value()] = owner->committed;
  }
  return debts;
}

}  // namespace allot::engine
