#include "server/upkeep/setback.hpp"

#include <algorithm>
#include <set>

#include "os/process.hpp"
#include "server/upkeep/lost_runs.hpp"
#include "store/ids.hpp"
#include "store/tokens.hpp"

namespace allot::server {
namespace {

/// Holds the time to which the state was set back, until the next start.
const std::string setback_document = "set_back_to";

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

/// Of the jobs that would get a new run. A service's replicas are meant to run again.
std::vector<JobId> hold_jobs(Store& store, const std::vector<Run>& gone, const std::string& cause) {
  std::set<JobId> interrupted;
  for (const Run& run : gone) {
    using enum Outcome;
    if (run.outcome != cancelled && run.outcome != idle && run.outcome != time_limit) interrupted.insert(run.job);
  }
  std::vector<JobId> held;
  for (JobRecord& record : store.jobs({.since = never})) {
    Job& job = record.job;
    const bool would_run = record.state == JobState::waiting || (job.terms.resumable && interrupted.contains(job.id));
    if (!would_run || !record.outside.empty() || !job.request.service.empty()) continue;
    if (!job.on_hold) held.push_back(job.id);
    job.on_hold = true;
    record.message = "it may have run already: " + cause;
    store.put(record);
  }
  return held;
}

}  // namespace

Setback settle_setback(Store& store, Time time, const std::string& cause) {
  const std::filesystem::path state = store.database().file().parent_path();
  const std::vector<Run> gone = runs_that_are_gone(store, state);
  Setback setback{.time = time,
                  .held = hold_jobs(store, gone, cause),
                  .revoked_tokens = store::Tokens{store.database()}.revoke_all(os::now())};
  store.database().execute("DELETE FROM sessions");
  store.put_document(setback_document, std::to_string(time.time_since_epoch().count()));

  LostRuns lost{.since = time};
  for (const Run& run : gone) {
    lost.runs.insert(run.id);
    setback.lost.push_back(run.job);
  }
  lost.write(state);
  std::ranges::sort(setback.lost);
  return setback;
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
