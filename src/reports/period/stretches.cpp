#include "reports/period/stretches.hpp"

#include <algorithm>
#include <set>

namespace allot {

std::vector<SteadyStretch> steady_stretches(const History& history, const Span& span) {
  std::vector<SteadyStretch> stretches;
  for (Time time = span.from; time < span.until; time = stretches.back().span.until) {
    const Policy& policy = history.policies.at(time);
    const Time until = std::min(
        {span.until, policy.next_change(time), history.policies.next_change(time), history.clusters.next_change(time)});
    stretches.push_back({{time, until}, &policy, &history.clusters.at(time)});
  }
  return stretches;
}

SupplyOverTime supply_of(const History& history, const Span& span) {
  const auto outages = outages_by_node(history.outages);
  SupplyOverTime supply;
  for (Time time = span.from; time < span.until; time = history.clusters.next_change(time)) {
    const Span era = common(span, {time, history.clusters.next_change(time)});
    const Cluster& cluster = history.clusters.at(time);
    supply.capacity.add(era, cluster.gpus());
    supply.available.add(era, cluster.gpus());
    for (const Node& node : cluster.nodes) {
      const auto of_node = outages.find(node.name);
      if (of_node == outages.end()) continue;
      Span rest = era;  // Outages may overlap.
      for (const Span& outage : of_node->second) {
        const Span out = common(rest, outage);
        supply.available.add(out, Gpus{} - node.capacity.gpus);
        rest.from = out.until;
      }
    }
  }
  return supply;
}

Activity activity_during(const HistoryRun& recorded, const Span& span) {
  const Span whole = held_during(recorded.run);
  const Duration inside = length_of(common(whole, span));
  if (inside == Duration{}) return {};
  const double part = in_seconds(inside) / in_seconds(length_of(whole));
  Activity activity = recorded.activity;
  for (GpuTime* time : {&activity.measured, &activity.active, &activity.idle, &activity.set_up, &activity.on_storage,
                        &activity.on_network, &activity.memory_measured}) {
    *time = std::chrono::round<GpuTime>(*time * part);
  }
  activity.memory_used *= part;
  return activity;
}

Activity& operator+=(Activity& sum, const Activity& more) {
  sum.measured += more.measured;
  sum.active += more.active;
  sum.peak_memory = std::max(sum.peak_memory, more.peak_memory);
  sum.idle += more.idle;
  sum.set_up += more.set_up;
  sum.on_storage += more.on_storage;
  sum.on_network += more.on_network;
  sum.memory_measured += more.memory_measured;
  sum.memory_used += more.memory_used;
  return sum;
}

std::vector<std::string> teams_in(const History& history) {
  std::set<std::string> leaves;
  for (const HistoryJob& job : history.jobs) leaves.insert(job.request.team);
  for (const auto& era : history.policies.all) {
    for (const Team* team : era.value.all_teams()) leaves.insert(team->path);
  }
  std::set<std::string> former;
  for (const std::string& leaf : leaves) {
    for (std::string& team : team_and_ancestors(leaf)) former.insert(std::move(team));
  }
  std::vector<std::string> teams;
  for (const Team* team : history.policies.last().all_teams()) {
    teams.push_back(team->path);
    former.erase(team->path);
  }
  teams.insert(teams.end(), former.begin(), former.end());
  return teams;
}

}  // namespace allot
