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

/// Does nothing unless some job keeps other users off its nodes.
void add_users(Restrictions& restrictions, const Snapshot& snapshot, const RunReconciler& reconciler) {
  const auto is_private = [](const auto& job) {
    return job.second->wants.sharing == Sharing::own_user && job.second->stage != Stage::ended;
  };
  const auto keeps_users_apart = [](const auto& partition) { return partition.second.keeps_users_apart; };
  if (std::ranges::none_of(snapshot.site->partitions, keeps_users_apart) &&
      std::ranges::none_of(snapshot.queue.jobs(), is_private))
    return;
  for (const auto& job : snapshot.queue.jobs()) {
    const auto& [id, row] = job;
    if (row->stage == Stage::ended) continue;
    Words nodes = row->nodes;
    if (const BookedRun* run = reconciler.run_of(id)) {
      for (const Part& part : run->parts) nodes.push_back(part.node);
    } else if (row->stage == Stage::pending) {
      if (snapshot.governs(*row) && !row->comment.on_hold) restrictions.waiting_users.insert(row->user);
      continue;
    }
    for (const std::string& node : nodes) {
      restrictions.tenancies[node].users.insert(row->user);
      restrictions.tenancies[node].is_private |= is_private(job);
    }
  }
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
  if (report_restrictions(news) || nodes_changed) {
    for (const auto& [id, row] : snapshot_.queue.jobs()) changed.insert(id);
  }
  if (news.restrictions_changed) changed.insert(following_use_.begin(), following_use_.end());
  for (const auto& [id, until] : cleared_until_) {
    if (until <= now) changed.insert(id);
  }

  Readiness readiness{snapshot_.queue, [this](const std::string& id) { return reconciler_.run_of(id) != nullptr; },
                      now};
  for (const std::string& id : changed) {
    conditional_.erase(id);
    obstacles_.erase(id);
    cleared_until_.erase(id);
    following_use_.erase(id);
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
  report_drawn(changed, news);
  report_taken(moved, news);
  is_first_ = false;
  return news;
}

bool ChangeReporter::report_nodes(News& news) {
  Cluster cluster = snapshot_.cluster();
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

bool ChangeReporter::report_restrictions(News& news) {
  Restrictions now{.site = snapshot_.site, .nodes = nodes_, .partitions = snapshot_.machines.partitions};
  add_users(now, snapshot_, reconciler_);
  for (const auto& [id, backoff] : reconciler_.backoffs()) {
    if (backoff.own) now.own_lessons[*backoff.own] = backoff.lesson;
  }
  if (!now.tenancies.empty() || !now.waiting_users.empty() || !reconciler_.backoffs().empty()) {
    for (const auto& [name, machine] : snapshot_.machines.nodes) {
      if (!machine.is_closed && !machine.is_down && !machine.is_drained)
        now.free[name] = machine.node.capacity.beyond(machine.used);
    }
  }
  const Restrictions& before = *restrictions_;
  if (now == before) return false;
  const auto is_private = [](const auto& one) { return one.second.is_private; };
  const bool concerns_all = now.site != before.site || now.partitions != before.partitions ||
                            (now.tenancies != before.tenancies && std::ranges::any_of(now.tenancies, is_private));
  restrictions_ = std::make_shared<const Restrictions>(std::move(now));
  clearer_.emplace(restrictions_);
  news.restrictions_changed = true;
  return concerns_all;
}

void ChangeReporter::report_drawn(const JobTable::Ids& changed, News& news) {
  const Site& site = *snapshot_.site;
  bool has_changed = false;
  for (const std::string& id : changed) {
    has_changed |= others_draws_.erase(id) > 0;
    const SqueueRow* row = snapshot_.queue.find(id);
    if (site.limits.empty() || row == nullptr || row->stage != Stage::running || reported_.contains(id)) continue;
    const Wants& wants = row->wants;
    const JobRequest has{
        .resources = {gpus_on(std::ssize(row->nodes), wants), wants.total.cpus * 1000, wants.total.memory}};
    Consumer consumer = consumer_of(*row, has, std::ssize(row->nodes));
    consumer.partition = row->partitions.empty() ? "" : row->partitions.front();
    consumer.partitions_qos = site.partition(consumer.partition).qos;
    Clearance clearance;
    site.limits.apply(consumer, clearance);
    if (clearance.draws.empty()) continue;
    others_draws_[id] = std::move(clearance.draws);
    has_changed = true;
  }
  if (!has_changed) return;
  news.drawn.emplace();
  for (const auto& [id, draws] : others_draws_) {
    for (const Draw& draw : draws) (*news.drawn)[draw.limit] += draw.amount;
  }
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
    const bool is_emptying = machine.is_drained_by_others() && machine.used.cpus > 0;
    const bool is_closed = (machine.is_closed || is_emptying) && !machine.is_down;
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
    clear(job, row);
  } catch (const BadInput& mistake) {
    job.problem = mistake.what();
  }
  return job;
}

/// Narrows the job's request to what Slurm would start now. Throws BadInput.
void ChangeReporter::clear(OutsideJob& job, const SqueueRow& row) {
  const Site& site = *snapshot_.site;
  const auto refill = [&](const Words& partitions, Sharing sharing) {
    translator_->fill(job.request = {}, row, partitions, sharing);
  };
  const std::int64_t nodes = row.components.empty() ? translator_->nodes_for(job.request) : row.wants.total.nodes;
  PartitionChoice partitions =
      choose_among(row.partitions, consumer_of(row, job.request, nodes), nodes, site, snapshot_.machines.partitions);
  if (row.stage != Stage::pending) partitions.open = row.partitions;
  if (partitions.open.empty()) {
    obstacles_[job.id] = std::move(partitions.waits_for);
    return;
  }
  if (partitions.open != row.partitions) refill(partitions.open, row.wants.sharing);

  const StartBackoff* backoff = reconciler_.backoff_of(job.id);
  Applicant applicant{.consumer = consumer_of(row, job.request, nodes),
                      .is_private = row.wants.sharing == Sharing::own_user,
                      .can_take_whole_nodes = true,
                      .lesson = backoff == nullptr ? nullptr : &backoff->lesson};
  applicant.consumer.partition = partitions.open.front();
  applicant.consumer.partitions_qos = site.partition(partitions.open.front()).qos;
  Verdict verdict = clearer_->judge(applicant, job.request, os::now());
  Clearance& clearance = verdict.clearance;
  job.draws = std::move(clearance.draws);
  if (row.stage != Stage::pending) return;

  if (verdict.needs_whole_nodes) refill(partitions.open, Sharing::nobody);
  std::ranges::move(clearance.rules, std::back_inserter(job.request.choice.rules));
  if (!clearance.waits_for.empty()) obstacles_[job.id] = std::move(clearance.waits_for);
  if (clearance.holds_until != never) cleared_until_[job.id] = clearance.holds_until;
  if (verdict.follows_use) following_use_.insert(job.id);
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
  if (const auto obstacle = obstacles_.find(id); obstacle != obstacles_.end()) return obstacle->second;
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
