// All the jobs that slurmctld remembers. A row that has not changed costs one look-up.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>

#include "backends/slurm/squeue_row.hpp"

namespace allot::slurm {

class JobTable {
 public:
  using Ids = std::set<std::string>;
  using Tasks = std::map<int, const SqueueRow*>;

  /// Asks squeue once, and once more if any waiting job has changed. Returns the jobs that are new, changed or gone.
  /// If it throws Failure, the queue is as it was.
  Ids refresh(const Commands& slurm, Release release = oldest_release);

  /// Likewise, from output in the format of `format()`, and of `squeue -o '%A %x'` if that is needed.
  Ids take(std::string_view output, const std::function<std::string()>& ask_for_exclusions);
  [[nodiscard]] const SealedFormat& format() const { return format_; }

  /// Rows stay in place until the next refresh.
  [[nodiscard]] const SqueueRow* find(const std::string& id) const;
  [[nodiscard]] const std::unordered_map<std::string, const SqueueRow*>& jobs() const { return jobs_; }
  /// Empty if there is no such array.
  [[nodiscard]] const Tasks& tasks_of(std::int64_t array) const;

 private:
  struct Known {
    SqueueRow row;
    std::uint64_t last_seen = 0;
  };

  struct Hash {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name.
    std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
  };

  void index(const SqueueRow& row, Ids& changed);
  void unindex(const SqueueRow& row, Ids& changed);

  Release release_ = oldest_release;
  SealedFormat format_{row_fields(release_)};
  std::uint64_t refreshes_ = 0;
  std::unordered_map<std::string, Known, Hash, std::equal_to<>> rows_;  ///< By their text.
  std::unordered_map<std::string, const SqueueRow*> jobs_;
  std::map<std::int64_t, Tasks> arrays_;
};

}  // namespace allot::slurm
