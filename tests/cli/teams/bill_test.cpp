#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/invocation.hpp"
#include "formats/csv.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::UnorderedElementsAre;
using Words = std::vector<std::string>;

class Billing : public testing::Test {
 protected:
  /// Of the whole replay, unless the flags name its end.
  [[nodiscard]] Invocation run(const char* command, Words flags = {}) const {
    if (std::ranges::count(flags, "--until") == 0) flags.insert(flags.end(), {"--until", "end"});
    for (const auto& [name, text] :
         std::map<std::string, std::string>{{"cluster", cluster}, {"policy", policy}, {"jobs", header + jobs}}) {
      write_file(folder_ / name, text);
      flags.insert(flags.end(), {"--" + name, folder_ / name});
    }
    flags.insert(flags.begin(), command);
    return invoke(flags);
  }

  /// Each row of the CSV that these flags print: the cells of those columns, with spaces between.
  [[nodiscard]] Words rows(const Words& flags, const Words& columns) const {
    const Invocation done = run("bill", flags);
    EXPECT_EQ(done.status, 0) << done.err;
    const std::vector<std::string_view> required{columns.begin(), columns.end()};
    Words found;
    for (CsvReader csv{done.out, "the bill", required}; csv.next();) {
      std::string& row = found.emplace_back();
      for (const std::string& column : columns) {
        const std::string& cell = csv.cells().at(std::ranges::find(csv.columns(), column) - csv.columns().begin());
        if (!cell.empty()) row += (row.empty() ? "" : " ") + cell;
      }
    }
    return found;
  }

  [[nodiscard]] Words lines(Words flags = {}) const {
    flags.insert(flags.end(), {"--csv", "--lines"});
    return rows(flags, {"team", "job", "kind", "model", "gpu_hours", "price", "cost"});
  }
  [[nodiscard]] Words teams(Words flags = {}) const {
    flags.emplace_back("--csv");
    return rows(flags, {"team", "cost"});
  }

  std::string cluster = "nodes: [{name: n, count: 2, gpus: 8}]";
  std::string policy = "teams: {a: {}, b: {}}\nprices: {default: 2.37}";
  std::string header = "id,team,submit,gpus,duration,tier,project\n";
  std::string jobs = "1,a,2027-03-01,8,1h,,\n";

 private:
  ScratchFolder folder_;
};

TEST_F(Billing, AFractionPaysForItsSizeAndLeavesTheRestOfAGuaranteeUnused) {
  policy = "teams: {a: {guarantee: 1}}\nprices: {default: 2, unused_guarantee: 1}";
  jobs = "1,a,0,0.25,4h,,\n";
  EXPECT_THAT(rows({"--csv", "--lines"}, {"kind", "gpu_hours", "cost"}),
              ElementsAre("unused-guarantee 3 3.00", "charged 1 2.00"));
}

TEST_F(Billing, ATeamsSumIsRoundedOnceAndItsCentsGoToTheLargestRemainders) {
  policy = "teams: {r: {teams: {a: {}, b: {}}}, r-2: {}}\nprices: {default: 0.01}";
  jobs = "1,r/a,0,1,20m,,\n2,r/a,0,1,24m,,\n3,r/a,0,1,20m,,\n4,r/b,0,1,30m,,\n5,r-2,0,1,29m,,\n";
  EXPECT_THAT(rows({"--csv", "--lines"}, {"job", "cost"}),
              ElementsAre("1 0.00", "2 0.01", "3 0.00", "4 0.01", "5 0.00"));
  EXPECT_THAT(teams(), ElementsAre("r 0.02", "r/a 0.01", "r/b 0.01", "r-2 0.00"));
}

TEST_F(Billing, AHalfThatFloatingPointWouldLoseGoesUp) {
  policy = "teams: {a: {}}\nprices: {default: 1.005}";
  jobs = "1,a,0,1,1h,,\n";
  EXPECT_THAT(teams(), ElementsAre("a 1.01"));
  policy = "teams: {a: {}}\nprices: {default: 350.5, currency: JPY}";
  EXPECT_THAT(teams(), ElementsAre("a 351"));
}

TEST_F(Billing, ARunIsSplitAtTheMonthsEndInThePolicysZoneAndAtAChangeOfPrice) {
  policy = "timezone: Europe/Berlin\nteams: {a: {}}\nprices: {default: 1, charged: {price: 2, from: 2027-04-01T03:00}}";
  jobs = "1,a,2027-03-31T23:00,1,7h,,\n";
  EXPECT_THAT(rows({"--csv", "--lines"}, {"month", "from", "gpu_hours", "cost"}),
              ElementsAre("2027-03 2027-03-31T21:00:00Z 1 1.00", "2027-04 2027-03-31T22:00:00Z 3 3.00",
                          "2027-04 2027-04-01T01:00:00Z 3 6.00"));
  EXPECT_THAT(teams({"--month", "2027-03"}), ElementsAre("a 1.00"));
  EXPECT_THAT(teams({"--month", "2027-04"}), ElementsAre("a 9.00"));
}

TEST_F(Billing, TheFirstRuleForAModelTierAndHourCounts) {
  cluster = "nodes: [{name: h, gpus: 8, model: H100}, {name: a, gpus: 8, model: A100}]";
  policy = R"(
tiers: [urgent]
teams: {a: {tiers: [urgent]}}
prices:
  default: 1
  charged: [{price: 9, tier: urgent, model: H100}, {price: 0.5, hours: "22:00-06:00"}, {price: 3, model: H100}])";
  header = "id,team,submit,gpus,duration,tier,gpu_model\n";
  jobs =
      "ua,a,2027-03-01T08:00,8,1h,urgent,A100\nuh,a,2027-03-01T08:00,8,1h,urgent,H100\n"
      "na,a,2027-03-01T21:00,8,10h,,A100\nnh,a,2027-03-01T21:00,8,10h,,H100\n";
  EXPECT_THAT(lines(), UnorderedElementsAre("a ua charged A100 8 1.00 8.00", "a uh charged H100 8 9.00 72.00",
                                            "a na charged A100 16 1.00 16.00", "a nh charged H100 16 3.00 48.00",
                                            "a na charged A100 64 0.50 32.00", "a nh charged H100 64 0.50 32.00"));
}

TEST_F(Billing, BestEffortTimeIsFreeButNotAfterASpentBudget) {
  const std::string tree = "teams: {a: {budget: {gpu_hours: 2}}, b: {}}\n";
  policy = tree + "prices: {default: 2}";
  jobs = "long,a,0,1,5h,,\nlate,a,10800,1,1h,,\nspare,b,0,1,1h,best-effort,\n";
  EXPECT_THAT(lines(), ElementsAre("a long charged 2 2.00 4.00", "a long over-budget 3 2.00 6.00",
                                   "a late over-budget 1 2.00 2.00", "b spare best-effort 1 0.00 0.00"));
  policy = tree + "prices: {default: 2, over_budget: 3, best_effort: 0.25}";
  EXPECT_THAT(teams(), ElementsAre("a 16.00", "b 0.25"));
}

TEST_F(Billing, AReservationByCountIsPaidForOnTheNodeThatReplacesAFailedOne) {
  cluster = "nodes: [{name: n, count: 2, gpus: 8}]\noutages: [{nodes: [n-2], kind: failure, from: 7200, until: 14400}]";
  policy = R"(
teams: {a: {}, b: {}}
reservations: [{name: demo, team: a, gpus: 8, from: 3600, until: 18000}]
prices: {default: 2, reserved: 1})";
  jobs = "first,b,0,1,1m,best-effort,\nown,a,9000,8,1h,,\n";
  EXPECT_THAT(lines({"--until", "21600"}),
              IsSupersetOf({"a unused-reservation 24 1.00 24.00", "a own reserved 8 1.00 8.00"}));
  const auto total = nlohmann::json::parse(run("report", {"--json", "--until", "21600"}).out).at("total");
  EXPECT_EQ(total.at("reserved"), 32 * 3600);
  EXPECT_EQ(total.at("reserved_used"), 8 * 3600);
}

TEST_F(Billing, AReservationIsPaidForWhetherOrNotItIsUsedButNotWhileItsNodeIsOut) {
  cluster = "nodes: [{name: n, gpus: 8}]\noutages: [{nodes: [n], kind: failure, from: 14400, until: 18000}]";
  policy = R"(
teams: {a: {}, b: {}}
reservations: [{name: demo, team: a, nodes: [n], from: 3600, until: 18000}]
prices: {default: 2, reserved: 1.5})";
  jobs = "own,a,0,2,2h,,\nguest,b,7200,1,1h,best-effort,\n";
  EXPECT_THAT(lines({"--until", "21600"}),
              ElementsAre("a own charged 2 2.00 4.00", "a unused-reservation 22 1.50 33.00",
                          "a own reserved 2 1.50 3.00", "b guest best-effort 1 0.00 0.00"));
  EXPECT_THAT(rows({"--focus"}, {"capacityreservationid", "capacityreservationstatus", "billingcurrency"}),
              ElementsAre("USD", "demo Unused USD", "demo Used USD", "USD"));
}

TEST_F(Billing, AnUnusedGuaranteeIsCountedAtEachInstantAndOnlyOnce) {
  policy = R"(
teams: {r: {guarantee: 12, teams: {a: {guarantee: 4}, b: {guarantee: [{gpus: 2, until: 3600}]}}}}
prices: {default: 0, unused_guarantee: 1})";
  jobs = "burst,r/a,0,8,1h,,\nsmall,r/a,3600,1,1h,,\nspare,r/b,0,2,2h,best-effort,\n";
  // In the first hour a holds 8, b leaves 2, and r leaves 2 more. In the second a holds 1 and leaves 3, and r leaves 8.
  EXPECT_THAT(lines(), IsSupersetOf({"r unused-guarantee 10 1.00 10.00", "r/a unused-guarantee 3 1.00 3.00",
                                     "r/b unused-guarantee 2 1.00 2.00"}));
  EXPECT_THAT(teams(), ElementsAre("r 15.00", "r/a 3.00", "r/b 2.00"));
}

TEST_F(Billing, AMonthlyCostIsSharedOutToTheCentWithWhatNobodyUsed) {
  cluster = "nodes: [{name: n, gpus: 3}]";
  policy = "teams: {a: {}, b: {}, c: {}}\nprices: {monthly_cost: 200}";
  jobs = "1,a,2027-04-01,1,45d,,\n2,b,2027-04-01,1,30d,,\n3,c,2027-04-01,1,30d,,\n4,c,2027-05-01,1,1d,best-effort,\n";
  EXPECT_THAT(teams({"--month", "2027-04"}), ElementsAre("a 66.67", "b 66.67", "c 66.66", "0.00"));
  EXPECT_THAT(lines({"--month", "2027-05", "--until", "2027-06-01"}),
              ElementsAre("a 1 charged 360 0.089606 32.26", "c 4 best-effort 24 0.00 0.00",
                          "given-away 24 0.089606 2.15", "unused 1848 0.089606 165.59"));
  EXPECT_THAT(run("bill", {"--month", "2027-05"}).out, HasSubstr("(696.0 GPU-hours that nobody used)"));
}

TEST_F(Billing, EachMonthlyCostGoesToItsOwnNodesAndIsDueWithoutAny) {
  cluster = "nodes: [{name: h, gpus: 8, model: H100}, {name: a, gpus: 8, model: A100}]";
  policy = "teams: {a: {}}\nprices: {monthly_cost: [{cost: 900, model: H100}, {cost: 60, model: B200}, 300]}";
  header = "id,team,submit,gpus,duration,gpu_model\n";
  jobs = "1,a,2027-04-01,8,5d,A100\n2,a,2027-04-01,8,5d,H100\n";
  EXPECT_THAT(rows({"--csv", "--lines", "--until", "2027-04-16"}, {"kind", "model", "cost"}),
              ElementsAre("charged A100 50.00", "charged H100 150.00", "unused 100.00", "unused B200 30.00",
                          "unused H100 300.00"));
}

TEST_F(Billing, SimulateGivesEveryTeamsChargedHoursAndCost) {
  policy = "teams: {r: {teams: {a: {}, b: {}}}, idle: {}}\nprices: {default: 2.37}";
  jobs = "1,r/a,0,8,1h,,\n2,r/b,0,1,30m,,\n3,r/b,0,1,30m,best-effort,\n";
  const auto figures = nlohmann::json::parse(run("simulate", {"--json"}).out);
  EXPECT_EQ(figures["teams"]["r/b"]["gpu_hours"], 0.5);
  EXPECT_EQ(figures["teams"]["r/b"]["cost"], 1.19);
  EXPECT_EQ(figures["teams"]["r"]["cost"], 20.15);
  EXPECT_EQ(figures["teams"]["idle"]["cost"], 0);
  EXPECT_EQ(figures["currency"], "USD");
}

TEST_F(Billing, WhatReallyHappenedIsPricedAsOnANodeThatItsJobAllows) {
  cluster = "nodes: [{name: a, gpus: 8, model: A100}, {name: h, gpus: 8, model: H100}]";
  policy = "teams: {a: {guarantee: 8}}\nprices: {default: 1, charged: {price: 3, model: H100}, unused_guarantee: 1}";
  header = "id,team,submit,gpus,duration,gpu_model,real_start\n";
  jobs = "1,a,0,8,1h,H100,3600\n";
  const auto figures = nlohmann::json::parse(run("simulate", {"--compare", "--json"}).out);
  EXPECT_EQ(figures["share"]["cost"], 24);
  EXPECT_EQ(figures["real"]["cost"], 8 + 24);
}

TEST_F(Billing, ATeamsStatementGoesDownToTheRun) {
  jobs += "2,b,2027-03-01,1,1h,,\n";
  EXPECT_EQ(run("bill", {"--team", "a"}).out,
            "Bill in USD, from 2027-03-01 00:00 until 2027-03-01 01:00 UTC\n\n"
            "team  job  run  kind     from              until             GPU-hours  price   cost\n"
            "a       1    1  charged  2027-03-01 00:00  2027-03-01 01:00     8.0000   2.37  18.96\n\n"
            "team   charged GPU-hours   cost\n"
            "a                    8.0  18.96\n"
            "total                8.0  18.96\n\n"
            "Jobs that do not say whether they save when told to stop (2 here) are taken to save; --checkpoints false "
            "assumes the opposite.\n");
}

TEST_F(Billing, ALineShowsEnoughOfItsHoursToCheckItsCost) {
  policy = "teams: {a: {}}\nprices: {default: 360}";
  jobs = "1,a,0,1,240.1,,\n";
  EXPECT_THAT(run("bill", {"--lines"}).out, HasSubstr("0.066694  360.00  24.01"));
}

TEST_F(Billing, FocusHasTheMandatoryColumnsAndUsersTextStaysText) {
  jobs = "=1+1,a,2027-03-01,1,100,,\"@cmd,\"\"x\"\"\"\n";
  EXPECT_THAT(rows({"--csv", "--lines"}, {"job", "project"}), ElementsAre("'=1+1 '@cmd,\"x\""));
  EXPECT_THAT(rows({"--focus"}, {"resourceid", "tags"}), ElementsAre(R"('=1+1 {"project":"@cmd,\"x\""})"));
  EXPECT_THAT(rows({"--focus"}, {"billedcost", "effectivecost", "listcost", "contractedcost", "pricingquantity",
                                 "pricingunit", "billingcurrency", "chargecategory", "chargeclass", "servicecategory"}),
              ElementsAre("0.07 0.07 0.065833333 0.065833333 0.027777778 GPU-Hours USD Usage Compute"));
  EXPECT_THAT(rows({"--focus"}, {"billingperiodstart", "billingperiodend", "chargeperiodstart", "chargeperiodend"}),
              ElementsAre("2027-03-01T00:00:00Z 2027-04-01T00:00:00Z 2027-03-01T00:00:00Z 2027-03-01T00:01:40Z"));
  EXPECT_THAT(rows({"--focus"}, {"billingaccountid", "billingaccountname", "invoiceissuername", "providername",
                                 "publishername", "servicename", "chargedescription"}),
              ElementsAre("a a allot allot allot GPU cluster Run 1 of job =1+1, charged"));
}

TEST_F(Billing, InFocusEachPriceHasAnIdOfItsOwn) {
  cluster = "nodes: [{name: n, gpus: 8, model: H100}]";
  policy = "teams: {a: {}}\nprices: {default: 2, charged: {price: 0.5, hours: '22:00-06:00'}}";
  jobs = "1,a,2027-03-01T21:00,1,2h,,\n";
  EXPECT_THAT(rows({"--focus"}, {"skupriceid", "listunitprice", "skumeter"}),
              ElementsAre("H100:charged:default:normal:2.00USD 2.00 GPU Usage",
                          "H100:charged:default:normal:0.50USD 0.50 GPU Usage"));
  EXPECT_THAT(
      rows({"--focus"}, {"skupricedetails"}),
      testing::Each(R"({"GpuCount":1,"x_Kind":"charged","x_GpuModel":"H100","x_Pool":"default","x_Tier":"normal"})"));
}

TEST_F(Billing, SaysWhyThereIsNothingToShow) {
  EXPECT_THAT(run("bill", {"--team", "b"}).out, HasSubstr("There is nothing to bill in this time."));
  EXPECT_THAT(run("bill", {"--team", "c"}).err, HasSubstr("--team: there is no team 'c'"));
  EXPECT_THAT(run("bill", {"--month", "2027-13"}).err, HasSubstr("--month: '2027-13' is not a month"));
  EXPECT_THAT(run("bill", {"--month", "2027-02"}).err,
              HasSubstr("no bill for 2027-02; the replay is billed from 2027-03"));
  EXPECT_THAT(run("bill", {"--csv", "--focus"}).err, HasSubstr("--focus: it does not go with --csv"));
  EXPECT_THAT(invoke({"bill", "--until", "5"}).err, HasSubstr("--until: it ends a replay"));
  jobs = "";
  EXPECT_THAT(run("bill").out, HasSubstr("There is nothing to bill in this time."));
  policy = "teams: {a: {}}";
  EXPECT_THAT(run("bill").err, HasSubstr("policy has no prices"));
}

}  // namespace
}  // namespace allot::cli
