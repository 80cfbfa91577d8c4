#include "server/server_harness.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "server/api_document.hpp"
#include "server/policy/policy_change.hpp"

namespace allot::server {

void FakeBackend::start(const Launch& launch) {
  if (refuses_starts) throw std::runtime_error{"cannot fork"};
  if (launch.run.gpus() + taken.gpus > 8_gpus) throw StartRefused{"a GPU has been taken"};
  if (listing.emplace(launch.run.id, std::nullopt).second) launches.push_back(launch);
}

void FakeBackend::stop_for(RunId run, const StopCause& cause) {
  const auto launch = std::ranges::find(launches, run, [](const Launch& one) { return one.run.id; });
  if (launch != launches.end() && may_not_stop.contains(launch->run.job)) throw StopRefused{"a budget protects it"};
  causes[run] = cause;
  stop(run);
}

News FakeManager::refresh() {
  News news = std::exchange(more, {.trouble = more.trouble});
  for (const auto& [id, job] : jobs) {
    if (!reported.contains(id) || reported.at(id) != job) news.jobs.push_back(job);
  }
  for (const auto& [id, job] : reported) {
    if (!jobs.contains(id)) news.left.push_back(id);
  }
  reported = jobs;
  return news;
}

ServerHarness::ServerHarness(const std::string& policy) { restart(policy); }

void ServerHarness::restart(const std::string& policy) {
  server_.reset();
  store_.emplace(database);
  if (backend.managed) backend.managed->reported.clear();
  std::optional<PolicyFile> file;
  if (!policy.empty()) file = {.name = "policy.yaml", .text = policy};
  settle_startup_policy(*store_, backend.cluster(), file, "ada", now);
  const auto clock = [this] {
    return ClockReading{.system = now + jump, .uptime = now.time_since_epoch(), .boot = boot};
  };
  server_.emplace(*store_, backend, clock, settings);
  advance();
}

Answer ServerHarness::offer(const http::Request& request) {
  const auto ask_once = [&] {
    return request.method == "GET" ? server_->api().read(request) : server_->api().change(std::array{&request}).front();
  };
  Answer answer = ask_once();
  while (!answer && (server_->api().is_busy() || server_->scheduler().has_backlog())) {
    server_->scheduler().has_backlog() ? advance() : std::this_thread::sleep_for(std::chrono::milliseconds{1});
    answer = ask_once();
  }
  if (answer) {
    EXPECT_EQ(departures_from_document(request, *answer), std::vector<std::string>{}) << request.target;
  }
  return answer;
}

Answered ServerHarness::ask(const std::string& method, const std::string& path, const Json& body) {
  return ask_with("secret", method, path, body);
}

Answered ServerHarness::ask_with(const std::string& token, const std::string& method, const std::string& path,
                                 const Json& body) {
  const http::Response response = offer({method, "/api/v1" + path, "Bearer " + token, body.dump()}).value();
  if (method != "GET") advance();
  return {.status = static_cast<int>(response.status), .body = Json::parse(response.body, nullptr, false)};
}

std::string ServerHarness::token_for(const std::string& user, const std::string& role) {
  return ask("POST", "/tokens", {{"user", user}, {"role", role}}).body.at("token");
}

int ServerHarness::submit(Json request) {
  if (!request.contains("command")) request["command"] = Json::array({"true"});
  const Answered answer = ask("POST", "/jobs", request);
  if (answer.status != 201) throw std::runtime_error{answer.error()};
  return answer.body.at("id");
}

Answered ServerHarness::order(int id, const std::string& action, const Json& body) {
  return ask("POST", "/jobs/" + std::to_string(id) + '/' + action, body);
}

void ServerHarness::exit_unseen(int id, std::optional<int> exit_code, bool done) {
  RunId latest{};
  for (const Launch& launch : backend.launches) {
    if (launch.run.job == JobId{id}) latest = launch.run.id;
  }
  backend.listing.at(latest) = {now + jump, exit_code, backend.told_to_stop.contains(latest), done};
}

void ServerHarness::exit(int id, std::optional<int> exit_code, bool done) {
  exit_unseen(id, exit_code, done);
  advance();
}

void ServerHarness::advance() {
  while (server_->advance() == Duration{}) continue;
}

void ServerHarness::pass(Duration duration) {
  now += duration;
  advance();
}

}  // namespace allot::server
