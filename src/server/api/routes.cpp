#include "server/api/routes.hpp"

#include <utility>

#include <fmt/core.h>

#include "formats/values.hpp"
#include "server/api/fields.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

constexpr Duration longest_wait = std::chrono::minutes{1};

}  // namespace

void Call::audit(std::string_view action, std::string text) const {
  const std::string via = caller.token ? fmt::format("token {}", *caller.token) : std::string{name_of(caller.via)};
  scheduler.audit({.user = caller.user(),
                   .via = caller.session ? "page, by " + via : via,
                   .action = std::string{action},
                   .text = std::move(text)});
}

bool Call::may_wait() const {
  return request.waited < std::min(fields.parsed("wait", parse_duration).value_or(Duration{}), longest_wait);
}

std::optional<Time> Call::time(std::string_view key) const {
  return fields.parsed(key, [&](std::string_view text) { return parse_time(text, policy().zone, scheduler.now()); });
}

Schedule Call::schedule() const {
  return {.from = time("from"), .until = time("until"), .length = fields.parsed("for", parse_duration)};
}

Consent Call::consent() const { return {.dry_run = fields.is_set("dry_run"), .force = fields.is_set("force")}; }

Answer Call::in_the_background(std::function<http::Response(Store&)> work) const {
  return worker.answer(fmt::format("{} {} {}", request.target, name_of(caller.role), caller.user()), std::move(work));
}

std::int64_t Call::after() const { return fields.integer("after", 0, any_id).value_or(0); }
int Call::limit() const { return static_cast<int>(fields.integer("limit", 1, page_size).value_or(page_size)); }

http::Response Call::page(const char* name, const Json& items) const { return page_of(name, items, limit()); }

http::Response page_of(const char* name, Json items, int limit) {
  const Json next = std::ssize(items) == limit ? items.back().at("id") : Json{};
  return reply({{name, std::move(items)}, {"next_after", next}});
}

http::Response reply(const Json& body, http::Status status) {
  return {.status = status, .body = json_text(body) + '\n'};
}

http::Response never_cached(const Json& body, http::Status status) {
  http::Response response = reply(body, status);
  response.headers["Cache-Control"] = "no-store";
  return response;
}

}  // namespace allot::server
