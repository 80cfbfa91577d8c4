// What was measured of each run's GPUs.
#pragma once

#include "model/activity.hpp"
#include "store/database.hpp"

namespace allot::store {

class Activities {
 public:
  explicit Activities(Database& database) : database_{database} {}

  /// To what the run has already. Nothing happens for a run that is no longer kept.
  void add(RunId run, const Activity& more);
  [[nodiscard]] Activity of(RunId run) const;

 private:
  Database& database_;
};

}  // namespace allot::store
