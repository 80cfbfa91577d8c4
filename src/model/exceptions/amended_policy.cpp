#include "model/exceptions/amended_policy.hpp"

#include <algorithm>
#include <utility>

#include "model/exceptions/transfer.hpp"

namespace allot {

AmendedPolicy::AmendedPolicy(Policy policy, const Cluster& cluster, Time now, std::span<const Exception> exceptions)
    : dated_{std::move(policy)}, cluster_{&cluster}, now_{now} {
  for (const Exception& exception : exceptions) {
    const bool is_over = exception.when.until <= now;
    if (is_over && !is_dated(exception.kind)) continue;
    if (Obstacle obstacle = obstacle_to(exception)) {
      if (!is_over && exception.request != 0) left_out_.emplace(exception.request, *std::move(obstacle));
    } else if (is_dated(exception.kind)) {
      transfer(dated_, exception, cluster);
    } else {
      undated_.push_back(exception);
    }
  }
}

Obstacle AmendedPolicy::obstacle_to(Exception exception) const {
  if (exception.kind == Extra::budget) {
    // Hours are gone once they are spent, so two exceptions of one period compete even if their times differ.
    Policy policy = dated_;
    for (const Exception& other : undated_) {
      if (other.kind == Extra::budget) transfer(policy, other, *cluster_);
    }
    return obstacle_to_giving(policy, *cluster_, exception);
  }
  Span& rest = exception.when;
  if (now_ < rest.until) rest.from = std::max(rest.from, now_);
  if (is_dated(exception.kind)) return obstacle_to_giving(dated_, *cluster_, exception);
  for (Time time = rest.from; time < rest.until; time = next_turn(undated_, time)) {
    if (Obstacle obstacle = obstacle_to_giving(at(time), *cluster_, exception)) return obstacle;
  }
  return std::nullopt;
}

Policy AmendedPolicy::at(Time time) const {
  Policy policy = dated_;
  for (const Exception& exception : undated_) {
    if (lies_in(exception.when, time)) transfer(policy, exception, *cluster_);
  }
  return policy;
}

Time next_turn(std::span<const Exception> exceptions, Time after) {
  Time next = never;
  for (const Exception& exception : exceptions) {
    for (const Time turn : {exception.when.from, exception.when.until}) {
      if (turn > after) next = std::min(next, turn);
    }
  }
  return next;
}

}  // namespace allot
