#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using std::chrono::days;
using testing::ElementsAre;

std::vector<std::string> told(ServerHarness& harness, const std::string& kind = "policy.changed") {
  std::vector<std::string> messages;
  const Json page = harness.get("/events");
  for (const Json& event : page.at("events")) {
    if (event.at("kind") == kind) messages.push_back(event.at("message"));
  }
  return messages;
}

void apply_text(ServerHarness& harness, const std::string& text) {
  ASSERT_EQ(harness.ask("PUT", "/policy", {{"text", text}}).status, 200);
}

TEST(PolicyAnnouncer, TellsOnlyTheTeamsThatAChangeTouches) {
  ServerHarness harness{"teams: {x: {limit: 8, teams: {a: {guarantee: 2}, b: {}}}, y: {}, z: {}}"};
  apply_text(harness,
             "read_only: [eve]\nteams: {x: {limit: 6, teams: {a: {guarantee: 4}, b: {}}}, y: {}, w: {limit: 1}}");
  EXPECT_THAT(told(harness),
              ElementsAre("for team x, in version 2 of the policy, its limit goes from 8 to 6",
                          "for team x/a, in version 2 of the policy, the limit of x goes from 8 to 6; its guarantee "
                          "goes from 2 to 4",
                          "for team x/b, in version 2 of the policy, the limit of x goes from 8 to 6",
                          "for team w, in version 2 of the policy, it is added with limit 1",
                          "for team z, in version 2 of the policy, it is removed"));
  const Json first = harness.get("/policy/announcements").at("announcements").at(0);
  EXPECT_EQ(first.at("team"), "x");
  EXPECT_EQ(first.at("details"), (Json{{"version", 2}, {"changes", Json::array({"its limit goes from 8 to 6"})}}));
}

TEST(PolicyAnnouncer, TellsEveryoneOfCommonRulesAndSiblingsOfAShare) {
  ServerHarness harness{"teams: {a: {}, b: {}}"};
  apply_text(harness,
             "contract: {grace: 1m}\nteams: {a: {share: 3}, b: {}}\n"
             "reservations: [{name: demo, team: a, nodes: [gpu-1], from: 2040-01-01}]");
  EXPECT_THAT(told(harness),
              ElementsAre(testing::HasSubstr("to 75%"),
                          "for team b, in version 2 of the policy, contract.grace goes from 2m to 1m; its part among "
                          "its siblings goes from 50% to 25%"));
  EXPECT_THAT(told(harness).at(0), testing::HasSubstr("reservation demo: added"));
}

TEST(PolicyAnnouncer, TellsOfEachVersionOnceAcrossRestartsAndRollbacks) {
  const auto policy = [](int limit) { return "teams: {a: {limit: " + std::to_string(limit) + "}}"; };
  ServerHarness harness{policy(1)};
  harness.ask("PUT", "/policy", {{"text", policy(7)}, {"dry_run", true}});
  apply_text(harness, policy(2));
  harness.restart(policy(1));
  harness.ask("POST", "/policy/rollback");
  apply_text(harness, policy(1) + "  # only a comment");
  harness.pass(days{1});
  harness.restart(policy(3));
  harness.restart(policy(3));
  EXPECT_THAT(told(harness), ElementsAre("for team a, in version 2 of the policy, its limit goes from 1 to 2",
                                         "for team a, in version 3 of the policy, its limit goes from 2 to 1",
                                         "for team a, in version 5 of the policy, its limit goes from 1 to 3"));
}

TEST(PolicyAnnouncer, RemindsOnceInEachInterval) {
  const std::string policy = "review: {every: 10d}\nteams: {a: {}}\n";
  ServerHarness harness{policy};
  const auto reminders_after = [&](int count) {
    harness.pass(days{count});
    return told(harness, "review.due").size();
  };
  EXPECT_EQ(reminders_after(9), 0);
  EXPECT_EQ(reminders_after(1), 1);
  harness.restart();
  EXPECT_EQ(reminders_after(1), 1);
  EXPECT_THAT(harness.offer({"GET", "/metrics", "Bearer secret"})->body,
              testing::HasSubstr("allot_policy_review_due 1"));

  EXPECT_EQ(harness.ask("POST", "/review").body.at("is_due"), false);
  EXPECT_EQ(reminders_after(9), 1);
  apply_text(harness, policy + "# looked at");
  EXPECT_EQ(reminders_after(9), 1);
  EXPECT_EQ(reminders_after(1), 2);

  apply_text(harness, "teams: {a: {}}");
  EXPECT_EQ(reminders_after(400), 0);  // The earlier ones have been pruned.
  EXPECT_EQ(harness.get("/review").at("due"), nullptr);
}

}  // namespace
}  // namespace allot::server
