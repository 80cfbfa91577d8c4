// Waits for a condition, and not for a time.
#pragma once

#include <chrono>
#include <thread>

namespace allot {

/// Whether the condition comes true. The bound is far beyond what a loaded machine needs, and only ends a failing test.
template <typename Condition>
[[nodiscard]] bool eventually(const Condition& condition) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds{60};
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  return true;
}

}  // namespace allot
