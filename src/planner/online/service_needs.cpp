#include "planner/online/service_needs.hpp"

#include <algorithm>
#include <string>

#include "engine/placement/shape.hpp"

namespace allot::online_planning {
namespace {

std::string_view home_of(const JobRequest& replica, const Cluster& cluster) {
  if (!replica.pools.empty()) return replica.pools.front();
  const std::string model = replica.gpu_models.empty() ? "" : replica.gpu_models.front();
  const auto node =
      std::ranges::find_if(cluster.nodes, [&](const Node& any) { return engine::suits(any, replica, model); });
  return node == cluster.nodes.end() ? std::string_view{} : node->pool;
}

}  // namespace

ServiceNeeds service_needs(const Engine& engine, std::string_view pool, const std::vector<Outlook>& outlooks,
                           const Horizon& horizon) {
  ServiceNeeds needs{.more = std::vector<int>(horizon.steps)};
  if (outlooks.empty()) return needs;
  std::map<std::string_view, std::vector<RunId>> replicas;
  for (const Run* run : engine.runs()) {
    const std::string& service = engine.find(run->job)->request.service;
    if (!service.empty() && !run->stop) replicas[service].push_back(run->id);
  }
  const std::int64_t most = engine.cluster().gpus_in(pool).count();
  for (const Service& service : engine.policy().services) {
    const auto outlook = std::ranges::find(outlooks, service.name, &Outlook::service);
    if (outlook == outlooks.end() || home_of(service.replica, engine.cluster()) != pool) continue;
    std::vector<RunId>& running = replicas[service.name];
    for (int step = 0; step < std::min<std::int64_t>(horizon.steps, std::ssize(outlook->replicas)); ++step) {
      const std::int64_t wanted = std::max(outlook->replicas[step], 0);
      for (; step > 0 && std::ssize(running) > wanted; running.pop_back()) needs.leaves[running.back()] = step;
      const std::int64_t gpus = ((wanted - std::ssize(running)) * service.replica.resources.gpus).count();
      needs.more[step] = static_cast<int>(std::min(needs.more[step] + std::max<std::int64_t>(gpus, 0), most));
    }
  }
  return needs;
}

}  // namespace allot::online_planning
