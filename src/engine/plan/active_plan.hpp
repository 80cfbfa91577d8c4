// The last plan for a pool, in the engine's own terms. It is never stored.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/plan/pool_plan.hpp"
#include "engine/state/layout.hpp"

namespace allot::engine {

struct ActivePlan {
  struct Bounds {
    std::vector<NodeIndex> avoid;
    Gpus leave_free;
  };
  struct Start {
    JobId job{};
    std::optional<Time> start;
    Bounds bounds;
  };

  /// Names that mean nothing here are left out, and so is a job that is named again.
  ActivePlan(const Layout& layout, const Planning& planning, PoolPlan plan, Time now);

  [[nodiscard]] const Start* find(JobId job) const;
  [[nodiscard]] bool is_due(const Start& start) const { return start.start && *start.start <= made; }

  Time made;
  Time expires;  ///< Only its first step is committed.
  Time horizon;
  std::vector<Start> starts;
  Bounds others;
  std::set<RunId> yielding;
  std::string failure;
};

/// What a GPU-hour is worth to a plan: the team's value, doubled for each tier above normal. Best-effort time is worth
/// nothing. Nothing that a user chooses comes into it, but for a tier that the policy has granted.
Thousandths value_of(const Layout& layout, TeamIndex team, Tier tier);

}  // namespace allot::engine
