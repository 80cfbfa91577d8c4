// The commands that make Slurm agree with the book.

#include <set>
#include <system_error>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "backends/slurm/dependents.hpp"
#include "backends/slurm/pinning.hpp"
#include "backends/slurm/run_reconciler.hpp"
#include "backends/slurm/submit_line.hpp"
#include "backends/slurm/trial_start.hpp"
#include "model/errors.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

/// A node refuses a job in the second in which it was requeued there, and the job then fails. Slurm's times are whole.
constexpr Duration rest_after_requeue = 3s;

/// For the script of a run to end it, beyond the grace, before Slurm is asked to.
constexpr Duration scripts_patience = 30s;

/// Above any that Slurm works out, so that a released job waits behind none of Slurm's own. Setting it also
/// has Slurm look at the job again.
constexpr const char* top_priority = "4294967293";

}  // namespace

void RunReconciler::vet_successors() {
  std::map<std::string, std::string> objections;
  for (auto& [id, run] : book_.runs()) {
    if (!run.unvetted) continue;
    const auto& [job, parts] = *run.unvetted;
    const SqueueRow* row = snapshot_.queue.find(job);
    if (!objections.contains(job) && row != nullptr) {
      const std::string& why = objections[job] = objection_to(*row, parts, snapshot_, slurm_);
      if (!why.empty()) learn(job, std::nullopt, parts, why);
    }
    if (!objections[job].empty() && !run.end) {
      spare(run, Reprieve::none);
      vain_stops_.insert(id);
    }
    run.unvetted.reset();
  }
}

void RunReconciler::act() {
  vet_successors();
  book_.save();
  // Stops first, since their grace has begun.
  for (const bool stops : {true, false}) {
    for (auto& [id, run] : book_.runs()) {
      if (!run.end && (run.halt != Halt::none) == stops && std::exchange(run.is_due, false)) act(run);
    }
  }
  touched_.insert(unmarked_holds_.begin(), unmarked_holds_.end());
  std::erase_if(unmarked_holds_,
                [this](const auto& job) { return slurm_.attempt({"scontrol", "hold", job}).succeeded(); });
  for (const std::string& job : std::exchange(duplicates_, {})) std::ignore = slurm_.attempt({"scancel", job});
}

void RunReconciler::act(BookedRun& run) {
  try {
    const SqueueRow* row = row_of(run);
    if (run.slurm_id.empty() && run.halt == Halt::none) submit(run);
    if (row != nullptr && has_exited_on_its_signal(run, *row)) slurm_.order({"scontrol", "requeuehold", run.slurm_id});
    if (row == nullptr || row->stage == Stage::completing || row->stage == Stage::ended) return;
    // The stop was decided when it would have lost little, and slurmctld or the server has been away since.
    if (row->stage == Stage::running && !was_requeued(run, *row) && os::now() > run.stop_lapses)
      spare(run, Reprieve::order_lapsed);
    run.own ? act_on_own(run, *row) : act_on_outside(run, *row);
  } catch (const Away& absence) {
    complaints_[run.id] = absence.what();
    throw;
  } catch (const Failure& failure) {
    if (std::exchange(complaints_[run.id], failure.what()) == failure.what()) return;
    options_.complain(fmt::format("for job {}, {}; allot tries again", number(run.job), failure.what()));
  }
}

void RunReconciler::submit(BookedRun& run) {
  if (const auto complaint = complaints_.find(run.id);
      complaint != complaints_.end() && os::now() > run.patience_since + options_.start_within) {
    run.backoff = complaint->second;
    finish(run, end_of_own(run, nullptr));
    return;
  }
  try {
    link(run, run.own->submit(slurm_));
  } catch (const BadInput& refusal) {
    fail(run, refusal.what());
    return;
  } catch (const std::system_error& error) {
    throw Failure{error.what()};
  }
  book_.save();
  act_on_own(run, {.is_held = true});
}

void RunReconciler::act_on_own(BookedRun& run, const SqueueRow& row) {
  const Words job{run.slurm_id};
  const bool is_pending = row.stage == Stage::pending;
  const bool is_late = run.halt != Halt::none && os::now() > run.patience_since + run.own->grace + scripts_patience;
  if (was_requeued(run, row) || !run.backoff.empty() || is_late || (is_pending && run.halt != Halt::none)) {
    slurm_.for_jobs({"scancel"}, job);
  } else if (run.halt != Halt::none) {
    // Again after each poll, since a script that is only just starting does not hear it.
    const bool is_heard = slurm_.attempt({"scancel", "--batch", "--signal=URG", run.slurm_id}).succeeded();
    if (is_heard && std::exchange(run.stop_lapses, never) != never) book_.note_change();
    if (run.parts.size() > 1) std::ignore = slurm_.attempt({"scancel", "--signal=URG", run.slurm_id});
  } else if (is_pending && row.is_held) {
    slurm_.update(job, {"Comment=" + Comment::of_ticket(run.own->ticket)});  // Without the mark of a person's hold.
    slurm_.for_jobs({"scontrol", "release"}, job);
  } else if (is_pending && (row.reason == "Priority" || run.passed_over_since)) {
    slurm_.update(job, {fmt::format("Priority={}", top_priority)});
  }
}

void RunReconciler::act_on_outside(BookedRun& run, const SqueueRow& row) {
  const Words job{run.slurm_id};
  if (was_requeued(run, row)) return;
  if (row.stage == Stage::running) {
    if (run.halt == Halt::requeue) requeue(run, row);
    if (run.halt == Halt::cancel) slurm_.for_jobs({"scancel"}, job);
    return;
  }
  if (row.is_held) {
    const bool has_rested = row.restarts == 0 || os::now() >= row.submitted + rest_after_requeue;
    if (is_wanted(run) && has_rested) release_onto(run.parts, run.id, run.slurm_id, row, snapshot_, slurm_);
  } else if (!is_wanted(run) || !row.admin_comment.pins(run.id)) {
    slurm_.update(job, {"Priority=0", "Comment=" + row.comment.text()});
  } else if (row.reason == "Priority" || run.passed_over_since) {
    slurm_.update(job, {fmt::format("Priority={}", top_priority)});
  }
}

void RunReconciler::requeue(BookedRun& run, const SqueueRow& row) {
  if (!run.warned_until) {
    const std::optional<Words> arguments = sbatch_arguments_of(row, slurm_, snapshot_.settings);
    if (!arguments) return;
    run.unsent_signal = StopSignal::of(row, *arguments, slurm_);
  }
  if (!run.warned_until && run.unsent_signal) {
    run.warned_until = os::now() + std::min(run.unsent_signal->notice, run.grace);
    run.stop_lapses = never;
    book_.note_change();
    book_.save();
  }
  if (run.warned_until) park_dependents(row);
  if (run.unsent_signal) {
    AdminComment note = row.pieces().front().admin_comment;
    if (!note.pin) note.pin = Pin{.asked_nodes = row.wants.nodes};
    note.pin->warned_until = run.warned_until;
    std::ignore = slurm_.attempt(
        {"scontrol", "update", "JobId=" + row.pieces().front().address(), "AdminComment=" + note.text()});
    // A job that has ended before its signal is done.
    if (!run.unsent_signal->send(slurm_, run.slurm_id)) return;
    run.warned_until = os::now() + std::min(std::exchange(run.unsent_signal, std::nullopt)->notice, run.grace);
    book_.note_change();
  }
  // Without "Incomplete", a job that has just finished would be run again.
  if (os::now() >= run.warned_until.value_or(Time{}))
    slurm_.order({"scontrol", "requeuehold", "Incomplete", run.slurm_id});
}

void RunReconciler::park_dependents(const SqueueRow& stopping) const {
  std::set<const SqueueRow*> seen;
  for (const auto& [id, row] : snapshot_.queue.jobs()) {
    if (row->stage != Stage::pending || row->dependency.empty() || !seen.insert(row).second) continue;
    // It may have been cancelled since, which is no reason to hold up the stop.
    if (const std::optional<std::string> parked = parked_dependency(*row, stopping)) {
      std::ignore = slurm_.attempt({"scontrol", "update", "JobId=" + row->address(), "Dependency=" + *parked});
    }
  }
}

}  // namespace allot::slurm
