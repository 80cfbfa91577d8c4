// All of allot's jobs in a cluster, and the listing of their runs. Only those that something has happened to are
// looked at.
#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "backends/kubernetes/pod_logs.hpp"
#include "backends/kubernetes/workload.hpp"

namespace allot::kubernetes {

class WorkloadTable {
 public:
  WorkloadTable(RunContext& context, PodLogs& logs) : context_{context}, logs_{logs} {}

  /// The first call finds the runs of an earlier server, by the receipts on their pods.
  void refresh(const ClusterCache::Changes& changes, News& news);

  void start(const Launch& launch);
  void forget(RunId run);

  [[nodiscard]] const Listing& listing() const { return listing_; }
  [[nodiscard]] Workload* find(const std::string& id);
  /// Null once it has ended.
  [[nodiscard]] PodRun* find(RunId run) const;
  [[nodiscard]] const std::map<RunId, std::shared_ptr<PodRun>>& runs() const { return runs_; }

 private:
  Workload& at(const std::string& id);
  void recover();
  void recover(const Receipt& receipt, const std::vector<PodPtr>& pods);
  void finish_recovery();
  void note_change(const PodPtr& pod);
  void review_waiting(const std::string& prefix);
  void note_job(const std::string& name);
  void sort_new_pods();
  void review(const std::string& id, News& news);
  void follow_logs(const Workload& workload);
  Workload& create_job(const Launch& launch);

  RunContext& context_;
  PodLogs& logs_;
  PodGrouper grouper_{context_.cache};
  std::map<std::string, Workload> all_;
  std::map<JobId, std::string> own_;
  std::vector<PodPtr> unsorted_;
  std::set<std::pair<Duration, std::string>> agenda_;

  Listing listing_;
  std::map<RunId, std::shared_ptr<PodRun>> runs_;
  std::map<RunId, Name> spent_jobs_;  ///< To delete, with the variables in them, once these runs' ends are stored.
  std::set<RunId> part_bound_;
  std::set<RunId> left_out_;
  std::map<std::string, PodPtr> ended_unseen_;  ///< Pods that the server may have adopted, and which have ended since.
};

}  // namespace allot::kubernetes
