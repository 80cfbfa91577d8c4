// Makes the changes that a search tries. The search keeps or undoes each.
#pragma once

#include <compare>
#include <vector>

#include "planner/draft.hpp"

namespace allot::planner {

class LocalSearch {
 public:
  /// `fixed` has only what cannot move.
  LocalSearch(const Grid& fixed, const Needs& needs, Draft& draft, Random& random);

  /// Inserts the jobs that are left out, by priority, and around the services.
  void fill();
  /// Gives each job the slot that it has there, if that fits, and no other.
  void lay(const Slots& slots);

  /// For each job, about when it should start; the horizon if it should not. `rebuild` and `perturb` need this.
  void follow(std::vector<double> guide) { guide_ = std::move(guide); }
  /// Places all jobs anew, roughly in the guide's order.
  void rebuild();
  /// Ruin and recreate: lifts one job and its neighbours, and inserts them and some that are left out in a new order.
  void perturb();

 private:
  struct Turn {
    double rank = 0;  ///< Until they are ranked, the start that the job had or might have.
    int job = 0;

    friend auto operator<=>(const Turn&, const Turn&) = default;
  };

  /// Where a perturbation centres.
  struct Spot {
    int step = 0;
    int gpu = 0;
  };

  [[nodiscard]] const std::optional<Slot>& slot_of(int job) const { return draft_.grid().slots()[job]; }
  [[nodiscard]] bool runs_in(int job, int from, int until) const;
  bool is_worth_a_try(int job);
  int draw(std::vector<int>& jobs);

  void release(int job);
  Spot force(int job);
  void make_room(int job, Slot slot);
  void release_near(int chosen, Spot spot);
  void release_nearest(int count, int gpu);
  void reinsert();
  template <typename Rank>
  void take_turns(const Manner& manner, const Rank& rank);

  const Problem& problem_;
  const Grid& fixed_;
  const Needs& needs_;
  Draft& draft_;
  Random& random_;
  std::vector<double> guide_;
  std::vector<Turn> turns_;
  // Kept only to spare allocations.
  std::vector<int> near_;
  std::vector<int> out_;
  std::vector<Turn> distances_;
};

}  // namespace allot::planner
