#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// The pool has 32 GPUs, of which 8 are guaranteed to nobody, and research has 8 to spare.
std::string institute(const std::string& of_research = "guarantee: 16") {
  return R"(
administrators: [ops]
tiers: [urgent]
teams:
  product: {guarantee: 8, members: [pat], managers: [pam]}
  research:
    limit: 24
    managers: [mia]
    budget: {gpu_hours: 1000, per: month}
    teams:
      nlp: {guarantee: 4, limit: 16, members: [lin], managers: [lead], budget: {gpu_hours: 100, per: month, then: wait}}
      vision: {guarantee: 4, members: [vic], budget: {gpu_hours: 300, per: month}, tiers: {urgent: {gpus: 4}}}
    )" + of_research;
}

/// It is 08:00 on 15 January 2027.
class Exceptions : public testing::Test {
 protected:
  Exceptions() {
    for (const char* name : {"gpu-2", "gpu-3", "gpu-4"}) {
      harness.backend.more.nodes.push_back({.name = name, .capacity = {8_gpus, plenty, plenty}});
    }
    harness.restart(institute());
  }

  Answered as(const std::string& user, const std::string& method, const std::string& path,
              const Json& body = Json::object()) {
    if (!tokens_.contains(user)) tokens_[user] = harness.token_for(user, user == "ops" ? "administrator" : "member");
    return harness.ask_with(tokens_.at(user), method, path, body);
  }

  Answered try_asking(const std::string& kind, const Json& terms, const std::string& user = "lin") {
    Json body{{"kind", kind}, {"for", "1d"}, {"reason", "a deadline"}};
    body.update(terms);
    return as(user, "POST", "/requests", body);
  }

  int ask_for(const std::string& kind, const Json& terms, const std::string& user = "lin") {
    const Answered answer = try_asking(kind, terms, user);
    EXPECT_EQ(answer.status, 201) << answer.error();
    return answer.body.at("id");
  }

  Answered step(const std::string& user, const std::string& verb, int id, const Json& body = Json::object()) {
    return as(user, "POST", "/requests/" + std::to_string(id) + '/' + verb, body);
  }

  /// Asked for by lin.
  int granted(const std::string& kind, const Json& terms, const std::string& source = "research",
              const std::string& by = "mia") {
    const int id = ask_for(kind, terms);
    const Answered answer = step(by, "approve", id, {{"out_of", source}});
    EXPECT_EQ(answer.status, 200) << answer.error();
    return id;
  }

  Json request(int id) { return harness.get("/requests/" + std::to_string(id)); }
  Json state_of(int id) { return request(id).at("state"); }

  Json team(const std::string& path) {
    const Json teams = harness.get("/teams").at("teams");
    return *std::ranges::find(teams, Json(path), [](const Json& one) { return one.at("team"); });
  }

  /// Of research, nlp, vision and product.
  std::vector<int> guarantees() {
    std::vector<int> all;
    for (const char* path : {"research", "research/nlp", "research/vision", "product"}) {
      all.push_back(team(path).at("guarantee"));
    }
    return all;
  }

  Json budget_of(const std::string& path) { return team(path).at("budget").at("gpu_hours"); }

  /// Two members of each item, with a space between.
  static std::vector<std::string> pairs_in(const Json& items, const char* first, const char* second) {
    std::vector<std::string> pairs;
    for (const Json& item : items) {
      pairs.push_back(item.at(first).get<std::string>() + ' ' + item.at(second).get<std::string>());
    }
    return pairs;
  }

  std::vector<std::string> audit() {
    return pairs_in(harness.get("/audit?action=request").at("entries"), "user", "action");
  }

  /// Of 8 GPUs.
  int submit_to(const std::string& path, Json more = Json::object()) {
    more.update({{"team", path}, {"gpus", more.value("gpus", 8)}, {"checkpoints", more.value("checkpoints", true)}});
    return harness.submit(more);
  }

  ServerHarness harness;

 private:
  std::map<std::string, std::string> tokens_{{"ada", "secret"}};
};

TEST_F(Exceptions, AGuaranteeTakesGpusBackShowsInWhyAndTheAuditAndExpires) {
  harness.restart("teams: {lab: {managers: [mia], teams: {a: {guarantee: 32, members: [vic]}, b: {members: [lin]}}}}");
  for (int count = 0; count < 4; ++count) submit_to("lab/a", {{"min_runtime", "8h"}});
  const int job = submit_to("lab/b");
  const auto why = [&] { return harness.get("/jobs/5/why").at("exceptions").at(0).at("text"); };
  const int id = ask_for("guarantee", {{"gpus", 8}});
  harness.pass(1h);
  EXPECT_EQ(why(), "request 1 is pending: 8 more GPUs of guarantee for lab/b, until 2027-01-16 08:00");
  EXPECT_THAT(harness.backend.told_to_stop, IsEmpty());

  step("mia", "approve", id, {{"out_of", "lab/a"}});
  ASSERT_EQ(harness.backend.told_to_stop.size(), 1);
  harness.exit(static_cast<int>(*harness.backend.told_to_stop.begin()), 143);
  EXPECT_EQ(harness.state(job), "running");
  EXPECT_EQ(why(),
            "request 1 is active: 8 more GPUs of guarantee for lab/b, out of team lab/a, until 2027-01-16 08:00");

  harness.pass(23h - 1s);
  EXPECT_EQ(harness.state(job), "running");
  harness.pass(1s);
  EXPECT_EQ(harness.state(job), "stopping");
  EXPECT_THAT(audit(), ElementsAre("lin request.make", "mia request.approve", "allot request.expire"));
  EXPECT_THAT(pairs_in(harness.get("/events").at("events"), "kind", "team"),
              testing::IsSupersetOf({"request.made lab/b", "request.decided lab/b", "request.expired lab/b"}));
}

TEST_F(Exceptions, EachSourceMovesTheGuaranteeAlongItsOwnWayThroughTheTree) {
  const std::map<std::string, std::vector<int>> after{{"research", {16, 6, 4, 8}},
                                                      {"research/vision", {16, 6, 2, 8}},
                                                      {"/", {18, 6, 4, 8}},
                                                      {"product", {18, 6, 4, 6}}};
  for (const auto& [source, expected] : after) {
    const int id = granted("guarantee", {{"gpus", 2}}, source, "ops");
    EXPECT_EQ(guarantees(), expected) << source;
    harness.pass(1min);
    EXPECT_EQ(step("lead", "end", id).body.at("state"), "ended");
    EXPECT_THAT(guarantees(), ElementsAre(16, 4, 4, 8)) << source;
  }
}

TEST_F(Exceptions, AManagerGivesOnlyWhatTheyControlAndNothingTwice) {
  const int first = ask_for("guarantee", {{"gpus", 8}});
  const int second = ask_for("guarantee", {{"gpus", 4}});
  for (const char* source : {"/", "product"}) {
    EXPECT_EQ(step("mia", "approve", first, {{"out_of", source}}).status, 403) << source;
  }
  EXPECT_EQ(step("mia", "approve", first).body.at("out_of"), "research");

  EXPECT_THAT(pairs_in(as("mia", "GET", "/requests/2").body.at("sources"), "team", "text"),
              ElementsAre("research team research has 0 GPUs to spare, not 4",
                          "research/vision 4 more GPUs of guarantee, which team research/vision gives up"));
  EXPECT_THAT(step("mia", "approve", second).error(), HasSubstr("one of these gives it up: research/vision"));
  EXPECT_EQ(step("ops", "approve", second).body.at("out_of"), "/");
  EXPECT_THAT(step("ops", "approve", ask_for("guarantee", {{"gpus", 1}})).error(),
              HasSubstr("above the limit of team research/nlp, which is 16; deny it, or make room for it"));
}

TEST_F(Exceptions, WhatIsPromisedForLaterIsNotThereToGive) {
  const int later = granted("guarantee", {{"gpus", 8}, {"from", "+2d"}});
  EXPECT_EQ(state_of(later), "approved");
  EXPECT_THAT(step("mia", "approve", ask_for("guarantee", {{"gpus", 8}, {"for", "3d"}})).error(),
              HasSubstr("at 2027-01-17 08:00, team research has 0 GPUs to spare"));
  granted("guarantee", {{"gpus", 6}, {"for", "2d"}});
  EXPECT_THAT(guarantees(), ElementsAre(16, 10, 4, 8));
  harness.pass(days{2});
  EXPECT_EQ(state_of(later), "active");
  EXPECT_THAT(guarantees(), ElementsAre(16, 12, 4, 8));
}

TEST_F(Exceptions, NobodyDecidesTheirOwn) {
  const Json terms{{"team", "research/nlp"}, {"gpus", 1}};
  for (const char* user : {"mia", "ops"}) {
    const int id = ask_for("guarantee", terms, user);
    for (const char* verb : {"approve", "deny"}) EXPECT_THAT(step(user, verb, id).error(), HasSubstr("is your own"));
  }
  EXPECT_THAT(request(1).at("deciders"), IsEmpty());
  EXPECT_EQ(step("ops", "approve", 1).status, 200);
  EXPECT_EQ(step("mia", "approve", 2).status, 200);

  // The server's own user can make a token in anyone's name.
  EXPECT_THAT(step("mia", "approve", ask_for("guarantee", terms, "ada")).error(), HasSubstr("owns the server"));
}

TEST_F(Exceptions, AGuaranteeThatNonPreemptibleRunsStandOnIsNotGivenUp) {
  submit_to("research/vision", {{"gpus", 3}, {"preemptible", false}});
  EXPECT_THAT(step("mia", "approve", ask_for("guarantee", {{"gpus", 2}}), {{"out_of", "research/vision"}}).error(),
              HasSubstr("uses 3 GPUs of its guarantee of 4 in runs that cannot be preempted"));
  granted("guarantee", {{"gpus", 1}}, "research/vision");
}

TEST_F(Exceptions, AnApprovedReservationWaitsForUnsavedWork) {
  harness.restart("teams: {lab: {managers: [mia], guarantee: 32, teams: {a: {members: [vic]}, b: {members: [lin]}}}}");
  for (int count = 0; count < 4; ++count) submit_to("lab/a", {{"checkpoints", false}});
  harness.pass(2h);
  const int id = granted("reservation", {{"gpus", 8}}, "lab");
  harness.pass(5h);
  EXPECT_EQ(state_of(id), "active");
  EXPECT_THAT(harness.backend.told_to_stop, IsEmpty());
}

TEST_F(Exceptions, ALimitRisesNoHigherThanTheManagersAndFallsAtItsEnd) {
  for (int count = 0; count < 3; ++count) submit_to("research/nlp");
  EXPECT_EQ(harness.state(3), "waiting");
  EXPECT_THAT(step("mia", "approve", ask_for("limit", {{"gpus", 9}})).error(),
              HasSubstr("a limit of 25 GPUs would be above that of team research, which is 24"));
  granted("limit", {{"gpus", 8}, {"for", "2h"}});
  EXPECT_EQ(harness.state(3), "running");
  harness.pass(2h);
  EXPECT_EQ(team("research/nlp").at("limit"), 16);
  ASSERT_EQ(harness.backend.told_to_stop.size(), 1);

  EXPECT_EQ(step("ops", "approve", 1).body.at("out_of"), "/");
  EXPECT_EQ(team("research").at("limit"), 33);
}

TEST_F(Exceptions, ABudgetStartsWhatWaitedAndOnlyItsUnspentHoursGoBack) {
  const int spender = submit_to("research/nlp", {{"gpus", 4}});
  harness.pass(25h);
  harness.exit(spender, 143);
  EXPECT_EQ(harness.state(spender), "waiting");

  granted("budget", {{"gpu_hours", 200}, {"for", "10h"}}, "research/vision");
  EXPECT_EQ(harness.state(spender), "running");
  EXPECT_EQ(budget_of("research/nlp"), 300);
  EXPECT_EQ(budget_of("research/vision"), 100);
  harness.pass(10h);
  EXPECT_EQ(harness.state(spender), "stopping");
  harness.exit(spender, 143);
  harness.restart();
  EXPECT_EQ(budget_of("research/nlp"), 140);
  EXPECT_EQ(budget_of("research/vision"), 260);
  EXPECT_EQ(budget_of("research"), 1000);

  harness.pass(days{16});
  EXPECT_EQ(budget_of("research/nlp"), 100);
  EXPECT_EQ(budget_of("research/vision"), 300);
}

TEST_F(Exceptions, ABudgetEndsWithItsPeriodAndComesOnlyOutOfHoursThatAreLeft) {
  EXPECT_EQ(request(granted("budget", {{"gpu_hours", 400}, {"for", "90d"}})).at("until"), 1'801'440'000);
  const int id = ask_for("budget", {{"gpu_hours", 250}, {"for", "5d"}});
  EXPECT_THAT(step("mia", "approve", id).error(), HasSubstr("team research has 200 GPU-hours to spare, not 250"));
  submit_to("research/vision");
  harness.pass(10h);
  EXPECT_THAT(step("mia", "approve", id, {{"out_of", "research/vision"}}).error(),
              HasSubstr("team research/vision has 220.0 GPU-hours left, not 250"));
}

TEST_F(Exceptions, ATierIsOpenOnlyWhileItLasts) {
  const Json job{{"gpus", 2}, {"tier", "urgent"}, {"command", Json::array({"true"})}};
  EXPECT_THAT(as("lin", "POST", "/jobs", job).error(), HasSubstr("has not been granted the tier urgent"));
  const int id = ask_for("tier", {{"tier", "urgent"}, {"gpus", 5}});
  EXPECT_THAT(step("mia", "approve", id).error(), HasSubstr("team research does not have the tier urgent"));
  EXPECT_THAT(step("mia", "approve", id, {{"out_of", "research/vision"}}).error(), HasSubstr("for 4 GPUs, not 5"));

  granted("tier", {{"tier", "urgent"}, {"gpus", 2}, {"for", "1h"}}, "research/vision");
  EXPECT_EQ(as("lin", "POST", "/jobs", job).status, 201);
  EXPECT_EQ(harness.backend.launches.back().run.tier, "urgent");
  harness.pass(1h);
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_EQ(as("lin", "POST", "/jobs", job).status, 400);
}

TEST_F(Exceptions, ATierStaysWithinTheBoundOfTheTeamAbove) {
  harness.restart(institute("tiers: {urgent: {gpus: 6}}"));
  EXPECT_THAT(step("mia", "approve", ask_for("tier", {{"tier", "urgent"}, {"gpus", 2}})).error(),
              HasSubstr("research/nlp would have 8 GPUs at the tier urgent, and research above it has only 6"));
  EXPECT_EQ(step("mia", "approve", ask_for("tier", {{"tier", "urgent"}, {"gpus", 2}}, "vic")).status, 200);
}

TEST_F(Exceptions, AReservationTakesWholeNodesOnceTheirRunsHaveHadTheirMinimum) {
  for (int count = 0; count < 4; ++count) submit_to("product", {{"min_runtime", "3h"}});
  EXPECT_THAT(step("mia", "approve", ask_for("reservation", {{"gpus", 5}, {"for", "2h"}})).error(),
              HasSubstr("runs have been promised its nodes until 2027-01-15 11:02"));

  const int id = granted("reservation", {{"gpus", 5}});
  EXPECT_EQ(request(id).at("gpus"), 8);
  EXPECT_EQ(state_of(id), "approved");
  EXPECT_THAT(harness.ask("DELETE", "/reservations/request-2").error(), HasSubstr("'allot request end 2' ends it"));
  harness.pass(3h);
  EXPECT_EQ(harness.backend.told_to_stop.size(), 1);
  harness.pass(2min);
  const Json reservation = harness.get("/reservations").at("reservations").at(0);
  EXPECT_EQ(reservation.at("open"), true);
  EXPECT_EQ(reservation.at("nodes"), request(id).at("nodes"));
  EXPECT_THAT(guarantees(), ElementsAre(16, 12, 4, 8));
  harness.pass(days{1});
  EXPECT_THAT(harness.get("/reservations").at("reservations"), IsEmpty());
}

TEST_F(Exceptions, OutliveARestartAndEndWhileTheServerIsDown) {
  granted("guarantee", {{"gpus", 2}});
  granted("guarantee", {{"gpus", 1}, {"for", "3d"}});
  granted("budget", {{"gpu_hours", 50}});
  granted("tier", {{"tier", "urgent"}, {"gpus", 1}, {"from", "+1h"}}, "/", "ops");
  ask_for("limit", {{"gpus", 1}});
  harness.restart();
  EXPECT_THAT(guarantees(), ElementsAre(16, 7, 4, 8));
  EXPECT_EQ(budget_of("research/nlp"), 150);

  harness.now += days{2};
  harness.restart();
  EXPECT_THAT(pairs_in(harness.get("/requests").at("requests"), "kind", "state"),
              ElementsAre("guarantee expired", "guarantee active", "budget expired", "tier expired", "limit lapsed"));
  EXPECT_THAT(guarantees(), ElementsAre(16, 5, 4, 8));
  EXPECT_EQ(budget_of("research/nlp"), 100);
}

TEST_F(Exceptions, ANewPolicySuspendsTheLatestForWhichItHasNoRoom) {
  granted("guarantee", {{"gpus", 3}});
  granted("guarantee", {{"gpus", 4}});
  EXPECT_THAT(harness.ask("PUT", "/policy", {{"text", institute("guarantee: 12")}}).body.at("warnings").dump(),
              HasSubstr("the exception of request 2 is suspended"));
  EXPECT_EQ(request(2).at("trouble"), "team research has 1 GPU to spare, not 4");
  EXPECT_THAT(guarantees(), ElementsAre(12, 7, 4, 8));

  step("lin", "end", 1);
  EXPECT_EQ(state_of(2), "active");
  EXPECT_THAT(guarantees(), ElementsAre(12, 8, 4, 8));
  EXPECT_THAT(audit(), testing::IsSupersetOf({"allot request.suspend", "lin request.end", "allot request.resume"}));
}

TEST_F(Exceptions, OfATeamThatIsGoneCanStillBeClosed) {
  granted("reservation", {{"gpus", 8}});
  granted("budget", {{"gpu_hours", 5}});
  const int pending = ask_for("reservation", {{"gpus", 8}});
  harness.restart("teams: {research: {managers: [mia]}}");
  EXPECT_THAT(step("mia", "approve", pending).error(), HasSubstr("the policy has no team research/nlp"));
  EXPECT_EQ(step("mia", "deny", pending).status, 200);
  EXPECT_EQ(step("mia", "end", 1).status, 200);
  harness.pass(days{1});
  EXPECT_THAT(pairs_in(harness.get("/requests?team=research/nlp").at("requests"), "kind", "state"),
              ElementsAre("reservation ended", "budget expired", "reservation denied"));
  EXPECT_THAT(harness.ask("GET", "/requests?team=reserch").error(), HasSubstr("did you mean 'research'?"));
}

TEST_F(Exceptions, CountInAReportForJustTheirTime) {
  submit_to("product");
  harness.pass(1h);
  granted("guarantee", {{"gpus", 2}, {"for", "3h"}});
  harness.pass(3h);
  harness.pass(6h);
  const Json report = harness.get("/report?team=research/nlp");
  EXPECT_EQ(report.at("rows").back().at("guaranteed"), (4 * 10 + 2 * 3) * 3600);
}

TEST_F(Exceptions, AreDecidedOnce) {
  const int id = ask_for("guarantee", {{"gpus", 1}});
  EXPECT_THAT(step("lin", "end", id).error(), HasSubstr("can be withdrawn or denied, but not ended"));
  EXPECT_EQ(step("mia", "deny", id, {{"note", "next week"}}).body.at("steps").back().at("note"), "next week");
  EXPECT_EQ(step("ops", "approve", id).error(), "request 1 was denied already");
  EXPECT_THAT(step("ops", "approve", granted("guarantee", {{"gpus", 1}})).error(), HasSubstr("request 2 is active"));
  EXPECT_THAT(guarantees(), ElementsAre(16, 5, 4, 8));
}

TEST_F(Exceptions, ThatMakeNoSenseAreRefusedWithTheCause) {
  const auto refusal = [&](const char* kind, const Json& terms) { return try_asking(kind, terms).error(); };
  EXPECT_THAT(refusal("guarantee", {{"gpus", 1}, {"for", nullptr}}), HasSubstr("needs an end"));
  EXPECT_THAT(refusal("guarantee", {{"gpus", 1}, {"for", "400d"}}), HasSubstr("ends within 366 days"));
  EXPECT_THAT(refusal("guarantee", {{"gpus", 1}, {"reason", " "}}), HasSubstr("say why it is needed"));
  EXPECT_THAT(refusal("guarantee", {{"gpus", 0}}), HasSubstr("ask for more than 0"));
  EXPECT_THAT(refusal("guarantee", {{"gpus", 33}}), HasSubstr("the pool has only 32 GPUs"));
  EXPECT_THAT(refusal("guarantee", {{"gpus", 1}, {"pool", "big"}}), HasSubstr("there is no pool 'big'"));
  EXPECT_THAT(refusal("guarantee", {{"gpus", 1}, {"team", "research"}}), HasSubstr("has teams of its own"));
  EXPECT_THAT(refusal("budget", {{"gpus", 1}}), HasSubstr("gpu_hours: a request for a budget needs it"));
  EXPECT_THAT(refusal("tier", {{"gpus", 1}, {"tier", "urgnt"}}), HasSubstr("did you mean 'urgent'?"));
  EXPECT_THAT(try_asking("limit", {{"gpus", 1}}, "pat").error(), HasSubstr("no limit of its own"));
  EXPECT_THAT(try_asking("budget", {{"gpu_hours", 1}}, "pat").error(), HasSubstr("no budget of its own"));
  EXPECT_THAT(audit(), IsEmpty());

  for (int count = 0; count < 20; ++count) ask_for("guarantee", {{"gpus", 1}});
  EXPECT_EQ(try_asking("guarantee", {{"gpus", 1}}).status, 429);
}

}  // namespace
}  // namespace allot::server
