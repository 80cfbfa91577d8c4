#include "engine/placement/topology.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>

#include "engine/placement/packing.hpp"

namespace allot::engine {
namespace {

/// Up to so many domains, every set of them is tried. Among more, the roomiest are taken.
constexpr std::size_t few_domains = 8;
/// How many sets of as many domains are compared by their narrower levels.
constexpr int most_compared = 16;

class Gatherer {
 public:
  Gatherer(const Layout& layout, const Shape& shape, const Space& space)
      : layout_{layout}, shape_{shape}, space_{space}, packer_{layout, shape, space} {}

  [[nodiscard]] bool fits(Nodes nodes) const {
    if (!shape_.within) return packer_.fits(nodes);
    const Domains domains = by_domain(layout_, nodes, *shape_.within);
    if (shape_.segment == 0) return std::ranges::any_of(domains, [&](Nodes domain) { return packer_.fits(domain); });
    std::int64_t missing = shape_.parts / shape_.segment;
    for (const std::vector<NodeIndex>& domain : domains) missing -= segments_in(domain);
    return missing <= 0;
  }

  /// The job must fit on the nodes.
  [[nodiscard]] Placement gather(Nodes nodes, std::size_t level) const {
    if (level == layout_.levels().size() || (shape_.segment > 0 && level > shape_.within))
      return shape_.segment > 0 ? pack_segments(nodes) : packer_.pack(nodes).value();
    const Domains domains = tightest_first(nodes, level);
    if (domains.size() == 1) return gather(nodes, level + 1);
    Best best{*this, level};
    domains.size() <= few_domains ? try_every_set(domains, best) : try_the_roomiest(domains, best);
    return best.placement ? std::move(*best.placement) : gather(nodes, level + 1);
  }

 private:
  /// Of some sets that have as many domains of one level.
  struct Best {
    const Gatherer& gatherer;
    std::size_t level;
    std::optional<Placement> placement;
    std::vector<std::size_t> spans;
    int compared = 0;

    [[nodiscard]] bool is_final() const {
      const bool is_narrowest = level + 1 == gatherer.layout_.levels().size();
      return placement && (is_narrowest || compared >= most_compared || spans.back() == spans[level]);
    }

    void consider(Nodes nodes) {
      if (!gatherer.fits(nodes)) return;
      ++compared;
      Placement other = gatherer.gather(nodes, level + 1);
      std::vector<std::size_t> its_spans = spans_of(gatherer.layout_, other);
      if (placement && spans <= its_spans) return;
      placement = std::move(other);
      spans = std::move(its_spans);
    }
  };

  [[nodiscard]] std::int64_t segments_in(Nodes domain) const {
    const Resources part = shape_.part();
    return std::ranges::count_if(domain, [&](NodeIndex node) { return space_[node].fits(part); }) / shape_.segment;
  }

  /// So that the roomy ones stay whole for larger jobs.
  [[nodiscard]] Domains tightest_first(Nodes nodes, std::size_t level) const {
    std::vector<std::pair<Capacity, std::vector<NodeIndex>>> ranked;
    for (std::vector<NodeIndex>& domain : by_domain(layout_, nodes, level)) {
      Capacity capacity = packer_.capacity(domain);
      if (shape_.segment > 0) {
        capacity = {.for_remainder = capacity.usable};
        for (const std::vector<NodeIndex>& inner : by_domain(layout_, domain, *shape_.within))
          capacity.usable += Gpus{segments_in(inner)};
      }
      ranked.emplace_back(capacity, std::move(domain));
    }
    std::ranges::stable_sort(ranked, {}, [](const auto& one) { return one.first; });
    Domains domains;
    for (auto& [capacity, domain] : ranked) domains.push_back(std::move(domain));
    return domains;
  }

  static void try_every_set(const Domains& domains, Best& best) {
    for (int count = 1; count <= std::ssize(domains) && !best.placement; ++count) {
      for (unsigned set = 1; set < 1U << domains.size() && !best.is_final(); ++set) {
        if (std::popcount(set) != count) continue;
        std::vector<NodeIndex> nodes;
        for (std::size_t place = domains.size(); place-- > 0;) {
          if (((set >> place) & 1U) != 0) nodes.insert(nodes.end(), domains[place].begin(), domains[place].end());
        }
        best.consider(nodes);
      }
    }
  }

  /// As few of the roomiest as leave one more to be needed, and then the tightest that is enough.
  void try_the_roomiest(const Domains& domains, Best& best) const {
    const auto roomiest = [&](std::size_t count) {
      std::vector<NodeIndex> nodes;
      for (const std::vector<NodeIndex>& domain : domains | std::views::reverse | std::views::take(count))
        nodes.insert(nodes.end(), domain.begin(), domain.end());
      return nodes;
    };
    std::size_t needed = 1;
    for (std::size_t enough = domains.size(); needed < enough;) {
      const std::size_t count = std::midpoint(needed, enough);
      fits(roomiest(count)) ? enough = count : needed = count + 1;
    }
    const std::vector<NodeIndex> taken = roomiest(needed - 1);
    for (std::size_t last = 0; last + needed <= domains.size() && !best.is_final(); ++last) {
      std::vector<NodeIndex> nodes = taken;
      nodes.insert(nodes.end(), domains[last].begin(), domains[last].end());
      best.consider(nodes);
    }
  }

  /// Each domain takes as many segments as it can, the roomiest first.
  [[nodiscard]] Placement pack_segments(Nodes nodes) const {
    Placement placement;
    const Domains domains = tightest_first(nodes, *shape_.within);
    for (const std::vector<NodeIndex>& domain : domains | std::views::reverse) {
      Shape some = segment_of(shape_);
      some.parts = std::min(shape_.parts - std::ssize(placement), segments_in(domain) * shape_.segment);
      if (some.parts == 0) continue;
      some.total = some.parts * shape_.part();
      const Placement there = Gatherer{layout_, some, space_}.gather(domain, *shape_.within + 1);
      placement.insert(placement.end(), there.begin(), there.end());
    }
    return placement;
  }

  const Layout& layout_;
  const Shape& shape_;
  const Space& space_;
  Packer packer_;
};

}  // namespace

Domains by_domain(const Layout& layout, Nodes nodes, std::size_t level) {
  Domains domains;
  std::map<DomainIndex, std::size_t> places;
  for (const NodeIndex node : nodes) {
    const auto [place, is_new] = places.try_emplace(layout[node].domains[level], domains.size());
    (is_new ? domains.emplace_back() : domains[place->second]).push_back(node);
  }
  return domains;
}

std::vector<std::size_t> spans_of(const Layout& layout, const Placement& placement) {
  std::vector<std::size_t> spans;
  for (std::size_t level = 0; level < layout.levels().size(); ++level) {
    std::set<DomainIndex> domains;
    for (const Slice& slice : placement) domains.insert(layout[slice.node].domains[level]);
    spans.push_back(domains.size());
  }
  return spans;
}

bool fits_within(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  return Gatherer{layout, shape, space}.fits(nodes);
}

std::optional<Placement> pack_together(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  const Gatherer gatherer{layout, shape, space};
  return gatherer.fits(nodes) ? std::optional{gatherer.gather(nodes, 0)} : std::nullopt;
}

Shape segment_of(const Shape& shape) {
  Shape segment = shape;
  segment.within.reset();
  segment.segment = 0;
  if (shape.segment == 0) return segment;
  segment.parts = segment.most_nodes = shape.segment;
  segment.total = shape.segment * shape.part();
  return segment;
}

}  // namespace allot::engine
