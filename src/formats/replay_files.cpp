#include "formats/replay_files.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/csv.hpp"
#include "formats/resource_values.hpp"
#include "formats/values.hpp"
#include "formats/yaml.hpp"

namespace allot {
namespace {

std::string yaml_list(std::vector<std::string> names) {
  for (std::string& name : names) name = yaml_text(name);
  return fmt::format("[{}]", fmt::join(names, ", "));
}

template <typename Map, typename Format>
std::string yaml_map(const Map& map, const Format& format) {
  std::vector<std::string> entries;
  entries.reserve(map.size());
  for (const auto& [key, value] : map) entries.push_back(fmt::format("{}: {}", yaml_text(key), format(value)));
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string node_line(const Node& node) {
  const Resources& capacity = node.capacity;
  std::string text = fmt::format("  - {{name: {}, gpus: {}, pool: {}", yaml_text(node.name), capacity.gpus.count(),
                                 yaml_text(node.pool));
  if (!node.model.empty()) text += ", model: " + yaml_text(node.model);
  if (!node.rack.empty()) text += ", rack: " + yaml_text(node.rack);
  if (!node.domains.empty()) text += ", domains: " + yaml_map(node.domains, yaml_text);
  if (node.gpu_memory != plenty) text += ", gpu_memory: " + exact_memory(node.gpu_memory);
  if (capacity.cpus != plenty) text += ", cpus: " + format_thousandths(capacity.cpus);
  if (capacity.memory != plenty) text += ", memory: " + exact_memory(capacity.memory);
  if (!capacity.named.empty()) text += ", resources: " + yaml_map(capacity.named.all(), format_resource_amount);
  if (!node.data.empty()) text += ", data: " + yaml_list(node.data);
  return text + "}\n";
}

std::string outage_line(const Outage& outage) {
  return fmt::format("  - {{nodes: {}, kind: {}, from: {}{}}}\n", yaml_list(outage.nodes), name_of(outage.kind),
                     format_seconds(std::max(outage.from, Time{})),
                     outage.until == never ? "" : ", until: " + format_seconds(outage.until));
}

template <typename Value>
std::string seconds_if_any(const std::optional<Value>& value) {
  return value ? format_seconds(*value) : "";
}

template <typename Value>
std::string plain_if_any(const std::optional<Value>& value) {
  return value ? fmt::format("{}", *value) : "";
}

std::string memory_if_any(Bytes bytes) { return bytes > 0 ? exact_memory(bytes) : ""; }
std::string choices_cell(const std::vector<std::string>& names) {
  return csv_text(fmt::format("{}", fmt::join(names, "|")));
}

/// Each with the name of its column.
std::vector<std::pair<std::string_view, std::string>> cells_of(const TraceJob& job, std::span<const Span> runs,
                                                               std::span<const TraceJob> jobs) {
  const JobRequest& request = job.request;
  std::vector<std::string> after;
  after.reserve(request.after.size());
  for (const JobId earlier : request.after) after.push_back(jobs[number(earlier) - 1].id);
  return {{"id", csv_text(job.id)},
          {"team", csv_text(request.team)},
          {"user", csv_text(request.user)},
          {"project", csv_text(request.project)},
          {"submit", format_seconds(job.submit)},
          {"duration", format_seconds(job.duration)},
          {"gpus", to_string(request.resources.gpus)},
          {"nodes", plain_if_any(request.nodes)},
          {"within", csv_text(request.within)},
          {"within_for", seconds_if_any(request.within_for)},
          {"segment", plain_if_any(request.segment)},
          {"cpus", request.resources.cpus > 0 ? format_thousandths(request.resources.cpus) : ""},
          {"memory", memory_if_any(request.resources.memory)},
          {"resources", csv_text(format_named_amounts(request.resources.named))},
          {"pool", choices_cell(request.pools)},
          {"gpu_model", choices_cell(request.gpu_models)},
          {"gpu_memory", memory_if_any(request.gpu_memory)},
          {"data", csv_text(request.data)},
          {"class", std::string{name_of(request.job_class)}},
          {"tier", csv_text(request.tier)},
          {"priority", std::to_string(request.priority)},
          {"min_runtime", seconds_if_any(request.min_runtime)},
          {"time_limit", seconds_if_any(request.time_limit)},
          {"deadline", seconds_if_any(request.deadline)},
          {"grace", seconds_if_any(request.grace)},
          {"resumable", plain_if_any(request.resumable)},
          {"preemptible", plain_if_any(request.preemptible)},
          {"checkpoints", plain_if_any(request.checkpoints)},
          {"checkpoint_every", seconds_if_any(request.checkpoint_every)},
          {"max_loss", request.max_loss >= unlimited ? "unlimited" : seconds_if_any(request.max_loss)},
          {"idle_after", seconds_if_any(job.idle_after)},
          {"after", choices_cell(after)},
          {"slurm", request.limit_per_run ? "true" : ""},
          {"real_start", runs.empty() ? "" : format_seconds(runs.front().from)},
          {"real_pauses", format_pauses(runs)}};
}

std::string demand_at(const DemandRecord& record, Time time) {
  const auto stretch =
      std::ranges::upper_bound(record.stretches, time, {}, [](const DemandStretch& one) { return one.span.until; });
  return stretch != record.stretches.end() && stretch->span.from <= time ? fmt::format("{}", stretch->demand) : "";
}

}  // namespace

std::string format_cluster(const Cluster& cluster) {
  std::string text = cluster.levels == Cluster{}.levels ? "" : fmt::format("levels: {}\n", yaml_list(cluster.levels));
  text += "nodes:\n";
  for (const Node& node : cluster.nodes) text += node_line(node);
  if (!cluster.outages.empty()) text += "outages:\n";
  for (const Outage& outage : cluster.outages) text += outage_line(outage);
  return text;
}

std::string format_jobs(std::span<const TraceJob> jobs, std::span<const std::vector<Span>> real_runs) {
  std::string text;
  for (const auto& [column, cell] : cells_of({}, {}, jobs)) text.append(column).push_back(',');
  text.back() = '\n';
  for (std::size_t row = 0; row < jobs.size(); ++row) {
    for (const auto& [column, cell] : cells_of(jobs[row], real_runs[row], jobs)) text.append(cell).push_back(',');
    text.back() = '\n';
  }
  return text;
}

std::string format_demand(std::span<const DemandRecord> records, const Span& span) {
  std::set<Time> times;
  std::string text = "time";
  for (const DemandRecord& record : records) {
    text += ',' + csv_cell(record.service);
    for (const auto& [when, demand] : record.stretches) {
      const Span part = common(when, span);
      if (part.from < part.until) times.insert({part.from, part.until});
    }
  }
  if (times.empty()) return "";
  for (const Time time : times) {
    text += '\n' + format_seconds(time);
    for (const DemandRecord& record : records) text += ',' + (time < span.until ? demand_at(record, time) : "");
  }
  return text + '\n';
}

std::string format_pauses(std::span<const Span> runs) {
  std::vector<std::string> pauses;
  for (std::size_t next = 1; next < runs.size(); ++next) {
    pauses.push_back(fmt::format("{}/{}", format_seconds(runs[next - 1].until), format_seconds(runs[next].from)));
  }
  return fmt::format("{}", fmt::join(pauses, "|"));
}

}  // namespace allot
