#include "client/client.hpp"

#include <algorithm>
#include <cctype>
#include <thread>
#include <utility>

#include <curl/curl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "model/errors.hpp"

namespace allot::client {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_restart = 10min;
constexpr long connect_timeout_s = 10;
constexpr long answer_timeout_s = 120;

std::size_t keep_body(char* bytes, std::size_t /*size*/, std::size_t count, void* reply) {
  static_cast<Reply*>(reply)->body.append(bytes, count);
  return count;
}

std::size_t keep_header(char* bytes, std::size_t /*size*/, std::size_t count, void* reply) {
  const std::string_view line{bytes, count};
  if (const std::size_t colon = line.find(": "); colon != std::string_view::npos) {
    std::string name{line.substr(0, colon)};
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const std::string_view value = line.substr(colon + 2);
    static_cast<Reply*>(reply)->headers[name] = value.substr(0, value.find_first_of("\r\n"));
  }
  return count;
}

[[noreturn]] void throw_foreign(const Endpoint& endpoint) {
  throw std::runtime_error{fmt::format("what answers at {} is not an allot server; check ALLOT_URL", endpoint.url)};
}

Json json_of(const Reply& reply, const Endpoint& endpoint) {
  Json json = Json::parse(reply.body, nullptr, false);
  if (!json.is_object()) throw_foreign(endpoint);
  return json;
}

[[noreturn]] void throw_refusal(long status, const Reply& reply, const Endpoint& endpoint) {
  if (status == 401) {
    throw std::runtime_error{
        fmt::format("the server at {} {}; set ALLOT_TOKEN to the content of admin.token in its state folder",
                    endpoint.url, endpoint.token.empty() ? "needs a token" : "does not accept this token")};
  }
  const std::string message = json_of(reply, endpoint).value("error", fmt::format("the server answered {}", status));
  if (status == 400 || status == 404 || status == 413) throw BadInput{message};
  throw std::runtime_error{message};
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const unsigned char letter : text) {
    const bool plain = std::isalnum(letter) != 0 || letter == '-' || letter == '_';
    safe += plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return safe;
}

void Client::Close::operator()(void* handle) const { curl_easy_cleanup(handle); }

Client::Client(Endpoint endpoint) : endpoint_{std::move(endpoint)}, curl_{curl_easy_init()} {
  if (!curl_) throw std::runtime_error{"cannot set up libcurl"};
}

Reply Client::exchange(const char* method, const std::string& target, const std::string& body,
                       const char* content_type) {
  if (is_gone_) throw Unreachable{fmt::format("the server at {} has stopped", endpoint_.url)};
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{curl_slist_append(nullptr, "Expect:"),
                                                                   curl_slist_free_all};
  curl_slist_append(headers.get(), ("Authorization: Bearer " + endpoint_.token).c_str());
  Reply reply;
  CURL* curl = curl_.get();
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, (endpoint_.url + "/api/v1" + target).c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method);
  if (content_type != nullptr) {
    curl_slist_append(headers.get(), fmt::format("Content-Type: {}", content_type).c_str());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  }
  // A proxy would read the token.
  if (endpoint_.url.starts_with("http://")) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_timeout_s);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, answer_timeout_s);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, keep_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &reply);
  // When a reused connection dies unanswered, libcurl sends the request again, which could submit a job twice.
  if (content_type != nullptr) curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);

  if (const CURLcode result = curl_easy_perform(curl); result != CURLE_OK) {
    long sent = 0;
    curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &sent);
    const bool in_doubt = content_type != nullptr && sent > 0;
    throw Unreachable{fmt::format("no answer from the server at {}: {}{}", endpoint_.url, curl_easy_strerror(result),
                                  in_doubt ? "; it may have done what was asked, so look before you ask again" : "")};
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status >= 300) throw_refusal(status, reply, endpoint_);
  if (!reply.headers.contains("allot-timezone")) throw_foreign(endpoint_);
  zone_ = reply.headers.at("allot-timezone");
  return reply;
}

Reply Client::get_bytes(const std::string& path, const Query& query) {
  std::string target = path;
  for (const auto& [key, value] : query)
    target += fmt::format("{}{}={}", target == path ? '?' : '&', key, escaped(value));
  const auto give_up = std::chrono::steady_clock::now() + longest_restart;
  for (bool told = false;; told = true) {
    try {
      return exchange("GET", target, {}, nullptr);
    } catch (const Unreachable&) {
      if (!outlasts_restarts_ || zone_.empty() || std::chrono::steady_clock::now() > give_up) throw;
    }
    if (!told) fmt::print(stderr, "allot: the server is away, and the job goes on; waiting for it to come back\r\n");
    std::this_thread::sleep_for(200ms);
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

Json Client::send(const char* method, const std::string& path, const Json& body) {
  std::string text;
  try {
    text = body.dump();
  } catch (const Json::type_error&) {
    throw BadInput{"an argument, or the directory's name, is not UTF-8; put it in a script, and give allot the script"};
  }
  return json_of(exchange(method, path, text, "application/json"), endpoint_);
}

Json Client::post(const std::string& path) { return send("POST", path, Json::object()); }

Json Client::post_bytes(const std::string& path, const std::string& bytes) {
  return json_of(exchange("POST", path, bytes, "application/octet-stream"), endpoint_);
}

Zone Client::zone() const { return Zone::named(zone_).value_or(Zone{}); }

}  // namespace allot::client
