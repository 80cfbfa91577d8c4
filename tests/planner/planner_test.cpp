#include <gmock/gmock.h>

#include "planner/check.hpp"
#include "planner/exact.hpp"
#include "planner/fifo.hpp"
#include "planner/omissions.hpp"
#include "planner/problems.hpp"
#include "planner/relaxation.hpp"
#include "planner/solve.hpp"

namespace allot::planner {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::IsEmpty;

Plan planned(const Problem& problem) { return solve(problem, usual_effort(problem)); }

class Checker : public testing::Test {
 protected:
  [[nodiscard]] std::vector<std::string> faults() const { return score(problem, plan).faults; }

  Problem problem{.steps = 3,
                  .nodes = 2,
                  .gpus_per_node = 4,
                  .decay = 0.5,
                  .penalty = 8,
                  .jobs = {{.name = "old", .steps = 1, .priority = 2, .running_on = 0},
                           {.name = "new", .gpus = 2, .steps = 3, .priority = 3, .release = 1, .deadline = 4}},
                  .services = {{.name = "chat", .priority = 5, .demand = {1, 3, 1}, .max_swap = 1, .holding = {7}}}};
  Plan plan{.jobs = {Slot{0, 0}, Slot{1, 0}}, .services = {{{7}, {6, 7}, {6, 7}}}};
};

TEST_F(Checker, CountsOnlyWhatIsInsideTheHorizonAndTheDemand) {
  EXPECT_THAT(score(problem, plan), FieldsAre(2 + 6 * 0.75 - 40 * 0.5, 9.0 / 24, 1, IsEmpty()));
}

TEST_F(Checker, FaultsAJobOutOfItsTimeOrPlace) {
  for (const auto& [slot, fault] : {std::pair{Slot{0, 2}, "new starts before its release"},
                                    {Slot{2, 0}, "new ends after its deadline"},
                                    {Slot{1, 3}, "new lies on GPUs that it may not have"},
                                    {Slot{1, 8}, "new lies on GPUs that it may not have"},
                                    {Slot{1, 5}, "chat shares GPU 6 with new in step 1"}}) {
    plan.jobs[1] = slot;
    EXPECT_THAT(faults(), testing::Contains(fault));
  }
}

TEST_F(Checker, FaultsAJobOnOtherNodesOrInABlock) {
  problem.blocked = {{.first_gpu = 0, .gpus = 1, .from = 0, .until = 2}};
  EXPECT_THAT(faults(), ElementsAre("new shares GPU 0 with a block in step 1"));
  problem.jobs[1].nodes = {1};
  EXPECT_THAT(faults(), ElementsAre("new lies on GPUs that it may not have"));
}

TEST_F(Checker, FaultsARunningJobThatIsStoppedOrMoved) {
  for (const std::optional<Slot> slot : {std::optional<Slot>{}, std::optional{Slot{0, 3}}}) {
    plan.jobs[0] = slot;
    EXPECT_THAT(faults(), ElementsAre("old is running, and is stopped or moved"));
  }
}

TEST_F(Checker, CountsAMoveAsAGain) {
  plan.services[0][2] = {4, 5};
  EXPECT_THAT(faults(), ElementsAre("chat gains 2 GPUs in step 2"));
  plan.services[0][2] = {7, 7};
  EXPECT_THAT(faults(), ElementsAre("chat lacks a list of distinct GPUs for each step"));
}

TEST(Planner, MovesAServiceAsideInTimeForAJob) {
  const Problem problem{.steps = 4,
                        .nodes = 2,
                        .gpus_per_node = 2,
                        .penalty = 8,
                        .jobs = {{.gpus = 2, .steps = 3, .release = 1, .nodes = {1}}},
                        .services = {{.demand = {2, 2, 2, 2}, .max_swap = 1, .holding = {2, 3}}}};
  const Plan plan = planned(problem);
  EXPECT_THAT(plan.jobs, ElementsAre(Slot{1, 2}));
  EXPECT_EQ(score(problem, plan).unmet, 0);
}

TEST(Planner, WarmsUpBeforeDemandRises) {
  const Problem problem{.steps = 3, .gpus_per_node = 4, .services = {{.demand = {0, 0, 3}, .max_swap = 1}}};
  EXPECT_THAT(solve(problem, greedy_only).services[0],
              ElementsAre(ElementsAre(3), ElementsAre(2, 3), ElementsAre(1, 2, 3)));
}

TEST(Planner, LeavesAServiceShortOnlyWhereThatPays) {
  Problem problem{.steps = 3,
                  .gpus_per_node = 2,
                  .penalty = 3,
                  .jobs = {{.gpus = 2, .steps = 3}},
                  .services = {{.demand = {0, 1, 0}, .max_swap = 1}}};
  EXPECT_THAT(planned(problem).jobs, ElementsAre(Slot{0, 0}));
  problem.penalty = 5;
  EXPECT_THAT(planned(problem).jobs, ElementsAre(Slot{2, 0}));
}

TEST(Planner, KeepsAnEarlierPlanUnlessAnotherEarnsMore) {
  Problem problem{.steps = 2, .gpus_per_node = 4, .decay = 0.9, .jobs = {{}, {.gpus = 2}}};
  const Slots earlier{Slot{0, 3}, Slot{0, 1}};
  EXPECT_EQ(solve(problem, greedy_only, earlier).jobs, earlier);
  EXPECT_EQ(solve(problem, usual_effort(problem), earlier).jobs, earlier);
  problem.jobs.push_back({.gpus = 4, .priority = 9});
  EXPECT_EQ(solve(problem, greedy_only, {earlier[0], earlier[1], std::nullopt}).jobs[2], (Slot{0, 0}));
}

TEST(Planner, SaysWhyEachJobIsLeftOut) {
  const Problem problem{.steps = 4,
                        .nodes = 2,
                        .gpus_per_node = 2,
                        .jobs = {{.steps = 3, .release = 1, .deadline = 3},
                                 {.release = 4},
                                 {.gpus = 6},
                                 {.gpus = 3},
                                 {.gpus = 4, .deadline = 4},
                                 {.deadline = 2},
                                 {},
                                 {.gpus = 2, .steps = 4, .priority = 2},
                                 {.gpus = 2, .steps = 9, .running_on = 0}}};
  EXPECT_THAT(omissions(problem, planned(problem)),
              ElementsAre(FieldsAre(0, Cause::deadline), FieldsAre(1, Cause::horizon), FieldsAre(2, Cause::size),
                          FieldsAre(3, Cause::shape), FieldsAre(4, Cause::blocked),
                          FieldsAre(5, Cause::outbid_by_deadline), FieldsAre(6, Cause::outbid)));
}

TEST(Fifo, BlocksTheQueueAndReservesOrFollows) {
  const Problem problem{.steps = 4,
                        .gpus_per_node = 4,
                        .jobs = {{.gpus = 5}, {.gpus = 2, .steps = 1}, {.gpus = 3, .steps = 1}, {}},
                        .services = {{.demand = {1, 1, 1, 2}, .max_swap = 1, .holding = {3}}}};
  const Plan reserved = fifo(problem, Reserve::peak);
  EXPECT_THAT(reserved.jobs, ElementsAre(std::nullopt, Slot{0, 0}, std::nullopt, Slot{1, 0}));
  EXPECT_THAT(reserved.services[0], testing::Each(ElementsAre(2, 3)));
  const Plan elastic = fifo(problem, Reserve::demand);
  EXPECT_THAT(elastic.jobs, ElementsAre(std::nullopt, Slot{0, 0}, Slot{1, 0}, Slot{2, 0}));
  EXPECT_THAT(elastic.services[0], ElementsAre(ElementsAre(3), ElementsAre(3), ElementsAre(3), ElementsAre(2, 3)));
}

TEST(Bound, FindsThePriceOfScarceGpus) {
  Problem problem{.steps = 6, .gpus_per_node = 4, .decay = 0.9};
  for (int job = 0; job < 30; ++job) problem.jobs.push_back({.gpus = 2, .steps = 2, .priority = 1.0 + job % 5});
  const double optimum = 5 * 4 * (1 + 0.9 + 0.81 + 0.729 + 0.6561 + 0.59049);
  EXPECT_THAT(upper_bound(problem, 0.9 * optimum),
              testing::AllOf(testing::Ge(optimum - 1e-9), testing::Le(1.01 * optimum)));
}

/// By count the wide job fits. But each service stays where it is, and they leave no two GPUs side by side.
TEST(Exact, ProvesTheOptimumWhenTheBestCountHasNoPlacement) {
  const Problem problem{.steps = 2,
                        .gpus_per_node = 4,
                        .penalty = 8,
                        .jobs = {{.gpus = 2, .steps = 2, .priority = 3}, {.steps = 2}},
                        .services = {{.demand = {1, 1}, .holding = {1}}, {.demand = {1, 1}, .holding = {3}}}};
  const Exact exact = solve_exactly(problem, fifo(problem, Reserve::peak), 4min);
  EXPECT_TRUE(exact.optimal);
  EXPECT_EQ(exact.bound, 2);
  EXPECT_EQ(score(problem, exact.plan).value, 2);
}

TEST(Exact, ReturnsItsBestPlanAndAGapAtTheTimeLimit) {
  Problem problem{.steps = 48, .nodes = 8, .decay = 0.98};
  for (int job = 0; job < 150; ++job) {
    problem.jobs.push_back({.gpus = 1 + job % 7, .steps = 3 + job % 11, .priority = 1.0 + job % 5, .release = job / 5});
  }
  const Plan start = solve(problem, greedy_only);
  for (const Duration limit : {0ms, 300ms}) {
    const Exact exact = solve_exactly(problem, start, limit);
    const Score judged = score(problem, exact.plan);
    EXPECT_THAT(judged.faults, IsEmpty());
    EXPECT_GE(judged.value, score(problem, start).value);
    EXPECT_GT(exact.bound, judged.value);
    EXPECT_FALSE(exact.optimal);
  }
}

}  // namespace
}  // namespace allot::planner
