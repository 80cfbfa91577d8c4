#include "planner/exact.hpp"

#include <cmath>
#include <utility>

#include "planner/check.hpp"
#include "planner/models.hpp"
#include "planner/relaxation.hpp"
#include "planner/solve.hpp"

namespace allot::planner {
namespace {

using Clock = std::chrono::steady_clock;

/// The problem in which each job keeps its start, or stays out.
Problem pinned(Problem problem, const Slots& slots) {
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Job& job = problem.jobs[index];
    if (job.running_on) continue;
    job.release = slots[index] ? slots[index]->start : problem.steps;
    job.deadline = job.release + job.steps;
  }
  return problem;
}

/// Counting GPUs is far easier than placing them, and the best count nearly always has a placement, which is then
/// optimal. So the steps go from cheap to dear, and end as soon as a plan meets the bound.
class Prover {
 public:
  Prover(const Problem& problem, const Plan& start, Duration time_limit)
      : problem_{problem},
        deadline_{Clock::now() + time_limit},
        grid_{problem},
        needs_{grid_},
        value_{score(problem, start).value},
        best_{.plan = start, .bound = upper_bound(problem, value_)} {}

  Exact run() && {
    try {
      search_longer();
      if (is_open()) count_and_place();
      if (is_open() && best_.trouble.empty()) solve_in_full();
    } catch (const SolverFailure& failure) {
      best_.trouble = failure.what();
    }
    best_.optimal = is_proved();
    if (best_.optimal) best_.bound = value_;
    return std::move(best_);
  }

 private:
  [[nodiscard]] bool reaches(double value) const { return value_ >= value - 1e-7 * std::abs(value) - 1e-12; }
  [[nodiscard]] bool is_proved() const { return reaches(best_.bound); }
  [[nodiscard]] bool is_open() const { return !is_proved() && Clock::now() < deadline_; }
  /// When this many tenths of the time that is left have passed.
  [[nodiscard]] Deadline after_tenths(int tenths) const {
    return Clock::now() + (deadline_ - Clock::now()) / 10 * tenths;
  }

  void offer(Plan plan) {
    const Score judged = score(problem_, plan);
    if (!judged.faults.empty() || judged.value <= value_) return;
    value_ = judged.value;
    best_.plan = std::move(plan);
  }

  void note_bound(const Solution& solution) {
    if (solution.bound) best_.bound = std::min(best_.bound, std::max(*solution.bound, value_));
  }

  /// CBC prunes by the plan that it starts from, and is slow to find better ones itself.
  void search_longer() {
    const Deadline end = after_tenths(1);
    for (Effort effort = usual_effort(problem_); effort.seed < 6 && is_open(); ++effort.seed, effort.work *= 2) {
      const Clock::time_point start = Clock::now();
      offer(solve(problem_, effort, best_.plan.jobs));
      if (Clock::now() + 2 * (Clock::now() - start) > end) break;
    }
  }

  void count_and_place() {
    const std::optional<Model> model = counting_model(grid_, needs_, best_.plan);
    if (!model) {
      best_.trouble = "the problem is too large for the exact model; try fewer steps or jobs";
      return;
    }
    const Solution counted = solve_with_cbc(model->program, after_tenths(9));
    note_bound(counted);
    if (counted.values.empty() || !is_open()) return;
    const Problem timed = pinned(problem_, model->plan_of(grid_, counted.values).jobs);
    const Plan placed = search(timed);
    if (!counted.optimal || !is_open()) return;
    const Grid grid{timed};
    if (const std::optional<Model> placing = full_model(grid, Needs{grid}, placed)) {
      const Solution solution = solve_with_cbc(placing->program, after_tenths(3));
      if (!solution.values.empty()) offer(placing->plan_of(grid, solution.values));
    }
  }

  /// Seeks places for the counted starts, and then improves on them freely. Returns the best with those starts.
  Plan search(const Problem& timed) {
    constexpr int tries = 40;
    Plan best;
    std::optional<double> most;
    for (Effort effort = usual_effort(problem_); effort.seed < tries && (!most || is_open()); ++effort.seed) {
      Plan placed = solve(timed, effort);
      offer(placed);
      if (is_open()) offer(solve(problem_, effort, placed.jobs));
      if (const double value = score(timed, placed).value; !most || value > *most) {
        most = value;
        best = std::move(placed);
      }
    }
    return best;
  }

  void solve_in_full() {
    const std::optional<Model> model = full_model(grid_, needs_, best_.plan);
    if (!model) return;
    const Solution solution = solve_with_cbc(model->program, deadline_);
    if (!solution.values.empty()) offer(model->plan_of(grid_, solution.values));
    note_bound(solution);
  }

  const Problem& problem_;
  Deadline deadline_;
  Grid grid_;
  Needs needs_;
  double value_;
  Exact best_;
};

}  // namespace

Exact solve_exactly(const Problem& problem, const Plan& start, Duration time_limit) {
  return Prover{problem, start, time_limit}.run();
}

}  // namespace allot::planner
