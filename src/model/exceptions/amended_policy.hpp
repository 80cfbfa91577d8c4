// A policy with exceptions. Each is tried against the policy and those before it, so nothing is handed out twice, and
// one for which there is no room is left out. One that is over still counts for its time, as the accounts need.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/exceptions/obstacles.hpp"

namespace allot {

class AmendedPolicy {
 public:
  /// The policy's reservations must have their nodes.
  AmendedPolicy(Policy policy, Cluster cluster, Time now, std::span<const Exception> exceptions);

  /// For an engine. It holds until `next_turn`.
  [[nodiscard]] Policy in_force() const;
  /// Why each was left out that is not over, by its request, if it has one.
  [[nodiscard]] const std::map<std::int64_t, std::string>& left_out() const { return left_out_; }
  /// To one more.
  [[nodiscard]] Obstacle obstacle_to(Exception exception) const;

 private:
  [[nodiscard]] Obstacle obstacle_to_tier(const Exception& exception) const;
  [[nodiscard]] Obstacle obstacle_under(const Policy& policy, const Exception& exception) const;
  void add(const Exception& exception);

  Policy dated_;                    ///< With the exceptions that carry their own dates.
  std::vector<Exception> undated_;  ///< The others, and what `in_force` takes back for reservations.
  /// With all those for budgets, if there are any. Hours are gone once they are spent, so two exceptions of one period
  /// compete even if their times differ.
  std::optional<Policy> budgeted_;
  Cluster cluster_;
  std::vector<PoolSize> pools_;
  Time now_;
  std::map<std::int64_t, std::string> left_out_;
};

/// When one of them next begins or ends, or `never`.
Time next_turn(std::span<const Exception> exceptions, Time after);

}  // namespace allot
