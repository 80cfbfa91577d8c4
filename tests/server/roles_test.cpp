#include <algorithm>
#include <iterator>

#include <gmock/gmock.h>

#include "server/receiver.hpp"
#include "server/server_harness.hpp"
#include "store/bills.hpp"

namespace allot::server {
namespace {

using testing::HasSubstr;

constexpr const char* policy = R"(
administrators: [admin]
prices: {default: 2}
teams:
  research:
    managers: [manager]
    teams:
      nlp: {members: [submitter, teammate, reader], managers: [lead], budget: {gpu_hours: 100, per: month}}
  product: {members: [outsider], managers: [rival], services: {chat: {gpus: 1, replicas: {max: 1}, command: [serve], user: ada}}}
)";

using People = std::vector<std::string>;

People operator+(People some, const People& more) {
  some.insert(some.end(), more.begin(), more.end());
  return some;
}

// "owner" has the admin token, and "reader" a read-only one. "lead" manages nlp, "manager" the team above, and "rival"
// another.
const People administrators{"admin", "owner"};
const People in_control = administrators + People{"submitter", "lead", "manager"};
const People in_team = in_control + People{"teammate"};
const People everyone = in_team + People{"outsider", "rival", "reader"};

const Receiver& receiver() {
  static const Receiver instance;
  return instance;
}

Json more_budget() {
  return {{"kind", "budget"}, {"team", "research/nlp"}, {"gpu_hours", 5}, {"for", "1h"}, {"reason", "a deadline"}};
}

Json a_need() { return {{"project", "p"}, {"team", "research/nlp"}, {"gpu_hours", 5}, {"deadline", "+9d"}}; }

struct Case {
  std::string method;
  std::string route;
  std::string subject;
  People allowed;
  std::string audited_as;
  Json body = Json::object();
};

// Job 1 runs, job 2 waits, and job 3 is on hold. Request 1 is pending, and request 2 active. They, need 1 and token 1
// are the submitter's.
std::vector<Case> cases_of_jobs_and_policy() {
  return {
      {"POST",
       "/api/v1/jobs",
       "",
       in_team,
       "job.submit",
       {{"team", "research/nlp"}, {"gpus", 1}, {"command", Json::array({"true"})}}},
      {"GET", "/api/v1/jobs", "", everyone},
      {"GET", "/api/v1/jobs/{id}", "1", everyone},
      {"GET", "/api/v1/jobs/{id}/result", "1", everyone},
      {"GET", "/api/v1/jobs/{id}/why", "2", everyone},
      {"POST", "/api/v1/jobs/{id}/cancel", "1", in_control, "job.cancel"},
      {"POST", "/api/v1/jobs/{id}/hold", "2", in_control, "job.hold"},
      {"POST", "/api/v1/jobs/{id}/release", "3", in_control, "job.release"},
      {"POST", "/api/v1/jobs/{id}/priority", "2", in_control, "job.priority", {{"priority", -1}}},
      {"POST", "/api/v1/jobs/{id}/drill", "1", in_control, "job.drill"},
      {"POST", "/api/v1/jobs/{id}/saved", "1", administrators + People{"submitter"}},
      {"GET", "/api/v1/jobs/{id}/logs", "1", administrators + People{"submitter"}},
      {"POST", "/api/v1/jobs/{id}/input", "1", {"submitter"}},
      {"DELETE", "/api/v1/jobs/{id}/input", "1", {"submitter"}},
      {"PUT", "/api/v1/jobs/{id}/terminal", "1", {"submitter"}},
      {"GET", "/api/v1/teams", "", everyone},
      {"POST",
       "/api/v1/top-ups",
       "",
       administrators + People{"manager"},
       "budget.top-up",
       {{"team", "research/nlp"}, {"gpu_hours", 5}}},
      {"GET", "/api/v1/nodes", "", everyone},
      {"GET", "/api/v1/backend", "", everyone},
      {"POST", "/api/v1/nodes/{name}/drain", "gpu-1", administrators, "node.drain"},
      {"POST", "/api/v1/nodes/{name}/resume", "gpu-1", administrators, "node.resume"},
      {"POST", "/api/v1/nodes/{name}/maintenance", "gpu-1", administrators, "node.maintenance", {{"for", "1h"}}},
      {"POST", "/api/v1/gpus/{id}/resume", "GPU-a", administrators, "gpu.resume"},
      {"GET", "/api/v1/services", "", everyone},
      {"POST", "/api/v1/services/{name}/demand", "chat", administrators + People{"rival"}, "", {{"demand", 0}}},
      {"GET", "/api/v1/reservations", "", everyone},
      {"POST",
       "/api/v1/reservations",
       "",
       administrators,
       "reservation.add",
       {{"name", "demo"}, {"team", "product"}, {"gpus", 8}, {"for", "1h"}}},
      {"DELETE", "/api/v1/reservations/{name}", "launch", administrators, "reservation.remove"},
      {"GET", "/api/v1/policy", "", everyone},
      {"PUT",
       "/api/v1/policy",
       "",
       administrators,
       "policy.apply",
       {{"text", std::string{policy} + "timezone: Asia/Tokyo"}}},
      {"GET", "/api/v1/policy/history", "", everyone},
      {"POST", "/api/v1/policy/rollback", "", administrators, "policy.apply"},
      {"GET", "/api/v1/policy/announcements", "", everyone},
      {"GET", "/api/v1/history", "", everyone},
      {"GET", "/api/v1/review", "", everyone},
      {"POST", "/api/v1/review", "", administrators, "policy.review"},
  };
}

std::vector<Case> cases_of_people_and_accounts() {
  return {
      {"GET", "/api/v1/requests", "", everyone},
      {"POST", "/api/v1/requests", "", in_team, "request.make", more_budget()},
      {"GET", "/api/v1/requests/{id}", "1", everyone},
      {"POST", "/api/v1/requests/{id}/approve", "1", administrators + People{"manager"}, "request.approve"},
      {"POST", "/api/v1/requests/{id}/deny", "1", administrators + People{"manager"}, "request.deny"},
      {"POST", "/api/v1/requests/{id}/withdraw", "1", {"submitter"}, "request.withdraw"},
      {"POST", "/api/v1/requests/{id}/end", "2", in_control, "request.end"},
      {"GET", "/api/v1/inventory", "", everyone},
      {"POST", "/api/v1/inventory", "", in_team, "inventory.add", a_need()},
      {"PUT",
       "/api/v1/inventory",
       "",
       in_control,
       "inventory.import",
       {{"text", "project,team,gpu_hours,deadline\np,research/nlp,9,+9d"}}},
      {"DELETE", "/api/v1/inventory/{id}", "1", in_control, "inventory.remove"},
      {"GET", "/api/v1/me", "", everyone},
      {"GET", "/api/v1/tokens", "", everyone},
      {"POST", "/api/v1/tokens", "", {"owner"}, "token.create"},
      {"DELETE", "/api/v1/tokens/{id}", "1", administrators + People{"submitter"}, "token.revoke"},
      {"GET", "/api/v1/audit", "", everyone},
      {"GET", "/api/v1/events", "", everyone},
      {"GET", "/api/v1/usage", "", everyone},
      {"GET", "/api/v1/report", "", everyone},
      {"GET", "/api/v1/series", "", everyone},
      {"GET", "/metrics", "", everyone},
      {"GET", "/api/v1/bills", "", everyone},
      {"GET", "/api/v1/bills/{month}", "this", everyone},
      {"GET", "/api/v1/bills/{month}/lines", "this", everyone},
      {"GET", "/api/v1/bills/{month}/download", "this", everyone},
      {"POST",
       "/api/v1/bills/{month}/corrections",
       "2026-12",
       administrators,
       "bill.correct",
       {{"was", 1}, {"price", 2}, {"reason", "a typo"}}},
      {"GET", "/api/v1/webhooks", "", administrators},
      {"POST", "/api/v1/webhooks", "", administrators, "webhook.add", {{"url", receiver().url()}}},
      {"GET", "/api/v1/webhooks/{id}", "1", administrators},
      {"DELETE", "/api/v1/webhooks/{id}", "1", administrators, "webhook.remove"},
      {"POST", "/api/v1/webhooks/{id}/test", "1", administrators, "webhook.test"},
      {"POST", "/api/v1/session", "", everyone, "page.login"},
      {"DELETE", "/api/v1/session", "", everyone},
      {"POST", "/api/v1/login-links", "", everyone, "page.link"},
      {"GET", "/api/v1/changes", "", everyone},
      {"GET", "/api/v1/cluster", "", everyone},
      {"GET", "/api/v1/line", "", everyone},
      {"GET", "/api/v1/job-rows", "", everyone},
      {"GET", "/api/v1/policy/words", "", everyone},
      {"GET", "/api/v1/plans", "", everyone},
      {"GET", "/api/v1/status", "", everyone},
      {"GET", "/api/v1/openapi.json", "", everyone},
  };
}

std::vector<Case> cases() {
  std::vector<Case> all = cases_of_jobs_and_policy();
  std::ranges::copy(cases_of_people_and_accounts(), std::back_inserter(all));
  return all;
}

class Company {
 public:
  Company() {
    harness.backend.statuses = {{.node = "gpu-1", .id = "GPU-a", .state = GpuState::failed}};
    tokens_["submitter"] = harness.token_for("submitter");
    harness.ask("PUT", "/policy", {{"text", policy}});
    harness.ask("PUT", "/policy", {{"text", std::string{policy} + "timezone: Europe/Berlin"}});
    harness.ask("POST", "/reservations",
                {{"name", "launch"}, {"team", "product"}, {"gpus", 8}, {"from", "+30d"}, {"for", "1h"}});
    harness.ask("POST", "/webhooks", {{"url", receiver().url()}, {"events", Json::array({"budget.spent"})}});
    for (const bool on_hold : {false, false, true}) {
      const Json job{{"gpus", 8},
                     {"command", {"train", "--password=x"}},
                     {"directory", "/private"},
                     {"input", "pipe"},
                     {"on_hold", on_hold}};
      EXPECT_EQ(harness.ask_with(token_of("submitter"), "POST", "/jobs", job).status, 201);
    }
    for (int count = 0; count < 2; ++count) harness.ask_with(token_of("submitter"), "POST", "/requests", more_budget());
    harness.ask("POST", "/requests/2/approve");
    harness.ask_with(token_of("submitter"), "POST", "/inventory", a_need());
    close_last_month();
  }

  const std::string& token_of(const std::string& person) {
    const char* role = person == "admin" ? "administrator" : "member";
    if (!tokens_.contains(person)) tokens_[person] = harness.token_for(person, person == "reader" ? "read-only" : role);
    return tokens_.at(person);
  }

  int status_of(const Case& tried, const std::string& authorization) {
    std::string path = tried.route;
    if (const std::size_t open = path.find('{'); open != std::string::npos)
      path.replace(open, path.find('}') - open + 1, tried.subject);
    const http::Request request{tried.method, path, authorization, tried.body.dump(), {{"allot-page", "1"}}};
    return static_cast<int>(harness.offer(request).value().status);
  }

  Json audit() { return harness.get("/audit").at("entries"); }

  ServerHarness harness;

 private:
  void close_last_month() {
    store::Bills bills{harness.server().scheduler().store().database()};
    const Bill bill{.month = Month::in(Zone{}, std::chrono::year{2026} / 12), .lines = {{.price = unit_price}}};
    bills.open(*bill.month, Zone{});
    bills.put_lines(bill, 0, 1);
    bills.close(bill, harness.now);
  }

  std::map<std::string, std::string> tokens_{{"owner", "secret"}};
};

TEST(Roles, TheTableHasEveryRoute) {
  People routes;
  People tried;
  for (const Route& route : all_routes()) routes.push_back(std::string{route.method} + ' ' + std::string{route.path});
  for (const Case& each : cases()) tried.push_back(each.method + ' ' + each.route);
  EXPECT_THAT(tried, testing::UnorderedElementsAreArray(routes));
}

TEST(Roles, EveryRouteRefusesThoseWhoMayNotAndChangesNothing) {
  Company company;
  for (const std::string& person : everyone) company.token_of(person);
  const auto state = [&] {
    return Json{company.audit(), company.harness.get("/jobs"), company.harness.get("/events")};
  };
  const Json before = state();
  for (const Case& each : cases()) {
    SCOPED_TRACE(each.method + ' ' + each.route);
    for (const char* authorization : {"", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret", "secret"}) {
      EXPECT_EQ(company.status_of(each, authorization), 401) << authorization;
    }
    for (const std::string& person : everyone) {
      if (std::ranges::count(each.allowed, person) > 0) continue;
      EXPECT_EQ(company.status_of(each, "Bearer " + company.token_of(person)), 403) << person;
    }
  }
  EXPECT_EQ(state(), before);
  EXPECT_EQ(company.harness.offer({"GET", "/healthz"})->status, http::Status::ok);
}

TEST(Roles, EveryRouteServesThoseWhoMayAndAuditsWhatTheyChange) {
  std::optional<Company> company;
  for (const Case& each : cases()) {
    for (const std::string& person : each.allowed) {
      SCOPED_TRACE(each.method + ' ' + each.route + " by " + person);
      if (!company) company.emplace();
      const std::string token = company->token_of(person);
      const std::size_t entries = company->audit().size();
      EXPECT_THAT(company->status_of(each, "Bearer " + token), testing::AnyOf(200, 201));
      const Json audit = company->audit();
      ASSERT_EQ(audit.size(), entries + (each.audited_as.empty() ? 0 : 1));
      if (each.audited_as.empty()) continue;
      EXPECT_EQ(audit.back()["action"], each.audited_as);
      EXPECT_EQ(audit.back()["user"], person == "owner" ? "ada" : person);
      company.reset();
    }
  }
}

TEST(Roles, OnlyItsSubmitterAndAdministratorsSeeAJobsCommandAnywhere) {
  Company company;
  for (const std::string& person : everyone) {
    std::string seen;
    for (const char* path : {"/jobs", "/jobs/1", "/jobs/1/result", "/jobs/2/why", "/nodes", "/events", "/audit"}) {
      seen += company.harness.ask_with(company.token_of(person), "GET", path).body.dump();
    }
    const bool may = person == "submitter" || std::ranges::count(administrators, person) > 0;
    for (const char* secret : {"--password", "/private"})
      EXPECT_EQ(seen.find(secret) != std::string::npos, may) << person;
  }
}

TEST(Roles, NamingAnothersJobBesideOnesOwnChangesNeither) {
  Company company;
  const std::string token = company.token_of("teammate");
  company.harness.ask_with(token, "POST", "/jobs", {{"gpus", 1}, {"command", Json::array({"true"})}});
  for (const char* action : {"/jobs/4/cancel", "/jobs/4/hold"}) {
    EXPECT_THAT(company.harness.ask_with(token, "POST", action, {{"also", {2}}}).error(),
                HasSubstr("job 2 is submitter's"));
  }
  EXPECT_EQ(company.harness.job(4)["state"], "waiting");
  EXPECT_EQ(company.harness.job(4)["on_hold"], false);
}

TEST(Roles, AManagersHoldIsNotTheSubmittersToRelease) {
  Company company;
  const auto ask = [&](const char* person, const char* path) {
    return company.harness.ask_with(company.token_of(person), "POST", path);
  };
  ask("lead", "/jobs/2/hold");
  ask("submitter", "/jobs/2/hold");
  EXPECT_THAT(ask("submitter", "/jobs/2/release").error(), HasSubstr("lead put job 2 on hold"));
  EXPECT_EQ(ask("manager", "/jobs/2/release").status, 200);
  ask("submitter", "/jobs/2/hold");
  EXPECT_EQ(ask("submitter", "/jobs/2/release").status, 200);
}

TEST(Roles, OnlyManagersGoAboveMaxPriority) {
  ServerHarness harness{"teams: {lab: {max_priority: 5, managers: [lead]}}"};
  const std::string member = harness.token_for("member");
  const Json job{{"gpus", 1}, {"command", Json::array({"true"})}, {"on_hold", true}};
  Json urgent = job;
  urgent["priority"] = 6;
  EXPECT_THAT(harness.ask_with(member, "POST", "/jobs", urgent).error(), HasSubstr("only its managers"));
  harness.ask_with(member, "POST", "/jobs", job);
  EXPECT_THAT(harness.ask_with(member, "POST", "/jobs/1/priority", {{"priority", 6}}).error(),
              HasSubstr("only its managers"));
  harness.ask_with(harness.token_for("lead"), "POST", "/jobs/1/priority", {{"priority", 6}});
  EXPECT_EQ(harness.job(1)["priority"], 6);
}

}  // namespace
}  // namespace allot::server
