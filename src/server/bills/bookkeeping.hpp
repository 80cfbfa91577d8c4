// This folder keeps the server's bills: it opens each month, draws up its bill from the history, and closes it.
#pragma once

#include "store/bills.hpp"
#include "store/store.hpp"

namespace allot::server {

/// Opens each month up to `now` in which a policy has had prices. Its ends are fixed then, in that policy's time zone.
void open_months(Store& store, Time now);

/// The month that holds `now`, which is opened even if it has no prices.
Month present_month(Store& store, Time now, const Zone& zone);

/// Throws NotFound, with the reason.
BilledMonth billed_month(Store& store, const Month& wanted);

/// From the runs so far, without corrections. Its cost grows with the month's jobs.
Bill draw_bill(Store& store, const BilledMonth& month, Time now);

/// As it was stored or, while the month is open, drawn. It has the lines and the notes of corrections too.
Bill read_bill(Store& store, const BilledMonth& month, Time now);

}  // namespace allot::server
