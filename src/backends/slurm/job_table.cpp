#include "backends/slurm/job_table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "backends/slurm/records.hpp"

namespace allot::slurm {
namespace {

/// `squeue --array` prints a record of Slurm's once for each of its tasks. Without the flag it would fold the tasks
/// that have records of their own into their array's, however they differ. This puts each record in one row again.
template <typename Take>
void for_each_record(std::span<const std::string_view> rows, const Take& take) {
  const auto task_of = [](std::string_view row) { return leading_number(row); };
  const auto rest_of = [](std::string_view row) {
    return row.substr(std::min(row.find_first_not_of("0123456789"), row.size()));
  };
  for (std::size_t first = 0, end = 1; first < rows.size(); first = end++) {
    while (end < rows.size() && task_of(rows[end]) && rest_of(rows[end]) == rest_of(rows[first])) ++end;
    if (end == first + 1) {
      take(rows[first]);
      continue;
    }
    std::string ranges;
    for (std::size_t from = first, to = first; from < end; from = ++to) {
      while (to + 1 < end && task_of(rows[to + 1]) == task_of(rows[to]).value() + 1) ++to;
      ranges += fmt::format("{}{}", from == first ? "" : ",", task_of(rows[from]).value());
      if (to > from) ranges += fmt::format("-{}", task_of(rows[to]).value());
    }
    take(ranges.append(rest_of(rows[first])));
  }
}

std::unordered_map<std::int64_t, std::string> exclusions_in(std::string_view output) {
  std::unordered_map<std::int64_t, std::string> excluded;
  for (const std::string& line : list_in(output, '\n')) {
    const std::size_t space = line.find(' ');
    if (space + 1 < line.size()) excluded.emplace(leading_number(line).value_or(0), line.substr(space + 1));
  }
  return excluded;
}

/// squeue does not say whether a job's memory is for each node or each CPU. Its total does, unless it has one CPU on
/// each node so far, which a default may still multiply.
std::optional<bool> is_memory_per_cpu(const Wants& wants) {
  if (wants.memory == 0 || wants.memory_per_gpu > 0) return false;
  if (wants.total.cpus <= wants.total.nodes) return std::nullopt;
  return wants.total.memory > wants.memory * wants.total.nodes;
}

/// Only where they matter, since each job costs a command. Its owner's values stand in place of allot's.
void read_details(SqueueRow& row, const JobTable::Sources& sources) {
  Wants::Details& details = row.wants.details;
  const bool is_in_doubt = !details.memory_is_per_cpu && sources.memory_matters && sources.memory_matters(row);
  if (is_in_doubt || row.wants.switches > 0) {
    const Record record{sources.details(row.ids().front())};
    details.memory_is_per_cpu = !record["MinMemoryCPU"].empty();
    const std::string_view switches = record["Switches"];
    const std::string_view wait = switches.substr(switches.find('@') + 1);
    // Its owner's text comes earlier in the record, and may look like anything.
    try {
      details.switch_wait = parse_time_span(wait);
    } catch (const BadInput& mistake) {
      row.problem = fmt::format("allot cannot read its --switches: {}", mistake.what());
    }
  }
  if (const std::optional<Pin>& pin = row.admin_comment.pin) {
    details.excluded_nodes = pin->asked_exclusions.value_or(details.excluded_nodes);
    if (pin->switch_wait) details.switch_wait = pin->switch_wait;
  }
}

}  // namespace

JobTable::Ids JobTable::refresh(const Commands& slurm, Release release, MemoryTest memory_matters) {
  if (std::exchange(release_, release) != release) format_ = SealedFormat{row_fields(release)};
  const auto squeue = [&](const char* option, const Environment& variables) {
    return slurm.ask({"squeue", "--noheader", "--all", "--local", "--array", "--noconvert", option}, variables);
  };
  const Sources sources{// Before 24.05, only the short form of the format has them.
                        .exclusions = [&] { return squeue("--format=%A %x", {}); },
                        .details =
                            [&](const std::string& job) {
                              return slurm.attempt({"scontrol", "--all", "--oneliner", "show", "job", job}).output;
                            },
                        .memory_matters = std::move(memory_matters)};
  return take(squeue("--states=all", {{"SQUEUE_FORMAT2", format_.text()}}), sources);
}

JobTable::Ids JobTable::take(std::string_view output, const Sources& sources) {
  ++refreshes_;
  Fresh fresh;
  for_each_record(format_.rows(output), [&](std::string_view text) {
    if (const auto known = rows_.find(text); known != rows_.end()) {
      known->second.last_seen = refreshes_;
    } else {
      fresh.emplace_back(text, read_row(format_.fields(text), release_));
    }
  });
  add_details(fresh, sources);
  const Throttles throttles = ask_for_throttles(fresh, sources);

  Ids changed;
  for (auto known = rows_.begin(); known != rows_.end();) {
    const bool is_gone = known->second.last_seen != refreshes_;
    if (is_gone) unindex(known->second.row, changed);
    known = is_gone ? rows_.erase(known) : std::next(known);
  }
  for (auto& [text, row] : fresh) {
    index(rows_.emplace(std::move(text), Known{std::move(row), refreshes_}).first->second.row, changed);
  }
  join_components(changed);
  for (const auto& [array, throttle] : throttles) {
    if (std::exchange(throttles_[array], throttle) == throttle) continue;
    for (const auto& [task, row] : tasks_of(array)) changed.insert(fmt::format("{}_{}", array, task));
  }
  std::erase_if(throttles_, [this](const auto& one) { return !arrays_.contains(one.first); });
  return changed;
}

void JobTable::add_details(Fresh& fresh, const Sources& sources) const {
  std::optional<std::unordered_map<std::int64_t, std::string>> exclusions;
  for (auto& [text, row] : fresh) {
    Wants& wants = row.wants;
    const bool may_be_governed = row.has_gpus || wants.sharing == Sharing::nobody || row.het_job > 0;
    if (row.stage != Stage::pending || !may_be_governed) continue;
    const SqueueRow* before = find(row.ids().front());
    if (before != nullptr && (before->stage != Stage::pending || row.het_job > 0)) before = nullptr;
    if (before != nullptr) wants.details = before->wants.details;
    // Most changes are allot's own notices.
    if (before != nullptr && !row.comment.notice.empty() && before->comment.notice != row.comment.notice) continue;

    if (!exclusions) exclusions = exclusions_in(sources.exclusions());
    wants.details.excluded_nodes = (*exclusions)[row.number];
    if (before == nullptr || before->wants.memory != wants.memory)
      wants.details.memory_is_per_cpu = is_memory_per_cpu(wants);
    read_details(row, sources);
  }
}

/// Of each new array, and of one other in turn, since a change of the limit changes no row.
JobTable::Throttles JobTable::ask_for_throttles(const Fresh& fresh, const Sources& sources) {
  Throttles throttles;
  const auto ask = [&](const SqueueRow& row) {
    if (row.stage != Stage::pending || row.tasks.empty() || throttles.contains(row.array)) return false;
    if (!row.has_gpus && row.wants.sharing != Sharing::nobody) return false;
    const Record record{sources.details(fmt::format("{}_{}", row.array, row.tasks.back()))};
    if (record.is_of("JobId"))
      throttles[row.array] = static_cast<int>(leading_number(record["ArrayTaskThrottle"]).value_or(0));
    return true;
  };
  for (const auto& [text, row] : fresh) {
    if (!throttles_.contains(row.array)) ask(row);
  }
  auto next = arrays_.upper_bound(last_array_asked_);
  for (std::size_t looks = 0; looks < arrays_.size(); ++looks, ++next) {
    if (next == arrays_.end()) next = arrays_.begin();
    last_array_asked_ = next->first;
    if (std::ranges::any_of(next->second, [&](const auto& task) { return ask(*task.second); })) break;
  }
  return throttles;
}

void JobTable::index(const SqueueRow& row, Ids& changed) {
  if (row.het_job > 0) {
    components_[*changed.insert(std::to_string(row.het_job)).first].insert(&row);
    return;
  }
  for (std::string& id : row.ids()) {
    jobs_[id] = &row;
    changed.insert(std::move(id));
  }
  for (const int task : row.tasks) arrays_[row.array][task] = &row;
}

void JobTable::unindex(const SqueueRow& row, Ids& changed) {
  if (row.het_job > 0) {
    components_[*changed.insert(std::to_string(row.het_job)).first].erase(&row);
    return;
  }
  for (std::string& id : row.ids()) {
    jobs_.erase(id);
    changed.insert(std::move(id));
  }
  const auto array = arrays_.find(row.array);
  if (array == arrays_.end()) return;
  for (const int task : row.tasks) array->second.erase(task);
  if (array->second.empty()) arrays_.erase(array);
}

void JobTable::join_components(const Ids& changed) {
  for (const auto& [id, rows] : components_) {
    if (!changed.contains(id)) continue;
    std::vector<SqueueRow> components;
    for (const SqueueRow* row : rows) components.push_back(*row);
    if (components.empty()) {
      jobs_.erase(id);
      het_jobs_.erase(id);
    } else {
      jobs_[id] = &(het_jobs_[id] = joined(std::move(components)));
    }
  }
  std::erase_if(components_, [](const auto& one) { return one.second.empty(); });
}

const SqueueRow* JobTable::find(const std::string& id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : found->second;
}

const JobTable::Tasks& JobTable::tasks_of(std::int64_t array) const {
  static const Tasks none;
  const auto found = arrays_.find(array);
  return found == arrays_.end() ? none : found->second;
}

int JobTable::throttle_of(std::int64_t array) const {
  const auto found = throttles_.find(array);
  return found == throttles_.end() ? 0 : found->second;
}

}  // namespace allot::slurm
