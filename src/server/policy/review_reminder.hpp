// When the next review of the policy is due.
#pragma once

#include <optional>
#include <string>

#include "server/api/fields.hpp"
#include "server/core/scheduler.hpp"

namespace allot::server {

/// When the policy is to be looked at again. A new version counts as a review.
struct Reminder {
  std::optional<Duration> every;
  Time last;
  std::string by;

  [[nodiscard]] std::optional<Time> due() const { return every ? std::optional{last + *every} : std::nullopt; }
  [[nodiscard]] bool is_due(Time now) const { return now >= due().value_or(never); }
};

Reminder review_reminder(Scheduler& scheduler);
Json reminder_view(const Reminder& reminder, Time now);

void record_review(Scheduler& scheduler, const std::string& user);

}  // namespace allot::server
