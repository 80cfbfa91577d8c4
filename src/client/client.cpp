#include "client/client.hpp"

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "formats/text.hpp"
#include "http_client/unix_socket.hpp"
#include "http_client/url.hpp"
#include "model/errors.hpp"
#include "os/munge.hpp"
#include "os/process.hpp"

namespace allot::client {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_restart = 10min;
constexpr Duration longest_doubt = 1min;
constexpr Duration between_tries = 200ms;
/// The id that sbatch has just printed is unknown to the server until it next asks Slurm.
constexpr Duration time_to_see_a_job = 4s;
constexpr const char* json_type = "Content-Type: application/json";
constexpr Duration answer_timeout = 2min;

[[noreturn]] void throw_foreign(const Endpoint& endpoint) {
  throw std::runtime_error{fmt::format("what answers at {} is not an allot server; check ALLOT_URL", endpoint.where())};
}

Json json_of(const Reply& reply, const Endpoint& endpoint) {
  Json json = Json::parse(reply.body, nullptr, false);
  if (!json.is_object()) throw_foreign(endpoint);
  return json;
}

[[noreturn]] void throw_refusal(const Reply& reply, const Endpoint& endpoint) {
  const Json body = Json::parse(reply.body, nullptr, false);
  const std::string message = body.is_object() ? printable(body.value("error", "")) : "";
  if (reply.status == 401 && endpoint.uses_munge) {
    throw std::runtime_error{fmt::format(
        "the server at {} does not know you ({}); the machines need one MUNGE key, one time and the same user ids",
        endpoint.where(), message)};
  }
  if (reply.status == 401) {
    const std::string why = message.starts_with("this token") ? fmt::format(" ({})", message) : "";
    throw std::runtime_error{fmt::format(
        "the server at {} {}{}; set ALLOT_TOKEN to one from 'allot token create', or to admin.token's content",
        endpoint.where(), endpoint.token.empty() ? "needs a token" : "does not accept this token", why)};
  }
  if (message.empty()) throw_foreign(endpoint);
  if (reply.headers.contains("retry-after")) throw Unreachable{message};
  if (reply.status >= 400 && reply.status < 500) throw BadInput{message};
  throw std::runtime_error{message};
}

std::string text_of(const Json& body) {
  try {
    return body.dump();
  } catch (const Json::type_error&) {
    throw BadInput{"an argument, or the directory's name, is not UTF-8; put it in a script, and give allot the script"};
  }
}

std::string random_key() {
  std::random_device random{
      "/dev/urandom"};  // The default asks the CPU what it can do, which is slow in a virtual machine.
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace

Client::Client(Endpoint endpoint) : endpoint_{std::move(endpoint)} {}

Reply Client::transfer(http_client::Request request) {
  const bool changes = request.method != "GET";
  const bool is_local = !endpoint_.socket.empty();
  const std::string url = is_local ? "" : endpoint_.url;
  if (endpoint_.uses_munge) {
    request.headers.push_back("Authorization: Munge " +
                              os::munge_credential(fmt::format("allot {} /api/v1{}", request.method, request.url)));
  }
  request.url = url + "/api/v1" + request.url;
  if (!endpoint_.token.empty()) request.headers.push_back("Authorization: Bearer " + endpoint_.token);
  request.timeout = answer_timeout;
  request.max_answer_bytes = http_client::any_size;
  request.tls.authority_file = os::variable("ALLOT_CA").value_or(endpoint_.authority_file);

  if (!is_local && !session_) session_.emplace();
  Reply reply = is_local ? http_client::fetch_at(endpoint_.socket, request) : session_->fetch(std::move(request));
  if (reply.failure == http_client::Failure::none) return reply;
  if (reply.failure == http_client::Failure::untrusted) {
    throw std::runtime_error{fmt::format(
        "cannot trust the certificate of {}; it must name that host, and ALLOT_CA may name a PEM file of its authority",
        url)};
  }
  const bool in_doubt = changes && reply.was_sent;
  throw Unreachable{fmt::format("no answer from the server at {}: {}{}", endpoint_.where(), reply.error,
                                in_doubt ? "; it may have done what was asked, so look before you ask again" : ""),
                    in_doubt};
}

Reply Client::exchange(const http_client::Request& request) {
  if (is_gone_) throw Unreachable{fmt::format("the server at {} has stopped", endpoint_.where())};
  Reply reply = transfer(request);
  for (Duration waited{}; reply.headers.contains("allot-not-yet") && waited < time_to_see_a_job;
       waited += between_tries) {
    std::this_thread::sleep_for(between_tries);
    reply = transfer(request);
  }
  if (reply.status >= 300) throw_refusal(reply, endpoint_);
  if (!reply.headers.contains("allot-timezone")) throw_foreign(endpoint_);
  zone_ = reply.headers.at("allot-timezone");
  return reply;
}

Reply Client::get_bytes(const std::string& path, const Query& query) {
  std::string target = path;
  for (const auto& [key, value] : query)
    target += fmt::format("{}{}={}", target == path ? '?' : '&', key, http_client::percent_encoded(value));
  const auto give_up = std::chrono::steady_clock::now() + longest_restart;
  for (bool told = false;; told = true) {
    try {
      return exchange({.url = target});
    } catch (const Unreachable&) {
      if (!outlasts_restarts_ || zone_.empty() || std::chrono::steady_clock::now() > give_up) throw;
    }
    if (!told) fmt::print(stderr, "allot: the server is away, and the job goes on; waiting for it to come back\r\n");
    std::this_thread::sleep_for(between_tries);
    look_again();
  }
}

void Client::look_again() {
  if (endpoint_.state.empty()) return;
  const std::vector<Endpoint> servers = announced_servers();
  const auto found = std::ranges::find(servers, endpoint_.state, &Endpoint::state);
  is_gone_ = found == servers.end();
  if (!is_gone_) endpoint_ = *found;
}

Json Client::get(const std::string& path, const Query& query) { return json_of(get_bytes(path, query), endpoint_); }

void Client::for_each_page(const std::string& path, Query query, const std::function<void(Json&)>& take) {
  for (;;) {
    Json page = get(path, query);
    const Json next = page.at("next_after");
    take(page);
    if (next.is_null()) return;
    query["after"] = next.dump();
  }
}

Json Client::get_all(const std::string& path, const char* name, Query query) {
  Json items = Json::array();
  for_each_page(path, std::move(query), [&](Json& page) {
    for (Json& item : page.at(name)) items.push_back(std::move(item));
  });
  return items;
}

Json Client::send(const char* method, const std::string& path, const Json& body) {
  return json_of(exchange({method, path, {json_type}, text_of(body)}), endpoint_);
}

Json Client::post(const std::string& path) { return send("POST", path, Json::object()); }

Json Client::post_once(const std::string& path, const Json& body, std::string key) {
  if (key.empty()) key = random_key();
  const http_client::Request request{"POST", path, {json_type, "Idempotency-Key: " + key}, text_of(body)};
  const auto give_up = std::chrono::steady_clock::now() + longest_doubt;
  for (bool in_doubt = false;; in_doubt = true) {
    try {
      return json_of(exchange(request), endpoint_);
    } catch (const Unreachable& failure) {
      if (!in_doubt && !failure.in_doubt) throw;
      if (std::chrono::steady_clock::now() > give_up) {
        throw Unreachable{fmt::format("the server at {} went away before it answered; to submit this once and no more, "
                                      "run it again with --idempotency-key {}",
                                      endpoint_.where(), key),
                          true};
      }
    }
    if (!in_doubt) fmt::print(stderr, "allot: the server went away before it answered; asking again\n");
    std::this_thread::sleep_for(between_tries);
    look_again();
  }
}

Json Client::post_bytes(const std::string& path, const std::string& bytes) {
  return json_of(exchange({"POST", path, {"Content-Type: application/octet-stream"}, bytes}), endpoint_);
}

Zone Client::zone() const { return Zone::named(zone_).value_or(Zone{}); }

}  // namespace allot::client
