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
  for (auto& [id, queue] : queues_) queue.sender.cancel();
  try {
    for (Webhook& hook : hooks_.all()) {
      const auto queue = queues_.find(hook.id);
      if (queue == queues_.end()) continue;
      const std::int64_t cursor = std::max(queue->second.cursor, queue->second.sender.delivered());
      if (std::exchange(hook.cursor, cursor) != cursor) hooks_.update(hook);
    }
  } catch (const std::exception& error) {
    log_error(error.what());
  }
}

bool Deliveries::tend() {
  std::vector<Webhook> hooks = hooks_.all();
  drop_queues_except(hooks);
  bool has_more = false;
  for (Webhook& hook : hooks) {
    if (tend(hook, queues_.try_emplace(hook.id, hook).first->second)) has_more = true;
  }
  return has_more;
}

bool Deliveries::tend(Webhook& hook, HookQueue& queue) {
  const Time now = scheduler_.now();
  queue.cursor = std::max(queue.cursor, queue.sender.delivered());
  if (queue.attempt != Attempt::none && !queue.sender.is_sending()) finish_attempt(hook, queue);

  bool has_more = false;
  if (queue.attempt == Attempt::none && hook.test == TestState::pending) {
    queue.sender.send({test_message(hook, now)});
    queue.attempt = Attempt::test;
  } else if (queue.attempt == Attempt::none && now >= queue.next_try) {
    has_more = send_events(hook, queue);
  }
  if (hook.cursor != queue.cursor && now >= queue.next_save) {
    queue.next_save = now + between_saves;
    hook.cursor = queue.cursor;
    hooks_.update(hook);
  }
  return has_more || queue.attempt != Attempt::none;
}

void Deliveries::finish_attempt(Webhook& hook, HookQueue& queue) {
  const Attempt attempt = std::exchange(queue.attempt, Attempt::none);
  const std::optional<std::string>& failure = queue.sender.failure();
  const std::int64_t reached = attempt == Attempt::events && !failure ? queue.round_ends : queue.sender.delivered();
  queue.cursor = std::max(queue.cursor, reached);
  if (!failure) {
    queue.backoff = {};
    queue.next_try = {};
  }

  if (attempt == Attempt::test) {
    hook.test = failure ? TestState::failed : TestState::passed;
    hook.test_error = failure.value_or("");
  } else if (failure) {
    note_failure(hook, queue, *failure);
  } else if (std::exchange(hook.failing, false)) {
    log_info(name_for_the_record(hook) + " works again");
  } else {
    return;
  }
  hook.cursor = queue.cursor;
  hooks_.update(hook);
}

void Deliveries::note_failure(Webhook& hook, HookQueue& queue, const std::string& failure) {
  const Time now = scheduler_.now();
  queue.backoff = std::clamp(2 * queue.backoff, first_backoff, longest_backoff);
  queue.next_try = now + queue.backoff;
  if (!std::exchange(hook.failing, true)) log_error(fmt::format("{} fails: {}", name_for_the_record(hook), failure));
  hook.failed_at = now;
  hook.failure = failure;

  const std::int64_t dropped = hook.dropped;
  hook.cursor = queue.cursor;
  hooks_.give_up(hook, scheduler_.clock().surely_before(now, patience));
  queue.cursor = hook.cursor;
  if (hook.dropped == dropped) return;
  log_error(fmt::format("{} loses the events that are over {} old: {} so far", name_for_the_record(hook),
                        to_string(patience), hook.dropped));
}

/// Says whether there may be more.
bool Deliveries::send_events(const Webhook& hook, HookQueue& queue) {
  const std::vector<Event> events = store::Events{scheduler_.database()}.after(queue.cursor, events_per_round);
  if (events.empty()) return false;
  std::vector<Message> messages;
  for (const Event& event : events) {
    if (hook.kinds.contains(event.kind)) messages.push_back(message_of(event, event_view(event)));
  }
  queue.round_ends = events.back().id;
  if (messages.empty()) {
    queue.cursor = queue.round_ends;
  } else {
    queue.sender.send(std::move(messages));
    queue.attempt = Attempt::events;
  }
  return std::ssize(events) == events_per_round;
}

void Deliveries::drop_queues_except(const std::vector<Webhook>& hooks) {
  for (auto queue = queues_.begin(); queue != queues_.end();) {
    WebhookSender& sender = queue->second.sender;
    const bool is_removed = !std::ranges::binary_search(hooks, queue->first, {}, &Webhook::id);
    if (is_removed) sender.cancel();
    queue = is_removed && !sender.is_sending() ? queues_.erase(queue) : std::next(queue);
  }
}

}  // namespace allot::server
