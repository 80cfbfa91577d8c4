#include "planner/solve.hpp"

#include <cmath>
#include <limits>

#include "model/errors.hpp"
#include "planner/local_search.hpp"
#include "planner/relaxation.hpp"

namespace allot::planner {
namespace {

constexpr double anything = std::numeric_limits<double>::lowest();

class Search {
 public:
  Search(const Problem& problem, std::uint64_t seed)
      : problem_{problem},
        fixed_{problem},
        needs_{fixed_},
        draft_{fixed_, needs_},
        random_{seed},
        local_search_{fixed_, needs_, draft_, random_},
        best_{fixed_.slots(), draft_.serving(), draft_.value()} {}

  Plan run(std::int64_t work, const Slots& earlier) && {
    if (!earlier.empty()) {
      ensure(earlier.size() == problem_.jobs.size(), "an earlier plan has a place for each job");
      local_search_.lay(earlier);
      draft_.keep_if(anything);
      fill();
      local_search_.lay(fixed_.slots());
      draft_.keep_if(anything);
    }
    const std::int64_t before = draft_.work();
    fill();
    if (work > 0 && !fixed_.movable().empty()) improve(work, draft_.work() - before);
    return plan_of(problem_, std::move(best_.slots), best_.serving);
  }

 private:
  struct Best {
    Slots slots;
    Serving serving;
    double value = 0;
    bool is_empty = true;  ///< It gives way even to a plan that earns the same, such as one of worthless jobs.
  };

  /// Sums of the same earnings in another order differ by less.
  [[nodiscard]] double rounding() const { return 1e-9 * (std::abs(best_.value) + best_.serving.loss); }
  [[nodiscard]] bool goes_on(std::int64_t end) const {
    return draft_.work() < end && best_.value < bound_ - rounding();
  }

  void note_best() {
    const bool is_better = best_.is_empty ? draft_.value() >= best_.value : draft_.value() > best_.value + rounding();
    if (!is_better) return;
    best_.slots = draft_.grid().slots();
    best_.serving = draft_.serving();
    best_.value = draft_.value();
    best_.is_empty = false;
  }

  void keep_if(double least) {
    if (draft_.keep_if(least)) note_best();
  }

  void fill() {
    local_search_.fill();
    draft_.keep_if(anything);
    note_best();
  }

  void return_to_best() {
    local_search_.lay(best_.slots);
    keep_if(anything);
  }

  /// Which large jobs run, and when, is settled early in a search and seldom undone. So where the work suffices, half
  /// of it goes to short searches from fresh starts. `greedy_work` is what one plan takes to build.
  void improve(std::int64_t work, std::int64_t greedy_work) {
    constexpr int most_starts = 5;
    constexpr int builds_per_start = 60;
    const std::int64_t end = draft_.work() + work;
    Relaxation relaxed = relax(fixed_, needs_, best_.value, work / 14);
    draft_.spend(relaxed.work);
    bound_ = relaxed.bound;
    local_search_.follow(std::move(relaxed.starts));

    const std::int64_t starts = std::min<std::int64_t>(most_starts, work / (builds_per_start * greedy_work + 1));
    for (std::int64_t start = 0; start < starts && goes_on(end); ++start) {
      const std::int64_t share = work / 2 / starts;
      const std::int64_t begun = draft_.work();
      for (double least = anything; goes_on(begun + share / 10); least = draft_.value()) {
        local_search_.rebuild();
        keep_if(least);
      }
      anneal(begun + share, 0.4);
    }
    return_to_best();
    anneal(end, 0.25);
  }

  /// Accepts a worse plan by a margin that shrinks as the work runs out. At first it is up to `heat` times what a job
  /// earns on average.
  void anneal(std::int64_t end, double heat) {
    const double margin = heat * draft_.grid().earned() / static_cast<double>(fixed_.movable().size());
    const auto whole = static_cast<double>(end - draft_.work());
    while (goes_on(end)) {
      const double left = static_cast<double>(end - draft_.work()) / whole;
      local_search_.perturb();
      keep_if(draft_.value() - rounding() - margin * (left + 0.05) * random_.fraction());
    }
  }

  const Problem& problem_;
  Grid fixed_;
  Needs needs_;
  Draft draft_;
  Random random_;
  LocalSearch local_search_;
  Best best_;
  double bound_ = 0;
};

}  // namespace

Effort usual_effort(const Problem& problem) {
  const std::int64_t starts = std::max<std::int64_t>(24 * 24, problem.steps * std::ssize(problem.jobs));
  const int per_start = problem.gpus() <= 8 ? 750 : std::min(4000, 1000 + 100 * problem.gpus());
  return {.work = std::min<std::int64_t>(starts * per_start, 200'000'000)};
}

Plan solve(const Problem& problem, Effort effort, const Slots& earlier) {
  return Search{problem, effort.seed}.run(effort.work, earlier);
}

}  // namespace allot::planner
