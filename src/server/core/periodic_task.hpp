// Something that the server sees to at each turn, which may be many times a second.
#pragma once

#include <memory>

namespace allot::server {

class Scheduler;

class PeriodicTask {
 public:
  PeriodicTask() = default;
  PeriodicTask(const PeriodicTask&) = delete;
  PeriodicTask& operator=(const PeriodicTask&) = delete;
  virtual ~PeriodicTask() = default;

  /// Says whether it has more to do at once.
  virtual bool tend() = 0;
};

/// Stores each month's bill once the month is over.
std::unique_ptr<PeriodicTask> make_month_closer(Scheduler& scheduler);
/// Tells teams of changes to the policy, and administrators when it is due for review.
std::unique_ptr<PeriodicTask> make_policy_announcer(Scheduler& scheduler);

}  // namespace allot::server
