// All the jobs that slurmctld remembers. A row that has not changed costs one look-up.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "backends/slurm/squeue_row.hpp"

namespace allot::slurm {

class JobTable {
 public:
  using Ids = std::set<std::string>;
  using Tasks = std::map<int, const SqueueRow*>;

  /// Whether it matters if a job's memory is for each node or each CPU.
  using MemoryTest = std::function<bool(const SqueueRow&)>;

  /// For what squeue's long format lacks. Each is called only when a waiting job needs it.
  struct Sources {
    std::function<std::string()> exclusions;                 ///< `squeue -o '%A %x'`.
    std::function<std::string(const std::string&)> details;  ///< `scontrol show job`, or nothing if it has gone.
    MemoryTest memory_matters;
  };

  /// Returns the jobs that are new, changed or gone. If it throws Failure, the queue is as it was.
  Ids refresh(const Commands& slurm, Release release = oldest_release, MemoryTest memory_matters = {});

  /// Likewise, from the output of `squeue --array` in the format of `format()`.
  Ids take(std::string_view output, const Sources& sources);
  [[nodiscard]] const SealedFormat& format() const { return format_; }

  /// Rows stay in place until the next refresh. A heterogeneous job is one row, under the id of its first component.
  [[nodiscard]] const SqueueRow* find(const std::string& id) const;
  [[nodiscard]] const std::unordered_map<std::string, const SqueueRow*>& jobs() const { return jobs_; }
  /// Empty if there is no such array.
  [[nodiscard]] const Tasks& tasks_of(std::int64_t array) const;
  /// How many of its tasks may run at once, or 0 for any number.
  [[nodiscard]] int throttle_of(std::int64_t array) const;

 private:
  struct Known {
    SqueueRow row;
    std::uint64_t last_seen = 0;
  };

  struct Hash {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };

  using Fresh = std::vector<std::pair<std::string, SqueueRow>>;
  using Throttles = std::map<std::int64_t, int>;

  void add_details(Fresh& fresh, const Sources& sources) const;
  [[nodiscard]] Throttles ask_for_throttles(const Fresh& fresh, const Sources& sources);
  void index(const SqueueRow& row, Ids& changed);
  void unindex(const SqueueRow& row, Ids& changed);
  void join_components(const Ids& changed);

  Release release_ = oldest_release;
  SealedFormat format_{row_fields(release_)};
  std::uint64_t refreshes_ = 0;
  std::unordered_map<std::string, Known, Hash, std::equal_to<>> rows_;  ///< By their text.
  std::unordered_map<std::string, const SqueueRow*> jobs_;
  std::map<std::int64_t, Tasks> arrays_;
  Throttles throttles_;
  std::int64_t last_array_asked_ = 0;
  std::map<std::string, std::set<const SqueueRow*>> components_;  ///< By heterogeneous job.
  std::map<std::string, SqueueRow> het_jobs_;
};

}  // namespace allot::slurm
