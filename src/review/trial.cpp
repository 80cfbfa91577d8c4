#include "review/trial.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "model/bills/prices.hpp"
#include "model/lost_work.hpp"
#include "reports/arrivals.hpp"
#include "reports/bills/billing.hpp"
#include "reports/fair_share.hpp"
#include "reports/replayed_history.hpp"
#include "reports/served.hpp"
#include "review/variation.hpp"

namespace allot::review {
namespace {

/// Calls `count` for each fate that the team is part of.
void count_for(Trial& trial, const std::string& team, const auto& count) {
  count(trial.all);
  for (const std::string& path : team_and_ancestors(team)) count(trial.teams[path]);
}

void count_jobs(Trial& trial, const Workload& workload, const Setting& setting) {
  const ReplayResult& result = trial.result;
  const std::vector<Punctuality> punctuality =
      punctuality_of(result, workload.trace, setting.policy, setting.cluster, workload.options.stop_cost);
  std::map<Fate*, std::vector<Duration>> delays;
  for (std::size_t place = 0; place < result.jobs.size(); ++place) {
    const JobResult& job = result.jobs[place];
    if (job.submitted < trial.span.from) continue;
    count_for(trial, job.team, [&](Fate& fate) {
      ++fate.jobs;
      if (job.ended) ++(job.state == JobState::finished ? fate.finished : fate.cut_short);
      if (!job.refusal) delays[&fate].push_back(job.ended.value_or(result.span.until) - job.submitted - job.useful);
      fate.guarantees.add(punctuality[place].of_guarantee);
    });
  }
  for (auto& [fate, values] : delays) {
    fate->total_delay = std::accumulate(values.begin(), values.end(), Duration{});
    fate->delay = distribution_of(std::move(values));
  }
}

void count_runs(Trial& trial) {
  for (const Run& run : trial.result.runs) {
    if (*run.end <= trial.span.from) continue;
    const auto during = [&](const Span& a, const Span& b) { return run.gpus() * length_of(common(a, b)); };
    count_for(trial, run.team, [&](Fate& fate) {
      fate.delivered += during({run.start, *run.end}, trial.span) - during(lost_during(run), trial.span);
      fate.lost += during(lost_during(run), {trial.span.from, never});
      if (run.stop >= trial.span.from && run.outcome != Outcome::scaled) ++fate.stops;
    });
  }
}

void count_fair_share(Trial& trial, const Setting& setting) {
  std::map<std::string, Level> wanted;
  for (const JobResult& job : trial.result.jobs) {
    if (job.refusal || job.ended.value_or(never) <= trial.span.from) continue;
    wanted[job.team].add({job.submitted, job.ended.value_or(trial.span.until)}, job.gpus);
  }
  for (const auto& [team, fair_share] : fair_share_by_team(wanted, trial.span, setting.policy, setting.cluster)) {
    count_for(trial, team, [amount = fair_share](Fate& fate) { fate.fair_share += amount; });
  }
}

/// `replicas` has the service of each job that follows those of the trace.
void count_unmet(Trial& trial, const Workload& workload, const Policy& policy, std::span<const std::string> replicas) {
  for (const DemandRecord& record : workload.options.demand) {
    const auto service = std::ranges::find(policy.services, record.service, &Service::name);
    if (service == policy.services.end()) continue;
    std::vector<const Run*> runs;
    for (const Run& run : trial.result.runs) {
      const std::int64_t replica = number(run.job) - std::ssize(workload.trace) - 1;
      if (replica >= 0 && replicas[replica] == record.service) runs.push_back(&run);
    }
    const GpuTime unmet = figures_of(*service, record.stretches, runs, trial.span).unmet();
    count_for(trial, service->replica.team, [&](Fate& fate) { fate.unmet += unmet; });
  }
}

void count_costs(Trial& trial, const ReplayedJobs& jobs, const Setting& setting) {
  if (!setting.policy.prices) return;
  History history = history_of(trial.result, jobs, setting.policy, setting.cluster);
  history.span = trial.span;
  const BillTotals totals = add_up(bill_of(history));
  trial.currency = setting.policy.prices->currency;
  trial.all.cost = totals.all.cost();
  for (auto& [team, fate] : trial.teams) fate.cost = totals.teams.contains(team) ? totals.teams.at(team).cost() : 0;
}

Trial replay_variant(const Workload& original, int variant, const Setting& setting) {
  const Variation variation{original, variant};
  const Workload& workload = variation.workload();
  Simulation simulation{setting.policy, setting.cluster, workload.trace, workload.options};
  while (simulation.step()) {
  }
  const std::vector<std::string> replicas = simulation.replicas();
  Trial trial = appraise(std::move(simulation).finish(), workload, setting);
  count_unmet(trial, workload, setting.policy, replicas);
  count_costs(trial, {workload.trace, replicas, workload.options.demand}, setting);
  return trial;
}

}  // namespace

Fates Trial::fates(const std::string& team) const {
  Fates each{team.empty() ? all : of(team)};
  for (const Trial& other : perturbed) each.push_back(other.fates(team).front());
  return each;
}

Trial try_out(const Workload& workload, const Setting& setting) {
  Trial trial = try_once(workload, setting);
  add_perturbed(trial, workload, setting);
  return trial;
}

Trial try_once(const Workload& workload, const Setting& setting) { return replay_variant(workload, 0, setting); }

void add_perturbed(Trial& trial, const Workload& workload, const Setting& setting) {
  for (int variant = 1; variant < workload.replays; ++variant) {
    trial.perturbed.emplace_back(replay_variant(workload, variant, setting)).result = {};
  }
}

Trial appraise(ReplayResult result, const Workload& workload, const Setting& setting) {
  const Time from = std::clamp(workload.from, result.span.from, result.span.until);
  Trial trial{.span = common(result.span, {from, workload.figures_until > from ? workload.figures_until : never})};
  trial.result = std::move(result);
  if (workload.from > trial.span.until) return trial;
  count_jobs(trial, workload, setting);
  count_runs(trial);
  count_fair_share(trial, setting);
  return trial;
}

}  // namespace allot::review
