// Amounts of GPUs, and of GPU time.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <string>

#include "model/time.hpp"

namespace allot {

/// An amount of GPUs, in exact hundredths. A job asks for whole GPUs or for a part of one, and sums have both.
class Gpus {
 public:
  static constexpr std::int64_t parts = 100;

  constexpr Gpus() = default;
  constexpr explicit Gpus(std::int64_t count) : hundredths_{count * parts} {}
  static constexpr Gpus of_hundredths(std::int64_t hundredths) {
    Gpus gpus;
    gpus.hundredths_ = hundredths;
    return gpus;
  }

  [[nodiscard]] constexpr std::int64_t hundredths() const { return hundredths_; }
  /// In whole GPUs, rounded up: the cards that it takes.
  [[nodiscard]] constexpr std::int64_t count() const {
    return (hundredths_ + (hundredths_ > 0 ? parts - 1 : 0)) / parts;
  }
  /// For figures and ratios, and never for the books.
  [[nodiscard]] constexpr double amount() const { return static_cast<double>(hundredths_) / parts; }
  [[nodiscard]] constexpr bool is_whole() const { return hundredths_ % parts == 0; }
  /// Whether it is a part of one GPU.
  [[nodiscard]] constexpr bool is_fraction() const { return 0 < hundredths_ && hundredths_ < parts; }

  constexpr Gpus& operator+=(Gpus other) { return *this = *this + other; }
  constexpr Gpus& operator-=(Gpus other) { return *this = *this - other; }
  friend constexpr Gpus operator+(Gpus a, Gpus b) { return of_hundredths(a.hundredths_ + b.hundredths_); }
  friend constexpr Gpus operator-(Gpus a, Gpus b) { return of_hundredths(a.hundredths_ - b.hundredths_); }
  friend constexpr Gpus operator*(std::int64_t times, Gpus gpus) { return of_hundredths(times * gpus.hundredths_); }
  friend constexpr auto operator<=>(Gpus, Gpus) = default;

 private:
  std::int64_t hundredths_ = 0;
};

constexpr Gpus operator""_gpus(unsigned long long count) { return Gpus{static_cast<std::int64_t>(count)}; }

inline constexpr Gpus no_limit{std::numeric_limits<std::int32_t>::max()};

/// "8", "0.25", "7.5".
std::string to_string(Gpus gpus);
/// "1 GPU", "8 GPUs", "0.5 GPUs".
std::string in_words(Gpus gpus);

/// GPUs multiplied by time: eight GPUs for an hour are eight hours.
using GpuTime = Duration;

/// The whole GPUs are multiplied apart from the rest, so that hundredths cost no range.
constexpr GpuTime operator*(Gpus gpus, Duration duration) {
  return (gpus.hundredths() / Gpus::parts * duration) + (gpus.hundredths() % Gpus::parts * duration / Gpus::parts);
}
constexpr double in_hours(GpuTime time) { return std::chrono::duration<double, std::ratio<3600>>{time}.count(); }

}  // namespace allot
