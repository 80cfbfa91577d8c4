#include "engine/placement/shape.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "engine/placement/placement.hpp"

namespace allot::engine {
namespace {

/// With the user's order of preference, if there is one.
std::vector<std::pair<PoolIndex, int>> pools_for(const Layout& layout, const JobRequest& request) {
  std::vector<std::pair<PoolIndex, int>> pools;
  for (int place = 0; const std::string& name : request.pools) {
    if (const auto pool = layout.find_pool(name)) {
      pools.emplace_back(*pool, place);
      if (const auto annex = layout[*pool].annex) pools.emplace_back(*annex, place);
    }
    ++place;
  }
  if (request.pools.empty()) {
    for (const PoolInfo& pool : layout.pools()) pools.emplace_back(pool.index, 0);
  }
  return pools;
}

bool is_on_its_side(const Node& node, const JobRequest& request) {
  return request.data.empty() ? node.data.empty() : std::ranges::find(node.data, request.data.get()) != node.data.end();
}

/// An empty model stands for any.
bool has_its_gpus(const Node& node, const JobRequest& request, const std::string& model) {
  return (model.empty() || node.model == model) && node.gpu_memory >= request.gpu_memory;
}

/// Makes a request's shapes in one pool.
class Shaper {
 public:
  Shaper(const Layout& layout, const JobRequest& request, PoolIndex pool)
      : layout_{layout}, request_{request}, pool_{pool} {}

  /// A job on several nodes gets GPUs of one model, unless its members can only be seated on several.
  [[nodiscard]] std::vector<Shape> shapes(const std::string& model) const {
    const Shape any = shape_on([&](const Node& node) { return model.empty() || node.model == model; });
    std::vector<Shape> found;
    const auto keep_if_it_fits = [&](const Shape& shape) {
      if (fits_the_empty_cluster(layout_, shape)) found.push_back(shape);
    };
    const std::vector<std::string> models = models_of(any);
    if (any.is_on_one_node() || models.size() < 2 || any.total.gpus == Gpus{}) {
      keep_if_it_fits(any);
      return found;
    }
    for (const std::string& one : models)
      keep_if_it_fits(shape_on([&](const Node& node) { return node.model == one; }));
    const auto is_choosy = [](const Members& members) { return !members.choice.rules.empty(); };
    if (found.empty() && any.groups.size() > 1 && std::ranges::any_of(request_.members, is_choosy))
      keep_if_it_fits(any);
    return found;
  }

 private:
  [[nodiscard]] std::vector<std::string> models_of(const Shape& shape) const {
    std::vector<std::string> models;
    for (const NodeIndex example : shape.allowed->examples()) {
      const Node& node = *layout_[example].node;
      if (node.capacity.gpus > Gpus{} && std::ranges::count(models, node.model) == 0) models.push_back(node.model);
    }
    return models;
  }

  template <typename Takes>
  [[nodiscard]] std::shared_ptr<const NodeSet> nodes_that(const Takes& takes, bool in_any_pool) const {
    std::vector<NodeIndex> nodes;
    for (const PoolInfo& pool : layout_.pools()) {
      if (pool.index != pool_ && !in_any_pool) continue;
      std::ranges::copy_if(pool.nodes, std::back_inserter(nodes), takes);
    }
    std::ranges::sort(nodes);
    return std::make_shared<const NodeSet>(layout_, pool_, std::move(nodes));
  }

  template <typename HasModel>
  [[nodiscard]] Shape shape_on(const HasModel& has_model) const {
    Shape shape{.total = request_.resources, .parts = request_.nodes.value_or(1), .pool = pool_};
    if (request_.members.empty()) {
      shape.allowed = nodes_that(
          [&](NodeIndex node) { return suits(*layout_[node].node, request_, "") && has_model(*layout_[node].node); },
          /*in_any_pool=*/false);
      if (!request_.nodes && sizes_of(shape).second < shape.total.gpus) shape.spread = Spread::whole_nodes;
    } else {
      add_members(shape, has_model);
    }
    add_topology(shape);
    add_bounds(shape);
    return shape;
  }

  template <typename HasModel>
  void add_members(Shape& shape, const HasModel& has_model) const {
    for (const Members& members : request_.members) {
      // Pools and models are about GPUs, so a launcher may lie on a node that has none, wherever that belongs.
      const bool serves_others = members.each.gpus == Gpus{} && request_.resources.gpus > Gpus{};
      const auto takes = [&](NodeIndex index) {
        const Node& node = *layout_[index].node;
        const bool is_at_hand = serves_others ? layout_[index].pool == pool_ || node.capacity.gpus == Gpus{}
                                              : has_its_gpus(node, request_, "") && has_model(node);
        return is_at_hand && is_on_its_side(node, request_) && members.choice.allows(node) &&
               std::ranges::all_of(request_.choice.rules, [&](const NodeRule& rule) { return rule.is_met_by(node); });
      };
      shape.groups.push_back({shape.groups.size(), members.count, members.each, nodes_that(takes, serves_others)});
    }
    if (const MemberGroup& only = shape.groups.front();
        shape.groups.size() == 1 && (only.count == 1 || request_.nodes)) {
      shape.parts = only.count;
      shape.allowed = only.allowed;
      shape.groups.clear();
      return;
    }
    shape.spread = Spread::gang;
    shape.one_on_each_node = request_.nodes.has_value();
    const auto takes_any = [&](NodeIndex node) {
      return std::ranges::any_of(shape.groups, [&](const MemberGroup& group) { return group.allowed->contains(node); });
    };
    shape.allowed = nodes_that(takes_any, /*in_any_pool=*/true);
    // The members that are hardest to seat go first: those with the fewest allowed nodes, and then the largest.
    std::ranges::stable_sort(shape.groups, {}, [](const MemberGroup& group) {
      return std::pair{group.allowed->list().size(), Resources{} - group.each};
    });
  }

  /// Of its smallest and its largest node that has GPUs.
  [[nodiscard]] std::pair<Gpus, Gpus> sizes_of(const Shape& shape) const {
    std::pair sizes{no_limit, Gpus{}};
    for (const NodeIndex node : shape.allowed->examples()) {
      const Gpus size = layout_[node].capacity.gpus;
      if (size > Gpus{}) sizes = {std::min(sizes.first, size), std::max(sizes.second, size)};
    }
    return sizes;
  }

  /// Segments count nodes, so a job that has them takes equal parts, on the largest nodes unless it says how many.
  void add_topology(Shape& shape) const {
    if (request_.within.empty() || shape.is_on_one_node()) return;
    shape.within = layout_.find_level(request_.within);
    if (!request_.segment) return;
    const std::int64_t size = sizes_of(shape).second.count();
    if (shape.spread == Spread::whole_nodes && size > 0 && shape.total.gpus.count() % size == 0) {
      shape.spread = Spread::equal_parts;
      shape.parts = shape.total.gpus.count() / size;
    }
    if (shape.spread != Spread::equal_parts || shape.parts != *request_.segment) shape.segment = *request_.segment;
  }

  void add_bounds(Shape& shape) const {
    const Gpus total = shape.total.gpus;
    if (shape.spread == Spread::equal_parts) {
      shape.most_nodes = shape.parts;
      shape.smallest_part = shape.part().gpus;
    } else if (shape.spread == Spread::gang) {
      shape.smallest_part = total;
      for (const MemberGroup& group : shape.groups) {
        shape.most_nodes += group.count;
        shape.smallest_part = std::min(shape.smallest_part, group.each.gpus);
      }
    } else {
      const auto [smallest, largest] = sizes_of(shape);
      shape.most_nodes = (total.count() + smallest.count() - 1) / smallest.count();
      shape.smallest_part = smallest == largest ? total - ((shape.most_nodes - 1) * smallest) : 1_gpus;
    }
  }

  const Layout& layout_;
  const JobRequest& request_;
  PoolIndex pool_;
};

}  // namespace

NodeSet::NodeSet(const Layout& layout, PoolIndex pool, std::vector<NodeIndex> nodes)
    : nodes_{std::move(nodes)}, has_(layout.nodes().size()) {
  std::map<KindIndex, std::size_t> counts;
  for (const NodeIndex node : nodes_) {
    has_[static_cast<std::size_t>(node)] = true;
    if (counts[layout[node].kind]++ == 0) examples_.push_back(node);
  }
  KindMask incomplete = 0;
  for (const KindIndex kind : layout[pool].kinds) {
    if (counts[kind] > 0) kinds_ |= layout[kind].bit;
    if (counts[kind] < layout[kind].nodes) incomplete |= layout[kind].bit;
  }
  whole_kinds_ = kinds_ & ~incomplete;
}

std::int64_t proportion(std::int64_t amount, std::int64_t part, std::int64_t whole) {
  return part == whole || amount == 0 ? amount : (amount / whole * part) + (amount % whole * part / whole);
}

Resources Shape::part() const {
  if (parts == 1) return total;
  return {Gpus{total.gpus.count() / parts}, total.cpus / parts, total.memory / parts, (total.pods + parts - 1) / parts,
          total.named.scaled(1, parts)};
}

Resources Shape::part(Gpus gpus) const {
  const auto share = [&](std::int64_t amount) { return proportion(amount, gpus.count(), total.gpus.count()); };
  return {gpus, share(total.cpus), share(total.memory),
          total.pods == 0 ? 0 : std::max<std::int64_t>(share(total.pods), 1),
          total.named.scaled(gpus.count(), total.gpus.count())};
}

Resources Shape::least() const {
  if (spread == Spread::gang) return {smallest_part};
  return spread == Spread::equal_parts ? part() : part(smallest_part);
}

Shape Shape::with(MilliCpus cpus, Bytes memory) const {
  Shape sized = *this;
  sized.total.cpus = cpus;
  sized.total.memory = memory;
  return sized;
}

void Shape::waive_cpus_and_memory() {
  total.cpus = total.memory = 0;
  total.named = {};
  for (MemberGroup& group : groups) group.each = {.gpus = group.each.gpus, .pods = group.each.pods};
}

bool suits(const Node& node, const JobRequest& request, const std::string& model) {
  return is_on_its_side(node, request) && has_its_gpus(node, request, model) && request.choice.allows(node);
}

std::vector<Shape> shapes_for(const Layout& layout, const JobRequest& request) {
  const std::vector<std::string> models =
      request.gpu_models.empty() ? std::vector<std::string>{""} : request.gpu_models.get();
  std::vector<Shape> shapes;
  for (const auto& [pool, place] : pools_for(layout, request)) {
    if (request.resources.gpus > layout[pool].size.gpus) continue;
    int preference = place * static_cast<int>(models.size());
    for (const std::string& model : models) {
      for (Shape& shape : Shaper{layout, request, pool}.shapes(model))
        shapes.emplace_back(std::move(shape)).preference = preference;
      ++preference;
    }
  }
  std::ranges::stable_sort(shapes, {}, &Shape::preference);
  return shapes;
}

bool fits_the_empty_cluster(const Layout& layout, const Shape& shape) {
  if (shape.segment > 0 && (shape.spread != Spread::equal_parts || shape.parts % shape.segment != 0)) return false;
  // Nearly always the first nodes show it.
  const Space empty{layout.empty_rooms()};
  const Nodes all{shape.nodes()};
  return fits(layout, shape, all.first(std::min<std::size_t>(all.size(), shape.most_nodes)), empty) ||
         fits(layout, shape, shape.allowed->examples(), empty) || fits(layout, shape, all, empty);
}

Gpus least_weight(const Layout& layout, const Shape& shape, const Resources& total) {
  if (total.cpus == 0 && total.memory == 0) return total.gpus;
  Gpus least = no_limit;
  for (const NodeIndex node : shape.allowed->examples()) {
    if (layout[node].pool == shape.pool) least = std::min(least, weight_on(layout[node].capacity, total));
  }
  return least;
}

}  // namespace allot::engine
