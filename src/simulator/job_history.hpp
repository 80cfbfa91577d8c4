// What happened to one job in a replay, and why.
#pragma once

#include <variant>
#include <vector>

#include "simulator/simulation.hpp"

namespace allot {

struct JobHistory {
  struct Started {
    Run run;
  };
  struct Ended {
    Run run;
  };
  struct Event {
    Time time;
    /// An explanation each time that it joins the queue and cannot start; a reason whenever another rule takes over.
    std::variant<Explanation, Reason, Started, Ended> what;
  };

  std::vector<Event> events;
  JobResult job;
  std::vector<std::string> replicas;  ///< As `Simulation::replicas`, since the events may name them.
};

/// Steps a simulation of the strategy `share` until the job, or the simulation, has ended.
JobHistory follow(Simulation& simulation, JobId job);

}  // namespace allot
