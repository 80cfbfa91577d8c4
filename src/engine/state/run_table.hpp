// The claims and the runs that have not ended. Indexes name a run by its slot, which costs no search.
#pragma once

#include <deque>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "engine/state/live_run.hpp"

namespace allot::engine {

/// A run stays where it is until it is taken out.
class RunTable {
 public:
  LiveRun& add(LiveRun run) {
    if (vacant_.empty()) {
      vacant_.push_back(static_cast<RunSlot>(slots_.size()));
      slots_.emplace_back();
    }
    run.slot = vacant_.back();
    vacant_.pop_back();
    by_id_.emplace_hint(by_id_.end(), run.id(), run.slot);
    return (*this)[run.slot] = std::move(run);
  }

  LiveRun take(RunId id) {
    vacant_.push_back(by_id_.extract(id).mapped());
    return std::move((*this)[vacant_.back()]);
  }

  LiveRun& operator[](RunSlot slot) { return slots_[static_cast<std::size_t>(slot)]; }
  const LiveRun& operator[](RunSlot slot) const { return slots_[static_cast<std::size_t>(slot)]; }
  LiveRun& operator[](RunId id) { return (*this)[by_id_.at(id)]; }
  const LiveRun& operator[](RunId id) const { return (*this)[by_id_.at(id)]; }
  [[nodiscard]] const LiveRun* find(RunId id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &(*this)[found->second];
  }

  [[nodiscard]] bool empty() const { return by_id_.empty(); }
  /// By id.
  [[nodiscard]] auto all() const {
    return by_id_ | std::views::transform([this](const auto& item) -> const LiveRun& { return (*this)[item.second]; });
  }

 private:
  std::deque<LiveRun> slots_;
  std::vector<RunSlot> vacant_;
  std::map<RunId, RunSlot> by_id_;
};

}  // namespace allot::engine
