// How demand translates into a service's replicas.
#pragma once

#include <string>
#include <vector>

#include "model/policy.hpp"

namespace allot {

/// A demand that stood for some time.
struct DemandStretch {
  Span span;
  double demand = 0;

  friend bool operator==(const DemandStretch&, const DemandStretch&) = default;
};

/// A service's demand as it was recorded, in order of time. What lies between two stretches is a gap.
struct DemandRecord {
  std::string service;
  std::vector<DemandStretch> stretches;

  friend bool operator==(const DemandRecord&, const DemandRecord&) = default;
};

/// How many replicas meet a demand, whatever the service's least and most.
int replicas_for(const Service& service, double demand);

/// The longest that a new replica takes to serve if it may reclaim its GPUs: a run comes of age, stops, and the
/// replica warms up.
Duration lead_time(const Policy& policy, const Service& service);

/// Likewise, if it has to wait for a minimum runtime of the usual length.
Duration lead_time_to_borrow(const Policy& policy, const Service& service);

}  // namespace allot
