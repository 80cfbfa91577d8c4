#include "engine/cycle/walk.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/inlined_vector.h>

namespace allot::engine {
namespace {

using Sibling = Ranking::Siblings::Waiting::Item;

/// Whether a walk is to give up on a branch in which no privileged job can do anything.
enum class Among : std::uint8_t { all, privileged };

/// With fewer queues in a pool, it costs little to repeat the searches that fail.
constexpr std::size_t fewest_queues_for_rests = 64;

PlaceAmongTeams without_privileges(const PlaceAmongTeams& place) {
  return {by_share(place.rank.fair_share_usage), place.age};
}

bool goes_by_a_guarantee(const Candidate& job) { return job.guaranteed_levels > 0 || job.fits_reservation; }

/// The first turn that some siblings have to offer.
struct First {
  std::optional<Turn> turn;
  PlaceAmongTeams place;

  [[nodiscard]] bool comes_before(const PlaceAmongTeams& other) const { return turn && place <= other; }
};

class Walk {
 public:
  Walk(const State& state, PoolIndex pool, const Turns& turns) : state_{state}, pool_{pool}, turns_{turns} {}

  /// A sibling is listed by its best case. If its privileged jobs can do nothing, it is put off until its share's turn.
  std::optional<Turn> among_children(std::optional<AccountIndex> parent, const Outlook& outlook, Among among) {
    First first;
    std::vector<std::pair<PlaceAmongTeams, const Sibling*>> put_off;  // A heap.
    const auto catch_up_to = [&](const PlaceAmongTeams& place) {
      for (; !put_off.empty() && put_off.front().first < place; put_off.pop_back()) {
        std::ranges::pop_heap(put_off, std::greater{});
        if (!first.comes_before(put_off.back().first)) visit(*put_off.back().second, outlook, Among::all, first);
      }
    };
    const auto may_come_first = [&](const Need& need) {
      const bool is_of_interest =
          among == Among::all || need.place < without_privileges(need.place) || outlook.is_covered(need);
      return is_of_interest && !first.comes_before(need.place) &&
             (state_.mode() == Mode::plain || outlook.may_serve(need));
    };
    const Ranking::Siblings::Waiting& waiting = state_.ranking(pool_).under(pool_, parent).waiting;
    std::ignore = waiting.any_of(std::nullopt, may_come_first, [&](const Sibling& sibling) {
      const PlaceAmongTeams& listed = sibling.value.place;
      const PlaceAmongTeams by_share = without_privileges(listed);
      catch_up_to(listed);
      if (first.comes_before(listed)) return true;
      const bool may_give_up = state_.mode() == Mode::fast || state_.ledger()[sibling.key.second].children.empty();
      const Among there = listed < by_share && may_give_up ? Among::privileged : among;
      if (!visit(sibling, outlook, there, first) && there != among) {
        put_off.emplace_back(by_share, &sibling);
        std::ranges::push_heap(put_off, std::greater{});
      }
      return false;
    });
    catch_up_to({});
    const bool may_not_be_first =
        among == Among::privileged && first.turn && first.place >= without_privileges(first.place);
    return may_not_be_first ? among_children(parent, outlook, Among::all) : std::move(first.turn);
  }

 private:
  struct Front {
    RankInTeam rank;
    const Queue::JobClasses::value_type* job_class = nullptr;
  };
  using Fronts = absl::InlinedVector<Front, 8>;

  /// Among a leaf's classes, so far.
  struct Found {
    std::optional<Turn> first;
    std::optional<Candidate>
        by_guarantee;  ///< The last that was first, and has its own team's guarantee or reservation.
  };

  /// Says whether it has a turn to offer.
  bool visit(const Sibling& sibling, const Outlook& outlook, Among among, First& first) {
    const Account& child = state_.ledger()[sibling.key.second];
    const Outlook below = outlook.under(child, sibling.value);
    std::optional<Turn> turn = child.children.empty() ? in_leaf(child, sibling.value, below, among)
                                                      : in_branch(child, sibling.value, below, among);
    if (!turn) return false;
    const Account& owner = *turn->job.owner;
    const Rank rank = state_.has_stepped_back(owner) ? Rank{rank_in_team(turn->job)} : turn->job.rank();
    const PlaceAmongTeams place{rank_among_teams(state_, rank, owner, child.path.size() - 1), sibling.value.oldest};
    if (!first.comes_before(place)) first = {std::move(turn), place};
    return true;
  }

  /// One in which no job was worth a search is parked. Not if a job takes several nodes: any node could help that.
  std::optional<Turn> in_branch(const Account& parent, const Need& of_all, const Outlook& outlook, Among among) {
    const std::uint64_t searched = searched_;
    std::optional<Turn> turn = among_children(parent.index, outlook, among);
    if (among == Among::all && searched_ == searched && !of_all.takes_several_nodes) {
      if (const std::optional<Time> horizon = outlook.horizon_of_failure()) state_.park(parent, *horizon);
    }
    return turn;
  }

  /// The leaf's turn if none of its privileged jobs has one. It ranks as its smallest job that a guarantee covers.
  [[nodiscard]] std::optional<Turn> rest_of(const Account& leaf, const Need& of_all, const Outlook& outlook) const {
    if (turns_ || of_all.rests || !outlook.is_covered(of_all) ||
        state_.queue().leaves(pool_).size() < fewest_queues_for_rests)
      return std::nullopt;
    const Queue::JobClasses::value_type* smallest = nullptr;
    const auto order = [&](const auto& one) { return std::pair{one.second.gpus, one.second.first}; };
    for (const auto& item : state_.queue().job_classes(leaf.index)) {
      const auto& [key, job_class] = item;
      if (key.tier != Tier::best_effort && (smallest == nullptr || order(item) < order(*smallest)) &&
          !is_at_own_limit(state_, leaf, key.owner, job_class.gpus))
        smallest = &item;
    }
    if (smallest == nullptr) return std::nullopt;
    Candidate job = plain_candidate(state_, state_[smallest->second.first.age.job], smallest->first.owner);
    for (job.guaranteed_levels = leaf.path.size(); job.guaranteed_levels > 0; --job.guaranteed_levels) {
      const Account& account = state_.ledger()[leaf.path[job.guaranteed_levels - 1]];
      if (account.guarantee > account.charged && job.gpus <= account.guarantee - account.charged)
        return Turn{job, Turn::Move::rest};
    }
    return std::nullopt;
  }

  /// In their order: the classes that are worth a search, or else those that are put off.
  [[nodiscard]] Fronts fronts_of(const Account& leaf, const Need& of_all, const Outlook& outlook, Among among,
                                 bool put_off) const {
    const Queue::JobClasses& job_classes = state_.queue().job_classes(leaf.index);
    Fronts fronts;
    for (const auto& item : job_classes) {
      const auto& [key, job_class] = item;
      Need need = need_of(state_, leaf, key, job_class, job_class.easiest);
      need.has_a_firm_earmark = of_all.has_a_firm_earmark;
      if (put_off != (among == Among::privileged && !need.is_privileged && !outlook.is_covered(need))) continue;
      if (put_off || job_classes.size() == 1 || state_.mode() == Mode::plain || outlook.may_serve(need, key, job_class))
        fronts.push_back({rank_in_team(state_, key, job_class), &item});
    }
    std::ranges::sort(fronts, {}, &Front::rank);
    return fronts;
  }

  void search(const Account& leaf, const Fronts& fronts, const Outlook& outlook, Found& found) {
    auto& [first, by_guarantee] = found;
    for (const auto& [rank, item] : fronts) {
      if (first && rank_in_team(first->job) < rank) continue;
      ClassWalk walk{state_, outlook, turns_, leaf, item->first, item->second};
      std::optional<Turn> turn = walk.first_turn();
      searched_ += walk.has_searched() ? 1 : 0;
      if (turn && (!first || rank_in_team(turn->job) < rank_in_team(first->job))) first = std::move(turn);
      if (first && (first->job.guaranteed_levels == leaf.path.size() || first->job.fits_reservation))
        by_guarantee = first->job;
    }
  }

  std::optional<Turn> in_leaf(const Account& leaf, const Need& of_all, const Outlook& outlook, Among among) {
    const bool rests_in_vain = among == Among::privileged && of_all.rests && state_.mode() == Mode::fast &&
                               !outlook.is_privileged(of_all) && !outlook.has_unowed_gpus(of_all);
    if (rests_in_vain) return std::nullopt;
    std::optional<Turn> rest = rest_of(leaf, of_all, outlook);
    if (rest) among = Among::privileged;
    Found found;
    search(leaf, fronts_of(leaf, of_all, outlook, among, /*put_off=*/false), outlook, found);
    if (!found.first) return rest;
    std::optional<Candidate> by_guarantee = found.by_guarantee;
    if (among == Among::privileged)
      search(leaf, fronts_of(leaf, of_all, outlook, among, /*put_off=*/true), outlook, found);
    if (rest && rest->job.guaranteed_levels == leaf.path.size()) by_guarantee = rest->job;
    // Or both jobs would be searched for again before each turn of another team.
    const bool steps_back = among == Among::privileged && by_guarantee && !goes_by_a_guarantee(found.first->job) &&
                            !state_.has_stepped_back(leaf);
    return steps_back ? Turn{*by_guarantee, Turn::Move::step_back} : std::move(found.first);
  }

  const State& state_;
  PoolIndex pool_;
  const Turns& turns_;
  std::uint64_t searched_ = 0;  ///< Job classes.
};

}  // namespace

std::optional<Turn> first_turn(const State& state, PoolIndex pool, const Turns& turns) {
  if (state.queue().is_empty(pool)) return std::nullopt;
  state.take_up_parkings();
  return Walk{state, pool, turns}.among_children(std::nullopt, Outlook{state, pool}, Among::all);
}

}  // namespace allot::engine
