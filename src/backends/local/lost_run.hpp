// A run whose supervisor is gone without a word: it was killed, or the machine restarted. Process ids may have been
// reused since, so none is kept. Its processes are known by their cgroup or, without one, by their environment.
#pragma once

#include <optional>

#include "backends/local/run_folder.hpp"

namespace allot::local {

class LostRun {
 public:
  explicit LostRun(const RunFolder& folder)
      : folder_{folder}, assignment_{folder.assignment().value_or(Assignment{})} {}

  /// Says whether there was anything. The run has ended only once nothing is left to hold a GPU.
  [[nodiscard]] bool kill_what_is_left() const;
  /// At its last sign of life, or when the caller last saw it alive if that is later.
  [[nodiscard]] RunEnd end(const std::optional<Moment>& seen_alive) const;

 private:
  [[nodiscard]] Time last_sign_of_life() const;

  RunFolder folder_;
  Assignment assignment_;
};

}  // namespace allot::local
