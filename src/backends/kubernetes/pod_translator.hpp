// Puts what a workload's pods ask for in allot's terms.
#pragma once

#include <cstddef>
#include <vector>

#include "backends/cluster_manager.hpp"
#include "backends/kubernetes/cluster_cache.hpp"

namespace allot::kubernetes {

/// Fills in what the pods of one job ask for, wait for, and cannot be given. If there are fewer than `size`, the rest
/// are taken to be like most of them.
void describe(const std::vector<PodPtr>& pods, std::size_t size, const ClusterCache& cache, OutsideJob& job);

/// How many pods their group has. Throws BadInput if they do not all say so alike.
std::size_t size_of_group(const std::vector<PodPtr>& pods);

Whereabouts whereabouts_of(const std::vector<PodPtr>& bound);

}  // namespace allot::kubernetes
