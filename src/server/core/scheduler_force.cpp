// The Scheduler's record of the stops that an administrator has forced on protected runs.

#include <algorithm>
#include <map>

#include "server/api/fields.hpp"
#include "server/core/scheduler.hpp"

namespace allot::server {
namespace {

/// A run holds only the time from which it is forced, so the causes are kept here.
const std::string forced_document = "forced_stops";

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

}  // namespace

void Scheduler::force_stops(const Stakes& stakes) {
  if (stakes.empty()) return;
  ForcedStops forced = stored_force(store_);
  for (const WorkAtStake& stake : stakes) forced.insert(as_forced(stake));
  change([&] { record_force(forced); });
}

void Scheduler::withdraw_lapsed_force() {
  ForcedStops forced = stored_force(store_);
  if (forced.empty()) return;
  ForcedStops wanted;
  for (const WorkAtStake& stake : engine().work_at_stake(now())) wanted.insert(as_of(now(), as_forced(stake)));
  const auto has_lapsed = [&](const ForcedStop& one) { return !wanted.contains(as_of(now(), one)); };
  if (std::erase_if(forced, has_lapsed) > 0) change([&] { record_force(forced); });
}

void Scheduler::record_force(const ForcedStops& forced) {
  std::map<RunId, Time> earliest;
  for (const auto& [run, cause, due] : forced) {
    Time& from = earliest.try_emplace(RunId{run}, never).first->second;
    from = std::min(from, Time{Duration{due}});
  }
  std::map<RunId, std::optional<Time>> changed;
  for (const Run* run : engine().runs()) {
    const std::optional<Time> from = earliest.contains(run->id) ? std::optional{earliest.at(run->id)} : std::nullopt;
    if (from != run->forced_from) changed[run->id] = from;
  }
  for (const auto& [run, from] : changed) store_.put(mutable_engine().force(run, from, now()));
  store_.put_document(forced_document, Json(forced).dump());
}

}  // namespace allot::server
