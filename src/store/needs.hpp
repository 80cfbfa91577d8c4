// The needs of the demand inventory.
#pragma once

#include <cstdint>
#include <vector>

#include "model/need.hpp"
#include "store/database.hpp"

namespace allot::store {

class Needs {
 public:
  explicit Needs(Database& database) : database_{database} {}

  /// Returns its id.
  std::int64_t add(const Need& need);
  void remove(std::int64_t id);

  /// By id.
  [[nodiscard]] std::vector<Need> all() const;

 private:
  Database& database_;
};

}  // namespace allot::store
