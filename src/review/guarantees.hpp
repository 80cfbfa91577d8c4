// Moves guarantees about in one pool of a policy, and keeps each parent's at least the sum of its children's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/policy.hpp"

namespace allot::review {

class Guarantees {
 public:
  /// Calendars are read as of `time`.
  Guarantees(Policy policy, PoolSize pool, bool names_its_pool, Time time);

  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] Gpus of(const std::string& team) const { return policy_.guarantee(*policy_.find(team), pool_, time_); }

  /// Not if its guarantee or an ancestor's follows a calendar, which somebody chose with more in mind than usage.
  [[nodiscard]] bool may_change(const std::string& team) const;
  /// Of its own guarantee, what its children's leave.
  [[nodiscard]] Gpus unassigned(const Team& team) const;
  /// What the pool and the team's ancestors have promised to nobody below them.
  [[nodiscard]] Gpus free_for(const std::string& team) const;
  /// What its limit and its ancestors' leave above its guarantee.
  [[nodiscard]] Gpus headroom(const std::string& team) const;

  /// Its ancestors give up as much, unless they are those of `receiver` too.
  void lower(const std::string& team, Gpus gpus, const std::string& receiver);
  /// Its ancestors get as much as they then lack.
  void raise(const std::string& team, Gpus gpus);

 private:
  [[nodiscard]] Gpus promised(const std::vector<Team>& teams) const;
  [[nodiscard]] bool has_rule(const Team& team) const {
    return policy_.amount(team.guarantee, pool_, time_).has_value();
  }
  [[nodiscard]] bool applies(const AmountRule& rule) const { return rule.pool.empty() || rule.pool == pool_.name; }
  void set(const std::string& team, Gpus gpus);

  Policy policy_;
  PoolSize pool_;
  bool names_its_pool_;
  Time time_;
  std::vector<Time> occasions_;  ///< Between them, they show every case of the calendars.
};

/// Which must exist.
Team& team_to_edit(Policy& policy, std::string_view path);

}  // namespace allot::review
