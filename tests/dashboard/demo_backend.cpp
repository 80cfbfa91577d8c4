#include "dashboard/demo_backend.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>
#include <sys/eventfd.h>

#include "formats/values.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Duration set_up_takes = 90s;

/// How a job uses its GPUs.
struct Habit {
  double activity = 0;
  Bytes memory = 0;
  std::optional<Stall> stall;
};

/// Most jobs work hard, some are held up, a few do nothing, and a few cannot be read.
std::optional<Habit> habit_of(JobId job) {
  const std::int64_t lot = number(job) * 61 % 100;
  const Bytes memory = (4 + number(job) * 7 % 26) << 30;
  if (lot < 3) return std::nullopt;
  if (lot < 8) return Habit{0, memory / 8};
  if (lot < 18) return Habit{0.2, memory, lot % 2 == 0 ? Stall::storage : Stall::network};
  return Habit{0.45 + static_cast<double>(lot) / 200, memory};
}

Duration duration_of(const JobCommand& command) {
  const std::vector<std::string>& words = command.arguments;
  return words.size() == 2 && words.front() == "pretend" ? parse_duration(words.back()) : Duration{10min};
}

}  // namespace

JobCommand command_that_takes(Duration duration) {
  return {.arguments = {"pretend", format_seconds(duration)}, .directory = "/"};
}

Activity made_up_activity(const Run& run, Time end) {
  const std::optional<Habit> habit = habit_of(run.job);
  if (!habit) return {};
  const GpuTime whole = run.gpus() * (end - run.start);
  const GpuTime set_up = habit->activity == 0 ? whole : std::min(whole, run.gpus() * set_up_takes);
  const GpuTime held_up = habit->stall ? (whole - set_up) / 2 : GpuTime{};
  return {.measured = whole,
          .active = std::chrono::round<GpuTime>(habit->activity * (whole - set_up)),
          .peak_memory = habit->memory,
          .idle = set_up + held_up,
          .set_up = set_up,
          .on_storage = habit->stall == Stall::storage ? held_up : GpuTime{},
          .on_network = habit->stall == Stall::network ? held_up : GpuTime{},
          .memory_measured = whole,
          .memory_used = 0.9 * static_cast<double>(habit->memory) * in_hours(whole)};
}

DemoBackend::DemoBackend(Cluster cluster, const SimulationOptions& costs, std::function<Time()> clock)
    : cluster_{std::move(cluster)},
      stop_cost_{costs.stop_cost},
      restart_cost_{costs.restart_cost},
      clock_{std::move(clock)},
      silent_{::eventfd(0, EFD_CLOEXEC)} {}

Time DemoBackend::next_end() const {
  Time next = never;
  for (const auto& [id, pretence] : runs_) next = std::min(next, pretence.ends);
  return next;
}

std::vector<GpuStatus> DemoBackend::gpus() {
  if (!has_readings_) return {};
  std::map<std::string, std::vector<GpuStatus>> by_node;
  for (const auto& [id, pretence] : runs_) {
    GpuStatus gpu{.run = id};
    if (const std::optional<Habit> habit = habit_of(pretence.run.job)) {
      const double ripple = 1 + 0.05 * std::sin(in_seconds(clock_() - pretence.run.start));
      gpu.reading = {habit->activity * ripple, habit->memory};
      gpu.stall = habit->stall;
    }
    for (const Part& part : pretence.run.parts) {
      by_node[part.node].insert(by_node[part.node].end(), part.resources.gpus.count(), gpu);
    }
  }
  std::vector<GpuStatus> all;
  for (const Node& node : cluster_.nodes) {
    std::vector<GpuStatus>& here = by_node[node.name];
    here.resize(node.capacity.gpus.count(), {.reading = {0.0, 0}});
    for (int index = 0; GpuStatus & gpu : here) {
      gpu.node = node.name;
      gpu.id = fmt::format("{}/{}", node.name, index++);
      all.push_back(std::move(gpu));
    }
  }
  return all;
}

void DemoBackend::put_back(const std::string& /*gpu*/) { throw BadInput{"no GPU of a rehearsal fails"}; }

void DemoBackend::start(const Launch& launch) {
  const Run& run = launch.run;
  const Time works_from = run.start + (run.attempt > 1 ? restart_cost_ : Duration{});
  const Time ends =
      launch.request.service.empty() ? works_from + duration_of(launch.command) - progress_[run.job] : never;
  if (!runs_.try_emplace(run.id, run, launch.grace, launch.request.checkpoints.value_or(false), works_from, ends)
           .second)
    return;
  logs_[run.job] += fmt::format("run {} pretends to work, from {}\n", run.attempt, to_string(progress_[run.job]));
}

void DemoBackend::stop(RunId run) {
  Pretence& pretence = runs_.at(run);
  const Time now = clock_();
  if (pretence.run.stop || pretence.ends <= now) return;
  pretence.run.stop = now;
  pretence.ends = now + std::min(stop_cost_, pretence.grace);
  if (pretence.checkpoints) progress_[pretence.run.job] += std::max(now - pretence.works_from, Duration{});
}

Listing DemoBackend::list() {
  const Time now = clock_();
  Listing listing;
  for (const auto& [id, pretence] : runs_) {
    std::optional<RunEnd>& end = listing[id];
    if (pretence.ends <= now)
      end = {.time = pretence.ends, .exit_code = 0, .told_to_stop = pretence.run.stop.has_value()};
  }
  return listing;
}

LogPiece DemoBackend::read_log(JobId job, std::int64_t offset, std::size_t at_most) const {
  const std::string log = logs_.contains(job) ? logs_.at(job) : "";
  const std::int64_t from =
      std::clamp<std::int64_t>(offset < 0 ? std::ssize(log) + offset : offset, 0, std::ssize(log));
  const std::string bytes = log.substr(from, at_most);
  return {bytes, from + std::ssize(bytes)};
}

}  // namespace allot
