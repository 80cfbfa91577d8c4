// The history of services' demand, thinned to what a forecast uses.
#pragma once

#include <string>
#include <vector>

#include "model/service.hpp"
#include "store/database.hpp"

namespace allot::store {

class Demand {
 public:
  explicit Demand(Database& database) : database_{database} {}

  /// Of the samples in one slot, the highest and the last are kept.
  void add(const std::string& service, const DemandSample& sample, Duration slot);
  void forget_before(Time time);

  /// In order of time.
  [[nodiscard]] std::vector<DemandSample> of(const std::string& service) const;

 private:
  Database& database_;
};

}  // namespace allot::store
