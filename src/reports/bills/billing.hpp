// This folder works out a bill from a history. Each instant is billed at the prices of the policy that was then in
// force, and not at all if that had none.
#pragma once

#include "model/bills/bill.hpp"
#include "model/history.hpp"

namespace allot {

/// For as much of the month as the history spans.
Bill bill_of(const History& history, const Month& month);

/// For its whole span. Its lines end with the months, but it is rounded as one.
Bill bill_of(const History& history);

}  // namespace allot
