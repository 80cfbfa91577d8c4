// Writes a bill as a table, as CSV or as FOCUS. bill_json.hpp writes it for the API.
#pragma once

#include <cstdint>
#include <string>

#include "model/bills/bill.hpp"

namespace allot {

enum class BillFormat : std::uint8_t { csv, focus, json, table };

template <>
inline constexpr auto names<BillFormat> = std::to_array<std::string_view>({"csv", "focus", "json", "table"});

/// Each team's sums or, `with_lines`, its statement down to the run. FOCUS always has the lines.
std::string format_bill(const Bill& bill, BillFormat format, bool with_lines);

// Its parts.
std::string bill_as_table(const Bill& bill, bool with_lines);
std::string totals_as_csv(const Bill& bill);
std::string lines_as_csv(const Bill& bill);
/// In the columns of the FinOps Open Cost and Usage Specification, version 1.2.
std::string lines_as_focus(const Bill& bill);

/// Its own, and one that says so if it has no lines.
std::vector<std::string> notes_to_show(const Bill& bill);

}  // namespace allot
