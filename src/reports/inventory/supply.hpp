// The cluster's GPU time from now until the last deadline, by stock and by the stretches between the needs' dates.
#pragma once

#include <cstddef>
#include <vector>

#include "reports/inventory/flow_network.hpp"
#include "reports/inventory/inventory.hpp"

namespace allot {

// Whether a need's jobs could run on a node, as the engine would judge it.
bool is_on_its_side(const Need& need, const Node& node);
bool has_its_model(const Need& need, const Node& node);
bool suits(const Need& need, const Node& node);

class Supply {
 public:
  /// What one need has got.
  struct Draw {
    FlowNetwork::Vertex source = FlowNetwork::sink;
    GpuTime alone{};  ///< What it would have got without the others.
    GpuTime got{};
  };

  Supply(const Cluster& cluster, const std::vector<Need>& needs, Time now);

  /// Of the GPUs that suit it.
  [[nodiscard]] Gpus gpus_for(const Need& need) const;
  [[nodiscard]] GpuTime time_for(const Need& need) const;

  /// Gives it as much as can be without lessening any earlier draw.
  Draw draw(const Need& need, GpuTime wanted);
  /// For each shortage, the places of the draws that compete in it.
  [[nodiscard]] std::vector<std::vector<std::size_t>> rivals_among(const std::vector<Draw>& draws) const;

  /// With what has been drawn from each.
  [[nodiscard]] std::vector<GpuStock> stocks() const;

 private:
  /// One stock in one stretch.
  struct Lot {
    GpuTime time{};
    FlowNetwork::Vertex vertex = FlowNetwork::sink;
    std::size_t outlet = 0;
  };

  struct Stretch {
    Span span;
    std::vector<Lot> lots;  ///< By stock.

    [[nodiscard]] bool serves(const Need& need) const {
      return need.from.value_or(span.from) <= span.from && span.until <= need.deadline;
    }
  };

  [[nodiscard]] std::vector<std::size_t> stocks_for(const Need& need) const;

  std::vector<GpuStock> stocks_;
  std::vector<Stretch> stretches_;
  FlowNetwork network_;
};

}  // namespace allot
