#include <gmock/gmock.h>
#include <grp.h>

#include "os/accounts.hpp"
#include "os/files.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Headers = std::map<std::string, std::string>;

const Json job{{"gpus", 1}, {"command", Json::array({"true"})}};

Answered ask_from(ServerHarness& harness, const http::Peer& peer, const std::string& method, const std::string& path,
                  const Json& body = Json::object(), Headers headers = {}) {
  headers.emplace("content-type", "application/json");
  const http::Response response = harness
                                      .offer({.method = method,
                                              .target = "/api/v1" + path,
                                              .authorization = headers["authorization"],
                                              .body = body.dump(),
                                              .headers = headers,
                                              .peer = peer})
                                      .value();
  harness.pass(0s);
  return {.status = static_cast<int>(response.status), .body = Json::parse(response.body)};
}

http::Peer nobody() { return {.user = os::account_named("nobody").value().id}; }

void become_root(ServerHarness& harness, const std::string& shared_account = "") {
  harness.settings.access = {
      .admin_token = "secret", .own_user = "root", .own_id = 0, .shared_account = shared_account};
  harness.restart();
}

TEST(Socket, KnowsItsCallersByTheKernelsWord) {
  ServerHarness harness;
  const Json me = ask_from(harness, nobody(), "GET", "/me").body;
  EXPECT_EQ(
      me, Json::parse(R"({"user": "nobody", "role": "member", "via": "socket", "teams": ["default"], "manages": []})"));
  EXPECT_EQ(ask_from(harness, {.user = 0}, "GET", "/me").body["role"], "administrator");
  EXPECT_EQ(ask_from(harness, {.user = harness.settings.access.own_id}, "GET", "/me").body["role"], "administrator");
  EXPECT_EQ(ask_from(harness, {.user = 61'234}, "GET", "/me").body["user"], "61234");
  EXPECT_EQ(ask_from(harness, {.address = "127.0.0.1"}, "GET", "/me").status, 401);
  EXPECT_EQ(ask_from(harness, {.user = 0}, "GET", "/me", {}, {{"authorization", "Bearer wrong"}}).status, 401);
}

TEST(Groups, OfUnixStandForTheirMembersInEveryList) {
  const std::string group = "group:" + std::string{::getgrgid(os::account_named("nobody")->group)->gr_name};
  const auto me_under = [&](const std::string& policy) {
    ServerHarness harness{policy};
    return ask_from(harness, nobody(), "GET", "/me").body;
  };
  EXPECT_EQ(me_under("administrators: [" + group + "]\nteams: {a: {}}")["role"], "administrator");
  EXPECT_EQ(me_under("read_only: [" + group + "]\nteams: {a: {}}")["role"], "read-only");
  EXPECT_EQ(me_under("teams: {a: {managers: [" + group + "]}}")["manages"], Json::array({"a"}));

  ServerHarness harness{"teams: {a: {members: [" + group + "]}, b: {members: [group:root, group:no-such-group]}}"};
  EXPECT_EQ(ask_from(harness, nobody(), "POST", "/jobs", job).body["team"], "a");
  Json elsewhere = job;
  elsewhere["team"] = "b";
  EXPECT_THAT(ask_from(harness, nobody(), "POST", "/jobs", elsewhere).error(),
              HasSubstr("nobody is not a member of team b"));
}

TEST(Token, IsStoredOnlyAsAHashAndOutlastsARestart) {
  ServerHarness harness;
  const std::string token = harness.token_for("lin");
  harness.restart();
  EXPECT_EQ(harness.ask_with(token, "GET", "/me").body["user"], "lin");
  for (const char* file : {"allot.db", "allot.db-wal"}) {
    EXPECT_THAT(os::read_file(harness.folder / file).value(), testing::Not(HasSubstr(token.substr(6))));
  }
  EXPECT_THAT(harness.get("/tokens").dump() + harness.get("/audit").dump(), testing::Not(HasSubstr(token)));
}

TEST(Token, EndsWhenItExpiresOrIsRevoked) {
  ServerHarness harness;
  const std::string brief = harness.ask("POST", "/tokens", {{"user", "lin"}, {"for", "1h"}}).body["token"];
  const std::string revoked = harness.token_for("lin");
  harness.pass(1h - 1ms);
  EXPECT_EQ(harness.ask_with(brief, "DELETE", "/tokens/2").status, 200);
  EXPECT_THAT(harness.ask_with(revoked, "GET", "/me").error(), HasSubstr("was revoked"));
  harness.pass(1ms);
  EXPECT_THAT(harness.ask_with(brief, "GET", "/me").error(), HasSubstr("expired"));
  EXPECT_EQ(harness.get("/tokens")["tokens"][0]["state"], "expired");
  EXPECT_EQ(harness.get("/tokens")["tokens"][1]["state"], "revoked");
}

TEST(Token, IsNeverWorthMoreThanItsMakerIsNow) {
  ServerHarness harness{"administrators: [nobody]\nteams: {a: {}}"};
  const auto make = [&](const Json& body) { return ask_from(harness, nobody(), "POST", "/tokens", body); };
  const std::string modest = make(Json::object()).body["token"];
  const std::string mighty = make({{"role", "administrator"}}).body["token"];
  EXPECT_EQ(harness.ask_with(modest, "GET", "/me").body["role"], "member");
  EXPECT_EQ(harness.ask_with(mighty, "GET", "/me").body["role"], "administrator");
  EXPECT_THAT(make({{"user", "lin"}, {"role", "read-only"}}).error(), HasSubstr("only the server's owner"));
  harness.token_for("lin");

  harness.ask("PUT", "/policy", {{"text", "teams: {a: {}}"}});
  EXPECT_EQ(harness.ask_with(mighty, "GET", "/me").body["role"], "member");
  EXPECT_EQ(make({{"role", "administrator"}}).status, 403);

  EXPECT_EQ(ask_from(harness, nobody(), "GET", "/tokens").body["tokens"].size(), 2);
}

class Proxy : public testing::Test {
 protected:
  Proxy() {
    harness.settings.access.proxies.trusted = {ProxyAddress::parse("192.0.2.0/25"), ProxyAddress::parse("user:nobody")};
    harness.restart();
  }

  Answered me_from(const http::Peer& peer, const Headers& headers) {
    return ask_from(harness, peer, "GET", "/me", {}, headers);
  }

  ServerHarness harness{"teams: {a: {members: [group:ml]}, b: {members: []}}"};
  http::Peer proxy{.address = "192.0.2.127"};
  Headers lin{{"x-forwarded-user", "lin@example.org"},
              {"x-forwarded-groups", "staff, ml"},
              {"authorization", "Basic bGluOg=="}};
};

TEST_F(Proxy, IsBelievedOnlyFromItsAddresses) {
  EXPECT_EQ(me_from(proxy, lin).body["teams"], Json::array({"a"}));
  EXPECT_EQ(me_from({.address = "::ffff:192.0.2.1"}, lin).body["user"], "lin@example.org");
  EXPECT_EQ(me_from(nobody(), lin).body["via"], "proxy");
  for (const char* address : {"192.0.2.128", "127.0.0.1", "::1", "2001:db8::c000:201"}) {
    EXPECT_EQ(me_from({.address = address}, lin).status, 401) << address;
  }
  lin.erase("authorization");
  EXPECT_EQ(me_from({.user = 61'234}, lin).body["user"], "61234");
}

TEST_F(Proxy, IsNobodyItselfButPassesOnAToken) {
  EXPECT_EQ(me_from(proxy, {}).status, 401);
  EXPECT_EQ(me_from(nobody(), {}).status, 401);
  EXPECT_EQ(me_from(proxy, {{"authorization", "Bearer " + harness.token_for("ci")}}).body["user"], "ci");
}

TEST_F(Proxy, CannotSpeakForTheSystemsAccountsOrForTwoPeople) {
  EXPECT_EQ(me_from(proxy, {{"x-forwarded-user", "root"}}).status, 403);
  EXPECT_EQ(me_from(proxy, {{"x-forwarded-user", "mallory, lin"}}).status, 401);
}

TEST_F(Proxy, TakesNoChangeThatAnotherSiteCouldSendAsAForm) {
  EXPECT_EQ(ask_from(harness, proxy, "POST", "/jobs", job, lin).status, 201);
  lin["content-type"] = "text/plain";
  EXPECT_THAT(ask_from(harness, proxy, "POST", "/jobs", job, lin).error(), HasSubstr("Content-Type"));
}

TEST(ProxyAddress, CoversItsNetworkHoweverThatIsWritten) {
  for (const char* text : {"192.0.2.9/24", "::ffff:192.0.2.0/120"}) {
    EXPECT_TRUE(ProxyAddress::parse(text).covers({.address = "192.0.2.255"})) << text;
    EXPECT_FALSE(ProxyAddress::parse(text).covers({.address = "192.0.3.0"})) << text;
  }
  EXPECT_TRUE(ProxyAddress::parse("fe80::/10").covers({.address = "febf::1"}));
  EXPECT_FALSE(ProxyAddress::parse("fe80::/10").covers({.address = "fec0::1"}));
  EXPECT_FALSE(ProxyAddress::parse("fe80::/10").covers({.address = "fe80::1%lo"}));
}

TEST(ProxyAddress, ThatMakesNoSenseIsRefused) {
  for (const char* text : {"", "cafe", "10", "proxy.example.org", "192.0.2.0/33", "192.0.2.0/0", "192.0.2/24",
                           "fe80::1%lo", "fd00::/129", "user:no-such-user"}) {
    EXPECT_THROW(ProxyAddress::parse(text), BadInput) << text;
  }
  EXPECT_TRUE(ProxyAddress::parse("127.0.0.0/8").covers_loopback());
  EXPECT_FALSE(ProxyAddress::parse("2001:db8::/32").covers_loopback());
}

TEST(Account, UnderRootIsTheSubmittersWithTheirOwnHome) {
  ServerHarness harness;
  become_root(harness);
  ask_from(harness, nobody(), "POST", "/jobs", job);
  harness.submit(job);
  ASSERT_EQ(harness.backend.launches.size(), 2);
  EXPECT_EQ(harness.backend.launches[0].account, "nobody");
  EXPECT_EQ(harness.backend.launches[0].command.environment["HOME"], os::account_named("nobody")->home);
  EXPECT_EQ(harness.backend.launches[1].account, "root");
}

TEST(Account, IsRootOnlyForRootAndTheAdminToken) {
  ServerHarness harness;
  become_root(harness, "nobody");
  Json shell = job;
  shell["input"] = "terminal";
  EXPECT_EQ(ask_from(harness, {.user = 0}, "POST", "/jobs", shell).status, 201);
  const std::string named_root = harness.token_for("root", "administrator");
  for (const char* path : {"/jobs", "/jobs/1/input"}) {
    EXPECT_THAT(harness.ask_with(named_root, "POST", path, job).error(), HasSubstr("only root and the admin token"));
  }
}

TEST(Account, ForSomeoneWhoHasNoneIsTheSharedOneIfThereIsOne) {
  ServerHarness harness;
  become_root(harness);
  const std::string guest = harness.token_for("guest@example.org");
  EXPECT_THAT(harness.ask_with(guest, "POST", "/jobs", job).error(), HasSubstr("has no account on this machine"));
  become_root(harness, "nobody");
  EXPECT_EQ(harness.ask_with(guest, "POST", "/jobs", job).body["user"], "guest@example.org");
  EXPECT_EQ(harness.backend.launches.at(0).account, "nobody");
}

TEST(Account, WithoutRootIsOnlyTheServersOwnUnlessItIsShared) {
  ServerHarness harness;
  EXPECT_EQ(ask_from(harness, nobody(), "POST", "/jobs", job).status, 201);
  EXPECT_EQ(harness.backend.launches.at(0).account, "ada");
  harness.settings.access.shared_account.clear();
  harness.restart();
  EXPECT_THAT(ask_from(harness, nobody(), "POST", "/jobs", job).error(), HasSubstr("--shared-account ada"));
  EXPECT_EQ(ask_from(harness, {.user = 0}, "POST", "/jobs", job).status, 403);
  EXPECT_EQ(harness.ask("POST", "/jobs", job).status, 201);
}

TEST(Audit, SaysWhoChangedWhatAndShowsOthersOnlyTheirOwn) {
  ServerHarness harness{"teams: {a: {}}"};
  const std::string lin = harness.token_for("lin");
  harness.ask_with(lin, "POST", "/jobs", {{"gpus", 8}, {"command", Json::array({"true"})}, {"array", "0-4"}});
  harness.pass(1h);
  harness.order(2, "cancel", {{"also", {4, 5}}});
  harness.restart("teams: {a: {share: 2}}");

  std::vector<std::string> lines;
  const Json entries = harness.get("/audit")["entries"];
  for (const Json& entry : entries)
    lines.push_back(entry.value("user", "") + " (" + entry.value("via", "") + ") " + entry.value("text", ""));
  EXPECT_THAT(lines, testing::ElementsAre("ada (start) applied policy.yaml as version 1",
                                          HasSubstr("ada (admin-token) made token 1 for lin"),
                                          "lin (token 1) submitted array 1, of 5 jobs",
                                          "ada (admin-token) cancelled jobs 2, 4-5",
                                          "ada (start) applied policy.yaml as version 2: a: share 1 -> 2"));
  EXPECT_EQ(harness.get("/audit?action=job")["entries"].size(), 2);
  EXPECT_EQ(harness.get("/audit?action=job&since=now")["entries"].size(), 1);
  EXPECT_EQ(harness.get("/audit?limit=2&after=1")["next_after"], 3);
  EXPECT_EQ(harness.ask_with(lin, "GET", "/audit").body["entries"], Json::array({entries[2]}));
  EXPECT_EQ(harness.ask_with(lin, "GET", "/audit?user=ada").status, 403);
}

}  // namespace
}  // namespace allot::server
