// What a node offers and a job asks for: GPUs, CPUs, memory, and whatever else has a name.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "model/gpus.hpp"

namespace allot {

using Bytes = std::int64_t;
using MilliCpus = std::int64_t;

/// The CPUs or memory of a node that does not state them: more than any job asks for.
inline constexpr std::int64_t plenty = std::int64_t{1} << 60;

/// Amounts of resources that allot knows only by name, such as network adapters or scratch space. What is not listed
/// is 0. Most jobs have none, and then it costs no more than a null pointer.
class NamedAmounts {
 public:
  using Map = std::map<std::string, std::int64_t>;

  NamedAmounts() = default;
  explicit NamedAmounts(Map amounts);

  [[nodiscard]] bool empty() const { return !amounts_; }
  /// None of them is 0.
  [[nodiscard]] const Map& all() const;
  [[nodiscard]] std::int64_t of(const std::string& name) const;

  [[nodiscard]] bool fits_in(const NamedAmounts& space) const {
    return (empty() && space.empty()) || lies_within(space);
  }
  /// With `times` times the other added.
  [[nodiscard]] NamedAmounts plus(std::int64_t times, const NamedAmounts& other) const {
    return other.empty() ? *this : sum(times, other);
  }
  /// Without what is below 0.
  [[nodiscard]] NamedAmounts positive() const;
  /// Rounded up, since an adapter cannot be split.
  [[nodiscard]] NamedAmounts scaled(std::int64_t part, std::int64_t whole) const;

  friend bool operator==(const NamedAmounts& a, const NamedAmounts& b) {
    return a.amounts_ == b.amounts_ || a.all() == b.all();
  }
  friend std::strong_ordering operator<=>(const NamedAmounts& a, const NamedAmounts& b) {
    return a.amounts_ == b.amounts_ ? std::strong_ordering::equal : a.all() <=> b.all();
  }

 private:
  [[nodiscard]] bool lies_within(const NamedAmounts& space) const;
  [[nodiscard]] NamedAmounts sum(std::int64_t times, const NamedAmounts& other) const;

  std::shared_ptr<const Map> amounts_;
};

struct Resources {
  Gpus gpus;
  MilliCpus cpus = 0;
  Bytes memory = 0;
  std::int64_t pods = 0;  ///< Only Kubernetes counts them.
  NamedAmounts named;

  [[nodiscard]] bool fits_in(const Resources& space) const {
    return gpus <= space.gpus && cpus <= space.cpus && memory <= space.memory && pods <= space.pods &&
           named.fits_in(space.named);
  }

  /// What is left after `other` is taken, where there is that much to take.
  [[nodiscard]] Resources beyond(const Resources& other) const {
    return {std::max(gpus - other.gpus, Gpus{}), std::max<MilliCpus>(cpus - other.cpus, 0),
            std::max<Bytes>(memory - other.memory, 0), std::max<std::int64_t>(pods - other.pods, 0),
            named.plus(-1, other.named).positive()};
  }

  Resources& add(std::int64_t times, const Resources& other) {
    gpus += times * other.gpus;
    cpus += times * other.cpus;
    memory += times * other.memory;
    pods += times * other.pods;
    if (!other.named.empty()) named = named.plus(times, other.named);
    return *this;
  }

  Resources& operator+=(const Resources& other) { return add(1, other); }
  Resources& operator-=(const Resources& other) { return add(-1, other); }
  friend Resources operator+(Resources a, const Resources& b) { return a += b; }
  friend Resources operator-(Resources a, const Resources& b) { return a -= b; }
  friend Resources operator*(std::int64_t times, const Resources& each) { return Resources{}.add(times, each); }
  friend auto operator<=>(const Resources&, const Resources&) = default;
};

}  // namespace allot
