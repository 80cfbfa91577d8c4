#include <map>
#include <string>

#include <gmock/gmock.h>

#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Headers = std::map<std::string, std::string>;

/// Sends what the dashboard sends.
struct Browser {
  ServerHarness& harness;
  Headers headers{{"host", "gpu.example:7468"}, {"origin", "http://gpu.example:7468"}};
  http::Peer peer{.address = "10.0.0.7"};

  Answered ask(const std::string& method, const std::string& path, const Json& body = Json::object(),
               const std::string& authorization = "") {
    const http::Response response =
        harness.offer({method, "/api/v1" + path, authorization, body.dump(), headers, peer}).value();
    EXPECT_FALSE(response.headers.contains("Set-Cookie"));
    return {static_cast<int>(response.status), Json::parse(response.body)};
  }

  Answered log_in(const std::string& token) {
    Answered answer = ask("POST", "/session", Json::object(), "Bearer " + token);
    if (answer.status != 201) return answer;
    headers["allot-page"] = answer.body.at("key");
    return answer;
  }

  Answered submit() { return ask("POST", "/jobs", {{"gpus", 1}, {"command", Json::array({"true"})}}); }
  Json user() { return ask("GET", "/session").body.at("user"); }
};

std::string code_of(const Answered& link) {
  const std::string path = link.body.at("path");
  return path.substr(path.find('=') + 1);
}

TEST(Login, ATokenBecomesAKeyThatOutlivesARestart) {
  ServerHarness harness;
  Browser browser{harness};
  EXPECT_EQ(browser.user(), nullptr);
  EXPECT_EQ(browser.log_in("wrong").status, 401);
  const std::string token = harness.token_for("lin");
  ASSERT_EQ(browser.log_in(token).status, 201);
  EXPECT_NE(browser.headers.at("allot-page"), token);
  EXPECT_EQ(browser.user(), "lin");
  EXPECT_EQ(browser.submit().body.at("user"), "lin");
  EXPECT_EQ(harness.get("/audit").at("entries").back().at("via"), "page, by token 1");
  harness.restart();
  EXPECT_EQ(browser.user(), "lin");
}

TEST(Login, ACookieIsWorthNothingOnAnyRoute) {
  ServerHarness harness;
  Browser owner{harness};
  const std::string key = owner.log_in("secret").body.at("key");
  Browser notebook{harness, {{"cookie", "allot_session=" + key}}};
  EXPECT_EQ(notebook.user(), nullptr);
  for (const Route& route : all_routes()) {
    const http::Request request{
        std::string{route.method}, std::string{route.path}, "", "", notebook.headers, notebook.peer};
    EXPECT_EQ(harness.offer(request).value().status, http::Status::unauthorized) << route.method << ' ' << route.path;
  }
}

TEST(Login, ASessionEndsAtLogoutWithItsTokenOrInAWeek) {
  ServerHarness harness;
  Browser leaves{harness};
  Browser revoked{harness};
  Browser expires{harness};
  Browser owner{harness};
  Browser stays{harness};
  revoked.log_in(harness.token_for("lin"));
  const std::string token = harness.token_for("lin");
  leaves.log_in(token);
  stays.log_in(token);
  expires.log_in(harness.ask("POST", "/tokens", {{"user", "lin"}, {"for", "1h"}}).body.at("token"));
  EXPECT_EQ(expires.ask("GET", "/session").body.at("expires"), 1'800'003'600);
  owner.log_in("secret");

  EXPECT_EQ(leaves.ask("DELETE", "/session").status, 200);
  harness.ask("DELETE", "/tokens/1");
  harness.pass(1h);
  EXPECT_EQ(owner.user(), "ada");
  harness.settings.access.admin_token = "another";
  harness.restart();
  for (Browser* browser : {&leaves, &revoked, &expires, &owner}) EXPECT_EQ(browser->ask("GET", "/me").status, 401);
  EXPECT_THAT(revoked.ask("GET", "/session").body.at("reason").get<std::string>(), HasSubstr("was revoked"));
  EXPECT_EQ(stays.user(), "lin");
  harness.pass(167h);
  EXPECT_EQ(stays.user(), nullptr);
}

TEST(Login, ASessionIsWorthNoMoreThanItsToken) {
  ServerHarness harness;
  Browser reader{harness};
  reader.log_in(harness.token_for("lin", "read-only"));
  EXPECT_EQ(reader.submit().status, 403);

  Browser owner{harness};
  owner.log_in("secret");
  for (const char* path : {"/tokens", "/login-links", "/session"}) EXPECT_EQ(owner.ask("POST", path).status, 403);
}

TEST(Login, AChangeNeedsTheKeyAndTheDashboardsOwnOrigin) {
  ServerHarness harness;
  Browser browser{harness};
  browser.log_in("secret");
  const auto status_with = [&](Headers changed) {
    Browser other = browser;
    changed.merge(other.headers);
    other.headers = changed;
    return other.submit().status;
  };
  EXPECT_EQ(status_with({{"allot-page", ""}}), 401);
  EXPECT_EQ(status_with({{"allot-page", "1"}}), 401);
  for (const char* origin : {"http://gpu.example:8888", "http://gpu.example:7468.evil.example", "null"}) {
    EXPECT_EQ(status_with({{"origin", origin}}), 403) << origin;
  }
  for (const char* site : {"same-site", "cross-site"}) EXPECT_EQ(status_with({{"sec-fetch-site", site}}), 403) << site;
  EXPECT_EQ(harness.get("/jobs").at("jobs"), Json::array());
  // A proxy has changed the host, and the browser vouches for the origin.
  EXPECT_EQ(status_with({{"host", "127.0.0.1"}, {"sec-fetch-site", "same-origin"}}), 201);
}

TEST(Login, AnotherSiteCannotLogABrowserIn) {
  ServerHarness harness;
  Browser other_site{harness};
  other_site.headers["origin"] = "http://evil.example";
  EXPECT_EQ(other_site.log_in("secret").status, 403);
}

TEST(Login, AnotherSiteCannotUseTheProxyOrATunnelToTheSocket) {
  ServerHarness harness;
  harness.settings.access.proxies.trusted = {ProxyAddress::parse("10.0.0.7")};
  harness.restart();
  Browser signed_on{harness};
  signed_on.headers.insert({{"x-forwarded-user", "lin"}, {"content-type", "application/json"}});
  EXPECT_EQ(signed_on.ask("GET", "/session").body, (Json{{"user", "lin"}, {"expires", nullptr}}));
  EXPECT_EQ(signed_on.ask("POST", "/login-links").status, 400);
  Browser tunnelled{.harness = harness, .peer = {.user = harness.settings.access.own_id}};
  for (Browser* browser : {&signed_on, &tunnelled}) {
    EXPECT_EQ(browser->submit().status, 201);
    browser->headers["sec-fetch-site"] = "cross-site";
    EXPECT_EQ(browser->submit().status, 403);
  }
}

TEST(Login, ALinkLogsItsMakerInOnceAndDoesNothingElse) {
  ServerHarness harness;
  Browser terminal{.harness = harness, .headers = {}, .peer = {.user = harness.settings.access.own_id}};
  const std::string code = code_of(terminal.ask("POST", "/login-links"));
  EXPECT_EQ(harness.ask_with(code, "GET", "/me").status, 401);
  EXPECT_EQ(harness.ask_with(code, "POST", "/login-links").status, 401);
  Browser as_a_key{harness, {{"allot-page", code}}};
  EXPECT_EQ(as_a_key.user(), nullptr);

  Browser browser{harness};
  ASSERT_EQ(browser.log_in(code).status, 201);
  EXPECT_EQ(browser.ask("GET", "/me").body.at("role"), "administrator");
  EXPECT_THAT(Browser{harness}.log_in(code).error(), HasSubstr("has been used"));

  const std::string late = code_of(terminal.ask("POST", "/login-links"));
  harness.pass(10min);
  EXPECT_EQ(Browser{harness}.log_in(late).status, 401);
}

TEST(Login, ALinkThatATokenMadeEndsWithTheToken) {
  ServerHarness harness;
  Browser browser{harness};
  browser.log_in(code_of(harness.ask_with(harness.token_for("lin", "read-only"), "POST", "/login-links")));
  EXPECT_EQ(browser.ask("GET", "/me").body.at("role"), "read-only");
  harness.ask("DELETE", "/tokens/1");
  EXPECT_EQ(browser.user(), nullptr);
}

TEST(Login, OneTokenCannotFillTheDatabaseOrEndOthersSessions) {
  ServerHarness harness;
  Browser bystander{harness};
  bystander.log_in("secret");
  const std::string token = harness.token_for("lin");
  Browser first{harness};
  first.log_in(token);
  for (int more = 0; more < 99; ++more) Browser{harness}.log_in(token);
  EXPECT_EQ(first.user(), "lin");
  Browser{harness}.log_in(token);
  EXPECT_EQ(first.user(), nullptr);
  EXPECT_EQ(bystander.user(), "ada");
}

TEST(StaticFiles, AnyoneGetsThemUnderAStrictPolicyAndOnlyOnce) {
  ServerHarness harness;
  for (const char* path : {"/", "/page.js", "/page.css", "/favicon.svg"}) {
    const http::Response file = harness.offer({"GET", path}).value();
    EXPECT_EQ(file.status, http::Status::ok) << path;
    EXPECT_THAT(file.headers.at("Content-Security-Policy"),
                AllOf(HasSubstr("default-src 'none'"), HasSubstr("frame-ancestors 'none'"), Not(HasSubstr("unsafe"))));
    const http::Response again =
        harness.offer({"GET", path, "", "", {{"if-none-match", file.headers.at("ETag")}}}).value();
    EXPECT_EQ(again.status, http::Status::not_modified);
    EXPECT_EQ(again.body, "");
  }
  EXPECT_THAT(harness.offer({"GET", "/"})->body, HasSubstr(R"(<div id="app">)"));
  EXPECT_EQ(harness.offer({"GET", "/index.html"})->status, http::Status::unauthorized);
}

}  // namespace
}  // namespace allot::server
