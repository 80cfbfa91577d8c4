// A valid plan, and a change to it that is kept or undone as a whole.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "planner/serving.hpp"

namespace allot::planner {

/// How a job is given its slot.
struct Manner {
  bool pushes = false;  ///< It may take the services' GPUs, so that they must move.
  double caution = 0;   ///< It may leave them short, if it earns this many times their loss. At 0 it may not.
  Random* random = nullptr;
};

class Draft {
 public:
  /// `grid` has only what cannot move.
  Draft(const Grid& grid, const Needs& needs);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const Serving& serving() const { return serving_; }
  /// Without the change under way.
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] std::int64_t work() const { return work_; }
  void spend(std::int64_t work) { work_ += work; }

  void lift(int job);
  /// The slot must be free of jobs.
  void put(int job, Slot slot);
  /// Gives a job the slot in which it earns most, if there is one.
  void insert(int job, const Manner& manner);
  [[nodiscard]] bool has_touched(int job) const { return touched_[job] != 0; }

  /// Ends the change. It is kept if it moved something, and the plan then earns at least `least`.
  bool keep_if(double least);

 private:
  /// The services' likely loss to a job from `start`. Once that reaches `most`, nothing, and `start` has moved to the
  /// last one that fails for the same cause.
  std::optional<double> toll(const Job& job, int& start, double caution, double most);
  void note(int job);
  [[nodiscard]] bool meets_services(int job, Slot slot) const;
  bool settle(double least);

  const Needs& needs_;
  Grid grid_;
  Weaver weaver_;
  Serving serving_;
  Serving trial_;
  double value_ = 0;
  std::vector<std::pair<int, std::optional<Slot>>> before_;  ///< Each job that the change touched.
  std::vector<char> touched_;
  std::int64_t work_ = 0;
};

}  // namespace allot::planner
