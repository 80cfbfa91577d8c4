#include "backends/kubernetes/workload_table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/kubernetes/api_calls.hpp"
#include "os/clocks.hpp"

namespace allot::kubernetes {

Workload& WorkloadTable::at(const std::string& id) {
  context_.to_review.insert(id);
  return all_.try_emplace(id, context_, id).first->second;
}

Workload* WorkloadTable::find(const std::string& id) {
  const auto found = all_.find(id);
  return found == all_.end() ? nullptr : &found->second;
}

PodRun* WorkloadTable::find(RunId run) const {
  const auto found = runs_.find(run);
  return found == runs_.end() ? nullptr : found->second.get();
}

void WorkloadTable::refresh(const ClusterCache::Changes& changes, News& news) {
  if (context_.is_first_view) {
    recover();
  } else {
    finish_recovery();
  }

  for (const PodPtr& pod : changes.pods) note_change(pod);
  for (const std::string& name : changes.jobs) note_job(name);
  if (changes.needs || changes.hosts) {
    for (const auto& [id, workload] : all_) {
      if (!workload.run() || changes.hosts) context_.to_review.insert(id);
    }
  }
  while (!agenda_.empty() && agenda_.begin()->first <= os::uptime())
    context_.to_review.insert(std::move(agenda_.extract(agenda_.begin()).value().second));
  sort_new_pods();
  for (const std::string& id : std::exchange(context_.to_review, {})) review(id, news);
  grouper_.prune();
  context_.is_first_view = false;
}

void WorkloadTable::recover() {
  std::map<RunId, std::pair<Receipt, std::vector<PodPtr>>, std::greater<>> found;
  for (const auto& [uid, pod] : context_.cache.pods()) {
    if (!pod->requirements || pod->node.empty()) continue;
    if (const std::optional<Receipt> receipt = context_.signer.read(pod->requirements->marks, uid)) {
      found[receipt->run].first = *receipt;
      found[receipt->run].second.push_back(pod);
    } else if (pod->has_ended()) {
      const bool is_of_job = pod->owner.kind == "Job";
      PodPtr& last =
          ended_unseen_[is_of_job ? PodGrouper::id_of({pod->name.space, pod->owner.name}) : PodGrouper::alone(*pod).id];
      if (!last || last->finished < pod->finished) last = pod;
    }
  }
  // Newest first: of a job's runs, only the last can still be open in the server's books.
  for (const auto& [id, run] : found) {
    if (!all_.contains(run.first.workload)) recover(run.first, run.second);
  }
  for (const auto& [whole, job] : context_.cache.jobs()) {
    const Name name = Name::from(whole);
    const bool is_one_job = job.is_gang || job.parallelism <= 1;
    if (!job.is_over && is_one_job && job.scheduler == context_.conventions.scheduler_name)
      at(PodGrouper::id_of(name)).stand_for(name, job.uid);
  }
}

void WorkloadTable::recover(const Receipt& receipt, const std::vector<PodPtr>& pods) {
  Workload& workload = at(receipt.workload);
  for (const PodPtr& pod : pods) workload.add(pod, grouper_.sort(pod, receipt.workload).value());
  workload.recover(receipt, pods);
  runs_[receipt.run] = workload.run();
  follow_logs(workload);
  listing_.try_emplace(receipt.run);
  if (workload.run()->is_part_bound()) part_bound_.insert(receipt.run);
}

/// The server has by now stopped the runs that it wants stopped. It starts again each that is not listed, so one that
/// lacks pods is left out for a turn, to be told where those were to go.
void WorkloadTable::finish_recovery() {
  ended_unseen_.clear();
  for (const RunId run : std::exchange(left_out_, {})) listing_.try_emplace(run);
  for (const RunId id : std::exchange(part_bound_, {})) {
    const PodRun* run = find(id);
    if (run == nullptr || run->is_stopping() || !run->is_part_bound()) continue;
    listing_.erase(id);
    left_out_.insert(id);
  }
}

void WorkloadTable::note_change(const PodPtr& pod) {
  if (!pod->workload.empty()) {
    context_.to_review.insert(pod->workload);
    if (!pod->is_pending() || PodGrouper::group_in(pod->workload) == pod->requirements->group) return;
    pod->workload.clear();
  }
  if (pod->is_active()) unsorted_.push_back(pod);
}

void WorkloadTable::note_job(const std::string& name) {
  const std::string id = PodGrouper::id_of(Name::from(name));
  if (all_.contains(id)) context_.to_review.insert(id);
  review_waiting(id + '/');
  review_waiting(PodGrouper::id_of_group(Name::from(name).space, ""));
}

void WorkloadTable::review_waiting(const std::string& prefix) {
  for (auto one = all_.lower_bound(prefix); one != all_.end() && one->first.starts_with(prefix); ++one) {
    if (!one->second.run()) context_.to_review.insert(one->first);
  }
}

void WorkloadTable::sort_new_pods() {
  for (const PodPtr& pod : std::exchange(unsorted_, {})) {
    if (!pod->is_active() || !pod->workload.empty()) continue;
    const std::optional<Address> address = grouper_.sort(pod);
    if (!address) {
      unsorted_.push_back(pod);
      continue;
    }
    at(address->id).add(pod, *address);
    if (pod->requirements->settings.contains("team") && pod->is_pending() && !context_.conventions.observes) {
      context_.notices.post_event(*pod, /*is_warning=*/true, "Ignored",
                                  fmt::format("{}team is ignored: a pod's team is that of its namespace", key_prefix));
    }
  }
}

void WorkloadTable::review(const std::string& id, News& news) {
  Workload* workload = find(id);
  if (workload == nullptr) return;
  const std::optional<JobId> own = workload->own();
  if (own) own_[*own] = id;
  const std::shared_ptr<PodRun> run = workload->run();

  if (const std::string problem = own ? workload->problem_with_new_pods() : ""; !problem.empty()) {
    logs_.say(*own, "its pods cannot be bound: " + problem);
    run->fail(cannot_run);
  }
  if (const std::optional<RunEnd> end = workload->review_run()) {
    listing_[run->receipt().run] = end;
    runs_.erase(run->receipt().run);
    logs_.forget(run->receipt().job);
    const auto has_variables = [](const PodPtr& pod) { return pod->requirements->marks.contains(environment_mark); };
    const bool is_last = !end->told_to_stop && !end->again && !end->cause;
    if (own && is_last && std::ranges::any_of(run->pods(), has_variables))
      spent_jobs_[run->receipt().run] = workload->name();
  }
  follow_logs(*workload);
  for (const PodPtr& stray : workload->take_strays()) {
    const Address address = PodGrouper::alone(*stray);
    at(address.id).add(stray, address);
  }
  if (!workload->report(news)) {
    if (own && own_[*own] == id) own_.erase(*own);
    all_.erase(id);
  } else if (const std::optional<Duration> time = workload->next_look()) {
    agenda_.emplace(*time, id);
  }
}

void WorkloadTable::start(const Launch& launch) {
  const RunId id = launch.run.id;
  if (listing_.contains(id)) return;
  Workload* workload = find(launch.outside);
  if (const auto own = own_.find(launch.run.job); launch.outside.empty() && own != own_.end())
    workload = find(own->second);

  if (workload != nullptr) {
    // The server stops an earlier run that it does not know, and repeats this order.
    if (workload->run() && workload->run()->receipt().run != id) return;
    workload->start(launch);
  } else if (launch.outside.empty()) {
    workload = &create_job(launch);
  } else {
    // Otherwise it has left, which tells the server all that it needs.
    if (const auto ended = ended_unseen_.find(launch.outside); ended != ended_unseen_.end())
      listing_[id] = std::make_shared<PodRun>(context_, Receipt{.run = id}, std::vector{ended->second})->review({});
    return;
  }
  runs_[id] = workload->run();
  listing_.try_emplace(id);
  follow_logs(*workload);
}

void WorkloadTable::forget(RunId run) {
  listing_.erase(run);
  if (const auto spent = spent_jobs_.extract(run))
    context_.orders.add({[request = delete_job_request(spent.mapped(), "")] { return request; }});
}

void WorkloadTable::follow_logs(const Workload& workload) {
  const std::shared_ptr<PodRun>& run = workload.run();
  if (run && !context_.conventions.observes && (workload.own() || workload.reports_saves()))
    logs_.follow(run->receipt(), run->pods(), /*copies=*/workload.own().has_value());
}

Workload& WorkloadTable::create_job(const Launch& launch) {
  const Name name = context_.signer.job_name(launch.home, launch.run.job, launch.run.attempt);
  Workload& workload = at(PodGrouper::id_of(name));
  workload.stand_for(name, "");
  workload.start(launch);
  own_[launch.run.job] = PodGrouper::id_of(name);

  const auto hear = [this, name, run = workload.run()](const Reply& reply) {
    if (reply.may_pass()) return true;
    if (reply.ok() || reply.status == 409) return false;  // The reply to an earlier attempt was lost.
    logs_.say(run->receipt().job, fmt::format("cannot create the Job {}: {}", name.whole(), reply.trouble));
    run->fail(cannot_run);
    return false;
  };
  context_.orders.add({[request = create_job_request(name, launch, context_.conventions)] { return request; }, hear});
  return workload;
}

}  // namespace allot::kubernetes
