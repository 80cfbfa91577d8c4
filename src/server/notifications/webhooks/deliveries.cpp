#include "server/notifications/webhooks/deliveries.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "server/api/views.hpp"
#include "server/core/log.hpp"
#include "server/notifications/webhooks/webhook_url.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;

constexpr int events_per_round = 500;
constexpr Duration first_backoff = 1s;
constexpr Duration longest_backoff = 5min;
constexpr Duration between_saves = 1s;

Message message_of(const Event& event, const Json& body) {
  // With the time, an id stays unique across servers, and after a restore.
  return {.event = event.id,
          .id = fmt::format("evt_{}_{}", event.id, event.time.time_since_epoch().count()),
          .body = json_text(body)};
}

Message test_message(const Webhook& hook, Time now) {
  const Event event{.time = now, .message = fmt::format("this is a test of webhook {}", hook.id)};
  Json body = event_view(event);
  body["kind"] = "test";
  return message_of(event, body);
}

}  // namespace

Deliveries::~Deliveries() {
  for (auto& [id, line] : lines_) line.sender.call_back();
  try {
    for (Webhook& hook : hooks_.all()) {
      const auto line = lines_.find(hook.id);
      if (line == lines_.end()) continue;
      const std::int64_t cursor = std::max(line->second.cursor, line->second.sender.delivered());
      if (std::exchange(hook.cursor, cursor) != cursor) hooks_.update(hook);
    }
  } catch (const std::exception& error) {
    log_error(error.what());
  }
}

bool Deliveries::tend() {
  std::vector<Webhook> hooks = hooks_.all();
  dismiss_all_but(hooks);
  bool has_more = false;
  for (Webhook& hook : hooks) {
    if (tend(hook, lines_.try_emplace(hook.id, hook).first->second)) has_more = true;
  }
  return has_more;
}

bool Deliveries::tend(Webhook& hook, HookQueue& line) {
  const Time now = scheduler_.now();
  line.cursor = std::max(line.cursor, line.sender.delivered());
  if (line.attempt != Attempt::none && !line.sender.is_out()) hear_back(hook, line);

  bool has_more = false;
  if (line.attempt == Attempt::none && hook.test == TestState::pending) {
    line.sender.set_out({test_message(hook, now)});
    line.attempt = Attempt::test;
  } else if (line.attempt == Attempt::none && now >= line.next_try) {
    has_more = send_events(hook, line);
  }
  if (hook.cursor != line.cursor && now >= line.next_save) {
    line.next_save = now + between_saves;
    hook.cursor = line.cursor;
    hooks_.update(hook);
  }
  return has_more || line.attempt != Attempt::none;
}

void Deliveries::hear_back(Webhook& hook, HookQueue& line) {
  const Attempt attempt = std::exchange(line.attempt, Attempt::none);
  const std::optional<std::string>& failure = line.sender.failure();
  const std::int64_t reached = attempt == Attempt::events && !failure ? line.round_ends : line.sender.delivered();
  line.cursor = std::max(line.cursor, reached);
  if (!failure) {
    line.backoff = {};
    line.next_try = {};
  }

  if (attempt == Attempt::test) {
    hook.test = failure ? TestState::failed : TestState::passed;
    hook.test_error = failure.value_or("");
  } else if (failure) {
    note_failure(hook, line, *failure);
  } else if (std::exchange(hook.failing, false)) {
    log_info(name_for_the_record(hook) + " works again");
  } else {
    return;
  }
  hook.cursor = line.cursor;
  hooks_.update(hook);
}

void Deliveries::note_failure(Webhook& hook, HookQueue& line, const std::string& failure) {
  const Time now = scheduler_.now();
  line.backoff = std::clamp(2 * line.backoff, first_backoff, longest_backoff);
  line.next_try = now + line.backoff;
  if (!std::exchange(hook.failing, true)) log_error(fmt::format("{} fails: {}", name_for_the_record(hook), failure));
  hook.failed_at = now;
  hook.failure = failure;

  const std::int64_t dropped = hook.dropped;
  hook.cursor = line.cursor;
  hooks_.give_up(hook, scheduler_.clock().surely_before(now, patience));
  line.cursor = hook.cursor;
  if (hook.dropped == dropped) return;
  log_error(fmt::format("{} loses the events that are over {} old: {} so far", name_for_the_record(hook),
                        to_string(patience), hook.dropped));
}

/// Says whether there may be more.
bool Deliveries::send_events(const Webhook& hook, HookQueue& line) {
  const std::vector<Event> events = store::Events{scheduler_.database()}.after(line.cursor, events_per_round);
  if (events.empty()) return false;
  std::vector<Message> messages;
  for (const Event& event : events) {
    if (hook.kinds.contains(event.kind)) messages.push_back(message_of(event, event_view(event)));
  }
  line.round_ends = events.back().id;
  if (messages.empty()) {
    line.cursor = line.round_ends;
  } else {
    line.sender.set_out(std::move(messages));
    line.attempt = Attempt::events;
  }
  return std::ssize(events) == events_per_round;
}

void Deliveries::dismiss_all_but(const std::vector<Webhook>& hooks) {
  for (auto line = lines_.begin(); line != lines_.end();) {
    WebhookSender& sender = line->second.sender;
    const bool is_removed = !std::ranges::binary_search(hooks, line->first, {}, &Webhook::id);
    if (is_removed) sender.call_back();
    line = is_removed && !sender.is_out() ? lines_.erase(line) : std::next(line);
  }
}

}  // namespace allot::server
