#include "store/bills.hpp"

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include <gmock/gmock.h>

#include "formats/values.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Words = std::vector<std::string>;

const std::string two_teams = "teams: {a: {}, b: {}}\n";

/// It is 2027-01-15 08:00 UTC.
class Bills : public testing::Test {
 protected:
  void apply(const std::string& policy) {
    const Answered answer = harness.ask("PUT", "/policy", {{"text", policy}});
    ASSERT_LT(answer.status, 300) << answer.error();
  }

  static Time at(const char* time) { return parse_time(time, Zone{}); }

  /// And all that the server then has to do.
  void pass_until(const char* time) {
    harness.pass(at(time) - harness.now);
    while (harness.server().advance() < 100ms) std::this_thread::sleep_for(1ms);
  }

  int run_for(Duration duration, const std::string& team = "a") {
    const int job = harness.submit({{"team", team}, {"gpus", 1}});
    harness.pass(duration);
    harness.exit(job, 0);
    return job;
  }

  Words months() {
    Words found;
    const Json bills = harness.get("/bills").at("bills");
    for (const Json& bill : bills) found.push_back(bill.value("month", "") + (bill["closed"].is_null() ? " open" : ""));
    return found;
  }

  Json cost(const std::string& month) { return harness.get("/bills/" + month).at("cost"); }
  http::Response download(const std::string& month, const std::string& query) {
    return harness.offer({"GET", "/api/v1/bills/" + month + "/download?" + query, "Bearer secret"}).value();
  }
  store::Database& database() { return harness.server().scheduler().store().database(); }
  std::int64_t rows(const std::string& table) { return database().integer("SELECT count(*) FROM " + table); }

  ServerHarness harness{two_teams + "prices: {default: 2}"};
};

TEST_F(Bills, NoteOnlyTheTimeInAnotherCurrency) {
  harness.submit({{"team", "a"}, {"gpus", 1}});
  for (const char* prices : {"prices: {default: 300, currency: JPY}", "prices: {default: 2}"}) {
    harness.pass(1h);
    apply(two_teams + prices);
  }
  harness.pass(1h);
  EXPECT_THAT(harness.get("/bills/this")["notes"].get<Words>(), ElementsAre(HasSubstr("the prices were in JPY")));
}

TEST_F(Bills, ANewPolicyPricesOnlyTheTimeAfterIt) {
  harness.submit({{"team", "a"}, {"gpus", 1}});
  for (const char* prices : {"prices: {default: 3}", "", "prices: {default: 5, currency: EUR}"}) {
    harness.pass(1h);
    apply(two_teams + prices);
  }
  harness.pass(1h);
  const Json bill = harness.get("/bills/this");
  EXPECT_EQ(bill["cost"], 2 + 3 + 5);
  EXPECT_EQ(bill["currency"], "EUR");
  EXPECT_THAT(bill["notes"].get<Words>(),
              ElementsAre(HasSubstr("Until 2027-01-15 10:00 the prices were in USD"),
                          HasSubstr("no prices from 2027-01-15 10:00 until 2027-01-15 11:00")));
  EXPECT_EQ(harness.get("/bills/this/lines?limit=2")["next_after"], 2);
  EXPECT_EQ(harness.get("/bills/this/lines?after=2")["lines"][0]["price"], 5);
}

TEST_F(Bills, AClosedMonthOutlastsItsJobsItsTeamsItsPricesAndItsZone) {
  apply(two_teams + "prices: {default: 2.37, currency: EUR}");
  run_for(100s);
  pass_until("2027-02-01T00:59");
  EXPECT_THAT(months(), ElementsAre("2027-02 open", "2027-01 open"));
  const std::string while_open = download("last", "format=focus").body;
  pass_until("2027-02-01T01:00");
  EXPECT_THAT(months(), ElementsAre("2027-02 open", "2027-01"));
  EXPECT_EQ(download("last", "format=focus").body, while_open);
  EXPECT_EQ(download("last", "format=focus").headers["Content-Disposition"],
            "attachment; filename=\"bill-2027-01-focus.csv\"");
  const std::string closed = download("last", "format=json&lines=true").body;

  harness.settings.retention.history = 1s;
  harness.restart("timezone: Asia/Tokyo\nteams: {c: {}}\nprices: {default: 9, currency: JPY}");
  pass_until("2027-04-02");
  EXPECT_EQ(rows("runs"), 0);
  EXPECT_EQ(download("2027-01", "format=json&lines=true").body, closed);
  EXPECT_EQ(harness.get("/bills/2027-01?team=a")["cost"], 0.07);
  EXPECT_EQ(harness.get("/audit?action=bill")["entries"][0]["text"], "closed the bill for 2027-01, with 1 line");
}

TEST_F(Bills, PruningWaitsForTheMonthToClose) {
  harness.settings.retention.history = 1s;
  harness.restart("fair_share: {window: 1h}\n" + two_teams + "prices: {default: 2}");
  run_for(1h);
  pass_until("2027-01-31T23:00");
  EXPECT_EQ(rows("runs"), 1);
  pass_until("2027-02-02");
  pass_until("2027-02-03");
  EXPECT_EQ(rows("runs"), 0);
  EXPECT_EQ(cost("2027-01"), 2);
}

TEST_F(Bills, AServerThatWasDownCatchesUpWithTheRunsTrueEnds) {
  const int job = harness.submit({{"team", "a"}, {"gpus", 1}});
  harness.now = at("2027-02-01T10:00");
  harness.exit_unseen(job, 0);
  harness.now = at("2027-03-20");
  harness.settings.retention.history = 1s;
  harness.restart(two_teams);
  EXPECT_THAT(months(), ElementsAre("2027-03 open", "2027-02 open", "2027-01 open"));
  pass_until("2027-05-20");
  EXPECT_THAT(months(), ElementsAre("2027-03", "2027-02", "2027-01"));
  EXPECT_EQ(cost("2027-01"), 2 * (16 + 16 * 24));
  EXPECT_EQ(cost("2027-02"), 2 * 10);
  EXPECT_THAT(harness.get("/bills/2027-03")["notes"].dump(), HasSubstr("nothing to bill"));
  EXPECT_THAT(harness.ask("GET", "/bills/this").error(),
              HasSubstr("the first is for 2027-01 and the latest for 2027-03"));
}

TEST_F(Bills, AChangeOfZoneBillsNoTimeTwiceAndLeavesNoneOut) {
  harness.submit({{"team", "a"}, {"gpus", 1}});
  apply("timezone: Asia/Tokyo\n" + two_teams + "prices: {default: 2}");
  pass_until("2027-03-02");
  EXPECT_EQ(cost("2027-01"), 2 * (16 + 16 * 24));
  EXPECT_EQ(cost("2027-02"), 2 * (28 * 24 - 9));
  EXPECT_EQ(cost("2027-03"), 2 * (24 + 9));
}

TEST_F(Bills, AMonthThatWasHalfStoredIsBegunAgain) {
  run_for(1h);
  const Bill stale{.month = Month::around(harness.now, Zone{}), .lines = {3, {.team = "b", .cost = 999}}};
  store::Bills{database()}.put_lines(stale, 0, 3);
  EXPECT_EQ(cost("this"), 2);
  pass_until("2027-02-02");
  EXPECT_THAT(months(), ElementsAre("2027-02 open", "2027-01"));
  EXPECT_EQ(cost("last"), 2);
  EXPECT_ANY_THROW(store::Bills{database()}.put_lines(stale, 0, 1));
}

TEST_F(Bills, JobsStartWhileALargeMonthIsStored) {
  constexpr int runs = 1100;
  const JobId job{run_for(1h)};
  Store& store = harness.server().scheduler().store();
  store.transaction([&] {
    allot::Run run = store.runs_of(job).front().run;
    for (run.attempt = 2; run.attempt <= runs; ++run.attempt) {
      run.id = RunId{run.attempt};
      store.put(run);
    }
  });
  harness.restart();
  harness.pass(days{20});
  while (rows("bill_lines") == 0) harness.pass({});
  EXPECT_LT(rows("bill_lines"), runs);
  EXPECT_EQ(harness.state(harness.submit({{"team", "b"}, {"gpus", 1}})), "running");
  pass_until("2027-02-05");
  EXPECT_THAT(months(), ElementsAre("2027-02 open", "2027-01"));
  EXPECT_EQ(cost("last"), 2 * runs);
}

TEST_F(Bills, AMonthStaysOpenWhileTheClustersManagerIsSilent) {
  harness.backend.managed.emplace().more.trouble = "slurmctld does not answer";
  harness.restart();
  pass_until("2027-02-02");
  EXPECT_THAT(months(), ElementsAre("2027-02 open", "2027-01 open"));
  harness.backend.managed->more.trouble = "";
  pass_until("2027-02-03");
  EXPECT_THAT(months(), ElementsAre("2027-02 open", "2027-01"));
}

TEST_F(Bills, PeopleSeeTheTeamsThatTheyAreInOrManage) {
  apply(R"(
read_only: [fay]
prices: {monthly_cost: 1000}
teams:
  r: {managers: [max], teams: {x: {members: [lin]}, y: {members: [kim]}}}
  p: {members: [pat]})");
  for (const char* team : {"r/x", "r/y", "p"}) run_for(1h, team);
  const auto seen_by = [&](const char* user, const std::string& query = "", const char* role = "member") {
    const Answered answer = harness.ask_with(harness.token_for(user, role), "GET", "/bills/this" + query);
    if (answer.status != 200) return Words{std::to_string(answer.status)};
    Words teams;
    for (const Json& team : answer.body["teams"]) teams.push_back(team["team"]);
    for (const Json& own : answer.body["cluster"]) teams.push_back(own["kind"]);
    return teams;
  };
  EXPECT_THAT(seen_by("fay", "", "read-only"), ElementsAre("p", "r", "r/x", "r/y", "unused"));
  EXPECT_THAT(seen_by("max"), ElementsAre("r", "r/x", "r/y"));
  EXPECT_THAT(seen_by("max", "?team=r/y"), ElementsAre("r/y"));
  EXPECT_THAT(seen_by("lin"), ElementsAre("r/x"));
  EXPECT_THAT(seen_by("lin", "?team=r", "read-only"), ElementsAre("r/x"));
  EXPECT_THAT(seen_by("lin", "?team=r/y"), ElementsAre("403"));
  EXPECT_THAT(seen_by("stranger"), ElementsAre("403"));
  EXPECT_THAT(seen_by("max", "?team=r/z"), ElementsAre("400"));
  const Json lines = harness.ask_with(harness.token_for("pat"), "GET", "/bills/this/lines").body["lines"];
  ASSERT_EQ(lines.size(), 1);
  EXPECT_EQ(lines[0]["team"], "p");
}

class Corrections : public Bills {
 protected:
  Answered correct(const char* was, const char* price, Json more = Json::object()) {
    more.update({{"was", was}, {"price", price}, {"reason", "a misplaced point"}});
    return harness.ask("POST", "/bills/2027-01/corrections", more);
  }

  /// The server forgets January's jobs once its bill is closed.
  void close_january() {
    harness.settings.retention.history = 1s;
    harness.restart();
    pass_until("2027-02-02");
    pass_until("2027-02-20");
  }
};

TEST_F(Corrections, CreditTheDifferenceThisMonthAndLeaveTheClosedLinesAlone) {
  apply(two_teams + "prices: {default: 23.7}");
  run_for(10h);
  run_for(1h, "b");
  close_january();
  const std::string january = download("2027-01", "lines=true").body;
  EXPECT_EQ(correct("23.70", "2.37", {{"dry_run", true}}).body["difference"], -234.63);
  EXPECT_EQ(cost("this"), 0);

  EXPECT_EQ(correct("23.70", "2.37").body["billed_in"], "2027-02");
  EXPECT_EQ(download("2027-01", "lines=true").body, january);
  EXPECT_THAT(harness.get("/bills/2027-01")["notes"].dump(), HasSubstr("The difference is on the bill for 2027-02"));
  EXPECT_EQ(harness.get("/audit?action=bill.correct")["entries"][0]["text"],
            "corrected the price 23.70 of 2027-01 to 2.37 in 2 lines, by -234.63 USD: a misplaced point");
  EXPECT_THAT(download("this", "lines=true").body, HasSubstr(",10,-21.33,-213.30,USD,0,2027-01\n"));
  EXPECT_THAT(download("this", "format=focus").body, testing::ContainsRegex("\n-213.30,a,.*,Usage,Correction,"));

  pass_until("2027-03-02");
  const Json february = harness.get("/bills/2027-02?team=a");
  EXPECT_EQ(february["cost"], -213.3);
  EXPECT_EQ(february["teams"][0]["gpu_hours"], 0);
  EXPECT_EQ(cost("2027-03"), 0);
}

TEST_F(Corrections, BuildOnEachOtherAndCannotBeMadeTwice) {
  run_for(1h);
  run_for(1h, "b");
  apply(two_teams);
  close_january();
  EXPECT_EQ(correct("2", "3", {{"team", "a"}}).body["difference"], 1);
  EXPECT_THAT(correct("2", "3", {{"team", "a"}}).error(), HasSubstr("with the corrections so far, they have 3.00"));
  EXPECT_EQ(correct("3", "2").body["difference"], -1);
  EXPECT_EQ(correct("2", "2.5").body["lines"], 2);
  EXPECT_EQ(cost("this"), 1);
}

TEST_F(Corrections, ShareOutAnotherMonthlyCostInTheSameProportions) {
  apply(two_teams + "prices: {monthly_cost: 5952}");  // 1 for each of January's GPU-hours.
  run_for(7h);
  close_january();
  const Answered answer = correct("5952", "2976");
  EXPECT_EQ(answer.body["teams"][0]["difference"], -3.5);
  EXPECT_EQ(answer.body["difference"], -cost("2027-01").get<double>() / 2);
}

TEST_F(Corrections, AreRefusedWithTheReason) {
  run_for(1h);
  EXPECT_THAT(correct("2", "3").error(), HasSubstr("the bill for 2027-01 is still open"));
  close_january();
  EXPECT_THAT(correct("2", "2").error(), HasSubstr("the same as the wrong one"));
  EXPECT_THAT(correct("2", "-1").error(), HasSubstr("is negative"));
  EXPECT_THAT(correct("2", "99999999999").error(), HasSubstr("too much for a GPU-hour"));
  EXPECT_THAT(correct("2", "3", {{"model", "B200"}}).error(), HasSubstr("has no such line"));
  EXPECT_THAT(harness.ask("POST", "/bills/last/corrections", {{"was", 2}, {"price", 3}}).error(), HasSubstr("reason"));
  apply(two_teams + "prices: {default: 2, currency: EUR}");
  EXPECT_THAT(correct("2", "3").error(), HasSubstr("is in USD"));
  EXPECT_EQ(rows("corrections"), 0);
}

TEST(NoPrices, MeanNoBills) {
  ServerHarness harness;
  EXPECT_THAT(harness.get("/bills")["bills"], IsEmpty());
  EXPECT_THAT(harness.ask("GET", "/bills/this").error(), HasSubstr("the policy has no prices"));
  EXPECT_THAT(harness.ask("GET", "/bills/March").error(), HasSubstr("'March' is not a month"));
}

}  // namespace
}  // namespace allot::server
