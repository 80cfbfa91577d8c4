#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

// No loopholes: each way to game a policy, and how the greedy gain nothing by it.

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Loophole, MarkingEverythingUrgentGetsOnlyTheGrant) {
  const auto used_with = [](int urgent_jobs) {
    Lab lab{{.nodes = 4,
             .teams = {{.path = "greedy", .tiers = {{"urgent", 8_gpus}}}, {"quiet"}},
             .policy = {.tiers = {"urgent"}}}};
    lab.submit_many(4, "quiet", 8);
    lab.submit_many(urgent_jobs, "greedy", 8, for_ever, {.tier = "urgent"});
    lab.submit_many(4 - urgent_jobs, "greedy", 8);
    return lab.after(days{7}).used_by("greedy");
  };
  EXPECT_EQ(used_with(4), used_with(1));
  EXPECT_NEAR(in_hours(used_with(4)), 16 * 7 * 24, 24);
}

TEST(Loophole, ARunKeepsTheTierAtWhichItStarted) {
  Lab lab{{.nodes = 2,
           .teams = {{.path = "greedy", .tiers = {{"urgent", 8_gpus}}}, {.path = "other", .tiers = {{"urgent"}}}},
           .policy = {.tiers = {"urgent"}}}};
  lab.submit("greedy", 8, 1h, {.tier = "urgent"});
  const JobId second = lab.submit("greedy", 8, for_ever, {.tier = "urgent", .min_runtime = 8h});
  lab.after(2h).submit("other", 16, 1h, {.tier = "urgent"});
  EXPECT_EQ(lab.runs_of(second)[0].tier, "normal");
  EXPECT_THAT(lab.outcomes(second), ElementsAre(Outcome::reclaimed));
}

TEST(Loophole, ChoppingWorkIntoExpressJobsGetsOnlyTheDaysAllowance) {
  Lab lab{{.teams = {{"a"}}, .policy = {.express = Express{.gpu_time_per_day = 4h}}}};
  lab.submit("a", 8, for_ever, {.user = "ada", .min_runtime = 20min});
  const auto chopped = lab.after(1h).submit_many(20, "a", 8, 15min, {.user = "lin", .min_runtime = 15min});
  const auto started = [&] {
    return std::ranges::count_if(chopped, [&](JobId job) { return lab.start_of(job) != for_ever; });
  };
  lab.after(24h - 1s);
  EXPECT_EQ(started(), 2);
  lab.restart();
  EXPECT_EQ(started(), 2);
  lab.after(1h);
  EXPECT_EQ(started(), 4);
}

TEST(Loophole, AUserCannotEscapeALimitThroughASecondTeam) {
  Lab lab{{.teams = {{.path = "lab", .per_user = {.limit = always(4)}, .teams = {{"lab/x"}, {"lab/y"}}}}}};
  lab.submit("lab/x", 4, for_ever, {.user = "lin"});
  const JobId second = lab.submit("lab/y", 1, for_ever, {.user = "lin", .tier = "best-effort"});
  EXPECT_EQ(lab.reason<reason::AtLimit>(second).user, "lin");
  EXPECT_EQ(lab.start_of(lab.submit("lab/y", 4, for_ever, {.user = "ada"})), 0s);
}

TEST(Loophole, FloodingATeamWithLoudJobsGetsOneUsersShare) {
  Lab lab{{.teams = {{.path = "a", .per_user = {.fair_share = true}}}}};
  lab.submit_many(40, "a", 2, for_ever, {.user = "lin", .priority = 99});
  lab.submit_many(4, "a", 2, for_ever, {.user = "ada"});
  const std::vector<Holder> holders = lab.after(days{3}).engine().nodes(lab.now())[0].holders;
  EXPECT_EQ(std::ranges::count(holders, "lin", &Holder::user), 2);
  EXPECT_EQ(std::ranges::count(holders, "ada", &Holder::user), 2);
}

TEST(Loophole, APriorityAboveTheCapIsRefusedAtSubmissionAndLater) {
  Lab lab{{.teams = {{.path = "a", .managers = {"boss"}, .max_priority = 10}}}};
  lab.submit("a", 8);
  EXPECT_THAT(lab.verdict("a", 1, {.user = "lin", .priority = 11}), HasSubstr("only its managers"));
  EXPECT_EQ(lab.verdict("a", 1, {.user = "boss", .priority = 11}), "admitted");
  const JobId job = lab.submit("a", 1, 1h, {.user = "lin"});
  EXPECT_TRUE(lab.engine().set_priority(job, 11, Authority::user, lab.now()));
  EXPECT_EQ(lab.after(days{1}).start_of(job), for_ever);
}

TEST(Loophole, ADaytimeGuaranteeCannotBeKeptThroughTheNight) {
  Lab lab{{.teams = {{.path = "day", .guarantee = {{.gpus = 8_gpus, .when = {.opens = 8h, .closes = 20h}}}}}}};
  EXPECT_THAT(lab.verdict("day", 8, {.preemptible = false}), HasSubstr("for ever"));
  EXPECT_THAT(lab.verdict("day", 8, {.time_limit = 13h, .preemptible = false}), HasSubstr("until its time limit"));
  const JobId sly = lab.after(19h).submit("day", 8, for_ever, {.time_limit = 2h, .preemptible = false});
  EXPECT_EQ(lab.reason<reason::NeedsGuarantee>(sly).lasting, 0_gpus);
  EXPECT_EQ(lab.after(days{1}).start_of(sly), 32h);
}

TEST(Loophole, AReservationCannotBeKeptAfterItCloses) {
  Lab lab{{.teams = {{"a"}},
           .policy = {.reservations = {{.name = "demo", .team = "a", .nodes = {"n-1"}, .when = {at(1h), at(3h)}}}}}};
  const JobId sly = lab.submit("a", 8, for_ever, {.preemptible = false});
  EXPECT_EQ(lab.after(days{1}).start_of(sly), 1h);
  EXPECT_THAT(lab.outcomes(sly), ElementsAre(Outcome::reserved));
  EXPECT_EQ(lab.runs_of(sly)[0].stop, at(3h));
}

TEST(Loophole, NonPreemptibleJobsDoNotGetAroundASpentBudget) {
  Lab lab{{.teams = {{.path = "a", .guarantee = always(8), .budget = Budget{.amount = 8h, .per = Period::day}}}}};
  lab.submit("a", 8, 1h);
  const JobId sly = lab.after(2h).submit("a", 8, 1h, {.preemptible = false});
  EXPECT_EQ(lab.after(days{1}).start_of(sly), 24h);
}

}  // namespace
}  // namespace allot::lab
