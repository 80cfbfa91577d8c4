#include "server/notifications/event_feed.hpp"

#include <utility>

#include <fmt/core.h>

#include "server/core/log.hpp"

namespace allot::server {
namespace {

constexpr int events_per_step = 200;
/// Passing an event again is harmless, so the place is not written for each.
constexpr std::int64_t most_to_pass_again = 5000;

}  // namespace

EventFeed::EventFeed(Store& store, std::string name, std::vector<EventKind> kinds)
    : store_{store},
      name_{std::move(name)},
      kinds_{std::move(kinds)},
      stored_{std::stoll(store.document(name_).value_or("0"))},
      place_{stored_} {}

bool EventFeed::offer(const std::function<Taken(const Event&)>& take) {
  const store::Events all{store_.database()};
  const std::vector<Event> events = all.after(place_, events_per_step, kinds_);
  const bool has_more = std::ssize(events) == events_per_step;
  bool acted = false;
  for (const Event& event : events) {
    try {
      const Taken taken = take(event);
      if (taken == Taken::not_yet) break;
      acted = acted || taken == Taken::acted_on;
    } catch (const std::exception& error) {
      log_error(fmt::format("cannot pass on that {}: {}", event.message, error.what()));
    }
    place_ = event.id;
  }
  if (!has_more && (events.empty() || place_ == events.back().id)) place_ = all.last_id();
  if (acted || place_ > stored_ + most_to_pass_again) {
    stored_ = place_;  // If the write fails, it is not tried again at each call.
    store_.put_document(name_, std::to_string(place_));
  }
  return has_more;
}

}  // namespace allot::server
