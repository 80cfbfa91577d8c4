// Takes each run from its start to its end. It reconciles: what it does next follows from the book and the snapshot
// alone, so an order that failed, or whose answer was lost, is simply given again if it is still needed.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "backends/slurm/options.hpp"
#include "backends/slurm/restrictions.hpp"
#include "backends/slurm/run_book.hpp"
#include "backends/slurm/snapshot.hpp"

namespace allot::slurm {

/// A job that Slurm would not start stays out of the queue for a while, so that others get its GPUs.
struct StartBackoff {
  Time until;
  Duration pause{};
  Lesson lesson;
  int refusals = 0;
  std::optional<JobId> own;
};

class RunReconciler {
 public:
  RunReconciler(const std::filesystem::path& state, const Options& options, const Commands& slurm,
                const Snapshot& snapshot);

  // The server's orders. They are only noted.
  void start(const Launch& launch);
  void stop(RunId id, const StopCause& cause);
  void forget(RunId id);

  /// After each poll: sees which runs have begun or ended. Returns the jobs whose runs have come or gone.
  JobTable::Ids follow();
  /// Throws std::system_error.
  void store() { book_.save(); }
  /// Likewise, and then gives the commands that are due. Throws Away too.
  void act();
  /// The time in which Slurm was away is not held against any job.
  void renew_patience();

  [[nodiscard]] const std::map<RunId, BookedRun>& runs() const { return book_.runs(); }
  /// The run that the job has now, or null.
  [[nodiscard]] const BookedRun* run_of(const std::string& job) const;
  [[nodiscard]] const StartBackoff* backoff_of(const std::string& job) const;
  [[nodiscard]] const std::map<std::string, StartBackoff>& backoffs() const { return backoffs_; }
  /// Whether the job of that number, or a task of that array, has had its --signal and is not yet back in the queue.
  [[nodiscard]] bool is_warned(std::int64_t job) const;
  /// A person's `scontrol requeuehold` does not pass through the hook, so its mark is still to come.
  [[nodiscard]] bool is_held_by_a_person(const std::string& job) const { return unmarked_holds_.contains(job); }
  /// Whether a run is about to be stopped for another job.
  [[nodiscard]] bool is_about_to_preempt() const;
  /// The runs that it has not stopped since the last call, because Slurm would not start their successors.
  std::set<RunId> take_vain_stops() { return std::exchange(vain_stops_, {}); }
  /// Whether a run has just been told to start or to stop.
  [[nodiscard]] bool expects_change() const;

 private:
  static bool is_wanted(const BookedRun& run);
  /// Its job has gone back in the queue since the run began.
  static bool was_requeued(const BookedRun& run, const SqueueRow& row);
  /// It has exited on its --signal, so it is not done, whatever Slurm thinks.
  static bool has_exited_on_its_signal(const BookedRun& run, const SqueueRow& row);
  [[nodiscard]] const SqueueRow* row_of(const BookedRun& run) const;
  void spare(BookedRun& run, Reprieve why);
  void link(BookedRun& run, const std::string& job);

  // In run_reconciler_following.cpp.
  void find_by_ticket(BookedRun& run);
  void follow(BookedRun& run);
  void follow_saves(BookedRun& run, const SqueueRow* row);
  void follow_requeued(BookedRun& run, const SqueueRow& row);
  void note_beginning(const BookedRun& begun);
  void follow_running(BookedRun& run, const SqueueRow& row);
  [[nodiscard]] bool differs_from_booking(const BookedRun& run, const SqueueRow& row) const;
  void follow_waiting(BookedRun& run, const SqueueRow& row);
  [[nodiscard]] std::string why_take_back(BookedRun& run, const SqueueRow& row) const;
  [[nodiscard]] RunEnd end_of_outside(const BookedRun& run, const SqueueRow* row) const;
  [[nodiscard]] RunEnd end_of_own(const BookedRun& run, const SqueueRow* row) const;
  [[nodiscard]] bool has_lost_a_node(const BookedRun& run) const;
  void finish(BookedRun& run, const RunEnd& end);
  void learn_from(const BookedRun& refused);
  void learn(const std::string& job, std::optional<JobId> own, const std::vector<Part>& parts, const std::string& why);
  void fail(BookedRun& run, const std::string& why);

  // In run_reconciler_acting.cpp.
  void vet_successors();
  void act(BookedRun& run);
  void submit(BookedRun& run);
  void act_on_own(BookedRun& run, const SqueueRow& row);
  void act_on_outside(BookedRun& run, const SqueueRow& row);
  void requeue(BookedRun& run, const SqueueRow& row);
  void park_dependents(const SqueueRow& stopping) const;

  /// A part of it. Says whether that was all.
  bool copy_output(BookedRun& run, bool is_over) const;
  [[nodiscard]] std::filesystem::path bookmark_of(const BookedRun& run) const;
  void say(const BookedRun& run, const std::string& words) const;

  std::filesystem::path state_;
  const Options& options_;
  const Commands& slurm_;
  const Snapshot& snapshot_;
  RunBook book_;
  std::map<std::string, RunId> live_;  ///< By Slurm's id.
  JobTable::Ids touched_;
  std::set<RunId> vain_stops_;
  Words duplicates_;
  JobTable::Ids unmarked_holds_;
  std::map<std::string, StartBackoff> backoffs_;
  std::map<RunId, std::string> complaints_;
};

}  // namespace allot::slurm
