#include "server/maintenance/pruner.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "server/history/pruning_mark.hpp"
#include "server/jobs/job_names.hpp"
#include "store/bills.hpp"
#include "store/job_counts.hpp"
#include "store/totals.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;

constexpr int rows_per_step = 200;
constexpr Duration between_sweeps = 1min;
/// By when the last readings of a run that has ended are stored.
constexpr Duration settling_time = 30s;

/// To a whole hour if it is far, so that the audit does not get a line for each job.
Time rounded_back(Time time, Time now) {
  return now - time < 24h ? time : std::chrono::floor<std::chrono::hours>(time);
}

}  // namespace

bool Pruner::tend() {
  if (!sweep_ && scheduler_.now() < next_sweep_) return false;
  next_sweep_ = scheduler_.now() + between_sweeps;
  // A step that fails ends the sweep, and so is not tried again at once.
  Sweep sweep = std::exchange(sweep_, std::nullopt).value_or(Sweep{});
  while (!step(sweep)) {
    sweep = {.stage = static_cast<Stage>(static_cast<int>(sweep.stage) + 1)};
    if (sweep.stage == Stage::done) return false;
  }
  sweep_ = std::move(sweep);
  return true;
}

bool Pruner::step(Sweep& sweep) {
  if (sweep.stage == Stage::logs) return prune_logs(sweep);
  if (sweep.stage == Stage::totals) return add_to_totals();
  return sweep.stage == Stage::history ? prune_history(sweep) : prune_events();
}

bool Pruner::add_to_totals() {
  store::Totals totals{scheduler_.database(), scheduler_.policy().zone, scheduler_.now()};
  return totals.take_in(scheduler_.now() - settling_time, rows_per_step) == rows_per_step;
}

bool Pruner::prune_logs(Sweep& sweep) {
  const Time with_their_jobs = history_horizon();
  const Time before = std::max(horizon(retention_.logs.value_or(Retention::usual_logs)), with_their_jobs);
  const std::vector<store::EndedJob> jobs = pruning_.with_logs(sweep.place, before, rows_per_step);
  std::vector<JobId> pruned;
  bool has_more = std::ssize(jobs) == rows_per_step;
  for (const store::EndedJob& job : jobs) {
    if (!retention_.logs && job.ended >= with_their_jobs && has_room()) {
      has_more = false;
      break;
    }
    sweep.place = job;
    if (job.array && !store::JobCounts{scheduler_.database()}.array_has_ended(*job.array)) continue;
    // Before anything is written, since this may be what makes room on a full disk.
    scheduler_.backend().remove_log(job.id);
    pruned.push_back(job.id);
  }
  std::ranges::sort(pruned);
  scheduler_.together([&] {
    for (const JobId job : pruned) pruning_.note_lost_log(job);
    if (!pruned.empty()) audit("prune.logs", "pruned the logs of " + in_ranges(pruned));
  });
  return has_more;
}

bool Pruner::has_room() const {
  return !Retention::is_short_of_room(retention_.disk_space(scheduler_.database().file()));
}

bool Pruner::prune_history(Sweep& sweep) {
  const Time before = history_horizon();
  const std::vector<store::EndedJob> jobs = pruning_.jobs(sweep.place, before, rows_per_step);
  if (jobs.empty()) return false;
  // At each step, since a job that was submitted after the last one may name an old job.
  if (pruning_.find_dependencies(sweep.last_dependent, 10 * rows_per_step, sweep.needed)) return true;

  std::vector<JobId> pruned;
  scheduler_.together([&] {
    for (const store::EndedJob& job : jobs) {
      if (std::ssize(pruned) >= rows_per_step) break;
      sweep.place = job;
      if (sweep.needed.contains(job.submission())) continue;
      if (job.array) sweep.needed.insert(*job.array);  // One look serves all its jobs.
      if (!pruning_.is_settled(job.submission(), before)) continue;
      std::ranges::copy(pruning_.remove(job.submission()), std::back_inserter(pruned));
    }
    std::ranges::sort(pruned);
    if (pruned.empty()) return;
    mark_as_pruned(scheduler_.store(), before);
    audit("prune.history", "pruned " + in_ranges(pruned));
  });
  return true;
}

bool Pruner::prune_events() {
  // By whole days, so that the audit gets one line a day.
  const Time before = std::chrono::floor<std::chrono::days>(surely_ago(Retention::events));
  std::int64_t count = 0;
  scheduler_.together([&] {
    count = pruning_.remove_events(before, 10 * rows_per_step);
    if (count > 0) audit("prune.events", fmt::format("pruned old events: {}", count));
  });
  return count > 0;
}

Time Pruner::horizon(Duration keep) const { return rounded_back(surely_ago(keep), now()); }

Time Pruner::history_horizon() {
  const Time counted_since = Engine::remembers_since(scheduler_.policy(), now());
  return std::min({horizon(retention_.history.value_or(Retention::usual_history)), horizon(now() - counted_since),
                   store::Bills{scheduler_.database()}.open_since()});
}

Time Pruner::now() const { return scheduler_.clock().surely_now(); }

Time Pruner::surely_ago(Duration age) const { return scheduler_.clock().surely_before(now(), age); }

void Pruner::audit(const char* action, std::string text) {
  scheduler_.audit({.user = "allot", .via = "server", .action = action, .text = std::move(text)});
}

}  // namespace allot::server
