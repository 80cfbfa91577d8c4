#pragma once

#include <optional>
#include <vector>

#include "engine/contender.hpp"

namespace allot::engine {

/// Promise 3: a walk through one pool's waiting jobs, in order. It is a tournament over the team tree, in which
/// each lane fields its oldest job that has not had its turn.
class Line {
 public:
  Line(const State& state, PoolIndex pool);

  /// The job whose turn it is.
  [[nodiscard]] std::optional<Contender> first() const;
  /// Ends its turn. Call this while the job is still in the queue.
  void next();
  /// Ends its turn, and that of every job like it.
  void skip_lane();
  /// Ranks the rest again, after a start or a hold has changed the standings.
  void reorder();

 private:
  struct Branch {
    AccountIndex account{};
    std::size_t parent = 0;
    std::size_t level = 0;  ///< That of its children.
    std::vector<std::size_t> children;
    std::vector<Contender> fronts;      ///< Of a leaf's lanes, with the first at the back.
    std::optional<std::size_t> winner;  ///< The leaf that has this subtree's first job.
  };

  std::size_t branch_for(const Account& leaf);
  void play(std::size_t index);
  void play_upwards(std::size_t index);

  const State& state_;
  PoolIndex pool_;
  std::vector<Branch> branches_;  ///< The root is first, and parents come before their children.
};

}  // namespace allot::engine
