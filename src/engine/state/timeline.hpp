// Each node's outages and reservations, from now on. Of one that recurs it knows the next.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "engine/state/layout.hpp"

namespace allot::engine {

/// A time during which a node is closed to all, or to all but one team.
struct Closure {
  Span span;
  std::variant<OutageKind, const Reservation*> cause;
  std::optional<TeamIndex> open_to;

  [[nodiscard]] const Reservation* reservation() const;
  /// Whether it is known ahead, so that the node is to be empty when it begins.
  [[nodiscard]] bool is_planned() const;
};

class Timeline {
 public:
  Timeline(std::shared_ptr<const Layout> layout, std::vector<Outage> outages, Time now);

  /// Says whether any closure began or ended.
  bool advance(Time now);

  [[nodiscard]] bool is_empty() const { return nodes_.empty(); }
  /// Those that have closures.
  [[nodiscard]] const std::vector<NodeIndex>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Closure>& closures(NodeIndex node) const { return closures_[node]; }
  [[nodiscard]] bool excludes(const Closure& closure, TeamIndex team, bool charged) const;
  /// To the team's charged runs, now.
  [[nodiscard]] bool is_closed(NodeIndex node, TeamIndex team) const;
  /// The reservation that is open on a node.
  [[nodiscard]] const Closure* reserved(NodeIndex node) const;
  /// Whether an outage is in force there.
  [[nodiscard]] bool is_out(NodeIndex node) const;
  [[nodiscard]] bool is_reserved_for(NodeIndex node, TeamIndex team) const;
  [[nodiscard]] bool has_open_reservation(TeamIndex team) const;
  [[nodiscard]] Time next_change() const { return next_change_; }

 private:
  void rebuild();
  void add(const std::vector<NodeIndex>& nodes, const Closure& closure);

  std::shared_ptr<const Layout> layout_;
  std::vector<Outage> outages_;
  Table<NodeIndex, std::vector<Closure>> closures_;
  std::vector<TeamIndex> reserving_;  ///< The teams whose reservations are open.
  std::vector<NodeIndex> nodes_;
  Time now_;
  Time next_change_;
};

}  // namespace allot::engine
