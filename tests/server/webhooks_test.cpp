#include <gmock/gmock.h>

#include "backends/eventually.hpp"
#include "server/notifications/webhooks/signature.hpp"
#include "server/receiver.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Webhooks : public testing::Test {
 protected:
  Json add(const std::string& url, const Json& events = nullptr) {
    return harness.ask("POST", "/webhooks", {{"url", url}, {"events", events}}).body;
  }

  Json hook() { return harness.get("/webhooks/1"); }

  /// The server goes on working, and each of its steps takes that much of its time.
  [[nodiscard]] bool comes_true(const auto& condition, Duration step = 0s) {
    return eventually([&] {
      harness.pass(step);
      return condition();
    });
  }

  /// Whether an attempt fails at the present time.
  [[nodiscard]] bool fails_now() {
    return comes_true([&] { return hook()["last_failure"]["time"] == in_seconds(harness.now); });
  }

  [[nodiscard]] bool catches_up() {
    return comes_true([&] { return hook()["backlog"] == 0; }, 1s);
  }

  std::vector<Json> received(const char* key) {
    std::vector<Json> found;
    for (const Receiver::Request& request : receiver.requests()) found.push_back(Json::parse(request.body).at(key));
    return found;
  }

  Receiver receiver;
  ServerHarness harness;
};

TEST(WebhookSignature, IsThatOfTheStandardsExample) {
  EXPECT_EQ(webhook_signature("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330,
                              R"({"test": 2432232314})"),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
}

TEST_F(Webhooks, GetTheUsualEventsFromWhenTheyAreAddedSignedAndAsTheApiShowsThem) {
  harness.exit(harness.submit({{"gpus", 1}}), 0);
  const std::string secret = add(receiver.url()).at("secret");
  harness.exit(harness.submit({{"gpus", 1}, {"name", "a \"name\""}}), 3);
  ASSERT_TRUE(catches_up());
  EXPECT_THAT(received("kind"), ElementsAre("job.started", "job.ended"));

  const auto [target, headers, body] = receiver.requests().back();
  EXPECT_EQ(Json::parse(body), harness.get("/events")["events"].back());
  EXPECT_EQ(headers.at("webhook-signature"),
            webhook_signature(secret, headers.at("webhook-id"), std::stoll(headers.at("webhook-timestamp")), body));
}

TEST_F(Webhooks, AFailureIsTriedAgainAfterTwiceAsLongEachTimeAndOrderIsKept) {
  receiver.status = 500;
  add(receiver.url());
  harness.exit(harness.submit({{"gpus", 1}}), 0);
  ASSERT_TRUE(fails_now());
  for (const Duration backoff : {1s, 2s, 4s}) {
    harness.pass(backoff - 1ms);
    EXPECT_GT(harness.server().advance(), 100ms) << "nothing is on its way";
    harness.pass(1ms);
    ASSERT_TRUE(fails_now());
  }
  EXPECT_EQ(hook()["backlog"], 2);
  EXPECT_EQ(hook()["last_failure"]["message"], "it answered with status 500");

  receiver.status = 204;
  ASSERT_TRUE(comes_true([&] { return hook()["failing"] == false; }, 1s));
  ASSERT_TRUE(catches_up());
  EXPECT_THAT(received("id"), ElementsAre(2, 2, 2, 2, 2, 3));
  EXPECT_EQ(receiver.requests()[0].headers["webhook-id"], receiver.requests()[4].headers["webhook-id"]);
}

TEST_F(Webhooks, ARestartLosesNothingAndRepeatsNothingThatWasStored) {
  add(receiver.url(), {"job.submitted"});
  harness.submit({{"gpus", 1}});
  ASSERT_TRUE(catches_up());
  receiver.status = Receiver::no_answer;
  harness.submit({{"gpus", 1}});
  ASSERT_TRUE(comes_true([&] { return receiver.count() == 2; }));
  receiver.status = 200;
  harness.restart();
  ASSERT_TRUE(catches_up());
  EXPECT_THAT(received("job"), ElementsAre(1, 2, 2));
}

TEST_F(Webhooks, EventsAreGivenUpAfterThreeDaysOfFailureAndNotBefore) {
  receiver.status = 503;
  add(receiver.url(), {"job.submitted"});
  harness.submit({{"gpus", 1}});
  ASSERT_TRUE(fails_now());
  harness.pass(71h);
  ASSERT_TRUE(fails_now());
  harness.submit({{"gpus", 1}});
  EXPECT_EQ(hook()["dropped"], 0);
  harness.pass(2h);
  ASSERT_TRUE(fails_now());
  EXPECT_EQ(hook()["dropped"], 1);

  receiver.status = 200;
  harness.pass(5min);
  ASSERT_TRUE(catches_up());
  EXPECT_THAT(received("job"), ElementsAre(1, 1, 1, 2));
}

TEST_F(Webhooks, NoEventIsGivenUpBecauseTheClockWasSetAhead) {
  receiver.status = 503;
  add(receiver.url(), {"job.submitted"});
  harness.submit({{"gpus", 1}});
  ASSERT_TRUE(fails_now());
  harness.boot = "second";
  harness.now += std::chrono::days{400};
  harness.restart();
  ASSERT_TRUE(fails_now());
  EXPECT_EQ(hook()["dropped"], 0);
}

TEST_F(Webhooks, AnEventThatWasNeverTriedIsNeitherPrunedNorGivenUp) {
  add(receiver.url(), {"job.submitted"});
  const http::Request submission{"POST", "/api/v1/jobs", "Bearer secret", R"({"gpus": 1, "command": ["true"]})"};
  harness.offer(submission);
  harness.pass(std::chrono::days{40});
  EXPECT_EQ(harness.get("/events")["events"].at(0)["id"], 1);
  ASSERT_TRUE(catches_up());
  EXPECT_THAT(received("id"), ElementsAre(1));
}

TEST_F(Webhooks, ABurstArrivesInOrderWithFewWritesWhileAnotherHookHangs) {
  Receiver hung;
  hung.status = Receiver::no_answer;
  add(receiver.url(), {"job.ended"});
  add(hung.url(), {"job.ended"});
  harness.submit({{"gpus", 1}, {"array", "1-2000"}, {"on_hold", true}});
  harness.order(1, "cancel");
  const store::Database& database = harness.server().scheduler().store().database();
  const std::int64_t writes = database.integer("SELECT total_changes()");
  ASSERT_TRUE(comes_true([&] { return receiver.count() == 2000; }));
  EXPECT_LT(database.integer("SELECT total_changes()") - writes, 20);
  const std::vector<Json> ids = received("id");
  EXPECT_EQ(std::ranges::adjacent_find(ids, std::greater_equal<>{}), ids.end());

  EXPECT_EQ(harness.get("/webhooks/2")["backlog"], 2000);
  EXPECT_EQ(harness.ask("DELETE", "/webhooks/2").status, 200);
  EXPECT_EQ(harness.get("/webhooks")["webhooks"].size(), 1);
}

TEST_F(Webhooks, ATestSaysHowItWentAndNoRedirectIsFollowed) {
  const auto tested = [&] {
    EXPECT_EQ(harness.ask("POST", "/webhooks/1/test").body["test"]["state"], "pending");
    EXPECT_TRUE(comes_true([&] { return hook()["test"]["state"] != "pending"; }));
    return hook()["test"];
  };
  add(receiver.url());
  receiver.status = 307;
  EXPECT_EQ(tested()["message"], "it answered with status 307, and redirects are not followed");
  receiver.status = 200;
  receiver.never_ends_its_answer = true;
  EXPECT_EQ(tested()["state"], "passed");
  EXPECT_THAT(received("kind"), ElementsAre("test", "test"));
}

TEST_F(Webhooks, SecretsAreSentButNeverShownAgain) {
  const std::string secret = add("http://ada:hunter2@" + receiver.host() + "/in-path?key=in-query").at("secret");
  harness.ask("POST", "/webhooks/1/test");
  ASSERT_TRUE(comes_true([&] { return receiver.count() == 1; }));
  EXPECT_EQ(receiver.requests()[0].target, "/in-path?key=in-query");
  EXPECT_EQ(receiver.requests()[0].headers["Authorization"], "Basic YWRhOmh1bnRlcjI=");

  const auto holds_no_secret = AllOf(Not(HasSubstr(secret)), Not(HasSubstr("hunter2")), Not(HasSubstr("in-query")));
  EXPECT_THAT(harness.get("/webhooks").dump(), AllOf(holds_no_secret, HasSubstr("/in-path")));
  EXPECT_THAT(harness.ask("DELETE", "/webhooks/1").body.dump(), holds_no_secret);
  const Json audit = harness.get("/audit?action=webhook")["entries"];
  EXPECT_EQ(audit.size(), 3);
  EXPECT_THAT(audit.dump(), AllOf(holds_no_secret, Not(HasSubstr("in-path")), HasSubstr(receiver.host())));
}

TEST_F(Webhooks, WhatCannotBeOneIsRefusedWithItsCause) {
  const std::string& host = receiver.host();
  EXPECT_THAT(add("ftp://" + host).dump(), HasSubstr("url: it must begin with https://"));
  EXPECT_THAT(add("file://" + harness.folder / "file").dump(), HasSubstr("url: it must begin with https://"));
  EXPECT_THAT(add(receiver.url() + "\r\nX: 1").dump(), HasSubstr("not printable"));
  EXPECT_THAT(add("http://" + host + "000000/?hunter2").dump(), AllOf(HasSubstr("Port"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(add(receiver.url() + std::string(2048, 'a')).dump(), HasSubstr("2048 bytes"));
  EXPECT_THAT(add(receiver.url(), {"job.endd"}).dump(), HasSubstr("did you mean 'job.ended'?"));
  EXPECT_THAT(add(receiver.url(), Json::array()).dump(), HasSubstr("at least one"));
  EXPECT_EQ(harness.ask_with(harness.token_for("lin"), "POST", "/webhooks", {{"url", receiver.url()}}).status, 403);
  EXPECT_EQ(harness.ask("GET", "/webhooks/1").status, 404);
  for (int count = 0; count < 32; ++count) add(receiver.url());
  EXPECT_THAT(add(receiver.url()).dump(), HasSubstr("limited to 32 webhooks"));
}

}  // namespace
}  // namespace allot::server
