#include "engine/placement/allocator.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <numeric>
#include <utility>

#include "engine/placement/placement.hpp"
#include "engine/preemption/consolidation.hpp"
#include "engine/preemption/save_windows.hpp"
#include "engine/queue/earmark_rights.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

/// How many nodes a draw takes from each source beyond those that the job needs. A job that waits compares more,
/// since the soonest may be any team's.
constexpr std::size_t choice_of_victims = 8;
constexpr std::size_t choice_for_waiting = 32;

/// An instant at which enough runs are unprotected may still fail, since not all of them may be stopped together.
constexpr int most_instants_tried = 4;

/// How long a debugging job waits for a save.
constexpr Duration patience_of_express = std::chrono::minutes{1};

/// Whether one victim has just saved and the others did shortly before. No later moment would be better for them.
bool are_saving_in_step(const Allocation& allocation, Time now) {
  bool one_has_just_saved = false;
  for (const auto& [run, right] : allocation.victims) {
    if (!run->may_lose_work()) continue;
    const Duration loss = loss_at(*run, allocation.ready(), now);
    if (!is_close_to_a_save(*run, loss)) return false;
    one_has_just_saved |= loss == Duration{};
  }
  return one_has_just_saved;
}

bool are_stoppable_together(const Allocation& allocation) {
  return std::ranges::all_of(allocation.victims,
                             [&](const Victim& one) { return one.right.until >= allocation.ready(); });
}

}  // namespace

Grade grade(const State& state, const Candidate& job, const Allocation& allocation) {
  const auto is_reserved = [&](const Slice& slice) {
    return state.timeline().is_reserved_for(slice.node, job.entry->team);
  };
  const Harm& harm = allocation.cost.harm;
  return {harm.ready,
          harm.serving > Gpus{},
          harm.lost > GpuTime{},
          harm.oversized > Gpus{},
          harm.reclaimed > Gpus{},
          harm.charged > Gpus{},
          !allocation.victims.empty(),
          allocation.breaks_an_earmark,
          !std::ranges::all_of(allocation.placement, is_reserved),
          allocation.preference,
          job.guaranteed_levels == 0,
          harm,
          scarcity(state, allocation.placement.front().node)};
}

Grade best_possible_grade(const State& state, const Candidate& job) {
  Grade best{.ready = state.now(),
             .is_outside_its_reservation = !state.timeline().has_open_reservation(job.entry->team),
             .preference = std::ranges::find(job.choices->shapes, job.pool(), &Shape::pool)->preference,
             .is_beyond_guarantee = job.guaranteed_levels == 0,
             .harm = {.ready = state.now()},
             .scarcity = {{}, std::numeric_limits<int>::max()}};
  for (const KindIndex kind : state.layout()[job.pool()].kinds)
    best.scarcity.second = std::min(best.scarcity.second, state.layout()[kind].worth);
  return best;
}

std::vector<NodeIndex> open_nodes(const State& state, const Candidate& job, const Shape& shape, Time start) {
  std::vector<NodeIndex> open = shape.nodes();
  std::erase_if(open, [&](NodeIndex node) { return closure_for(state, job, node, start) != nullptr; });
  return open;
}

Allocator::Allocator(const State& state, const Candidate& job, Ignoring ignoring)
    : state_{state},
      job_{job},
      ignoring_{ignoring},
      earmarks_{ignoring.earmarks ? Earmarks{} : heeded_by(state, job)} {}

void Allocator::keep_the_better(std::optional<Allocation>& best, std::optional<Allocation> other) const {
  if (other && (!best || grade(state_, job_, *other) < grade(state_, job_, *best))) best = std::move(other);
}

/// It keeps off all earmarked GPUs if it can, and off those that it has to if not.
std::optional<Allocation> Allocator::free_gpus() const {
  const FreeNodes& free = state_.occupancy().free_soon(job_.pool());
  if (free.total() < job_.gpus || free.most() < job_.choices->in(job_.pool())->smallest_part) return std::nullopt;
  const std::vector<Site> choices = sites(state_.now());
  Earmarks all;
  for (const LiveEarmark& earmark : state_.earmarks(job_.pool())) {
    if (job_.takes_only_free_gpus || (earmark.job != job_.entry->id() && !ignoring_.earmarks)) all.push_back(&earmark);
  }
  if (auto allocation = free_beside(choices, all)) return allocation;
  std::optional<Allocation> allocation = earmarks_.size() < all.size() ? free_beside(choices, earmarks_) : std::nullopt;
  if (const Earmarks must_avoid = binding(state_.now()); !allocation && must_avoid.size() < earmarks_.size())
    allocation = free_beside(choices, must_avoid);
  const auto has_no_other_pool = [&](const LiveEarmark* one) {
    return state_[state_[one->job].choices].pools.size() == 1;
  };
  if (allocation) allocation->breaks_an_earmark = std::ranges::any_of(all, has_no_other_pool);
  return allocation;
}

std::optional<Allocation> Allocator::free_beside(const std::vector<Site>& sites, const Earmarks& earmarks) const {
  const WhatIf what_if{state_, job_, When::now, earmarks};
  if (!what_if.is_allowed()) return std::nullopt;
  std::optional<Allocation> best;
  for (const Site& site : sites) {
    std::optional<Placement> placement =
        place(state_.layout(), site.shape, free_nodes(site, what_if.space()), what_if.space());
    // A claim may have counted on the GPU that a fraction would share.
    if (!placement || !Space{state_.occupancy().free_soon()}.has_room_for(*placement)) continue;
    keep_the_better(best, Allocation{std::move(*placement), {}, {{.ready = state_.now()}}, site.shape.preference});
  }
  return best;
}

std::optional<Allocation> Allocator::by_preempting() const {
  if (!job_.charged()) return std::nullopt;
  const Time start = claims_due(state_);
  std::optional<Allocation> allocation = cheapest(start, binding(start), state_.now());
  std::optional<Allocation> harmless = allocation ? without_loss(*allocation) : std::nullopt;
  if (!harmless) return allocation;
  return harmless->ready() <= state_.now() ? harmless : std::nullopt;
}

std::optional<Allocation> Allocator::without_waiting() const {
  if (auto allocation = free_gpus()) return allocation;
  return by_preempting();
}

std::optional<Allocation> Allocator::by_waiting(Time horizon) const {
  std::optional<Allocation> allocation = earliest(horizon);
  std::optional<Allocation> harmless = allocation ? without_loss(*allocation) : std::nullopt;
  if (!harmless) return allocation;
  return harmless->ready() <= horizon ? harmless : std::nullopt;
}

std::optional<Allocation> Allocator::by_outwaiting() const {
  if (state_.ledger().protectable(job_.pool()) == Gpus{}) return std::nullopt;
  Candidate patient = job_;
  patient.outwaits = true;
  std::optional<Allocation> allocation =
      Allocator{state_, patient, ignoring_}.cheapest(claims_due(state_), earmarks_, never);
  return allocation && allocation->ready() == never ? allocation : std::nullopt;
}

bool Allocator::has_a_chance(Time horizon) const {
  Candidate patient = job_;
  patient.outwaits = horizon == never;
  const Time start = claims_due(state_);
  if (free_gpus()) return true;
  return job_.charged() && !job_.takes_only_free_gpus &&
         (cheapest(start, binding(start), state_.now()) ||
          (horizon > state_.now() && Allocator{state_, patient, ignoring_}.cheapest(start, earmarks_, horizon)));
}

std::optional<Allocation> Allocator::without_loss(const Allocation& allocation) const {
  if (allocation.cost.harm.lost == GpuTime{} || are_saving_in_step(allocation, state_.now())) return std::nullopt;
  const auto stops_by = [&](PreemptionRule rule) {
    return std::ranges::any_of(allocation.victims, [&](const Victim& victim) { return victim.right.rule == rule; });
  };
  if (stops_by(PreemptionRule::service)) return std::nullopt;

  Time horizon = allocation.ready();
  if (job_.express) {
    horizon = std::max(horizon, job_.demand.queued_since + patience_of_express);
  } else if (stops_by(PreemptionRule::guarantee) || stops_by(PreemptionRule::tier)) {
    horizon = std::max(horizon, reclaim_deadline(state_, job_));
  } else {
    for (const Victim& victim : allocation.victims) {
      const Time save = stop_window(*victim.run, allocation.ready(), state_.now(), Loss::none).from;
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

  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  for (const Site& site : sites(allocation->ready())) {
    const Draw draw = draw_victims(site, what_if, horizon, 4 * choice_for_waiting);
    const auto has_room = [&](const Space& space) { return fits(state_.layout(), site.shape, draw.nodes, space); };
    SaveWindows chances{state_, job_, draw.victims, what_if, horizon};
    for (int tries = 0; tries < most_instants_tried; ++tries) {
      Candidate then = job_;
      then.stops_at = chances.next(has_room);
      if (then.stops_at == never) break;
      allocation = Allocator{state_, then, ignoring_}.earliest_one_by_one(then.stops_at);
      if (allocation && are_stoppable_together(*allocation)) return allocation;
    }
  }
  return std::nullopt;
}

std::optional<Allocation> Allocator::earliest_one_by_one(Time horizon) const {
  if (!job_.charged()) return std::nullopt;
  // The later it starts, the fewer nodes stay open long enough; so look again until the answer stands.
  for (Time start = claims_due(state_);;) {
    std::optional<Allocation> allocation = cheapest(start, earmarks_, horizon);
    if (!allocation) return std::nullopt;
    const Time due = allocation->ready() + state_.layout().longest_grace();
    const auto closes = [&](const Slice& slice) { return closure_for(state_, job_, slice.node, due) != nullptr; };
    if (due <= start || ignoring_.closures || std::ranges::none_of(allocation->placement, closes)) return allocation;
    start = due;
  }
}

Allocation Allocator::least_idle(Allocation first) const {
  const auto idle_in = [this](const Allocation& allocation) {
    Gpus idle;
    for (const Slice& slice : earmark(allocation).kept_free) idle += slice.resources.gpus;
    return idle;
  };
  if (first.ready() == never || first.ready() <= state_.now()) return first;
  Gpus least = idle_in(first);
  if (least == Gpus{}) return first;
  const Time promised = job_.had_earmark ? state_.earmark_of(*job_.entry, job_.pool())->until : first.ready();
  const Time horizon = std::clamp(promised, first.ready(), first.ready() + (first.ready() - state_.now()));
  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  const auto free_gpus = [&](NodeIndex node) { return what_if.space()[node].gpus(); };

  Allocation best = std::move(first);
  for (const Site& site : sites(horizon + state_.layout().longest_grace())) {
    // Bisect for how few of the nodes with free GPUs will do.
    Draw draw = draw_victims(site, what_if, horizon, choice_for_waiting);
    std::vector<NodeIndex>& nodes = draw.nodes;
    std::ranges::stable_sort(nodes, {}, free_gpus);
    std::size_t low = std::ranges::upper_bound(nodes, Gpus{}, {}, free_gpus) - nodes.begin();
    for (std::size_t high = nodes.size(); low < high;) {
      const std::size_t count = std::midpoint(low, high);
      auto allocation =
          choose_victims(state_, job_, site.shape, Nodes{nodes}.first(count), what_if, draw.victims, horizon);
      if (!allocation) {
        low = count + 1;
        continue;
      }
      high = count;
      if (allocation->ready() <= state_.now() || allocation->cost.harm.lost > best.cost.harm.lost ||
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

std::optional<Allocation> Allocator::cheapest(Time start, const Earmarks& earmarks, Time horizon) const {
  const WhatIf what_if{state_, job_, When::soon, earmarks};
  std::optional<Allocation> best;
  for (const Site& site : sites(start)) {
    for (std::size_t choice = horizon > state_.now() ? choice_for_waiting : choice_of_victims;; choice *= 8) {
      const Draw draw = draw_victims(site, what_if, horizon, choice, Keep::soonest);
      std::optional<Allocation> allocation =
          choose_victims(state_, job_, site.shape, draw.nodes, what_if, draw.victims, draw.horizon);
      const bool is_final = allocation || draw.is_complete;
      keep_the_better(best, std::move(allocation));
      if (is_final) break;
    }
  }
  return best;
}

std::vector<Site> Allocator::sites(Time start) const {
  Site site{.state = &state_, .job = &job_, .start = start, .ignores_closures = ignoring_.closures};
  site.kept = {job_.avoid.begin(), job_.avoid.end()};
  const std::vector<Shape> shapes = job_.shapes();
  if (job_.entry->may_become_protected()) {
    if (const std::optional<Loans> loans = Loans::for_job(state_, job_, {}))
      std::ranges::copy(loans->kept_nodes(shapes), std::back_inserter(site.kept));
    for (const LiveEarmark* earmark : binding(start)) {
      if (const auto kept = KeptClearable::by(state_, job_, *earmark)) site.kept_clearable.push_back(*kept);
    }
  }
  std::ranges::sort(site.kept);

  std::vector<Site> all;
  const auto add_each_shape = [&] {
    for (const Shape& shape : shapes) all.emplace_back(site).shape = shape;
  };
  site.only_reserved = state_.timeline().has_open_reservation(job_.entry->team);
  if (site.only_reserved) add_each_shape();
  site.only_reserved = false;
  site.most_weight = guarantee_left_for(state_, job_, start);
  if (job_.weight <= site.most_weight) add_each_shape();
  return all;
}

Earmarks Allocator::binding(Time start) const {
  Earmarks earmarks = earmarks_;
  std::erase_if(earmarks, [&](const LiveEarmark* earmark) { return is_gone_in_time(state_, job_, *earmark, start); });
  return earmarks;
}

std::vector<JobId> Allocator::backfills(const Allocation& allocation) const {
  if (earmarks_.empty() || !job_.charged()) return {};
  WhatIf what_if{state_, job_, When::soon, earmarks_};
  for (const Victim& victim : allocation.victims) what_if.remove(*victim.run);
  if (what_if.has_room_for(allocation.placement)) return {};
  std::vector<JobId> holders;
  for (const LiveEarmark* earmark : earmarks_) {
    const auto is_on_its_nodes = [&](const Slice& slice) {
      return std::ranges::binary_search(earmark->nodes, slice.node);
    };
    const bool is_in_its_way = !what_if.is_allowed() || std::ranges::any_of(allocation.placement, is_on_its_nodes);
    if (is_in_its_way && is_gone_in_time(state_, job_, *earmark, state_.now())) holders.push_back(earmark->job);
  }
  return holders;
}

LiveEarmark Allocator::earmark(const Allocation& allocation) const {
  LiveEarmark earmark{.job = job_.entry->id(),
                      .owner = job_.owner->index,
                      .gpus = job_.gpus,
                      .rank = job_.rank(),
                      .until = allocation.ready(),
                      .made = state_.now(),
                      .kept_free = allocation.placement};
  for (const Slice& slice : allocation.placement) earmark.nodes.push_back(slice.node);
  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  for (const auto& [run, right] : allocation.victims) {
    earmark.victims.push_back(run->id());
    if (right.waits_for_unsaved_work) earmark.unsaved.push_back(run->id());
    for (const Slice& in_use : run->placement) {
      Slice awaited = count_towards(earmark.kept_free, what_if.gain(*run, in_use), what_if.space()[in_use.node]);
      if (awaited.resources != Resources{}) earmark.awaited.push_back({run->id(), std::move(awaited)});
    }
  }
  std::erase_if(earmark.kept_free, [](const Slice& slice) { return slice.resources == Resources{}; });
  for (Slice& slice : earmark.kept_free) slice.members.clear();
  std::ranges::stable_sort(earmark.awaited, {}, &LiveEarmark::Awaited::run);
  return earmark;
}

LiveEarmark Allocator::consolidating_earmark(const Allocation& allocation) const {
  LiveEarmark first = earmark(allocation);
  const auto is_left_to_end = [](const Victim& one) { return one.right.way == PreemptionRight::Way::follows; };
  first.is_late = !first.unsaved.empty() || std::ranges::any_of(allocation.victims, is_left_to_end);
  if (first.until == never || !has_a_node_to_swap(state_, allocation)) return first;
  const std::vector<Site> choices = sites(allocation.ready() + state_.layout().longest_grace());
  const auto has_its_nodes = [&](const Site& site) { return site.allows(allocation.placement.front().node); };
  const auto site = std::ranges::find_if(choices, has_its_nodes);
  if (site == choices.end() || site->shape.spread == Spread::gang || site->shape.within) return first;
  const WhatIf what_if{state_, job_, When::soon, earmarks_};
  const Draw draw = draw_victims(*site, what_if, never, choice_for_waiting);
  if (const auto other = with_a_split_node(state_, job_, draw, what_if.space(), allocation)) {
    LiveEarmark swapped = earmark(*other);
    first.awaited = std::move(swapped.awaited);
    first.kept_free = std::move(swapped.kept_free);
    std::vector<NodeIndex> both;
    std::ranges::set_union(first.nodes, swapped.nodes, std::back_inserter(both));
    first.nodes = std::move(both);
  }
  return first;
}

}  // namespace allot::engine
