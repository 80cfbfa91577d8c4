// Reads when an order begins and ends.
#pragma once

#include <optional>

#include "model/calendar.hpp"

namespace allot::server {

struct Call;

/// Without `from`, as soon as can be. Without `until` or `length`, for ever.
struct Schedule {
  std::optional<Time> from;
  std::optional<Time> until;
  std::optional<Duration> length;
};

/// From the keys `from`, `until` and `for`.
Schedule read_schedule(const Call& call);

/// Throws BadInput if it leaves no time from `now` on.
Span span_of(const Schedule& schedule, Time earliest, Time now);

}  // namespace allot::server
