// A bill as JSON, as docs/openapi/bills.yaml has it.
#pragma once

#include <span>

#include <nlohmann/json_fwd.hpp>

#include "model/bills/bill.hpp"

namespace allot {

/// Without its lines.
nlohmann::ordered_json bill_as_json(const Bill& bill);
nlohmann::ordered_json lines_as_json(std::span<const BillLine> lines, const Currency& currency);

}  // namespace allot
