// All that allot changes in Slurm besides its runs. None of it is urgent, so it is done a little after each poll.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "backends/cluster_manager.hpp"
#include "backends/slurm/run_reconciler.hpp"

namespace allot::slurm {

class JobUpdates {
 public:
  JobUpdates(const Options& options, const Commands& slurm, const Snapshot& snapshot, const RunReconciler& reconciler);

  void tell(const std::string& job, const Notice& notice);
  void dismiss(const std::string& job, const std::string& why) { dismissals_[job] = why; }
  void set_drained(std::set<std::string> nodes) { drained_ = std::move(nodes); }
  void resume(const std::string& node) { resumptions_.insert(node); }
  void note(const JobTable::Ids& changed);

  /// Gives way as soon as `may_go_on` says no. Throws Away.
  void tend(const std::function<bool()>& may_go_on);

 private:
  [[nodiscard]] const SqueueRow* waiting(const std::string& job) const;
  /// Null unless the job has a notice, and is at the stage that this is for.
  [[nodiscard]] const SqueueRow* addressee(const std::string& job) const;
  void hold_strays(const std::function<bool()>& may_go_on);
  void cancel_dismissed(const std::function<bool()>& may_go_on);
  void drain_and_resume();
  void free_bystanders();
  void divert_to_cpu_nodes();
  void restore_dependencies();
  void post_notices(const std::function<bool()>& may_go_on);
  void post(const Words& jobs, const std::string& setting) const;
  void enqueue(const std::string& job, bool is_urgent);
  bool try_to(const std::function<void()>& work);

  const Options& options_;
  const Commands& slurm_;
  const Snapshot& snapshot_;
  const RunReconciler& reconciler_;

  std::set<std::string> unheld_;      ///< Governed jobs that Slurm might start by itself.
  std::set<std::string> bystanders_;  ///< Held, although they are Slurm's to start.
  std::set<std::string> diverted_;    ///< Held for the GPUs of their whole nodes, although others will do.
  std::set<std::string> parked_;      ///< See dependents.hpp.
  std::optional<bool> hook_holds_every_job_;
  std::map<std::string, std::string> dismissals_;
  std::optional<std::set<std::string>> drained_;
  std::set<std::string> resumptions_;
  std::map<std::string, Notice> notices_;
  std::deque<std::string> queue_;  ///< Of the jobs whose comments may lack their notices.
  std::set<std::string> queued_;
  std::string last_complaint_;
};

}  // namespace allot::slurm
