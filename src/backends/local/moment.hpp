// A point in time that keeps its place when the system's clock is set, because it also counts from the boot.
#pragma once

#include <string>

#include "model/time.hpp"

namespace allot::local {

struct Moment {
  Time by_clock;     ///< As the clock read then.
  std::string boot;  ///< The kernel's id for the boot. Empty if it is not known.
  Duration since_boot{};

  static Moment now();

  [[nodiscard]] Moment after(Duration time) const { return {by_clock + time, boot, since_boot + time}; }

  /// By the system's clock as it reads now.
  [[nodiscard]] Time time() const { return seen_from(now()); }
  [[nodiscard]] Time seen_from(const Moment& present) const;
};

}  // namespace allot::local
