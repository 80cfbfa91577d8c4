#include "engine/state/timeline.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "model/reservations.hpp"

namespace allot::engine {
namespace {

/// When the stretch began that is open now, or else when the next begins.
Time opening_of(const Window& window, Time now, const Zone& zone) {
  if (!window.contains(now, zone)) return window.next_change(now, zone);
  if (!window.recurs()) return window.from;
  Time opened = now - calendar_cycle;
  for (Time change = opened; change <= now; change = window.next_change(change, zone)) opened = change;
  return opened;
}

}  // namespace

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
  const Zone& zone = layout_->policy().zone;
  for (const Reservation& reservation : layout_->policy().reservations) {
    const Time opens = opening_of(reservation.when, now_, zone);
    if (opens == never) continue;
    const Span span{opens, reservation.when.next_change(std::max(opens, now_), zone)};
    add(in_service(reservation, span), {span, &reservation, layout_->find_team(reservation.team)});
  }
}

/// A reservation that names GPUs, and not nodes, gets others in place of those that are out at any time in the span.
std::vector<NodeIndex> Timeline::in_service(const Reservation& reservation, const Span& span) const {
  std::vector<NodeIndex> nodes = layout_->find_nodes(reservation.nodes);
  if (!reservation.gpus || nodes.empty()) return nodes;
  const auto is_taken = [&](NodeIndex node) {
    return std::ranges::any_of(closures_[node], [&](const Closure& other) {
      return other.span.from < span.until && span.from < other.span.until;
    });
  };
  const PoolInfo& pool = (*layout_)[(*layout_)[nodes.front()].pool];
  if (std::erase_if(nodes, is_taken) == 0) return nodes;

  const Policy& policy = layout_->policy();
  std::set<std::string_view> reserved;
  for (const Reservation& other : policy.reservations) {
    if (&other == &reservation || shared_instant(reservation.when, other.when, policy.zone))
      reserved.insert(other.nodes.begin(), other.nodes.end());
  }
  Gpus missing = *reservation.gpus;
  for (const NodeIndex node : nodes) missing -= (*layout_)[node].capacity.gpus;
  std::vector<const Node*> spare;
  for (const NodeIndex index : pool.nodes) {
    const Node* node = (*layout_)[index].node;
    if (!is_taken(index) && !reserved.contains(node->name) && may_use(policy, reservation.team, *node))
      spare.push_back(node);
  }
  for (const Node* node : nodes_to_reserve(spare, missing)) nodes.push_back(layout_->find_node(node->name).value());
  return nodes;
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
