#include "server/notifications/delay_watch.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "server/api/views.hpp"
#include "server/core/scheduler.hpp"
#include "server/jobs/job_events.hpp"

namespace allot::server {
namespace {

/// What waits, and what has been announced. It is stored with the events, so that a restart repeats none.
const std::string delays_document = "delays_announced";

struct Delays {
  std::set<JobId> guarantees;
  /// By the run and the cause that wants it gone: since when, in milliseconds, and whether that has been announced.
  /// A limit's due time does not tell, since that is the end of the run's minimum, however long before the limit.
  std::map<std::pair<RunId, std::string>, std::pair<std::int64_t, bool>> orders;
  std::vector<Event> news;
};

void look_at_guarantees(Scheduler& scheduler, Time since, Delays& delays) {
  const Engine& engine = scheduler.engine();
  std::erase_if(delays.guarantees,
                [&](JobId job) { return engine.find(job) == nullptr || engine.run_of(job) != nullptr; });
  for (const LateGuarantee& late : engine.late_guarantees()) {
    if (late.since > since || !delays.guarantees.insert(late.job).second) continue;
    delays.news.push_back(late_guarantee_event(*engine.find(late.job), late, phrasing_for(scheduler)));
  }
}

/// When the first of the windows closes that are open on the run's nodes, and that want it gone.
Time window_closes(const Engine& engine, const Run& run, Time now) {
  Time first = never;
  for (const Outage& outage : engine.cluster().outages) {
    if (outage.from <= now && now < outage.until && run.is_on_any(outage.nodes)) first = std::min(first, outage.until);
  }
  const Policy& policy = engine.policy();
  for (const Reservation& held : policy.reservations) {
    if (is_under(run.team, held.team) || !run.is_on_any(held.nodes) || !held.when.contains(now, policy.zone)) continue;
    first = std::min(first, held.when.next_change(now, policy.zone));
  }
  return first;
}

void look_at_orders(Scheduler& scheduler, Time since, Delays& delays) {
  const Engine& engine = scheduler.engine();
  const Time now = scheduler.now();
  const auto known = std::exchange(delays.orders, {});
  for (WorkAtStake stake : engine.work_at_stake(now)) {
    if (stake.due > now) continue;
    const std::pair order{stake.run, std::string{name_of(stake.cause)}};
    const Time first_due = stake.cause == Outcome::limit ? now : stake.due;
    const auto fresh = std::pair{first_due.time_since_epoch().count(), false};
    auto& [due, is_announced] =
        delays.orders.emplace(order, known.contains(order) ? known.at(order) : fresh).first->second;
    stake.due = Time{Duration{due}};
    // A short window would be over, with nobody told, before it had waited for long.
    const bool is_late = stake.due <= since || window_closes(engine, *engine.run_of(stake.job), now) - stake.due <=
                                                   now - since + engine.find(stake.job)->terms.grace;
    if (stake.is_protected && is_late && !std::exchange(is_announced, true)) {
      delays.news.push_back(late_order_event(*engine.find(stake.job), stake, now));
    }
  }
}

}  // namespace

void DelayWatch::tend() {
  using namespace std::chrono_literals;
  const Time now = scheduler_.now();
  if (now < next_look_ || scheduler_.observe_mode() != nullptr) return;
  const Duration patience = scheduler_.policy().contract.max_min_runtime;
  next_look_ = now + std::clamp<Duration>(patience / 100, 1s, 10s);
  scheduler_.withdraw_lapsed_force();

  const Json before = Json::parse(scheduler_.store().document(delays_document).value_or("[[], []]"));
  Delays delays;
  before.at(0).get_to(delays.guarantees);
  before.at(1).get_to(delays.orders);
  look_at_guarantees(scheduler_, now - patience, delays);
  look_at_orders(scheduler_, now - patience, delays);
  const Json after = Json::array({delays.guarantees, delays.orders});
  if (after == before) return;
  scheduler_.together([&] {
    for (const Event& event : delays.news) scheduler_.announce(event);
    scheduler_.store().put_document(delays_document, after.dump());
  });
}

}  // namespace allot::server
