#include "engine/placement/site.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "engine/placement/placement.hpp"

namespace allot::engine {
namespace {

/// Of equally full nodes of a kind, a job on one node compares the domains of so many.
constexpr std::int64_t compared_for_domains = 64;

/// Takes nodes from the pool's index: of each kind and each number of free GPUs, as many as the job could need.
class Collector {
 public:
  Collector(const Site& site, const Space& space)
      : site_{site}, space_{space}, layout_{site.state->layout()}, least_{site.shape.least()} {}

  std::vector<NodeIndex> collect() && {
    const bool is_on_one_node = site_.shape.is_on_one_node();
    const FreeNodes& free = site_.state->occupancy().free_soon(site_.shape.pool);
    std::ignore = free.any_bucket_for(least_.gpus, [&](const FreeNodes::Bucket& bucket) {
      take_from(bucket);
      return is_on_one_node && !nodes_.empty();
    });
    return std::move(nodes_);
  }

 private:
  [[nodiscard]] std::int64_t wanted_of_a_kind(const FreeNodes::Bucket& bucket) const {
    const bool has_shared_gpus = bucket.free() < least_.gpus;
    if (has_shared_gpus || (layout_.has_domains() && !site_.shape.is_on_one_node())) return plenty;
    return layout_.has_domains() ? compared_for_domains : site_.shape.most_nodes;
  }

  void take_from(const FreeNodes::Bucket& bucket) {
    const std::int64_t wanted = wanted_of_a_kind(bucket);
    std::vector<std::pair<KindIndex, std::int64_t>> taken;
    std::size_t kinds_left = site_.shape.allowed->examples().size();
    std::ignore = bucket.any_of(layout_[site_.shape.pool], [&](NodeIndex node) {
      site_.state->count_work(1);
      auto kind = std::ranges::find(taken, layout_[node].kind, &std::pair<KindIndex, std::int64_t>::first);
      if ((kind != taken.end() && kind->second == wanted) || !space_[node].fits(least_) || !site_.allows(node))
        return false;
      nodes_.push_back(node);
      // One of which a part is kept for others is no match for the rest of its bucket.
      if (space_[node].free.gpus < bucket.free()) return false;
      if (kind == taken.end()) kind = taken.emplace(kind, layout_[node].kind, 0);
      const bool is_as_good_as_any =
          site_.shape.spread != Spread::whole_nodes ||
          space_[node].fits(site_.shape.part(std::min(bucket.free(), site_.shape.total.gpus)));
      return is_as_good_as_any && ++kind->second == wanted && --kinds_left == 0;
    });
  }

  const Site& site_;
  const Space& space_;
  const Layout& layout_;
  Resources least_;
  std::vector<NodeIndex> nodes_;
};

}  // namespace

const Closure* closure_for(const State& state, const Candidate& job, NodeIndex node, Time start) {
  if (state.timeline().closures(node).empty()) return nullptr;
  const Terms& terms = job.job().terms;
  // A replica's successor is asked for at the very instant at which the node would just do, and must go elsewhere.
  Time stoppable = job.stoppable_at(start) + Duration{job.is_replica() ? 1 : 0};
  // Maintenance does stop a non-preemptible run, if it leaves it as long as a drain would.
  const Duration notice = state.layout()[job.entry->team].team->contract.max_min_runtime;
  Time for_outage = terms.preemptible ? stoppable : std::min(stoppable, start + notice);
  if (cannot_save(job.job())) {
    for_outage = std::max(expected_end(state, job, start), std::min(stoppable, start + terms.min_runtime));
    if (terms.preemptible) stoppable = for_outage;
  }
  for (const Closure& closure : state.timeline().closures(node)) {
    const Time stops = closure.reservation() == nullptr ? for_outage : stoppable;
    const bool excludes = state.timeline().excludes(closure, job.entry->team, job.charged());
    if (excludes && closure.span.from < stops + terms.grace) return &closure;
  }
  return nullptr;
}

bool Site::allows(NodeIndex node) const {
  if (!shape.allowed->contains(node)) return false;
  if (only_reserved && !state->timeline().is_reserved_for(node, job->entry->team)) return false;
  if (!ignores_closures && closure_for(*state, *job, node, start) != nullptr) return false;
  const NodeInfo& info = state->layout()[node];
  if (most_weight < no_limit && info.pool == shape.pool && weight_on(info.capacity, shape.total) > most_weight)
    return false;
  const auto has_it = [&](const NodeSet* set) { return set->contains(node); };
  const auto keeps_it = [&](const KeptClearable& one) { return one.contains(node); };
  return !std::ranges::binary_search(kept, node) && std::ranges::none_of(job->shuns, has_it) &&
         std::ranges::none_of(kept_clearable, keeps_it);
}

std::vector<NodeIndex> free_nodes(const Site& site, const Space& space) {
  std::vector<NodeIndex> nodes;
  // A gang's members may lie in other pools, and a reservation's nodes are few.
  if (site.shape.spread == Spread::gang || site.only_reserved) {
    nodes = nodes_of_use(site.shape, site.only_reserved ? site.state->timeline().nodes() : site.shape.nodes(), space);
    site.state->count_work(nodes.size());
    std::erase_if(nodes, [&](NodeIndex node) { return !site.allows(node); });
  } else {
    nodes = Collector{site, space}.collect();
  }
  sort_by_preference(*site.state, nodes);
  return nodes;
}

std::pair<Gpus, int> scarcity(const State& state, NodeIndex node) {
  return {state.wanting(node), state.layout().kind_of(node).worth};
}

void sort_by_preference(const State& state, std::vector<NodeIndex>& nodes) {
  if (nodes.size() < 2) return;
  const Layout& layout = state.layout();
  const bool are_alike =
      std::ranges::all_of(nodes, [&](NodeIndex node) { return layout[node].kind == layout[nodes[0]].kind; });
  if (are_alike && !layout.has_domains()) {
    std::ranges::sort(nodes);
    return;
  }
  std::vector<std::tuple<std::pair<Gpus, int>, Gpus, Gpus, NodeIndex>> ranked;
  ranked.reserve(nodes.size());
  for (const NodeIndex node : nodes) {
    const std::vector<DomainIndex>& domains = layout[node].domains;
    ranked.emplace_back(are_alike ? std::pair<Gpus, int>{} : scarcity(state, node),
                        state.occupancy().free_soon(domains.back()), state.occupancy().free_soon(domains.front()),
                        node);
  }
  std::ranges::sort(ranked);
  std::ranges::transform(ranked, nodes.begin(), [](const auto& one) { return std::get<NodeIndex>(one); });
}

}  // namespace allot::engine
