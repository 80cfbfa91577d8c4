// The searches for GPUs that have failed since the last change. Many job classes of a team differ only in what orders
// them, and will fail alike.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "engine/queue/candidate.hpp"

namespace allot::engine {

class DeadEnds {
 public:
  /// All of a job that a search depends on.
  struct Search {
    AccountIndex account{};
    JobDemand demand;
    Tier tier = Tier::normal;
    bool express = false;
    bool may_outwait = false;
    Time queued_since;  ///< If that bounds how long it may wait for a save.
    std::vector<RunId> overtaken_by;
    std::optional<JobId> itself;  ///< If an earmark, here or in another pool, may set it apart.

    friend auto operator<=>(const Search&, const Search&) = default;
  };

  static Search search_of(const State& state, const Candidate& job);

  [[nodiscard]] bool is_empty() const { return failed_.empty(); }
  [[nodiscard]] bool contains(const Search& search) const { return failed_.contains(search); }
  void add(Search search) { failed_.insert(std::move(search)); }
  void clear() { failed_.clear(); }

 private:
  std::set<Search> failed_;
};

}  // namespace allot::engine
