#include <gmock/gmock.h>

#include "reports/fair_share.hpp"
#include "reports/reason_words.hpp"
#include "reports/summary.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Cluster sixteen_gpus() { return {{{.name = "n", .capacity = {16_gpus}}}}; }

Run run(std::int64_t job, std::string team, int gpus, Duration start, Duration end) {
  return {.job = JobId{job},
          .team = std::move(team),
          .parts = {{"n", {Gpus{gpus}}}},
          .start = Time{start},
          .end = Time{end}};
}

TEST(Summary, AddsUpWaitsAndStopsAndKeepsLostWorkApartFromOverhead) {
  const Policy policy{.teams = {{.path = "lab", .teams = {{"lab/x"}, {"lab/y"}}}}};
  ReplayResult result{.span = {Time{}, Time{10h}}};
  result.jobs = {{JobId{1}, "lab/x", 8_gpus, Time{}, {}, JobState::finished, Time{1h}, Time{7h}, 4h},
                 {JobId{2}, "lab/y", 2_gpus, Time{5h}},
                 {JobId{3}, "nobody", 1_gpus, Time{}, "no such team"}};
  result.runs = {run(1, "lab/x", 8, 1h, 3h), run(1, "lab/x", 8, 4h, 7h)};
  result.runs[0].stop = Time{150min};
  result.runs[0].lost = 15min;
  result.runs[1].best_effort_since = Time{5h};

  const std::vector<TraceJob> trace(3);
  const Summary summary = summarize(result, policy, sixteen_gpus(), {trace});
  EXPECT_DOUBLE_EQ(summary.occupancy, 38.0 / 160);
  EXPECT_EQ(std::tuple(summary.all.jobs, summary.all.refused, summary.all.never_started, summary.all.stops),
            std::tuple(3, 1, 1, 1));
  EXPECT_EQ(summary.all.wait->mean, 3h);
  EXPECT_EQ(summary.all.delay->mean, (3h + 5h) / 2);
  EXPECT_EQ(std::tuple(summary.all.delivered, summary.all.charged, summary.all.held), std::tuple(38h, 24h, 40h));
  EXPECT_EQ(std::tuple(summary.all.lost, summary.all.overhead), std::tuple(2h, 6h));
  EXPECT_EQ(std::tuple(summary.all.fair_share, summary.all.fair_share_and_delivered), std::tuple(56h + 10h, 38h));
  EXPECT_EQ(summary.teams[0].figures.jobs, 2);
  EXPECT_EQ(summary.teams[2].figures.delay->mean, 5h);
}

TEST(FairShare, IsTheGuaranteeAndAShareOfTheRestUpToTheLimitAndTheDemand) {
  const Policy policy{
      .teams = {{.path = "a", .share = 2 * one, .guarantee = {{4_gpus}}}, {.path = "b", .limit = {{1_gpus}}}, {"c"}}};
  const Span span{Time{}, Time{2h}};
  std::map<std::string, Level> wanted;
  wanted["a"].add(span, 16_gpus);
  wanted["b"].add(span, 16_gpus);
  wanted["c"].add({Time{30min}, span.until}, 4_gpus);
  const auto fair_share = fair_share_by_team(wanted, span, policy, sixteen_gpus());
  EXPECT_EQ(fair_share.at("a"), 2 * (4h + 6h));
  EXPECT_EQ(fair_share.at("b"), 2h);
  EXPECT_EQ(fair_share.at("c"), 2h + 3h);
  EXPECT_EQ(fair_share_by_team(wanted, {Time{50min}, Time{80min}}, policy, sixteen_gpus()).at("a"), 5h);
}

Phrasing at_noon() {
  return {.now = Time{12h}, .job_name = [](JobId job) { return std::to_string(number(job)); }};
}

TEST(Words, GiveTheRuleTheQueueTheEstimateAndTheAdvice) {
  const Explanation explanation{.reason = reason::MinimumRuntimes{{JobId{3}, JobId{4}}, Time{13h}, true},
                                .jobs_ahead = 1,
                                .ahead = {{JobId{5}, "vision", 8_gpus, Precedence::share}},
                                .estimate = Estimate{Time{14h}},
                                .advice = {{Advice::MinRuntime{15min}, true}}};
  EXPECT_EQ(in_words(explanation, at_noon()),
            "It waits because it needs the GPUs of jobs 3 and 4, which may keep them until 1970-01-01 13:00 (in "
            "1h); they are earmarked for it.\n"
            "1 job is ahead of it in the queue:\n"
            "  job 5 (vision, 8 GPUs): its team is further behind its fair share\n"
            "It probably starts at 1970-01-01 14:00 (in 2h).\n"
            "With --min-runtime 15m this job would be express.");
}

TEST(Words, TellAClosureInForceFromOneThatIsComing) {
  EXPECT_EQ(in_words(reason::NodesClosed{"n-1", OutageKind::drain, {Time{1h}, never}}, at_noon()),
            "it would fit if it could use n-1, which is drained");
  EXPECT_THAT(in_words(reason::NodesClosed{"n-1", "launch", {Time{13h}, never}}, at_noon()),
              HasSubstr("could not be gone before that is reserved for another team (launch)"));
}

TEST(Words, AccountForAllClosedGpus) {
  const reason::NodesClosed closed{
      .node = "n-2", .cause = "launch", .closed = {Time{1h}, never}, .nodes_needed = 2, .others = {.out = 8_gpus}};
  EXPECT_EQ(in_words(closed, at_noon()),
            "it would fit if it could use 2 closed nodes, such as n-2, which is reserved for another team (launch); "
            "among the other GPUs that it could use are 8 closed by an outage");
  EXPECT_EQ(
      in_words(reason::NoRoom{.own_team = 8_gpus, .closed = {.reserved = 16_gpus}}, at_noon()),
      "there is no room; the GPUs that it could use are: 8 used by its own team's runs, 16 reserved for other teams");
}

TEST(Words, SayWhatOfTheFreeGpusIsLeftByFractions) {
  const auto part = Gpus::of_hundredths;
  const auto words = [](Gpus free, Gpus on_a_node, reason::SharedGpus shared) {
    return in_words(reason::NoRoom{.free = free, .most_free_on_a_node = on_a_node, .shared = shared}, at_noon());
  };
  EXPECT_THAT(words(part(40), part(40), {1, part(40), part(40)}), HasSubstr(": 0.4 free (on a shared GPU)"));
  EXPECT_THAT(
      words(part(292), 2_gpus, {3, part(92), part(40)}),
      HasSubstr(": 2.92 free (at most 2 on a node; 0.92 of that is split over 3 shared GPUs, at most 0.4 on one)"));
}

TEST(Words, SayThatAnEstimateHasNoDurationsToGoBy) {
  const Explanation explanation{.reason = reason::NoRoom{},
                                .estimate = Estimate{.start = Time{14h}, .lacks_durations = true}};
  EXPECT_THAT(in_words(explanation, at_noon()), HasSubstr("14:00 (in 2h), or sooner if runs end"));
}

TEST(Words, TellAPlannedStartFromOneBeyondTheHorizon) {
  EXPECT_THAT(in_words(reason::Planned{"batch", Time{14h}, Time{20h}}, at_noon()),
              testing::ContainsRegex("pool batch starts it at .*14:00"));
  EXPECT_THAT(in_words(reason::Planned{"batch", std::nullopt, Time{20h}}, at_noon()),
              testing::ContainsRegex("reaches to .*20:00.* has no room for it"));
}

TEST(Words, SayWhoTookARunsGpusAndUnderWhichRule) {
  const allot::Run reclaimed{.outcome = Outcome::reclaimed, .gave_way = GaveWay{JobId{9}, PreemptionRule::guarantee}};
  EXPECT_EQ(why_stopped(reclaimed, at_noon()),
            "reclaimed for job 9: it was borrowing, and that job was within its team's guarantee");
  EXPECT_EQ(why_stopped({.outcome = Outcome::finished}, at_noon()), "");
}

TEST(FairShare, CountsEachHourOfWantAcrossCenturies) {
  const Window mornings{.closes = 12h};
  const Policy policy{.teams = {{.path = "a", .limit = {{.gpus = 2_gpus, .when = mornings}}}, {.path = "b"}}};
  const Time far{std::chrono::days{86'000}};
  std::map<std::string, Level> wanted;
  wanted["a"].add({Time{30min}, Time{48h}}, 16_gpus);
  wanted["b"].add({far, far + 10h + 15min}, 4_gpus);
  const auto fair_share = fair_share_by_team(wanted, {Time{30min}, far + 24h}, policy, sixteen_gpus());
  EXPECT_EQ(fair_share.at("a"), 2 * (24h - 30min) + 8 * 24h);
  EXPECT_EQ(fair_share.at("b"), 41h);
}

}  // namespace
}  // namespace allot
