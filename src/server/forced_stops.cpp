#include "server/forced_stops.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/notices/loss_words.hpp"
#include "server/views.hpp"

namespace allot::server {
namespace {

/// A run holds only the time from which it is forced, so the causes are kept here.
const std::string forced_document = "forced_stops";

/// The run, the cause and when it is due, as they are stored.
using ForcedStop = std::tuple<std::int64_t, std::string, std::int64_t>;
using ForcedStops = std::set<ForcedStop>;

ForcedStop as_forced(const WorkAtStake& stake) {
  return {number(stake.run), std::string{name_of(stake.cause)}, stake.due.time_since_epoch().count()};
}

/// All times that have come are alike.
ForcedStop as_of(Time now, ForcedStop stop) {
  std::get<2>(stop) = std::max(std::get<2>(stop), now.time_since_epoch().count());
  return stop;
}

ForcedStops stored_force(const Store& store) {
  return Json::parse(store.document(forced_document).value_or("[]")).get<ForcedStops>();
}

ForcedStops still_wanted(Scheduler& scheduler, ForcedStops forced) {
  if (forced.empty()) return forced;
  const Time now = scheduler.now();
  ForcedStops wanted;
  for (const WorkAtStake& stake : scheduler.engine().work_at_stake(now)) wanted.insert(as_of(now, as_forced(stake)));
  std::erase_if(forced, [&](const ForcedStop& stop) { return !wanted.contains(as_of(now, stop)); });
  return forced;
}

void put_in_force(Scheduler& scheduler, const ForcedStops& forced) {
  std::map<RunId, Time> earliest;
  for (const auto& [run, cause, due] : forced) {
    Time& from = earliest.try_emplace(RunId{run}, never).first->second;
    from = std::min(from, Time{Duration{due}});
  }
  for (const Run& run : scheduler.store().open_runs()) {
    const std::optional<Time> from = earliest.contains(run.id) ? std::optional{earliest.at(run.id)} : std::nullopt;
    if (from != run.forced_from) scheduler.store().put(scheduler.engine().force(run.id, from, scheduler.now()));
  }
  scheduler.store().put_document(forced_document, Json(forced).dump());
}

}  // namespace

Consent read_consent(const Fields& body) { return {.dry_run = body.is_set("dry_run"), .force = body.is_set("force")}; }

Stakes stakes_added(const Engine& without, const Engine& with, Time now) {
  std::multiset<ForcedStop> standing;
  for (const WorkAtStake& stake : without.work_at_stake(now)) standing.insert(as_forced(stake));
  std::map<RunId, WorkAtStake> first;
  for (const WorkAtStake& stake : with.work_at_stake(now)) {
    if (standing.extract(as_forced(stake))) continue;
    if (!first.contains(stake.run) || stake.due < first.at(stake.run).due) first[stake.run] = stake;
  }
  Stakes added;
  for (const auto& [run, stake] : first) added.push_back(stake);
  return added;
}

void force_stops(Scheduler& scheduler, const Stakes& stakes) {
  if (stakes.empty()) return;
  ForcedStops forced = stored_force(scheduler.store());
  for (const WorkAtStake& stake : stakes) forced.insert(as_forced(stake));
  put_in_force(scheduler, forced);
}

void withdraw_lapsed_force(Scheduler& scheduler) {
  const ForcedStops forced = stored_force(scheduler.store());
  if (const ForcedStops wanted = still_wanted(scheduler, forced); wanted != forced) put_in_force(scheduler, wanted);
}

bool has_lapsed_force(Scheduler& scheduler) {
  const ForcedStops forced = stored_force(scheduler.store());
  return still_wanted(scheduler, forced) != forced;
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
