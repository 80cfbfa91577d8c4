// Runs nothing. Its runs end when the simulator's would.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "model/activity.hpp"
#include "os/descriptor.hpp"
#include "simulator/simulation.hpp"

namespace allot {

/// The command of a job that takes so long. Any other takes ten minutes.
JobCommand command_that_takes(Duration duration);

/// What a run's GPUs would have read until `end`. It is made up, and depends only on the run.
Activity made_up_activity(const Run& run, Time end);

class DemoBackend final : public Backend {
 public:
  DemoBackend(Cluster cluster, const SimulationOptions& costs, std::function<Time()> clock);

  /// When the next run ends.
  [[nodiscard]] Time next_end() const;
  /// From now on `gpus` has made-up readings.
  void begin_readings() { has_readings_ = true; }

  [[nodiscard]] Cluster cluster() const override { return cluster_; }
  std::vector<GpuStatus> gpus() override;
  void put_back(const std::string& gpu) override;
  void start(const Launch& launch) override;
  void stop(RunId run) override;
  Listing list() override;
  void forget(RunId run) override { runs_.erase(run); }
  [[nodiscard]] int doorbell() const override { return silent_.get(); }
  [[nodiscard]] LogPiece read_log(JobId job, std::int64_t offset, std::size_t at_most) const override;
  void append_to_log(JobId job, std::string_view text) override { logs_[job] += text; }
  void remove_log(JobId job) override { logs_.erase(job); }
  std::size_t send_input(RunId /*run*/, std::string_view bytes) override { return bytes.size(); }
  void end_input(RunId /*run*/) override {}
  void resize_terminal(RunId /*run*/, TerminalSize /*size*/) override {}

 private:
  struct Pretence {
    Run run;
    Duration grace{};
    bool checkpoints = true;
    Time works_from;
    Time ends;
  };

  Cluster cluster_;
  Duration stop_cost_;
  Duration restart_cost_;
  std::function<Time()> clock_;
  os::Descriptor silent_;
  bool has_readings_ = false;
  std::map<RunId, Pretence> runs_;
  std::map<JobId, Duration> progress_;
  std::map<JobId, std::string> logs_;
};

}  // namespace allot
