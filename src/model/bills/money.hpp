// Amounts of money, which are never in floating point.
#pragma once

#include <cstdint>
#include <string>

#include <absl/numeric/int128.h>

#include "model/resources.hpp"

namespace allot {

/// In millionths of a unit of the currency: 2.37 is 2'370'000.
using Price = std::int64_t;
inline constexpr int price_decimals = 6;
inline constexpr Price unit_price = 1'000'000;

/// In the currency's smallest unit, whatever that is called.
using Cents = std::int64_t;

/// In whole units.
inline constexpr std::int64_t most_for_an_hour = 10'000'000;
inline constexpr std::int64_t most_for_a_month = 1'000'000'000'000;

/// What is owed before rounding: a price for an hour, times the milliseconds that it was paid for.
using ExactMoney = absl::int128;
inline constexpr std::int64_t exact_unit = unit_price * Duration{std::chrono::hours{1}}.count();

inline ExactMoney cost_of(Price price, GpuTime time) { return ExactMoney{price} * time.count(); }

struct Currency {
  std::string code = "USD";  ///< Of ISO 4217.

  [[nodiscard]] int decimals() const;
  [[nodiscard]] Cents cents_in_unit() const;
  /// "1234.50".
  [[nodiscard]] std::string format(Cents cents) const;
  /// For JSON, which has no other kind of number.
  [[nodiscard]] double in_units(Cents cents) const;

  friend bool operator==(const Currency&, const Currency&) = default;
};

/// The nearest whole number to a quotient that is not negative. A half goes up.
inline absl::int128 rounded_quotient(absl::int128 dividend, std::int64_t divisor) {
  return (2 * dividend + divisor) / (2 * absl::int128{divisor});
}

/// Likewise, but of either sign, to `most` decimals, of which those beyond `least` are left out if they are zeros.
std::string format_quotient(absl::int128 dividend, std::int64_t divisor, int least, int most);

/// "2.37", "2", "0.000125".
std::string format_price(Price price, int least_decimals = 0);

}  // namespace allot
