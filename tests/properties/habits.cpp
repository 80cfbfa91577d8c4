#include "properties/habits.hpp"

#include <algorithm>

namespace allot::properties {
namespace {

const JobRequest& request_of(const Books& books, const Run& run) { return books.request(run.job); }

}  // namespace

Habit habit_of(const JobRequest& request) {
  if (!request.service.empty() || request.job_class == WorkloadClass::serving) return Habit::when_told;
  if (!request.resumable.value_or(request.job_class != WorkloadClass::interactive)) return Habit::cannot;
  if (request.checkpoint_every) return Habit::by_itself;
  return request.checkpoints.value_or(true) ? Habit::when_told : Habit::cannot;
}

Duration max_loss_of(const Books& books, const JobRequest& request) {
  if (request.tier == best_effort_tier) return unlimited;
  return std::max(books.policy().find(request.team)->contract.max_loss, request.max_loss.value_or(Duration{}));
}

Time saved_at(const Books& books, const Run& run, Time time) {
  const JobRequest& request = request_of(books, run);
  if (habit_of(request) != Habit::by_itself) return run.start;
  const Duration work = time - run.start - (run.attempt > 1 ? books.world().options.restart_cost : Duration{});
  return work < *request.checkpoint_every ? run.start : time - (work % *request.checkpoint_every);
}

bool saves_now(const Books& books, const Run& run) {
  return books.now() > run.start && saved_at(books, run, books.now()) == books.now();
}

Duration unsaved_at(const Books& books, const Run& run, Time time) {
  return habit_of(request_of(books, run)) == Habit::when_told ? Duration{} : time - saved_at(books, run, time);
}

Duration work_destroyed(const Books& books, const Run& run) {
  if (run.outcome == Outcome::node_failed) return *run.end - saved_at(books, run, *run.end);
  return run.stop ? unsaved_at(books, run, *run.stop) : Duration{};
}

Time safe_until(const Books& books, const Run& run) {
  const auto is_last = [&](const auto& item) {
    return item.second.job == run.job && item.second.attempt + 1 == run.attempt;
  };
  const auto last = std::ranges::find_if(books.runs(), is_last);
  if (last == books.runs().end() || !last->second.stop) return run.start;
  const Run& stopped = last->second;
  const bool had_saved = saved_at(books, stopped, *stopped.stop) > stopped.start;
  if (work_destroyed(books, stopped) <= (had_saved ? std::chrono::minutes{15} : Duration{})) return run.start;
  return run.start + (2 * (*stopped.stop - stopped.start));
}

bool can_leave_now(const Books& books, const Run& run) {
  if (books.now() < safe_until(books, run)) return false;
  if (habit_of(request_of(books, run)) == Habit::by_itself) return saves_now(books, run);
  return unsaved_at(books, run, books.now()) <= max_loss_of(books, request_of(books, run));
}

bool can_become_protected(const Books& books, const Job& job) {
  Duration most = habit_of(job.request) == Habit::when_told ? Duration{} : unlimited;
  if (habit_of(job.request) == Habit::by_itself) most = *job.request.checkpoint_every;
  if (job.terms.time_limit)
    most = std::min(most, *job.terms.time_limit - books.time_used(job.id, /*with_this_run=*/false));
  return most > max_loss_of(books, job.request);
}

}  // namespace allot::properties
