#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using http::Status;
using testing::HasSubstr;

TEST(Routes, NoneFailsOnABodyOrSubjectThatMakesNoSense) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}});
  for (const Route& route : all_routes()) {
    for (const char* subject : {"1", "gpu-1", "%ff%00", "99999999999999999999", "1_", "-1"}) {
      std::string path{route.path};
      if (const std::size_t open = path.find('{'); open != std::string::npos)
        path.replace(open, path.find('}') - open + 1, subject);
      for (const char* body :
           {"", "{", "[]", "null", "\xff", R"({"gpus": 1e999})", R"({"version": {}, "priority": []})"}) {
        EXPECT_LT(harness.offer({std::string{route.method}, path, "Bearer secret", body})->status,
                  Status::internal_error)
            << path << ' ' << body;
      }
    }
  }
}

TEST(Routes, WhatDoesNotExistIsNamed) {
  ServerHarness harness;
  EXPECT_EQ(harness.ask("GET", "/nothing").status, 404);
  EXPECT_EQ(harness.ask("DELETE", "/jobs").status, 405);
  EXPECT_THAT(harness.ask("GET", "/jobs/7").error(), HasSubstr("no job 7"));
  EXPECT_THAT(harness.ask("POST", "/nodes/gpu1/drain").error(), HasSubstr("did you mean 'gpu-1'?"));
}

TEST(Routes, ABadSubmissionIsRefusedWithItsCause) {
  ServerHarness harness;
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"gpus": 1})", "command: "},
      {R"({"gpus": 1, "command": "true"})", "command: expected a list"},
      {R"({"gpus": 1, "command": ["a\u0000b"]})", "zero byte"},
      {R"({"command": ["true"]})", "gpus: "},
      {R"({"gpus": -1, "command": ["true"]})", "gpus: "},
      {R"({"gpus": 9, "command": ["true"]})", "9 GPUs"},
      {R"({"gpus": 1, "command": ["true"], "team": "defalt"})", "'default'"},
      {R"({"gpus": 1, "command": ["true"], "min_runtim": 5})", "did you mean 'min_runtime'?"},
      {R"({"gpus": 1, "command": ["true"], "user": "root"})", "unknown key 'user'"},
      {R"({"gpus": 1, "command": ["true"], "name": "\u001b[2J"})", "name: "},
      {R"({"gpus": 1, "command": ["true"], "directory": "here"})", "absolute"},
      {R"({"gpus": 1, "command": ["true"], "environment": {"A=B": ""}})", "'A=B'"},
      {R"({"gpus": 1, "command": ["true"], "mail": "-oQ/tmp"})", "not one mail address"},
      {R"({"gpus": 1, "command": ["true"], "mail": "a@example.org\nBcc: b@example.org"})", "not one mail address"},
      {R"({"gpus": 1, "command": ["true"], "after": [5]})", "after: there is no job 5"},
      {std::string(100'000, '['), "depth of 8"}};
  for (const auto& [body, cause] : cases) {
    const http::Response response = harness.offer({"POST", "/api/v1/jobs", "Bearer secret", body}).value();
    EXPECT_EQ(response.status, Status::bad_request) << cause;
    EXPECT_THAT(response.body, HasSubstr(cause));
  }
  EXPECT_EQ(harness.ask("POST", "/jobs?dry_run=true", {{"gpus", 1}, {"command", Json::array({"true"})}}).status, 400);
  EXPECT_TRUE(harness.get("/jobs")["jobs"].empty());
}

TEST(Routes, AListComesInPages) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}, {"array", "1-3"}});
  EXPECT_EQ(harness.get("/jobs?limit=2")["next_after"], 2);
  const Json last = harness.get("/jobs?limit=2&after=2");
  EXPECT_EQ(last["jobs"][0]["label"], "1_3");
  EXPECT_EQ(last["next_after"], nullptr);
}

TEST(Routes, APageOfJobsEndsEarlyWhenTheirCommandsAreLarge) {
  ServerHarness harness;
  const std::string large(3'000'000, 'x');
  harness.submit({{"gpus", 8}, {"array", "1-20"}, {"environment", {{"SHARED", large}}}});
  harness.submit({{"gpus", 8}, {"array", "1-3"}, {"command", {"echo", large}}});
  EXPECT_EQ(harness.get("/jobs")["next_after"], 22);
  EXPECT_EQ(harness.get("/jobs?after=22")["next_after"], nullptr);
}

TEST(Routes, AnArraysResultIsPutOffUntilAllHaveEndedAndIsItsFailure) {
  ServerHarness harness;
  harness.submit({{"gpus", 1}, {"array", "0-2"}});
  http::Request request{"GET", "/api/v1/jobs/1/result?wait=30", "Bearer secret"};
  harness.exit(1, 0);
  harness.exit(2, 4);
  EXPECT_FALSE(harness.offer(request).has_value());
  request.waited = 30s;
  EXPECT_TRUE(harness.offer(request).has_value());
  harness.exit(3, 0);
  EXPECT_EQ(harness.get("/jobs/1/result?wait=30")["exit_code"], 4);
}

}  // namespace
}  // namespace allot::server
