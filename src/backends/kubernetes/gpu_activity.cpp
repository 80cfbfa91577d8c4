#include "backends/kubernetes/gpu_activity.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {

GpuActivity::GpuActivity(std::mutex& mutex, const ClusterCache& cache, const WorkloadTable& workloads)
    : cache_{cache},
      workloads_{workloads},
      scraper_{[this, &mutex] {
                 const std::scoped_lock lock{mutex};
                 return urls();
               },
               [this, &mutex](const std::string& node, Scrape scrape) {
                 const std::scoped_lock lock{mutex};
                 scrapes_[node] = std::move(scrape);
               }} {}

std::map<std::string, std::string> GpuActivity::urls() {
  std::map<std::string, std::string> found;
  for (const auto& [uid, pod] : cache_.pods()) {
    if (!pod->metrics_url.empty() && pod->is_active()) found[pod->node] = pod->metrics_url;
  }
  std::erase_if(scrapes_, [&](const auto& one) { return !found.contains(one.first); });
  return found;
}

const std::vector<GpuStatus>& GpuActivity::gpus() {
  if (os::uptime() < gpus_expire_) return gpus_;
  gpus_expire_ = os::uptime() + std::chrono::seconds{1};
  std::map<std::pair<std::string, std::string>, RunId> runs;  // By node and pod.
  for (const auto& [id, run] : workloads_.runs()) {
    for (const PodPtr& pod : run->pods()) runs[{pod->node, pod->name.whole()}] = id;
  }
  gpus_.clear();
  for (const auto& [node, scrape] : scrapes_) {
    for (const gpus::ExportedGpu& gpu : scrape.gpus) {
      GpuStatus& status = gpus_.emplace_back(node, gpu.instance.empty() ? gpu.uuid : gpu.uuid + '-' + gpu.instance);
      if (const auto run = runs.find({node, gpu.pod}); run != runs.end()) status.run = run->second;
      if (os::now() < scrape.asked + Scrape::fresh_for) status.reading = gpu.reading;
    }
  }
  return gpus_;
}

std::vector<std::string> GpuActivity::gaps() const {
  const auto failed = std::ranges::find_if(scrapes_, [](const auto& one) { return !one.second.failure.empty(); });
  if (failed == scrapes_.end()) return {};
  return {fmt::format("the activity of {}'s GPUs is unknown ({}); let allot's pod reach dcgm-exporter's", failed->first,
                      failed->second.failure)};
}

}  // namespace allot::kubernetes
