#include "model/bills/money.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/core.h>

namespace allot {
namespace {

constexpr auto without_decimals = std::to_array<std::string_view>(
    {"BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF"});
constexpr auto with_three_decimals = std::to_array<std::string_view>({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"});

std::int64_t ten_to_the(int power) { return power == 0 ? 1 : 10 * ten_to_the(power - 1); }

}  // namespace

int Currency::decimals() const {
  if (std::ranges::binary_search(without_decimals, std::string_view{code})) return 0;
  return std::ranges::binary_search(with_three_decimals, std::string_view{code}) ? 3 : 2;
}

Cents Currency::cents_in_unit() const { return ten_to_the(decimals()); }

std::string Currency::format(Cents cents) const {
  return format_quotient(cents, cents_in_unit(), decimals(), decimals());
}

double Currency::in_units(Cents cents) const {
  return static_cast<double>(cents) / static_cast<double>(cents_in_unit());
}

std::string format_quotient(absl::int128 dividend, std::int64_t divisor, int least, int most) {
  if (dividend < 0) return '-' + format_quotient(-dividend, divisor, least, most);
  const std::int64_t scale = ten_to_the(most);
  const absl::int128 scaled = rounded_quotient(dividend * scale, divisor);
  const auto whole = static_cast<std::int64_t>(scaled / scale);
  auto fraction = static_cast<std::int64_t>(scaled % scale);
  for (; most > least && fraction % 10 == 0; --most) fraction /= 10;
  return most == 0 ? std::to_string(whole) : fmt::format("{}.{:0{}}", whole, fraction, most);
}

std::string format_price(Price price, int least_decimals) {
  return format_quotient(price, unit_price, least_decimals, price_decimals);
}

}  // namespace allot
