// How the saves that runs report reach the engine. A save is stored with its run, and is no event.
#pragma once

#include <map>
#include <string>

#include "backends/backend.hpp"

namespace allot::server {

class Scheduler;

/// Follows what the back end reports.
class Saves {
 public:
  explicit Saves(Scheduler& scheduler) : scheduler_{scheduler} {}

  /// Call it after the back end's listing, so that a run which has ended has said all.
  void listen();
  /// The saves that have yet to be stored, by the system's clock.
  [[nodiscard]] const std::map<RunId, Time>& news() const { return news_; }
  /// Once they are stored.
  void settle();

  /// Why the run's checkpoint folder cannot be watched. Empty if it can.
  [[nodiscard]] std::string problem_of(RunId run) const;

 private:
  Scheduler& scheduler_;
  std::map<RunId, Time> news_;
  std::map<RunId, Time> recorded_;  ///< So that a save with a time in the future counts once, and not until then.
  std::map<RunId, std::string> problems_;
};

}  // namespace allot::server
