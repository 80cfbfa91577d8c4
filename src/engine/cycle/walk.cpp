#include "engine/cycle/walk.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/cycle/earmarks.hpp"
#include "engine/cycle/outlook.hpp"
#include "engine/queue/parking.hpp"

namespace allot::engine {
namespace {

/// Gives the jobs of one class their turns, up to the first that can do anything.
class ClassWalk {
 public:
  ClassWalk(const State& state, const Outlook& outlook, const Turns& turns, const JobClass::Key& key,
            const JobClass& job_class)
      : state_{state}, outlook_{outlook}, turns_{turns}, key_{key}, job_class_{job_class} {}

  std::optional<Turn> first_turn() {
    // A job that has an earmark seeks no other, so its failure says nothing of the jobs behind it.
    for (const JobClass::Jobs::Item* item = &job_class_.jobs.front(); item != nullptr;
         item = job_class_.jobs.after(item->key)) {
      const Candidate job = candidate(*item);
      const bool may_earmark = may_seek_earmark(state_, job);
      if (may_serve(item->value, job, may_earmark) && gets_a_turn(job)) return std::move(turn_);
      if (job.entry->has_earmark) continue;
      failed_.push_back(item->value);
      try_easier_jobs(*item, job, may_earmark);
      break;
    }
    return std::move(turn_);
  }

  /// Those that the outlook could not spare it.
  [[nodiscard]] std::uint64_t searches() const { return searches_; }

 private:
  [[nodiscard]] Candidate candidate(const JobClass::Jobs::Item& item) const {
    return candidate_for(state_, state_[item.key.age.job], key_.owner);
  }

  /// A class is parked once its own team's runs are its only hope, or have proved to be none.
  [[nodiscard]] bool may_serve(const Demand& demand, const Candidate& first, bool may_earmark) const {
    if (state_.mode() == Mode::plain) return true;
    Need need = need_of(state_, key_, job_class_, demand);
    if (!job_class_.parking && need.lacks_in_time.on_a_node < no_limit && !outlook_.is_privileged(need)) {
      need.lacks_now = need.lacks_in_time = {};
      if (outlook_.may_serve(need, first, may_earmark)) return true;
      park(state_, key_, job_class_);
      need = need_of(state_, key_, job_class_, demand);
    }
    return outlook_.may_serve(need, first, may_earmark);
  }

  [[nodiscard]] Candidate with_parking(Candidate job) const {
    if (job_class_.parking && !outlook_.is_privileged(need_of(state_, key_, job_class_, job.demand)))
      job.parking = &*job_class_.parking;
    return job;
  }

  bool gets_a_turn(const Candidate& job) {
    ++searches_;
    if (!turns_ || turns_(job)) turn_ = turn_of(state_, with_parking(job));
    if (turn_) turn_->job.parking = nullptr;
    if (!turn_ && state_.mode() == Mode::fast && !outlook_.is_privileged(need_of(state_, key_, job_class_, job.demand)))
      park(state_, key_, job_class_);
    return turn_.has_value();
  }

  /// They are tried only if the first job would have a chance with the easiest of all their demands.
  void try_easier_jobs(const JobClass::Jobs::Item& failed, const Candidate& first, bool may_earmark) {
    const auto may_do_better = [&](const Demand& demand) {
      const auto is_as_easy = [&](const Demand& other) { return other.is_as_easy_as(demand); };
      return std::ranges::none_of(failed_, is_as_easy) && may_serve(demand, first, may_earmark);
    };
    std::optional<bool> has_a_chance;
    job_class_.jobs.any_of(failed.key, may_do_better, [&](const JobClass::Jobs::Item& item) {
      if (!has_a_chance) {
        ++searches_;
        const Candidate easiest = with_parking(with_demand(state_, first, job_class_.jobs.summary()));
        has_a_chance = Allocator{state_, easiest}.has_a_chance(may_earmark ? never : state_.now());
      }
      if (!*has_a_chance) return true;
      const Candidate job = candidate(item);
      if (!job.entry->has_earmark) failed_.push_back(item.value);
      return gets_a_turn(job);
    });
  }

  const State& state_;
  const Outlook& outlook_;
  const Turns& turns_;
  const JobClass::Key& key_;
  const JobClass& job_class_;
  std::vector<Demand> failed_;
  std::optional<Turn> turn_;
  std::uint64_t searches_ = 0;
};

class Walk {
 public:
  Walk(const State& state, PoolIndex pool, const Turns& turns) : state_{state}, pool_{pool}, turns_{turns} {}

  /// A branch is listed by its best case, so the first that has a turn to offer may yet lose to a later one.
  [[nodiscard]] std::optional<Turn> among_children(std::optional<AccountIndex> parent, const Outlook& outlook) const {
    std::optional<Turn> best;
    PlaceAmongTeams best_place;
    const auto may_do_better = [&](const Need& need) {
      return (!best || need.place < best_place) && may_serve(outlook, need);
    };
    state_.ranking(pool_).under(pool_, parent).waiting.any_of(std::nullopt, may_do_better, [&](const auto& item) {
      const Account& child = state_.ledger()[item.key.second];
      const Outlook below = outlook.under(child, item.value);
      std::optional<Turn> turn =
          child.children.empty() ? in_leaf(child, item.value, below) : in_branch(child, item.value, below);
      if (!turn) return false;
      const PlaceAmongTeams place{rank_among_teams(state_, turn->job.rank(), *turn->job.owner, child.path.size() - 1),
                                  item.value.oldest};
      if (!best || place < best_place) std::tie(best, best_place) = std::pair{std::move(turn), place};
      return best_place <= item.key.first;
    });
    return best;
  }

 private:
  struct Front {
    RankInTeam rank;
    const Queue::JobClasses::value_type* job_class = nullptr;
  };

  [[nodiscard]] bool may_serve(const Outlook& outlook, const Need& need) const {
    return state_.mode() == Mode::plain || outlook.may_serve(need);
  }

  /// One in which no job was worth a search is parked. Not if a job takes several nodes: any node could help that.
  [[nodiscard]] std::optional<Turn> in_branch(const Account& parent, const Need& of_all, const Outlook& outlook) const {
    const std::uint64_t searches = searches_;
    std::optional<Turn> turn = among_children(parent.index, outlook);
    if (searches_ == searches && !of_all.takes_several_nodes) {
      if (const std::optional<Time> horizon = outlook.horizon_of_failure()) state_.park(parent, *horizon);
    }
    return turn;
  }

  [[nodiscard]] std::optional<Turn> in_leaf(const Account& leaf, const Need& of_all, const Outlook& outlook) const {
    const Queue::JobClasses& job_classes = state_.queue().job_classes(leaf.index);
    std::vector<Front> fronts;
    for (const auto& item : job_classes) {
      const auto& [key, job_class] = item;
      Need need = need_of(state_, key, job_class, job_class.jobs.summary());
      need.has_earmark = of_all.has_earmark;
      if (job_classes.size() == 1 || may_serve(outlook, need))
        fronts.push_back({rank_in_team(state_, key, job_class), &item});
    }
    std::ranges::sort(fronts, {}, &Front::rank);
    std::optional<Turn> best;
    for (const auto& [rank, item] : fronts) {
      if (best && rank_in_team(best->job) < rank) break;
      ClassWalk walk{state_, outlook, turns_, item->first, item->second};
      std::optional<Turn> turn = walk.first_turn();
      searches_ += walk.searches();
      if (turn && (!best || rank_in_team(turn->job) < rank_in_team(best->job))) best = std::move(turn);
    }
    return best;
  }

  const State& state_;
  PoolIndex pool_;
  const Turns& turns_;
  mutable std::uint64_t searches_ = 0;
};

}  // namespace

std::optional<Turn> first_turn(const State& state, PoolIndex pool, const Turns& turns) {
  if (state.queue().is_empty(pool)) return std::nullopt;
  state.take_up_parkings();
  return Walk{state, pool, turns}.among_children(std::nullopt, Outlook{state, pool});
}

}  // namespace allot::engine
