// Keeps a ClusterCache up to date. It needs to see pods and nodes, and does without the rest if it has no right to
// them.
#pragma once

#include <string>
#include <vector>

#include "backends/kubernetes/cluster_cache.hpp"
#include "backends/kubernetes/informer.hpp"

namespace allot::kubernetes {

class CacheUpdater {
 public:
  CacheUpdater(Api& api, ClusterCache& cache, const Conventions& conventions);

  void tend();
  void expect_pod_news() { pods_.expect_news(); }

  /// Each kind has been listed, or is one that it can do without and may not see.
  [[nodiscard]] bool has_seen_all() const;
  [[nodiscard]] bool is_current() const;
  /// It may not see what it needs to.
  [[nodiscard]] bool is_denied() const { return pods_.is_denied() || nodes_.is_denied(); }
  [[nodiscard]] std::string trouble() const;
  /// What it does without, in the form of `Backend::not_enforced`.
  [[nodiscard]] std::vector<std::string> gaps() const;

 private:
  [[nodiscard]] std::vector<const Informer*> in_use() const;

  ClusterCache& cache_;
  Informer pods_;
  Informer nodes_;
  Informer jobs_;
  Informer claims_;
  Informer volumes_;
  Informer volume_limits_;
};

}  // namespace allot::kubernetes
