#include "engine/plan/active_plan.hpp"

#include <algorithm>
#include <utility>

namespace allot::engine {
namespace {

ActivePlan::Bounds bounds_of(const Layout& layout, const Kept& kept) {
  ActivePlan::Bounds bounds{.leave_free = kept.gpus};
  for (const std::string& name : kept.nodes) {
    if (const std::optional<NodeIndex> node = layout.find_node(name)) bounds.avoid.push_back(*node);
  }
  return bounds;
}

}  // namespace

ActivePlan::ActivePlan(const Layout& layout, const Planning& planning, PoolPlan plan, Time now)
    : made{now},
      expires{now + std::max(planning.step, shortest_run)},
      horizon{now + planning.horizon},
      others{bounds_of(layout, plan.kept)},
      yielding{plan.yielding.begin(), plan.yielding.end()},
      failure{std::move(plan.failure)} {
  std::set<JobId> named;
  for (const PlannedStart& start : plan.starts) {
    if (named.insert(start.job).second) starts.push_back({start.job, start.start, bounds_of(layout, start.kept)});
  }
}

const ActivePlan::Start* ActivePlan::find(JobId job) const {
  const auto found = std::ranges::find(starts, job, &Start::job);
  return found == starts.end() ? nullptr : &*found;
}

Thousandths value_of(const Layout& layout, TeamIndex team, Tier tier) {
  constexpr int most_doublings = 10;
  if (tier == Tier::best_effort) return 0;
  return layout[team].team->value * (Thousandths{1} << std::min(static_cast<int>(tier), most_doublings));
}

}  // namespace allot::engine
