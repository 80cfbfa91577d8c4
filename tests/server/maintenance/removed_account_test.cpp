#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using testing::HasSubstr;

/// A test cannot change the machine's accounts, so it changes the tokens instead.
class ATokenOfAnAccount : public testing::Test {
 protected:
  void change(const std::string& columns) {
    harness.server().scheduler().store().database().execute("UPDATE tokens SET " + columns);
  }
  Answered use() { return harness.ask_with(token, "GET", "/me"); }

  ServerHarness harness;
  std::string token = harness.token_for("nobody");
};

TEST_F(ATokenOfAnAccount, FailsWhileThatIsGoneAndSoDoesItsSession) {
  const std::string key = harness.ask_with(token, "POST", "/session").body.at("key");
  change("user = 'has-left'");
  harness.restart();
  EXPECT_THAT(use().error(), HasSubstr("an account, has-left, that the server's machine no longer has"));
  EXPECT_EQ(harness.offer({.method = "GET", .target = "/api/v1/me", .headers = {{"allot-page", key}}})->status,
            http::Status::unauthorized);
  change("user = 'nobody'");
  EXPECT_EQ(use().status, 200);
}

TEST_F(ATokenOfAnAccount, DoesNotPassToANewAccountOfTheSameName) {
  change("user = 'daemon'");
  harness.restart();
  EXPECT_EQ(use().status, 401);
}

TEST_F(ATokenOfAnAccount, ThatIsOlderThanItEndsWithItToo) {
  change("account = NULL");
  harness.restart();
  EXPECT_EQ(use().status, 200);
  change("user = 'has-left'");
  EXPECT_EQ(use().status, 401);
}

TEST(ATokenOfANameWithoutAnAccount, GoesOnWorking) {
  ServerHarness harness;
  const std::string token = harness.token_for("a-monitor");
  harness.restart();
  EXPECT_EQ(harness.ask_with(token, "GET", "/me").status, 200);
}

TEST(ASessionFromTheSocket, EndsWhenItsUsersIdIsNobodysOrAnothers) {
  for (const char* id : {"61234", "0"}) {
    ServerHarness harness;
    const http::Request login{.method = "POST", .target = "/api/v1/session", .peer = {.user = 1}};
    const std::string key = Json::parse(harness.offer(login)->body).at("key");
    const http::Request request{.method = "GET", .target = "/api/v1/me", .headers = {{"allot-page", key}}};
    EXPECT_EQ(harness.offer(request)->status, http::Status::ok);
    harness.server().scheduler().store().database().execute("UPDATE sessions SET unix_user = ?", {id});
    EXPECT_THAT(harness.offer(request)->body, HasSubstr("has been removed"));
  }
}

}  // namespace
}  // namespace allot::server
