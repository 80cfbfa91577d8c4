// One pool's earmarks, the oldest first. There are usually a few, but each job within guarantee may have one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "engine/state/live_earmark.hpp"

namespace allot::engine {

class EarmarkTable {
  using Place = std::uint32_t;
  template <typename Key>
  using Index = std::vector<std::pair<Key, Place>>;  ///< In order.

  template <typename Key>
  [[nodiscard]] static auto places_at(const Index<Key>& index, Key key) {
    return std::ranges::equal_range(index, key, {}, &std::pair<Key, Place>::first);
  }
  template <typename Key>
  [[nodiscard]] auto at(const Index<Key>& index, Key key) const {
    return places_at(index, key) |
           std::views::transform([this](const auto& one) -> const LiveEarmark& { return all_[one.second]; });
  }

 public:
  [[nodiscard]] auto begin() const { return all_.begin(); }
  [[nodiscard]] auto end() const { return all_.end(); }
  [[nodiscard]] bool empty() const { return all_.empty(); }
  [[nodiscard]] const LiveEarmark& front() const { return all_.front(); }
  /// Null if the job has none.
  [[nodiscard]] const LiveEarmark* find(JobId job) const;
  [[nodiscard]] auto on(NodeIndex node) const { return at(by_node_, node); }
  /// Those of the jobs under an account that competes.
  [[nodiscard]] auto under(AccountIndex account) const { return at(by_account_, account); }
  [[nodiscard]] auto against_starvation() const {
    return against_starvation_ |
           std::views::transform([this](Place place) -> const LiveEarmark& { return all_[place]; });
  }
  /// The GPUs of those under an account that are for a guarantee or a move.
  [[nodiscard]] Gpus firm_under(AccountIndex account) const;
  /// How often one has been put or dropped.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }
  /// Whether any is for a guarantee or a move.
  [[nodiscard]] bool has_firm_ones() const { return all_.size() > against_starvation_.size(); }

  /// Then there are too many to review all after each change, or to look for a sooner start for each of their jobs.
  [[nodiscard]] bool is_crowded() const { return all_.size() > 32; }
  /// Whether nothing has happened to it that calls for a review.
  [[nodiscard]] bool is_left_alone(const LiveEarmark& earmark) const {
    return is_crowded() && earmark.ground == LiveEarmark::Ground::guarantee && !earmark.is_stirred;
  }

  /// In place of any that its job has. The path is its owner's.
  void put(LiveEarmark earmark, const AccountPath& path);
  void drop(JobId job);
  void set_rank(JobId job, const Rank& rank) { all_[place_of(job)].rank = rank; }
  /// It has been reviewed, and stays as it is.
  void confirm(JobId job);

  /// A run has gone or saved there.
  void note_freed(NodeIndex node);
  void stir(JobId job) { all_[place_of(job)].is_stirred = true; }
  void stir(NodeIndex node);
  void stir_all();
  /// Stirs it, unless that has happened before.
  void note_miss(JobId job);

 private:
  [[nodiscard]] Place place_of(JobId job) const {
    return static_cast<Place>(std::ranges::find(jobs_, job) - jobs_.begin());
  }
  void note_change();

  std::vector<LiveEarmark> all_;
  std::vector<JobId> jobs_;  ///< Of each.
  Index<NodeIndex> by_node_;
  Index<AccountIndex> by_account_;
  std::vector<Place> against_starvation_;
  std::uint64_t changes_ = 0;
};

}  // namespace allot::engine
