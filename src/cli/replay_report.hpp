#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/trace.hpp"
#include "reports/summary.hpp"
#include "simulator/story.hpp"

namespace allot::cli {

struct Replayed {
  StrategyKind strategy = StrategyKind::share;
  Summary summary;
  std::vector<std::pair<std::string, std::string>> refusals;  ///< Each job's id, and the reason.
};

/// One replay, or several side by side.
std::string replays_as_text(std::span<const Replayed> replays, const Cluster& cluster, const Zone& zone);
std::string replays_as_json(std::span<const Replayed> replays);

std::string story_as_text(const Story& story, std::span<const TraceJob> trace, const Zone& zone);
std::string story_as_json(const Story& story, std::span<const TraceJob> trace, const Zone& zone);

}  // namespace allot::cli
