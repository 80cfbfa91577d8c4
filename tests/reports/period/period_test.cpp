#include <gmock/gmock.h>

#include "model/errors.hpp"
#include "reports/inventory/project_use.hpp"
#include "reports/period/report.hpp"
#include "reports/period/series.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using testing::DoubleEq;
using testing::ElementsAre;
using testing::IsEmpty;

Team guaranteed(std::string path, int gpus, std::vector<Team> teams = {}) {
  return {.path = std::move(path), .guarantee = {{Gpus{gpus}}}, .teams = std::move(teams)};
}

/// Ten hours of two nodes with eight GPUs each.
class TenHours : public testing::Test {
 protected:
  TenHours() {
    history.policies.all.push_back({Time{}, {.teams = {guaranteed("a", 8), guaranteed("b", 8)}}});
    history.clusters.all.push_back({Time{}, {{{"n-1", {8_gpus}}, {"n-2", {8_gpus}}}}});
  }

  Policy& policy() { return history.policies.all.back().value; }
  HistoryJob& last_job() { return history.jobs.back(); }

  HistoryJob& submit(const std::string& team, int gpus, Duration at = {}) {
    return history.jobs.emplace_back(JobId{std::ssize(history.jobs) + 1}, "", Time{at},
                                     JobRequest{.team = team, .resources = {Gpus{gpus}}});
  }

  /// Of the last job, which finishes with it unless it is stopped.
  HistoryRun& run(Duration start, Duration end, Outcome outcome = Outcome::finished, const std::string& node = "n-1") {
    HistoryJob& job = last_job();
    if (outcome == Outcome::finished) {
      job.state = JobState::finished;
      job.ended = Time{end};
    }
    return history.runs.emplace_back(
        allot::Run{.id = RunId{std::ssize(history.runs) + 1},
                   .job = job.id,
                   .team = job.request.team,
                   .pool = "default",
                   .parts = {{node, job.request.resources}},
                   .start = Time{start},
                   .stop = outcome == Outcome::finished ? std::nullopt : std::optional{Time{end}},
                   .end = Time{end},
                   .outcome = outcome});
  }

  HistoryRun& job(const std::string& team, int gpus, Duration start, Duration end, const std::string& node = "n-1") {
    submit(team, gpus, start);
    return run(start, end, Outcome::finished, node);
  }

  ReportRow row(const std::string& name, ReportBy by = ReportBy::team) {
    const std::vector<ReportRow> rows = report_on(history, {by}).rows;
    const auto found = std::ranges::find(rows, name, &ReportRow::name);
    return rows.at(found - rows.begin());
  }

  /// Guaranteed, used, lent and borrowed.
  std::vector<GpuTime> lending(const std::string& team) {
    const Lending found = row(team).lending.value();
    return {found.guaranteed, found.guarantee_used, found.lent, found.borrowed};
  }

  History history{.span = {Time{}, Time{10h}}, .known_until = Time{10h}};
};

TEST_F(TenHours, LostWorkLiesBeforeItsStopAndIsNotDelivered) {
  submit("a", 8);
  run(0h, 6h, Outcome::preempted).run.lost = 4h;
  EXPECT_EQ(std::tuple(row("a").allocated, row("a").lost, row("a").fair_share->delivered), std::tuple(48h, 32h, 16h));
  history.span.until = Time{3h};
  EXPECT_EQ(row("a").lost, 8h);
  const Series series = series_of(history, Time{});
  EXPECT_EQ(std::pair(series.lost.front(), series.lost.back()), std::pair(0.0, 8.0));
}

TEST_F(TenHours, AJobWithinGuaranteeIsLateAfterReclaimAfterAndGrace) {
  submit("a", 4);
  run(12min, 5h);
  submit("a", 4, 1h);
  run(1h + 13min, 5h);
  submit("a", 1, 2h);  // Beyond the guarantee.
  submit("b", 1, 3h);
  submit("b", 1, 10h - 1min);  // Not yet late.
  EXPECT_EQ(std::pair(row("a").guarantees.of, row("a").guarantees.missed()), std::pair(2L, 1L));
  EXPECT_EQ(std::pair(row("b").guarantees.of, row("b").guarantees.missed()), std::pair(1L, 1L));
}

TEST_F(TenHours, AUserWhoGaveUpCountsAmongTheWaitsButNotOneWhoChangedTheirMind) {
  submit("a", 1).ended = Time{6h};
  submit("a", 1).ended = Time{5s};
  EXPECT_EQ(row("a").wait.value().mean, 6h);
}

TEST_F(TenHours, WhatAChildBorrowsFromItsSiblingShowsInTheTotal) {
  policy().teams = {guaranteed("r", 16, {guaranteed("r/a", 4), guaranteed("r/b", 12)})};
  job("r/a", 8, 0h, 5h);
  const Lending total = report_on(history, {}).total.lending.value();
  EXPECT_EQ(row("r/a").lending->borrowed, 20h);
  EXPECT_EQ(std::pair(total.borrowed, total.borrowed_inside), std::pair(GpuTime{}, GpuTime{20h}));
}

TEST_F(TenHours, WhatOneTeamBorrowsAnotherLends) {
  job("a", 12, 0h, 5h);
  job("b", 2, 4h, 10h);
  EXPECT_THAT(lending("a"), ElementsAre(80h, 40h, 0h, 20h));
  EXPECT_THAT(lending("b"), ElementsAre(80h, 12h, 20h, 0h));
  EXPECT_EQ(row("default", ReportBy::pool).lending.value().lent, 20h);
}

TEST_F(TenHours, NobodyLendsWhileGpusAreLeftThatAreGuaranteedToNobody) {
  policy().teams = {guaranteed("a", 4), guaranteed("b", 6)};
  job("a", 10, 0h, 5h);
  job("a", 11, 5h, 10h);
  EXPECT_THAT(lending("b"), ElementsAre(60h, 0h, 5h, 0h));
}

TEST_F(TenHours, ASiblingLendsBeforeAnotherBranchAndThatStaysInsideTheParent) {
  policy().teams = {guaranteed("lab", 8, {guaranteed("lab/x", 4), guaranteed("lab/y", 4)}), guaranteed("b", 8)};
  job("lab/x", 8, 0h, 10h);
  EXPECT_THAT(lending("lab/x"), ElementsAre(40h, 40h, 0h, 40h));
  EXPECT_THAT(lending("lab/y"), ElementsAre(40h, 0h, 40h, 0h));
  EXPECT_THAT(lending("lab"), ElementsAre(80h, 80h, 0h, 0h));
  EXPECT_THAT(lending("b"), ElementsAre(80h, 0h, 0h, 0h));
}

TEST_F(TenHours, BestEffortTimeIsLentButNeitherChargedNorBorrowed) {
  job("a", 16, 0h, 10h).run.best_effort_since = Time{1h};
  EXPECT_EQ(std::pair(row("a").allocated, row("a").charged), (std::pair<GpuTime, GpuTime>{160h, 16h}));
  EXPECT_THAT(lending("a"), ElementsAre(80h, 8h, 72h, 8h));
}

TEST_F(TenHours, AGuaranteeCountsAsItWasAtTheTimeAndARemovedTeamKeepsItsRow) {
  history.policies.all.push_back({Time{4h}, {.teams = {guaranteed("b", 16)}}});
  job("a", 8, 0h, 4h);
  EXPECT_THAT(lending("a"), ElementsAre(32h, 32h, 0h, 0h));
  EXPECT_THAT(lending("b"), ElementsAre(32h + 96h, 0h, 0h, 0h));
}

TEST_F(TenHours, OnlyItsOwnTeamUsesAReservationAndOnlyWhileItIsOpen) {
  policy().reservations = {{.team = "b", .nodes = {"n-2"}, .when = {Time{2h}, Time{6h}}}};
  job("b", 4, 5h, 9h, "n-2");
  job("b", 4, 2h, 6h, "n-1");
  job("a", 4, 2h, 6h, "n-2");
  const Lending found = row("b").lending.value();
  EXPECT_EQ(found.reserved, 32h);
  EXPECT_EQ(found.reserved_used, 4h);
}

TEST_F(TenHours, TwoPeriodsAddUpToTheWhole) {
  job("a", 4, 1h, 7h).activity = {.measured = 24h, .active = 6h};
  submit("b", 8, 2h);
  run(3h, 5h, Outcome::preempted);
  run(6h, 10h);
  const auto figures = [this](Duration from, Duration until) {
    history.span = {Time{from}, Time{until}};
    const ReportRow all = report_on(history, {}).total;
    return std::vector<std::int64_t>{all.allocated / 1h, all.activity.active / 1h, all.jobs, all.runs,
                                     all.finished,       std::ssize(all.stops)};
  };
  EXPECT_THAT(figures(0h, 5h), ElementsAre(32, 4, 2, 2, 0, 0));
  EXPECT_THAT(figures(5h, 10h), ElementsAre(40, 2, 0, 1, 2, 1));
  EXPECT_THAT(figures(0h, 10h), ElementsAre(72, 6, 2, 3, 2, 1));
}

TEST_F(TenHours, OutagesThatOverlapCountOnce) {
  history.outages = {{{"n-1"}, OutageKind::drain, Time{1h}, Time{4h}},
                     {{"n-1"}, OutageKind::failure, Time{2h}, Time{3h}},
                     {{"n-1", "n-2"}, OutageKind::maintenance, Time{9h}}};
  const Report report = report_on(history, {});
  EXPECT_EQ(report.capacity, 160h);
  EXPECT_EQ(report.available, 160h - 24h - 16h);
  EXPECT_FALSE(report.has_data);
}

TEST_F(TenHours, ABurstIsServedIfItStartsAsSoonAsAGuaranteeWould) {
  job("a", 8, 0h, 9h);
  submit("a", 1, 1h);
  run(1h + 12min, 2h);
  submit("a", 1, 3h);
  run(3h + 13min, 4h);
  submit("a", 1, 5h).request.tier = best_effort_tier;
  submit("a", 9, 10h - 1min);  // It is too early to tell.
  const MetCount bursts = row("a").bursts;
  EXPECT_EQ(std::pair(bursts.met, bursts.of), std::pair(1L, 2L));
}

TEST_F(TenHours, AJobWaitsFromTheEndOfItsDependencies) {
  job("a", 1, 0h, 4h);
  submit("b", 1).request.after = {JobId{1}};
  run(5h, 6h);
  EXPECT_EQ(row("b").wait.value().p50, 1h);
}

TEST_F(TenHours, ADeadlineCountsOnceItIsMetOrMissed) {
  for (const Duration deadline : {2h, 3h, 99h}) {
    job("a", 1, 0h, 3h);
    last_job().request.deadline = Time{deadline};
  }
  submit("a", 1).request.deadline = Time{9h};
  submit("a", 1).request.deadline = Time{11h};
  const MetCount deadlines = row("a").deadlines;
  EXPECT_EQ(std::pair(deadlines.met, deadlines.of), std::pair(2L, 4L));
}

TEST_F(TenHours, AServiceIsServedOnlyByWarmReplicasAndOnlyInThePeriod) {
  policy().services = {{.name = "chat", .replica = {.team = "a", .resources = {2_gpus}}, .warm_up = 1h}};
  history.demand = {{"chat", {{{Time{}, Time{20h}}, 1}}}};
  job("a", 2, 2h, 8h);
  last_job().request.service = "chat";
  EXPECT_EQ(row("a").service_demand, 20h);
  EXPECT_EQ(row("a").service_demand_met, 10h);
  EXPECT_EQ(row("a").jobs, 0);
}

TEST_F(TenHours, RowsGoByUserProjectClassOrSizeAndATeamCanBeChosen) {
  job("a", 8, 0h, 1h);
  last_job().request.user = "ada";
  last_job().request.project = "speech";
  last_job().request.job_class = WorkloadClass::batch;
  job("b", 2, 0h, 1h);
  EXPECT_EQ(row("ada", ReportBy::user).allocated, 8h);
  EXPECT_FALSE(row("ada", ReportBy::user).lending);
  EXPECT_EQ(row("", ReportBy::project).allocated, 2h);
  EXPECT_EQ(row("batch", ReportBy::job_class).allocated, 8h);
  EXPECT_EQ(row("2-7", ReportBy::size).allocated, 2h);

  const Report of_b = report_on(history, {.team = "b"});
  EXPECT_EQ(std::tuple(of_b.rows.size(), of_b.total.allocated, of_b.allocated), std::tuple(1, 2h, 10h));
  EXPECT_THROW(report_on(history, {.team = "c"}), BadInput);
}

TEST_F(TenHours, NamesTheJobsThatUseLittleWithTheCauseAndTheBusyNeighbours) {
  job("a", 2, 0h, 10h).activity = {.measured = 20h, .active = 2h, .idle = 17h, .set_up = 1h, .on_storage = 15h};
  job("a", 1, 0h, 10h).activity = {.measured = 10h, .idle = 10h, .set_up = 10h};
  job("b", 4, 2h, 10h).activity = {.measured = 32h, .active = 30h};
  job("b", 8, 0h, 10h, "n-2").activity = {.measured = 80h, .active = 79h};
  job("b", 1, 0h, 10h);  // Of which nothing is known.
  const std::vector<UnderusedJob> jobs = report_on(history, {}).underused;
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(std::pair(jobs[0].job, jobs[0].cause), std::pair(JobId{1}, Waste::storage));
  EXPECT_THAT(jobs[0].neighbours, ElementsAre(JobId{3}));
  EXPECT_EQ(std::pair(jobs[1].job, jobs[1].cause), std::pair(JobId{2}, Waste::never_worked));
  EXPECT_THAT(report_on(history, {.team = "b"}).underused, IsEmpty());
}

TEST_F(TenHours, NamesTheJobsThatRestartWithoutFinishingThoseThatFailFirst) {
  for (const auto& [runs, outcome] : {std::pair{5, Outcome::preempted},
                                      {3, Outcome::node_failed},
                                      {2, Outcome::node_failed},
                                      {4, Outcome::finished}}) {
    submit("a", 1);
    for (int hour = 0; hour < runs; ++hour) run(hour * 1h, hour * 1h + 1min, outcome);
  }
  const std::vector<RestartingJob> jobs = report_on(history, {}).restarting;
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(std::tuple(jobs[0].job, jobs[0].runs, jobs[0].outcome), std::tuple(JobId{2}, 3, Outcome::node_failed));
  EXPECT_EQ(std::pair(jobs[1].job, jobs[1].allocated), std::pair(JobId{1}, GpuTime{5min}));
}

TEST_F(TenHours, TheSeriesHasMeansForRoundStepsAndNoActivityWhereNoneWasMeasured) {
  job("a", 8, 0h, 1h).activity = {.measured = 8h, .active = 2h};
  submit("a", 4, 1h);
  run(1h + 1min, 2h);
  const Series series = series_of(history, Time{57min});
  ASSERT_EQ(series.times.size(), 110);
  EXPECT_THAT(std::span{series.times}.first(3), ElementsAre(Time{57min}, Time{1h}, Time{65min}));
  EXPECT_THAT(std::span{series.teams[0].allocated}.first(3), ElementsAre(8, DoubleEq(3.2), 4));
  EXPECT_NEAR(series.teams[0].waiting[1], 0.8, 1e-9);
  EXPECT_THAT(std::span{series.active}.first(2), ElementsAre(2, std::nullopt));
  EXPECT_EQ(series.teams[1].guarantee[0], 8);
}

TEST_F(TenHours, ABudgetInTheSeriesCountsFromItsPeriodsStartByItsWeights) {
  history.span.until = history.known_until = Time{25h};
  history.clusters.all[0].value.nodes[0].model = "B200";
  policy().teams[0].budget = Budget{.amount = 100h, .per = Period::day, .weights = {{"B200", 2 * one}}};
  job("a", 1, 0h, 25h);
  EXPECT_EQ(budgets_count_from(policy(), Time{23h}), Time{});
  const Series series = series_of(history, Time{23h});
  EXPECT_EQ(series.teams[0].budget.at(59).value().spent, 48h);
  EXPECT_EQ(series.teams[0].budget.back().value().spent, 2h);
  EXPECT_FALSE(series.teams[1].budget.back());
}

TEST_F(TenHours, TheSeriesKeepsToMidnightAndToItsMostStepsWhenTheClocksChange) {
  policy().zone = Zone::named("Europe/Berlin").value();
  for (const int days : {1, 9, 29, 200, 3000}) {
    const Time until{std::chrono::sys_days{std::chrono::year{2027} / 10 / 31} + 12h};
    history.span = {until - std::chrono::days{days}, until};
    const std::vector<Time> times = series_of(history, Time{}).times;
    EXPECT_LE(times.size(), 241);
    EXPECT_EQ(std::ranges::adjacent_find(times, std::greater_equal{}), times.end());
    if (days >= 200) {
      EXPECT_THAT(policy().zone.format(times[times.size() / 2]), testing::EndsWith("00:00"));
    }
  }
}

TEST_F(TenHours, AFractionCountsAsItsSize) {
  policy().teams[0].budget = Budget{.amount = 100h};
  job("a", 8, 0h, 4h);
  for (const int hundredths : {10, 20}) {
    submit("a", 0).request.resources.gpus = Gpus::of_hundredths(hundredths);
    run(0h, 5h, Outcome::finished, "n-2");
  }
  EXPECT_EQ(row("a").allocated, 32h + 90min);
  EXPECT_THAT(lending("a"), ElementsAre(80h, 32h + 18min, 0h, 72min));
  EXPECT_THAT(lending("b"), ElementsAre(80h, 0h, 72min, 0h));
  EXPECT_EQ(row("0.01-0.99", ReportBy::size).allocated, 90min);
  const Series series = series_of(history, Time{});
  EXPECT_THAT(series.allocated.front(), DoubleEq(8.3));
  EXPECT_EQ(series.allocated.back(), 0);
  EXPECT_EQ(series.teams.at(0).budget.back().value().spent, 32h + 90min);
}

TEST_F(TenHours, AFractionUsesUpAStatedNeedAtItsOwnPace) {
  submit("a", 0).request.resources.gpus = Gpus::of_hundredths(25);
  last_job().request.project = "p";
  run(0h, 10h);
  const Need need{.project = "p", .gpu_time = 1h, .deadline = Time{20h}};
  const ProjectUse use = use_of({need, need}, history, Time{10h});
  EXPECT_EQ(std::pair(use.by_need.at(0).time, use.by_need.at(1).time), std::pair(GpuTime{1h}, GpuTime{90min}));
  EXPECT_EQ(use.by_need.at(0).peak, Gpus::of_hundredths(25));
}

}  // namespace
}  // namespace allot
