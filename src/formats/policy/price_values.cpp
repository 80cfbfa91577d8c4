#include "formats/policy/price_values.hpp"

#include <algorithm>
#include <charconv>
#include <string>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/scanner.hpp"

namespace allot {

Price parse_price(std::string_view text, std::int64_t most) {
  const std::string_view number = trim(text);
  const std::size_t point = std::min(number.find('.'), number.size());
  std::string digits{number};
  digits.erase(point, 1);
  if (number.starts_with('-')) refuse_value(text, "is negative; give 0 or more");
  if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    refuse_value(text, "is not an amount of money; write it as 1234.50, with no currency or commas");
  }
  if (digits.find_first_not_of('0', point + price_decimals) != std::string::npos) {
    refuse_value(text, fmt::format("has more than {} decimals; round it", price_decimals));
  }
  digits.resize(point + price_decimals, '0');
  Price price = 0;
  const std::errc error = std::from_chars(digits.data(), digits.data() + digits.size(), price).ec;
  if (error != std::errc{} || price > most * unit_price) {
    refuse_value(text, fmt::format("is too much; the most is {}", most));
  }
  return price;
}

Currency parse_currency(std::string_view text) {
  const std::string code{trim(text)};
  if (code.size() != 3 || !std::ranges::all_of(code, absl::ascii_isalpha)) {
    refuse_value(text, "is not a currency's code; give its three letters, such as USD or EUR");
  }
  return {absl::AsciiStrToUpper(code)};
}

Month parse_month(std::string_view text, const Zone& zone, std::optional<Time> now) {
  if (now && (text == "this" || text == "last")) {
    return Month::in(zone, Month::around(*now, zone).date - std::chrono::months{text == "last" ? 1 : 0});
  }
  Scanner scan{text};
  const std::optional<int> year = scan.digits(4, 4);
  const int month = scan.take('-') ? scan.digits(1, 2).value_or(0) : 0;
  if (!year || month < 1 || month > 12 || !scan.done()) {
    refuse_value(text, now ? "is not a month; write 2027-03, this or last" : "is not a month; write it as 2027-03");
  }
  return Month::in(zone, std::chrono::year{*year} / month);
}

}  // namespace allot
