#include "server/maintenance/recovery.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "os/files.hpp"
#include "os/process.hpp"
#include "store/audit.hpp"
#include "store/ids.hpp"
#include "store/tokens.hpp"

namespace allot::server {
namespace {

/// Holds the time to which the state was set back, until the next start.
const std::string setback_document = "set_back_to";

constexpr const char* lost_runs_file = "lost-runs";

/// For the large arrays of a server's first minutes.
constexpr std::int64_t ids_to_spare = 1'000'000;

/// A run that the state folder still has goes on, and so do the jobs that Slurm or Kubernetes has by itself.
std::vector<Run> runs_that_are_gone(const Store& store, const std::filesystem::path& state) {
  std::vector<Run> runs = store.open_runs();
  std::erase_if(runs, [&](const Run& run) {
    return exists(state / "runs" / std::to_string(number(run.id))) || !store.job(run.job).value().outside.empty();
  });
  return runs;
}

std::string document_of(RunId run) { return "set_back_run_" + std::to_string(number(run)); }

bool ends_its_job(const Run& run) {
  using enum Outcome;
  return run.outcome == cancelled || run.outcome == idle || run.outcome == time_limit;
}

/// A job comes after all those that it depends on, so one pass finds every chain.
std::vector<JobId> doomed_dependents(const Store& store, const std::vector<Run>& gone) {
  std::set<JobId> ending;
  for (const Run& run : gone) {
    if (ends_its_job(run)) ending.insert(run.job);
  }
  std::vector<JobId> doomed;
  for (const JobRecord& record : store.jobs({.states = {JobState::waiting}})) {
    if (std::ranges::none_of(record.job.request.after, [&](JobId id) { return ending.contains(id); })) continue;
    ending.insert(record.job.id);
    doomed.push_back(record.job.id);
  }
  return doomed;
}

/// A job that is not resumable is held too, since its end would cancel those that depend on it. A service's replicas
/// are meant to run again.
std::vector<JobId> hold_jobs(Store& store, const std::vector<Run>& gone, const std::vector<JobId>& doomed,
                             const std::string& cause) {
  std::set<JobId> interrupted;
  for (const Run& run : gone) {
    if (ends_its_job(run)) continue;
    interrupted.insert(run.job);
    store.put_document(document_of(run.id), cause);
  }
  std::vector<JobId> held;
  for (JobRecord& record : store.jobs({.since = never})) {
    Job& job = record.job;
    if (std::ranges::binary_search(doomed, job.id)) continue;
    const bool would_run = record.state == JobState::waiting || interrupted.contains(job.id);
    if (!would_run || !record.outside.empty() || !job.request.service.empty()) continue;
    if (!job.on_hold) held.push_back(job.id);
    job.on_hold = true;
    record.message = "it may have run already: " + cause;
    store.put(record);
  }
  return held;
}

}  // namespace

LostRuns LostRuns::read(const std::filesystem::path& state) {
  std::istringstream numbers{os::read_file(state / lost_runs_file).value_or("")};
  std::int64_t value = 0;
  numbers >> value;
  LostRuns lost{.since = Time{Duration{value}}};
  while (numbers >> value) lost.runs.insert(RunId{value});
  return lost;
}

void LostRuns::write(const std::filesystem::path& state) const {
  std::string text = std::to_string(since.time_since_epoch().count());
  for (const RunId run : runs) text += ' ' + std::to_string(number(run));
  os::replace_file(state / lost_runs_file, text + '\n', os::Survives::power_loss);
}

Recovery settle_recovery(Store& store, Time time, const std::string& cause) {
  const std::filesystem::path state = store.database().file().parent_path();
  const std::vector<Run> gone = runs_that_are_gone(store, state);
  const std::vector<JobId> doomed = doomed_dependents(store, gone);
  Recovery recovery{.time = time,
                    .held = hold_jobs(store, gone, doomed, cause),
                    .cancelled = doomed,
                    .revoked_tokens = store::Tokens{store.database()}.revoke_all(os::now())};
  store.database().execute("DELETE FROM sessions");
  store.put_document(setback_document, std::to_string(time.time_since_epoch().count()));

  LostRuns lost{.since = time};
  for (const Run& run : gone) {
    lost.runs.insert(run.id);
    recovery.lost.push_back(run.job);
  }
  lost.write(state);
  std::ranges::sort(recovery.lost);
  return recovery;
}

void audit_command(Store& store, const char* action, const std::string& text) {
  store::Audit{store.database()}.add(
      {.time = os::now(), .user = os::user_name(), .via = "command", .action = action, .text = text});
}

std::optional<std::string> recovery_that_ended(const Store& store, RunId run) {
  return store.document(document_of(run));
}

// The servers that came from the same first start, through whichever backups, know nothing of each other, and share
// only the clock. So each goes on from the age of that start in milliseconds, which is above all that another has given
// out, unless that one averaged a thousand a second. The second bound is for a clock that has been wrong.
void skip_forgotten_ids(Store& store, Time now) {
  const std::optional<std::string> set_back_to = store.document(setback_document);
  if (!set_back_to) return;
  const Duration age = now - store.policies().front().applied;
  const Duration forgotten = std::chrono::abs(now - Time{Duration{std::stoll(*set_back_to)}});
  store::Database& database = store.database();
  store.transaction([&] {
    for (const char* table : {"jobs", "runs", "events", "requests"}) {
      const std::int64_t last = store::last_id(database, table);
      store::skip_ids(database, table, std::max(ids_to_spare + age.count(), last + forgotten.count()));
    }
    database.execute("DELETE FROM documents WHERE name = ?", {setback_document});
  });
}

}  // namespace allot::server
