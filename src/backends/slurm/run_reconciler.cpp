#include "backends/slurm/run_reconciler.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends/local/run_log.hpp"
#include "backends/log_file.hpp"
#include "formats/values.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

/// Most starts and stops are over by then.
constexpr Duration eager_for = 5s;

/// So that no job's output holds up the others.
constexpr int pieces_per_poll = 8;
constexpr Bytes largest_backlog = Bytes{256} << 20;
/// Of output that has been copied, in case a loss of power sets the bookmark back.
constexpr Bytes kept_in_spool = Bytes{16} << 20;

}  // namespace

RunReconciler::RunReconciler(const std::filesystem::path& state, const Options& options, const Commands& slurm,
                             const Snapshot& snapshot)
    : state_{state}, options_{options}, slurm_{slurm}, snapshot_{snapshot}, book_{state / "slurm" / "runs.json"} {
  os::make_private_folder(state / "slurm");
  os::make_private_folder(state / "logs");
  for (auto& [id, run] : book_.runs()) {
    if (!run.end && !run.slurm_id.empty()) live_[run.slurm_id] = id;
    if (run.own) run.output_copied = leading_number(os::read_file(bookmark_of(run)).value_or("")).value_or(0);
  }
}

void RunReconciler::start(const Launch& launch) {
  const auto [booked, is_new] = book_.runs().try_emplace(launch.run.id);
  if (!is_new) return;
  book_.note_change();
  BookedRun& run = booked->second;
  run.id = launch.run.id;
  run.job = launch.run.job;
  run.parts = launch.run.parts;
  run.grace = launch.grace;
  run.patience_since = os::now();
  run.saves = SaveWatcher{os::now()};
  run.keeps_work = launch.stops_without_loss;
  if (launch.outside.empty()) {
    try {
      run.own = SbatchJob::of(launch, snapshot_, options_.spool);
    } catch (const Failure& failure) {
      run.backoff = failure.what();
      finish(run, {.time = os::now(), .cause = Outcome::refused, .again = true});
    } catch (const std::exception& error) {
      fail(run, error.what());
    }
    return;
  }
  link(run, launch.outside);
  if (const SqueueRow* row = snapshot_.queue.find(launch.outside)) {
    run.restarts = row->restarts;
    run.submitted = row->submitted;
    run.has_begun = row->stage != Stage::pending || options_.observes;
  }
}

void RunReconciler::link(BookedRun& run, const std::string& job) {
  run.slurm_id = job;
  live_[job] = run.id;
  touched_.insert(job);
  book_.note_change();
  if (run.own) run.own->drop_texts();
}

void RunReconciler::stop(RunId id, const StopCause& cause) {
  const auto found = book_.runs().find(id);
  if (found == book_.runs().end() || found->second.end) return;
  BookedRun& run = found->second;
  const SqueueRow* row = row_of(run);
  Halt halt = Halt::cancel;
  if (!run.own && row != nullptr && cause.resumes && row->may_requeue) halt = Halt::requeue;
  if (!run.own && row != nullptr && cause.outcome == Outcome::time_limit && row->time_limit) halt = Halt::time_limit;
  // The order is repeated after a restart, when it may have begun.
  if (run.halt == Halt::none || cause.lapses == never) run.stop_lapses = cause.lapses;
  run.reprieve = Reprieve::none;
  book_.note_change();
  if (std::exchange(run.halt, halt) == halt) return;
  run.unvetted = cause.successor;
  run.patience_since = os::now();
  run.is_due = true;
}

void RunReconciler::spare(BookedRun& run, Reprieve why) {
  run.halt = Halt::none;
  run.stop_lapses = never;
  run.reprieve = why;
  book_.note_change();
}

void RunReconciler::forget(RunId id) {
  const auto found = book_.runs().find(id);
  if (found == book_.runs().end() || !found->second.end) return;
  if (const BookedRun& run = found->second; run.own) {
    try {
      run.own->spool.remove();
      std::filesystem::remove(bookmark_of(run));
    } catch (const std::exception& error) {
      options_.complain(fmt::format("cannot remove {}: {}", run.own->spool.folder.string(), error.what()));
    }
  }
  book_.runs().erase(found);
  complaints_.erase(id);
  book_.note_change();
}

const BookedRun* RunReconciler::run_of(const std::string& job) const {
  const auto found = live_.find(job);
  return found == live_.end() ? nullptr : &book_.runs().at(found->second);
}

const StartBackoff* RunReconciler::backoff_of(const std::string& job) const {
  const auto found = backoffs_.find(job);
  return found == backoffs_.end() ? nullptr : &found->second;
}

bool RunReconciler::is_warned(std::int64_t job) const {
  return std::ranges::any_of(book_.runs(), [&](const auto& booked) {
    const BookedRun& run = booked.second;
    const SqueueRow* row = run.warned_until && !run.end ? row_of(run) : nullptr;
    return row != nullptr && (row->number == job || row->array == job);
  });
}

bool RunReconciler::is_about_to_preempt() const {
  return std::ranges::any_of(book_.runs(), [](const auto& booked) { return booked.second.unvetted.has_value(); });
}

bool RunReconciler::expects_change() const {
  return std::ranges::any_of(book_.runs(), [recent = os::now() - eager_for](const auto& booked) {
    const BookedRun& run = booked.second;
    return !run.end &&
           (run.warned_until || (run.patience_since > recent && (!run.has_begun || run.halt != Halt::none)));
  });
}

void RunReconciler::renew_patience() {
  for (auto& [id, run] : book_.runs()) run.patience_since = os::now();
}

bool RunReconciler::is_wanted(const BookedRun& run) { return run.halt == Halt::none && run.backoff.empty(); }

bool RunReconciler::was_requeued(const BookedRun& run, const SqueueRow& row) {
  return row.restarts > run.restarts || (run.has_begun && row.stage == Stage::pending);
}

bool RunReconciler::has_exited_on_its_signal(const BookedRun& run, const SqueueRow& row) {
  return run.halt == Halt::requeue && run.warned_until && !run.unsent_signal && row.may_requeue && row.has_exited();
}

const SqueueRow* RunReconciler::row_of(const BookedRun& run) const {
  const SqueueRow* row = snapshot_.queue.find(run.slurm_id);
  const bool is_another_job =
      row != nullptr && run.submitted && row->restarts == 0 && run.restarts == 0 && row->submitted != *run.submitted;
  return is_another_job ? nullptr : row;
}

std::filesystem::path RunReconciler::bookmark_of(const BookedRun& run) const {
  return state_ / "slurm" / fmt::format("{}.copied", number(run.id));
}

bool RunReconciler::copy_output(BookedRun& run, bool is_over) const {
  try {
    const Spool& spool = run.own->spool;
    local::RunLog log{log_file_of(state_, run.job)};
    if (const std::int64_t excess = spool.output_size() - run.output_copied - largest_backlog; excess > 0) {
      log.say(fmt::format("{} of output are left out, since they came too fast to be copied", format_memory(excess)));
      run.output_copied += excess;
    }
    for (int pieces = 0; pieces < pieces_per_poll * (is_over ? 8 : 1); ++pieces) {
      const std::string piece = spool.read(spool.output(), run.output_copied);
      if (piece.empty()) {
        // Of a stop, it only says that a signal came too late.
        if (is_over && run.halt == Halt::none) log.write(spool.read(spool.messages()));
        return true;
      }
      log.write(piece);
      run.output_copied += std::ssize(piece);
      os::replace_file(bookmark_of(run), std::to_string(run.output_copied), os::Survives::crash);
      const std::int64_t surely_copied = (run.output_copied - kept_in_spool) / kept_in_spool * kept_in_spool;
      if (surely_copied > run.output_dropped) spool.drop_output(run.output_dropped = surely_copied);
    }
    return false;
  } catch (const std::exception& error) {
    if (is_over) say(run, fmt::format("some output may be lost: {}", error.what()));
    return true;
  }
}

void RunReconciler::say(const BookedRun& run, const std::string& words) const {
  local::RunLog{log_file_of(state_, run.job)}.say(words);
}

}  // namespace allot::slurm
