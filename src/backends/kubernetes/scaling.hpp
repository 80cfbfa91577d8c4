// Sets the replicas of the Deployments that services name.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/kubernetes/pod_run.hpp"

namespace allot::kubernetes {

class Scaling {
 public:
  explicit Scaling(RunContext& context) : context_{context} {}

  void want(const std::string& deployment, int replicas);
  void tend();
  /// In the form of `Backend::not_enforced`.
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  struct ReplicaTarget {
    int replicas = 0;
    bool is_due = false;
    bool is_under_way = false;
    std::string trouble;
  };

  RunContext& context_;
  std::map<std::string, ReplicaTarget> targets_;  ///< By "NAMESPACE/NAME".
};

}  // namespace allot::kubernetes
