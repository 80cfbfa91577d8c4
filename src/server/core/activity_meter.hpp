// Adds up readings for each run. A reading stands for the time since the look before it.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "backends/gpu_status.hpp"
#include "model/run.hpp"
#include "store/activity.hpp"

namespace allot::server {

class ActivityMeter {
 public:
  /// Of a longer time between two looks, nothing is known: the server was held up, or its clock has leapt.
  static constexpr Duration longest_step = std::chrono::seconds{5};

  void look(const std::vector<GpuStatus>& gpus, Time now);

  /// Since when every look has found all the run's GPUs idle.
  [[nodiscard]] std::optional<Time> idle_since(const Run& run) const;
  [[nodiscard]] bool finds_a_run_idle() const;

  /// What has been measured since the last `clear`.
  [[nodiscard]] std::map<RunId, Activity> tally() const;
  [[nodiscard]] bool has_tally_of_ended_run() const;
  void clear() { tallies_.clear(); }

 private:
  /// A run, at the last look.
  struct Observation {
    Gpus gpus;
    std::optional<Time> idle_since;
    bool has_worked = false;
  };
  struct Tally {
    Activity activity;
    std::chrono::duration<double, std::milli> active{};  ///< Looks may be too close for whole milliseconds.

    void add(const GpuStatus& gpu, Duration step, bool is_set_up);
  };

  Time last_look_;
  std::map<RunId, Observation> seen_;
  std::map<RunId, Tally> tallies_;
};

}  // namespace allot::server
