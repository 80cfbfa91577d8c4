#include "model/reservations.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>

namespace allot {
namespace {

using Nodes = std::vector<const Node*>;

Gpus gpus_of(const Nodes& nodes) {
  Gpus total;
  for (const Node* node : nodes) total += node->capacity.gpus;
  return total;
}

/// The nodes that other reservations hold at some time during this one.
std::set<std::string_view> taken_during(const Reservation& reservation, const Policy& policy) {
  std::set<std::string_view> taken;
  for (const Reservation& other : policy.reservations) {
    if (!other.nodes.empty() && shared_instant(reservation.when, other.when, policy.zone)) {
      taken.insert(other.nodes.begin(), other.nodes.end());
    }
  }
  return taken;
}

/// From the first pool that has enough, or else the one that has most.
Nodes choose_nodes(const Reservation& reservation, Gpus wanted, const Policy& policy, const Cluster& cluster) {
  const std::set<std::string_view> taken = taken_during(reservation, policy);
  Nodes best;
  for (const std::string& pool : reservation.pool.empty() ? cluster.pools() : std::vector{reservation.pool}) {
    Nodes free;
    for (const Node& node : cluster.nodes) {
      const bool is_free = node.pool == pool && node.capacity.gpus > Gpus{} && !taken.contains(node.name);
      if (is_free && may_use(policy, reservation.team, node)) free.push_back(&node);
    }
    if (gpus_of(best) < std::min(wanted, gpus_of(free))) best = nodes_to_reserve(free, wanted);
  }
  return best;
}

/// Gives nodes to each reservation in turn. True if every one got all its GPUs.
template <typename Rank>
bool place_in_order(Policy& policy, const Cluster& cluster, Rank rank) {
  std::vector<Reservation*> unplaced;
  for (Reservation& reservation : policy.reservations) {
    if (reservation.gpus && reservation.nodes.empty()) unplaced.push_back(&reservation);
  }
  std::ranges::stable_sort(unplaced, {}, rank);
  bool all_fit = true;
  for (Reservation* reservation : unplaced) {
    const Nodes nodes = choose_nodes(*reservation, *reservation->gpus, policy, cluster);
    for (const Node* node : nodes) reservation->nodes.push_back(node->name);
    all_fit = all_fit && gpus_of(nodes) >= *reservation->gpus;
  }
  return all_fit;
}

Nodes tightest_nodes(Nodes free, Gpus wanted) {
  Nodes picked;
  while (wanted > Gpus{} && !free.empty()) {
    const auto rank = [&](const Node* node) {
      const Gpus size = node->capacity.gpus;
      return std::tuple{node->data.empty(), std::min(size, wanted), Gpus{} - size, node};
    };
    const auto best = std::ranges::max_element(free, {}, rank);
    wanted -= (*best)->capacity.gpus;
    picked.push_back(*best);
    free.erase(best);
  }
  std::ranges::sort(picked);
  return picked;
}

}  // namespace

/// A job takes GPUs of one model, so a reservation mixes them only if no model has enough.
Nodes nodes_to_reserve(Nodes free, Gpus wanted) {
  std::map<std::string_view, Nodes> by_model;
  for (const Node* node : free) by_model[node->model].push_back(node);
  const auto cost = [](const Nodes& nodes) {
    const auto is_labelled = [](const Node* node) { return !node->data.empty(); };
    return std::tuple{std::ranges::any_of(nodes, is_labelled), gpus_of(nodes), nodes.size()};
  };
  Nodes best = tightest_nodes(std::move(free), wanted);
  const auto is_alike = [&](const Node* node) { return node->model == best.front()->model; };
  if (std::ranges::all_of(best, is_alike)) return best;
  std::optional<Nodes> of_one_model;
  for (auto& [model, nodes] : by_model) {
    Nodes picked = tightest_nodes(std::move(nodes), wanted);
    if (gpus_of(picked) >= wanted && (!of_one_model || cost(picked) < cost(*of_one_model)))
      of_one_model = std::move(picked);
  }
  return of_one_model.value_or(best);
}

std::optional<Time> shared_instant(const Window& a, const Window& b, const Zone& zone) {
  const Time until = std::min(a.until, b.until);
  const Time from = a.has_start() || b.has_start() ? std::max(a.from, b.from) : Time{};
  // Both follow the same clock, so what one cycle does not show, daylight saving does not bring about later.
  const Time last = std::min(until, from + calendar_cycle);
  for (Time time = from; time < last; time = std::min(a.next_change(time, zone), b.next_change(time, zone))) {
    if (a.contains(time, zone) && b.contains(time, zone)) return time;
  }
  return std::nullopt;
}

bool may_use(const Policy& policy, std::string_view team, const Node& node) {
  return node.data.empty() || std::ranges::any_of(policy.lineage(team), [&](const Team* level) {
           return std::ranges::find_first_of(level->data, node.data) != level->data.end();
         });
}

Policy place_reservations(Policy policy, const Cluster& cluster) {
  for (Reservation& reservation : policy.reservations) {
    std::erase_if(reservation.nodes, [&](const std::string& node) { return cluster.find(node) == nullptr; });
  }
  // The order of the file keeps earlier reservations where they are when one is added. That of their starts fits more.
  Policy by_start = policy;
  if (place_in_order(policy, cluster, std::identity{})) return policy;
  return place_in_order(by_start, cluster, [](const Reservation* each) { return each->when.from; }) ? by_start : policy;
}

}  // namespace allot
