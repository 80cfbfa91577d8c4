// The back end for Kubernetes. Informers keep a cluster_cache up to date, and pod_grouper makes workloads of its pods.
// A pod_run binds and evicts a workload's pods, through the request_queue.
// A new field of a pod or a node is read in objects.cpp. A new annotation is a setting in pod_translator.cpp.
#pragma once

#include <filesystem>
#include <memory>

#include "backends/backend.hpp"
#include "backends/kubernetes/access.hpp"
#include "backends/kubernetes/objects.hpp"

namespace allot::kubernetes {

struct Options {
  Access access;
  Conventions conventions;
  Name lease{"kube-system", "allot"};
};

/// A secondary scheduler. It returns once it has seen the cluster, and throws if it cannot.
std::unique_ptr<Backend> open_backend(Options options, const std::filesystem::path& state);

}  // namespace allot::kubernetes
