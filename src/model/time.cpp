#include "model/time.hpp"

#include <array>
#include <utility>

#include <fmt/core.h>

namespace allot {

using namespace std::chrono_literals;

std::string to_string(Duration duration) {
  if (duration >= unlimited) return "unlimited";
  std::string text = duration < 0s ? "-" : "";
  Duration rest = std::chrono::abs(duration);
  constexpr std::array<std::pair<Duration, char>, 3> units{{{24h, 'd'}, {1h, 'h'}, {1min, 'm'}}};
  for (const auto& [unit, letter] : units) {
    if (rest >= unit) text += fmt::format("{}{}", rest / unit, letter);
    rest %= unit;
  }
  if (rest > 0s || duration == 0s) text += fmt::format("{:g}s", in_seconds(rest));
  return text;
}

std::string roughly(Duration duration) {
  const Duration size = std::chrono::abs(duration);
  if (size >= 24h) return to_string(std::chrono::round<std::chrono::hours>(duration));
  if (size >= 1h) return to_string(std::chrono::round<std::chrono::minutes>(duration));
  return to_string(std::chrono::round<std::chrono::seconds>(duration));
}

}  // namespace allot
