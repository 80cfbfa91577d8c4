// The grid with its blocks and jobs, but without services. It begins with the running jobs.
#pragma once

#include <optional>
#include <vector>

#include "planner/problem.hpp"
#include "planner/random.hpp"
#include "planner/rows.hpp"

namespace allot::planner {

class Grid {
 public:
  explicit Grid(const Problem& problem);

  [[nodiscard]] const Problem& problem() const { return *problem_; }
  [[nodiscard]] const Slots& slots() const { return slots_; }
  /// The jobs that are not running, and that have a start and a shape that fits the nodes.
  [[nodiscard]] const std::vector<int>& movable() const { return movable_; }
  [[nodiscard]] ConstRow free(int step) const { return free_[step]; }
  [[nodiscard]] int room(int step) const { return room_[step]; }
  [[nodiscard]] double earned() const { return earned_; }
  [[nodiscard]] double earnings(int job, int start) const {
    const Job& what = problem_->jobs[job];
    return what.priority * what.gpus * (weight_from_[start] - weight_from_[problem_->end_of(what, start)]);
  }
  /// The first GPUs that a movable job may have.
  [[nodiscard]] ConstRow firsts(int job) const { return firsts_[job]; }

  /// Whether the rules let a movable job have this slot, and it is free.
  [[nodiscard]] bool fits(int job, Slot slot) const;
  /// The snuggest free place for a job from `start`, outside what `avoid` has for each step.
  /// With `random`, places that are nearly as snug have their chance.
  [[nodiscard]] std::optional<int> find_place(int job, int start, const Rows* avoid, Random* random = nullptr) const;
  /// Any free place for a job from `start`.
  [[nodiscard]] std::optional<int> any_place(int job, int start, Random& random) const;
  [[nodiscard]] std::optional<int> lowest_place(int job, int start) const;
  /// The fewest of these GPUs that a job from `start` covers in any free place.
  [[nodiscard]] int least_cover(int job, int start, ConstRow gpus) const;

  /// Takes GPUs out for good. No movable job may be on them.
  void close(const Block& block);
  void put(int job, Slot slot);
  void lift(int job);

 private:
  void find_firsts();
  /// Fills `scratch_`: first the GPUs that stay free, then the job's places among them.
  void find_places(int job, int start, const Rows* avoid) const;
  void flip(int job, Slot slot, int sign);
  [[nodiscard]] int snugness(const Job& job, Slot slot, ConstRow open) const;

  const Problem* problem_;
  std::vector<double> weight_from_;  ///< Of a step and all later ones.
  Rows firsts_;
  std::vector<int> movable_;
  Slots slots_;
  Rows free_;
  std::vector<int> room_;
  double earned_ = 0;
  mutable Rows scratch_;
};

}  // namespace allot::planner
