// Amounts of GPUs, CPUs and memory.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <limits>
#include <string>

#include "model/time.hpp"

namespace allot {

/// An amount of GPUs. Every count of them goes through this type, so that it can learn fractions.
class Gpus {
 public:
  constexpr Gpus() = default;
  constexpr explicit Gpus(std::int64_t count) : count_{count} {}

  [[nodiscard]] constexpr std::int64_t count() const { return count_; }

  constexpr Gpus& operator+=(Gpus other) { return *this = *this + other; }
  constexpr Gpus& operator-=(Gpus other) { return *this = *this - other; }
  friend constexpr Gpus operator+(Gpus a, Gpus b) { return Gpus{a.count_ + b.count_}; }
  friend constexpr Gpus operator-(Gpus a, Gpus b) { return Gpus{a.count_ - b.count_}; }
  friend constexpr auto operator<=>(Gpus, Gpus) = default;

 private:
  std::int64_t count_ = 0;
};

constexpr Gpus operator""_gpus(unsigned long long count) { return Gpus{static_cast<std::int64_t>(count)}; }

/// "1 GPU", "8 GPUs".
inline std::string in_words(Gpus gpus) { return std::to_string(gpus.count()) + (gpus == Gpus{1} ? " GPU" : " GPUs"); }

inline constexpr Gpus no_limit{std::numeric_limits<std::int32_t>::max()};

/// GPUs multiplied by time: eight GPUs for an hour are eight hours.
using GpuTime = Duration;

constexpr GpuTime operator*(Gpus gpus, Duration duration) { return gpus.count() * duration; }
constexpr double in_hours(GpuTime time) { return std::chrono::duration<double, std::ratio<3600>>{time}.count(); }

using Bytes = std::int64_t;
using MilliCpus = std::int64_t;

/// The CPUs or memory of a node that does not state them: more than any job asks for.
inline constexpr std::int64_t plenty = std::int64_t{1} << 60;

struct Resources {
  Gpus gpus;
  MilliCpus cpus = 0;
  Bytes memory = 0;
  std::int64_t pods = 0;  ///< Only Kubernetes counts them.

  [[nodiscard]] constexpr bool fits_in(const Resources& space) const {
    return gpus <= space.gpus && cpus <= space.cpus && memory <= space.memory && pods <= space.pods;
  }

  /// What is left after `other` is taken, where there is that much to take.
  [[nodiscard]] constexpr Resources beyond(const Resources& other) const {
    return {std::max(gpus - other.gpus, Gpus{}), std::max<MilliCpus>(cpus - other.cpus, 0),
            std::max<Bytes>(memory - other.memory, 0), std::max<std::int64_t>(pods - other.pods, 0)};
  }

  constexpr Resources& operator+=(const Resources& other) { return *this = *this + other; }
  constexpr Resources& operator-=(const Resources& other) { return *this = *this - other; }
  friend constexpr Resources operator+(const Resources& a, const Resources& b) {
    return {a.gpus + b.gpus, a.cpus + b.cpus, a.memory + b.memory, a.pods + b.pods};
  }
  friend constexpr Resources operator-(const Resources& a, const Resources& b) {
    return {a.gpus - b.gpus, a.cpus - b.cpus, a.memory - b.memory, a.pods - b.pods};
  }
  friend constexpr auto operator<=>(const Resources&, const Resources&) = default;
};

}  // namespace allot
