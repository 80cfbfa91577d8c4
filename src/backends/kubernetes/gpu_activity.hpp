// What each GPU is doing and which pod has it, as the pods of dcgm-exporter's DaemonSet say.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "backends/gpu_status.hpp"
#include "backends/kubernetes/workload_table.hpp"
#include "backends/scraper.hpp"

namespace allot::kubernetes {

class GpuActivity {
 public:
  /// The mutex guards the cache and the workloads, and its functions are called with that held.
  GpuActivity(std::mutex& mutex, const ClusterCache& cache, const WorkloadTable& workloads);

  const std::vector<GpuStatus>& gpus();
  /// In the form of `Backend::not_enforced`.
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  std::map<std::string, std::string> urls();

  const ClusterCache& cache_;
  const WorkloadTable& workloads_;
  std::map<std::string, Scrape> scrapes_;  ///< By node.
  std::vector<GpuStatus> gpus_;
  Duration gpus_expire_{};
  Scraper scraper_;
};

}  // namespace allot::kubernetes
