#include <gmock/gmock.h>

#include "server/office.hpp"

namespace allot::server {
namespace {

using testing::HasSubstr;

/// A test cannot change the machine's accounts, so it changes the tokens instead.
class ATokenOfAnAccount : public testing::Test {
 protected:
  void change(const std::string& columns) {
    office.server().scheduler().store().database().execute("UPDATE tokens SET " + columns);
  }
  Answered use() { return office.ask_with(token, "GET", "/me"); }

  Office office;
  std::string token = office.token_for("nobody");
};

TEST_F(ATokenOfAnAccount, FailsWhileThatIsGoneAndSoDoesItsSession) {
  const std::string key = office.ask_with(token, "POST", "/session").body.at("key");
  change("user = 'has-left'");
  office.restart();
  EXPECT_THAT(use().error(), HasSubstr("an account, has-left, that the server's machine no longer has"));
  EXPECT_EQ(office.offer({.method = "GET", .target = "/api/v1/me", .headers = {{"allot-page", key}}})->status,
            http::Status::unauthorized);
  change("user = 'nobody'");
  EXPECT_EQ(use().status, 200);
}

TEST_F(ATokenOfAnAccount, DoesNotPassToANewAccountOfTheSameName) {
  change("user = 'daemon'");
  office.restart();
  EXPECT_EQ(use().status, 401);
}

TEST_F(ATokenOfAnAccount, ThatIsOlderThanItEndsWithItToo) {
  change("account = NULL");
  office.restart();
  EXPECT_EQ(use().status, 200);
  change("user = 'has-left'");
  EXPECT_EQ(use().status, 401);
}

TEST(ATokenOfANameWithoutAnAccount, GoesOnWorking) {
  Office office;
  const std::string token = office.token_for("a-monitor");
  office.restart();
  EXPECT_EQ(office.ask_with(token, "GET", "/me").status, 200);
}

TEST(ASessionFromTheSocket, EndsWhenItsUsersIdIsNobodysOrAnothers) {
  for (const char* id : {"61234", "0"}) {
    Office office;
    const http::Request login{.method = "POST", .target = "/api/v1/session", .peer = {.user = 1}};
    const std::string key = Json::parse(office.offer(login)->body).at("key");
    const http::Request request{.method = "GET", .target = "/api/v1/me", .headers = {{"allot-page", key}}};
    EXPECT_EQ(office.offer(request)->status, http::Status::ok);
    office.server().scheduler().store().database().execute("UPDATE sessions SET unix_user = ?", {id});
    EXPECT_THAT(office.offer(request)->body, HasSubstr("has been removed"));
  }
}

}  // namespace
}  // namespace allot::server
