// This folder reads and writes the files of users, with errors that name the file and the line.
// These are the single values, as users write them in files, flags and requests alike. Each parser throws BadInput with
// what was wrong and what to write; the caller adds the place.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/errors.hpp"
#include "model/policy.hpp"

namespace allot {

// Above any real use, and low enough that GPUs times a duration fits in 64 bits.
inline constexpr std::int64_t max_gpus = 1'000'000;
inline constexpr std::int64_t max_nodes = 1'000'000;
inline constexpr int max_priority = 1'000'000'000;
inline constexpr Duration max_duration = std::chrono::days{36'500};
inline constexpr std::size_t max_name_length = 256;

/// "8" or "8.0".
std::int64_t parse_integer(std::string_view text, std::int64_t low, std::int64_t high);
/// From 0 to `high`, with up to three decimals.
Thousandths parse_thousandths(std::string_view text, std::int64_t high);
Gpus parse_gpus(std::string_view text);
int parse_priority(std::string_view text);
/// "4", "0.5" or "500m".
MilliCpus parse_cpus(std::string_view text);
/// "512GiB" or "512G" (powers of 1024), or "80GB" (powers of 1000).
Bytes parse_memory(std::string_view text);
/// A number of GPU-hours.
GpuTime parse_gpu_hours(std::string_view text);
bool parse_bool(std::string_view text);
/// Any text that is not empty, not too long, and has no control character.
std::string parse_name(std::string_view text);
/// "H100|A100".
std::vector<std::string> parse_choices(std::string_view text);
/// The place of `text` among `known`, whatever its case, and with '_' for '-'.
std::size_t parse_one_of(std::string_view text, std::span<const std::string_view> known);

template <Named Enum>
Enum parse_named(std::string_view text) {
  return static_cast<Enum>(parse_one_of(text, names<Enum>));
}

/// Seconds, "1h30m", or Slurm's "1-02:00:00" and "01:30:00".
Duration parse_duration(std::string_view text);
/// A duration, or "unlimited".
Duration parse_max_loss(std::string_view text);
/// Of a second or more.
Duration parse_positive_duration(std::string_view text);
/// Unix seconds or ISO 8601, in `zone` if it has no offset. Where there is a `now`, also "now" and "+2h".
Time parse_time(std::string_view text, const Zone& zone, std::optional<Time> now = std::nullopt);
/// Or a length such as "30d", which counts back from `now`.
Time parse_time_or_ago(std::string_view text, const Zone& zone, Time now);
Zone parse_zone(std::string_view text);
/// "mon-fri", "sat,sun" or "fri-mon".
std::bitset<7> parse_days(std::string_view text);

struct Hours {
  std::chrono::minutes opens;
  std::chrono::minutes closes;
};

/// "08:00-20:00", or "22:00-06:00" across midnight.
Hours parse_hours(std::string_view text);

/// With decimals only if it is not whole.
std::string format_seconds(Duration duration);
/// As Unix seconds.
std::string format_seconds(Time time);
/// "2.5".
std::string format_thousandths(Thousandths value);
/// "512GiB", to one decimal.
std::string format_memory(Bytes bytes);
/// "mon-fri 08:00-20:00 from 2027-03-01 00:00", or nothing for a window that is always open.
std::string format_window(const Window& window, const Zone& zone);

}  // namespace allot
