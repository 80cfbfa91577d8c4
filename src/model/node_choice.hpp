// How a job narrows down its nodes. A back end puts its own features, partitions and selectors in these terms, so a
// stored job stays right while nodes come and go.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/names.hpp"
#include "model/sparse.hpp"

namespace allot {

struct Node;

using Labels = std::map<std::string, std::string>;

/// Keeps away the jobs that do not tolerate it.
struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  friend auto operator<=>(const Taint&, const Taint&) = default;
};

struct Toleration {
  std::string key;                   ///< Any, when empty.
  std::optional<std::string> value;  ///< Any, when absent.
  std::string effect;                ///< Any, when empty.

  friend auto operator<=>(const Toleration&, const Toleration&) = default;
};

/// A node without the label passes `not_in` and `absent` only. `greater` and `less` compare integers.
enum class Comparison : std::uint8_t { in, not_in, exists, absent, greater, less };

template <>
inline constexpr auto names<Comparison> =
    std::to_array<std::string_view>({"in", "not-in", "exists", "absent", "greater", "less"});

struct LabelTest {
  std::string label;  ///< When empty, the node's name is tested.
  Comparison comparison = Comparison::in;
  std::vector<std::string> values;

  friend auto operator<=>(const LabelTest&, const LabelTest&) = default;
};

/// A node meets it by passing all the tests of any one alternative.
struct NodeRule {
  std::string source;  ///< As its user wrote it, for messages: "--constraint=a100&ib".
  std::vector<std::vector<LabelTest>> alternatives;

  [[nodiscard]] bool is_met_by(const Node& node) const;

  friend auto operator<=>(const NodeRule&, const NodeRule&) = default;
};

struct NodeChoice {
  SparseVector<NodeRule> rules;  ///< All must be met.
  SparseVector<Toleration> tolerations;

  [[nodiscard]] bool tolerates(const Taint& taint) const;
  [[nodiscard]] bool allows(const Node& node) const;

  friend auto operator<=>(const NodeChoice&, const NodeChoice&) = default;
};

}  // namespace allot
