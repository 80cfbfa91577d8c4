// Turns each new snapshot into news for the server. Its work grows with what has changed.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "backends/cluster_manager.hpp"
#include "backends/slurm/gate.hpp"
#include "backends/slurm/job_translator.hpp"
#include "backends/slurm/readiness.hpp"
#include "backends/slurm/run_reconciler.hpp"

namespace allot::slurm {

class ChangeReporter {
 public:
  ChangeReporter(const Snapshot& snapshot, const RunReconciler& reconciler, bool observes);

  /// `changed` has the jobs whose rows or runs are not as they were.
  News report(JobTable::Ids changed);
  [[nodiscard]] const Cluster& cluster() const { return cluster_; }
  [[nodiscard]] std::shared_ptr<const Restrictions> restrictions() const { return gate_.restrictions(); }

 private:
  /// Says whether every job must be looked at again.
  bool report_nodes(News& news);
  void report_taken(const JobTable::Ids& changed, News& news);
  std::optional<OutsideJob> describe(const std::string& id, Readiness& readiness);
  std::optional<OutsideJob> describe_ended(const std::string& id, const SqueueRow& row);
  OutsideJob read(const std::string& id, const SqueueRow& row);
  std::optional<OutsideJob> read_running(const std::string& id, const SqueueRow& row);
  std::string waits_for(const std::string& id, const SqueueRow& row, Readiness& readiness) const;
  [[nodiscard]] std::optional<OutsideJob> as_before(const std::string& id) const;

  const Snapshot& snapshot_;
  const RunReconciler& reconciler_;
  bool observes_;
  Cluster cluster_;  ///< With nothing `taken`.
  std::map<std::string, Resources> taken_;
  std::optional<JobTranslator> translator_;
  std::shared_ptr<const std::vector<Node>> nodes_;
  std::set<std::string> emptying_;  ///< Drained in Slurm, and still in use.
  bool counts_memory_ = false;
  Gate gate_{snapshot_, reconciler_};
  Hook::Kind hook_ = Hook::Kind::none;
  bool is_first_ = true;

  std::unordered_map<std::string, OutsideJob> reported_;
  std::set<std::string> strays_;       ///< Reported as running, and not yet runs.
  std::set<std::string> conditional_;  ///< What they wait for may change without their rows.
  Time conditions_hold_until_ = never;
  std::set<std::string> accounted_;       ///< Their last runs need not be reported when they end.
  std::map<std::string, Time> glimpsed_;  ///< Over before they were seen to run, and shown as running until then.
};

}  // namespace allot::slurm
