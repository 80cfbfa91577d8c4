// A maximum flow that is built up one source at a time, by Dinic's method. A later source may have an earlier one's
// flow take another way, but never lessens it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace allot {

class FlowNetwork {
 public:
  using Vertex = std::uint32_t;
  using Amount = std::int64_t;
  static constexpr Vertex sink = 0;

  Vertex add_vertex();
  /// Returns its number. Once anything has been sent, it must lead from a vertex that has had no flow.
  std::size_t add_edge(Vertex from, Vertex to, Amount capacity);
  [[nodiscard]] Amount flow_on(std::size_t edge) const { return edges_[edge ^ 1U].room; }

  /// Sends as much of the amount to the sink as there is a way for, and returns how much that was.
  Amount send(Vertex source, Amount amount);

  /// For each vertex, the first of these sources that it competes with for edges that are full, directly or through
  /// others; or the sink, if there is none. They must be sources that could not send all.
  [[nodiscard]] std::vector<Vertex> rivals_of(const std::vector<Vertex>& sources) const;

 private:
  /// Each is stored beside its reverse, whose room is its flow.
  struct Edge {
    Vertex to = sink;
    Amount room = 0;
  };

  struct Junction {
    std::vector<std::uint32_t> edges;
    int level = -1;           ///< Its distance from the source, in this round.
    std::size_t tried = 0;    ///< Of its edges, in this round.
    bool is_blocked = false;  ///< No way leads from it to the sink, and so none ever will.
  };

  bool find_levels(Vertex source);
  Amount push(Vertex vertex, Amount amount);

  std::vector<Edge> edges_;
  std::vector<Junction> junctions_{1};
  std::vector<Vertex> reached_;  ///< In this round.
};

}  // namespace allot
