// Puts what Slurm's jobs ask for in allot's terms, for one set of nodes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/slurm/squeue_row.hpp"
#include "model/cluster.hpp"
#include "model/run.hpp"

namespace allot::slurm {

/// If the job lies on so many nodes.
Gpus gpus_on(std::int64_t nodes, const Wants& wants);

class JobTranslator {
 public:
  /// Where Slurm `counts_memory`, a job that names none gets all of a node's.
  JobTranslator(std::vector<Node> nodes, bool counts_memory);

  /// Throws BadInput for what allot cannot honour, and leaves in the request all that it has understood.
  void fill(JobRequest& request, const SqueueRow& row);
  /// Of a job that runs. squeue gives only its totals, so they are spread evenly.
  [[nodiscard]] std::vector<Part> parts_of(const SqueueRow& row) const;

  [[nodiscard]] bool is_for(const std::vector<Node>& nodes, bool counts_memory) const;

 private:
  /// The value of `size_label` for each capacity.
  using Sizes = std::map<Resources, std::string>;

  const Sizes& sizes_for(const NodeChoice& choice);
  void lay_out(JobRequest& request, const Wants& wants);

  std::vector<Node> nodes_;
  bool counts_memory_;
  std::map<std::string, Resources> capacities_;
  std::map<NodeChoice, Sizes> sizes_;
};

}  // namespace allot::slurm
