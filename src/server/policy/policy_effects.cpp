#include "server/policy/policy_effects.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "server/core/full_decision.hpp"

namespace allot::server {
namespace {

/// The stops that are decided up to `horizon`, if each run exits at once when told to, and none by itself.
std::map<RunId, Run> foresee_stops(Engine engine, Time now, Time horizon) {
  constexpr int most_steps = 2000;
  std::map<RunId, Run> stops;
  for (int step = 0; step < most_steps && now <= horizon; ++step) {
    const Decisions decisions = decide_fully(engine, now);
    for (const Run& run : decisions.stops) {
      stops.emplace(run.id, run);
      engine.end_run(run.id, Exit::stopped, now);
    }
    if (decisions.stops.empty()) now = decisions.wake;
  }
  return stops;
}

std::vector<Run> stops_caused(Scheduler& scheduler, const Engine& changed) {
  const Time now = scheduler.now();
  const std::vector<Run> running = scheduler.store().open_runs();
  Time horizon = now;
  for (const Run& run : running) horizon = std::max(horizon, run.minimum_ends());
  const std::map<RunId, Run> before = foresee_stops(scheduler.engine(), now, horizon);
  const std::map<RunId, Run> after = foresee_stops(changed, now, horizon);
  std::vector<Run> caused;
  for (const Run& run : running) {
    if (!after.contains(run.id)) continue;
    if (!before.contains(run.id) || after.at(run.id).stop < before.at(run.id).stop) caused.push_back(after.at(run.id));
  }
  return caused;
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

void judge_again(const Job& job, Scheduler& scheduler, const Engine& changed, PolicyEffects& effects) {
  const auto new_refusal = [&](std::string_view tier) {
    const std::optional<std::string> refusal = refusal_of(changed, job, tier, scheduler.now());
    return refusal && !refusal_of(scheduler.engine(), job, tier, scheduler.now()) ? refusal : std::nullopt;
  };
  const std::string& tier = job.request.tier;
  if (const auto why = new_refusal(tier == best_effort_tier ? best_effort_tier : normal_tier)) {
    effects.stranded.push_back({.job = job.id, .why = *why});
  } else if (new_refusal(tier)) {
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

PolicyEffects effects_of(const Policy& policy, Scheduler& scheduler) {
  const Time now = scheduler.now();
  Engine changed = scheduler.engine_under(policy);
  PolicyEffects effects{.stops = stops_caused(scheduler, changed),
                        .stakes = stakes_added(stakes_under(scheduler, scheduler.stored_policy(), scheduler.orders()),
                                               changed.work_at_stake(now))};
  Decisions decisions = decide_fully(changed, now);
  effects.demotions = std::move(decisions.demotions);
  effects.starts = std::move(decisions.starts);
  for (const JobRecord& record : scheduler.store().jobs({.since = never})) {
    const Job& job = record.job;
    const bool stops = record.state == JobState::stopping || std::ranges::count(effects.stops, job.id, &Run::job) > 0 ||
                       std::ranges::count(effects.stakes, job.id, &WorkAtStake::job) > 0;
    if (record.state == JobState::waiting || (stops && job.terms.resumable))
      judge_again(job, scheduler, changed, effects);
  }
  return effects;
}

Stakes stakes_of_policy_in_force(Scheduler& scheduler) {
  Policy lenient = scheduler.stored_policy();
  lenient.reservations.clear();
  lift_limits(lenient.teams);
  return stakes_added(stakes_under(scheduler, std::move(lenient), scheduler.orders()),
                      stakes_under(scheduler, scheduler.stored_policy(), scheduler.orders()));
}

}  // namespace allot::server
