// Least squares that learn one case at a time, forget slowly, and lean to a prior where the cases say nothing.
#pragma once

#include <array>
#include <cstddef>
#include <deque>
#include <vector>

namespace allot::services {

class Regression {
 public:
  static constexpr std::size_t size = 7;
  using Vector = std::array<double, size>;

  explicit Regression(const Vector& prior) : prior_{prior}, weights_{prior} {}

  /// The values should lie between -1 and 1, so that no case outweighs the others.
  void learn(const Vector& features, double target);
  [[nodiscard]] double predict(const Vector& features) const;

 private:
  void solve();

  Vector prior_;
  Vector weights_;
  std::array<Vector, size> products_{};
  Vector with_target_{};
  std::size_t cases_ = 0;
};

/// A quantile of the latest values.
class RecentQuantile {
 public:
  void add(double value);
  /// Zero, until there are a few values.
  [[nodiscard]] double at(double quantile) const;

 private:
  std::deque<double> by_age_;
  std::vector<double> sorted_;
};

}  // namespace allot::services
