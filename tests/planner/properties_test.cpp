#include <cstdlib>

#include <gmock/gmock.h>

#include "planner/check.hpp"
#include "planner/exact.hpp"
#include "planner/fifo.hpp"
#include "planner/models.hpp"
#include "planner/problems.hpp"
#include "planner/relaxation.hpp"
#include "planner/solve.hpp"

namespace allot::planner {
namespace {

using testing::IsEmpty;

constexpr double rounding = 1e-6;

int setting(const char* name, int usual) {
  const char* text = std::getenv(name);
  return text == nullptr ? usual : std::stoi(text);
}

template <typename Check>
void for_problems(int count, const Limits& limits, const Check& check) {
  const int first = setting("ALLOT_FIRST_SEED", 0);
  for (int seed = first; seed < first + setting("ALLOT_SEEDS", count) && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    check(random_problem(seed, limits));
  }
}

double valid_value(const Problem& problem, const Plan& plan) {
  const Score judged = score(problem, plan);
  EXPECT_THAT(judged.faults, IsEmpty());
  return judged.value;
}

void check_every_way_to_plan(const Problem& problem) {
  const double greedy = valid_value(problem, solve(problem, greedy_only));
  const Plan searched = solve(problem, {.work = 60'000});
  const double value = valid_value(problem, searched);
  EXPECT_GE(value, greedy - rounding);
  EXPECT_EQ(solve(problem, {.work = 60'000}), searched);

  const double bound = upper_bound(problem, greedy);
  EXPECT_GE(bound, value - rounding);
  EXPECT_GE(bound, valid_value(problem, fifo(problem, Reserve::peak)) - rounding);
  EXPECT_GE(bound, valid_value(problem, fifo(problem, Reserve::demand)) - rounding);

  // Another problem's plan is full of slots that do not fit this one.
  Problem changed = problem;
  std::ranges::reverse(changed.jobs);
  valid_value(changed, solve(changed, {.work = 5'000}, searched.jobs));
}

TEST(RandomProblems, SmallOnesGetValidPlansUnderTheBound) {
  for_problems(400, {.nodes = 3, .gpus_per_node = 8, .steps = 16, .jobs = 20, .services = 3}, check_every_way_to_plan);
}

TEST(RandomProblems, SoDoThoseWhoseNodesStraddleWords) {
  for_problems(40, {.nodes = 6, .gpus_per_node = 72, .steps = 40, .jobs = 60, .services = 4}, check_every_way_to_plan);
}

void check_against_brute_force(const Problem& problem) {
  const double optimum = brute_force(problem);
  const Plan poor = fifo(problem, Reserve::peak);
  EXPECT_GE(upper_bound(problem, valid_value(problem, poor)), optimum - rounding);
  EXPECT_LE(valid_value(problem, solve(problem, {.work = 20'000})), optimum + rounding);

  const Exact exact = solve_exactly(problem, poor, std::chrono::minutes{4});
  EXPECT_EQ(exact.trouble, "");
  EXPECT_TRUE(exact.optimal);
  EXPECT_NEAR(valid_value(problem, exact.plan), optimum, rounding);
  EXPECT_NEAR(exact.bound, optimum, rounding);
}

TEST(TinyProblems, ExactEqualsBruteForceOnOneNode) {
  for_problems(60, {.nodes = 1, .gpus_per_node = 4, .steps = 4, .jobs = 4, .services = 2}, check_against_brute_force);
}

TEST(TinyProblems, ExactEqualsBruteForceOnTwoNodes) {
  for_problems(40, {.nodes = 2, .gpus_per_node = 3, .steps = 3, .jobs = 4, .services = 1}, check_against_brute_force);
}

/// `solve_exactly` needs the full model for few problems, so here it gets them all.
TEST(TinyProblems, TheFullModelEqualsBruteForceAndCountingIsNeverBelow) {
  for_problems(40, {.nodes = 2, .gpus_per_node = 2, .steps = 4, .jobs = 4, .services = 2}, [](const Problem& problem) {
    const double optimum = brute_force(problem);
    const Grid grid{problem};
    const Needs needs{grid};
    const Plan poor = fifo(problem, Reserve::demand);
    const Deadline deadline = std::chrono::steady_clock::now() + std::chrono::minutes{4};
    const Model full = full_model(grid, needs, poor).value();
    EXPECT_NEAR(valid_value(problem, full.plan_of(grid, solve_with_cbc(full.program, deadline).values)), optimum,
                rounding);
    EXPECT_GE(solve_with_cbc(counting_model(grid, needs, poor).value().program, deadline).bound, optimum - rounding);
  });
}

}  // namespace
}  // namespace allot::planner
