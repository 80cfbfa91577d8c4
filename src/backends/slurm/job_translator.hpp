// Puts what Slurm's jobs ask for in allot's terms, for one set of nodes.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "backends/slurm/snapshot.hpp"
#include "model/run.hpp"

namespace allot::slurm {

/// If the job lies on so many nodes.
Gpus gpus_on(std::int64_t nodes, const Wants& wants);
/// The fewest that it can lie on, if the largest has so many GPUs.
std::int64_t fewest_nodes(const JobRequest& request, Gpus largest);

class JobTranslator {
 public:
  JobTranslator(const Snapshot& snapshot, std::shared_ptr<const std::vector<Node>> nodes);

  /// For a start in one of those partitions, and with `sharing` in place of its own. Throws BadInput for what allot
  /// cannot honour, and leaves in the request all that it has understood.
  void fill(JobRequest& request, const SqueueRow& row, const Words& partitions, Sharing sharing);
  /// Of a job that runs. squeue gives only its totals, so they are spread evenly.
  [[nodiscard]] std::vector<Part> parts_of(const SqueueRow& row) const;

  [[nodiscard]] std::int64_t nodes_for(const JobRequest& request) const { return fewest_nodes(request, most_gpus_); }

 private:
  /// What the nodes that a job may use have in common.
  struct Offer {
    std::map<Resources, std::string> sizes;  ///< The value of `size_label` for each capacity.
    std::int64_t cpu_step = 1;
    std::int64_t threads = 1;
  };

  const Offer& offer_for(const NodeChoice& choice);
  [[nodiscard]] JobDefaults defaults_in(const Words& partitions) const;
  [[nodiscard]] NamedAmounts named_on(std::int64_t nodes, const Wants& wants) const;
  [[nodiscard]] Resources total_on(std::int64_t nodes, const Wants& wants, const JobDefaults& defaults,
                                   const Offer& offer) const;
  void lay_out(JobRequest& request, const Wants& wants, const Words& partitions, Sharing sharing);
  void gather(JobRequest& request, const SqueueRow& row);
  void confine(JobRequest& request, const Wants& wants) const;

  const Snapshot& snapshot_;
  std::shared_ptr<const std::vector<Node>> nodes_;
  Gpus most_gpus_;
  std::set<std::string> counted_;  ///< The named resources that any node has.
  std::map<NodeChoice, Offer> offers_;
};

}  // namespace allot::slurm
