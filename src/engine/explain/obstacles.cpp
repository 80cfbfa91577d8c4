#include "engine/explain/obstacles.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "engine/explain/closed_nodes.hpp"
#include "engine/placement/allocator.hpp"
#include "engine/placement/placement.hpp"

namespace allot::engine {
namespace {

Gpus& obstacle(const State& state, const Candidate& job, const LiveRun& run, reason::NoRoom& figures) {
  const std::size_t level = parting_level(*job.owner, state.ledger()[run.owner]);
  if (!run.preemptible() || run.spared_until() == never) return figures.non_preemptible;
  Candidate patient = job;
  patient.outwaits = true;
  if (const auto right = right_to_preempt(state, patient, run, {});
      right && right->way != PreemptionRight::Way::follows) {
    return right->waits_for_unsaved_work ? figures.unsaved : figures.stoppable;
  }
  patient.largest_victim = no_limit;
  if (const auto right = run.gpus > job.largest_victim ? right_to_preempt(state, patient, run, {}) : std::nullopt;
      right && right->way != PreemptionRight::Way::follows) {
    return figures.too_large;
  }
  if (run.tier > job.tier && !job.within_guarantee(level)) return figures.higher_tier;
  if (level == job.owner->path.size()) return figures.own_team;
  const bool borrows = !run.charged() || is_borrowing(state, run, level, {});
  return borrows && !job.within_guarantee(level) ? figures.fair_share : figures.guaranteed;
}

void count_shared(const Room& room, reason::SharedGpus& figures) {
  for (const Room::SharedGpu& gpu : room.shared) {
    const Gpus free = 1_gpus - gpu.used;
    if (free <= Gpus{}) continue;
    ++figures.count;
    figures.free += free;
    figures.most_free = std::max(figures.most_free, free);
  }
}

}  // namespace

bool overlap(const Placement& a, const Placement& b) {
  return std::ranges::any_of(a, [&](const Slice& slice) { return slice_on(b, slice.node) != nullptr; });
}

std::optional<Reason> claimed_by_another(const State& state, const Candidate& job) {
  if (state.claims().empty()) return std::nullopt;
  for (const Shape& shape : job.shapes()) {
    const std::optional<Placement> placement =
        place(state.layout(), shape, open_nodes(state, job, shape, state.now()), Space{state.occupancy().free_now()});
    for (const RunId id : state.claims()) {
      const LiveRun& claim = state[id];
      if (placement && overlap(*placement, claim.placement))
        return reason::EarmarkedForAnother{claim.record.job, claim.due};
    }
  }
  return std::nullopt;
}

std::optional<Reason> capacity_taken(const State& state, const Candidate& job) {
  const Layout& layout = state.layout();
  const Table<NodeIndex, Resources>& taken = state.occupancy().taken();
  const Space empty{layout.empty_rooms()};
  const Space soon{state.occupancy().free_soon()};
  Space untaken = empty;
  Space given_back = soon;
  bool is_any_taken = false;
  for (const PoolInfo& pool : layout.pools()) {
    for (const NodeIndex node : pool.nodes) {
      if (taken[node] == Resources{}) continue;
      is_any_taken = true;
      untaken.take(Slice{node, taken[node]});
      given_back.give_back({node, taken[node]});
    }
  }
  if (!is_any_taken) return std::nullopt;

  std::optional<Placement> at_once;
  std::optional<Placement> in_the_end;
  bool can_do_without = false;
  for (const Shape& shape : job.shapes()) {
    const std::vector<NodeIndex> open = open_nodes(state, job, shape, state.now());
    if (fits(layout, shape, open, soon)) return std::nullopt;
    can_do_without = can_do_without || fits(layout, shape, open, untaken);
    if (!at_once) at_once = place(layout, shape, open, given_back);
    if (!in_the_end) in_the_end = place(layout, shape, open, empty);
  }
  const Space& left = at_once ? soon : untaken;
  for (const Slice& slice : (at_once || can_do_without ? at_once : in_the_end).value_or(Placement{})) {
    if (!left[slice.node].has_room_for(slice))
      return reason::CapacityTaken{layout[slice.node].node->name, taken[slice.node]};
  }
  return std::nullopt;
}

std::optional<Reason> no_domain(const State& state, const Candidate& job) {
  const std::vector<Shape> shapes = job.shapes();
  const std::optional<std::size_t> level = shapes.front().within;
  if (!level) return std::nullopt;
  Candidate anywhere = job;
  anywhere.choices = &state[state.choices_for(job.job().request, Topology::waived)];
  if (!Allocator{state, anywhere}.without_waiting()) return std::nullopt;

  reason::NoDomain why{
      .level = state.layout().levels()[*level], .segment = job.job().request.segment, .until = job.entry->spreads_at()};
  for (const Shape& shape : shapes) {
    std::map<DomainIndex, Gpus> free;
    for (const NodeIndex node : open_nodes(state, job, shape, state.now())) {
      Gpus& there = free[state.layout()[node].domains[*level]];
      there += std::max(state.occupancy().free_soon()[node].free.gpus, Gpus{});
      why.most_free = std::max(why.most_free, there);
    }
  }
  return why;
}

reason::NoRoom no_room(const State& state, const Candidate& job) {
  const Space soon{state.occupancy().free_soon()};
  reason::NoRoom figures{.closed = closed_gpus(state, job)};
  std::vector<NodeIndex> usable;
  for (Shape shape : job.shapes()) {
    const std::vector<NodeIndex> open = open_nodes(state, job, shape, state.now());
    usable.insert(usable.end(), open.begin(), open.end());
    if (fits(state.layout(), shape, open, soon)) continue;
    shape.waive_cpus_and_memory();
    figures.short_of_cpus_or_memory = figures.short_of_cpus_or_memory || fits(state.layout(), shape, open, soon);
  }
  if (!std::ranges::is_sorted(usable)) std::ranges::sort(usable);
  usable.erase(std::ranges::unique(usable).begin(), usable.end());
  for (const NodeIndex node : usable) {
    const Gpus free = std::max(soon[node].gpus(), Gpus{});
    figures.free += free;
    if (soon[node].free.gpus >= Gpus{}) count_shared(soon[node], figures.shared);
    figures.taken += state.occupancy().taken()[node].gpus;
    figures.most_free_on_a_node = std::max(figures.most_free_on_a_node, free);
    for (const RunSlot slot : state.occupancy().runs_on(node)) {
      const LiveRun& run = state[slot];
      if (run.stays() && state.ledger()[run.owner].pool == job.pool())
        obstacle(state, job, run, figures) += slice_on(run.placement, node)->resources.gpus;
    }
  }
  return figures;
}

}  // namespace allot::engine
