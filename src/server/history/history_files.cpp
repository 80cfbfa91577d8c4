#include "server/history/history_files.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/replay_files.hpp"
#include "server/api/views.hpp"
#include "server/history/history_reader.hpp"
#include "server/history/history_trace.hpp"
#include "server/history/pruning_mark.hpp"
#include "store/cluster_history.hpp"

namespace allot::server {
namespace {

std::set<std::string> node_names(const std::vector<Node>& nodes) {
  std::set<std::string> names;
  for (const Node& node : nodes) names.insert(node.name);
  return names;
}

/// A node has failed for as long as it was not there.
Cluster cluster_of(const History& history, const Cluster& present, std::vector<std::string>& notes) {
  Cluster cluster{.nodes = present.nodes, .outages = history.outages, .levels = present.levels};
  const std::set<std::string> today = node_names(present.nodes);
  std::set<std::string> gone;
  for (const auto& era : history.clusters.all) {
    const std::set<std::string> then = node_names(era.value.nodes);
    if (then.empty()) continue;
    const bool is_first = &era == &history.clusters.all.front();
    Outage absence{.kind = OutageKind::failure,
                   .from = is_first ? history.span.from : era.from,
                   .until = history.clusters.next_change(era.from)};
    if (absence.until == never) absence.until = history.span.until;
    std::ranges::set_difference(today, then, std::back_inserter(absence.nodes));
    std::ranges::set_difference(then, today, std::inserter(gone, gone.end()));
    cluster.outages.push_back(std::move(absence));
  }
  for (Outage& outage : cluster.outages) {
    std::erase_if(outage.nodes, [&](const std::string& name) { return !today.contains(name); });
  }
  std::erase_if(cluster.outages, [&](const Outage& outage) {
    return outage.nodes.empty() || outage.until <= std::max(outage.from, history.span.from);
  });
  if (!gone.empty()) notes.push_back(counted(std::ssize(gone), "node") + " no longer in the cluster: left out");
  return cluster;
}

void note_other_rules(Store& store, const Span& span, std::vector<std::string>& notes) {
  const std::vector<PolicyVersion> versions = store.policies();
  if (versions.size() > 1 && versions.back().applied > span.from) {
    notes.push_back(fmt::format("the policy is version {} throughout, though others were in force before it",
                                versions.back().version));
  }
  const auto has_orders = [](const auto& era) {
    return !era.value.reservations.empty() || !era.value.top_ups.empty() || !era.value.exceptions.empty();
  };
  if (std::ranges::any_of(store::ClusterHistory{store.database()}.orders(span), has_orders)) {
    notes.emplace_back("reservations, top-ups and exceptions that are not in the policy are left out");
  }
}

std::set<JobId> jobs_on_hold(const Store& store) {
  std::set<JobId> held;
  for (const JobRecord& record : store.jobs({.states = {JobState::waiting}})) {
    if (!record.job.is_ready()) held.insert(record.job.id);
  }
  return held;
}

}  // namespace

Json history_files(Store& store, const Cluster& present, const Span& span, Time now) {
  History history = read_history(store, span, now);
  const PolicyVersion version = store.policy_in_force().value();
  const Policy policy = parse_policy(version.text, version.source);
  std::erase_if(history.demand, [&](const DemandRecord& record) {
    return std::ranges::count(policy.services, record.service, &Service::name) == 0;
  });

  HistoryTrace trace = trace_of(history, policy, jobs_on_hold(store));
  const Cluster cluster = cluster_of(history, present, trace.notes);
  note_other_rules(store, history.span, trace.notes);
  std::ranges::move(notes_on_pruning(store, history), std::back_inserter(trace.notes));
  return {{"from", view(history.span.from)},
          {"until", view(history.span.until)},
          {"cluster", format_cluster(cluster)},
          {"policy", version.text},
          {"jobs", format_jobs(trace.jobs, trace.real_runs)},
          {"demand", view(format_demand(history.demand, history.span))},
          {"notes", trace.notes}};
}

}  // namespace allot::server
