// The jobs of a replay.
#pragma once

#include <optional>
#include <string>

#include "model/job.hpp"

namespace allot {

/// A job to replay: what its user asked for, and what only hindsight knows. Its JobId is its place in the trace,
/// from 1.
struct TraceJob {
  std::string id;
  Time submit;
  Duration duration{};
  std::optional<Duration> idle_after;
  JobRequest request;

  friend bool operator==(const TraceJob&, const TraceJob&) = default;
};

}  // namespace allot
