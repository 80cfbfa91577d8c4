// The nodes on which some jobs ran: those that sinfo lists and, where it does not, the least that they can have been.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/job.hpp"
#include "slurm_output/import/imported_jobs.hpp"
#include "slurm_output/sinfo.hpp"

namespace allot::slurm {

class ImportedCluster {
 public:
  /// `listed` is empty if there is no sinfo.
  ImportedCluster(std::vector<SinfoNode> listed, std::span<const ImportedJob> jobs, Remarks& remarks);

  /// A node of allot's has one model, so a host with several becomes several.
  [[nodiscard]] Cluster cluster() const;

  /// The shape of one of the jobs, so that it fits where it ran. It keeps to its pool, and to the model that it got:
  /// its length holds for no other, and sacct does not show all that it was constrained by.
  [[nodiscard]] JobRequest request_of(const ImportedJob& job, Remarks& remarks) const;

 private:
  void add_unlisted(std::span<const ImportedJob> jobs);
  void add_unnamed(std::span<const ImportedJob> jobs, Remarks& remarks);
  void note_unused(std::span<const ImportedJob> jobs, Remarks& remarks) const;
  void find_pools();
  void add(SinfoNode host);
  [[nodiscard]] std::string pool_of(const SinfoNode& host) const;
  [[nodiscard]] std::vector<const SinfoNode*> hosts_of(const SacctRecord& record) const;

  std::vector<SinfoNode> hosts_;
  std::map<std::string, std::size_t, std::less<>> places_;
  std::map<std::string, std::string> pools_;  ///< By partition.
};

}  // namespace allot::slurm
