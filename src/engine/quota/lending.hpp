// Lending: what a team's `lend` keeps from the others. A team with `only_stoppable` is called firm here.
//
// GPUs are not marked with an owner, so the terms are kept as two sums over the team tree, which must fit in the pool:
//   - what is in use, or kept ready by `lend.gpus`;
//   - what no guarantee could take back, or a firm team may ask for.
#pragma once

#include "engine/queue/candidate.hpp"
#include "engine/state/live_earmark.hpp"
#include "model/reason.hpp"

namespace allot::engine {

/// The two sums in one pool, as they would be with one more job.
class Loans {
 public:
  /// Nothing if no team's terms bear on the job.
  static std::optional<Loans> for_job(const State& state, const Candidate& job, const Earmarks& earmarks);
  /// For a job that has the cluster to itself, and starts at `start`.
  static Loans on_empty_pool(const Layout& layout, PoolIndex pool, const Job& job, Time start);

  /// By how many GPUs the job would break the terms, with some runs gone. A job that raises neither sum breaks none.
  [[nodiscard]] Gpus overdraft(std::span<const RunId> gone = {}) const;
  /// A firm team's large jobs need whole nodes. These are kept from the job, so that enough can still be cleared.
  [[nodiscard]] std::vector<NodeIndex> kept_nodes(std::span<const Shape> shapes) const;
  /// The team that keeps the most from the job.
  [[nodiscard]] reason::NotLent lender() const;

 private:
  /// What a team's own jobs hold. Its children's are not included.
  struct Use {
    Gpus committed;
    Gpus charged;
    Gpus unstoppable;

    void book(const Use& other, Side side);
  };
  /// Whether the teams' terms count.
  enum class Lending : std::uint8_t { kept, waived };
  using Uses = Table<TeamIndex, Use>;
  using Amounts = Table<TeamIndex, Gpus>;

  Loans(const Layout& layout, PoolIndex pool, TeamIndex team, const Use& job);

  void look_at_calendar(Time until, Time first_change);
  void note_services(Time until);
  template <typename Floor>
  [[nodiscard]] Gpus total(Amounts amounts, const Floor& floor) const;
  [[nodiscard]] Gpus kept_ready(const Uses& uses, Lending lending) const;
  [[nodiscard]] Gpus beyond_recall(const Uses& uses, const Amounts& guarantees, Lending lending) const;
  [[nodiscard]] Gpus firm_and_unused(const TeamInfo& team) const;
  [[nodiscard]] bool can_be_cleared(NodeIndex node) const;

  const Layout* layout_;
  const State* state_ = nullptr;  ///< Null on the empty pool.
  PoolIndex pool_;
  TeamIndex team_;
  Use job_;
  bool heeds_firm_teams_ = false;
  bool is_borrower_ = true;
  Gpus capacity_;
  Uses uses_;
  std::vector<Amounts> guarantees_;  ///< At its start, and at each change while it may be protected.
  Amounts services_;                 ///< The most that each team's services will want meanwhile.
};

}  // namespace allot::engine
