#pragma once

// How the saves that runs report reach the engine. A save is stored with its run, and is no event.

#include <map>
#include <optional>
#include <string>

#include "backends/backend.hpp"

namespace allot::server {

class Scheduler;

/// For use in an edit: the job can resume from where its run was at `time`. Says whether that was news.
bool record_save(Scheduler& scheduler, RunId run, Time time, Time now);

/// Follows what the back end reports.
class Saves {
 public:
  explicit Saves(Scheduler& scheduler) : scheduler_{scheduler} {}

  /// Call it after the back end's listing, so that a run which has ended has said all.
  void listen();
  [[nodiscard]] bool has_news() const { return !news_.empty(); }

  // For use in an edit.
  /// Before the run's end is recorded, and without moving the engine's time past that.
  void record_last(RunId run, Time end);
  void record_all();

  /// Once that edit is stored.
  void settle();

  /// Why the run's checkpoint folder cannot be watched. Empty if it can.
  [[nodiscard]] std::string problem_of(RunId run) const;

 private:
  Scheduler& scheduler_;
  std::map<RunId, Time> news_;      ///< By the system's clock.
  std::map<RunId, Time> recorded_;  ///< So that a save with a time in the future counts once, and not until then.
  std::map<RunId, std::string> problems_;
};

}  // namespace allot::server
