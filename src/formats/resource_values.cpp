#include "formats/resource_values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include "formats/scanner.hpp"
#include "formats/values.hpp"

namespace allot {
namespace {

constexpr Bytes bytes_in_a_mebibyte = Bytes{1} << 20;

}  // namespace

Gpus parse_job_gpus(std::string_view text) {
  Scanner scan{text};
  const std::optional<double> number = scan.signed_number();
  if (!number || !scan.done() || *number == std::floor(*number)) return parse_gpus(text);
  const double hundredths = std::round(*number * Gpus::parts);
  if (*number < 0 || *number > 1 || hundredths / Gpus::parts != *number) {
    refuse_value(text, "is not a whole number, nor a part of one GPU from 0.01 to 0.99 with at most two decimals");
  }
  return Gpus::of_hundredths(static_cast<std::int64_t>(hundredths));
}

std::string parse_resource_name(std::string_view text) {
  std::string name = parse_name(text);
  const auto is_plain = [](char letter) { return absl::ascii_isalnum(letter) || absl::StrContains("._/-", letter); };
  if (!absl::ascii_isalpha(name.front()) || !std::ranges::all_of(name, is_plain)) {
    refuse_value(name, "cannot name a resource; start with a letter, and use letters, digits and . _ / -");
  }
  constexpr auto built_in = std::to_array<std::string_view>({"gpu", "gpus", "cpu", "cpus", "memory"});
  if (std::ranges::count(built_in, absl::AsciiStrToLower(name)) > 0) {
    refuse_value(name, "is not a named resource; give gpus, cpus and memory by themselves");
  }
  return name;
}

std::int64_t parse_resource_amount(std::string_view text) {
  constexpr std::int64_t most = std::int64_t{1} << 56;
  Scanner scan{text};
  if (!scan.number()) refuse_value(text, "is not an amount; write a whole number such as 2, or a size such as 100GiB");
  return scan.word().empty() ? parse_integer(text, 0, most) : parse_memory(text);
}

NamedAmounts parse_named_amounts(std::string_view text) {
  NamedAmounts::Map amounts;
  for (const std::string_view item : split(text, ",")) {
    const std::vector<std::string_view> sides = split(item, "=");
    if (sides.size() != 2) refuse_value(item, "is not NAME=AMOUNT; write resources as rdma=1,scratch=100GiB");
    if (!amounts.emplace(parse_resource_name(sides.front()), parse_resource_amount(sides.back())).second) {
      refuse_value(sides.front(), "is there twice; keep one");
    }
    if (amounts.size() > max_named_resources) {
      refuse_value(text, fmt::format("lists more than {} resources", max_named_resources));
    }
  }
  return NamedAmounts{std::move(amounts)};
}

std::string exact_memory(Bytes bytes) {
  constexpr Bytes gibibyte = 1 << 30;
  if (bytes % bytes_in_a_mebibyte != 0) return fmt::format("{}B", bytes);
  return bytes % gibibyte == 0 ? fmt::format("{}GiB", bytes / gibibyte)
                               : fmt::format("{}MiB", bytes / bytes_in_a_mebibyte);
}

std::string format_resource_amount(std::int64_t amount) {
  return amount % bytes_in_a_mebibyte == 0 ? exact_memory(amount) : std::to_string(amount);
}

std::string format_named_amounts(const NamedAmounts& amounts) {
  std::string text;
  for (const auto& [name, amount] : amounts.all()) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, format_resource_amount(amount));
  }
  return text;
}

}  // namespace allot
