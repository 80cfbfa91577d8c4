// Holds Slurm's waiting jobs against its restrictions, and knows when each must be looked at again.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/slurm/job_translator.hpp"
#include "backends/slurm/run_reconciler.hpp"

namespace allot::slurm {

class Gate {
 public:
  Gate(const Snapshot& snapshot, const RunReconciler& reconciler) : snapshot_{snapshot}, reconciler_{reconciler} {}

  /// After each poll. Says whether every job must be cleared again.
  bool follow(std::shared_ptr<const std::vector<Node>> nodes, News& news);
  /// The other jobs that must.
  JobTable::Ids take_stale(Time now);
  [[nodiscard]] std::shared_ptr<const Restrictions> restrictions() const { return restrictions_; }

  /// Narrows the job's request to what Slurm would start now, and gives it its draws. Throws BadInput.
  void clear(OutsideJob& job, const SqueueRow& row, JobTranslator& translator);
  /// What it found that the job must wait for.
  [[nodiscard]] std::string obstacle_to(const std::string& job) const;
  void forget(const std::string& job) { findings_.erase(job); }

  /// By limit, for the jobs that run and that the server does not know. Nothing if that is as it was.
  std::optional<std::map<std::string, std::int64_t>> drawn_by_others(
      const JobTable::Ids& changed, const std::function<bool(const std::string&)>& is_known);

 private:
  struct Finding {
    std::string obstacle;
    Time holds_until = never;
    bool follows_use = false;
  };

  const Snapshot& snapshot_;
  const RunReconciler& reconciler_;
  std::shared_ptr<const Restrictions> restrictions_ = std::make_shared<Restrictions>();
  std::optional<Clearer> clearer_;
  bool has_use_changed_ = false;
  std::map<std::string, Finding> findings_;  ///< Only of the jobs that have any.
  std::map<std::string, std::vector<Draw>> others_draws_;
};

}  // namespace allot::slurm
