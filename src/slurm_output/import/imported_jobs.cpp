#include "slurm_output/import/imported_jobs.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "formats/values.hpp"
#include "slurm_output/accounting_states.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

/// About when the export was made.
Time latest_moment(std::span<const SacctRecord> records) {
  Time latest;
  for (const SacctRecord& record : records) {
    latest = std::max({latest, record.submitted, record.start.value_or(latest), record.end.value_or(latest)});
  }
  return latest;
}

/// By id and then by time, without those that exports of overlapping periods both have.
std::vector<const SacctRecord*> in_order(std::span<const SacctRecord> records, Remarks& remarks) {
  std::vector<const SacctRecord*> all;
  for (const SacctRecord& record : records) all.push_back(&record);
  std::ranges::stable_sort(all, {}, [](const SacctRecord* record) {
    return std::tuple{std::string_view{record->id}, record->submitted, record->start, record->end, record->elapsed};
  });
  std::vector<const SacctRecord*> distinct;
  for (const SacctRecord* record : all) {
    const SacctRecord* last = distinct.empty() ? nullptr : distinct.back();
    if (last != nullptr && last->id == record->id && last->submitted == record->submitted &&
        (!last->start || last->start == record->start)) {
      remarks.skipped.add("rows that are there twice", record->id);
      distinct.pop_back();
    }
    distinct.push_back(record);
  }
  return distinct;
}

/// Of "7_12", 7 and 12: the order in which Slurm takes jobs of one moment.
std::pair<int, int> numbers_in(std::string_view id) {
  Scanner scan{id};
  const int job = scan.digits(1, 9).value_or(0);
  return {job, scan.take('_') || scan.take('+') ? scan.digits(1, 9).value_or(0) : 0};
}

class Collector {
 public:
  Collector(Time exported, std::optional<Time> since, bool needs_gpus, Remarks& remarks)
      : exported_{exported}, since_{since.value_or(Time{})}, needs_gpus_{needs_gpus}, remarks_{&remarks} {}

  void add(const SacctRecord& record) {
    const SacctRecord* previous = std::exchange(previous_, &record);
    const bool is_same_job = previous != nullptr && previous->id == record.id;
    if (!is_same_job) rows_of_id_ = 0;
    // In 22.05, the row after a change of size keeps the start of the row before.
    const bool goes_on = is_same_job && previous->state == "RESIZING" && record.start == previous->start;
    Span run = run_of(record);
    if (goes_on) run.from = std::max(run.from, std::min(record.submitted, run.until));
    if (const std::string_view why = why_skipped(record, run, goes_on); !why.empty()) {
      remarks_->skipped.add(why, record.id);
      return;
    }
    if (!record.end) adapted("had no end yet: replayed for as long as they had run", record);
    if (record.id.find('+') != std::string::npos) adapted("parts of heterogeneous jobs: each replayed alone", record);
    if (record.eligible < since_) adapted("were there when the period began: only the rest is replayed", record);

    const SacctRecord* earlier =
        rows_of_id_ > 0 && jobs_.back().record->user == record.user ? jobs_.back().record : nullptr;
    if (earlier != nullptr && earlier->state == "PREEMPTED" && earlier->tres.gres.total() == record.tres.gres.total() &&
        jobs_.back().runs.back().span.until <= run.from &&
        run.until - jobs_.back().runs.front().span.from <= max_duration) {
      jobs_.back().record = &record;
      jobs_.back().runs.push_back({run, &record});
      return;
    }
    ImportedJob job{.id = ++rows_of_id_ == 1 ? record.id : fmt::format("{}#{}", record.id, rows_of_id_),
                    .record = &record,
                    .submit = std::max(record.eligible, since_)};
    job.runs = {{run, &record}};
    if (earlier != nullptr && leads_to_another_run(earlier->state)) {
      job.after = jobs_.back().id;
      adapted("runs after a requeue that was no preemption: each replayed as a job of its own", record);
    }
    jobs_.push_back(std::move(job));
  }

  std::vector<ImportedJob> finish() && {
    for (const ImportedJob& job : jobs_) {
      if (job.record->state != "PREEMPTED") continue;
      adapted("were preempted and did not run again: replayed as if that was their end", *job.record);
    }
    std::ranges::stable_sort(jobs_, {},
                             [](const ImportedJob& job) { return std::pair{job.submit, numbers_in(job.id)}; });
    return std::move(jobs_);
  }

 private:
  /// The elapsed time goes before the end, since it leaves out any time for which the job was suspended.
  [[nodiscard]] Span run_of(const SacctRecord& record) const {
    const Time start = record.start.value_or(Time{});
    return {std::max(start, since_), record.elapsed ? start + *record.elapsed : record.end.value_or(exported_)};
  }

  [[nodiscard]] std::string_view why_skipped(const SacctRecord& record, Span run, bool goes_on) const {
    if (needs_gpus_ && record.tres.gres.gpus.empty()) return "jobs without GPUs, which allot leaves to Slurm";
    if (!record.start) {
      return record.end ? "jobs that ended before they started, so that their length is not known"
                        : "jobs or arrays that had not started yet, so that their length is not known";
    }
    if ((*record.start < record.submitted && !goes_on) || record.end.value_or(never) < *record.start)
      return "runs whose times are out of order";
    if (run.until - run.from > max_duration) return "runs of more than a century";
    if (run.until < since_) return "runs that ended before the period";
    const Duration longest = record.time_limit.value_or(std::chrono::days{365}) + 24h;
    if (!record.end && run.until - *record.start > longest) {
      return "runs without an end, long past their time limit (see sacctmgr show runawayjobs)";
    }
    return "";
  }

  void adapted(std::string_view how, const SacctRecord& record) { remarks_->adapted.add(how, record.id); }

  Time exported_;
  Time since_;
  bool needs_gpus_;
  Remarks* remarks_;
  std::vector<ImportedJob> jobs_;
  const SacctRecord* previous_ = nullptr;
  int rows_of_id_ = 0;
};

}  // namespace

Duration ImportedJob::duration() const {
  Duration sum{};
  for (const ImportedRun& run : runs) sum += run.span.until - run.span.from;
  return sum;
}

std::vector<ImportedJob> imported_jobs(std::span<const SacctRecord> records, std::optional<Time> since,
                                       Remarks& remarks) {
  const bool shows_gpus =
      std::ranges::any_of(records, [](const SacctRecord& one) { return !one.tres.gres.gpus.empty(); });
  if (!shows_gpus) {
    remarks.notes.emplace_back(
        "No job shows a GPU, so all are imported without one, and a replay says nothing about GPUs. Slurm records them "
        "only while slurm.conf has AccountingStorageTRES=gres/gpu.");
  }
  Collector collector{latest_moment(records), since, shows_gpus, remarks};
  for (const SacctRecord* record : in_order(records, remarks)) collector.add(*record);
  return std::move(collector).finish();
}

}  // namespace allot::slurm
