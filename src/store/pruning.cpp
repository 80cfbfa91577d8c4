#include "store/pruning.hpp"

#include <string>

namespace allot::store {
namespace {

/// Of the submission ?1.
const std::string its_jobs = "(SELECT id FROM jobs WHERE command = (SELECT command FROM jobs WHERE id = ?1))";

std::vector<EndedJob> ended_jobs(const Database& database, const std::string& where, const EndedJob& after, Time before,
                                 int limit) {
  std::vector<EndedJob> found;
  database.for_each("SELECT ended, id, array_id FROM jobs " + where +
                        " (ended, id) > (?, ?) AND ended < ? ORDER BY ended, id LIMIT ?",
                    {value_of(after.ended), number(after.id), value_of(before), value_of(limit)}, [&](const Row& row) {
                      found.push_back({.ended = row.time(0), .id = JobId{row.integer(1)}});
                      if (const auto array = row.integer_or_null(2)) found.back().array = JobId{*array};
                    });
  return found;
}

}  // namespace

std::vector<EndedJob> Pruning::with_logs(const EndedJob& after, Time before, int limit) const {
  return ended_jobs(database_, "INDEXED BY jobs_with_logs WHERE ended IS NOT NULL AND NOT log_pruned AND", after,
                    before, limit);
}

std::vector<EndedJob> Pruning::jobs(const EndedJob& after, Time before, int limit) const {
  return ended_jobs(database_, "WHERE", after, before, limit);
}

void Pruning::note_lost_log(JobId job) {
  database_.execute("UPDATE jobs SET log_pruned = 1 WHERE id = ?", {number(job)});
}

bool Pruning::has_lost_log(JobId job) const {
  return database_.integer("SELECT log_pruned FROM jobs WHERE id = ?", {number(job)}) != 0;
}

bool Pruning::find_dependencies(JobId& after, int limit, std::set<JobId>& submissions) const {
  std::set<JobId> read;
  database_.for_each(
      "SELECT job.id, coalesce(earlier.array_id, earlier.id)"
      " FROM (SELECT id, record FROM jobs WHERE ended IS NULL AND id > ? ORDER BY id LIMIT ?) AS job"
      " LEFT JOIN json_each(job.record, '$.job.request.after') AS named"
      " LEFT JOIN jobs AS earlier ON earlier.id = named.value",
      {number(after), value_of(limit)}, [&](const Row& row) {
        read.insert(JobId{row.integer(0)});
        if (const auto submission = row.integer_or_null(1)) submissions.insert(JobId{*submission});
      });
  if (!read.empty()) after = *read.rbegin();
  return std::ssize(read) == limit;
}

bool Pruning::is_settled(JobId submission, Time before) const {
  return database_.integer(
             "SELECT min(coalesce(ended < ?2, 0) AND log_pruned AND NOT EXISTS"
             " (SELECT 1 FROM runs WHERE job = jobs.id AND NOT totalled)) FROM jobs WHERE id IN " +
                 its_jobs,
             {number(submission), value_of(before)}) != 0;
}

std::vector<JobId> Pruning::remove(JobId submission) {
  const std::vector<Value> id{number(submission)};
  const std::int64_t command = database_.integer("SELECT command FROM jobs WHERE id = ?", id);
  database_.execute("DELETE FROM runs WHERE job IN " + its_jobs, id);
  std::vector<JobId> removed = database_.select("DELETE FROM jobs WHERE command = ? RETURNING id", {command},
                                                [](const Row& row) { return JobId{row.integer(0)}; });
  database_.execute("DELETE FROM commands WHERE id = ?", {command});
  return removed;
}

std::int64_t Pruning::remove_events(Time before, int limit) {
  database_.execute(
      "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE time < ? ORDER BY time LIMIT ?)"
      " AND NOT EXISTS (SELECT 1 FROM webhooks WHERE cursor < events.id)",
      {value_of(before), value_of(limit)});
  return database_.integer("SELECT changes()");
}

}  // namespace allot::store
