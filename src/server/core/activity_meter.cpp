#include "server/core/activity_meter.hpp"

#include <algorithm>
#include <utility>

namespace allot::server {

void ActivityMeter::look(const std::vector<GpuStatus>& gpus, Time now) {
  const Duration step = now - std::exchange(last_look_, now);
  std::map<RunId, Observation> before = std::exchange(seen_, {});
  if (step > longest_step) before.clear();

  for (const GpuStatus& gpu : gpus) {
    if (!gpu.run) continue;
    const auto earlier = before.find(*gpu.run);
    const Time idle_since = earlier == before.end() ? now : earlier->second.idle_since.value_or(now);
    Observation& seen = seen_.try_emplace(*gpu.run, Observation{.idle_since = idle_since}).first->second;
    seen.gpus += Gpus{1};
    if (!gpu.reading.is_idle()) seen.idle_since.reset();
    seen.has_worked |=
        (earlier != before.end() && earlier->second.has_worked) || (gpu.reading.activity && !gpu.reading.is_idle());
  }
  for (const GpuStatus& gpu : gpus) {
    if (!gpu.run || gpu.reading == gpus::Reading{}) continue;
    tallies_[*gpu.run].add(gpu, before.contains(*gpu.run) ? step : Duration{}, seen_.at(*gpu.run).has_worked);
  }
}

void ActivityMeter::Tally::add(const GpuStatus& gpu, Duration step, bool is_set_up) {
  if (const std::optional<Bytes> memory = gpu.reading.memory_used) {
    activity.peak_memory = std::max(activity.peak_memory, memory);
    activity.memory_measured += step;
    activity.memory_used += static_cast<double>(*memory) * in_hours(step);
  }
  if (!gpu.reading.activity) return;
  activity.measured += step;
  active += *gpu.reading.activity * step;
  if (!gpu.reading.is_idle()) return;
  activity.idle += step;
  if (!is_set_up) {
    activity.set_up += step;
  } else if (gpu.stall) {
    (gpu.stall == Stall::storage ? activity.on_storage : activity.on_network) += step;
  }
}

std::optional<Time> ActivityMeter::idle_since(const Run& run) const {
  const auto seen = seen_.find(run.id);
  return seen != seen_.end() && seen->second.gpus == run.gpus() ? seen->second.idle_since : std::nullopt;
}

bool ActivityMeter::finds_a_run_idle() const {
  return std::ranges::any_of(seen_, [](const auto& item) { return item.second.idle_since.has_value(); });
}

std::map<RunId, Activity> ActivityMeter::tally() const {
  std::map<RunId, Activity> all;
  for (const auto& [run, sum] : tallies_) {
    all[run] = sum.activity;
    all[run].active = std::chrono::round<GpuTime>(sum.active);
  }
  return all;
}

bool ActivityMeter::has_tally_of_ended_run() const {
  return std::ranges::any_of(tallies_, [this](const auto& item) { return !seen_.contains(item.first); });
}

}  // namespace allot::server
