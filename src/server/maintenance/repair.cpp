#include "server/maintenance/repair.hpp"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <fmt/core.h>

#include "model/errors.hpp"
#include "os/process.hpp"
#include "server/jobs/job_names.hpp"
#include "server/maintenance/high_water_mark.hpp"
#include "store/damage.hpp"
#include "store/encoding.hpp"

namespace allot::server {
namespace {

using store::DamagedRecord;

/// The columns beside a job's record say whose it was and how it stood, and its first run what it asked for.
JobRecord rebuilt_record(Store& store, JobId id, Time now) {
  JobRecord record{.job = {.id = id, .submitted = now}, .message = "its record was damaged"};
  JobRequest& request = record.job.request;
  store.database().for_each(
      "SELECT state, team, user, name, array_id, array_index, ended, command FROM jobs WHERE id = ?", {number(id)},
      [&](const store::Row& row) {
        record.state = row.choice<JobState>(0);
        request = {.name = row.text(3), .team = row.text(1), .user = row.text(2)};
        if (const auto array = row.integer_or_null(4)) {
          request.array = {.array = JobId{*array}, .index = static_cast<int>(row.integer(5))};
        }
        record.ended = row.time_or_null(6);
        record.command = CommandId{row.integer(7)};
      });
  const std::vector<RunRecord> runs = store.runs_of(id);
  record.job.submitted = runs.empty() ? record.ended.value_or(now) : runs.front().run.start;
  if (!runs.empty()) request.resources.gpus = runs.front().run.gpus();
  return record;
}

/// Makes the row readable, or deletes it. Returns the jobs that cannot go on without what it held.
std::vector<JobId> replace_record(Store& store, const DamagedRecord& damaged, Time now) {
  store::Database& database = store.database();
  std::vector<JobId> jobs;
  const auto collect = [&](const char* sql) {
    database.for_each(sql, {damaged.row}, [&](const store::Row& row) { jobs.push_back(JobId{row.integer(0)}); });
  };
  switch (damaged.kind) {
    case DamagedRecord::Kind::document:
      database.execute("DELETE FROM documents WHERE rowid = ?", {damaged.row});
      break;
    case DamagedRecord::Kind::run:
      collect("SELECT job FROM runs WHERE id = ? AND ended IS NULL");
      database.execute("DELETE FROM runs WHERE id = ?", {damaged.row});
      break;
    case DamagedRecord::Kind::command:
      collect("SELECT id FROM jobs WHERE command = ? AND ended IS NULL ORDER BY id");
      database.execute("UPDATE commands SET command = ? WHERE id = ?", {store::encode(JobCommand{}), damaged.row});
      break;
    case DamagedRecord::Kind::job:
      collect("SELECT id FROM jobs WHERE id = ? AND ended IS NULL");
      store.put(rebuilt_record(store, JobId{damaged.row}, now));
      break;
  }
  return jobs;
}

/// The next server stops what still runs of it, as it does any run that it does not know.
void fail_job(Store& store, JobId id, Time now) {
  for (RunRecord& each : store.runs_of(id)) {
    if (each.run.end) continue;
    each.run.end = std::max(now, each.run.start);
    each.run.outcome = Outcome::node_failed;
    store.put(each.run);
  }
  JobRecord record = store.job(id).value();
  record.state = JobState::failed;
  record.ended = now;
  record.message = "what the server had stored of it was damaged; submit it again";
  store.put(record);
  store.database().execute("DELETE FROM outside_jobs WHERE job = ?", {number(id)});
}

/// A server takes a dependency that has ended for one that has finished.
void hold_dependents(Store& store, const std::vector<JobId>& failed) {
  for (JobRecord& record : store.jobs({.states = {JobState::waiting}})) {
    const std::vector<JobId>& after = record.job.request.after;
    const auto earlier = std::ranges::find_first_of(after, failed);
    if (earlier == after.end()) continue;
    record.job.on_hold = true;
    record.message = fmt::format("it depends on job {}, which was lost to damage", number(*earlier));
    store.put(record);
  }
}

/// The server's clock may be behind the system's, and no run may end after it.
Time time_of_last_change(const Store& store) {
  try {
    return store.clock().value_or(os::now());
  } catch (const store::DamageError&) {
    return os::now();
  }
}

std::vector<std::string> repair_records(Store& store, Time now) {
  std::vector<std::string> outcomes;
  std::vector<JobId> failed;
  for (const DamagedRecord& damaged : store::damaged_records(store.database())) {
    const std::vector<JobId> jobs = replace_record(store, damaged, now);
    outcomes.push_back(damaged.in_words() + ", and is given up");
    if (!jobs.empty()) outcomes.back() += fmt::format(", which fails {}", in_ranges(jobs));
    failed.insert(failed.end(), jobs.begin(), jobs.end());
  }
  if (failed.empty()) return outcomes;
  for (const JobId job : failed) fail_job(store, job, now);
  hold_dependents(store, failed);
  store.put(std::vector<Claim>{});  // They may wait for those runs, and are made anew.
  return outcomes;
}

/// Without `high-water`, the logs are all that is left of the jobs.
void skip_known_ids(store::Database& database, const std::filesystem::path& state) {
  store::LastIds ids = HighWater::read(state);
  std::error_code no_logs;
  for (const auto& log : std::filesystem::directory_iterator{state / "logs", no_logs}) {
    std::int64_t job = 0;
    if (absl::SimpleAtoi(log.path().stem().string(), &job)) ids["jobs"] = std::max(ids["jobs"], job);
  }
  for (const auto& [table, id] : ids) store::skip_ids(database, table, id);
}

}  // namespace

Repair repair(const std::filesystem::path& state) {
  const auto lock = os::Descriptor::try_open(state / "lock", O_RDWR);
  if (!lock.is_open()) {
    throw BadInput{fmt::format("{} is no state folder of this user's; name one, as the server's user", state.string())};
  }
  if (!lock.try_lock()) {
    throw BadInput{fmt::format("a server is using {}; stop it first, which leaves its jobs running", state.string())};
  }
  const bool has_lost_changes = find_loss(state).has_value();
  const std::filesystem::path file = state / "allot.db";
  os::Descriptor::open(file, O_RDWR | O_CREAT);  // SQLite would let everyone read it.
  // Before it is opened for use, which would make the damage of a write-ahead log final.
  store::check_integrity(store::Database{file, store::Database::Purpose::look});

  Store store{file};
  Repair done;
  store.transaction([&] {
    const Time time = time_of_last_change(store);
    done.records = repair_records(store, time);
    for (const std::string& outcome : done.records) audit_command(store, "state.repair", outcome);
    if (!has_lost_changes) return;
    skip_known_ids(store.database(), state);
    done.recovery = settle_recovery(store, time, "the server's database lost its latest changes");
    done.has_lost_policy = !store.policy_in_force();
    audit_command(store, "state.repair", "went on without the changes that the database had lost");
  });
  return done;
}

}  // namespace allot::server
