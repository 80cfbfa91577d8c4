// What the tables of a bill share.
#pragma once

#include <chrono>
#include <string>

#include <absl/time/time.h>

#include "model/bills/bill.hpp"

namespace allot {

/// So many that a price times a line's GPU-hours, as written, gives its cost.
inline constexpr int decimals_in_csv = 9;

inline std::string hours_cell(GpuTime time, int least_decimals = 0, int most_decimals = decimals_in_csv) {
  return format_quotient(time.count(), GpuTime{std::chrono::hours{1}}.count(), least_decimals, most_decimals);
}

/// "2027-03-01T09:00:00Z", rounded down.
inline std::string utc_cell(Time time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixMillis(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

/// Rounded up, so that the line lies between its two times.
inline std::string end_cell(const BillLine& line) {
  return utc_cell(std::chrono::ceil<std::chrono::seconds>(line.span.until));
}

inline std::string run_cell(const BillLine& line) { return line.job.empty() ? "" : std::to_string(line.attempt); }

inline Month month_of(const BillLine& line, const Bill& bill) {
  return bill.month ? *bill.month : Month::around(line.span.from, bill.zone);
}

}  // namespace allot
