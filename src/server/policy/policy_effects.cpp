#include "server/policy/policy_effects.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "server/core/full_decision.hpp"

namespace allot::server {
namespace {

/// Foresight is given up after this many decisions, or this much of the engine's work beyond the first of them.
constexpr int most_decisions = 2000;
constexpr std::uint64_t most_foresight = 20'000'000;

struct Foresight {
  Decisions first;
  std::map<RunId, Run> stops;
  Time gave_up = never;
};

/// The stops that are decided up to `horizon`, if each run exits at once when told to, and none by itself.
Foresight foresee(Engine engine, Time now, Time horizon) {
  Foresight seen{.first = decide_fully(engine, now)};
  const std::uint64_t enough = engine.work() + most_foresight;
  Decisions decisions = seen.first;
  for (int made = 1;; ++made) {
    for (const Run& run : decisions.stops) {
      seen.stops.emplace(run.id, run);
      engine.end_run(run.id, Exit::stopped, now);
    }
    if (decisions.stops.empty()) now = decisions.wake;
    if (now > horizon) return seen;
    if (made == most_decisions || engine.work() > enough) break;
    decisions = decide_fully(engine, now);
  }
  seen.gave_up = now;
  return seen;
}

PolicyEffects effects_on_runs(const Engine& today, const Engine& changed, Time now) {
  const std::vector<const Run*> running = today.runs();
  Time horizon = now;
  for (const Run* run : running) horizon = std::max(horizon, run->minimum_ends());
  Foresight after = foresee(changed, now, horizon);
  const Foresight before = foresee(today, now, std::min(horizon, after.gave_up));
  const Time gave_up = std::min(before.gave_up, after.gave_up);
  PolicyEffects effects{.demotions = std::move(after.first.demotions), .starts = std::move(after.first.starts)};
  if (gave_up < never) effects.seen_until = gave_up;
  for (const Run* run : running) {
    const auto stopped = after.stops.find(run->id);
    if (stopped == after.stops.end() || stopped->second.stop > gave_up) continue;
    if (!before.stops.contains(run->id) || stopped->second.stop < before.stops.at(run->id).stop)
      effects.stops.push_back(stopped->second);
  }
  return effects;
}

/// Why the job would not be admitted at that tier. It keeps its terms under any policy, so they are no cause.
std::optional<std::string> refusal_of(const Engine& engine, const Job& job, std::string_view tier, Time now) {
  JobRequest request = job.request;
  request.tier = tier;
  request.min_runtime = request.grace = Duration{};
  request.time_limit = job.terms.time_limit;
  request.preemptible = job.terms.preemptible;
  const auto verdict = engine.admit(job.id, std::move(request), now, Authority::administrator);
  const auto* refusal = std::get_if<Refusal>(&verdict);
  return refusal == nullptr ? std::nullopt : std::optional{refusal->message};
}

void judge_again(const Job& job, const Engine& today, const Engine& changed, Time now, PolicyEffects& effects) {
  const auto new_refusal = [&](std::string_view tier) {
    const std::optional<std::string> refusal = refusal_of(changed, job, tier, now);
    return refusal && !refusal_of(today, job, tier, now) ? refusal : std::nullopt;
  };
  const std::string& tier = job.request.tier;
  if (const auto why = new_refusal(tier == best_effort_tier ? best_effort_tier : normal_tier)) {
    effects.stranded.push_back({.job = job.id, .why = *why});
  } else if (tier != normal_tier && new_refusal(tier)) {
    effects.lose_tier.push_back(job.id);
  }
}

void lift_limits(std::vector<Team>& teams) {
  for (Team& team : teams) {
    team.limit.clear();
    team.per_user.limit.clear();
    lift_limits(team.teams);
  }
}

}  // namespace

std::function<PolicyEffects()> search_for_effects(const Policy& policy, Scheduler& scheduler) {
  return [today = scheduler.engine(), build = scheduler.engine_under(policy), stakes = stakes_of(policy, scheduler),
          now = scheduler.now()] {
    const Engine changed = build();
    PolicyEffects effects = effects_on_runs(today, changed, now);
    std::set<JobId> stopped;
    for (const Run& run : effects.stops) stopped.insert(run.job);
    for (const WorkAtStake& stake : stakes) stopped.insert(stake.job);
    for (const Job* job : today.jobs()) {
      const Run* run = today.run_of(job->id);
      if (run == nullptr || ((run->stop || stopped.contains(job->id)) && job->terms.resumable))
        judge_again(*job, today, changed, now, effects);
    }
    return effects;
  };
}

Stakes stakes_of(const Policy& policy, Scheduler& scheduler) {
  return stakes_added(scheduler.engine().work_at_stake(scheduler.now()),
                      stakes_under(scheduler, policy, scheduler.orders()));
}

Stakes stakes_of_policy_in_force(Scheduler& scheduler) {
  Policy lenient = scheduler.stored_policy();
  lenient.reservations.clear();
  lift_limits(lenient.teams);
  return stakes_added(stakes_under(scheduler, std::move(lenient), scheduler.orders()),
                      stakes_under(scheduler, scheduler.stored_policy(), scheduler.orders()));
}

}  // namespace allot::server
