#include "simulator/job_history.hpp"

#include <optional>
#include <utility>

namespace allot {

JobHistory follow(Simulation& simulation, JobId job) {
  JobHistory history;
  std::size_t runs_seen = 0;
  std::optional<std::size_t> waits_for;
  const auto note_ended_runs = [&] {
    for (const std::vector<Run>& ended = simulation.ended_runs(); runs_seen < ended.size(); ++runs_seen) {
      if (ended[runs_seen].job == job)
        history.events.push_back({simulation.now(), JobHistory::Ended{ended[runs_seen]}});
    }
  };
  while (!simulation.job(job).ended && simulation.step()) {
    const Time now = simulation.now();
    note_ended_runs();
    for (const Run& run : simulation.decisions().starts) {
      if (run.job == job) history.events.push_back({now, JobHistory::Started{run}});
    }
    std::optional<Reason> reason = simulation.engine().reason(job);
    const auto before = std::exchange(waits_for, reason ? std::optional{reason->index()} : std::nullopt);
    if (!reason || waits_for == before) continue;
    if (before) {
      history.events.push_back({now, std::move(*reason)});
    } else {
      history.events.push_back({now, simulation.engine().explain(job, now).value()});
    }
  }
  note_ended_runs();
  history.job = simulation.job(job);
  history.replicas = simulation.replicas();
  return history;
}

}  // namespace allot
