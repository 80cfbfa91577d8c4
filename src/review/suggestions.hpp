// What the evidence speaks for, before any replay has checked it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "review/evidence.hpp"

namespace allot::review {

struct Suggestion {
  Policy policy;
  std::vector<std::string> evidence;  ///< In words.
};

class Suggester {
 public:
  /// All must outlive it.
  Suggester(const Trial& trial, std::span<const Evidence> evidence, const Cluster& cluster)
      : trial_{trial}, evidence_{evidence}, cluster_{cluster} {}

  /// Those whose jobs were delayed, the most in all first.
  [[nodiscard]] std::vector<const Evidence*> delayed_teams() const;

  /// For a leaf that needs more than its guarantee: out of what nobody is promised, and then what others do not need.
  /// With a `divisor` of 2 it is half the step. The target is the larger of its need and what it usually wanted while
  /// it waited.
  [[nodiscard]] std::optional<Suggestion> more_guarantee(const Policy& policy, const Evidence& team, int divisor) const;

  /// For a team that gets less than its fair share, or waits for GPUs beyond its guarantee and longer than its
  /// siblings.
  [[nodiscard]] std::optional<Suggestion> more_share(const Policy& policy, const Evidence& team) const;

 private:
  [[nodiscard]] Gpus unit(const std::string& pool) const;
  [[nodiscard]] std::string name(const Evidence& team) const;
  [[nodiscard]] std::string want_in_words(const Evidence& team) const;

  const Trial& trial_;
  std::span<const Evidence> evidence_;
  const Cluster& cluster_;
};

}  // namespace allot::review
