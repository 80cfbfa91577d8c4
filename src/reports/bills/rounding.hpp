// Rounds a bill so that its lines add up to its totals.
#pragma once

#include <span>

#include "reports/bills/charges.hpp"

namespace allot::billing {

/// Gives each line its cost. What a team owes at prices is rounded once, and so is the sum of the monthly costs. Those
/// cents are handed down to the teams, and then to the lines, so all sums are exact and no line is a cent or more off.
void round_to_cents(std::span<Charge> charges, const Currency& currency);

}  // namespace allot::billing
