#include "engine/explain/reasons.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <span>

#include "engine/placement/allocator.hpp"
#include "engine/plan/planned_starts.hpp"
#include "engine/queue/queue_order.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

constexpr std::size_t named_ahead = 5;

std::vector<JobId> jobs_of(const State& state, std::span<const RunId> runs) {
  std::vector<JobId> jobs;
  for (const RunId id : runs) {
    if (const LiveRun* run = state.find(id)) jobs.push_back(run->record.job);
  }
  return jobs;
}

bool overlap(const Placement& a, const Placement& b) {
  return std::ranges::any_of(a,
                             [&](const Slice& slice) { return std::ranges::count(b, slice.node, &Slice::node) > 0; });
}

Reason waiting_for(const State& state, const LiveEarmark& earmark, bool earmarked) {
  reason::UnsavedWork unsaved{.until = earmark.until, .earmarked = earmarked};
  for (const RunId id : earmark.unsaved) {
    const LiveRun* run = state.find(id);
    if (run != nullptr) unsaved.holders.push_back({run->record.job, unsaved_since(run->record)});
  }
  if (unsaved.holders.empty())
    return reason::MinimumRuntimes{jobs_of(state, earmark.victims), earmark.until, earmarked};
  std::ranges::stable_sort(unsaved.holders, {}, &reason::UnsavedWork::Holder::unsaved_since);
  return unsaved;
}

std::optional<Reason> not_lent(const State& state, const Candidate& job) {
  const std::optional<Loans> loans = Loans::for_job(state, job, {});
  if (!loans) return std::nullopt;
  Candidate regardless = job;
  regardless.ignores_lending = true;
  const auto has_room = [&](const Candidate& one) {
    return Allocator{state, one, {.earmarks = true}}.without_waiting().has_value();
  };
  return has_room(regardless) && !has_room(job) ? std::optional<Reason>{loans->lender()} : std::nullopt;
}

std::optional<Reason> at_limit(const State& state, const Candidate& job) {
  const When when = job.charged() ? When::soon : When::now;
  const Account* full = WhatIf{state, job, when, {}}.over_limit();
  if (full == nullptr) return std::nullopt;
  const Gpus limit = job.charged() ? state.ledger().lowest_limit(*full, claims_due(state)) : full->limit;
  return reason::AtLimit{state.layout()[full->team].team->path, full->user, limit,
                         limit - headroom(state, *full, when, {})};
}

std::optional<Reason> earmarked_for_another(const State& state, const Candidate& job) {
  const Earmarks earmarks = Allocator{state, job}.binding(claims_due(state));
  const std::optional<Allocation> allocation =
      earmarks.empty() ? std::nullopt : Allocator{state, job, {.earmarks = true}}.without_waiting();
  if (!allocation) return std::nullopt;
  const auto in_the_way = std::ranges::find_if(
      earmarks, [&](const LiveEarmark* one) { return overlap(one->kept_free, allocation->placement); });
  const LiveEarmark& earmark = in_the_way == earmarks.end() ? *earmarks.front() : **in_the_way;
  return reason::EarmarkedForAnother{earmark.job, earmark.until};
}

/// Whether it would fit on free GPUs, were they not claimed.
std::optional<Reason> claimed_by_another(const State& state, const Candidate& job) {
  const Allocator allocator{state, job};
  for (const Shape& shape : job.entry->choices->shapes) {
    if (shape.pool != job.pool()) continue;
    const std::vector<NodeIndex> open = allocator.open_nodes(shape, state.now());
    const std::optional<Placement> placement = place(state.layout(), shape, open, state.occupancy().free_now());
    for (const RunId id : state.claims()) {
      const LiveRun& claim = state[id];
      if (placement && overlap(*placement, claim.placement))
        return reason::EarmarkedForAnother{claim.record.job, claim.due};
    }
  }
  return std::nullopt;
}

/// Where it would go, if it cannot fit on the nodes that are open to it even when they are empty.
std::optional<Allocation> on_the_empty_pool(const State& state, const Candidate& job) {
  const Allocator allocator{state, job};
  const Space empty = empty_space(state.layout());
  std::optional<Allocation> allocation;
  for (const Shape& shape : job.entry->choices->shapes) {
    if (shape.pool != job.pool()) continue;
    if (fits(state.layout(), shape, allocator.open_nodes(shape, state.now()), empty)) return std::nullopt;
    if (!allocation)
      allocation = {place(state.layout(), shape, shape.nodes, empty).value(), {}, {.ready = state.now()}};
  }
  return allocation;
}

std::optional<Reason> nodes_closed(const State& state, const Candidate& job) {
  if (state.timeline().is_empty()) return std::nullopt;
  const Allocator allocator{state, job, {.earmarks = true, .closures = true}};
  std::optional<Allocation> allocation = allocator.without_waiting();
  if (!allocation) allocation = allocator.by_waiting(never);
  if (!allocation) allocation = on_the_empty_pool(state, job);
  if (!allocation) return std::nullopt;
  const Time start = allocation->cost.ready + state.layout().longest_grace();
  for (const Slice& slice : allocation->placement) {
    const Closure* closure = allocator.closure(slice.node, start);
    if (closure == nullptr) continue;
    reason::NodesClosed closed{.node = state.layout()[slice.node].node->name, .closed = closure->span};
    closed.for_lack_of_saves =
        cannot_save(job.job()) && closure->span.from >= start + job.job().terms.min_runtime + job.job().terms.grace;
    if (closure->reservation() != nullptr) {
      closed.cause = closure->reservation()->name;
    } else {
      closed.cause = std::get<OutageKind>(closure->cause);
    }
    return closed;
  }
  return std::nullopt;
}

/// Whether it would fit now if nothing were taken, or cannot fit beside what is taken even when every run has ended.
std::optional<Reason> capacity_taken(const State& state, const Candidate& job) {
  const Layout& layout = state.layout();
  const Space& taken = state.occupancy().taken();
  if (std::ranges::all_of(taken, [](const Resources& amount) { return amount == Resources{}; })) return std::nullopt;
  const Space empty = empty_space(layout);
  Space untaken = empty;
  Space given_back = state.occupancy().free_soon();
  for (const PoolInfo& pool : layout.pools()) {
    for (const NodeIndex node : pool.nodes) {
      untaken[node] -= taken[node];
      given_back[node] += taken[node];
    }
  }

  std::optional<Placement> at_once;
  std::optional<Placement> in_the_end;
  bool can_do_without = false;
  for (const Shape& shape : job.entry->choices->shapes) {
    if (shape.pool != job.pool()) continue;
    const std::vector<NodeIndex> open = Allocator{state, job}.open_nodes(shape, state.now());
    if (fits(layout, shape, open, state.occupancy().free_soon())) return std::nullopt;
    can_do_without = can_do_without || fits(layout, shape, open, untaken);
    if (!at_once) at_once = place(layout, shape, open, given_back);
    if (!in_the_end) in_the_end = place(layout, shape, open, empty);
  }
  const Space& left = at_once ? state.occupancy().free_soon() : untaken;
  for (const Slice& slice : (at_once || can_do_without ? at_once : in_the_end).value_or(Placement{})) {
    if (!slice.resources.fits_in(left[slice.node])) {
      return reason::CapacityTaken{layout[slice.node].node->name, taken[slice.node]};
    }
  }
  return std::nullopt;
}

Gpus& obstacle(const State& state, const Candidate& job, const LiveRun& run, reason::NoRoom& figures) {
  const std::size_t level = parting_level(*job.owner, state.ledger()[run.owner]);
  if (!run.preemptible() || run.spared_until() == never) return figures.non_preemptible;
  Candidate patient = job;
  patient.outwaits = true;
  if (const auto right = right_to_preempt(state, patient, run, {});
      right && right->way != PreemptionRight::Way::follows) {
    return right->waits_for_unsaved_work ? figures.unsaved : figures.stoppable;
  }
  if (run.tier > job.tier && !job.within_guarantee(level)) return figures.higher_tier;
  if (level == job.owner->path.size()) return figures.own_team;
  const bool borrows = !run.charged() || is_borrowing(state, run, level, {});
  return borrows && !job.within_guarantee(level) ? figures.fair_share : figures.guaranteed;
}

reason::NoRoom no_room(const State& state, const Candidate& job) {
  const Allocator allocator{state, job};
  std::set<NodeIndex> usable;
  for (const Shape& shape : job.entry->choices->shapes) {
    if (shape.pool == job.pool())
      std::ranges::copy(allocator.open_nodes(shape, state.now()), std::inserter(usable, usable.end()));
  }
  reason::NoRoom figures;
  for (const NodeIndex node : usable) {
    const Gpus free = std::max(state.occupancy().free_soon()[node].gpus, Gpus{});
    figures.free += free;
    figures.taken += state.occupancy().taken()[node].gpus;
    figures.most_free_on_a_node = std::max(figures.most_free_on_a_node, free);
  }
  for (Shape shape : job.entry->choices->shapes) {
    std::erase_if(shape.nodes, [&](NodeIndex node) { return !usable.contains(node); });
    const auto fits_free = [&] { return fits(state.layout(), shape, shape.nodes, state.occupancy().free_soon()); };
    if (fits_free()) continue;
    shape.waive_cpus_and_memory();
    figures.short_of_cpus_or_memory = figures.short_of_cpus_or_memory || fits_free();
  }
  for (const auto& [id, run] : state.runs()) {
    for (const Slice& slice : run.placement) {
      if (run.stays() && usable.contains(slice.node)) obstacle(state, job, run, figures) += slice.resources.gpus;
    }
  }
  return figures;
}

/// The rules that no plan can get round come first.
Reason reason_in_plan(const State& state, const Candidate& job, const ActivePlan& plan) {
  if (auto limit = at_limit(state, job)) return *limit;
  if (auto lack = lacks_guarantee(state, job, claims_due(state))) return *lack;
  if (auto lent = not_lent(state, job)) return *lent;
  const ActivePlan::Start* planned = plan.find(job.entry->id());
  reason::Planned reason{.pool = state.layout()[job.pool()].size.name, .horizon = plan.horizon};
  if (planned != nullptr && planned->start) {
    // A start that was skipped is planned again at the next step.
    reason.start = std::max(*planned->start, plan.expires);
    return reason;
  }
  if (auto closed = nodes_closed(state, job)) return *closed;
  if (auto taken = capacity_taken(state, job)) return *taken;
  return reason;
}

Reason reason_in_pool(const State& state, const Candidate& job) {
  if (auto gate = why_ineligible(state, job)) return *gate;
  if (waits_for_the_plan(state, job)) return reason_in_plan(state, job, *state.plan(job.pool()));
  const std::vector<LiveEarmark>& earmarks = state.earmarks(job.pool());
  if (const auto earmark = std::ranges::find(earmarks, job.entry->id(), &LiveEarmark::job); earmark != earmarks.end()) {
    return waiting_for(state, *earmark, /*earmarked=*/true);
  }
  if (auto earmarked = earmarked_for_another(state, job)) return *earmarked;
  if (auto limit = at_limit(state, job)) return *limit;
  const Allocator allocator{state, job, {.earmarks = true}};
  if (const std::optional<Allocation> allocation = allocator.by_waiting(never);
      allocation && allocation->cost.ready > state.now()) {
    return waiting_for(state, allocator.earmark(*allocation), /*earmarked=*/false);
  }
  if (auto lack = lacks_guarantee(state, job, claims_due(state))) return *lack;
  if (auto claimed = claimed_by_another(state, job)) return *claimed;
  if (auto closed = nodes_closed(state, job)) return *closed;
  if (auto taken = capacity_taken(state, job)) return *taken;
  if (auto lent = job.guaranteed_levels == 0 ? not_lent(state, job) : std::nullopt) return *lent;
  if (const std::optional<Allocation> allocation = allocator.by_outwaiting())
    return waiting_for(state, allocator.earmark(*allocation), /*earmarked=*/false);
  if (auto lent = not_lent(state, job)) return *lent;
  return no_room(state, job);
}

Precedence precedence(const State& state, const Candidate& first, const Candidate& second) {
  const std::size_t level = parting_level(*first.owner, *second.owner);
  if (level == first.owner->path.size()) {
    const RankInTeam a = rank_in_team(first);
    const RankInTeam b = rank_in_team(second);
    if (a.can_wait != b.can_wait) return Precedence::service;
    if (a.ordinary != b.ordinary) return Precedence::express;
    if (a.tier != b.tier) return Precedence::tier;
    if (a.priority != b.priority) return Precedence::priority;
    if (a.deadline != b.deadline) return Precedence::deadline;
    return a.user_holds != b.user_holds ? Precedence::user : Precedence::age;
  }
  const RankAmongTeams a = rank_among_teams(state, first, level);
  const RankAmongTeams b = rank_among_teams(state, second, level);
  if (b < a) return Precedence::own_team;
  if (a.beyond_guarantee != b.beyond_guarantee) return Precedence::guarantee;
  if (a.can_wait != b.can_wait) return Precedence::service;
  if (a.ordinary != b.ordinary) return Precedence::express;
  if (a.tier != b.tier) return Precedence::tier;
  return a.fair_share_usage != b.fair_share_usage ? Precedence::share : Precedence::age;
}

}  // namespace

Reason reason_for(const State& state, const Entry& entry) {
  if (entry.run) return reason::VictimsStopping{jobs_of(state, state[*entry.run].victims), state[*entry.run].due};
  if (entry.job->on_hold) return reason::OnHold{};
  if (!entry.job->waits_for.empty()) return reason::NotReady{entry.job->waits_for};
  if (entry.depends) return reason::Dependencies{state.dependencies().unfinished(entry.id())};
  // Of several pools, the first speaks, unless the job is closer to a start in another.
  std::optional<Reason> found;
  for (const auto& [pool, owner] : entry.owners) {
    Reason reason = reason_in_pool(state, candidate_for(state, entry, owner));
    const auto* minimums = std::get_if<reason::MinimumRuntimes>(&reason);
    const auto* unsaved = std::get_if<reason::UnsavedWork>(&reason);
    if ((minimums != nullptr && minimums->earmarked) || (unsaved != nullptr && unsaved->earmarked)) return reason;
    if (!found) found = std::move(reason);
  }
  return found.value_or(reason::NoSuitableNodes{});
}

std::vector<LateGuarantee> late_guarantees(const State& state) {
  std::map<JobId, LateGuarantee> late;
  for (const PoolInfo& pool : state.layout().pools()) {
    for (const auto& [leaf, job_classes] : state.queue(pool.index).by_leaf()) {
      for (const auto& [likeness, job_class] : job_classes) {
        const Candidate job = candidate_for(state, state[job_class.begin()->job], likeness.owner);
        if (job.guaranteed_levels == 0) continue;
        const Reason reason = reason_in_pool(state, job);
        const auto* unsaved = std::get_if<reason::UnsavedWork>(&reason);
        if (unsaved == nullptr) continue;
        LateGuarantee& one = late[job.entry->id()] = {job.entry->id(), job.entry->queued_since};
        std::ranges::transform(unsaved->holders, std::back_inserter(one.holders), &reason::UnsavedWork::Holder::job);
      }
    }
  }
  const auto values = late | std::views::values;
  return {values.begin(), values.end()};
}

void list_jobs_ahead(const State& state, const Entry& entry, Explanation& explanation) {
  if (!entry.is_queued() || entry.owners.empty()) return;
  const auto [pool, owner] = entry.owners.front();
  const Candidate job = candidate_for(state, entry, owner);
  if (waits_for_the_plan(state, job)) return;
  QueueOrder order{state, pool};
  for (auto other = order.first(); other && other->entry != &entry; order.next(), other = order.first()) {
    if (why_ineligible(state, *other) || ++explanation.jobs_ahead > named_ahead) continue;
    explanation.ahead.push_back(
        {other->entry->id(), other->job().request.team, other->gpus, precedence(state, *other, job)});
  }
}

}  // namespace allot::engine
