#include "engine/lab.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace allot::lab {
namespace {

Engine make_engine(Rig rig) {
  for (int i = 1; rig.nodes >= i && std::ssize(rig.cluster.nodes) == i - 1; ++i) {
    rig.cluster.nodes.push_back({.name = "n-" + std::to_string(i), .capacity = {8_gpus, plenty, plenty}});
  }
  rig.policy.teams = std::move(rig.teams);
  return {std::move(rig.policy), std::move(rig.cluster), Time{}};
}

JobRequest filled_in(JobRequest request, const std::string& team, int gpus) {
  request.team = team;
  request.checkpoints = request.checkpoints.value_or(!request.checkpoint_every);
  request.resources.gpus = Gpus{gpus};
  return request;
}

}  // namespace

Lab::Lab(Rig rig) : stop_cost_{rig.stop_cost}, advise_{rig.advise}, engine_{make_engine(std::move(rig))} {}

JobId Lab::submit(const std::string& team, int gpus, Duration duration, JobRequest request) {
  const JobId id{std::ssize(work_left_) + 1};
  auto verdict = engine_.admit(id, filled_in(std::move(request), team, gpus), now_);
  if (const auto* refusal = std::get_if<Refusal>(&verdict)) throw std::runtime_error{refusal->message};
  work_left_[id] = duration;
  engine_.submit(std::get<Job>(std::move(verdict)));
  after(0s);
  return id;
}

std::vector<JobId> Lab::submit_many(int count, const std::string& team, int gpus, Duration duration,
                                    const JobRequest& request) {
  std::vector<JobId> ids(count);
  for (JobId& id : ids) id = submit(team, gpus, duration, request);
  return ids;
}

std::string Lab::verdict(const std::string& team, int gpus, JobRequest request) const {
  const auto verdict = engine_.admit({}, filled_in(std::move(request), team, gpus), now_);
  return std::holds_alternative<Job>(verdict) ? "admitted" : std::get<Refusal>(verdict).message;
}

Lab& Lab::after(Duration duration) {
  const Time until = now_ + duration;
  for (Time next = now_; next <= until;) {
    now_ = next;
    end_runs();
    make_saves();
    decide();
    next = wake_;
    for (const auto& [run, ends] : ends_) next = std::min(next, ends);
    for (const auto& [run, saves] : saves_) next = std::min(next, saves);
  }
  now_ = until;
  return *this;
}

void Lab::end_runs() {
  std::erase_if(ends_, [&](const auto& item) {
    if (item.second > now_) return false;
    Run& run = runs_.at(item.first);
    work_left_[run.job] -= run.stop.value_or(now_) - run.start;
    if (auto aftermath = engine_.end_run(run.id, run.stop ? Exit::stopped : Exit::succeeded, now_))
      run = aftermath->run;
    work_left_[run.job] += run.lost;
    return true;
  });
}

void Lab::make_saves() {
  std::erase_if(saves_, [&](const auto& item) { return runs_.at(item.first).stop || runs_.at(item.first).end; });
  for (auto& [run, due] : saves_) {
    if (due > now_) continue;
    runs_[run] = engine_.note_save(run, now_, now_).value();
    due += engine_.find(runs_[run].job)->request.checkpoint_every.value();
  }
}

Lab& Lab::save(JobId job) {
  if (const std::optional<Run> run = engine_.note_save(runs_of(job).back().id, now_, now_)) runs_[run->id] = *run;
  return after(0s);
}

void Lab::force(JobId job) {
  const Run run = engine_.force(runs_of(job).back().id, now_, now_);
  runs_[run.id] = run;
  after(0s);
}

void Lab::decide() {
  if (advise_) advise_(engine_, now_);
  const Decisions decisions = engine_.decide(now_);
  for (const Run& run : decisions.starts) {
    ends_[run.id] = now_ + work_left_[run.job];
    if (const auto every = engine_.find(run.job)->request.checkpoint_every) saves_[run.id] = now_ + *every;
  }
  for (const IdleWarning& warning : decisions.warnings) runs_[warning.run] = *engine_.run_of(warning.job);
  for (const Run& run : decisions.stops) {
    if (ends_[run.id] != never) ends_[run.id] = now_ + stop_cost_;
  }
  for (const auto* changed : {&decisions.starts, &decisions.demotions, &decisions.stops}) {
    for (const Run& run : *changed) runs_[run.id] = run;
  }
  warnings_.insert(warnings_.end(), decisions.warnings.begin(), decisions.warnings.end());
  wake_ = decisions.wake;
}

void Lab::restart(std::optional<Policy> policy, std::optional<Cluster> cluster) {
  Saved saved{.claims = engine_.claims(), .earmarks = engine_.earmarks()};
  for (const auto& [id, work] : work_left_) {
    if (const Job* job = engine_.find(id)) saved.jobs.push_back(*job);
  }
  for (const auto& [id, run] : runs_) saved.runs.push_back(run);
  engine_ =
      Engine{std::move(policy).value_or(engine_.policy()), std::move(cluster).value_or(engine_.cluster()), now_, saved};
  after(0s);
}

void Lab::hang(JobId job) { ends_.at(runs_of(job).back().id) = never; }

Run Lab::adopt(JobId job, std::vector<Part> parts) {
  const Run run = engine_.adopt(job, std::move(parts), now_);
  runs_[run.id] = run;
  ends_[run.id] = now_ + work_left_[job];
  after(0s);
  return run;
}

void Lab::spare(JobId job, Duration duration) {
  const Run run = engine_.spare(runs_of(job).back().id, now_ + duration, now_).value();
  runs_[run.id] = run;
  ends_[run.id] = run.start + work_left_[job];
  after(0s);
}

std::vector<Run> Lab::runs_of(JobId job) const {
  std::vector<Run> found;
  for (const auto& [id, run] : runs_) {
    if (run.job == job) found.push_back(run);
  }
  return found;
}

std::vector<Outcome> Lab::outcomes(JobId job) const {
  std::vector<Outcome> found;
  for (const Run& run : runs_of(job)) found.push_back(run.outcome);
  return found;
}

Duration Lab::start_of(JobId job) const {
  const std::vector<Run> runs = runs_of(job);
  return runs.empty() ? for_ever : runs.front().start.time_since_epoch();
}

std::string Lab::nodes_of(JobId job) const {
  std::string text;
  const std::vector<Run> runs = runs_of(job);
  for (const Part& part : runs.empty() ? std::vector<Part>{} : runs.back().parts) {
    text += (text.empty() ? "" : " ") + part.node + ":" + std::to_string(part.resources.gpus.count());
  }
  return text;
}

std::size_t Lab::stops() const {
  return std::ranges::count_if(runs_, [](const auto& item) { return item.second.stop.has_value(); });
}

GpuTime Lab::used_by(const std::string& team) const {
  GpuTime total{};
  for (const auto& [id, run] : runs_) {
    if (is_under(run.team, team)) total += run.gpus() * (run.end.value_or(now_) - run.start);
  }
  return total;
}

TeamStatus Lab::status(const std::string& team) const {
  const std::vector<TeamStatus> teams = engine_.teams(now_);
  return *std::ranges::find(teams, team, &TeamStatus::team);
}

}  // namespace allot::lab
