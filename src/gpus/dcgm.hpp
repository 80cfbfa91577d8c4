// Reads dcgm-exporter's metrics.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpus/reading.hpp"

namespace allot::gpus {

/// A card, or a MIG instance of one, as dcgm-exporter describes it.
struct ExportedGpu {
  std::string uuid;      ///< Of the card.
  std::string instance;  ///< The id of the MIG instance on it; empty for a whole card.
  std::string device;    ///< "nvidia0"
  std::string pod;       ///< "namespace/name" of a pod that has it; empty outside Kubernetes.
  Reading reading;
};

/// Reads Prometheus' text format, from one exporter or from several in a row. GPUs come by host, UUID and instance.
/// A line that makes no sense is passed over, and leaves its figure unknown.
std::vector<ExportedGpu> read_dcgm_metrics(std::string_view text);

}  // namespace allot::gpus
