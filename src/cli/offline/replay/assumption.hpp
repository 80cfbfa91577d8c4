// What a replay takes for granted of the jobs that do not say whether they save when told to stop.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "model/policy.hpp"
#include "model/trace.hpp"

namespace allot::cli {

struct Assumption {
  std::int64_t jobs = 0;
  bool checkpoints = true;

  static Assumption about(std::span<const TraceJob> trace, const Policy& policy, bool checkpoints);

  /// Those jobs, as the subject of a sentence.
  [[nodiscard]] std::string whom() const;
  /// With the flag for the other extreme.
  [[nodiscard]] std::string in_words() const;
  /// Null if every job says.
  [[nodiscard]] nlohmann::ordered_json as_json() const;
};

}  // namespace allot::cli
