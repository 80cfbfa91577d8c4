// What each GPU is doing, as the nodes' dcgm-exporters say, and whose it is, as Slurm says.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu_status.hpp"
#include "backends/scraper.hpp"
#include "backends/slurm/run_reconciler.hpp"

namespace allot::slurm {

/// By node, from the output of `scontrol --details show job` for one job. Empty if its owner's text makes it ambiguous.
std::map<std::string, std::vector<int>> gpu_indices_in(std::string_view output);

class GpuActivity {
 public:
  /// Starts a thread that reads them.
  explicit GpuActivity(const Options& options);

  /// From the thread that polls. It costs one command for each new run.
  void follow(const Snapshot& snapshot, const RunReconciler& reconciler, const Commands& slurm,
              const std::function<bool()>& may_go_on);
  /// From any thread.
  [[nodiscard]] std::vector<GpuStatus> gpus() const;

 private:
  struct Gpu {
    std::optional<RunId> run;
    Time run_since;
    gpus::Reading reading;
    Time read_at;
  };

  struct Exporter {
    std::string url;
    std::vector<Gpu> gpus;
    std::string complaint;
  };

  [[nodiscard]] std::map<std::string, std::string> urls() const;
  void take(const std::string& node, const Scrape& scrape);
  void assign(RunId run, const std::map<std::string, std::vector<int>>& indices);

  const Options& options_;
  std::set<RunId> located_;
  mutable std::mutex mutex_;
  std::map<std::string, Exporter> hosts_;
  Scraper scraper_;
};

}  // namespace allot::slurm
