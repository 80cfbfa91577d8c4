#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::StartsWith;

std::vector<std::string> job_history(ServerHarness& harness) {
  std::vector<std::string> lines;
  const Json events = harness.get("/events")["events"];
  for (const Json& event : events) lines.push_back(event.value("kind", "") + ' ' + event["job"].dump());
  return lines;
}

TEST(Events, TellEachStepOfAJobOnce) {
  ServerHarness harness{"teams: {a: {}, b: {guarantee: 8}}"};
  harness.submit({{"team", "a"}, {"gpus", 8}});
  harness.submit({{"team", "b"}, {"gpus", 8}});
  harness.submit({{"team", "b"}, {"gpus", 8}, {"after", {2}}});
  harness.pass(10min);
  harness.exit(1, 143);
  harness.restart();
  harness.order(2, "cancel");
  harness.order(2, "cancel");
  harness.exit(2, 143);
  EXPECT_THAT(job_history(harness), ElementsAre("job.submitted 1", "job.started 1", "job.submitted 2",
                                                "job.submitted 3", "job.stopped 1", "job.requeued 1", "job.started 2",
                                                "job.stopped 2", "job.ended 2", "job.ended 3", "job.started 1"));
  EXPECT_EQ(harness.get("/events?after=4&limit=1")["events"][0]["details"],
            Json::parse(R"({"label": "1", "name": null, "gpus": 8, "run": 1, "outcome": "reclaimed", "for": 2})"));
}

TEST(Events, AreWaitedFor) {
  ServerHarness harness;
  const http::Request request{"GET", "/api/v1/events?wait=30", "Bearer secret"};
  EXPECT_FALSE(harness.offer(request).has_value());
  harness.submit({{"gpus", 1}});
  EXPECT_TRUE(harness.offer(request).has_value());
}

TEST(EventStream, BeginsNowOrWhereItsClientLeftOff) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}});
  http::Request request{.method = "GET",
                        .target = "/api/v1/events",
                        .authorization = "Bearer secret",
                        .headers = {{"accept", "text/event-stream"}}};
  const http::Response first = *harness.offer(request);
  EXPECT_EQ(first.body, ":\n\n");
  request.target = first.continues_at;
  EXPECT_FALSE(harness.offer(request).has_value());
  harness.exit(1, 0);
  EXPECT_THAT(harness.offer(request)->body, testing::MatchesRegex("id: 3\nevent: job.ended\ndata: \\{[^\n]*\\}\n\n"));
  request.headers["last-event-id"] = "1";
  EXPECT_THAT(harness.offer(request)->body, StartsWith("id: 2\nevent: job.started\n"));
}

}  // namespace
}  // namespace allot::server
