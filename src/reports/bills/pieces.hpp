// Cuts runs and reservations into the pieces that are billed.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "model/bills/bill.hpp"
#include "reports/bills/stretches.hpp"

namespace allot::billing {

/// Some GPUs, for some of one stretch. Their number may be negative: what is left of a whole is the whole, and less
/// each piece that was used.
struct Piece {
  const Stretch* stretch = nullptr;
  Span span;
  Gpus gpus;
  LineKind kind = LineKind::charged;
  std::string_view team;
  Goods goods;
  const Run* run = nullptr;
  const Reservation* reservation = nullptr;  ///< That pays for it.
};

/// All that there is to bill in the stretches.
std::vector<Piece> pieces_of(const History& history, std::span<const Stretch> stretches);

}  // namespace allot::billing
