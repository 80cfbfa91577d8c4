#include "engine/shortcuts/dead_ends.hpp"

#include <algorithm>

#include "engine/preemption/large_jobs.hpp"
#include "engine/preemption/rules.hpp"

namespace allot::engine {

DeadEnds::Search DeadEnds::search_of(const State& state, const Candidate& job) {
  const auto bounds_users = [&](TeamIndex team) { return !state.layout()[team].team->per_user.limit.empty(); };
  const bool user_matters = std::ranges::any_of(state.layout()[job.entry->team].lineage, bounds_users);
  const bool is_hurried = job.guaranteed_levels > 0 || job.tier > Tier::normal || job.express;
  Search search{.account = user_matters ? job.owner->index : job.owner->path.back(),
                .demand = job.entry->demand(),
                .tier = job.tier,
                .express = job.express,
                .may_outwait = may_outwait(state, job),
                .queued_since = is_hurried ? job.entry->queued_since : never,
                .itself = job.entry->backfilled || job.had_earmark || job.entry->owners.size() > 1
                              ? std::optional{job.entry->id()}
                              : std::nullopt};
  const bool may_earmark = state.is_earmark_vacant(job.pool()) || job.guaranteed_levels > 0;
  for (const Holding& holding : state.ledger()[job.owner->path.back()].holdings) {
    if (!may_have_overtaken(holding, job) || (holding.minimum_ends > state.now() && !may_earmark)) continue;
    if (overtook(state[holding.run], job)) search.overtaken_by.push_back(holding.run);
  }
  return search;
}

}  // namespace allot::engine
