#include "backends/slurm/handover.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <system_error>
#include <thread>

#include <fmt/format.h>

#include "backends/slurm/dependents.hpp"
#include "backends/slurm/pinning.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// A server that is still up may hold a job again before it notices.
constexpr int most_rounds = 3;
constexpr int seconds_to_spare = 15;

/// What takes allot's traces off a waiting job.
Words settings_that_restore(const SqueueRow& row) {
  Words settings;
  if (!row.comment.notice.empty() || row.comment.save) {
    settings.push_back("Comment=" + Comment{.on_hold = row.comment.on_hold, .owners = row.comment.owners}.text());
  }
  std::ranges::move(settings_that_unpin(row), std::back_inserter(settings));
  if (row.is_delayed_by_requeue() && row.is_held) settings.emplace_back("StartTime=now");
  return settings;
}

void restore_dependency(const SqueueRow& row, std::map<Words, Words>& updates) {
  const std::optional<std::string> restored = restored_dependency(row, [](std::int64_t) { return false; });
  if (restored) updates[{"Dependency=" + *restored}].push_back(row.address());
}

/// Adds the jobs that it releases. Says whether there were any.
bool release_all(const Commands& slurm, const Snapshot& snapshot, bool bystanders_too,
                 std::set<std::string>& released) {
  std::map<Words, Words> updates;
  Words held;
  std::set<const SqueueRow*> seen;
  for (const auto& [id, row] : snapshot.queue.jobs()) {
    if (row->stage != Stage::pending) continue;
    const bool is_first = seen.insert(row).second;
    if (is_first) restore_dependency(*row, updates);
    const bool is_ours = snapshot.may_take_gpus(*row) || (bystanders_too && row->reason == "JobHeldUser");
    if (!is_ours || row->comment.ticket()) continue;
    const bool is_freed = row->is_held && !row->comment.on_hold && row->state == "PENDING";
    if (is_freed) released.insert(id);
    for (const SqueueRow& piece : is_first ? row->pieces() : std::span<const SqueueRow>{}) {
      if (const Words settings = settings_that_restore(piece); !settings.empty())
        updates[settings].push_back(piece.address());
      if (is_freed) held.push_back(piece.address());
    }
  }
  for (const auto& [settings, jobs] : updates) slurm.update(jobs, settings);
  slurm.for_jobs({"scontrol", "release"}, held);
  return !held.empty();
}

void release_until_none_is_held(const Commands& slurm, Snapshot& snapshot, bool bystanders_too,
                                std::set<std::string>& released) {
  for (int round = 1; round <= most_rounds; ++round) {
    snapshot.queue.refresh(slurm, snapshot.settings.release());
    try {
      if (!release_all(slurm, snapshot, bystanders_too, released)) return;
    } catch (const Failure&) {  // A job that has just ended fails its whole command.
      if (round == most_rounds) throw;
    }
  }
}

/// Requeues each job that has had its --signal, once it has exited or its time is up. Says whether any has yet to.
bool requeue_warned_jobs(const Commands& slurm, const Snapshot& snapshot) {
  bool is_any_left = false;
  for (const auto& [id, row] : snapshot.queue.jobs()) {
    const std::optional<Pin>& pin = row->pieces().front().admin_comment.pin;
    if (!pin || !pin->warned_until || row->stage == Stage::pending) continue;
    const bool is_late = row->stage == Stage::running && os::now() >= *pin->warned_until;
    if (row->has_exited() || is_late) {
      is_any_left |= slurm.attempt({"scontrol", "requeuehold", id}).succeeded();
    } else if (row->stage != Stage::ended && !row->is_held) {
      is_any_left |= os::now() < *pin->warned_until + std::chrono::seconds{seconds_to_spare};
    }
  }
  return is_any_left;
}

/// They are still saving their work, and will then be held.
bool has_stopping_jobs(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.queue.jobs(), [&](const auto& job) {
    const SqueueRow& row = *job.second;
    return row.stage == Stage::completing && row.is_held && row.restarts > 0 && snapshot.governs(row);
  });
}

/// Says whether there were any.
bool await_stopping_jobs(const Commands& slurm, Snapshot& snapshot) {
  if (!has_stopping_jobs(snapshot)) return false;
  const std::int64_t seconds = leading_number(snapshot.settings["KillWait"]).value_or(0) + seconds_to_spare;
  for (std::int64_t second = 0; second < seconds && has_stopping_jobs(snapshot); ++second) {
    std::this_thread::sleep_for(std::chrono::seconds{1});
    snapshot.queue.refresh(slurm, snapshot.settings.release());
  }
  return true;
}

}  // namespace

Handover leave(const Commands& slurm) {
  Snapshot snapshot;
  snapshot.settings = Settings::ask(slurm);
  const Hook before = Hook::ask(slurm, snapshot.settings);
  Mandate& mandate = snapshot.mandate;
  mandate = before.kind == Hook::Kind::allots ? before.mandate : Mandate::read(snapshot.settings);
  mandate.has_left = true;
  std::string obstacle;
  try {
    mandate.write(snapshot.settings);
  } catch (const std::system_error& error) {
    obstacle = fmt::format(" ({})", error.what());
  }

  Handover handover;
  snapshot.machines = SlurmNodes::ask(slurm, mandate.partitions);
  const bool is_foreign = before.kind == Hook::Kind::foreign && !snapshot.machines.partitions.empty();
  const bool holds_all = is_foreign && holds_every_job(slurm, snapshot.machines.partitions.begin()->first);
  if (is_foreign) {
    handover.warning = "Slurm's job_submit.lua is not allot's, and may go on holding new jobs; take that out of it";
  } else if (before.kind == Hook::Kind::allots && !Hook::ask(slurm, snapshot.settings).mandate.has_left) {
    handover.warning =
        fmt::format("job_submit.lua goes on holding new jobs{}; on slurmctld's machine, write '{}' to {}", obstacle,
                    mandate.text(), Mandate::file(snapshot.settings).string());
  }

  // Before their dependents are put back.
  for (snapshot.queue.refresh(slurm, snapshot.settings.release()); requeue_warned_jobs(slurm, snapshot);
       snapshot.queue.refresh(slurm, snapshot.settings.release())) {
    std::this_thread::sleep_for(std::chrono::seconds{1});
  }
  std::set<std::string> released;
  release_until_none_is_held(slurm, snapshot, holds_all, released);
  if (await_stopping_jobs(slurm, snapshot)) release_until_none_is_held(slurm, snapshot, holds_all, released);
  if (has_stopping_jobs(snapshot) && handover.warning.empty()) {
    handover.warning = "a job that allot stopped has not exited yet, and will then be held; run this again";
  }
  handover.jobs = released.size();
  for (const auto& [name, machine] : snapshot.machines.nodes) {
    if (!machine.is_drained_by_allot()) continue;
    slurm.order({"scontrol", "update", "NodeName=" + name, "State=RESUME"});
    ++handover.nodes;
  }
  return handover;
}

}  // namespace allot::slurm
