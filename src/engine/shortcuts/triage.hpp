// Tells from the digests that no charged job of a team can start, preempt a run or begin an earmark. In a crowded pool
// that is so for nearly every team, and a pass then need not look at their jobs.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/placement/what_if.hpp"

namespace allot::engine {

class Triage {
 public:
  Triage(const State& state, PoolIndex pool) : state_{state}, pool_{pool} {}

  /// For an account whose jobs have no privileges and are beyond every guarantee. It may miss one that is hopeless.
  [[nodiscard]] bool is_hopeless(const Account& leaf);
  /// Call it whenever a job has taken GPUs or had them earmarked.
  void forget() { beside_earmarks_ = despite_earmarks_ = {}; }

 private:
  /// What the runs past their minimums have to give.
  struct Offers {
    bool has_best_effort = false;
    std::map<AccountIndex, std::vector<Shares::Position>> by_siblings;  ///< Under the first of them.
  };
  struct Supply {
    std::optional<Gpus> free;
    std::optional<Offers> offers;
  };

  /// Both return the size of the smallest charged run that could be had from there, or `no_limit`.
  Gpus collect_among(const std::vector<AccountIndex>& siblings, const Earmarks& earmarks, Offers& offers) const;
  Gpus collect_from(const Account& account, const Earmarks& earmarks, Offers& offers) const;

  const State& state_;
  PoolIndex pool_;
  Supply beside_earmarks_;
  Supply despite_earmarks_;
};

}  // namespace allot::engine
