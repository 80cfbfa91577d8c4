// Parses prices, currencies and months, as formats/values.hpp does other values.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/bills/money.hpp"
#include "model/bills/month.hpp"

namespace allot {

/// "2.37", exactly, from 0 to `most` whole units.
Price parse_price(std::string_view text, std::int64_t most);
/// "EUR".
Currency parse_currency(std::string_view text);
/// "2027-03". Where there is a `now`, also "this" and "last".
Month parse_month(std::string_view text, const Zone& zone, std::optional<Time> now = std::nullopt);

}  // namespace allot
