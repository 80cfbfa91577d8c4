// The database erases a job's environment when the job ends. This sees to the copies that would outlast that: in the
// write-ahead log, and wherever an older allot left them.
#pragma once

#include <cstdint>
#include <optional>

#include "server/core/scheduler.hpp"

namespace allot::server {

class EnvironmentEraser {
 public:
  /// The least time between two emptyings of the log, each of which costs the next commits a little.
  static constexpr Duration interval = std::chrono::seconds{10};

  explicit EnvironmentEraser(Scheduler& scheduler) : scheduler_{scheduler} {}

  void tend();

 private:
  void erase_what_an_older_allot_kept();

  Scheduler& scheduler_;
  bool is_first_turn_ = true;
  Time not_before_;
  std::optional<std::int64_t> ended_jobs_;  ///< When the log was last emptied.
};

}  // namespace allot::server
