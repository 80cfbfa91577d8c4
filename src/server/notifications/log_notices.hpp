// Warns in a job's log that it is idle, and tells a terminal why policy stops its run while there is time to react.
#pragma once

#include <optional>
#include <string_view>

#include "server/core/scheduler.hpp"
#include "server/notifications/event_feed.hpp"

namespace allot::server {

class LogNotices {
 public:
  explicit LogNotices(Scheduler& scheduler)
      : scheduler_{scheduler}, feed_{scheduler.store(), "log_notices", {EventKind::job_stopped, EventKind::job_idle}} {}

  /// Says whether there is more to do.
  bool tend();

 private:
  EventFeed::Taken take(const Event& event);

  Scheduler& scheduler_;
  EventFeed feed_;
};

/// Adds a line of allot's own to the job's log.
void say_in_log(Scheduler& scheduler, const JobRecord& record, std::string_view words);

/// The run that the event tells of, if it is of a stop, and no person ordered that.
std::optional<Run> run_stopped_by_policy(const Store& store, const Event& event);

}  // namespace allot::server
