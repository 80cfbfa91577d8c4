#include "backends/slurm/change_reporter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// For the server to make a run of a job that is already over. It does not if the job has no team.
constexpr Duration time_to_adopt = std::chrono::seconds{10};

/// For a job whose launch has failed unseen, as while the server was down.
constexpr Duration rest_after_failure = std::chrono::minutes{1};

Resources least(const Resources& one, const Resources& other) { return one - one.beyond(other); }
Resources most(const Resources& one, const Resources& other) { return one + other.beyond(one); }

std::string in_words(const StartBackoff& backoff) {
  return fmt::format("another try within {}, since Slurm did not start it ({})", to_string(backoff.pause),
                     backoff.lesson.why);
}

/// sinfo counts no part of a GPU as a GPU in use.
Resources in_whole_gpus(Resources resources) {
  if (resources.gpus.is_fraction()) resources.gpus = {};
  return resources;
}

void keep_if(bool belongs, std::set<std::string>& set, const std::string& id) {
  if (belongs) {
    set.insert(id);
  } else {
    set.erase(id);
  }
}

}  // namespace

ChangeReporter::ChangeReporter(const Snapshot& snapshot, const RunReconciler& reconciler, bool observes)
    : snapshot_{snapshot}, reconciler_{reconciler}, observes_{observes} {}

News ChangeReporter::report(JobTable::Ids changed) {
  News news;
  const Time now = os::now();
  // A run has come of these, and ended.
  std::erase_if(glimpsed_, [&](const auto& one) { return changed.contains(one.first); });
  for (const auto& [id, until] : glimpsed_) changed.insert(id);
  std::erase_if(glimpsed_, [&](const auto& one) { return one.second <= now; });
  const JobTable::Ids moved = changed;
  const bool nodes_changed = report_nodes(news);
  if (gate_.follow(nodes_, news) || nodes_changed) {
    for (const auto& [id, row] : snapshot_.queue.jobs()) changed.insert(id);
  }
  changed.merge(gate_.take_stale(now));

  Readiness readiness{snapshot_.queue, [this](const std::string& id) { return reconciler_.run_of(id) != nullptr; },
                      now};
  for (const std::string& id : changed) {
    conditional_.erase(id);
    gate_.forget(id);
    std::optional<OutsideJob> job = describe(id, readiness);
    keep_if(job && job->running, strays_, id);
    if (!job) {
      if (reported_.erase(id) > 0) news.left.push_back(id);
    } else if (OutsideJob& known = reported_[id]; known != *job) {
      news.jobs.push_back(known = std::move(*job));
    }
  }
  if (!changed.empty() || now >= conditions_hold_until_) {
    for (const std::string& id : conditional_) {
      OutsideJob& job = reported_.at(id);
      std::string what = waits_for(id, *snapshot_.queue.find(id), readiness);
      if (what == job.waits_for) continue;
      job.waits_for = std::move(what);
      news.jobs.push_back(job);
    }
    conditions_hold_until_ = readiness.holds_until();
  }
  news.drawn = gate_.drawn_by_others(changed, [this](const std::string& id) { return reported_.contains(id); });
  report_taken(moved, news);
  is_first_ = false;
  return news;
}

bool ChangeReporter::report_nodes(News& news) {
  Cluster cluster = snapshot_.cluster();
  // allot's drain would stop a node's runs in the end. Slurm's lets them finish, so until then it is only closed.
  emptying_.clear();
  std::erase_if(cluster.outages, [this](const Outage& outage) {
    const std::string& node = outage.nodes.front();
    const auto is_on_it = [&](const auto& booked) {
      return std::ranges::count(booked.second.parts, node, &Part::node) > 0;
    };
    return outage.kind == OutageKind::drain &&
           (snapshot_.machines.find(node)->used.cpus > 0 || std::ranges::any_of(reconciler_.runs(), is_on_it)) &&
           emptying_.insert(node).second;
  });
  news.cluster_changed = cluster != cluster_;
  cluster_ = std::move(cluster);

  const bool nodes_changed = !nodes_ || *nodes_ != cluster_.nodes;
  if (nodes_changed) {
    nodes_ = std::make_shared<const std::vector<Node>>(cluster_.nodes);
    translator_.emplace(snapshot_, nodes_);
  }
  const bool counts_memory = snapshot_.settings.counts_memory();
  const bool memory_changed = std::exchange(counts_memory_, counts_memory) != counts_memory;
  return std::exchange(hook_, snapshot_.hook.kind) != snapshot_.hook.kind || nodes_changed || memory_changed;
}

/// What others use of a node is what Slurm says is used there, less what the server knows of. sinfo and squeue do not
/// answer at one instant, so it is unknown whether a job that is just coming or going was counted. Within that doubt,
/// the last figure stands.
void ChangeReporter::report_taken(const JobTable::Ids& changed, News& news) {
  std::map<std::string, Resources> sure;
  std::map<std::string, Resources> in_doubt;
  const auto count = [&](const std::string& id, const std::vector<Part>& parts) {
    const SqueueRow* row = snapshot_.queue.find(id);
    const bool is_steady = row != nullptr && row->stage == Stage::running && !changed.contains(id);
    for (const Part& part : parts) (is_steady ? sure : in_doubt)[part.node] += in_whole_gpus(part.resources);
  };
  for (const auto& [id, run] : reconciler_.runs()) count(run.end ? "" : run.slurm_id, run.parts);
  for (const std::string& id : strays_) count(id, reported_.at(id).running->parts);

  std::map<std::string, Resources> taken;
  for (const auto& [name, machine] : snapshot_.machines.nodes) {
    const Resources at_most = machine.used.beyond(sure[name]);
    const Resources before = taken_[name];
    const Resources others = most(at_most.beyond(in_doubt[name]), least(before, at_most));
    const bool is_closed = (machine.is_closed || emptying_.contains(name)) && !machine.is_down;
    taken[name] = is_closed ? machine.node.capacity : least(others, machine.node.capacity);
    if (taken[name] != before || news.cluster_changed) news.taken[name] = taken[name];
  }
  taken_ = std::move(taken);
}

std::optional<OutsideJob> ChangeReporter::as_before(const std::string& id) const {
  const auto found = reported_.find(id);
  return found == reported_.end() ? std::nullopt : std::optional{found->second};
}

std::optional<OutsideJob> ChangeReporter::describe(const std::string& id, Readiness& readiness) {
  if (const StartBackoff* backoff = reconciler_.backoff_of(id); backoff != nullptr && backoff->own) {
    if (os::now() >= backoff->until) return std::nullopt;
    return OutsideJob{.id = id, .waits_for = in_words(*backoff), .own = backoff->own};
  }
  const SqueueRow* row = snapshot_.queue.find(id);
  if (row == nullptr) {
    accounted_.erase(id);
    return std::nullopt;
  }
  if (const BookedRun* run = reconciler_.run_of(id)) {
    accounted_.insert(id);
    if (run->own) return OutsideJob{.id = id, .own = run->job};
    std::optional<OutsideJob> job = as_before(id);
    if (!job) job = read(id, *row);
    job->running.reset();
    if (row->stage == Stage::running) job->request.time_limit = row->time_limit;  // An administrator may extend it.
    return job;
  }
  if (!snapshot_.governs(*row)) return std::nullopt;
  switch (row->stage) {
    case Stage::pending:
      break;
    case Stage::running:
      accounted_.insert(id);
      return read_running(id, *row);
    case Stage::completing:
      if (is_first_) accounted_.insert(id);
      return as_before(id);
    case Stage::ended:
      return describe_ended(id, *row);
  }
  accounted_.erase(id);
  OutsideJob job = read(id, *row);
  job.waits_for = waits_for(id, *row, readiness);
  if (readiness.is_conditional(*row) || reconciler_.backoff_of(id) != nullptr || row->has_failed_to_launch()) {
    conditional_.insert(id);
  }
  return job;
}

/// A job that began and ended between two polls has used GPUs all the same.
std::optional<OutsideJob> ChangeReporter::describe_ended(const std::string& id, const SqueueRow& row) {
  if (glimpsed_.contains(id)) return as_before(id);
  const auto was_its_run = [&](const auto& booked) { return booked.second.slurm_id == id; };
  const bool is_news = accounted_.insert(id).second && !is_first_ && !row.nodes.empty() && !row.comment.ticket();
  if (!is_news || std::ranges::any_of(reconciler_.runs(), was_its_run)) return std::nullopt;
  glimpsed_[id] = os::now() + time_to_adopt;
  return read_running(id, row);
}

OutsideJob ChangeReporter::read(const std::string& id, const SqueueRow& row) {
  OutsideJob job{.id = id, .submitted = row.submitted, .home = row.account};
  try {
    translator_->fill(job.request, row, row.partitions, row.wants.sharing);
    gate_.clear(job, row, *translator_);
  } catch (const BadInput& mistake) {
    job.problem = mistake.what();
  }
  return job;
}

/// Nothing for a job that cannot be a run. It then counts as taken, like any other of Slurm's.
std::optional<OutsideJob> ChangeReporter::read_running(const std::string& id, const SqueueRow& row) {
  Whereabouts whereabouts{.start = row.started.value_or(row.submitted), .parts = translator_->parts_of(row)};
  if (whereabouts.parts.empty() || !row.problem.empty()) return std::nullopt;
  for (const auto& [number, run] : reconciler_.runs()) {
    if (run.slurm_id == id && run.end) whereabouts.start = std::max(whereabouts.start, run.end->time);  // Paid for.
  }
  OutsideJob job = read(id, row);
  job.running = std::move(whereabouts);
  return job;
}

std::string ChangeReporter::waits_for(const std::string& id, const SqueueRow& row, Readiness& readiness) const {
  if (std::string what = readiness.waits_for(id, row); !what.empty()) return what;
  if (std::string what = gate_.obstacle_to(id); !what.empty()) return what;
  if (observes_ || reconciler_.is_held_by_a_person(id))
    return row.is_held ? fmt::format("'scontrol release {}'", id) : "";
  if (!row.is_held && !snapshot_.should_be_held(row)) return "Slurm to start it, since no job_submit.lua has held it";
  const StartBackoff* backoff = reconciler_.backoff_of(id);
  if (backoff == nullptr && row.has_failed_to_launch() && !readiness.has_come(row.submitted + rest_after_failure)) {
    return fmt::format("another try, since its launch failed ({})", row.reason);
  }
  if (backoff == nullptr || readiness.has_come(backoff->until)) return "";
  return in_words(*backoff);
}

}  // namespace allot::slurm
