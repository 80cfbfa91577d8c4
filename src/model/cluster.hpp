// Nodes and their outages.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/calendar.hpp"
#include "model/names.hpp"
#include "model/node_choice.hpp"
#include "model/resources.hpp"

namespace allot {

inline constexpr std::string_view default_pool = "default";
inline constexpr std::string_view rack_level = "rack";

struct Node {
  std::string name;
  Resources capacity{.cpus = plenty, .memory = plenty};
  std::string pool{default_pool};
  std::string model;
  std::string rack;
  Bytes gpu_memory = plenty;  ///< Of each GPU.
  std::vector<std::string> data;
  Resources taken;  ///< Of its capacity, what allot cannot hand out for now: others are using it, or it has failed.
  Labels labels;
  std::vector<Taint> taints;
  Labels domains;  ///< By level of the network, but for the rack.

  /// Empty if it names none. Such nodes count as one domain.
  [[nodiscard]] std::string_view domain(const std::string& level) const;

  friend bool operator==(const Node&, const Node&) = default;
};

enum class OutageKind : std::uint8_t { drain, maintenance, failure };

template <>
inline constexpr auto names<OutageKind> = std::to_array<std::string_view>({"drain", "maintenance", "failure"});

struct Outage {
  std::vector<std::string> nodes;
  OutageKind kind = OutageKind::drain;
  Time from;
  Time until = never;

  friend bool operator==(const Outage&, const Outage&) = default;
};

/// For each node that has any, in order of their starts. They may overlap.
std::map<std::string, std::vector<Span>> outages_by_node(const std::vector<Outage>& outages);

struct Cluster {
  std::vector<Node> nodes;
  std::vector<Outage> outages;
  std::vector<std::string> levels{std::string{rack_level}};  ///< Of the network, the widest first.

  /// In the order of their first nodes.
  [[nodiscard]] std::vector<std::string> pools() const;
  [[nodiscard]] Gpus gpus() const;
  [[nodiscard]] Gpus gpus_in(std::string_view pool) const;
  [[nodiscard]] const Node* find(std::string_view name) const;

  friend bool operator==(const Cluster&, const Cluster&) = default;
};

}  // namespace allot
