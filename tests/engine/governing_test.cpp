#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Rig with_budget(Budget budget) { return {.teams = {{.path = "a", .budget = std::move(budget)}, {"b"}}}; }

TEST(Budget, DemotesARunAtItsMinimumAndStopsCharging) {
  Lab lab{with_budget({.amount = 8h})};
  const JobId job = lab.submit("a", 8, for_ever, {.min_runtime = 2h});
  lab.after(5h);
  EXPECT_EQ(lab.runs_of(job)[0].best_effort_since, at(2h));
  EXPECT_EQ(lab.status("a").budget->spent, 16h);
  EXPECT_EQ(lab.start_of(lab.submit("b", 8)), 5h);
}

TEST(Budget, WeighsGpuModels) {
  Rig rig = with_budget({.amount = 40h, .then = WhenSpent::wait, .weights = {{"B200", 2500}}});
  rig.cluster.nodes = {{.name = "b", .capacity = {8_gpus}, .model = "B200"}};
  Lab lab{rig};
  const JobId job = lab.submit("a", 8);
  EXPECT_EQ(lab.after(9h).runs_of(job)[0].stop, at(2h));
}

TEST(Budget, ATopUpLastsUntilThePeriodEnds) {
  Lab lab{with_budget({.amount = 8h, .per = Period::day, .then = WhenSpent::wait})};
  const JobId job = lab.submit("a", 8);
  EXPECT_EQ(lab.after(3h).reason<reason::BudgetSpent>(job).until, at(24h));
  Policy policy = lab.engine().policy();
  policy.top_ups.push_back({"a", 16h, lab.now()});
  lab.restart(policy);
  EXPECT_EQ(lab.after(20h).used_by("a"), 24h);
  EXPECT_EQ(lab.after(24h).used_by("a"), 32h);
}

TEST(Budget, AGrantCountsFromItsStartAndIsSpentAtItsEnd) {
  Lab lab{with_budget({.amount = 100h, .per = Span{at(10h), at(20h)}, .then = WhenSpent::wait})};
  const JobId job = lab.submit("a", 8);
  EXPECT_EQ(lab.after(12h).status("a").budget->spent, 16h);
  EXPECT_EQ(lab.after(days{9}).runs_of(job).back().stop, at(20h));
}

TEST(Limit, ThatFallsStopsNoMoreThanItMust) {
  Lab lab{{.teams = {{.path = "a", .limit = {{.gpus = 4_gpus, .when = {.from = at(5h)}}}}}}};
  const JobId large = lab.submit("a", 6);
  const JobId small = lab.after(1h).submit("a", 2);
  lab.after(9h);
  EXPECT_THAT(lab.outcomes(large), ElementsAre(Outcome::limit));
  EXPECT_THAT(lab.outcomes(small), ElementsAre(Outcome::running));
}

TEST(Reservation, IsUsedFirstByItsTeamAndNotLentIfItSaysSo) {
  const Reservation nightly{
      .name = "nightly", .team = "a", .nodes = {"n-2"}, .when = {.opens = 2h, .closes = 4h}, .lend = false};
  Lab lab{{.nodes = 2, .teams = {{"a"}, {"b"}}, .policy = {.reservations = {nightly}}}};
  lab.submit("b", 4);
  const JobId filler = lab.submit("b", 8, for_ever, {.tier = "best-effort"});
  EXPECT_EQ(lab.nodes_of(lab.after(3h).submit("a", 1, 1min)), "n-2:1");
  EXPECT_EQ(lab.runs_of(filler)[0].stop, at(2h - 2min));
  EXPECT_EQ(std::get<std::string>(lab.after(1min).reason<reason::NodesClosed>(filler).cause), "nightly");
  EXPECT_THAT(lab.after(24h).outcomes(filler), ElementsAre(Outcome::reserved, Outcome::reserved));
}

TEST(Drain, GivesANonPreemptibleRunTheLongestMinimum) {
  Lab lab{{.teams = {{.path = "a", .guarantee = always(8)}}}};
  const JobId serving = lab.submit("a", 4, for_ever, {.job_class = WorkloadClass::serving});
  const JobId training = lab.submit("a", 4, for_ever, {.min_runtime = 3h});
  lab.after(1h).engine().set_outages({{{"n-1"}, OutageKind::drain, at(1h)}}, lab.now());
  EXPECT_EQ(lab.after(1h).engine().nodes(lab.now())[0].empty_by, at(9h + 2min));
  lab.after(10h);
  EXPECT_EQ(lab.runs_of(training)[0].stop, at(3h));
  EXPECT_EQ(lab.runs_of(serving)[0].stop, at(9h));
}

TEST(Drain, IsGivenAsTheReasonWhileTheNodeStillHasRuns) {
  Lab lab{{.teams = {{"a"}}}};
  lab.submit("a", 8);
  lab.engine().set_outages({{{"n-1"}, OutageKind::drain, lab.now()}}, lab.now());
  EXPECT_EQ(lab.reason<reason::NodesClosed>(lab.submit("a", 1)).node, "n-1");
}

TEST(Maintenance, ThatIsFarOffDoesNotKeepAServingJobWaiting) {
  Lab lab{{.teams = {{.path = "a", .guarantee = always(8)}},
           .cluster = {.outages = {{{"n-1"}, OutageKind::maintenance, at(30h), at(31h)}}}}};
  const JobId early = lab.submit("a", 4, for_ever, {.job_class = WorkloadClass::serving});
  const JobId late = lab.after(23h).submit("a", 4, for_ever, {.job_class = WorkloadClass::serving});
  lab.after(9h);
  EXPECT_EQ(lab.runs_of(early)[0].stop, at(30h - 2min));
  EXPECT_EQ(lab.start_of(late), 31h);
}

TEST(Idle, ARunIsWarnedThenEndedAndActivityResetsTheClock) {
  Rig rig{.teams = {{"a"}}};
  rig.policy.classes[0] = {.idle_timeout = 30min, .resumable = true};
  Lab lab{rig};
  const JobId job = lab.submit("a", 8, for_ever, {.job_class = WorkloadClass::interactive, .min_runtime = 8h});
  const RunId run = lab.runs_of(job)[0].id;
  lab.engine().set_idle(run, lab.now(), lab.now());
  EXPECT_THAT(lab.after(19min).warnings(), IsEmpty());
  EXPECT_EQ(lab.after(6min).warnings().at(0).ends, at(30min));
  lab.engine().set_idle(run, std::nullopt, lab.now());
  lab.after(35min).engine().set_idle(run, at(1h), at(1h));
  EXPECT_THAT(lab.after(5h).outcomes(job), ElementsAre(Outcome::idle));
  EXPECT_EQ(lab.runs_of(job)[0].stop, at(90min));
  EXPECT_EQ(lab.warnings().size(), 2);
}

TEST(Dependency, WaitsForSuccessAndEndsWithFailure) {
  Lab lab{{.teams = {{"a"}}}};
  const JobId first = lab.submit("a", 1, 1h);
  const JobId second = lab.submit("a", 1, for_ever, {.after = {first}});
  const JobId third = lab.submit("a", 1, 1h, {.after = {first, second}});
  const JobId fourth = lab.submit("a", 1, 1h, {.after = {third}});
  EXPECT_EQ(lab.after(2h).start_of(second), 1h);
  EXPECT_THAT(lab.reason<reason::Dependencies>(third).unfinished, ElementsAre(second));
  EXPECT_THAT(lab.engine().end_run(lab.runs_of(second)[0].id, Exit::failed, lab.now())->dropped,
              ElementsAre(third, fourth));
  EXPECT_EQ(lab.engine().find(fourth), nullptr);
}

TEST(Run, AReportThatComesTwiceDoesNothing) {
  Lab lab{{.teams = {{"a"}}}};
  const RunId run = lab.runs_of(lab.submit("a", 8))[0].id;
  EXPECT_EQ(lab.engine().end_run(run, Exit::retry, at(1min))->state, JobState::waiting);
  EXPECT_EQ(lab.engine().decide(at(1min)).starts.at(0).attempt, 2);
  EXPECT_FALSE(lab.engine().end_run(run, Exit::succeeded, at(2min)));
}

}  // namespace
}  // namespace allot::lab
