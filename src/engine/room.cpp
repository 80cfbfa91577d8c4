#include "engine/room.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

#include "engine/chances.hpp"
#include "engine/gates.hpp"
#include "engine/gathering.hpp"
#include "engine/starvation.hpp"

namespace allot::engine {
namespace {

/// An instant at which enough runs are unprotected may still fail, since not all of them may be stopped together.
constexpr int most_instants_tried = 4;

/// How long a debugging job waits for a save.
constexpr Duration patience_of_express = std::chrono::minutes{1};

/// Whether one victim has just saved and the others did shortly before. No later moment would be better for them.
bool are_saving_in_step(const Room& room, Time now) {
  bool one_has_just_saved = false;
  for (const auto& [run, right] : room.victims) {
    if (!run->may_lose_work()) continue;
    const Duration loss = loss_at(*run, room.cost.ready, now);
    if (!is_close_to_a_save(*run, loss)) return false;
    one_has_just_saved |= loss == Duration{};
  }
  return one_has_just_saved;
}

bool are_stoppable_together(const Room& room) {
  return std::ranges::all_of(room.victims, [&](const Victim& one) { return one.right.until >= room.cost.ready; });
}

}  // namespace

Finder::Finder(const State& state, const Contender& job, Ignoring ignoring)
    : state_{state}, job_{job}, ignoring_{ignoring} {
  if (ignoring.holds) return;
  for (const Hold& hold : state.holds(job.pool())) {
    const std::size_t level = parting_level(*job.owner, state.ledger()[hold.owner]);
    const bool by_reservation =
        job.fits_reservation && !state.timeline().has_open_reservation(state.ledger()[hold.owner].team);
    // No promise that can be kept waits for one that unsaved work has put off.
    const bool by_guarantee = job.within_guarantee(level) || (job.guaranteed_levels > 0 && hold.until == never);
    const bool overrides = (by_guarantee || by_reservation || job.is_replica()) && level >= hold.guaranteed_levels;
    if (hold.job != job.entry->id() && !overrides) holds_.push_back(&hold);
  }
}

std::optional<Room> Finder::free_gpus() const {
  if (state_.occupancy().free_soon(job_.pool()) < job_.gpus) return std::nullopt;
  const Holds must_avoid = binding(state_.now());
  if (!may_fit(must_avoid, {})) return std::nullopt;
  const std::vector<Site> choices = sites(state_.now());
  const auto avoiding = [&](const Holds& holds) -> std::optional<Room> {
    const WhatIf what_if{state_, job_, When::now, holds};
    if (!what_if.is_allowed()) return std::nullopt;
    for (const Site& site : choices) {
      if (auto placement = place(state_.layout(), *site.shape, site.nodes(), what_if.space())) {
        return Room{.placement = std::move(*placement), .cost = {.ready = state_.now()}};
      }
    }
    return std::nullopt;
  };
  if (auto room = avoiding(holds_)) return room;
  return must_avoid.size() < holds_.size() ? avoiding(must_avoid) : std::nullopt;
}

std::optional<Room> Finder::by_stopping() const {
  if (!job_.charged()) return std::nullopt;
  const Time start = claims_due(state_);
  Shortlist stoppable{state_, job_, state_.now()};
  std::optional<Room> room = cheapest(start, binding(start), stoppable, state_.now());
  std::optional<Room> harmless = room ? without_loss(*room) : std::nullopt;
  if (!harmless) return room;
  return harmless->cost.ready <= state_.now() ? harmless : std::nullopt;
}

std::optional<Room> Finder::without_waiting() const {
  if (auto room = free_gpus()) return room;
  return by_stopping();
}

std::optional<Room> Finder::by_waiting(Time horizon) const {
  std::optional<Room> room = earliest(horizon);
  std::optional<Room> harmless = room ? without_loss(*room) : std::nullopt;
  if (!harmless) return room;
  return harmless->cost.ready <= horizon ? harmless : std::nullopt;
}

std::optional<Room> Finder::by_outwaiting() const {
  if (state_.ledger().protectable(job_.pool()) == Gpus{}) return std::nullopt;
  Contender patient = job_;
  patient.outwaits = true;
  Shortlist stoppable{state_, patient, never};
  std::optional<Room> room = Finder{state_, patient, ignoring_}.cheapest(claims_due(state_), holds_, stoppable, never);
  return room && room->cost.ready == never ? room : std::nullopt;
}

std::optional<Room> Finder::without_loss(const Room& room) const {
  if (room.cost.lost == GpuTime{} || are_saving_in_step(room, state_.now())) return std::nullopt;
  const auto stops_by = [&](StopRule rule) {
    return std::ranges::any_of(room.victims, [&](const Victim& victim) { return victim.right.rule == rule; });
  };
  if (stops_by(StopRule::service)) return std::nullopt;

  Time horizon = room.cost.ready;
  if (job_.express) {
    horizon = std::max(horizon, job_.entry->in_line_since + patience_of_express);
  } else if (stops_by(StopRule::guarantee) || stops_by(StopRule::tier)) {
    horizon = std::max(horizon, reclaim_deadline(state_, job_));
  } else {
    for (const Victim& victim : room.victims) {
      const Time save = stop_window(*victim.run, room.cost.ready, state_.now(), Loss::none).from;
      if (save < never) horizon = std::max(horizon, save);
    }
  }
  Contender careful = job_;
  careful.loss = Loss::none;
  return Finder{state_, careful, ignoring_}.earliest(horizon);
}

std::optional<Room> Finder::earliest(Time horizon) const {
  std::optional<Room> room = earliest_one_by_one(horizon);
  if (!room || are_stoppable_together(*room)) return room;

  Shortlist stoppable{state_, job_, horizon};
  while (stoppable.widen()) {
  }
  const std::vector<Site> choices = sites(room->cost.ready);
  const auto has_room = [&](const Space& space) {
    return std::ranges::any_of(
        choices, [&](const Site& site) { return fits(state_.layout(), *site.shape, site.nodes(), space); });
  };
  Chances chances{state_, job_, stoppable.victims(), WhatIf{state_, job_, When::soon, holds_}, horizon};
  for (int tries = 0; tries < most_instants_tried; ++tries) {
    Contender then = job_;
    then.stops_at = chances.next(has_room);
    if (then.stops_at == never) break;
    room = Finder{state_, then, ignoring_}.earliest_one_by_one(then.stops_at);
    if (room && are_stoppable_together(*room)) return room;
  }
  return std::nullopt;
}

std::optional<Room> Finder::earliest_one_by_one(Time horizon) const {
  Shortlist stoppable{state_, job_, horizon};
  if (stoppable.victims().empty()) return std::nullopt;
  // The later it starts, the fewer nodes stay open long enough; so look again until the answer stands.
  for (Time start = claims_due(state_);;) {
    std::optional<Room> room = cheapest(start, holds_, stoppable, horizon);
    if (!room) return std::nullopt;
    const Time due = room->cost.ready + state_.layout().longest_grace();
    const auto closes = [&](const Slice& slice) { return closure(slice.node, due) != nullptr; };
    if (due <= start || std::ranges::none_of(room->placement, closes)) return room;
    start = due;
  }
}

Room Finder::least_idle(Room first) const {
  const auto idle_in = [this](const Room& room) {
    Gpus idle;
    for (const Slice& slice : hold(room).kept_free) idle += slice.resources.gpus;
    return idle;
  };
  Gpus least = idle_in(first);
  if (least == Gpus{} || first.cost.ready == never) return first;
  const Time promised = job_.had_hold ? state_.last_hold(job_.pool())->until : first.cost.ready;
  const Time horizon = std::clamp(promised, first.cost.ready, first.cost.ready + (first.cost.ready - state_.now()));
  const std::vector<Victim> stoppable = Shortlist{state_, job_, horizon}.victims();
  const WhatIf what_if{state_, job_, When::soon, holds_};
  const auto free_gpus = [&](NodeIndex node) { return what_if.space()[node].gpus; };

  Room best = std::move(first);
  for (const Site& site : sites(horizon + state_.layout().longest_grace())) {
    // Bisect for how few of the nodes with free GPUs will do.
    std::vector<NodeIndex> nodes = nodes_of_use(*site.shape, site.nodes(), without(stoppable, what_if.space()));
    std::ranges::stable_sort(nodes, {}, free_gpus);
    std::size_t low = std::ranges::upper_bound(nodes, Gpus{}, {}, free_gpus) - nodes.begin();
    for (std::size_t high = nodes.size(); low < high;) {
      const std::size_t count = std::midpoint(low, high);
      auto room = choose_victims(state_, job_, *site.shape, Nodes{nodes}.first(count), what_if, stoppable, horizon);
      if (!room) {
        low = count + 1;
        continue;
      }
      high = count;
      if (room->cost.ready <= state_.now() || room->cost.lost > best.cost.lost || !are_stoppable_together(*room))
        continue;
      if (const Gpus idle = idle_in(*room); idle < least) {
        least = idle;
        best = std::move(*room);
      }
    }
  }
  return best;
}

std::optional<Room> Finder::cheapest(Time start, const Holds& holds, Shortlist& stoppable, Time horizon) const {
  std::optional<Room> room = cheapest_among(start, holds, stoppable.victims(), horizon);
  while (!room && stoppable.widen()) room = cheapest_among(start, holds, stoppable.victims(), horizon);
  return room;
}

std::optional<Room> Finder::cheapest_among(Time start, const Holds& holds, const std::vector<Victim>& stoppable,
                                           Time horizon) const {
  Gpus at_best = state_.occupancy().free_soon(job_.pool());
  for (const Victim& victim : stoppable) at_best += victim.run->gpus;
  if (at_best < job_.gpus || !may_fit(holds, stoppable)) return std::nullopt;

  std::optional<Room> best;
  for (const Site& site : sites(start)) {
    std::optional<Room> room = choose_victims(state_, job_, *site.shape, site.nodes(),
                                              WhatIf{state_, job_, When::soon, holds}, stoppable, horizon);
    if (room && (!best || harm(*room) < harm(*best))) best = std::move(room);
  }
  return best;
}

bool Finder::may_fit(const Holds& holds, const std::vector<Victim>& stoppable) const {
  if (state_.mode() == Mode::plain) return true;
  const Openings openings = openings_beside(state_, job_.pool(), holds, stoppable);
  return std::ranges::any_of(job_.entry->choices->shapes,
                             [&](const Shape& shape) { return shape.pool == job_.pool() && openings.may_fit(shape); });
}

std::vector<NodeIndex> Finder::nodes_to_avoid(Time start) const {
  std::vector<NodeIndex> nodes{job_.avoid.begin(), job_.avoid.end()};
  if (job_.entry->may_become_protected()) {
    if (const std::optional<Loans> loans = Loans::for_job(state_, job_, {})) {
      std::ranges::copy(loans->kept_nodes(job_.entry->choices->shapes), std::back_inserter(nodes));
    }
    for (const Hold* hold : binding(start))
      std::ranges::copy(nodes_kept_clearable(state_, job_, *hold), std::back_inserter(nodes));
  }
  std::ranges::sort(nodes);
  return nodes;
}

std::vector<Finder::Site> Finder::sites(Time start) const {
  const bool only_reserved = lacks_guarantee(state_, job_, start).has_value();
  const std::vector<NodeIndex> avoid = nodes_to_avoid(start);
  std::vector<Site> reserved;
  std::vector<Site> anywhere;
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

std::vector<NodeIndex> Finder::open_nodes(const Shape& shape, Time start) const {
  std::vector<NodeIndex> open = shape.nodes;
  std::erase_if(open, [&](NodeIndex node) { return closure(node, start) != nullptr; });
  return open;
}

const Closure* Finder::closure(NodeIndex node, Time start) const {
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

Holds Finder::binding(Time start) const {
  Holds holds = holds_;
  std::erase_if(holds, [&](const Hold* hold) { return is_gone_in_time(*hold, start); });
  return holds;
}

bool Finder::is_gone_in_time(const Hold& hold, Time start) const {
  if (!job_.charged() && job_.stoppable_at(start) <= start + shortest_run) return true;
  if (job_.is_replica()) return false;
  if (hold.until == never) return !job_.is_unstoppable();
  if (const auto left = job_.entry->time_left(); left && start + *left <= hold.until) return true;
  const std::size_t level = parting_level(*job_.owner, state_.ledger()[hold.owner]);
  const bool outranks = job_.tier > hold.tier && level >= hold.guaranteed_levels;
  return job_.stoppable_at(start) <= hold.until && !job_.within_guarantee(level) && !outranks;
}

std::vector<JobId> Finder::backfills(const Room& room) const {
  if (holds_.empty() || !job_.charged()) return {};
  WhatIf what_if{state_, job_, When::soon, holds_};
  for (const Victim& victim : room.victims) what_if.remove(*victim.run);
  if (what_if.has_room_for(room.placement)) return {};
  std::vector<JobId> holders;
  for (const Hold* hold : holds_) {
    if (is_gone_in_time(*hold, state_.now())) holders.push_back(hold->job);
  }
  return holders;
}

Hold Finder::hold(const Room& room) const {
  Hold hold{.job = job_.entry->id(),
            .owner = job_.owner->index,
            .gpus = job_.gpus,
            .tier = job_.tier,
            .guaranteed_levels = job_.guaranteed_levels,
            .until = room.cost.ready,
            .kept_free = room.placement};
  const WhatIf what_if{state_, job_, When::soon, holds_};
  for (const Victim& victim : room.victims) {
    hold.victims.push_back(victim.run->id());
    if (victim.right.waits_for_unsaved_work) hold.unsaved.push_back(victim.run->id());
    for (const Slice& held : victim.run->placement) {
      const auto kept = std::ranges::find(hold.kept_free, held.node, &Slice::node);
      if (kept == hold.kept_free.end()) continue;
      const Resources left = kept->resources.beyond(what_if.gain(*victim.run, held));
      hold.awaited.push_back({victim.run->id(), {held.node, kept->resources - left}});
      kept->resources = left;
    }
  }
  return hold;
}

Hold Finder::gathering_hold(const Room& room) const {
  Hold first = hold(room);
  const auto is_left_to_end = [](const Victim& one) { return one.right.way == Right::Way::follows; };
  // Its guarantee is late already, and no other is to wait for it.
  if (!first.unsaved.empty() || std::ranges::any_of(room.victims, is_left_to_end)) first.guaranteed_levels = 0;
  if (first.until == never) return first;
  const std::vector<Site> choices = sites(room.cost.ready + state_.layout().longest_grace());
  if (choices.empty() || choices.front().shape->spread == Spread::gang) return first;
  const WhatIf what_if{state_, job_, When::soon, holds_};
  if (const auto other = with_a_split_node(state_, job_, choices.front().nodes(), what_if.space(), room)) {
    Hold swapped = hold(*other);
    first.awaited = std::move(swapped.awaited);
    first.kept_free = std::move(swapped.kept_free);
  }
  return first;
}

}  // namespace allot::engine
