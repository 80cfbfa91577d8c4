#include <string>
#include <vector>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/cluster_file.hpp"
#include "formats/demand_file.hpp"
#include "formats/jobs_file.hpp"
#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/policy_checks.hpp"
#include "review/growth.hpp"
#include "review/guarantees.hpp"
#include "review/proposal.hpp"
#include "review/variation.hpp"

namespace allot::review {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* two_nodes = "nodes: [{name: n, count: 2, gpus: 8}]";

Setting setting(const std::string& policy, const std::string& cluster = two_nodes) {
  const Cluster nodes = parse_cluster(cluster, "", Zone{});
  return {fit_to_cluster(parse_policy(policy, ""), nodes, ""), nodes};
}

struct Past {
  explicit Past(const std::string& rows, const std::string& more_columns = "")
      : trace{parse_jobs("id,team,submit,gpus,duration" + more_columns + '\n' + rows, "", Zone{}).jobs} {}

  [[nodiscard]] Workload during(Duration from, Duration until) const {
    return {trace, {.until = Time{until}}, Time{from}};
  }

  [[nodiscard]] Proposal review(const std::string& policy, const Bounds& bounds = {}) const {
    const Workload workload = during(0h, 10 * 24h);
    const Setting present = setting(policy);
    const Trial baseline = try_out(workload, present);
    return propose(workload, present, policy, baseline, gather_evidence(baseline, trace, present), bounds);
  }

  std::vector<TraceJob> trace;
};

/// Each day a job of `bulk` takes every GPU for a promised eight hours, and just then `quick` needs four for two.
Past ten_days() {
  std::string rows;
  for (int day = 0; day < 10; ++day) {
    rows += fmt::format("b{0},bulk,{1},16,8h,8h\nq{0},quick,{2},4,2h,\n", day, day * 86'400, day * 86'400 + 60);
  }
  return Past{rows, ",min_runtime"};
}

TEST(Review, TriesAWholeGuaranteeForAFractionalNeed) {
  Past past = ten_days();
  for (TraceJob& job : past.trace) {
    if (job.request.team == "quick") job.request.resources.gpus = Gpus::of_hundredths(25);
  }
  const Attempt first = past.review("teams: {bulk: {}, quick: {}}").attempts.at(0);
  EXPECT_THAT(first.changes, ElementsAre("quick: guarantee none -> 1"));
  EXPECT_THAT(first.evidence.at(0), HasSubstr("wanted 0.25 GPUs while it waited"));
}

TEST(Trial, CountsThePeriodsJobsAndTheirWaitUpToItsEnd) {
  const Past past{
      "early,x/a,0,16,3h,3h\nlate,x/b,7200,16,9h,8h\nstuck,x/b,10800,16,1h,\nhuge,x/b,9000,99,1h,\n"
      "unseen,x/a,20000,1,1h,\n",
      ",min_runtime"};
  const Trial trial = try_out(past.during(1h, 5h), setting("teams: {x: {teams: {a: {}, b: {}}}}"));
  EXPECT_EQ(trial.of("x/a").jobs, 0);
  EXPECT_EQ(trial.of("x/a").delivered, 16_gpus * 2h);
  EXPECT_EQ(trial.of("x/b").jobs, 3);
  EXPECT_EQ(trial.of("x/b").cut_short, 1);
  EXPECT_EQ(trial.of("x/b").total_delay, 1h + 2h);
  EXPECT_EQ(trial.of("x/b").fair_share, 8_gpus * 3h);
  EXPECT_EQ(trial.of("x").delivered, 16_gpus * 4h);
  EXPECT_EQ(trial.all.mean_delay(), 90min);
  EXPECT_THAT(try_out({past.trace, {}, Time{900h}}, setting("teams: {x: {teams: {a: {}, b: {}}}}")).teams, IsEmpty());
}

TEST(Verdict, NamesWhoGainsAndWhoLoses) {
  const Past past = ten_days();
  const Workload workload = past.during(0h, 240h);
  const Trial before = try_out(workload, setting("teams: {bulk: {}, quick: {}}"));
  const auto teams = verdicts(before, try_out(workload, setting("teams: {bulk: {}, quick: {guarantee: 4}}")), {});
  EXPECT_EQ(teams.at(0).verdict, Verdict::loses);
  EXPECT_EQ(teams.at(0).harm, "its mean delay goes from 0s to 2h1m");
  EXPECT_EQ(teams.at(1).verdict, Verdict::gains);
  EXPECT_EQ(teams.at(1).after.front().mean_delay(), 9min + 20s);

  const auto refused = verdicts(before, try_out(workload, setting("teams: {bulk: {}, quick: {limit: 2}}")), {});
  EXPECT_EQ(refused.at(0).verdict, Verdict::same);
  EXPECT_EQ(refused.at(1).verdict, Verdict::loses);
  EXPECT_EQ(refused.at(1).harm, "its jobs that are refused or cut short go from 0 to 10");
}

TEST(Verdict, ADifferenceMustPassBothMargins) {
  const auto delayed = [](Duration mean) { return Fates{{.delay = Distribution{.mean = mean}}}; };
  EXPECT_FALSE(harm(delayed(1s), delayed(61s), {}));
  EXPECT_TRUE(harm(delayed(1s), delayed(62s), {}));
  EXPECT_FALSE(harm(delayed(100min), delayed(110min), {}));
  EXPECT_TRUE(harm(delayed(100min), delayed(111min), {}));
}

Fates with_delays(std::initializer_list<Duration> means, Fate rest = {}) {
  Fates fates;
  for (const Duration mean : means) {
    rest.delay = Distribution{.mean = mean};
    fates.push_back(rest);
  }
  return fates;
}

TEST(Verdict, ADifferenceWithinTheRangeOfChanceIsNone) {
  const Fates before = with_delays({10min, 12min, 31min});
  EXPECT_FALSE(harm(before, with_delays({40min, 30min, 45min}), {}));
  EXPECT_EQ(harm(before, with_delays({40min, 32min, 45min}), {}), "its mean delay goes from 12m to 40m");
}

TEST(Verdict, ATeamThatWaitsLessDoesNotLose) {
  const Fates before = with_delays({10min}, {.delivered = 100h});
  const Fate worse{.guarantees = {.of = 5}, .lost = 9h, .delivered = 50h};
  EXPECT_FALSE(harm(before, with_delays({10min - 1s}, worse), {}));
  EXPECT_EQ(harm(before, with_delays({10min}, worse), {}), "its lost work goes from 0.0 to 9.0 GPU-hours");
}

TEST(Variation, PutsArrivalsOffALittleTheSameWayEachTimeAndKeepsThemInThePeriod) {
  const Past past{"before,a,3599.999,1,1h\ninside,a,5000,1,1h\nlast,a,7199.999,1,1h\n"};
  const auto arrivals = [&](int variant) {
    const Variation variation{past.during(1h, 2h), variant};
    std::vector<Duration> times;
    for (const TraceJob& job : variation.workload().trace) times.push_back(job.submit.time_since_epoch());
    return times;
  };
  EXPECT_THAT(arrivals(0), ElementsAre(1h - 1ms, 5000s, 2h - 1ms));
  EXPECT_THAT(arrivals(1), ElementsAre(1h - 1ms, testing::AllOf(testing::Gt(5000s), testing::Lt(5060s)), 2h - 1ms));
  EXPECT_EQ(arrivals(1), arrivals(1));
  EXPECT_NE(arrivals(1), arrivals(2));
}

TEST(Variation, GrowsEachTeamsJobsAndEachServicesDemand) {
  const auto demand = parse_demand_file("time,chat\n0,10\n3600,10\n", "", Zone{});
  const Past past = ten_days();
  const Variation variation{{.trace = past.trace, .options = {.demand = demand}, .growth_percent = 30}, 2};
  const Workload& grown = variation.workload();
  for (const char* team : {"bulk", "quick"}) {
    EXPECT_EQ(std::ranges::count(grown.trace, team, [](const TraceJob& job) { return job.request.team; }), 13);
  }
  EXPECT_DOUBLE_EQ(grown.options.demand[0].stretches[0].demand, 13);
}

TEST(Trial, DoesNotCountLostWorkAsDelivered) {
  const Past past{"guest,a,0,16,5h,false\nowner,b,7200,16,1h,true\n", ",checkpoints"};
  const Trial trial =
      try_out(past.during(0h, 3h), setting("contract: {max_loss: unlimited}\nteams: {a: {}, b: {guarantee: 16}}"));
  EXPECT_EQ(trial.of("a").lost, 16_gpus * 2h);
  EXPECT_EQ(trial.of("a").delivered, 16_gpus * 20s);
}

TEST(Verdict, CountsAServicesUnmetDemand) {
  const std::string service = "services: {chat: {gpus: 1, per_replica: 1, replicas: {max: 8}, command: [serve]}}";
  const auto demand = parse_demand_file("time,chat\n0,8\n36000,8\n", "", Zone{});
  const Workload workload{.options = {.until = Time{10h}, .demand = demand}, .from = Time{1h}};
  const Trial before = try_out(workload, setting("teams: {a: {guarantee: 4, " + service + "}}"));
  const Trial after = try_out(workload, setting("teams: {a: {guarantee: 4, limit: 6, " + service + "}}"));
  EXPECT_EQ(verdicts(before, after, {}).at(0).harm, "its services' unmet demand goes from 0.0 to 18.0 GPU-hours");
}

TEST(Evidence, TellsUseFromBorrowingAndNeedFromAPeak) {
  const Past past{"long,a,0,6,50h,\npeak,a,0,8,2h,\nfree,a,0,2,100h,best-effort\n", ",tier"};
  const Setting present = setting("teams: {a: {guarantee: 4}, b: {guarantee: 8}, c: {}}");
  const auto evidence = gather_evidence(try_out(past.during(0h, 100h), present), past.trace, present);
  ASSERT_EQ(evidence.size(), 2);
  EXPECT_EQ(evidence[0].need, 6_gpus);
  EXPECT_DOUBLE_EQ(evidence[0].part_used(), 0.5);
  EXPECT_DOUBLE_EQ(evidence[0].borrowing, 0.5);
  EXPECT_EQ(evidence[0].borrowed, 2_gpus * 50h + 8_gpus * 2h);
  EXPECT_EQ(evidence[1].guaranteed, 8_gpus * 100h);
  EXPECT_EQ(evidence[1].used, 0h);
}

const Bounds lenient{.margin = {.time = 3h}};

TEST(Proposal, MovesAnUnusedGuaranteeToTheTeamThatWaits) {
  const Proposal proposal =
      ten_days().review("teams:\n  bulk: {}\n  idle: {guarantee: 16}  # gone\n  quick:\n", lenient);
  EXPECT_EQ(proposal.text, "teams:\n  bulk: {}\n  idle: {guarantee: 12}  # gone\n  quick: {guarantee: 4}\n");
  EXPECT_THAT(proposal.attempts.at(1).evidence,
              ElementsAre("quick had a mean delay of 7h59m, wanted 4 GPUs while it waited, and was above its guarantee "
                          "of 0 for 8% of the time",
                          "idle used 0% of its guarantee of 16, and wanted at most 0 for 95% of the time"));
  EXPECT_EQ(proposal.trial.of("quick").mean_delay(), 9min + 20s);
}

TEST(Proposal, DropsAChangeThatHurtsAnotherTeamOrDoesNotHelp) {
  const std::string policy = "teams: {bulk: {}, idle: {guarantee: 16}, quick: {}}";
  const Proposal proposal = ten_days().review(policy);
  EXPECT_EQ(proposal.text, policy);
  EXPECT_FALSE(proposal.changes_anything());
  EXPECT_EQ(proposal.attempts.at(1).result, "it hurts bulk: its mean delay goes from 0s to 2h1m");
  EXPECT_THAT(proposal.attempts.at(0).result, HasSubstr("it does not shorten the mean delay of quick"));
}

TEST(Proposal, KeepsToItsNumberOfReplays) {
  const Proposal proposal = ten_days().review("teams: {bulk: {}, quick: {}}", {.most_replays = 1});
  EXPECT_EQ(proposal.replays, 1);
  EXPECT_EQ(proposal.attempts.size(), 1);
  EXPECT_GT(proposal.untried, 0);
}

TEST(Proposal, LeavesCalendarsAloneAndTakesAtMostHalf) {
  const std::string policy =
      "teams: {bulk: {}, day: {guarantee: [{gpus: 12, days: mon}]}, idle: {guarantee: 4}, quick: {}}";
  EXPECT_THAT(ten_days().review(policy, lenient).attempts.at(1).changes,
              ElementsAre("idle: guarantee 4 -> 2", "quick: guarantee none -> 2"));
}

TEST(Proposal, RaisesTheShareOfATeamThatBorrowsAndWaits) {
  std::string rows;
  for (int job = 0; job < 300; ++job) rows += fmt::format("a{0},a,{1},4,3h\n", job, job * 2400);
  for (int job = 0; job < 100; ++job) rows += fmt::format("b{0},b,{1},4,8h\n", job, job * 8000);
  const Proposal proposal = Past{rows}.review(
      "fair_share: {window: 1d}\nteams: {a: {share: 2, guarantee: [{gpus: 0, days: mon}]}, b: {share: 2, guarantee: "
      "[{gpus: 0, days: mon}]}}",
      {.margin = {.percent = 1000, .time = 999h}});
  ASSERT_TRUE(proposal.changes_anything());
  EXPECT_THAT(proposal.attempts.at(0).changes, ElementsAre("a: share 2 -> 3"));
}

TEST(Guarantees, ParentsFollowTheirChildrenAndPercentagesStay) {
  const Policy before = parse_policy(R"(teams:
    x: {guarantee: 50%, teams: {a: {guarantee: 20}, b: {guarantee: 8}}}
    y: {guarantee: 30, limit: 40, teams: {c: {guarantee: 28}}})",
                                     "");
  Guarantees guarantees{before, {"default", 64_gpus}, /*names_its_pool=*/false, Time{}};
  EXPECT_EQ(guarantees.free_for("y/c"), 4_gpus);
  EXPECT_EQ(guarantees.headroom("y/c"), 12_gpus);
  guarantees.lower("x/a", 2_gpus, "x/b");
  guarantees.raise("x/b", 2_gpus);
  guarantees.lower("x/a", 8_gpus, "y/c");
  guarantees.raise("y/c", 12_gpus);
  EXPECT_THAT(describe_changes(before, guarantees.policy()),
              ElementsAre("x: guarantee 50% -> 38%", "x/a: guarantee 20 -> 10", "x/b: guarantee 8 -> 10",
                          "y: guarantee 30 -> 40", "y/c: guarantee 28 -> 40"));
}

TEST(Growth, CopiesThePoolsUsualNode) {
  const Cluster cluster = parse_cluster(R"(nodes:
    - {name: vault, count: 3, gpus: 4, data: [clinical]}
    - {name: new, gpus: 2, count: 1}
    - {name: h, count: 2, gpus: 8, model: H100}
    - {name: l, count: 9, gpus: 4, pool: other})",
                                        "", Zone{});
  const Cluster larger = with_more(cluster, 12_gpus, typical_node(cluster, "default"));
  EXPECT_EQ(larger.gpus_in("default") - cluster.gpus_in("default"), 12_gpus);
  EXPECT_EQ(larger.find("new-2")->model, "H100");
  EXPECT_EQ(larger.find("new-3")->capacity.gpus, 4_gpus);
}

}  // namespace
}  // namespace allot::review
