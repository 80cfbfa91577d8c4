#include "backends/slurm/partition_choice.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "os/accounts.hpp"

namespace allot::slurm {
namespace {

bool lists_any(const Words& list, const Words& names) { return std::ranges::find_first_of(list, names) != list.end(); }

bool is_barred(const Words& names, const Words& allowed, const Words& denied) {
  return !names.empty() && (allowed.empty() ? lists_any(denied, names) : !lists_any(allowed, names));
}

bool is_outside(const std::string& user, const Words& groups) {
  const auto has_user = [&](const std::string& group) { return os::is_in_group(user, group); };
  return !groups.empty() && user != "root" && os::account_named(user) && std::ranges::none_of(groups, has_user);
}

/// The setting that keeps the job out, or nothing. Slurm has checked the groups of a job that it has accepted for one
/// partition alone.
std::string bar_to(const Consumer& job, std::int64_t nodes, const PartitionRules& rules, const Limits& limits,
                   bool checks_groups) {
  const auto holds = [&](std::string_view flag) { return !limits.may_have_flag(job.qos, flag); };
  if (rules.needs_reservation) return "ReqResv=YES";
  if (checks_groups && rules.is_for_root && job.user != "root") return "RootOnly=YES";
  if (checks_groups && is_outside(job.user, rules.groups))
    return fmt::format("AllowGroups={}", fmt::join(rules.groups, ","));
  if (is_barred(limits.lineage_of(job.account), rules.accounts, rules.denied_accounts)) return "list of accounts";
  if (!job.qos.empty() && is_barred({job.qos}, rules.qoses, rules.denied_qoses)) return "list of QOSs";
  if (rules.max_time && job.time > rules.max_time && holds("PartitionTimeLimit")) {
    return "MaxTime of " + to_string(*rules.max_time);
  }
  if (rules.max_nodes && nodes > *rules.max_nodes && holds("PartitionMaxNodes"))
    return fmt::format("MaxNodes={}", *rules.max_nodes);
  if (nodes < rules.min_nodes && holds("PartitionMinNodes")) return fmt::format("MinNodes={}", rules.min_nodes);
  return "";
}

/// A job lies in one partition, and the engine would take its nodes from all of a pool's.
void keep_largest_of_each_pool(Words& open, const Partitions& partitions) {
  std::map<std::string, std::string> largest;
  for (const std::string& name : open) {
    const Partition& partition = partitions.at(name);
    std::string& known = largest.try_emplace(partition.pool, name).first->second;
    if (partition.nodes.size() > partitions.at(known).nodes.size()) known = name;
  }
  std::erase_if(open, [&](const std::string& name) {
    const Partition& partition = partitions.at(name);
    return partition.nodes != partitions.at(largest.at(partition.pool)).nodes;
  });
}

PartitionChoice choose(const Words& names, const Consumer& job, std::int64_t nodes, const Site& site,
                       const Partitions& partitions, bool checks_groups) {
  PartitionChoice choice;
  for (const std::string& name : names) {
    const auto partition = partitions.find(name);
    if (partition == partitions.end() || !partition->second.is_up) continue;
    const std::string bar = bar_to(job, nodes, site.partition(name), site.limits, checks_groups);
    if (bar.empty()) choice.open.push_back(name);
    if (!bar.empty() && choice.waits_for.empty()) {
      choice.waits_for = fmt::format("Slurm's partition {} to allow it, which its {} does not", name, bar);
    }
  }
  if (choice.waits_for.empty())
    choice.waits_for = fmt::format("Slurm's partition {} to be up", fmt::join(names, " or "));
  if (!choice.open.empty()) choice.waits_for.clear();
  if (nodes > 1) keep_largest_of_each_pool(choice.open, partitions);
  return choice;
}

}  // namespace

PartitionChoice choose_among(const Words& named, const Consumer& job, std::int64_t nodes, const Site& site,
                             const Partitions& partitions) {
  return choose(named, job, nodes, site, partitions, named.size() > 1);
}

PartitionChoice choose_for_own(Consumer job, std::int64_t nodes, const Site& site, const Partitions& partitions) {
  Words names;
  for (const auto& [name, partition] : partitions) names.push_back(name);
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    const PartitionRules& rules = site.partition(name);
    const Duration time = time_for_own(job, name, site, partitions).value_or(Duration::max());
    return std::tuple{-time, rules.gives_whole_nodes, rules.is_hidden, !rules.is_default};
  });
  job.time.reset();
  return choose(names, job, nodes, site, partitions, true);
}

std::optional<Duration> time_for_own(Consumer job, const std::string& partition, const Site& site,
                                     const Partitions& partitions) {
  site.enter(job, partition);
  for (const std::optional<Duration>& longest : {partitions.at(partition).max_time, site.limits.longest_time(job)}) {
    if (longest) job.time = std::min(job.time.value_or(*longest), *longest);
  }
  return job.time;
}

}  // namespace allot::slurm
