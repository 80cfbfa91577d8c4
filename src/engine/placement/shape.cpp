#include "engine/placement/shape.hpp"

#include <algorithm>
#include <utility>

#include "engine/placement/placement.hpp"

namespace allot::engine {
namespace {

/// The same requests come again and again, so the catalogue keeps some that no job has.
constexpr std::size_t kept_unused = 1024;

std::int64_t proportion(std::int64_t amount, std::int64_t part, std::int64_t whole) {
  return (amount / whole * part) + (amount % whole * part / whole);
}

std::vector<PoolIndex> pools_for(const Layout& layout, const JobRequest& request) {
  std::vector<PoolIndex> pools;
  for (const std::string& name : request.pools) {
    if (const auto pool = layout.find_pool(name)) pools.push_back(*pool);
  }
  if (request.pools.empty()) {
    for (const PoolInfo& pool : layout.pools()) pools.push_back(pool.index);
  }
  return pools;
}

bool is_on_its_side(const Node& node, const JobRequest& request) {
  return request.data.empty() ? node.data.empty() : std::ranges::find(node.data, request.data) != node.data.end();
}

/// An empty model stands for any.
bool has_its_gpus(const Node& node, const JobRequest& request, const std::string& model) {
  return (model.empty() || node.model == model) && node.gpu_memory >= request.gpu_memory;
}

bool takes(const NodeInfo& info, const JobRequest& request, const Members& members, PoolIndex pool,
           const std::string& model) {
  const Node& node = *info.node;
  // Pools and models are about GPUs, so a launcher may lie on a node that has none, wherever that belongs.
  const bool serves_others = members.each.gpus == Gpus{} && request.resources.gpus > Gpus{};
  const bool is_at_hand = serves_others ? info.pool == pool || info.capacity.gpus == Gpus{}
                                        : info.pool == pool && has_its_gpus(node, request, model);
  return is_at_hand && is_on_its_side(node, request) && members.choice.allows(node) &&
         std::ranges::all_of(request.choice.rules, [&](const NodeRule& rule) { return rule.is_met_by(node); });
}

Shape gang_in(const Layout& layout, const JobRequest& request, PoolIndex pool, const std::string& model) {
  Shape shape{.total = request.resources, .spread = Spread::gang, .pool = pool};
  shape.one_on_each_node = request.nodes.has_value();
  for (const Members& members : request.members) {
    shape.groups.push_back({.place = shape.groups.size(), .count = members.count, .each = members.each});
  }
  for (const NodeInfo& info : layout.nodes()) {
    const NodeIndex node = shape.groups.front().allowed.next();
    for (MemberGroup& group : shape.groups)
      group.allowed.add(takes(info, request, request.members[group.place], pool, model) ? 1 : 0);
    const auto is_allowed = [&](const MemberGroup& group) { return group.allowed[node] != 0; };
    if (std::ranges::any_of(shape.groups, is_allowed)) shape.nodes.push_back(node);
  }
  if (const int count = shape.groups.front().count;
      shape.groups.size() == 1 && (count == 1 || shape.one_on_each_node)) {
    return {.total = shape.total, .parts = count, .pool = pool, .nodes = std::move(shape.nodes)};
  }
  // The members that are hardest to seat go first: those with the fewest allowed nodes, and then the largest.
  std::ranges::stable_sort(shape.groups, {}, [](const MemberGroup& group) {
    return std::pair{std::ranges::count(group.allowed, 1), Resources{} - group.each};
  });
  return shape;
}

Shape shape_in(const Layout& layout, const JobRequest& request, PoolIndex pool, const std::string& model) {
  if (!request.members.empty()) return gang_in(layout, request, pool, model);
  Shape shape{.total = request.resources, .parts = request.nodes.value_or(1), .pool = pool};
  Gpus largest;
  for (const NodeIndex node : layout[pool].nodes) {
    if (!suits(*layout[node].node, request, model)) continue;
    shape.nodes.push_back(node);
    largest = std::max(largest, layout[node].capacity.gpus);
  }
  if (!request.nodes && largest < shape.total.gpus) shape.spread = Spread::whole_nodes;
  return shape;
}

std::int64_t most_nodes(const Layout& layout, const Shape& shape) {
  if (shape.spread != Spread::whole_nodes) return shape.spread == Spread::gang ? std::ssize(shape.nodes) : shape.parts;
  std::int64_t smallest = shape.total.gpus.count();
  for (const NodeIndex node : shape.nodes) {
    if (const Gpus size = layout[node].capacity.gpus; size > Gpus{}) smallest = std::min(smallest, size.count());
  }
  return (shape.total.gpus.count() + smallest - 1) / smallest;
}

}  // namespace

Resources Shape::part() const {
  return {Gpus{total.gpus.count() / parts}, total.cpus / parts, total.memory / parts, (total.pods + parts - 1) / parts};
}

Resources Shape::part(Gpus gpus) const {
  const std::int64_t pods =
      total.pods == 0 ? 0 : std::max<std::int64_t>(proportion(total.pods, gpus.count(), total.gpus.count()), 1);
  return {gpus, proportion(total.cpus, gpus.count(), total.gpus.count()),
          proportion(total.memory, gpus.count(), total.gpus.count()), pods};
}

void Shape::waive_cpus_and_memory() {
  total.cpus = total.memory = 0;
  for (MemberGroup& group : groups) group.each.cpus = group.each.memory = 0;
}

bool suits(const Node& node, const JobRequest& request, const std::string& model) {
  return is_on_its_side(node, request) && has_its_gpus(node, request, model) && request.choice.allows(node);
}

std::vector<Shape> shapes_for(const Layout& layout, const JobRequest& request) {
  const Space empty = empty_space(layout);
  const std::vector<std::string> models =
      request.gpu_models.empty() ? std::vector<std::string>{""} : request.gpu_models;
  const std::vector<PoolIndex> pools = pools_for(layout, request);

  std::vector<Shape> shapes;
  const auto consider = [&](PoolIndex pool, const std::string& model) {
    Shape shape = shape_in(layout, request, pool, model);
    shape.most_nodes = most_nodes(layout, shape);
    if (fits(layout, shape, shape.nodes, empty)) shapes.push_back(std::move(shape));
  };
  // The order of the pools is a preference only if the user gave it.
  if (request.pools.empty()) {
    for (const std::string& model : models) {
      for (const PoolIndex pool : pools) consider(pool, model);
    }
  } else {
    for (const PoolIndex pool : pools) {
      for (const std::string& model : models) consider(pool, model);
    }
  }
  return shapes;
}

std::shared_ptr<const Choices> ShapeCatalogue::intern(const Layout& layout, const JobRequest& request) {
  const auto key = std::tie(request.resources, request.nodes, request.pools, request.gpu_models, request.gpu_memory,
                            request.data, request.choice, request.members);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  if (known_.size() >= (2 * in_use_) + kept_unused) forget_unused();
  auto choices = std::make_shared<const Choices>(Choices{++last_id_, shapes_for(layout, request)});
  known_.emplace(key, choices);
  return choices;
}

void ShapeCatalogue::forget_unused() {
  std::erase_if(known_, [](const auto& item) { return item.second.use_count() == 1; });
  in_use_ = known_.size();
}

}  // namespace allot::engine
