#include "engine/preemption/save_windows.hpp"

#include <algorithm>
#include <tuple>

namespace allot::engine {
namespace {

/// Saves further off than this many are too unsure to count on.
constexpr int most_windows = 6;

}  // namespace

SaveWindows::SaveWindows(const State& state, const Candidate& job, const std::vector<Victim>& victims, WhatIf what_if,
                         Time horizon)
    : what_if_{std::move(what_if)} {
  for (const auto& [run, right] : victims) {
    const Time leaves = run->time_limit_ends();
    StopWindow window{right.from, right.until};
    for (int count = 0; count <= most_windows && window.from <= horizon && window.from < never; ++count) {
      edges_.push_back({window.from, false, run});
      if (window.until >= leaves) break;
      edges_.push_back({window.until, true, run});
      window = stop_window(*run, window.until + Duration{1}, state.now(), run->charged() ? job.loss : Loss::up_to_max);
      if (window.from >= leaves || count + 1 >= most_windows) window = {leaves, never};
    }
  }
  std::ranges::sort(edges_, std::greater{},
                    [](const Edge& edge) { return std::tuple{edge.time, edge.closes, edge.run->id()}; });
}

Time SaveWindows::next(const std::function<bool(const Space&)>& is_enough) {
  while (!edges_.empty()) {
    const Edge edge = edges_.back();
    edges_.pop_back();
    edge.closes ? what_if_.put_back(*edge.run) : what_if_.remove(*edge.run);
    const bool is_last = edges_.empty() || edges_.back().time > edge.time || edges_.back().closes;
    if (!edge.closes && is_last && is_enough(what_if_.space())) return edge.time;
  }
  return never;
}

}  // namespace allot::engine
