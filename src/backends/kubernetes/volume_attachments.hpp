// The volumes that each node has attached, against how many its CSI drivers can attach.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/kubernetes/objects.hpp"

namespace allot::kubernetes {

class VolumeAttachments {
 public:
  /// Of a claim, given as "NAMESPACE/NAME". Empty if it has none.
  using DriverOf = std::function<std::string(const std::string&)>;

  // Each says whether that may change where another pod can go.
  bool put_limits(const std::string& node, std::optional<VolumeLimits> limits);
  /// An empty name stands for no node.
  bool move(const Pod& pod, const std::string& from, const std::string& to);

  /// One for each of the pod's drivers that has no room on some node.
  [[nodiscard]] std::vector<NodeRule> rules_for(const Pod& pod, const DriverOf& driver_of) const;

 private:
  using Users = std::map<std::string, std::set<std::string>>;  ///< The pods' uids, by claim.

  [[nodiscard]] bool is_nearly_full(const std::string& node) const;
  [[nodiscard]] bool has_room(const std::string& node, const Pod& pod, const std::string& driver,
                              const std::set<std::string>& claims, const DriverOf& driver_of) const;

  std::map<std::string, VolumeLimits> limits_;
  std::map<std::string, Users> users_;   ///< By node.
  mutable std::size_t most_claims_ = 0;  ///< Of any pod that has been asked about.
};

}  // namespace allot::kubernetes
