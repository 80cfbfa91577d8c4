#include "engine/placement/allocator.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "engine/preemption/consolidation.hpp"
#include "engine/preemption/large_jobs.hpp"
#include "engine/preemption/save_windows.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

/// An instant at which enough runs are unprotected may still fail, since not all of them may be stopped together.
constexpr int most_instants_tried = 4;

/// How long a debugging job waits for a save.
constexpr Duration patience_of_express = std::chrono::minutes{1};

/// Whether one victim has just saved and the others did shortly before. No later moment would be better for them.
bool are_saving_in_step(const Allocation& allocation, Time now) {
  bool one_has_just_saved = false;
  for (const auto& [run, right] : allocation.victims) {
    if (!run->may_lose_work()) continue;
    const Duration loss = loss_at(*run, allocation.cost.ready, now);
    if (!is_close_to_a_save(*run, loss)) return false;
    one_has_just_saved |= loss == Duration{};
  }
  return one_has_just_saved;
}

bool are_stoppable_together(const Allocation& allocation) {
  return std::ranges::all_of(allocation.victims,
                             [&](const Victim& one) { return one.right.until >= allocation.cost.ready; });
}

}  // namespace

Allocator::Allocator(const State& state, const Candidate& job, Ignoring ignoring)
    : state_{state}, job_{job}, ignoring_{ignoring} {
  if (ignoring.earmarks) return;
  for (const LiveEarmark& earmark : state.earmarks(job.pool())) {
    const std::size_t level = parting_level(*job.owner, state.ledger()[earmark.owner]);
    const bool by_reservation =
        job.fits_reservation && !state.timeline().has_open_reservation(state.ledger()[earmark.owner].team);
    // No promise that can be kept waits for one that unsaved work has put off.
    const bool by_guarantee = job.within_guarantee(level) || (job.guaranteed_levels > 0 && earmark.until == never);
    const bool overrides = (by_guarantee || by_reservation || job.is_replica()) && level >= earmark.guaranteed_levels;
    if (earmark.job != job.entry->id() && !overrides) earmarks_.push_back(&earmark);
  }
}

std::optional<Allocation> Allocator::free_gpus() const {
  if (state_.occupancy().free_soon(job_.pool()) < job_.gpus) return std::nullopt;
  const Earmarks must_avoid = binding(state_.now());
  if (!may_fit(must_avoid, {})) return std::nullopt;
  const std::vector<NodeSet> choices = node_sets(state_.now());
  const auto avoiding = [&](const Earmarks& earmarks) -> std::optional<Allocation> {
    const WhatIf what_if{state_, job_, When::now, earmarks};
    if (!what_if.is_allowed()) return std::nullopt;
    for (const NodeSet& node_set : choices) {
      if (auto placement = place(state_.layout(), *node_set.shape, node_set.nodes(), what_if.space())) {
        return Allocation{.placement = std::move(*placement), .cost = {.ready = state_.now()}};
      }
    }
    return std::nullopt;
  };
  if (auto allocation = avoiding(earmarks_)) return allocation;
  return must_avoid.size() < earmarks_.size() ? avoiding(must_avoid) : std::nullopt;
}

std::optional<Allocation> Allocator::by_preempting() const {
  if (!job_.charged()) return std::nullopt;
  const Time start = claims_due(state_);
  Shortlist stoppable{state_, job_, state_.now()};
  std::optional<Allocation> allocation = cheapest(start, binding(start), stoppable, state_.now());
  std::optional<Allocation> harmless = allocation ? without_loss(*allocation) : std::nullopt;
  if (!harmless) return allocation;
  return harmless->cost.ready <= state_.now() ? harmless : std::nullopt;
}

std::optional<Allocation> Allocator::without_waiting() const {
  if (auto allocation = free_gpus()) return allocation;
  return by_preempting();
}

std::optional<Allocation> Allocator::by_waiting(Time horizon) const {
  std::optional<Allocation> allocation = earliest(horizon);
  std::optional<Allocation> harmless = allocation ? without_loss(*allocation) : std::nullopt;
  if (!harmless) return allocation;
  return harmless->cost.ready <= horizon ? harmless : std::nullopt;
}

std::optional<Allocation> Allocator::by_outwaiting() const {
  if (state_.ledger().protectable(job_.pool()) == Gpus{}) return std::nullopt;
  Candidate patient = job_;
  patient.outwaits = true;
  Shortlist stoppable{state_, patient, never};
  std::optional<Allocation> allocation =
      Allocator{state_, patient, ignoring_}.cheapest(claims_due(state_), earmarks_, stoppable, never);
  return allocation && allocation->cost.ready == never ? allocation : std::nullopt;
}

std::optional<Allocation> Allocator::without_loss(const Allocation& allocation) const {
  if (allocation.cost.lost == GpuTime{} || are_saving_in_step(allocation, state_.now())) return std::nullopt;
  const auto stops_by = [&](PreemptionRule rule) {
    return std::ranges::any_of(allocation.victims, [&](const Victim& victim) { return victim.right.rule == rule; });
  };
  if (stops_by(PreemptionRule::service)) return std::nullopt;

  Time horizon = allocation.cost.ready;
  if (job_.express) {
    horizon = std::max(horizon, job_.entry->queued_since + patience_of_express);
  } else if (stops_by(PreemptionRule::guarantee) || stops_by(PreemptionRule::tier)) {
    horizon = std::max(horizon, reclaim_deadline(state_, job_));
  } else {
    for (const Victim& victim : allocation.victims) {
      const Time save = stop_window(*victim.run, allocation.cost.ready, state_.now(), Loss::none).from;
      if (save < never) horizon = std::max(horizon, save);
    }
  }
  Candidate careful = job_;
  careful.loss = Loss::none;
  return Allocator{state_, careful, ignoring_}.earliest(horizon);
}

std::optional<Allocation> Allocator::earliest(Time horizon) const {
  std::optional<Allocation> allocation = earliest_one_by_one(horizon);
  if (!allocation || are_stoppable_together(*allocation)) return allocation;

  Shortlist stoppable{state_, job_, horizon};
  while (stoppable.widen()) {
  }
  const std::vector<NodeSet> choices = node_sets(allocation->cost.ready);
  const auto has_room = [&](const Space& space) {
    return std::ranges::any_of(choices, [&](const NodeSet& node_set) {
      return fits(state_.layout(), *node_set.shape, node_set.nodes(), space);
    });
  };
  SaveWindows chances{state_, job_, stoppable.victims(), WhatIf{state_, job_, When::soon, earmarks_}, horizon};
  for (int tries = 0; tries < most_instants_tried; ++tries) {
    Candidate then = job_;
    then.stops_at = chances.next(has_room);
    if (then.stops_at == never) break;
    allocation = Allocator{state_, then, ignoring_}.earliest_one_by_one(then.stops_at);
    if (allocation && are_stoppable_together(*allocation)) return allocation;
  }
  return std::nullopt;
}

std::optional<Allocation> Allocator::earliest_one_by_one(Time horizon) const {
  Shortlist stoppable{state_, job_, horizon};
  if (stoppable.victims().empty()) return std::nullopt;
  // The later it starts, the fewer nodes stay open long enough; so look again until the answer stands.
  for (Time start = claims_due(state_);;) {
    std::optional<Allocation> allocation = cheapest(start, earmarks_, stoppable, horizon);
    if (!allocation) return std::nullopt;
    const Time due = allocation->cost.ready + state_.layout().longest_grace();
    const auto closes = [&](const Slice& slice) { return closure(slice.node, due) != nullptr; };
    if (due <= start || std::ranges::none_of(allocation->placement, closes)) return allocation;
    start = due;
  }
}

Allocation Allocator::least_idle(Allocation first) const {
  const auto idle_in = [this](const Allocation& allocation) {
    Gpus idle;
    for (const Slice& slice : earmark(allocation).kept_free) idle += slice.resources.gpus;
    return idle;
  };
  Gpus least = idle_in(first);
  if (least == Gpus{} || first.cost.ready == never) return first;
  const Time promised = job_.had_earmark ? state_.last_earmark(job_.pool())->until : first.cost.ready;
  const Time horizon = std::clamp(promised, first.cost.ready, first.cost.ready + (first.cost.ready - state_.now()));
  const std::vector<Victim> stoppable = Shortlist{state_, job_, horizon}.victims();
  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  const auto free_gpus = [&](NodeIndex node) { return what_if.space()[node].gpus; };

  Allocation best = std::move(first);
  for (const NodeSet& node_set : node_sets(horizon + state_.layout().longest_grace())) {
    // Bisect for how few of the nodes with free GPUs will do.
    std::vector<NodeIndex> nodes = nodes_of_use(*node_set.shape, node_set.nodes(), without(stoppable, what_if.space()));
    std::ranges::stable_sort(nodes, {}, free_gpus);
    std::size_t low = std::ranges::upper_bound(nodes, Gpus{}, {}, free_gpus) - nodes.begin();
    for (std::size_t high = nodes.size(); low < high;) {
      const std::size_t count = std::midpoint(low, high);
      auto allocation =
          choose_victims(state_, job_, *node_set.shape, Nodes{nodes}.first(count), what_if, stoppable, horizon);
      if (!allocation) {
        low = count + 1;
        continue;
      }
      high = count;
      if (allocation->cost.ready <= state_.now() || allocation->cost.lost > best.cost.lost ||
          !are_stoppable_together(*allocation))
        continue;
      if (const Gpus idle = idle_in(*allocation); idle < least) {
        least = idle;
        best = std::move(*allocation);
      }
    }
  }
  return best;
}

std::optional<Allocation> Allocator::cheapest(Time start, const Earmarks& earmarks, Shortlist& stoppable,
                                              Time horizon) const {
  std::optional<Allocation> allocation = cheapest_among(start, earmarks, stoppable.victims(), horizon);
  while (!allocation && stoppable.widen()) allocation = cheapest_among(start, earmarks, stoppable.victims(), horizon);
  return allocation;
}

std::optional<Allocation> Allocator::cheapest_among(Time start, const Earmarks& earmarks,
                                                    const std::vector<Victim>& stoppable, Time horizon) const {
  Gpus at_best = state_.occupancy().free_soon(job_.pool());
  for (const Victim& victim : stoppable) at_best += victim.run->gpus;
  if (at_best < job_.gpus || !may_fit(earmarks, stoppable)) return std::nullopt;

  std::optional<Allocation> best;
  for (const NodeSet& node_set : node_sets(start)) {
    std::optional<Allocation> allocation =
        choose_victims(state_, job_, *node_set.shape, node_set.nodes(), WhatIf{state_, job_, When::soon, earmarks},
                       stoppable, horizon);
    if (allocation && (!best || harm(*allocation) < harm(*best))) best = std::move(allocation);
  }
  return best;
}

bool Allocator::may_fit(const Earmarks& earmarks, const std::vector<Victim>& stoppable) const {
  if (state_.mode() == Mode::plain) return true;
  const FreeGpuCounts free_counts = free_counts_beside(state_, job_.pool(), earmarks, stoppable);
  return std::ranges::any_of(job_.entry->choices->shapes, [&](const Shape& shape) {
    return shape.pool == job_.pool() && free_counts.may_fit(shape);
  });
}

std::vector<NodeIndex> Allocator::nodes_to_avoid(Time start) const {
  std::vector<NodeIndex> nodes{job_.avoid.begin(), job_.avoid.end()};
  if (job_.entry->may_become_protected()) {
    if (const std::optional<Loans> loans = Loans::for_job(state_, job_, {})) {
      std::ranges::copy(loans->kept_nodes(job_.entry->choices->shapes), std::back_inserter(nodes));
    }
    for (const LiveEarmark* earmark : binding(start))
      std::ranges::copy(nodes_kept_clearable(state_, job_, *earmark), std::back_inserter(nodes));
  }
  std::ranges::sort(nodes);
  return nodes;
}

std::vector<Allocator::NodeSet> Allocator::node_sets(Time start) const {
  const bool only_reserved = lacks_guarantee(state_, job_, start).has_value();
  const std::vector<NodeIndex> avoid = nodes_to_avoid(start);
  std::vector<NodeSet> reserved;
  std::vector<NodeSet> anywhere;
  for (const Shape& shape : job_.entry->choices->shapes) {
    if (shape.pool != job_.pool()) continue;
    if (state_.timeline().is_empty() && avoid.empty()) {
      anywhere.push_back({&shape});
      continue;
    }
    std::vector<NodeIndex> open = ignoring_.closures ? shape.nodes : open_nodes(shape, start);
    std::erase_if(open, [&](NodeIndex node) { return std::ranges::binary_search(avoid, node); });
    std::vector<NodeIndex> own = open;
    std::erase_if(own, [&](NodeIndex node) { return !state_.timeline().is_reserved_for(node, job_.entry->team); });
    if (!own.empty()) reserved.push_back({&shape, std::move(own)});
    anywhere.push_back({&shape, std::move(open)});
  }
  if (!only_reserved) std::ranges::move(anywhere, std::back_inserter(reserved));
  return reserved;
}

std::vector<NodeIndex> Allocator::open_nodes(const Shape& shape, Time start) const {
  std::vector<NodeIndex> open = shape.nodes;
  std::erase_if(open, [&](NodeIndex node) { return closure(node, start) != nullptr; });
  return open;
}

const Closure* Allocator::closure(NodeIndex node, Time start) const {
  const Terms& terms = job_.job().terms;
  // A replica's successor is asked for at the very instant at which the node would just do, and must go elsewhere.
  Time stoppable = job_.stoppable_at(start) + Duration{job_.is_replica() ? 1 : 0};
  // Maintenance does stop a non-preemptible run, if it leaves it as long as a drain would.
  const Duration notice = state_.layout()[job_.entry->team].team->contract.max_min_runtime;
  Time for_outage = terms.preemptible ? stoppable : std::min(stoppable, start + notice);
  if (cannot_save(job_.job())) {
    for_outage = std::max(expected_end(state_, job_, start), std::min(stoppable, start + terms.min_runtime));
    if (terms.preemptible) stoppable = for_outage;
  }
  for (const Closure& closure : state_.timeline().closures(node)) {
    const Time stops = closure.reservation() == nullptr ? for_outage : stoppable;
    const bool excludes = state_.timeline().excludes(closure, job_.entry->team, job_.charged());
    if (excludes && closure.span.from < stops + terms.grace) return &closure;
  }
  return nullptr;
}

Earmarks Allocator::binding(Time start) const {
  Earmarks earmarks = earmarks_;
  std::erase_if(earmarks, [&](const LiveEarmark* earmark) { return is_gone_in_time(*earmark, start); });
  return earmarks;
}

bool Allocator::is_gone_in_time(const LiveEarmark& earmark, Time start) const {
  if (!job_.charged() && job_.stoppable_at(start) <= start + shortest_run) return true;
  if (job_.is_replica()) return false;
  if (earmark.until == never) return !job_.is_unstoppable();
  if (const auto left = job_.entry->time_left(); left && start + *left <= earmark.until) return true;
  const std::size_t level = parting_level(*job_.owner, state_.ledger()[earmark.owner]);
  const bool outranks = job_.tier > earmark.tier && level >= earmark.guaranteed_levels;
  return job_.stoppable_at(start) <= earmark.until && !job_.within_guarantee(level) && !outranks;
}

std::vector<JobId> Allocator::backfills(const Allocation& allocation) const {
  if (earmarks_.empty() || !job_.charged()) return {};
  WhatIf what_if{state_, job_, When::soon, earmarks_};
  for (const Victim& victim : allocation.victims) what_if.remove(*victim.run);
  if (what_if.has_room_for(allocation.placement)) return {};
  std::vector<JobId> holders;
  for (const LiveEarmark* earmark : earmarks_) {
    if (is_gone_in_time(*earmark, state_.now())) holders.push_back(earmark->job);
  }
  return holders;
}

LiveEarmark Allocator::earmark(const Allocation& allocation) const {
  LiveEarmark earmark{.job = job_.entry->id(),
                      .owner = job_.owner->index,
                      .gpus = job_.gpus,
                      .tier = job_.tier,
                      .guaranteed_levels = job_.guaranteed_levels,
                      .until = allocation.cost.ready,
                      .kept_free = allocation.placement};
  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  for (const Victim& victim : allocation.victims) {
    earmark.victims.push_back(victim.run->id());
    if (victim.right.waits_for_unsaved_work) earmark.unsaved.push_back(victim.run->id());
    for (const Slice& in_use : victim.run->placement) {
      const auto kept = std::ranges::find(earmark.kept_free, in_use.node, &Slice::node);
      if (kept == earmark.kept_free.end()) continue;
      const Resources left = kept->resources.beyond(what_if.gain(*victim.run, in_use));
      earmark.awaited.push_back({victim.run->id(), {in_use.node, kept->resources - left}});
      kept->resources = left;
    }
  }
  return earmark;
}

LiveEarmark Allocator::consolidating_earmark(const Allocation& allocation) const {
  LiveEarmark first = earmark(allocation);
  const auto is_left_to_end = [](const Victim& one) { return one.right.way == PreemptionRight::Way::follows; };
  // Its guarantee is late already, and no other is to wait for it.
  if (!first.unsaved.empty() || std::ranges::any_of(allocation.victims, is_left_to_end)) first.guaranteed_levels = 0;
  if (first.until == never) return first;
  const std::vector<NodeSet> choices = node_sets(allocation.cost.ready + state_.layout().longest_grace());
  if (choices.empty() || choices.front().shape->spread == Spread::gang) return first;
  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  if (const auto other = with_a_split_node(state_, job_, choices.front().nodes(), what_if.space(), allocation)) {
    LiveEarmark swapped = earmark(*other);
    first.awaited = std::move(swapped.awaited);
    first.kept_free = std::move(swapped.kept_free);
  }
  return first;
}

}  // namespace allot::engine
