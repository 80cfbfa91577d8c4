// Prices the pieces of a bill.
#pragma once

#include <span>
#include <vector>

#include "reports/bills/pieces.hpp"

namespace allot::billing {

/// A line whose cost has yet to be rounded.
struct Charge {
  BillLine line;
  ExactMoney exact = 0;
  bool is_share = false;  ///< Of a monthly cost.
};

/// Joins the pieces that differ only in their times and nodes, and prices them. In the order of a bill's lines.
std::vector<Charge> charges_for(const History& history, std::span<const Stretch> stretches,
                                std::span<const Piece> pieces);

}  // namespace allot::billing
