#include "review/growth.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"

namespace allot::review {
namespace {

auto kind_of(const Node& node) { return std::tuple{node.pool, node.model, node.capacity.gpus, node.data}; }

}  // namespace

const Node& typical_node(const Cluster& cluster, std::string_view pool) {
  std::map<decltype(kind_of(Node{})), int> counts;
  for (const Node& node : cluster.nodes) ++counts[kind_of(node)];
  return *std::ranges::max_element(cluster.nodes, {}, [&](const Node& node) {
    return std::tuple{node.pool == pool, node.capacity.gpus > Gpus{}, node.data.empty(), counts[kind_of(node)]};
  });
}

Cluster with_more(Cluster cluster, Gpus gpus, const Node& like) {
  if (like.capacity.gpus == Gpus{}) throw BadInput{fmt::format("node {} has no GPUs to add more of", like.name)};
  std::set<std::string> taken;
  for (const Node& node : cluster.nodes) taken.insert(node.name);
  for (int count = 1; gpus > Gpus{}; ++count) {
    Node node = like;
    node.name = fmt::format("new-{}", count);
    if (taken.contains(node.name)) continue;
    node.capacity.gpus = std::min(node.capacity.gpus, gpus);
    gpus -= node.capacity.gpus;
    cluster.nodes.push_back(std::move(node));
  }
  return cluster;
}

Cluster with_fewer(const Setting& setting, Gpus gpus, const Node& like) {
  Cluster cluster = setting.cluster;
  std::set<std::string> reserved;
  for (const Reservation& reservation : setting.policy.reservations)
    reserved.insert(reservation.nodes.begin(), reservation.nodes.end());
  std::set<std::string> gone;
  Gpus removed;
  for (Node& node : cluster.nodes | std::views::reverse) {
    if (removed == gpus || kind_of(node) != kind_of(like) || reserved.contains(node.name)) continue;
    const Gpus taken = std::min(node.capacity.gpus, gpus - removed);
    removed += taken;
    node.capacity.gpus -= taken;
    if (node.capacity.gpus == Gpus{}) gone.insert(node.name);
  }
  if (removed < gpus) {
    throw BadInput{
        fmt::format("the nodes like {} that are not reserved have only {}; remove fewer, or use --other-cluster",
                    like.name, in_words(removed))};
  }
  if (cluster.gpus() == Gpus{}) throw BadInput{"that would leave the cluster no GPUs; remove fewer"};
  std::erase_if(cluster.nodes, [&](const Node& node) { return gone.contains(node.name); });
  for (Outage& outage : cluster.outages)
    std::erase_if(outage.nodes, [&](const std::string& name) { return gone.contains(name); });
  return cluster;
}

}  // namespace allot::review
