// The runs that a job may preempt by a horizon, each judged as if it were the only one. A large pool has thousands, and
// a search needs few, so the list begins with the 256 that promise to be cheapest.
#pragma once

#include <cstddef>
#include <vector>

#include "engine/preemption/rules.hpp"

namespace allot::engine {

class Shortlist {
 public:
  Shortlist(const State& state, const Candidate& job, Time horizon);

  [[nodiscard]] const std::vector<Victim>& victims() const { return victims_; }
  /// Makes it up to four times as long, and says whether there was anything to add.
  bool widen();

 private:
  struct Suspect {
    const Holding* holding = nullptr;
    FairShareUsage fair_share_usage = 0;  ///< Of the branch in which it lies.
  };

  void sift(const Account& branch);
  /// A guess at the order of `Cost`, from the books alone.
  [[nodiscard]] auto is_dearer() const;

  const State& state_;
  const Candidate& job_;
  Time horizon_;
  std::vector<Suspect> suspects_;  ///< Those that have not been asked about. A heap, if they are too many for the list.
  std::vector<Victim> victims_;
};

}  // namespace allot::engine
