#include "slurm_output/import/conversion.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv.hpp"
#include "formats/replay_files.hpp"
#include "formats/resource_values.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "slurm_output/import/imported_cluster.hpp"
#include "slurm_output/import/starting_policy.hpp"

namespace allot::slurm {
namespace {

constexpr std::string_view jobs_header =
    "id,team,user,name,submit,duration,gpus,nodes,cpus,memory,pool,gpu_model,time_limit,checkpoints,after,slurm,"
    "real_start,real_pauses\n";

std::string format_job(const ImportedJob& job, const JobRequest& request) {
  const SacctRecord& record = *job.record;
  const Resources& resources = request.resources;
  // Slurm ends a job a little after its limit, and a replay is to do all the work that was done.
  const std::string time_limit = record.time_limit ? to_string(std::max(*record.time_limit, job.duration())) : "";
  std::vector<Span> runs;
  runs.reserve(job.runs.size());
  for (const auto& run : job.runs) runs.push_back(run.span);
  std::vector cells{job.id,
                    request.team,
                    record.user,
                    record.name,
                    format_seconds(job.submit),
                    format_seconds(job.duration()),
                    std::to_string(resources.gpus.count()),
                    request.nodes ? std::to_string(*request.nodes) : "",
                    resources.cpus > 0 ? format_thousandths(resources.cpus) : "",
                    resources.memory > 0 ? exact_memory(resources.memory) : "",
                    fmt::format("{}", fmt::join(request.pools, "|")),
                    fmt::format("{}", fmt::join(request.gpu_models, "|")),
                    time_limit,
                    fmt::format("{}", request.checkpoints.value_or(false)),
                    job.after,
                    std::string{"true"},
                    record.has_wait ? format_seconds(job.runs.front().span.from) : "",
                    record.has_wait ? format_pauses(runs) : ""};
  for (std::string& cell : cells) cell = csv_cell(cell);
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::vector<SacctRecord> read_records(const Exports& exports, const Zone& zone, Remarks& remarks) {
  std::vector<SacctRecord> records;
  std::string cluster;
  for (const Source& source : exports.sacct) {
    for (SacctRecord& record : read_sacct(source, zone, remarks)) {
      if (cluster.empty()) cluster = record.cluster;
      if (!record.cluster.empty() && record.cluster != cluster) {
        refuse_at({source.name}, fmt::format("there are jobs of the clusters {} and {}; export one, with sacct -M",
                                             in_quotes(cluster), in_quotes(record.cluster)));
      }
      records.push_back(std::move(record));
    }
  }
  if (records.empty()) {
    refuse_at({exports.sacct.front().name},
              "it has no job; sacct shows only today's, and only your own, without -S and -a");
  }
  return records;
}

void collect_accounts(const Account& account, std::set<std::string>& names) {
  names.insert(account.name);
  for (const Account& child : account.children) collect_accounts(child, names);
}

/// Gives a name that sacct cut, as "computer-+", its end, if only one of those that are `known` begins so.
void complete(std::string& name, const std::set<std::string>& known) {
  if (!name.ends_with('+') || known.contains(name)) return;
  const std::string start = name.substr(0, name.size() - 1);
  const auto begins_so = [&](auto place) { return place != known.end() && place->starts_with(start); };
  if (const auto first = known.upper_bound(start); begins_so(first) && !begins_so(std::next(first))) name = *first;
}

void complete_cut_names(std::vector<SacctRecord>& records, const std::vector<SinfoNode>& hosts, const Account& root) {
  std::set<std::string> accounts;
  collect_accounts(root, accounts);
  std::set<std::string> partitions;
  for (const SinfoNode& host : hosts) partitions.insert(host.partitions.begin(), host.partitions.end());
  for (SacctRecord& record : records) {
    complete(record.account, accounts);
    complete(record.partition, partitions);
  }
}

void keep_partitions(const std::vector<std::string>& wanted, std::vector<SacctRecord>& records,
                     std::vector<SinfoNode>& hosts, Remarks& remarks) {
  if (wanted.empty()) return;
  std::set<std::string> known;
  for (const SacctRecord& record : records) known.insert(record.partition);
  for (const SinfoNode& host : hosts) known.insert(host.partitions.begin(), host.partitions.end());
  for (const std::string& name : wanted) {
    if (known.contains(name)) continue;
    throw BadInput{fmt::format("there is no partition {}; {}", in_quotes(name),
                               suggest(name, std::vector<std::string>{known.begin(), known.end()}))};
  }
  const auto is_other = [&](const std::string& name) { return std::ranges::count(wanted, name) == 0; };
  for (const SacctRecord& record : records) {
    if (is_other(record.partition)) remarks.skipped.add("jobs of other partitions", record.id);
  }
  std::erase_if(records, [&](const SacctRecord& record) { return is_other(record.partition); });
  std::erase_if(
      hosts, [&](SinfoNode& host) { return std::erase_if(host.partitions, is_other) > 0 && host.partitions.empty(); });
}

[[noreturn]] void refuse_for_lack_of_jobs(const Remarks& remarks) {
  std::string text = "no job is left to replay. These were skipped:";
  for (const Tally::Entry& entry : remarks.skipped.entries()) text += fmt::format("\n  {} {}", entry.count, entry.what);
  throw BadInput{text};
}

Account accounts_of(const Exports& exports, std::string_view cluster, Remarks& remarks) {
  if (exports.shares) return read_accounts(*exports.shares, cluster);
  remarks.notes.emplace_back("There are no shares, so each team has the same. --shares gives the real ones.");
  return {.name = std::string{root_account}};
}

}  // namespace

Conversion convert(const Exports& exports, const ConversionOptions& options) {
  Conversion result;
  Remarks& remarks = result.remarks;
  std::vector<SacctRecord> records = read_records(exports, options.zone, remarks);
  std::vector<SinfoNode> hosts = exports.sinfo ? read_sinfo(*exports.sinfo) : std::vector<SinfoNode>{};
  Account accounts = accounts_of(exports, records.front().cluster, remarks);
  complete_cut_names(records, hosts, accounts);
  keep_partitions(options.partitions, records, hosts, remarks);
  const std::vector<ImportedJob> jobs = imported_jobs(records, options.since, remarks);
  if (jobs.empty()) refuse_for_lack_of_jobs(remarks);

  const ImportedCluster imported{std::move(hosts), jobs, remarks};
  const Cluster cluster = imported.cluster();
  StartingPolicy policy = starting_policy(std::move(accounts), jobs, options.zone);
  result.jobs_file = jobs_header;
  result.span = {jobs.front().submit, jobs.front().submit};
  for (const ImportedJob& job : jobs) {
    JobRequest request = imported.request_of(job, remarks);
    request.team = policy.teams.at(job.record->account);
    request.checkpoints = options.checkpoints;
    result.jobs_file += format_job(job, request);
    result.gpu_time += request.resources.gpus * job.duration();
    result.span.until = std::max(result.span.until, job.runs.back().span.until);
  }
  result.cluster_file =
      "# Slurm's nodes. Add the outages that there were, as allot's docs/reference/files.md shows.\n" +
      format_cluster(cluster);
  result.policy_file = std::move(policy.text);
  result.jobs = jobs.size();
  result.zone = options.zone;
  result.nodes = cluster.nodes.size();
  result.gpus = cluster.gpus();
  result.teams = policy.teams.size();
  return result;
}

}  // namespace allot::slurm
