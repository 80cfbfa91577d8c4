#include "cli/offline/replay/assumption.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace allot::cli {

Assumption Assumption::about(std::span<const TraceJob> trace, const Policy& policy, bool checkpoints) {
  const auto is_in_doubt = [&](const JobRequest& job) {
    return !job.checkpoints && !job.checkpoint_every && job.job_class != WorkloadClass::serving &&
           job.resumable.value_or(policy.defaults(job.job_class).resumable);
  };
  return {std::ranges::count_if(trace, is_in_doubt, &TraceJob::request), checkpoints};
}

std::string Assumption::whom() const {
  return fmt::format("jobs that do not say whether they save when told to stop ({} here)", jobs);
}

std::string Assumption::in_words() const {
  return fmt::format("{} are taken {}; --checkpoints {} assumes the opposite", whom(),
                     checkpoints ? "to save" : "never to save", !checkpoints);
}

nlohmann::ordered_json Assumption::as_json() const {
  if (jobs == 0) return nullptr;
  return {{"jobs", jobs}, {"checkpoints", checkpoints}};
}

}  // namespace allot::cli
