// The history of the nodes, and of what administrators ordered. Noting what has not changed stores nothing.
#pragma once

#include <vector>

#include "model/history.hpp"
#include "store/database.hpp"
#include "store/records.hpp"

namespace allot::store {

class ClusterHistory {
 public:
  explicit ClusterHistory(Database& database) : database_{database} {}

  void note(Time time, const std::vector<Node>& nodes);
  /// With the back end's outages beside those that were ordered.
  void note(Time time, const Orders& orders);

  // What stood at some time in the span. Nothing if nothing was ever noted.
  [[nodiscard]] std::vector<Eras<std::vector<Node>>::Era> nodes(const Span& span) const;
  [[nodiscard]] std::vector<Eras<Orders>::Era> orders(const Span& span) const;

 private:
  Database& database_;
};

}  // namespace allot::store
