// Reads a short value from left to right. A step that finds nothing takes nothing.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace allot {

/// Without the spaces around it, the no-break ones of spreadsheets included.
std::string_view trim(std::string_view text);

/// The trimmed pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Throws BadInput: the text in quotes, then the problem.
[[noreturn]] void refuse_value(std::string_view text, std::string_view problem);

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_{trim(text)} {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  bool take(char expected) { return take({&expected, 1}); }
  bool take(std::string_view expected);
  void skip_spaces() { rest_ = trim(rest_); }
  /// A whole number of `least` to `most` digits.
  std::optional<int> digits(std::size_t least, std::size_t most);
  /// Finite, with no sign.
  std::optional<double> number();
  std::optional<double> signed_number();
  /// Letters, with any spaces around them.
  std::string_view word();

 private:
  std::string_view rest_;
};

}  // namespace allot
