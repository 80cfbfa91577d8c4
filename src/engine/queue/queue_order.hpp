// A walk through one pool's waiting jobs, in order. It is a tournament over the team tree, in which
// each job class fields its oldest job that has not had its turn. A leaf whose fair-share usage alone ranks it is
// *opened* only when it wins; until then it counts as having the oldest job of all.
#pragma once

#include <optional>
#include <vector>

#include "engine/queue/candidate.hpp"

namespace allot::engine {

class Triage;

class QueueOrder {
 public:
  /// With a triage, it leaves out jobs that would have their turn in vain.
  QueueOrder(const State& state, PoolIndex pool, Triage* triage = nullptr);

  /// The job whose turn it is.
  [[nodiscard]] std::optional<Candidate> first();
  /// Ends its turn. Call this while the job is still in the queue.
  void next();
  /// Ends its turn, and that of every job like it.
  void skip_job_class();
  /// Ranks the rest again, after a job of this owner has taken GPUs or had them earmarked.
  void reorder(const Account& mover);

 private:
  struct Branch {
    AccountIndex account{};
    std::size_t level = 0;                        ///< That of its children.
    std::vector<std::size_t> children;            ///< A heap of those that have jobs left.
    const Queue::JobClasses* unopened = nullptr;  ///< A leaf's job classes, until they are in `fronts`.
    std::vector<Candidate> fronts;                ///< Of a leaf's job classes, with the first at the back.
    std::optional<std::size_t> winner;            ///< The leaf that has this subtree's first job.
    RankAmongTeams rank;                          ///< Of that job, among this branch's siblings.
    bool has_privileges = false;  ///< Whether one of its jobs may have an advantage that another's start can end.
  };

  [[nodiscard]] auto comes_later() const;
  [[nodiscard]] bool is_ranked_by_usage(const Account& leaf) const;
  [[nodiscard]] bool is_lead_tied() const;
  void open(Branch& leaf, bool with_charged);
  template <typename Change>
  void change_winner(std::size_t index, const Change& in_leaf);
  void rank(std::size_t index, const Account* mover);
  void name_winner(std::size_t index);

  const State& state_;
  PoolIndex pool_;
  Triage* triage_;
  std::vector<Branch> branches_;  ///< The root is first.
};

}  // namespace allot::engine
