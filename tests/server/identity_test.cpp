#include <gmock/gmock.h>
#include <grp.h>

#include "os/accounts.hpp"
#include "os/files.hpp"
#include "server/office.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using Headers = std::map<std::string, std::string>;

const Json job{{"gpus", 1}, {"command", Json::array({"true"})}};

Answered ask_from(Office& office, const http::Peer& peer, const std::string& method, const std::string& path,
                  const Json& body = Json::object(), Headers headers = {}) {
  headers.emplace("content-type", "application/json");
  const http::Response response = office
                                      .offer({.method = method,
                                              .target = "/api/v1" + path,
                                              .authorization = headers["authorization"],
                                              .body = body.dump(),
                                              .headers = headers,
                                              .peer = peer})
                                      .value();
  office.pass(0s);
  return {.status = static_cast<int>(response.status), .body = Json::parse(response.body)};
}

http::Peer nobody() { return {.user = os::account_named("nobody").value().id}; }

void become_root(Office& office, const std::string& shared_account = "") {
  office.settings.access = {.admin_token = "secret", .own_user = "root", .own_id = 0, .shared_account = shared_account};
  office.restart();
}

TEST(Socket, KnowsItsCallersByTheKernelsWord) {
  Office office;
  const Json me = ask_from(office, nobody(), "GET", "/me").body;
  EXPECT_EQ(
      me, Json::parse(R"({"user": "nobody", "role": "member", "via": "socket", "teams": ["default"], "manages": []})"));
  EXPECT_EQ(ask_from(office, {.user = 0}, "GET", "/me").body["role"], "administrator");
  EXPECT_EQ(ask_from(office, {.user = office.settings.access.own_id}, "GET", "/me").body["role"], "administrator");
  EXPECT_EQ(ask_from(office, {.user = 61'234}, "GET", "/me").body["user"], "61234");
  EXPECT_EQ(ask_from(office, {.address = "127.0.0.1"}, "GET", "/me").status, 401);
  EXPECT_EQ(ask_from(office, {.user = 0}, "GET", "/me", {}, {{"authorization", "Bearer wrong"}}).status, 401);
}

TEST(Groups, OfUnixStandForTheirMembersInEveryList) {
  const std::string group = "group:" + std::string{::getgrgid(os::account_named("nobody")->group)->gr_name};
  const auto me_under = [&](const std::string& policy) {
    Office office{policy};
    return ask_from(office, nobody(), "GET", "/me").body;
  };
  EXPECT_EQ(me_under("administrators: [" + group + "]\nteams: {a: {}}")["role"], "administrator");
  EXPECT_EQ(me_under("read_only: [" + group + "]\nteams: {a: {}}")["role"], "read-only");
  EXPECT_EQ(me_under("teams: {a: {managers: [" + group + "]}}")["manages"], Json::array({"a"}));

  Office office{"teams: {a: {members: [" + group + "]}, b: {members: [group:root, group:no-such-group]}}"};
  EXPECT_EQ(ask_from(office, nobody(), "POST", "/jobs", job).body["team"], "a");
  Json elsewhere = job;
  elsewhere["team"] = "b";
  EXPECT_THAT(ask_from(office, nobody(), "POST", "/jobs", elsewhere).error(),
              HasSubstr("nobody is not a member of team b"));
}

TEST(Token, IsStoredOnlyAsAHashAndOutlastsARestart) {
  Office office;
  const std::string token = office.token_for("lin");
  office.restart();
  EXPECT_EQ(office.ask_with(token, "GET", "/me").body["user"], "lin");
  for (const char* file : {"allot.db", "allot.db-wal"}) {
    EXPECT_THAT(os::read_file(office.folder / file).value(), testing::Not(HasSubstr(token.substr(6))));
  }
  EXPECT_THAT(office.get("/tokens").dump() + office.get("/audit").dump(), testing::Not(HasSubstr(token)));
}

TEST(Token, EndsWhenItExpiresOrIsRevoked) {
  Office office;
  const std::string brief = office.ask("POST", "/tokens", {{"user", "lin"}, {"for", "1h"}}).body["token"];
  const std::string revoked = office.token_for("lin");
  office.pass(1h - 1ms);
  EXPECT_EQ(office.ask_with(brief, "DELETE", "/tokens/2").status, 200);
  EXPECT_THAT(office.ask_with(revoked, "GET", "/me").error(), HasSubstr("was revoked"));
  office.pass(1ms);
  EXPECT_THAT(office.ask_with(brief, "GET", "/me").error(), HasSubstr("expired"));
  EXPECT_EQ(office.get("/tokens")["tokens"][0]["state"], "expired");
  EXPECT_EQ(office.get("/tokens")["tokens"][1]["state"], "revoked");
}

TEST(Token, IsNeverWorthMoreThanItsMakerIsNow) {
  Office office{"administrators: [nobody]\nteams: {a: {}}"};
  const auto make = [&](const Json& body) { return ask_from(office, nobody(), "POST", "/tokens", body); };
  const std::string modest = make(Json::object()).body["token"];
  const std::string mighty = make({{"role", "administrator"}}).body["token"];
  EXPECT_EQ(office.ask_with(modest, "GET", "/me").body["role"], "member");
  EXPECT_EQ(office.ask_with(mighty, "GET", "/me").body["role"], "administrator");
  EXPECT_THAT(make({{"user", "lin"}, {"role", "read-only"}}).error(), HasSubstr("only the server's owner"));
  office.token_for("lin");

  office.ask("PUT", "/policy", {{"text", "teams: {a: {}}"}});
  EXPECT_EQ(office.ask_with(mighty, "GET", "/me").body["role"], "member");
  EXPECT_EQ(make({{"role", "administrator"}}).status, 403);

  EXPECT_EQ(ask_from(office, nobody(), "GET", "/tokens").body["tokens"].size(), 2);
}

class Proxy : public testing::Test {
 protected:
  Proxy() {
    office.settings.access.proxies.trusted = {ProxyAddress::parse("192.0.2.0/25"), ProxyAddress::parse("user:nobody")};
    office.restart();
  }

  Answered me_from(const http::Peer& peer, const Headers& headers) {
    return ask_from(office, peer, "GET", "/me", {}, headers);
  }

  Office office{"teams: {a: {members: [group:ml]}, b: {members: []}}"};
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
  EXPECT_EQ(me_from(proxy, {{"authorization", "Bearer " + office.token_for("ci")}}).body["user"], "ci");
}

TEST_F(Proxy, CannotSpeakForTheSystemsAccountsOrForTwoPeople) {
  EXPECT_EQ(me_from(proxy, {{"x-forwarded-user", "root"}}).status, 403);
  EXPECT_EQ(me_from(proxy, {{"x-forwarded-user", "mallory, lin"}}).status, 401);
}

TEST_F(Proxy, TakesNoChangeThatAnotherSiteCouldSendAsAForm) {
  EXPECT_EQ(ask_from(office, proxy, "POST", "/jobs", job, lin).status, 201);
  lin["content-type"] = "text/plain";
  EXPECT_THAT(ask_from(office, proxy, "POST", "/jobs", job, lin).error(), HasSubstr("Content-Type"));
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
  Office office;
  become_root(office);
  ask_from(office, nobody(), "POST", "/jobs", job);
  office.submit(job);
  ASSERT_EQ(office.backend.launches.size(), 2);
  EXPECT_EQ(office.backend.launches[0].account, "nobody");
  EXPECT_EQ(office.backend.launches[0].command.environment["HOME"], os::account_named("nobody")->home);
  EXPECT_EQ(office.backend.launches[1].account, "root");
}

TEST(Account, IsRootOnlyForRootAndTheAdminToken) {
  Office office;
  become_root(office, "nobody");
  Json shell = job;
  shell["input"] = "terminal";
  EXPECT_EQ(ask_from(office, {.user = 0}, "POST", "/jobs", shell).status, 201);
  const std::string named_root = office.token_for("root", "administrator");
  for (const char* path : {"/jobs", "/jobs/1/input"}) {
    EXPECT_THAT(office.ask_with(named_root, "POST", path, job).error(), HasSubstr("only root and the admin token"));
  }
}

TEST(Account, ForSomeoneWhoHasNoneIsTheSharedOneIfThereIsOne) {
  Office office;
  become_root(office);
  const std::string guest = office.token_for("guest@example.org");
  EXPECT_THAT(office.ask_with(guest, "POST", "/jobs", job).error(), HasSubstr("has no account on this machine"));
  become_root(office, "nobody");
  EXPECT_EQ(office.ask_with(guest, "POST", "/jobs", job).body["user"], "guest@example.org");
  EXPECT_EQ(office.backend.launches.at(0).account, "nobody");
}

TEST(Account, WithoutRootIsOnlyTheServersOwnUnlessItIsShared) {
  Office office;
  EXPECT_EQ(ask_from(office, nobody(), "POST", "/jobs", job).status, 201);
  EXPECT_EQ(office.backend.launches.at(0).account, "ada");
  office.settings.access.shared_account.clear();
  office.restart();
  EXPECT_THAT(ask_from(office, nobody(), "POST", "/jobs", job).error(), HasSubstr("--shared-account ada"));
  EXPECT_EQ(ask_from(office, {.user = 0}, "POST", "/jobs", job).status, 403);
  EXPECT_EQ(office.ask("POST", "/jobs", job).status, 201);
}

TEST(Audit, SaysWhoChangedWhatAndShowsOthersOnlyTheirOwn) {
  Office office{"teams: {a: {}}"};
  const std::string lin = office.token_for("lin");
  office.ask_with(lin, "POST", "/jobs", {{"gpus", 8}, {"command", Json::array({"true"})}, {"array", "0-4"}});
  office.pass(1h);
  office.order(2, "cancel", {{"also", {4, 5}}});
  office.restart("teams: {a: {share: 2}}");

  std::vector<std::string> lines;
  const Json entries = office.get("/audit")["entries"];
  for (const Json& entry : entries)
    lines.push_back(entry.value("user", "") + " (" + entry.value("via", "") + ") " + entry.value("text", ""));
  EXPECT_THAT(lines, testing::ElementsAre("ada (start) applied policy.yaml as version 1",
                                          HasSubstr("ada (admin-token) made token 1 for lin"),
                                          "lin (token 1) submitted array 1, of 5 jobs",
                                          "ada (admin-token) cancelled jobs 2, 4-5",
                                          "ada (start) applied policy.yaml as version 2: a: share 1 -> 2"));
  EXPECT_EQ(office.get("/audit?action=job")["entries"].size(), 2);
  EXPECT_EQ(office.get("/audit?action=job&since=now")["entries"].size(), 1);
  EXPECT_EQ(office.get("/audit?limit=2&after=1")["next_after"], 3);
  EXPECT_EQ(office.ask_with(lin, "GET", "/audit").body["entries"], Json::array({entries[2]}));
  EXPECT_EQ(office.ask_with(lin, "GET", "/audit?user=ada").status, 403);
}

}  // namespace
}  // namespace allot::server
