#include "server/api/fields.hpp"

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

TEST(AQuery, HasAPlusForASpaceAndAPathDoesNot) {
  ServerHarness harness{"teams: {my team: {}, my+team: {}}"};
  harness.submit({{"team", "my team"}, {"gpus", 1}});
  harness.submit({{"team", "my+team"}, {"gpus", 1}});
  EXPECT_EQ(harness.get("/jobs?team=my+team")["jobs"][0]["id"], 1);
  EXPECT_EQ(harness.get("/jobs?team=my%2Bteam")["jobs"][0]["id"], 2);
  EXPECT_THAT(http::parse_target("/a+b").segments, testing::ElementsAre("a+b"));
}

TEST(AKeyGivenTwice, IsRefusedAtAnyDepthAndInAQuery) {
  ServerHarness harness;
  const auto answer = [&](const char* method, const char* target, const char* body) {
    return harness.offer({method, target, "Bearer secret", body}).value().body;
  };
  using testing::HasSubstr;
  EXPECT_THAT(answer("POST", "/api/v1/jobs", R"({"gpus": 1, "command": ["true"], "gp\u0075s": 8})"),
              HasSubstr("gives 'gpus' twice"));
  EXPECT_THAT(answer("POST", "/api/v1/jobs", R"({"gpus": 1, "command": ["true"], "environment": {"A": "", "A": "1"}})"),
              HasSubstr("gives 'A' twice"));
  EXPECT_THAT(answer("POST", "/api/v1/tokens", R"({"role": null, "role": "member"})"), HasSubstr("gives 'role' twice"));
  EXPECT_THAT(answer("GET", "/api/v1/jobs?state=running&state=waiting", ""), HasSubstr("gives 'state' twice"));
  EXPECT_EQ(harness.submit({{"gpus", 1}, {"environment", {{"gpus", "the same key, in another object"}}}}), 1);
}

TEST(ANumberInABody, IsReadAsItWasWritten) {
  const Fields fields =
      Fields::of_body(R"({"words": [3.10, 1e-3, 18446744073709551616], "count": 1e3})", {"words", "count"});
  EXPECT_THAT(fields.list("words"), testing::ElementsAre("3.10", "1e-3", "18446744073709551616"));
  EXPECT_EQ(fields.integer("count", 0, 5000), 1000);
}

}  // namespace
}  // namespace allot::server
