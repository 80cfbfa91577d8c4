// Every waiting job of one pool, in order, for those who ask who is ahead. It is a tournament over the team tree, in
// which each job class fields its first job that has not been listed.
#pragma once

#include <optional>
#include <vector>

#include "engine/queue/candidate.hpp"

namespace allot::engine {

class QueueOrder {
 public:
  QueueOrder(const State& state, PoolIndex pool);

  /// Nothing, after the last.
  std::optional<Candidate> next();

 private:
  struct Front {
    Candidate job;
    Rank rank;
    const JobClass* job_class = nullptr;
  };
  struct Branch {
    AccountIndex account{};
    std::size_t level = 0;              ///< That of its children.
    std::vector<std::size_t> children;  ///< A heap of those that have jobs left.
    std::vector<Front> fronts;          ///< Of a leaf's job classes, likewise.
    std::optional<Rank> first;          ///< Of this subtree's first job.
    PlaceAmongTeams place;              ///< Of that job, among this branch's siblings.
  };

  [[nodiscard]] auto comes_later() const;
  void field(Branch& leaf, AccountIndex owner, const JobClass& job_class, JobId job) const;
  void rank(std::size_t index);
  Candidate take_first(std::size_t index);
  void name_first(std::size_t index);

  const State& state_;
  std::vector<Branch> branches_;  ///< The root is first.
};

}  // namespace allot::engine
