// Acts on what the back end reads from its GPUs: accounts for activity, tells the engine of idle runs, and ends the
// runs on a GPU that has failed. It writes to the disk only when there is something to decide, or every few seconds.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/core/activity_meter.hpp"
#include "server/core/scheduler.hpp"

namespace allot::server {

class ActivityWatch {
 public:
  explicit ActivityWatch(Scheduler& scheduler) : scheduler_{scheduler} {}
  ActivityWatch(const ActivityWatch&) = delete;
  ActivityWatch& operator=(const ActivityWatch&) = delete;
  /// Stores the last few seconds.
  ~ActivityWatch();

  /// Call it before each `Scheduler::advance`.
  void tend();

 private:
  using GpusOut = std::map<std::string, GpuState>;

  void move_runs_to_their_gpus(const std::vector<GpuStatus>& gpus);
  [[nodiscard]] bool tell_engine_of_idle_runs();
  [[nodiscard]] bool taken_has_changed();
  [[nodiscard]] std::vector<RunId> runs_to_end(const std::vector<GpuStatus>& gpus);
  void announce_changes(const std::vector<GpuStatus>& gpus, const GpusOut& out);
  void save_activity();

  Scheduler& scheduler_;
  ActivityMeter meter_;
  Time last_save_;
  bool runs_are_in_place_ = false;
  bool save_failed_ = false;
  bool engine_knows_idle_runs_ = false;
  std::optional<GpusOut> announced_;  ///< As stored. Nothing before the first call.
};

}  // namespace allot::server
