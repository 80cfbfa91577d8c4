#include "formats/scanner.hpp"

#include <algorithm>
#include <charconv>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot {

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  while (!text.empty()) {
    if (absl::ascii_isspace(text.front())) {
      text.remove_prefix(1);
    } else if (absl::ascii_isspace(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = text.find_first_of(separators);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

void refuse_value(std::string_view text, std::string_view problem) {
  throw BadInput{fmt::format("{} {}", in_quotes(text), problem)};
}

bool Scanner::take(std::string_view expected) {
  if (!rest_.starts_with(expected)) return false;
  rest_.remove_prefix(expected.size());
  return true;
}

std::optional<int> Scanner::digits(std::size_t least, std::size_t most) {
  std::size_t size = 0;
  int value = 0;
  for (; size < std::min(most, rest_.size()) && absl::ascii_isdigit(rest_[size]); ++size) {
    value = (value * 10) + (rest_[size] - '0');
  }
  if (size < least) return std::nullopt;
  rest_.remove_prefix(size);
  return value;
}

std::optional<double> Scanner::number() {
  if (done() || (!absl::ascii_isdigit(rest_.front()) && rest_.front() != '.')) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
  if (error != std::errc{}) return std::nullopt;
  rest_ = {end, rest_.end()};
  return value;
}

std::optional<double> Scanner::signed_number() {
  Scanner ahead = *this;
  const bool negative = !ahead.take('+') && (ahead.take('-') || ahead.take("\u2212"));
  const std::optional<double> size = ahead.number();
  if (!size) return std::nullopt;
  *this = ahead;
  return negative ? -*size : *size;
}

std::string_view Scanner::word() {
  skip_spaces();
  const std::string_view letters{rest_.begin(), std::ranges::find_if_not(rest_, absl::ascii_isalpha)};
  rest_.remove_prefix(letters.size());
  skip_spaces();
  return letters;
}

}  // namespace allot
