// A change to many jobs, such as an array's submission. It is made a slice at a time, so that the server goes on
// answering. What is left of it is stored with each slice, so that not even a crash leaves it half made.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/store.hpp"

namespace allot::server {

struct BulkChange {
  /// Stored as their numbers. To drop jobs is to cancel them since their dependency did not finish.
  enum class Kind : std::uint8_t { submit, cancel, hold, release, priority, drop };

  static constexpr std::size_t slice_size = 200;

  Kind kind = Kind::submit;
  std::vector<JobId> jobs;
  std::string words;  ///< Why they are cancelled, or who holds them.
  int priority = 0;
  JobId array{};             ///< Its first job, which those that are submitted are like.
  std::vector<int> indexes;  ///< Theirs in the array.

  /// Removes the first jobs, and returns the same change for them.
  BulkChange take_slice();
};

/// What is left of a bulk change. There is at most one.
class Backlog {
 public:
  explicit Backlog(Store& store) : store_{store} {}

  [[nodiscard]] bool exists() const;
  void put(const BulkChange& rest);
  /// Removes it.
  std::optional<BulkChange> take();

 private:
  Store& store_;
};

}  // namespace allot::server
