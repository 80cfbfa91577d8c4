#include "reports/bills/stretches.hpp"

#include <algorithm>

#include "model/openings.hpp"

namespace allot::billing {
namespace {

/// Only what has a price is looked at, since each change cuts every run that crosses it.
Time next_change_of_terms(const History& history, const Policy& policy, Time after) {
  const Prices& prices = *policy.prices;
  Time next = std::min(prices.next_change(after, policy.zone), history.clusters.next_change(after));
  if (!prices.unused_guarantee.empty()) next = std::min(next, policy.next_change(after));
  if (prices.reserved.empty()) return next;
  for (const Reservation& reservation : policy.reservations) {
    next = std::min(next, reservation.when.next_change(after, policy.zone));
  }
  return std::min(next, next_change(history.outages, after));
}

void find_reservations(Stretch& stretch, const std::vector<Outage>& outages) {
  const Time time = stretch.span.from;
  for (const Reservation& reservation : stretch.policy->reservations) {
    if (!reservation.when.contains(time, stretch.policy->zone)) continue;
    const Opening opening = opening_at(time, reservation, *stretch.policy, stretch.cluster->nodes, outages).value();
    for (const std::string& name : opening.nodes) {
      const Node* node = stretch.cluster->find(name);
      if (node != nullptr && stretch.rule(stretch.prices().reserved, {node->pool, node->model}) != nullptr) {
        stretch.reservations[node->name] = &reservation;
      }
    }
  }
  for (const Outage& outage : outages) {
    if (time < outage.from || time >= outage.until) continue;
    for (const std::string& name : outage.nodes) stretch.reservations.erase(name);
  }
}

}  // namespace

std::vector<Stretch> stretches_of(const History& history, std::span<const Month> months) {
  std::vector<Stretch> stretches;
  for (const Month& month : months) {
    const Time end = std::min(month.span.until, history.span.until);
    for (Time from = std::max(month.span.from, history.span.from); from < end;) {
      const Policy& policy = history.policies.at(from);
      Time until = std::min(end, history.policies.next_change(from));
      if (policy.prices) {
        until = std::min(until, next_change_of_terms(history, policy, from));
        stretches.push_back({{from, until}, &month, &policy, &history.clusters.at(from)});
        find_reservations(stretches.back(), history.outages);
      }
      from = until;
    }
  }
  return stretches;
}

}  // namespace allot::billing
