#include "formats/spreadsheet_number.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "formats/scanner.hpp"

namespace allot {
namespace {

bool is_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit); }

/// The number, if the text is one in a country with these marks.
std::optional<std::string> read_as(std::string_view text, char decimal_mark, std::string_view thousands_marks) {
  const std::vector<std::string_view> parts = split(text, {&decimal_mark, 1});
  const std::vector<std::string_view> groups = split(parts[0], thousands_marks);
  if (parts.size() > 2 || !std::ranges::all_of(groups, is_digits)) return std::nullopt;
  if (groups.size() > 1) {
    const auto is_full = [](std::string_view group) { return group.size() == 3; };
    const bool leads = groups[0].size() <= 3 && !groups[0].starts_with('0');
    if (!leads || !std::ranges::all_of(std::span{groups}.subspan(1), is_full)) return std::nullopt;
  }
  if (parts.size() == 1) return fmt::format("{}", fmt::join(groups, ""));
  if (!is_digits(parts[1])) return std::nullopt;
  return fmt::format("{}.{}", fmt::join(groups, ""), parts[1]);
}

}  // namespace

std::string plain_number(std::string_view cell, char separator) {
  if (is_digits(cell)) return std::string{cell};
  const std::string text = absl::StrReplaceAll(std::string{cell}, {{"\u00A0", " "}, {"\u202F", " "}});
  const std::optional<std::string> with_point = read_as(text, '.', ", '");
  const std::optional<std::string> with_comma = read_as(text, ',', ". '");
  if (with_point && with_comma && with_point != with_comma && (separator == ';' || with_point != text)) {
    refuse_value(cell, fmt::format("may mean {} or {}; save the numbers with nothing between thousands, and with more "
                                   "or fewer than three decimals",
                                   *with_point, *with_comma));
  }
  return with_point.value_or(with_comma.value_or(text));
}

}  // namespace allot
