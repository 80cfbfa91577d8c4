#include "backends/slurm/gate.hpp"

#include <algorithm>
#include <utility>

#include "os/process.hpp"

namespace allot::slurm {
namespace {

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

}  // namespace

bool Gate::follow(std::shared_ptr<const std::vector<Node>> nodes, News& news) {
  Restrictions now{.site = snapshot_.site, .nodes = std::move(nodes), .partitions = snapshot_.machines.partitions};
  add_users(now, snapshot_, reconciler_);
  for (const auto& [id, backoff] : reconciler_.backoffs()) {
    if (backoff.own) now.own_lessons[*backoff.own] = backoff.lesson;
  }
  if (!now.tenancies.empty() || !now.waiting_users.empty() || !reconciler_.backoffs().empty()) {
    for (const auto& [name, machine] : snapshot_.machines.nodes) {
      if (machine.is_closed || machine.is_down || machine.is_drained) continue;
      now.free[name] = machine.node.capacity.beyond(machine.used);
    }
  }
  const Restrictions& before = *restrictions_;
  if (now == before) return false;
  const auto is_private = [](const auto& one) { return one.second.is_private; };
  const bool concerns_all = now.site != before.site || now.nodes != before.nodes ||
                            now.partitions != before.partitions ||
                            (now.tenancies != before.tenancies && std::ranges::any_of(now.tenancies, is_private));
  news.restrictions_changed = concerns_all || now.own_lessons != before.own_lessons;
  has_use_changed_ = true;
  restrictions_ = std::make_shared<const Restrictions>(std::move(now));
  clearer_.emplace(restrictions_);
  return concerns_all;
}

JobTable::Ids Gate::take_stale(Time now) {
  JobTable::Ids stale;
  for (const auto& [job, finding] : findings_) {
    if (finding.holds_until <= now || (finding.follows_use && has_use_changed_)) stale.insert(job);
  }
  has_use_changed_ = false;
  return stale;
}

void Gate::clear(OutsideJob& job, const SqueueRow& row, JobTranslator& translator) {
  const Site& site = *snapshot_.site;
  const auto refill = [&](const Words& partitions, Sharing sharing) {
    translator.fill(job.request = {}, row, partitions, sharing);
  };
  const std::int64_t nodes = row.components.empty() ? translator.nodes_for(job.request) : row.wants.total.nodes;
  PartitionChoice partitions =
      choose_among(row.partitions, consumer_of(row, job.request, nodes), nodes, site, snapshot_.machines.partitions);
  if (row.stage != Stage::pending) partitions.open = row.partitions;
  if (partitions.open.empty()) {
    findings_[job.id] = {.obstacle = std::move(partitions.waits_for)};
    return;
  }
  if (partitions.open != row.partitions) refill(partitions.open, row.wants.sharing);

  const StartBackoff* backoff = reconciler_.backoff_of(job.id);
  Applicant applicant{.consumer = consumer_of(row, job.request, nodes),
                      .is_private = row.wants.sharing == Sharing::own_user,
                      .can_take_whole_nodes = true,
                      .lesson = backoff == nullptr ? nullptr : &backoff->lesson};
  site.enter(applicant.consumer, partitions.open.front());
  Verdict verdict = clearer_->judge(applicant, job.request, os::now());
  Clearance& clearance = verdict.clearance;
  job.draws = std::move(clearance.draws);
  if (row.stage != Stage::pending) return;

  if (verdict.needs_whole_nodes) refill(partitions.open, Sharing::nobody);
  std::ranges::move(clearance.rules, std::back_inserter(job.request.choice.rules));
  if (!clearance.waits_for.empty() || clearance.holds_until != never || verdict.follows_use) {
    findings_[job.id] = {std::move(clearance.waits_for), clearance.holds_until, verdict.follows_use};
  }
}

std::string Gate::obstacle_to(const std::string& job) const {
  const auto found = findings_.find(job);
  return found == findings_.end() ? "" : found->second.obstacle;
}

std::optional<std::map<std::string, std::int64_t>> Gate::drawn_by_others(
    const JobTable::Ids& changed, const std::function<bool(const std::string&)>& is_known) {
  const Site& site = *snapshot_.site;
  bool has_changed = false;
  for (const std::string& id : changed) {
    has_changed |= others_draws_.erase(id) > 0;
    const SqueueRow* row = snapshot_.queue.find(id);
    if (site.limits.empty() || row == nullptr || row->stage != Stage::running || is_known(id)) continue;
    const Wants& wants = row->wants;
    const std::int64_t nodes = std::ssize(row->nodes);
    const JobRequest has{.resources = {gpus_on(nodes, wants), wants.total.cpus * 1000, wants.total.memory}};
    Consumer consumer = consumer_of(*row, has, nodes);
    site.enter(consumer, row->partitions.empty() ? "" : row->partitions.front());
    Clearance clearance;
    site.limits.apply(consumer, clearance);
    if (clearance.draws.empty()) continue;
    others_draws_[id] = std::move(clearance.draws);
    has_changed = true;
  }
  if (!has_changed) return std::nullopt;
  std::map<std::string, std::int64_t> drawn;
  for (const auto& [id, draws] : others_draws_) {
    for (const Draw& draw : draws) drawn[draw.limit] += draw.amount;
  }
  return drawn;
}

}  // namespace allot::slurm
