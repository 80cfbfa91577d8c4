#include "server/policy/forced_stops.hpp"

#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/api/views.hpp"
#include "server/notifications/loss_words.hpp"
#include "server/policy/run_trial.hpp"

namespace allot::server {

Stakes stakes_under(Scheduler& scheduler, Policy policy, const Orders& orders) {
  const Cluster& cluster = scheduler.engine().cluster();
  policy = with_exceptions(std::move(policy), cluster, orders, scheduler.now()).in_force();
  return engine_of_runs(scheduler, scheduler.engine().runs(), std::move(policy), cluster)
      .work_at_stake(scheduler.now());
}

Stakes stakes_added(const Stakes& without, const Stakes& with) {
  std::multiset<std::tuple<RunId, Outcome, Time>> standing;
  for (const WorkAtStake& stake : without) standing.emplace(stake.run, stake.cause, stake.due);
  std::map<RunId, WorkAtStake> first;
  for (const WorkAtStake& stake : with) {
    if (standing.extract({stake.run, stake.cause, stake.due})) continue;
    if (!first.contains(stake.run) || stake.due < first.at(stake.run).due) first[stake.run] = stake;
  }
  Stakes added;
  for (const auto& [run, stake] : first) added.push_back(stake);
  return added;
}

std::string stakes_in_words(Scheduler& scheduler, const Stakes& stakes) {
  const Phrasing phrasing = phrasing_for(scheduler);
  std::vector<std::string> jobs;
  for (const WorkAtStake& stake : stakes) {
    jobs.push_back(fmt::format("job {} ({})", phrasing.job_name(stake.job), work_in_words(stake.loss)));
  }
  return fmt::to_string(fmt::join(jobs, ", "));
}

std::string force_in_words(Scheduler& scheduler, const Stakes& stakes, const Consent& consent) {
  if (!consent.force || stakes.empty()) return "";
  return ", by force, at the cost of the unsaved work of " + stakes_in_words(scheduler, stakes);
}

}  // namespace allot::server
