// How well a service was served.
#pragma once

#include <span>
#include <string>

#include "model/replicas.hpp"
#include "model/run.hpp"

namespace allot {

/// How a service's demand was met. Demand counts in whole replicas, and a gap in its record counts as none.
struct ServiceFigures {
  std::string service;
  GpuTime demanded{};
  GpuTime served{};  ///< Of that demanded. A replica serves from when it is warm until it is told to stop.
  GpuTime held{};    ///< By its replicas, serving or not.
  int peak = 0;      ///< The most replicas demanded at once.
  std::size_t starts = 0;

  [[nodiscard]] GpuTime unmet() const { return demanded - served; }
};

/// `runs` are those of the service's replicas.
ServiceFigures figures_of(const Service& service, std::span<const DemandStretch> demand,
                          std::span<const Run* const> runs, const Span& span);

}  // namespace allot
