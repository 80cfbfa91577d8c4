// Runs that save periodically can be stopped only in turns, and a job needs all its victims at once. This sweeps
// through their coming windows, for the instants at which enough of them are open together.
#pragma once

#include <functional>

#include "engine/preemption/rules.hpp"

namespace allot::engine {

class SaveWindows {
 public:
  SaveWindows(const State& state, const Candidate& job, const std::vector<Victim>& victims, WhatIf what_if,
              Time horizon);

  /// The next instant at which a window opens and the space is enough, or `never`.
  Time next(const std::function<bool(const Space&)>& is_enough);

 private:
  struct Edge {
    Time time;
    bool closes = false;
    const LiveRun* run = nullptr;
  };

  WhatIf what_if_;
  std::vector<Edge> edges_;  ///< The latest first.
};

}  // namespace allot::engine
