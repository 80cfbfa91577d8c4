// What each poll says has become of the runs.

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "backends/slurm/job_translator.hpp"
#include "backends/slurm/records.hpp"
#include "backends/slurm/run_reconciler.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

// Both double with each refusal of a job.
constexpr Duration first_backoff = 5s;
constexpr Duration longest_backoff = 30min;
constexpr Duration first_lesson = 10min;
constexpr Duration longest_lesson = 8h;

/// Only Slurm's backfill starts a heterogeneous job, and by default that runs every 30 seconds.
constexpr Duration wait_for_backfill = 1min;

/// Of a job that Slurm has yet to look at.
constexpr auto idle_reasons = std::to_array<std::string_view>(
    {"None", "Priority", "JobHeld", "job requeued", "Prolog", "Cleaning", "SchedDefer", "WaitingForScheduling"});

constexpr std::string_view slurms_reason = "Slurm's reason was ";

/// By which Slurm's time limit may end after allot's, for a job that started late.
constexpr Duration longest_lag = 2min;

/// How the reasons begin that no wait of seconds will cure.
constexpr auto lasting_reasons = std::to_array<std::string_view>(
    {"QOS", "Assoc", "Max", "Partition", "Invalid", "Account", "BadConstraints", "Licenses"});

/// For how long a reason that a moment may cure must stand: until after Slurm's next pass, which an update brings on.
Duration time_to_reconsider(const Settings& settings) {
  if (settings.mentions("SchedulerParameters", "defer")) return 1min;
  return std::chrono::seconds{Record{settings["SchedulerParameters"]}.number("batch_sched_delay").value_or(3)} + 5s;
}

}  // namespace

JobTable::Ids RunReconciler::follow() {
  for (auto& [id, run] : book_.runs()) {
    run.is_due = true;
    if (!run.end) follow(run);
  }
  const auto waits = [this](const std::string& job) {
    const SqueueRow* row = snapshot_.queue.find(job);
    return row != nullptr && row->stage == Stage::pending ? row : nullptr;
  };
  std::erase_if(backoffs_, [&](const auto& one) {
    const auto& [job, backoff] = one;
    if (!backoff.own) return waits(job) == nullptr;
    if (os::now() >= backoff.until) touched_.insert(job);
    return os::now() >= backoff.lesson.until + longest_backoff;
  });
  std::erase_if(unmarked_holds_, [&](const std::string& job) {
    return waits(job) == nullptr || waits(job)->comment.on_hold || !waits(job)->is_held;
  });
  return std::exchange(touched_, {});
}

/// sbatch may have got its job in although it failed, or was not heard out.
void RunReconciler::find_by_ticket(BookedRun& run) {
  for (const auto& [id, row] : snapshot_.queue.jobs()) {
    const bool is_it = row->user == run.own->spool.user && row->comment.ticket() == run.own->ticket &&
                       row->stage == Stage::pending && row->tasks.empty() && id != run.slurm_id;
    if (is_it && run.slurm_id.empty()) {
      link(run, id);
    } else if (is_it) {
      duplicates_.push_back(id);
    }
  }
}

void RunReconciler::follow(BookedRun& run) {
  if (run.own && (run.slurm_id.empty() || (!run.has_begun && complaints_.contains(run.id)))) find_by_ticket(run);
  if (run.slurm_id.empty()) {
    if (run.halt != Halt::none) finish(run, {.time = os::now(), .told_to_stop = true});
    return;
  }
  const SqueueRow* row = row_of(run);
  follow_saves(run, row);
  if (row != nullptr && row->stage != Stage::pending && !row->nodes.empty() && !was_requeued(run, *row))
    run.began = row->started;
  if (row != nullptr && has_exited_on_its_signal(run, *row)) return;
  const bool is_over = row == nullptr || row->stage == Stage::ended;
  if (run.own && !copy_output(run, is_over) && is_over) return;  // Its end comes after all its output.
  if (is_over) {
    finish(run, run.own ? end_of_own(run, row) : end_of_outside(run, row));
    return;
  }
  if (!run.submitted) run.submitted = row->submitted;
  if (was_requeued(run, *row)) {
    // A job of allot's own is cancelled first.
    if (!run.own && row->stage != Stage::completing) follow_requeued(run, *row);
  } else if (row->stage == Stage::pending) {
    follow_waiting(run, *row);
  } else {
    follow_running(run, *row);
  }
}

void RunReconciler::follow_saves(BookedRun& run, const SqueueRow* row) {
  std::optional<SaveStamp> stamp = row == nullptr ? std::nullopt : row->comment.save;
  if (stamp && stamp->restarts < run.restarts) stamp.reset();
  run.saves.look(stamp, run.own, snapshot_.taken);
  if (run.saves.report().latest && !std::exchange(run.keeps_work, true)) book_.note_change();
}

void RunReconciler::follow_requeued(BookedRun& run, const SqueueRow& row) {
  if (row.has_failed_to_launch() && run.halt == Halt::none) {
    run.backoff = "its launch failed: " + row.reason;
    finish(run, {.time = os::now(), .cause = Outcome::refused, .again = true});
    return;
  }
  if (row.is_held && row.state == "PENDING" && is_wanted(run) && snapshot_.hook.kind == Hook::Kind::allots) {
    unmarked_holds_.insert(run.slurm_id);
  }
  finish(run, end_of_outside(run, &row));
}

/// With DefMemPerGPU, Slurm starts one job on a node in each pass, and says "Resources" of the others meanwhile.
void RunReconciler::note_beginning(const BookedRun& begun) {
  book_.note_change();
  for (auto& [id, run] : book_.runs()) {
    if (run.passed_over_since &&
        std::ranges::find_first_of(run.parts, begun.parts, {}, &Part::node, &Part::node) != run.parts.end()) {
      run.passed_over_since.reset();
    }
  }
}

void RunReconciler::follow_running(BookedRun& run, const SqueueRow& row) {
  const bool is_news = !std::exchange(run.has_begun, true);
  run.passed_over_since.reset();
  if (is_news) note_beginning(run);
  if (run.own || row.stage != Stage::running) return;
  run.backoff.clear();  // It has started after all.
  if (run.halt == Halt::requeue && !row.may_requeue) run.halt = Halt::cancel;
  if (run.halt == Halt::time_limit && row.ended.value_or(never) > os::now() + longest_lag)
    spare(run, Reprieve::limit_extended);
  // The job goes on, and the server makes a new run of what it really has, with all its unsaved work.
  if (is_news && differs_from_booking(run, row)) finish(run, {.time = row.started.value_or(os::now()), .again = true});
}

/// Slurm takes a list of nodes as the least, and a job may have been changed since it was read. One that shares with no
/// other user may have been booked whole nodes, to be rid of them.
bool RunReconciler::differs_from_booking(const BookedRun& run, const SqueueRow& row) const {
  Gpus booked;
  for (const Part& part : run.parts) {
    if (std::ranges::count(row.nodes, part.node) == 0) return true;
    booked += part.resources.gpus;
  }
  Gpus has;
  for (const SqueueRow& piece : row.pieces()) {
    const bool takes_nodes = piece.wants.sharing == Sharing::nobody;
    if (!takes_nodes) has += gpus_on(std::ssize(piece.nodes), piece.wants);
    for (const std::string& node : piece.has_gpus || takes_nodes ? piece.nodes : Words{}) {
      const SlurmNode* machine = snapshot_.machines.find(node);
      if (machine != nullptr && std::ranges::count(run.parts, node, &Part::node) == 0) return true;
      if (machine != nullptr && takes_nodes) has += machine->node.capacity.gpus;
    }
  }
  return has > booked || (has < booked && row.components.empty() && row.wants.gpu_share().empty());
}

void RunReconciler::follow_waiting(BookedRun& run, const SqueueRow& row) {
  if (is_wanted(run)) {
    run.backoff = why_take_back(run, row);
    if (!run.backoff.empty()) book_.note_change();
  }
  // Only a job that is seen to be held is sure not to start.
  if (is_wanted(run) || run.own || !row.is_held) return;
  const bool is_told = run.halt != Halt::none;
  finish(run, {.time = os::now(),
               .told_to_stop = is_told,
               .cause = is_told ? std::nullopt : std::optional{Outcome::refused},
               .again = !is_told});
}

std::string RunReconciler::why_take_back(BookedRun& run, const SqueueRow& row) const {
  const auto is_completing = [this](const Part& part) {
    const SlurmNode* machine = snapshot_.machines.find(part.node);
    return machine != nullptr && machine->is_completing;
  };
  if (std::ranges::any_of(run.parts, is_completing)) {
    run.patience_since = os::now();
    run.passed_over_since.reset();
  }
  if (has_lost_a_node(run)) return "one of its nodes went down";
  if (!run.own && row.comment.on_hold) return "somebody put it on hold";

  const auto is_its_reason = [&](std::string_view start) { return row.reason.starts_with(start); };
  const bool was_released = run.own || row.admin_comment.pins(run.id);
  const bool is_passed_over = was_released && !row.is_held && std::ranges::none_of(idle_reasons, is_its_reason);
  run.passed_over_since = is_passed_over ? std::optional{run.passed_over_since.value_or(os::now())} : std::nullopt;
  Time due = run.patience_since + options_.start_within + (row.components.empty() ? 0s : wait_for_backfill);
  if (was_released && std::ranges::any_of(lasting_reasons, is_its_reason)) {  // For some, Slurm holds it again.
    due = os::now();
  } else if (is_passed_over && row.components.empty()) {
    due = std::min(due, *run.passed_over_since + time_to_reconsider(snapshot_.settings));
  }
  if (os::now() < due) return "";
  const auto complaint = complaints_.find(run.id);
  return complaint == complaints_.end() ? std::string{slurms_reason} + row.reason : complaint->second;
}

bool RunReconciler::has_lost_a_node(const BookedRun& run) const {
  return std::ranges::any_of(run.parts, [this](const Part& part) {
    const SlurmNode* machine = snapshot_.machines.find(part.node);
    return machine == nullptr || machine->is_down;
  });
}

RunEnd RunReconciler::end_of_outside(const BookedRun& run, const SqueueRow* row) const {
  RunEnd end{.time = os::now()};
  if (row == nullptr) return end;
  if (row->stage != Stage::ended) {
    if (row->restarts > run.restarts) end.time = std::min(end.time, row->submitted);  // It was requeued then.
    end.told_to_stop = run.halt != Halt::none;
    if (end.told_to_stop) return end;
    if (has_lost_a_node(run)) end.cause = Outcome::node_failed;
    // After a failure, the job's own terms say whether it goes back in the queue.
    end.again = !run.has_begun || !end.cause;
    return end;
  }
  // Slurm's time is that of the order, if there was one. It is rounded down, as is its start.
  if (row->ended && run.halt == Halt::none) end.time = std::min(end.time, *row->ended);
  if (!row->nodes.empty()) end.exit_code = row->exit_code();
  if (row->state == "CANCELLED" && run.halt == Halt::cancel) {
    end.told_to_stop = true;
  } else if (row->state == "CANCELLED" || row->state == "PREEMPTED" || row->state == "REVOKED") {
    end.cause = Outcome::cancelled;
  } else if (row->state == "TIMEOUT" || row->state == "DEADLINE") {
    end.cause = Outcome::time_limit;
  } else if (row->state == "NODE_FAIL" || row->state == "BOOT_FAIL") {
    end.cause = Outcome::node_failed;
    end.exit_code.reset();
  }
  return end;
}

RunEnd RunReconciler::end_of_own(const BookedRun& run, const SqueueRow* row) const {
  std::optional<RunEnd> recorded;
  try {
    recorded = run.own->spool.end();
  } catch (const std::exception& error) {
    say(run, error.what());
  }
  // It may have started after all, and been quicker than the order to take it back.
  const bool ran_its_course = recorded && !recorded->told_to_stop && (row == nullptr || row->state != "CANCELLED");
  if (!run.backoff.empty() && !ran_its_course) return {.time = os::now(), .cause = Outcome::refused, .again = true};

  RunEnd end = end_of_outside(run, row);
  if (row != nullptr && row->restarts > 0) end.cause = Outcome::node_failed;
  if (recorded) {
    // Slurm's SIGTERM may end the command before its script hears of it.
    recorded->told_to_stop |= end.told_to_stop;
    recorded->cause = end.cause;
    end = *recorded;
  } else if (run.halt != Halt::none) {
    end.told_to_stop = true;
  }
  // The partition's limit has ended the run, and not the job, unless that would only start over and meet it again.
  if (end.cause == Outcome::time_limit && run.keeps_work) {
    end = {.time = end.time, .told_to_stop = true, .done = end.done};
  } else if (end.cause == Outcome::time_limit) {
    say(run, "Slurm has ended it at its time limit, and it is not run again, since it has saved nothing");
  }
  if (!recorded && row != nullptr && row->state == "FAILED" && run.output_copied == 0) {
    say(run, fmt::format("Slurm could not run it ({}); if its node does not see {}, start the server with a --spool "
                         "that it does",
                         row->reason, run.own->spool.folder.parent_path().string()));
  }
  return end;
}

void RunReconciler::finish(BookedRun& run, const RunEnd& end) {
  const SqueueRow* row = row_of(run);
  // It may have come and gone between two polls, or while the server was down.
  const bool may_have_run =
      run.has_begun || run.began || end.exit_code || (row == nullptr ? !run.slurm_id.empty() : was_requeued(run, *row));
  run.end = end;
  run.end->began = end.cause == Outcome::refused || !may_have_run ? never : run.began.value_or(Time{});
  if (run.own) run.own->drop_texts();
  book_.note_change();
  if (end.cause == Outcome::refused) say(run, fmt::format("it did not start, and waits again: {}", run.backoff));
  if (!run.slurm_id.empty()) {
    live_.erase(run.slurm_id);
    touched_.insert(run.slurm_id);
  }
  const bool is_blameless = has_lost_a_node(run) || (!run.own && row != nullptr && row->comment.on_hold);
  if (end.cause == Outcome::refused && !is_blameless) learn_from(run);
}

void RunReconciler::learn_from(const BookedRun& refused) {
  // Each try of a job of allot's own is another job of Slurm's, if it gets that far.
  const bool is_own = refused.own || refused.slurm_id.empty();
  learn(refused.slurm_id.empty() ? fmt::format("for run {}", number(refused.id)) : refused.slurm_id,
        is_own ? std::optional{refused.job} : std::nullopt, refused.parts, refused.backoff);
}

void RunReconciler::learn(const std::string& job, std::optional<JobId> own, const std::vector<Part>& parts,
                          const std::string& why) {
  options_.complain(fmt::format("Slurm did not start its job {}: {}", job, why));
  StartBackoff backoff;
  const auto earlier =
      std::ranges::find_if(backoffs_, [&](const auto& one) { return own ? one.second.own == own : one.first == job; });
  if (earlier != backoffs_.end()) {
    touched_.insert(earlier->first);
    backoff = std::move(backoffs_.extract(earlier).mapped());
  }
  constexpr int most_doublings = 16;
  const int times = 1 << std::min(backoff.refusals++, most_doublings);
  backoff.own = own;
  backoff.pause = std::min(times * first_backoff, longest_backoff);
  backoff.until = os::now() + backoff.pause;
  backoff.lesson.why = why;
  backoff.lesson.until = os::now() + std::min(times * first_lesson, longest_lesson);
  for (const Part& part : parts) backoff.lesson.nodes.insert(part.node);
  backoffs_[job] = std::move(backoff);
  touched_.insert(job);
}

void RunReconciler::fail(BookedRun& run, const std::string& why) {
  say(run, why);
  finish(run, {.time = os::now(), .exit_code = cannot_run});
}

}  // namespace allot::slurm
