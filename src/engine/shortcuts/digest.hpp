// This folder has short cuts, which rule out teams, runs and searches that are sure to fail, and change no decision.
// A digest is a cached summary of one team's waiting jobs and runs. Few teams change between two passes.
#pragma once

#include <vector>

#include "engine/quota/ledger.hpp"

namespace allot::engine {

class State;

struct Digest {
  Time good_until = Time::min();

  /// The runs that a job of another team could have a right to preempt, by the ends of their minimums.
  std::vector<Holding> on_loan;

  // Of the waiting jobs.
  bool has_privileges =
      false;  ///< One may be express, of a higher tier or a replica, or has had its earmark backfilled.
  bool has_best_effort = false;

  // Of those that are not best-effort.
  Gpus smallest = no_limit;
  Gpus lacks =
      no_limit;  ///< The fewest GPUs that one needs beyond those of the account's own runs that it may preempt.
  bool has_stoppable = false;
  Duration shortest_stay = Duration::max();  ///< Until one could be told to stop.
};

const Digest& digest_of(const State& state, const Account& leaf);

}  // namespace allot::engine
