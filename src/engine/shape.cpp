#include "engine/shape.hpp"

#include <algorithm>
#include <utility>

#include "engine/placement.hpp"

namespace allot::engine {
namespace {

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

Shape shape_in(const Layout& layout, const JobRequest& request, PoolIndex pool, const std::string& model) {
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

}  // namespace

Resources Shape::part() const { return {Gpus{total.gpus.count() / parts}, total.cpus / parts, total.memory / parts}; }

Resources Shape::part(Gpus gpus) const {
  return {gpus, proportion(total.cpus, gpus.count(), total.gpus.count()),
          proportion(total.memory, gpus.count(), total.gpus.count())};
}

bool suits(const Node& node, const JobRequest& request, const std::string& model) {
  const bool on_its_side =
      request.data.empty() ? node.data.empty() : std::ranges::find(node.data, request.data) != node.data.end();
  return on_its_side && (model.empty() || node.model == model) && node.gpu_memory >= request.gpu_memory;
}

std::vector<Shape> shapes_for(const Layout& layout, const JobRequest& request) {
  const Space empty = empty_space(layout);
  const std::vector<std::string> models =
      request.gpu_models.empty() ? std::vector<std::string>{""} : request.gpu_models;
  const std::vector<PoolIndex> pools = pools_for(layout, request);

  std::vector<Shape> shapes;
  const auto consider = [&](PoolIndex pool, const std::string& model) {
    Shape shape = shape_in(layout, request, pool, model);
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
  auto& choices =
      known_[{request.resources, request.nodes, request.pools, request.gpu_models, request.gpu_memory, request.data}];
  if (!choices) choices = std::make_shared<const Choices>(Choices{known_.size(), shapes_for(layout, request)});
  return choices;
}

}  // namespace allot::engine
