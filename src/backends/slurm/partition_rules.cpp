#include "backends/slurm/partition_rules.hpp"

#include <fmt/core.h>

#include "backends/slurm/records.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {
namespace {

Bytes mebibytes(std::optional<std::int64_t> count) { return count.value_or(0) << 20; }

JobDefaults defaults_in(const Record& record, JobDefaults defaults) {
  // "JobDefaults=DefCpuPerGPU=8,DefMemPerGPU=60000"
  defaults.cpus_per_gpu = record.number("DefCpuPerGPU").value_or(defaults.cpus_per_gpu);
  if (const Bytes memory = mebibytes(record.number("DefMemPerGPU"))) defaults.memory_per_gpu = memory;
  if (const Bytes memory = mebibytes(record.number("MaxMemPerNode"))) defaults.most_memory_per_node = memory;
  if (record.number("DefMemPerCPU") || record.number("DefMemPerNode")) {
    defaults.memory_per_cpu = mebibytes(record.number("DefMemPerCPU"));
    defaults.memory_per_node = mebibytes(record.number("DefMemPerNode"));
  }
  return defaults;
}

JobDefaults defaults_of(const Settings& settings) {
  std::string line;
  for (const char* key : {"JobDefaults", "DefMemPerCPU", "DefMemPerNode", "MaxMemPerNode"}) {
    line += fmt::format("{}={} ", key, settings[key]);
  }
  return defaults_in(Record{line}, {});
}

Words allowed(const Record& record, std::string_view key) { return record[key] == "ALL" ? Words{} : record.list(key); }

}  // namespace

std::map<std::string, PartitionRules> read_partitions(std::string_view output, const Settings& settings) {
  const JobDefaults clusters = defaults_of(settings);
  std::map<std::string, PartitionRules> partitions;
  for (const Record& record : records_in(output, "PartitionName")) {
    // 26.05 has the field Exclusive for the last two.
    partitions[std::string{record["PartitionName"]}] = {
        .is_default = record["Default"] == "YES",
        .is_hidden = record["Hidden"] == "YES",
        .is_for_root = record["RootOnly"] == "YES",
        .needs_reservation = record["ReqResv"] == "YES",
        .gives_whole_nodes =
            record["OverSubscribe"] == "EXCLUSIVE" || record["Exclusive"] == "NODE" || record["Exclusive"] == "TOPO",
        .keeps_users_apart = record["ExclusiveUser"] == "YES" || record["Exclusive"] == "USER",
        .groups = allowed(record, "AllowGroups"),
        .accounts = allowed(record, "AllowAccounts"),
        .denied_accounts = record.list("DenyAccounts"),
        .qoses = allowed(record, "AllowQos"),
        .denied_qoses = record.list("DenyQos"),
        .qos = std::string{record["QoS"]},
        .max_time = parse_time_span(record["MaxTime"]),
        .min_nodes = record.number("MinNodes").value_or(0),
        .max_nodes = record.number("MaxNodes"),
        .defaults = defaults_in(record, clusters)};
  }
  return partitions;
}

}  // namespace allot::slurm
