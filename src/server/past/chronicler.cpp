#include "server/past/chronicler.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "formats/policy_file.hpp"
#include "model/exceptions/amended_policy.hpp"
#include "model/reservations.hpp"
#include "server/job_names.hpp"
#include "server/scheduler.hpp"
#include "services/forecast.hpp"
#include "store/activity.hpp"
#include "store/annals.hpp"
#include "store/demand.hpp"
#include "store/encoding.hpp"

namespace allot::server {
namespace {

std::vector<Outage> outages_in(const Eras<Orders>& orders) {
  std::vector<Outage> outages;
  for (const auto& [from, then] : orders.all) {
    for (Outage outage : then.outages) {
      outage.until = std::min(outage.until, orders.next_change(from));
      const auto goes_on = [&, since = from](const Outage& earlier) {
        return earlier.until == since && earlier.kind == outage.kind && earlier.nodes == outage.nodes;
      };
      if (outage.until <= std::max(outage.from, from)) continue;
      if (const auto earlier = std::ranges::find_if(outages, goes_on);
          earlier != outages.end() && outage.from <= from) {
        earlier->until = outage.until;
      } else {
        outages.push_back(std::move(outage));
      }
    }
  }
  return outages;
}

Eras<Policy> policies_in(const Store& store, const Chronicle& chronicle, const Eras<Orders>& orders) {
  Eras<PolicyVersion> versions;
  for (PolicyVersion& version : store.policies()) versions.all.emplace_back(version.applied, std::move(version));

  Eras<Policy> policies;
  std::tuple<int, std::string, Time> last;
  Time time = chronicle.span.from;
  do {
    const PolicyVersion& version = versions.at(time);
    Orders given = orders.at(time);
    given.outages.clear();
    const Time turn = next_turn(given.exceptions, time);
    if (std::tuple terms{version.version, store::encode(given), turn}; terms != last) {
      last = std::move(terms);
      const Cluster& cluster = chronicle.clusters.at(time);
      Policy policy = place_reservations(with_orders(parse_policy(version.text, version.source), given, time), cluster);
      policies.all.emplace_back(time, AmendedPolicy{std::move(policy), cluster, time, given.exceptions}.in_force());
    }
    time = std::min({versions.next_change(time), orders.next_change(time), turn});
  } while (time <= chronicle.span.until);
  return policies;
}

/// Each sample stands until the next, but no longer than two slots.
DemandRecord demand_of(Store& store, const std::string& service) {
  DemandRecord record{.service = service};
  for (const DemandSample& sample : store::Demand{store.database()}.of(service)) {
    if (!record.stretches.empty()) {
      Time& until = record.stretches.back().span.until;
      until = std::min(until, sample.time);
    }
    record.stretches.push_back({.span = {sample.time, sample.time + 2 * demand_slot}, .demand = sample.demand});
  }
  return record;
}

void read_jobs(Store& store, Chronicle& chronicle) {
  const store::Activities activities{store.database()};
  for (JobRecord& record : store.jobs({.since = chronicle.span.from - Duration{1}})) {
    if (record.job.submitted > chronicle.span.until) continue;
    for (RunRecord& stored : store.runs_of(record.job.id)) {
      Run& run = stored.run;
      run.end = run.end.value_or(std::max(run.start, chronicle.known_until));
      const Activity activity = activities.of(run.id);
      chronicle.runs.emplace_back(std::move(run), activity);
    }
    PastJob job{.id = record.job.id, .label = label(record.job), .submitted = record.job.submitted};
    job.ready_since = record.job.is_ready() ? record.job.ready_since : never;
    job.request = std::move(record.job.request);
    // What it left unsaid was settled when it was admitted, whatever a later policy says.
    job.request.resumable = record.job.terms.resumable;
    job.request.checkpoints = record.job.terms.checkpoints;
    job.state = record.state;
    job.ended = record.ended;
    chronicle.jobs.push_back(std::move(job));
  }
  std::ranges::sort(chronicle.runs, {}, [](const PastRun& past) { return past.run.id; });
}

}  // namespace

Chronicle read_chronicle(Store& store, Span span, Time now) {
  span.until = std::min(span.until, now);
  span.from = std::min(span.from, span.until);
  Chronicle chronicle{.span = span, .known_until = now};
  read_jobs(store, chronicle);
  // A cluster's manager may have had jobs before allot was started.
  Time first = store.policies().front().applied;
  for (const PastRun& past : chronicle.runs) first = std::min(first, past.run.start);
  chronicle.span.from = std::clamp(first, span.from, span.until);

  const store::Annals annals{store.database()};
  for (auto& [from, nodes] : annals.nodes(chronicle.span)) {
    chronicle.clusters.all.emplace_back(from, Cluster{.nodes = std::move(nodes)});
  }
  if (chronicle.clusters.all.empty()) chronicle.clusters.all.emplace_back();
  Eras<Orders> orders{annals.orders(chronicle.span)};
  if (orders.all.empty()) orders.all.emplace_back();
  chronicle.outages = outages_in(orders);
  chronicle.policies = policies_in(store, chronicle, orders);

  std::set<std::string> services;
  for (const auto& era : chronicle.policies.all) {
    for (const Service& service : era.value.services) services.insert(service.name);
  }
  for (const std::string& service : services) chronicle.demand.push_back(demand_of(store, service));
  return chronicle;
}

}  // namespace allot::server
