#include "formats/values.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/scanner.hpp"
#include "formats/text.hpp"

namespace allot {
namespace {

double parse_number(std::string_view text, std::int64_t low, std::int64_t high) {
  Scanner scan{text};
  const std::optional<double> number = scan.signed_number();
  if (!number || !scan.done()) {
    refuse_value(text, text.find(',') == std::string_view::npos
                           ? "is not a number"
                           : "is not a number; use a point for decimals, and nothing between thousands");
  }
  if (*number < static_cast<double>(low) || *number > static_cast<double>(high)) {
    refuse_value(text, fmt::format("is out of range; give a number from {} to {}", low, high));
  }
  return *number;
}

/// Bytes in a unit such as "GiB", "G" or "GB".
std::optional<double> memory_unit(std::string_view word) {
  const std::string unit = absl::AsciiStrToLower(std::string{word});
  if (unit.empty() || unit == "b") return 1;
  const std::size_t step = std::string_view{"kmgtp"}.find(unit.front());
  const std::string_view ending = std::string_view{unit}.substr(1);
  if (step == std::string_view::npos) return std::nullopt;
  if (ending == "b") return std::pow(1000, step + 1);
  if (ending.empty() || ending == "i" || ending == "ib") return std::pow(1024, step + 1);
  return std::nullopt;
}

}  // namespace

std::int64_t parse_integer(std::string_view text, std::int64_t low, std::int64_t high) {
  std::int64_t exact = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exact);
  if (error == std::errc{} && end == text.end() && low <= exact && exact <= high) return exact;
  // Beyond this a double does not hold every whole number.
  constexpr std::int64_t widest = (std::int64_t{1} << 53) - 1;
  const double number = parse_number(text, std::max(low, -widest), std::min(high, widest));
  if (number != std::floor(number)) refuse_value(text, "is not a whole number");
  return static_cast<std::int64_t>(number);
}

Thousandths parse_thousandths(std::string_view text, std::int64_t high) {
  const double number = parse_number(text, 0, high);
  const Thousandths rounded = std::llround(number * one);
  if (rounded == 0 && number > 0) refuse_value(text, "is too small; the least above 0 is 0.001");
  return rounded;
}

Gpus parse_gpus(std::string_view text) { return Gpus{parse_integer(text, 0, max_gpus)}; }

int parse_priority(std::string_view text) { return static_cast<int>(parse_integer(text, -max_priority, max_priority)); }

MilliCpus parse_cpus(std::string_view text) {
  constexpr std::int64_t most = 100'000'000;
  Scanner scan{text};
  const std::optional<double> number = scan.number();
  const bool in_thousandths = scan.take('m');
  if (!number || !scan.done()) refuse_value(text, "is not a number of CPUs; write it as 4, 0.5 or 500m");
  const double thousandths = in_thousandths ? *number : *number * one;
  if (thousandths > most * one) refuse_value(text, fmt::format("is too many CPUs; the most is {}", most));
  return std::llround(thousandths);
}

Bytes parse_memory(std::string_view text) {
  constexpr Bytes mebibyte = Bytes{1} << 20;
  constexpr Bytes most = Bytes{1} << 56;
  Scanner scan{text};
  const std::optional<double> number = scan.number();
  const std::string_view word = scan.word();
  const std::optional<double> unit = memory_unit(word);
  if (!number || !unit || !scan.done()) refuse_value(text, "is not an amount of memory; write it as 512GiB or 800MiB");
  const double bytes = *number * *unit;
  // No job or node means a few bytes: "80" is a unit left out.
  if (word.empty() && bytes > 0 && bytes < mebibyte) {
    refuse_value(text, fmt::format("needs a unit, as in {0}GiB or {0}MiB", *number));
  }
  if (bytes > most) refuse_value(text, fmt::format("is too much memory; the most is {}", format_memory(most)));
  return std::llround(bytes);
}

GpuTime parse_gpu_hours(std::string_view text) {
  constexpr std::int64_t most = 1'000'000'000;
  return std::chrono::round<GpuTime>(std::chrono::duration<double, std::ratio<3600>>{parse_number(text, 0, most)});
}

bool parse_bool(std::string_view text) {
  const std::string word = absl::AsciiStrToLower(std::string{trim(text)});
  const auto among = [&](std::initializer_list<std::string_view> words) { return std::ranges::count(words, word) > 0; };
  if (among({"true", "yes", "on", "y", "t", "1", "1.0"})) return true;
  if (among({"false", "no", "off", "n", "f", "0", "0.0"})) return false;
  refuse_value(text, "is neither true nor false");
}

std::string parse_name(std::string_view text) {
  const std::string_view name = trim(text);
  if (name.empty()) throw BadInput{"a name cannot be empty"};
  if (name.size() > max_name_length) refuse_value(name, fmt::format("is longer than {} bytes", max_name_length));
  if (!std::ranges::all_of(name, absl::ascii_isprint) && printable(name) != name) {
    refuse_value(name, "has a character that cannot be printed; remove it");
  }
  return std::string{name};
}

std::vector<std::string> parse_choices(std::string_view text) {
  constexpr std::size_t most = 10'000;
  std::vector<std::string> choices;
  for (const std::string_view choice : split(text, "|")) {
    if (choice.empty()) refuse_value(text, "has an empty name; write a list as a|b");
    if (choices.size() == most) refuse_value(text, fmt::format("lists more than {} names", most));
    if (std::ranges::find(choices, choice) == choices.end()) choices.push_back(parse_name(choice));
  }
  return choices;
}

std::size_t parse_one_of(std::string_view text, std::span<const std::string_view> known) {
  std::string word = absl::AsciiStrToLower(std::string{trim(text)});
  std::ranges::replace(word, '_', '-');
  const auto found = std::ranges::find(known, word);
  if (found == known.end()) refuse_value(text, fmt::format("is unknown; {}", suggest(word, known)));
  return static_cast<std::size_t>(found - known.begin());
}

std::string format_thousandths(Thousandths value) {
  if (value % one == 0) return std::to_string(value / one);
  std::string text = fmt::format("{}{}.{:03}", value < 0 ? "-" : "", std::abs(value / one), std::abs(value % one));
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string format_memory(Bytes bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  return format_thousandths(std::llround(size * 10) * (one / 10)) + units.at(unit);
}

}  // namespace allot
