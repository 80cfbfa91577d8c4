#include "engine/queue/entry.hpp"

#include "engine/preemption/protection.hpp"

namespace allot::engine {

Demand Entry::demand(bool charged) const {
  const Terms& terms = job->terms;
  const Duration left = time_left().value_or(unlimited);
  Demand demand{job->request.resources.cpus, job->request.resources.memory, left, left, queued_since};
  const bool accepts_loss = tier == Tier::best_effort;
  if (!terms.preemptible || (cannot_save(*job) && !accepts_loss)) return demand;
  const Duration least = std::max({charged ? terms.min_runtime : Duration{}, safe_age, shortest_run});
  demand.stay = std::min(left, accepts_loss ? least : until_a_save(*job, least));
  return demand;
}

void Entry::note_end(const Run& ended) {
  runs = ended.attempt;
  queued_since = std::max(queued_since, ended.end.value());
  used += ended.end.value() - ended.start - ended.lost;
  safe_age = safe_age_after(ended);
  if (ended.last_save && !job->request.checkpoint_every) save_interval = ended.last_save->interval;
}

}  // namespace allot::engine
