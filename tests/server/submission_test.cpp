#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using http::Status;
using testing::HasSubstr;

http::Request submission(const std::string& key, const std::string& more = "", const std::string& token = "secret") {
  return {.method = "POST",
          .target = "/api/v1/jobs",
          .authorization = "Bearer " + token,
          .body = R"({"gpus": 8, "command": ["true"])" + more + '}',
          .headers = {{"idempotency-key", key}}};
}

int id_in(const http::Response& response) { return Json::parse(response.body).value("id", 0); }

std::vector<http::Response> at_once(ServerHarness& harness, const std::vector<http::Request>& requests) {
  std::vector<const http::Request*> pointers;
  pointers.reserve(requests.size());
  for (const http::Request& request : requests) pointers.push_back(&request);
  std::vector<http::Response> responses;
  for (const Answer& answer : harness.server().api().change(pointers)) responses.push_back(answer.value());
  harness.pass({});
  return responses;
}

TEST(IdempotencyKey, MakesOneJobHoweverOftenItComes) {
  ServerHarness harness;
  EXPECT_EQ(id_in(*harness.offer(submission("a"))), 1);
  harness.restart();
  const http::Response again = *harness.offer(submission("a", R"(, "environment": {"SHLVL": "2"})"));
  EXPECT_EQ(again.status, Status::created);
  EXPECT_EQ(id_in(again), 1);
  EXPECT_EQ(again.headers.at("Idempotent-Replayed"), "true");
  EXPECT_EQ(id_in(*harness.offer(submission("b"))), 2);
  EXPECT_EQ(id_in(*harness.offer(submission("a", "", harness.token_for("lin")))), 3);
}

TEST(IdempotencyKey, IsRefusedForAnotherRequestAndIsNotUsedUpByARefusal) {
  ServerHarness harness;
  EXPECT_EQ(harness.offer(submission("a", R"(, "team": "none")"))->status, Status::bad_request);
  EXPECT_EQ(harness.offer(submission("a", R"(, "dry_run": true)"))->status, Status::ok);
  EXPECT_EQ(id_in(*harness.offer(submission("a"))), 1);
  const http::Response other = *harness.offer(submission("a", R"(, "priority": 3)"));
  EXPECT_EQ(other.status, Status::unprocessable);
  EXPECT_THAT(other.body, HasSubstr("made job 1"));
}

TEST(ChangesThatShareAWrite, AreEachAnsweredForThemselves) {
  ServerHarness harness;
  const auto answers = at_once(harness, {submission("a"), submission("b", R"(, "nodes": 3)"),
                                         submission("c", "", "wrong"), submission("a"), submission("d")});
  EXPECT_EQ(id_in(answers[0]), 1);
  EXPECT_EQ(answers[1].status, Status::bad_request);
  EXPECT_EQ(answers[2].status, Status::unauthorized);
  EXPECT_EQ(id_in(answers[3]), 1);
  EXPECT_EQ(id_in(answers[4]), 2);
  harness.restart();
  EXPECT_EQ(harness.get("/jobs")["jobs"].size(), 2);
}

TEST(ChangesThatShareAWrite, AreAllRefusedAndUndoneIfItFails) {
  ServerHarness harness;
  store::Database& database = harness.server().scheduler().store().database();
  database.execute_script(
      "CREATE TRIGGER full BEFORE INSERT ON jobs WHEN new.id = 2 BEGIN SELECT RAISE(ROLLBACK, 'disk is full'); END");
  for (const http::Response& answer :
       at_once(harness, {submission("a"), submission("a"), submission("b"), submission("c")})) {
    EXPECT_EQ(answer.status, Status::unavailable);
    EXPECT_THAT(answer.body, HasSubstr("disk is full"));
  }
  EXPECT_TRUE(harness.backend.launches.empty());
  EXPECT_TRUE(harness.get("/events")["events"].empty());
  EXPECT_EQ(harness.get("/nodes")["nodes"][0]["free"], 8);
  EXPECT_EQ(id_in(*harness.offer(submission("b"))), 1);
}

TEST(WaitingJobs, AreLimitedForEachUser) {
  ServerHarness harness;
  harness.settings.access.max_waiting_per_user = 3;
  harness.restart();
  harness.submit({{"gpus", 8}, {"array", "1-3"}});
  const http::Response refused = *harness.offer(submission("a", R"(, "array": "1-2")"));
  EXPECT_EQ(refused.status, Status::too_many_requests);
  EXPECT_THAT(refused.body, HasSubstr("limited to 3 waiting jobs, and ada has 2"));
  harness.submit({{"gpus", 8}});
  EXPECT_EQ(harness.offer(submission("b", "", harness.token_for("lin")))->status, Status::created);
  EXPECT_EQ(harness.offer(submission("c"))->status, Status::too_many_requests);
  harness.order(2, "cancel");
  EXPECT_EQ(harness.offer(submission("c"))->status, Status::created);
}

TEST(AStartThatIsRefused, PutsEvenAJobThatIsNotResumableBackInTheQueue) {
  ServerHarness harness;
  harness.offer(submission("a", R"(, "resumable": false)"));
  harness.backend.taken.gpus = 1_gpus;
  harness.pass({});
  EXPECT_EQ(harness.state(1), "waiting");
  harness.backend.taken = {};
  harness.restart();
  EXPECT_EQ(harness.state(1), "running");
  EXPECT_EQ(harness.backend.launches.size(), 1);
}

}  // namespace
}  // namespace allot::server
