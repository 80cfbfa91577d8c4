// What is billed though no team's run pays for it, given the pieces that are `billed` already.
#pragma once

#include <span>
#include <vector>

#include "reports/bills/pieces.hpp"

namespace allot::billing {

std::vector<Piece> unused_reservations(std::span<const Stretch> stretches, std::span<const Piece> billed);

/// Instant by instant, so a burst does not make up for an idle night. No GPU is paid for twice: a team owes only the
/// part of its guarantee that its subtree pays for in no other way.
std::vector<Piece> unused_guarantees(std::span<const Stretch> stretches, std::span<const Piece> billed);

/// Under a monthly cost: what was given away as best-effort time, and what nobody used.
std::vector<Piece> unpaid_capacity(std::span<const Stretch> stretches, std::span<const Piece> billed);

}  // namespace allot::billing
