#include "backends/slurm/job_updates.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/dependents.hpp"
#include "backends/slurm/pinning.hpp"

namespace allot::slurm {
namespace {

/// scontrol calls slurmctld once for each job, and each call takes its lock on all of them.
constexpr std::size_t jobs_per_update = 100;
constexpr std::size_t comments_per_turn = 20;
constexpr std::size_t notices_per_turn = 2000;

/// Without the job's own id, so that many share it.
std::string words_for(const Notice& notice) { return notice.job ? notice.text : "refused: " + notice.text; }

/// Jobs that are to get the same comment share a command.
using ByComment = std::map<std::string, Words>;

struct Batch {
  std::string setting;
  Words jobs;
};

/// Each is over soon enough for a start or a stop to wait for it.
std::vector<Batch> batches_of(const ByComment& groups) {
  std::vector<Batch> batches;
  for (const auto& [comment, jobs] : groups) {
    for (std::size_t place = 0; place < jobs.size(); ++place) {
      if (place % jobs_per_update == 0) batches.push_back({"Comment=" + comment, {}});
      batches.back().jobs.push_back(jobs[place]);
    }
  }
  return batches;
}

}  // namespace

JobUpdates::JobUpdates(const Options& options, const Commands& slurm, const Snapshot& snapshot,
                       const RunReconciler& reconciler)
    : options_{options}, slurm_{slurm}, snapshot_{snapshot}, reconciler_{reconciler} {}

void JobUpdates::tell(const std::string& job, const Notice& notice) {
  if (snapshot_.queue.find(job) == nullptr) return;
  notices_[job] = notice;
  enqueue(job, notice.kind == Notice::Kind::refused);
}

void JobUpdates::enqueue(const std::string& job, bool is_urgent) {
  if (queued_.insert(job).second || is_urgent) queue_.insert(is_urgent ? queue_.begin() : queue_.end(), job);
}

void JobUpdates::note(const JobTable::Ids& changed) {
  for (const std::string& job : changed) {
    const SqueueRow* row = waiting(job);
    if (row != nullptr && has_parked_dependency(*row)) parked_.insert(job);
    if (row == nullptr) {
      if (addressee(job) == nullptr) notices_.erase(job);
      if (notices_.contains(job)) enqueue(job, false);
    } else if (snapshot_.governs(*row)) {
      if (!row->is_held) unheld_.insert(job);
      if (notices_.contains(job)) enqueue(job, false);  // Its owner may have written over it.
    } else if (snapshot_.hook.kind == Hook::Kind::allots && snapshot_.may_take_gpus(*row)) {
      diverted_.insert(job);
    } else if (snapshot_.hook.kind == Hook::Kind::foreign && row->reason == "JobHeldUser" && row->restarts == 0) {
      bystanders_.insert(job);
    }
  }
}

const SqueueRow* JobUpdates::waiting(const std::string& job) const {
  const SqueueRow* row = snapshot_.queue.find(job);
  return row != nullptr && row->stage == Stage::pending && reconciler_.run_of(job) == nullptr ? row : nullptr;
}

const SqueueRow* JobUpdates::addressee(const std::string& job) const {
  const auto notice = notices_.find(job);
  if (notice == notices_.end()) return nullptr;
  if (notice->second.kind != Notice::Kind::running) return waiting(job);
  // A notice may come before its run has begun.
  const BookedRun* run = reconciler_.run_of(job);
  return run == nullptr || run->own ? nullptr : snapshot_.queue.find(job);
}

void JobUpdates::tend(const std::function<bool()>& may_go_on) {
  hold_strays(may_go_on);
  restore_dependencies();
  divert_to_cpu_nodes();
  cancel_dismissed(may_go_on);
  drain_and_resume();
  try_to([this] { free_bystanders(); });
  post_notices(may_go_on);
}

bool JobUpdates::try_to(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Away&) {
    throw;
  } catch (const Failure& failure) {
    const bool was_overtaken = std::string_view{failure.what()}.ends_with("Job has already finished");
    if (!was_overtaken && std::exchange(last_complaint_, failure.what()) != failure.what())
      options_.complain(failure.what());
    return false;
  }
}

/// After a requeue by its owner or by the failure of a node, say, or from before allot came.
void JobUpdates::hold_strays(const std::function<bool()>& may_go_on) {
  std::erase_if(unheld_, [this](const std::string& job) {
    const SqueueRow* row = waiting(job);
    return row == nullptr || row->is_held || !snapshot_.should_be_held(*row);
  });
  ByComment groups;
  std::set<const SqueueRow*> rows;
  for (const std::string& job : unheld_) {
    if (const SqueueRow* row = waiting(job); rows.insert(row).second)
      groups[row->comment.text()].push_back(row->address());
  }
  for (const Batch& batch : batches_of(groups)) {
    try_to([&] { slurm_.update(batch.jobs, {"Priority=0", batch.setting}); });
    if (!may_go_on()) return;
  }
}

void JobUpdates::cancel_dismissed(const std::function<bool()>& may_go_on) {
  std::erase_if(dismissals_, [this](const auto& dismissal) {
    const SqueueRow* row = snapshot_.queue.find(dismissal.first);
    return row == nullptr || row->stage == Stage::ended;
  });
  ByComment groups;
  for (const auto& [job, why] : dismissals_) {
    const SqueueRow* row = waiting(job);
    if (row != nullptr) groups[Comment{.owners = row->comment.owners, .notice = why}.text()].push_back(job);
  }
  for (const Batch& batch : batches_of(groups)) {
    try_to([&] { slurm_.update(batch.jobs, {batch.setting}); });
    try_to([&] { slurm_.for_jobs({"scancel"}, batch.jobs); });
    if (!may_go_on()) return;
  }
}

void JobUpdates::drain_and_resume() {
  std::erase_if(resumptions_, [this](const std::string& node) {
    const SlurmNode* machine = snapshot_.machines.find(node);
    return machine == nullptr || (!machine->is_drained && !machine->is_down);
  });
  Words to_drain;
  Words to_resume;
  for (const auto& [name, machine] : snapshot_.machines.nodes) {
    const bool is_closed = drained_ && drained_->contains(name);
    if (is_closed && !machine.is_drained && !machine.is_down) to_drain.push_back(name);
    if (resumptions_.contains(name) || (drained_ && !is_closed && machine.is_drained_by_allot())) {
      to_resume.push_back(name);
    }
  }
  const auto update = [this](const Words& nodes, Words settings) {
    settings.insert(settings.begin(), {"scontrol", "update", fmt::format("NodeName={}", fmt::join(nodes, ","))});
    return nodes.empty() || try_to([&] { slurm_.order(settings); });
  };
  update(to_drain, {"State=DRAIN", fmt::format("Reason={}", allots_drain)});
  if (update(to_resume, {"State=RESUME"})) resumptions_.clear();
}

/// A hook that is not allot's may hold every job, and then nobody else would release these.
void JobUpdates::free_bystanders() {
  std::erase_if(bystanders_,
                [this](const std::string& job) { return waiting(job) == nullptr || !waiting(job)->is_held; });
  if (bystanders_.empty()) return;
  if (!hook_holds_every_job_) {
    hook_holds_every_job_ = holds_every_job(slurm_, waiting(*bystanders_.begin())->partitions.front());
  }
  std::set<std::string> addresses;
  for (const std::string& job : bystanders_) addresses.insert(waiting(job)->address());
  if (*hook_holds_every_job_) slurm_.for_jobs({"scontrol", "release"}, Words{addresses.begin(), addresses.end()});
  bystanders_.clear();
}

void JobUpdates::divert_to_cpu_nodes() {
  std::erase_if(diverted_, [this](const std::string& job) {
    const SqueueRow* row = waiting(job);
    return row == nullptr || !row->is_held || row->comment.on_hold || !row->reason.starts_with("JobHeld") ||
           snapshot_.governs(*row);
  });
  std::set<const SqueueRow*> rows;
  for (const std::string& job : diverted_) rows.insert(waiting(job));
  for (const SqueueRow* row : rows) try_to([&] { release_onto_cpu_nodes(*row, snapshot_, slurm_); });
}

void JobUpdates::restore_dependencies() {
  std::erase_if(parked_, [this](const std::string& job) {
    return waiting(job) == nullptr || !has_parked_dependency(*waiting(job));
  });
  std::set<const SqueueRow*> rows;
  for (const std::string& job : parked_) rows.insert(waiting(job));
  for (const SqueueRow* row : rows) {
    const auto restored = restored_dependency(*row, [this](std::int64_t job) { return reconciler_.is_warned(job); });
    if (restored) try_to([&] { slurm_.update(Words{row->address()}, {"Dependency=" + *restored}); });
  }
}

void JobUpdates::post_notices(const std::function<bool()>& may_go_on) {
  ByComment groups;
  for (std::size_t looks = 0; looks < notices_per_turn && groups.size() < comments_per_turn && !queue_.empty();
       ++looks) {
    const std::string job = std::move(queue_.front());
    queue_.pop_front();
    queued_.erase(job);
    const SqueueRow* row = addressee(job);
    if (row == nullptr || dismissals_.contains(job)) continue;
    if (notices_.at(job).kind == Notice::Kind::running && row->stage != Stage::running) continue;
    // Tasks that share a record show the reason of the first. To write each its own would split the record.
    if (row->tasks.size() > 1 && job != fmt::format("{}_{}", row->array, row->tasks.front())) continue;
    Comment comment = row->comment;
    comment.notice = words_for(notices_.at(job));
    if (std::string text = comment.text(); text != row->comment.text()) groups[std::move(text)].push_back(job);
  }
  for (const Batch& batch : batches_of(groups)) {
    if (may_go_on() && try_to([&] { post(batch.jobs, batch.setting); })) continue;
    for (const std::string& job : batch.jobs) enqueue(job, !notices_.at(job).job);
  }
}

void JobUpdates::post(const Words& jobs, const std::string& setting) const {
  Words addresses;
  for (const std::string& job : jobs) addresses.push_back(addressee(job)->address());
  slurm_.update(addresses, {setting});
  for (const std::string& job : jobs) {
    // The owner of an srun is looking at its terminal.
    if (const Notice& notice = notices_.at(job); !notice.job && !waiting(job)->is_batch) {
      std::ignore = slurm_.attempt({"scontrol", "notify", job, "allot: " + words_for(notice)});
    }
  }
}

}  // namespace allot::slurm
