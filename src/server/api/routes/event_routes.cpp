#include <fmt/core.h>

#include "server/api/routes.hpp"
#include "server/api/views.hpp"

namespace allot::server {
namespace {

constexpr const char* stream_type = "text/event-stream";

/// A stream that has nothing to say says so this often, which keeps proxies from closing it.
constexpr int heartbeat_seconds = 15;

store::Events events(const Call& call) { return store::Events{call.scheduler.database()}; }

/// Server-sent events. Each piece is a call of its own, so a token that is revoked ends its streams.
Answer get_stream(const Call& call) {
  // A browser that connects again sends the first URL, and with it the last id that it saw.
  const std::string seen = call.request.header("Last-Event-ID");
  std::int64_t after = call.fields.has("after") ? call.after() : events(call).last_id();
  if (!seen.empty())
    after = Fields::of_query({{"Last-Event-ID", seen}}, {"Last-Event-ID"}).integer("Last-Event-ID", 0, any_id).value();

  std::string text;
  for (const Event& event : events(call).after(after, page_size)) {
    text += fmt::format("id: {}\nevent: {}\ndata: {}\n", event.id, name_of(event.kind), reply(event_view(event)).body);
    after = event.id;
  }
  if (text.empty() && call.may_wait()) return std::nullopt;
  return http::Response{.content_type = stream_type,
                        .headers = {{"Cache-Control", "no-store"}, {"X-Accel-Buffering", "no"}},
                        .body = text.empty() ? ":\n\n" : text,
                        .continues_at = fmt::format("/api/v1/events?after={}&wait={}", after, heartbeat_seconds)};
}

Answer get_events(const Call& call) {
  if (call.request.header("Accept").find(stream_type) != std::string::npos) return get_stream(call);
  const Json found = list_view(events(call).after(call.after(), call.limit()), event_view);
  if (found.empty() && call.may_wait()) return std::nullopt;
  return call.page("events", found);
}

}  // namespace

std::vector<Route> event_routes() {
  return {{"GET", "/api/v1/events", Role::read_only, get_events, {"after", "limit", "wait"}}};
}

}  // namespace allot::server
