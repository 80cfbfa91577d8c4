// Which job of Slurm or Kubernetes is which of allot's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/database.hpp"

namespace allot::store {

/// Joins a job of a cluster's manager to allot's own job for it.
struct Link {
  std::string outside;
  JobId job{};
  int priority = 0;  ///< As last seen outside, so that one given through allot lasts until that changes.
};

/// An outside job has at most one current link.
class Links {
 public:
  explicit Links(Database& database) : database_{database} {}

  void put(const Link& link);
  void close(JobId job);

  [[nodiscard]] std::optional<Link> current(const std::string& outside) const;
  [[nodiscard]] std::optional<Link> current(JobId job) const;
  [[nodiscard]] std::vector<Link> all_current() const;
  /// For each outside name that begins so, the last job that had it, current or not. In order of their ids.
  [[nodiscard]] std::vector<JobId> latest_beginning_with(const std::string& prefix) const;

 private:
  [[nodiscard]] std::vector<Link> select(const char* condition, const std::vector<Value>& values) const;

  Database& database_;
};

}  // namespace allot::store
