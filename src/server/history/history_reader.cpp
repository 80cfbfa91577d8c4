#include "server/history/history_reader.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "formats/policy/policy_file.hpp"
#include "model/exceptions/amended_policy.hpp"
#include "server/core/scheduler.hpp"
#include "server/jobs/job_names.hpp"
#include "services/forecast.hpp"
#include "store/activity.hpp"
#include "store/cluster_history.hpp"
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

Eras<Policy> policies_in(const Store& store, const History& history, const Eras<Orders>& orders) {
  Eras<PolicyVersion> versions;
  for (PolicyVersion& version : store.policies()) versions.all.emplace_back(version.applied, std::move(version));

  Eras<Policy> policies;
  std::tuple<int, std::string, Time> last;
  Time time = history.span.from;
  do {
    const PolicyVersion& version = versions.at(time);
    Orders given = orders.at(time);
    given.outages.clear();
    const Time turn = next_turn(given.exceptions, time);
    if (std::tuple terms{version.version, store::encode(given), turn}; terms != last) {
      last = std::move(terms);
      Policy policy = parse_policy(version.text, version.source);
      policies.all.emplace_back(time,
                                with_exceptions(std::move(policy), history.clusters.at(time), given, time).in_force());
    }
    time = std::min({versions.next_change(time), orders.next_change(time), turn});
  } while (time <= history.span.until);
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

void read_jobs(Store& store, History& history) {
  const store::Activities activities{store.database()};
  for (JobRecord& record : store.jobs({.since = history.span.from - Duration{1}})) {
    if (record.job.submitted > history.span.until) continue;
    for (RunRecord& stored : store.runs_of(record.job.id)) {
      Run& run = stored.run;
      run.end = run.end.value_or(std::max(run.start, history.known_until));
      const Activity activity = activities.of(run.id);
      history.runs.emplace_back(std::move(run), activity);
    }
    HistoryJob job{.id = record.job.id, .label = label(record.job), .submitted = record.job.submitted};
    job.ready_since = record.job.is_ready() ? record.job.ready_since : never;
    job.request = std::move(record.job.request);
    // What it left unsaid was settled when it was admitted, whatever a later policy says.
    job.request.resumable = record.job.terms.resumable;
    job.request.checkpoints = record.job.terms.checkpoints;
    job.state = record.state;
    job.ended = record.ended;
    history.jobs.push_back(std::move(job));
  }
  std::ranges::sort(history.runs, {}, [](const HistoryRun& past) { return past.run.id; });
}

}  // namespace

History read_history(Store& store, Span span, Time now) {
  span.until = std::min(span.until, now);
  span.from = std::min(span.from, span.until);
  History history{.span = span, .known_until = now};
  read_jobs(store, history);
  // A cluster's manager may have had jobs before allot was started.
  Time first = store.policies().front().applied;
  for (const HistoryRun& past : history.runs) first = std::min(first, past.run.start);
  history.span.from = std::clamp(first, span.from, span.until);

  const store::ClusterHistory cluster_history{store.database()};
  for (auto& [from, nodes] : cluster_history.nodes(history.span)) {
    history.clusters.all.emplace_back(from, Cluster{.nodes = std::move(nodes)});
  }
  if (history.clusters.all.empty()) history.clusters.all.emplace_back();
  Eras<Orders> orders{cluster_history.orders(history.span)};
  if (orders.all.empty()) orders.all.emplace_back();
  history.outages = outages_in(orders);
  history.policies = policies_in(store, history, orders);

  std::set<std::string> services;
  for (const auto& era : history.policies.all) {
    for (const Service& service : era.value.services) services.insert(service.name);
  }
  for (const std::string& service : services) history.demand.push_back(demand_of(store, service));
  return history;
}

}  // namespace allot::server
