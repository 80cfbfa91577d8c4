// The claims and the runs that have not ended. Indexes name a run by its slot, which costs no search.
#pragma once

#include <ranges>
#include <utility>
#include <vector>

#include <absl/container/btree_map.h>

#include "engine/state/live_run.hpp"

namespace allot::engine {

/// A run stays where it is until it is taken out.
class RunTable {
 public:
  LiveRun& add(LiveRun run) {
    if (vacant_.empty()) {
      for (std::size_t place = page_size; place-- > 0;)
        vacant_.push_back(static_cast<RunSlot>((pages_.size() * page_size) + place));
      pages_.emplace_back(page_size);
    }
    run.slot = vacant_.back();
    vacant_.pop_back();
    by_id_.emplace_hint(by_id_.end(), run.id(), run.slot);
    return (*this)[run.slot] = std::move(run);
  }

  LiveRun take(RunId id) {
    vacant_.push_back(by_id_.at(id));
    by_id_.erase(id);
    return std::move((*this)[vacant_.back()]);
  }

  LiveRun& operator[](RunSlot slot) { return pages_[page_of(slot)][place_of(slot)]; }
  const LiveRun& operator[](RunSlot slot) const { return pages_[page_of(slot)][place_of(slot)]; }
  LiveRun& operator[](RunId id) { return (*this)[by_id_.at(id)]; }
  const LiveRun& operator[](RunId id) const { return (*this)[by_id_.at(id)]; }
  [[nodiscard]] const LiveRun* find(RunId id) const {
    const auto found = by_id_.find(id);
    return found == by_id_.end() ? nullptr : &(*this)[found->second];
  }

  [[nodiscard]] bool empty() const { return by_id_.empty(); }
  [[nodiscard]] std::size_t size() const { return by_id_.size(); }
  /// By id.
  [[nodiscard]] auto all() const {
    return by_id_ | std::views::transform([this](const auto& item) -> const LiveRun& { return (*this)[item.second]; });
  }

 private:
  static constexpr std::size_t page_size = 32;

  static std::size_t page_of(RunSlot slot) { return static_cast<std::size_t>(slot) / page_size; }
  static std::size_t place_of(RunSlot slot) { return static_cast<std::size_t>(slot) % page_size; }

  std::vector<std::vector<LiveRun>> pages_;
  std::vector<RunSlot> vacant_;
  absl::btree_map<RunId, RunSlot> by_id_;
};

}  // namespace allot::engine
