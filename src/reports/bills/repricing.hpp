// Corrects a price in a closed bill.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/bills/correction.hpp"
#include "model/history.hpp"

namespace allot {

/// Which lines of a closed bill get another price. A name that is empty matches any.
struct Repricing {
  Price was = 0;  ///< Of a GPU-hour, or a monthly cost; after any earlier corrections.
  Price price = 0;
  std::string team;  ///< With its subtree.
  std::optional<LineKind> kind;
  std::string pool;
  std::string model;
  std::string tier;
};

/// Needs only the stored lines and the month's policies, since its runs may have been pruned. Throws BadInput if no
/// line has that price.
std::vector<CorrectedLine> reprice(const Bill& closed, std::span<const Correction> earlier,
                                   const Eras<Policy>& policies, const Repricing& asked);

}  // namespace allot
