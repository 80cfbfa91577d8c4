#include "server/policy/run_trial.hpp"

#include <algorithm>
#include <utility>

namespace allot::server {

Engine engine_of_runs(Scheduler& scheduler, std::vector<const Run*> runs, Policy policy, Cluster cluster) {
  std::ranges::sort(runs, {}, &Run::job);
  Saved saved{.last_run = scheduler.store().last_run_id()};
  saved.jobs.reserve(runs.size());
  for (const Run* run : runs) {
    saved.jobs.emplace_back(*scheduler.engine().find(run->job)).request.after.clear();
    saved.runs.push_back(*run);
    if (run->attempt == 1) continue;
    for (RunRecord& earlier : scheduler.store().runs_of(run->job)) {
      if (earlier.run.end) saved.runs.push_back(std::move(earlier.run));
    }
  }
  std::ranges::sort(saved.runs, {}, &Run::id);
  return Engine{std::move(policy), std::move(cluster), scheduler.now(), saved};
}

std::vector<const Run*> runs_on(const Engine& engine, const std::vector<std::string>& nodes) {
  std::vector<const Run*> runs = engine.runs();
  std::erase_if(runs, [&](const Run* run) { return !run->is_on_any(nodes); });
  return runs;
}

}  // namespace allot::server
