#include "reports/period/named_jobs.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "reports/period/stretches.hpp"

namespace allot {
namespace {

constexpr std::size_t most_named = 20;
constexpr std::size_t most_neighbours = 3;

/// Ties stay in the order of their ids.
template <typename T, typename Badness>
void keep_worst(std::vector<T>& items, std::size_t most, Badness badness) {
  std::ranges::stable_sort(items, std::greater{}, badness);
  items.resize(std::min(items.size(), most));
}

GpuTime unused(const Activity& activity) { return activity.measured - activity.active; }

Waste main_waste(const Activity& activity) {
  if (activity.set_up == activity.measured) return Waste::never_worked;
  const auto parts = {
      std::pair{activity.set_up, Waste::set_up}, std::pair{activity.on_storage, Waste::storage},
      std::pair{activity.on_network, Waste::network},
      std::pair{activity.idle - activity.set_up - activity.on_storage - activity.on_network, Waste::idle},
      std::pair{unused(activity) - activity.idle, Waste::light_work}};
  return std::ranges::max(parts).second;
}

bool is_busy(const Activity& activity) {
  return 2 * (activity.active + activity.on_storage + activity.on_network) > activity.measured;
}

bool share_a_node(const Run& a, const Run& b) {
  return std::ranges::find_first_of(a.parts, b.parts, {}, &Part::node, &Part::node) != a.parts.end();
}

std::vector<JobId> busy_neighbours(const History& history, JobId job) {
  std::map<JobId, Duration> beside;
  for (const HistoryRun& own : history.runs) {
    if (own.run.job != job) continue;
    const Span held = common(held_during(own.run), history.span);
    for (const auto& [run, activity] : history.runs) {
      const Duration both = length_of(common(held, held_during(run)));
      if (both > Duration{} && run.job != job && is_busy(activity) && share_a_node(own.run, run))
        beside[run.job] += both;
    }
  }
  std::vector<JobId> neighbours;
  neighbours.reserve(beside.size());
  for (const auto& [neighbour, time] : beside) neighbours.push_back(neighbour);
  keep_worst(neighbours, most_neighbours, [&](JobId neighbour) { return beside.at(neighbour); });
  return neighbours;
}

}  // namespace

std::vector<UnderusedJob> underused_jobs(const History& history, std::string_view team) {
  std::map<JobId, Activity> by_job;
  for (const HistoryRun& recorded : history.runs) {
    if (!team.empty() && !is_under(recorded.run.team, team)) continue;
    by_job[recorded.run.job] += activity_during(recorded, history.span);
  }
  std::vector<UnderusedJob> jobs;
  for (const auto& [job, activity] : by_job) {
    if (4 * activity.active < activity.measured && unused(activity) >= std::chrono::hours{1}) {
      jobs.push_back({job, activity, main_waste(activity)});
    }
  }
  keep_worst(jobs, most_named, [](const UnderusedJob& job) { return unused(job.activity); });
  for (UnderusedJob& job : jobs) job.neighbours = busy_neighbours(history, job.job);
  return jobs;
}

std::vector<RestartingJob> restarting_jobs(const History& history, const Span& counted, std::string_view team) {
  std::map<JobId, std::vector<const Run*>> by_job;
  for (const auto& [run, activity] : history.runs) {
    const bool has_ended_in_span = run.outcome != Outcome::running && lies_in(counted, held_during(run).until);
    if (has_ended_in_span && (team.empty() || is_under(run.team, team))) by_job[run.job].push_back(&run);
  }
  std::vector<RestartingJob> jobs;
  for (const auto& [id, runs] : by_job) {
    if (runs.size() < 3 || history.job(id).state == JobState::finished) continue;
    RestartingJob job{.job = id, .runs = static_cast<int>(runs.size())};
    std::map<Outcome, int> outcomes;
    for (const Run* run : runs) {
      ++outcomes[run->outcome];
      job.allocated += run->gpus() * length_of(held_during(*run));
      job.lost += run->gpus() * run->lost;
    }
    job.outcome = std::ranges::max_element(outcomes, {}, [](const auto& counted) { return counted.second; })->first;
    jobs.push_back(job);
  }
  keep_worst(jobs, most_named, [](const RestartingJob& job) {
    return std::tuple{job.outcome == Outcome::finished || job.outcome == Outcome::node_failed, job.lost, job.runs,
                      job.allocated};
  });
  return jobs;
}

}  // namespace allot
