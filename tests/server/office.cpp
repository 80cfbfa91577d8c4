#include "server/office.hpp"

#include "server/policy_change.hpp"

namespace allot::server {

void FakeBackend::start(const Launch& launch) {
  if (refuses_starts) throw std::runtime_error{"cannot fork"};
  if (listing.emplace(launch.run.id, std::nullopt).second) launches.push_back(launch);
}

Office::Office(const std::string& policy) { restart(policy); }

void Office::restart(const std::string& policy) {
  store_.emplace(folder / "allot.db");
  std::optional<PolicyFile> file;
  if (!policy.empty()) file = {.name = "policy.yaml", .text = policy};
  settle_startup_policy(*store_, backend.cluster(), file, "ada", now);
  scheduler_.emplace(*store_, backend, [this] { return now; });
  api_.emplace(*scheduler_, Identities{"secret", "ada"});
  scheduler_->advance();
}

Answer Office::offer(const http::Request& request) { return api_->answer(request); }

Answered Office::ask(const std::string& method, const std::string& path, const Json& body) {
  const http::Response response = offer({method, "/api/v1" + path, "Bearer secret", body.dump()}).value();
  if (method != "GET") scheduler_->advance();
  return {.status = static_cast<int>(response.status), .body = Json::parse(response.body)};
}

int Office::submit(Json request) {
  if (!request.contains("command")) request["command"] = Json::array({"true"});
  const Answered answer = ask("POST", "/jobs", request);
  if (answer.status != 201) throw std::runtime_error{answer.error()};
  return answer.body.at("id");
}

Answered Office::order(int id, const std::string& action, const Json& body) {
  return ask("POST", "/jobs/" + std::to_string(id) + '/' + action, body);
}

void Office::exit_unseen(int id, std::optional<int> exit_code, bool done) {
  RunId latest{};
  for (const Launch& launch : backend.launches) {
    if (launch.run.job == JobId{id}) latest = launch.run.id;
  }
  backend.listing.at(latest) = {now, exit_code, backend.told_to_stop.contains(latest), done};
}

void Office::exit(int id, std::optional<int> exit_code, bool done) {
  exit_unseen(id, exit_code, done);
  scheduler_->advance();
}

void Office::pass(Duration duration) {
  now += duration;
  scheduler_->advance();
}

}  // namespace allot::server
