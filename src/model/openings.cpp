#include "model/openings.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "model/reservations.hpp"

namespace allot {
namespace {

using Names = std::set<std::string, std::less<>>;

bool overlap(const Span& a, const Span& b) { return a.from < b.until && b.from < a.until; }

/// When the stretch began that is open now, or else when the next begins.
Time opens(const Window& window, Time now, const Zone& zone) {
  if (!window.contains(now, zone)) return window.next_change(now, zone);
  if (!window.recurs()) return window.from;
  Time opened = now - calendar_cycle;
  for (Time change = opened; change <= now; change = window.next_change(change, zone)) opened = change;
  return opened;
}

struct Moment {
  Time now;
  const Policy& policy;
  std::span<const Node> nodes;
  std::span<const Outage> outages;

  /// With the nodes that the policy has for it.
  [[nodiscard]] std::optional<Opening> as_placed(const Reservation& reservation) const {
    const Time from = opens(reservation.when, now, policy.zone);
    if (from == never) return std::nullopt;
    return Opening{{from, reservation.when.next_change(std::max(from, now), policy.zone)}, reservation.nodes};
  }

  /// Only maintenance is known ahead.
  [[nodiscard]] Names out_during(const Span& span) const {
    Names out;
    for (const Outage& outage : outages) {
      const bool is_known = outage.from <= now || outage.kind == OutageKind::maintenance;
      if (is_known && outage.until > now && overlap({outage.from, outage.until}, span))
        out.insert(outage.nodes.begin(), outage.nodes.end());
    }
    return out;
  }

  [[nodiscard]] bool needs_other_nodes(const Reservation& reservation, const Opening& opening) const {
    if (!reservation.gpus) return false;
    const Names out = out_during(opening.span);
    return std::ranges::any_of(opening.nodes, [&](const std::string& name) { return out.contains(name); });
  }

  /// From the same pool, and not those that `earlier` openings have taken as theirs.
  void replace_nodes(const Reservation& reservation, Opening& opening, std::span<const Opening> earlier) const {
    Names taken = out_during(opening.span);
    const auto first = std::ranges::find(nodes, opening.nodes.front(), &Node::name);
    std::erase_if(opening.nodes, [&](const std::string& name) { return taken.contains(name); });
    if (first == nodes.end()) return;
    for (const Reservation& other : policy.reservations) {
      if (shared_instant(reservation.when, other.when, policy.zone))
        taken.insert(other.nodes.begin(), other.nodes.end());
    }
    for (const Opening& other : earlier) {
      if (overlap(other.span, opening.span)) taken.insert(other.nodes.begin(), other.nodes.end());
    }
    const Names kept{opening.nodes.begin(), opening.nodes.end()};
    Gpus missing = *reservation.gpus;
    std::vector<const Node*> spare;
    for (const Node& node : nodes) {
      if (kept.contains(node.name)) {
        missing -= node.capacity.gpus;
      } else if (node.pool == first->pool && node.capacity.gpus > Gpus{} && !taken.contains(node.name) &&
                 may_use(policy, reservation.team, node)) {
        spare.push_back(&node);
      }
    }
    // One job can then span the old nodes and the new.
    std::vector<const Node*> alike = spare;
    std::erase_if(alike, [&](const Node* node) { return node->model != first->model; });
    Gpus of_alike;
    for (const Node* node : alike) of_alike += node->capacity.gpus;
    if (of_alike >= missing) spare = std::move(alike);
    for (const Node* node : nodes_to_reserve(spare, missing)) opening.nodes.push_back(node->name);
  }
};

}  // namespace

std::optional<Opening> opening_at(Time now, const Reservation& reservation, const Policy& policy,
                                  std::span<const Node> nodes, std::span<const Outage> outages) {
  const Moment moment{now, policy, nodes, outages};
  std::optional<Opening> opening = moment.as_placed(reservation);
  if (!opening || !moment.needs_other_nodes(reservation, *opening)) return opening;
  std::vector<Opening> earlier;
  for (const Reservation& other : policy.reservations) {
    if (other.name == reservation.name) break;
    std::optional<Opening> its = moment.as_placed(other);
    if (!its || !moment.needs_other_nodes(other, *its)) continue;
    moment.replace_nodes(other, *its, earlier);
    earlier.push_back(std::move(*its));
  }
  moment.replace_nodes(reservation, *opening, earlier);
  return opening;
}

Time next_change(std::span<const Outage> outages, Time after) {
  Time next = never;
  for (const Outage& outage : outages) {
    if (outage.until > after) next = std::min(next, outage.from > after ? outage.from : outage.until);
  }
  return next;
}

}  // namespace allot
