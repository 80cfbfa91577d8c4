#include "engine/explain/closed_nodes.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include "engine/placement/allocator.hpp"
#include "engine/placement/placement.hpp"

namespace allot::engine {
namespace {

struct ClosedNode {
  NodeIndex node{};
  const Closure* closure = nullptr;
};

/// The higher is more in the way: one in force, and of those the last to end, or else the first to come.
auto hindrance(const Closure& closure, Time now) {
  const bool is_in_force = closure.span.from <= now;
  return std::tuple{is_in_force, is_in_force ? closure.span.until - now : now - closure.span.from};
}

/// Of those that keep the job off the node. Null if none does.
const Closure* worst_closure(const State& state, const Candidate& job, NodeIndex node, Time start) {
  const Closure* worst = closure_for(state, job, node, start);
  if (worst == nullptr) return nullptr;
  for (const Closure& other : state.timeline().closures(node)) {
    if (other.span.from <= state.now() && state.timeline().excludes(other, job.entry->team, job.charged()) &&
        hindrance(other, state.now()) > hindrance(*worst, state.now()))
      worst = &other;
  }
  return worst;
}

/// Of those that it may use.
std::vector<ClosedNode> closed_nodes(const State& state, const Candidate& job, Time start) {
  const std::vector<Shape> shapes = job.shapes();
  std::vector<ClosedNode> closed;
  for (const NodeIndex node : state.timeline().nodes()) {
    if (std::ranges::none_of(shapes, [&](const Shape& shape) { return shape.allowed->contains(node); })) continue;
    if (const Closure* closure = worst_closure(state, job, node, start)) closed.push_back({node, closure});
  }
  return closed;
}

reason::ClosedGpus gpus_on(const State& state, const std::vector<ClosedNode>& nodes) {
  reason::ClosedGpus gpus;
  for (const auto& [node, closure] : nodes)
    (closure->reservation() == nullptr ? gpus.out : gpus.reserved) += state.layout()[node].capacity.gpus;
  return gpus;
}

/// Where it would go, if it cannot fit on the nodes that are open to it even when they are empty.
std::optional<Allocation> on_the_empty_pool(const State& state, const Candidate& job) {
  const Space empty{state.layout().empty_rooms()};
  std::optional<Allocation> allocation;
  for (const Shape& shape : job.shapes()) {
    if (fits(state.layout(), shape, open_nodes(state, job, shape, state.now()), empty)) return std::nullopt;
    std::vector<NodeIndex> nodes = shape.nodes();
    std::erase_if(nodes, [&](NodeIndex node) { return std::ranges::binary_search(job.avoid, node); });
    const std::optional<Placement> placement = place(state.layout(), shape, nodes, empty);
    if (!allocation && placement) allocation = {*placement, {}, {{.ready = state.now()}}};
  }
  return allocation;
}

/// A node that is down is always empty, so it would win every comparison with one that works.
std::optional<Allocation> were_all_open(const State& state, const Candidate& job) {
  std::vector<NodeIndex> out;
  for (const auto& [node, closure] : closed_nodes(state, job, state.now())) {
    if (closure->reservation() == nullptr) out.push_back(node);
  }
  std::ranges::sort(out);
  Candidate in_service = job;
  in_service.avoid = out;

  const auto first_of = [&](const auto& search) {
    std::optional<Allocation> allocation = search(in_service);
    if (!allocation && !out.empty()) allocation = search(job);
    return allocation;
  };
  constexpr Ignoring ignoring{.earmarks = true, .closures = true};
  if (auto now = first_of([&](const Candidate& one) { return Allocator{state, one, ignoring}.without_waiting(); }))
    return now;
  if (auto later = first_of([&](const Candidate& one) { return Allocator{state, one, ignoring}.by_waiting(never); }))
    return later;
  return first_of([&](const Candidate& one) { return on_the_empty_pool(state, one); });
}

}  // namespace

std::optional<Reason> nodes_closed(const State& state, const Candidate& job) {
  if (state.timeline().is_empty()) return std::nullopt;
  const std::optional<Allocation> allocation = were_all_open(state, job);
  if (!allocation) return std::nullopt;
  const Time start = allocation->ready() + state.layout().longest_grace();
  std::vector<ClosedNode> needed;
  for (const Slice& slice : allocation->placement) {
    if (const Closure* closure = worst_closure(state, job, slice.node, start)) needed.push_back({slice.node, closure});
  }
  if (needed.empty()) return std::nullopt;

  const ClosedNode worst =
      std::ranges::max(needed, {}, [&](const ClosedNode& one) { return hindrance(*one.closure, state.now()); });
  std::vector<ClosedNode> others = closed_nodes(state, job, start);
  std::erase_if(others, [&](const ClosedNode& other) { return other.node == worst.node; });
  const Closure& closure = *worst.closure;
  const Terms& terms = job.job().terms;
  reason::NodesClosed why{
      .node = state.layout()[worst.node].node->name,
      .closed = closure.span,
      .for_lack_of_saves = cannot_save(job.job()) && closure.span.from >= start + terms.min_runtime + terms.grace,
      .nodes_needed = static_cast<int>(needed.size()),
      .others = gpus_on(state, others)};
  if (closure.reservation() != nullptr) {
    why.cause = closure.reservation()->name;
  } else {
    why.cause = std::get<OutageKind>(closure.cause);
  }
  return why;
}

reason::ClosedGpus closed_gpus(const State& state, const Candidate& job) {
  return gpus_on(state, closed_nodes(state, job, state.now()));
}

}  // namespace allot::engine
