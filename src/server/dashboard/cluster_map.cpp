#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/resource_values.hpp"
#include "server/api/views.hpp"
#include "server/dashboard/dashboard.hpp"

namespace allot::server {
namespace {

struct MappedRun {
  RunId run{};
  std::optional<int> shared_gpu;
};
using RunsByJob = std::map<JobId, MappedRun>;
/// The fractions on each of a node's shared GPUs.
using Sharers = std::map<int, std::vector<const Holder*>>;

Sharers sharers_on(const NodeStatus& status, const RunsByJob& runs) {
  Sharers sharers;
  for (const Holder& holder : status.holders) {
    if (const std::optional<int> gpu = runs.at(holder.job).shared_gpu) sharers[*gpu].push_back(&holder);
  }
  return sharers;
}

/// Whether the back end knows each GPU of the node, and which run has it.
bool tells_all(const std::vector<GpuStatus>& gpus, const NodeStatus& status, const RunsByJob& runs) {
  return std::ssize(gpus) == status.node.capacity.gpus.count() &&
         std::ranges::all_of(status.holders, [&](const Holder& holder) {
           return std::ranges::count(gpus, runs.at(holder.job).run, &GpuStatus::run) == holder.gpus.count();
         });
}

/// From the engine's counts alone, in no true order and without readings.
std::vector<GpuStatus> counted_gpus(const NodeStatus& status, const Sharers& sharers, const RunsByJob& runs) {
  std::vector<GpuStatus> gpus;
  for (const Holder& holder : status.holders) {
    if (runs.at(holder.job).shared_gpu) continue;
    gpus.insert(gpus.end(), holder.gpus.count(), {.run = runs.at(holder.job).run});
  }
  for (const auto& [gpu, holders] : sharers) gpus.push_back({.run = runs.at(holders.front()->job).run});
  gpus.insert(gpus.end(), status.node.taken.gpus.count(),
              {.state = GpuState::foreign, .cause = "others are using it, or it has failed"});
  gpus.resize(status.node.capacity.gpus.count());
  return gpus;
}

Json mapped_gpu(const GpuStatus& gpu, std::optional<JobId> job, std::string_view node_is) {
  std::string state = job ? "held" : "free";
  std::string cause = gpu.cause;
  if (gpu.state != GpuState::ok) {
    state = gpu.state == GpuState::foreign ? "foreign" : "out";
  } else if (!job && node_is != "up") {
    state = "out";
    cause = node_is == "maintenance" ? "its node is under maintenance" : "its node is " + std::string{node_is};
  }
  const gpus::Reading& reading = gpu.reading;
  return {{"state", state},
          {"job", view(job)},
          {"activity", view(reading.activity)},
          {"memory_used", memory_view(reading.memory_used)},
          {"idle", job && reading.activity ? Json(reading.is_idle()) : Json{}},
          {"cause", view(cause)}};
}

Json mapped_node(const NodeStatus& status, std::vector<GpuStatus> gpus, const RunsByJob& runs, Time now) {
  const Sharers sharers = sharers_on(status, runs);
  if (!tells_all(gpus, status, runs)) gpus = counted_gpus(status, sharers, runs);
  std::map<std::optional<RunId>, std::optional<JobId>> jobs;
  for (const Holder& holder : status.holders) jobs[runs.at(holder.job).run] = holder.job;
  const std::string_view state = node_state(status, now);
  Json mapped = Json::array();
  for (const GpuStatus& gpu : gpus) {
    const std::optional<JobId> job = jobs[gpu.run];
    mapped.push_back(mapped_gpu(gpu, job, state));
    if (const std::optional<int> shared = job ? runs.at(*job).shared_gpu : std::nullopt) {
      mapped.back()["fractions"] = list_view(sharers.at(*shared), [](const Holder* holder) {
        return Json{{"job", view(holder->job)}, {"gpus", view(holder->gpus)}};
      });
    }
  }
  const Node& node = status.node;
  return {{"name", node.name},
          {"state", state},
          {"pool", node.pool},
          {"model", view(node.model)},
          {"rack", view(node.rack)},
          {"domains", domains_view(node)},
          {"resources", view(format_named_amounts(node.capacity.named))},
          {"gpu_memory", memory_view(node.gpu_memory)},
          {"reservation", view(status.reservation)},
          {"free", view(status.free)},
          {"outage", outage_view(status.outage)},
          {"empty_by", view(status.empty_by)},
          {"gpus", mapped}};
}

/// Those that run on a node that is reserved for their team. There they count as within guarantee.
std::set<JobId> jobs_in_own_reservations(const std::vector<NodeStatus>& nodes, const Policy& policy) {
  std::set<JobId> jobs;
  for (const NodeStatus& node : nodes) {
    if (!node.reservation) continue;
    const auto open = std::ranges::find(policy.reservations, *node.reservation, &Reservation::name);
    for (const Holder& holder : node.holders) {
      if (open != policy.reservations.end() && is_under(holder.team, open->team)) jobs.insert(holder.job);
    }
  }
  return jobs;
}

Json running_job(const Run& run, const Engine& engine, bool is_in_own_reservation) {
  const bool is_charged = !run.best_effort_since;
  const char* if_charged = engine.is_borrowing(run.id) && !is_in_own_reservation ? "borrowed" : "guaranteed";
  return job_in_brief(*engine.find(run.job), {{"standing", is_charged ? if_charged : "best-effort"},
                                              {"start", view(run.start)},
                                              {"min_runtime_end", is_charged ? view(run.minimum_ends()) : Json{}},
                                              {"stopping", run.stop.has_value()}});
}

/// Asks the engine, and returns the work of drawing the nodes, which another thread may do.
auto map_of(Scheduler& scheduler) {
  const Engine& engine = scheduler.engine();
  const Time now = scheduler.now();
  std::vector<NodeStatus> statuses = engine.nodes(now);
  const std::set<JobId> reserved = jobs_in_own_reservations(statuses, engine.policy());
  Gpus waiting_gpus;
  for (const Job* job : engine.jobs()) waiting_gpus += job->gpus();
  RunsByJob runs;
  for (const Run* run : engine.runs()) runs[run->job] = {run->id, run->parts.front().gpu};
  Json running = Json::array();
  for (const auto& [job, run] : runs) {
    running.push_back(running_job(*engine.run_of(job), engine, reserved.contains(job)));
    waiting_gpus -= engine.find(job)->gpus();
  }
  Json map{{"time", view(now)},
           {"nodes", Json::array()},
           {"jobs", std::move(running)},
           {"waiting_jobs", engine.job_count() - runs.size()},
           {"waiting_gpus", view(waiting_gpus)}};
  return [map = std::move(map), statuses = std::move(statuses), runs = std::move(runs),
          gpus = scheduler.backend().gpus(), now]() mutable {
    std::map<std::string, std::vector<GpuStatus>> by_node;
    for (const GpuStatus& gpu : gpus) by_node[gpu.node].push_back(gpu);
    for (const NodeStatus& status : statuses) {
      map["nodes"].push_back(mapped_node(status, std::move(by_node[status.node.name]), runs, now));
    }
    return reply(map);
  };
}

}  // namespace

Answer get_cluster_map(const Call& call) {
  return call.readers.result(call.request, [&] { return map_of(call.scheduler); });
}

}  // namespace allot::server
