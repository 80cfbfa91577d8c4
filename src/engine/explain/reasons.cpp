#include "engine/explain/reasons.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <span>
#include <tuple>

#include "engine/explain/closed_nodes.hpp"
#include "engine/explain/obstacles.hpp"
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
  if (state.earmarks(job.pool()).empty()) return std::nullopt;
  const std::optional<Allocation> allocation = Allocator{state, job, {.earmarks = true}}.without_waiting();
  const Earmarks earmarks = allocation ? Allocator{state, job}.binding(claims_due(state)) : Earmarks{};
  if (earmarks.empty()) return std::nullopt;
  const auto in_the_way = std::ranges::find_if(
      earmarks, [&](const LiveEarmark* one) { return overlap(one->kept_free, allocation->placement); });
  const LiveEarmark& earmark = in_the_way == earmarks.end() ? *earmarks.front() : **in_the_way;
  return reason::EarmarkedForAnother{earmark.job, earmark.until};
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
  if (auto scattered = no_domain(state, job)) return *scattered;
  if (const LiveEarmark* earmark = state.earmark_of(*job.entry, job.pool()))
    return waiting_for(state, *earmark, /*earmarked=*/true);
  if (auto earmarked = earmarked_for_another(state, job)) return *earmarked;
  if (auto limit = at_limit(state, job)) return *limit;
  const Allocator allocator{state, job, {.earmarks = true}};
  if (const std::optional<Allocation> allocation = allocator.by_waiting(never);
      allocation && allocation->ready() > state.now()) {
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
  const RankAmongTeams a = rank_among_teams(state, first.rank(), *first.owner, level);
  const RankAmongTeams b = rank_among_teams(state, second.rank(), *second.owner, level);
  if (std::tuple{b, second.entry->age()} < std::tuple{a, first.entry->age()}) return Precedence::own_team;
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
  for (const Choices::InPool& there : state[entry.choices].pools) {
    const Candidate job = candidate_for(state, entry, there.pool);
    const auto fits_there = [&](const Shape& shape) { return fits_the_empty_cluster(state.layout(), shape); };
    if ((found && state.earmark_of(entry, there.pool) == nullptr) || std::ranges::none_of(job.shapes(), fits_there))
      continue;
    Reason reason = reason_in_pool(state, job);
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
    if (state.runs(pool.index).that_may_lose_work == 0) continue;
    for (const AccountIndex leaf : state.queue().leaves(pool.index)) {
      for (const Candidate& job : guaranteed_fronts(state, state.ledger()[leaf])) {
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
  if (!entry.is_queued() || state[entry.choices].pools.empty()) return;
  const Candidate job = candidate_for(state, entry, state[entry.choices].pools.front().pool);
  if (waits_for_the_plan(state, job)) return;
  QueueOrder order{state, job.pool()};
  for (auto other = order.next(); other && other->entry != &entry; other = order.next()) {
    if (why_ineligible(state, *other) || ++explanation.jobs_ahead > named_ahead) continue;
    explanation.ahead.push_back(
        {other->entry->id(), other->job().request.team, other->gpus, precedence(state, *other, job)});
  }
}

}  // namespace allot::engine
