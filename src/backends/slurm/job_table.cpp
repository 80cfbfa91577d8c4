#include "backends/slurm/job_table.hpp"

#include <utility>
#include <vector>

namespace allot::slurm {
namespace {

using Fresh = std::vector<std::pair<std::string_view, SqueueRow>>;

/// Only the short form of squeue's format has them. slurmctld takes nothing there but the names of its nodes.
void add_exclusions(std::string_view output, Fresh& fresh) {
  std::unordered_map<std::int64_t, std::string> excluded;
  for (const std::string& line : list_in(output, '\n')) {
    const std::size_t space = line.find(' ');
    if (space + 1 < line.size()) excluded.emplace(leading_number(line).value_or(0), line.substr(space + 1));
  }
  for (auto& [text, row] : fresh) {
    if (const auto found = excluded.find(row.number); found != excluded.end()) row.wants.excluded_nodes = found->second;
  }
}

}  // namespace

JobTable::Ids JobTable::refresh(const Commands& slurm, Release release) {
  if (std::exchange(release_, release) != release) format_ = SealedFormat{row_fields(release)};
  // Without the first, 22.05 shows an array's waiting tasks as one row, however they differ.
  const Environment variables{{"SQUEUE_ARRAY_UNIQUE", "1"}, {"SQUEUE_FORMAT2", format_.text()}};
  return take(slurm.ask({"squeue", "--noheader", "--all", "--local", "--states=all"}, variables), [&] {
    return slurm.ask({"squeue", "--noheader", "--all", "--local", "--format=%A %x"}, {{"SQUEUE_ARRAY_UNIQUE", "1"}});
  });
}

JobTable::Ids JobTable::take(std::string_view output, const std::function<std::string()>& ask_for_exclusions) {
  ++refreshes_;
  Fresh fresh;
  for (const std::string_view text : format_.rows(output)) {
    if (const auto known = rows_.find(text); known != rows_.end()) {
      known->second.last_seen = refreshes_;
    } else {
      fresh.emplace_back(text, read_row(format_.fields(text), release_));
    }
  }
  bool lacks_exclusions = false;
  for (auto& [text, row] : fresh) {
    if (row.stage != Stage::pending || !row.has_gpus) continue;
    // Most changes are allot's own notices.
    const SqueueRow* before = find(row.ids().front());
    const bool is_told = before != nullptr && !row.comment.notice.empty() && before->stage == Stage::pending &&
                         before->comment.notice != row.comment.notice;
    if (is_told) row.wants.excluded_nodes = before->wants.excluded_nodes;
    lacks_exclusions |= !is_told;
  }
  if (lacks_exclusions) add_exclusions(ask_for_exclusions(), fresh);

  Ids changed;
  for (auto known = rows_.begin(); known != rows_.end();) {
    const bool is_gone = known->second.last_seen != refreshes_;
    if (is_gone) unindex(known->second.row, changed);
    known = is_gone ? rows_.erase(known) : std::next(known);
  }
  for (auto& [text, row] : fresh) {
    index(rows_.emplace(text, Known{std::move(row), refreshes_}).first->second.row, changed);
  }
  return changed;
}

void JobTable::index(const SqueueRow& row, Ids& changed) {
  for (std::string& id : row.ids()) {
    jobs_[id] = &row;
    changed.insert(std::move(id));
  }
  for (const int task : row.tasks) arrays_[row.array][task] = &row;
}

void JobTable::unindex(const SqueueRow& row, Ids& changed) {
  for (std::string& id : row.ids()) {
    jobs_.erase(id);
    changed.insert(std::move(id));
  }
  const auto array = arrays_.find(row.array);
  if (array == arrays_.end()) return;
  for (const int task : row.tasks) array->second.erase(task);
  if (array->second.empty()) arrays_.erase(array);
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

}  // namespace allot::slurm
