#include "engine/state/timeline.hpp"

#include <algorithm>
#include <utility>

#include "model/openings.hpp"

namespace allot::engine {

const Reservation* Closure::reservation() const {
  const auto* found = std::get_if<const Reservation*>(&cause);
  return found == nullptr ? nullptr : *found;
}

bool Closure::is_planned() const {
  return reservation() != nullptr || std::get<OutageKind>(cause) == OutageKind::maintenance;
}

Timeline::Timeline(std::shared_ptr<const Layout> layout, std::vector<Outage> outages, Time now)
    : layout_{std::move(layout)}, outages_{std::move(outages)}, now_{now} {
  rebuild();
}

bool Timeline::advance(Time now) {
  now_ = now;
  if (next_change_ > now) return false;
  rebuild();
  return true;
}

void Timeline::rebuild() {
  closures_ = Table<NodeIndex, std::vector<Closure>>{layout_->nodes().size()};
  nodes_.clear();
  reserving_.clear();
  next_change_ = never;
  for (const Outage& outage : outages_)
    add(layout_->find_nodes(outage.nodes), {{outage.from, outage.until}, outage.kind});
  const Policy& policy = layout_->policy();
  for (const Reservation& reservation : policy.reservations) {
    if (const std::optional<Opening> opening = opening_at(now_, reservation, policy, layout_->node_list(), outages_))
      add(layout_->find_nodes(opening->nodes), {opening->span, &reservation, layout_->find_team(reservation.team)});
  }
}

void Timeline::add(const std::vector<NodeIndex>& nodes, const Closure& closure) {
  if (closure.span.until <= now_) return;
  const bool has_begun = closure.span.from <= now_;
  next_change_ = std::min(next_change_, has_begun ? closure.span.until : closure.span.from);
  if (!has_begun && !closure.is_planned()) return;
  if (has_begun && closure.open_to) reserving_.push_back(*closure.open_to);
  for (const NodeIndex node : nodes) {
    std::vector<Closure>& list = closures_[node];
    if (list.empty()) nodes_.push_back(node);
    const auto begins = [](const Closure& other) { return other.span.from; };
    list.insert(std::ranges::upper_bound(list, closure.span.from, {}, begins), closure);
  }
}

bool Timeline::excludes(const Closure& closure, TeamIndex team, bool charged) const {
  if (closure.open_to && layout_->is_under(team, *closure.open_to)) return false;
  return charged || closure.reservation() == nullptr || !closure.reservation()->lend;
}

bool Timeline::is_closed(NodeIndex node, TeamIndex team) const {
  return std::ranges::any_of(closures_[node], [&](const Closure& closure) {
    return closure.span.from <= now_ && excludes(closure, team, /*charged=*/true);
  });
}

const Closure* Timeline::reserved(NodeIndex node) const {
  for (const Closure& closure : closures_[node]) {
    if (closure.reservation() != nullptr && closure.span.from <= now_) return &closure;
  }
  return nullptr;
}

bool Timeline::is_out(NodeIndex node) const {
  return std::ranges::any_of(closures_[node], [&](const Closure& closure) {
    return closure.reservation() == nullptr && closure.span.from <= now_;
  });
}

bool Timeline::has_open_reservation(TeamIndex team) const {
  return std::ranges::any_of(reserving_, [&](TeamIndex owner) { return layout_->is_under(team, owner); });
}

bool Timeline::is_reserved_for(NodeIndex node, TeamIndex team) const {
  const Closure* closure = reserved(node);
  return closure != nullptr && closure->open_to && layout_->is_under(team, *closure->open_to);
}

}  // namespace allot::engine
