#include "backends/slurm/gpu_activity.hpp"

#include <algorithm>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "os/process.hpp"

namespace allot::slurm {

std::map<std::string, std::vector<int>> gpu_indices_in(std::string_view output) {
  constexpr std::string_view heading = "\n   JOB_GRES=";
  std::map<std::string, std::vector<int>> indices;
  const std::size_t at = output.find(heading);
  if (at == std::string_view::npos || at != output.rfind(heading)) return indices;
  const Words lines = list_in(output.substr(at), '\n');
  // "Nodes=n[3-4] CPU_IDs=0 Mem=0 GRES=gpu:h100:2(IDX:0-1)"
  for (const std::string& line : std::span{lines}.subspan(1)) {
    const Words words = list_in(line, ' ');
    if (words.size() < 2 || !words.front().starts_with("Nodes=") || !words.back().starts_with("GRES=")) break;
    for (const GpusOfType& gpus : parse_gres(words.back().substr(5)).gpus) {
      for (const std::string& node : expand_nodes(words.front().substr(6))) {
        indices[node].insert(indices[node].end(), gpus.indices.begin(), gpus.indices.end());
      }
    }
  }
  return indices;
}

GpuActivity::GpuActivity(const Options& options)
    : options_{options},
      scraper_{[this] { return urls(); },
               [this](const std::string& node, const Scrape& scrape) { take(node, scrape); }} {}

void GpuActivity::follow(const Snapshot& snapshot, const RunReconciler& reconciler, const Commands& slurm,
                         const std::function<bool()>& may_go_on) {
  const auto is_over = [&](RunId run) { return !reconciler.runs().contains(run) || reconciler.runs().at(run).end; };
  std::erase_if(located_, is_over);
  {
    const std::scoped_lock lock{mutex_};
    std::erase_if(hosts_, [&](const auto& host) { return snapshot.machines.find(host.first) == nullptr; });
    for (const auto& [name, machine] : snapshot.machines.nodes) {
      Exporter& host = hosts_[name];
      host.url = absl::StrReplaceAll(options_.exporters, {{"{node}", name}, {"{address}", machine.address}});
      host.gpus.resize(machine.node.capacity.gpus.count());
      for (Gpu& gpu : host.gpus) {
        if (gpu.run && is_over(*gpu.run)) gpu.run.reset();
      }
    }
  }
  for (const auto& [id, run] : reconciler.runs()) {
    if (run.end || !run.has_begun || located_.contains(id)) continue;
    const os::Captured job = slurm.attempt({"scontrol", "--details", "show", "job", run.slurm_id});
    try {
      assign(id, gpu_indices_in(job.output));
    } catch (const BadInput& mistake) {
      options_.complain(fmt::format("cannot tell which GPUs Slurm's job {} has: {}", run.slurm_id, mistake.what()));
    }
    if (job.succeeded()) located_.insert(id);
    if (!may_go_on()) return;
  }
}

void GpuActivity::assign(RunId run, const std::map<std::string, std::vector<int>>& indices) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [node, there] : indices) {
    const auto host = hosts_.find(node);
    for (const int index : there) {
      if (host == hosts_.end() || index >= std::ssize(host->second.gpus)) continue;
      host->second.gpus[index] = {.run = run, .run_since = os::now()};
    }
  }
}

std::map<std::string, std::string> GpuActivity::urls() const {
  std::map<std::string, std::string> all;
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, host] : hosts_) all[name] = host.url;
  return all;
}

void GpuActivity::take(const std::string& node, const Scrape& scrape) {
  const auto& [asked, exported, failure] = scrape;
  const std::scoped_lock lock{mutex_};
  const auto found = hosts_.find(node);
  if (found == hosts_.end()) return;
  Exporter& host = found->second;
  if (std::exchange(host.complaint, failure) != failure && !failure.empty()) {
    options_.complain(fmt::format("the activity of {}'s GPUs is unknown: {}: {}", node, host.url, failure));
  }
  // Slurm numbers MIG instances in a way of its own.
  if (std::ranges::any_of(exported, [](const gpus::ExportedGpu& one) { return !one.instance.empty(); })) return;
  for (const gpus::ExportedGpu& one : exported) {
    const std::int64_t index =
        one.device.starts_with("nvidia") ? leading_number(one.device.substr(6)).value_or(-1) : -1;
    if (index < 0 || index >= std::ssize(host.gpus)) continue;
    host.gpus[index].reading = one.reading;
    host.gpus[index].read_at = asked;
  }
}

std::vector<GpuStatus> GpuActivity::gpus() const {
  const Time stale = os::now() - Scrape::fresh_for;
  std::vector<GpuStatus> all;
  const std::scoped_lock lock{mutex_};
  for (const auto& [name, host] : hosts_) {
    for (std::size_t index = 0; index < host.gpus.size(); ++index) {
      const Gpu& gpu = host.gpus[index];
      GpuStatus& status = all.emplace_back(name, fmt::format("{}-gpu{}", name, index), gpu.run);
      if (gpu.read_at > std::max(stale, gpu.run_since)) status.reading = gpu.reading;
    }
  }
  return all;
}

}  // namespace allot::slurm
