#include "engine/cycle/class_walk.hpp"

#include <algorithm>
#include <utility>

#include "engine/cycle/earmarks.hpp"
#include "engine/queue/parking.hpp"

namespace allot::engine {

std::optional<Turn> ClassWalk::first_turn() {
  // A job that has an earmark seeks no other, so its failure says nothing of the jobs behind it.
  for (const auto* item = &job_class_.jobs.front(); item != nullptr; item = job_class_.jobs.after(item->key)) {
    if (waits_in_vain(*item)) continue;
    const Candidate job = candidate(*item);
    const bool may_earmark = may_seek_earmark(state_, job);
    if (may_serve(item->value, job, may_earmark) && gets_a_turn(job, may_earmark)) break;
    if (job.entry->has_earmark) continue;
    try_easier_jobs(*item, job, may_earmark);
    break;
  }
  return std::move(turn_);
}

Candidate ClassWalk::candidate(const JobClass::Jobs::Item& item) const {
  Candidate job = candidate_for(state_, state_[item.key.age.job], key_.owner);
  job.takes_only_free_gpus = waits_for_its_earmark(state_, *job.entry, *job.owner) ||
                             (job.guaranteed_levels > 0 && !job.is_replica() && state_.is_resting(*job.owner));
  return job;
}

/// A class may have hundreds of such jobs.
bool ClassWalk::waits_in_vain(const JobClass::Jobs::Item& item) {
  if (state_.mode() == Mode::plain || !state_.earmarks(leaf_.pool).is_crowded() ||
      !waits_for_its_earmark(state_, state_[item.key.age.job], leaf_))
    return false;
  if (!has_unowed_gpus_) has_unowed_gpus_ = outlook_.has_unowed_gpus(need_with(job_class_.easiest));
  return !*has_unowed_gpus_;
}

/// A class is parked once its own team's runs are its only hope, or have proved to be none.
bool ClassWalk::may_serve(const Demand& demand, const Candidate& first, bool may_earmark) const {
  if (state_.mode() == Mode::plain) return true;
  Need need = need_with(demand);
  if (first.takes_only_free_gpus) return outlook_.has_unowed_gpus(need);
  if (!job_class_.parking && need.lacks_in_time.on_a_node < no_limit && !outlook_.is_privileged(need)) {
    need.lacks_now = need.lacks_in_time = {};
    if (outlook_.may_serve(need, first, may_earmark)) return true;
    park(state_, key_, job_class_);
    need = need_with(demand);
  }
  return outlook_.may_serve(need, first, may_earmark);
}

Candidate ClassWalk::with_parking(Candidate job, bool may_earmark) const {
  if (!job_class_.parking) return job;
  Need need = need_with(job.demand);
  if (outlook_.is_privileged(need)) return job;
  job.parking = &*job_class_.parking;
  if (job.parking->nodes.empty()) return job;
  need.lacks_now = need.lacks_in_time = {};
  job.needs_own_runs = !outlook_.may_serve(need, job, may_earmark);
  return job;
}

bool ClassWalk::gets_a_turn(const Candidate& job, bool may_earmark) {
  has_searched_ = true;
  if (!turns_ || turns_(job)) turn_ = turn_of(state_, with_parking(job, may_earmark));
  if (turn_) {
    turn_->job = job;
  } else if (state_.mode() == Mode::fast && !outlook_.is_privileged(need_with(job.demand))) {
    park(state_, key_, job_class_);
  }
  return turn_.has_value();
}

/// They are tried only if the first job would have a chance with the easiest of all their demands. That is asked before
/// the first of them, since the two modes come upon different ones.
void ClassWalk::try_easier_jobs(const JobClass::Jobs::Item& failed, const Candidate& first, bool may_earmark) {
  if (failed.value.is_as_easy_as(job_class_.easiest)) return;
  failed_.push_back(failed.value);
  const auto may_do_better = [&](const Demand& demand) {
    const auto is_as_easy = [&](const Demand& other) { return other.is_as_easy_as(demand); };
    return std::ranges::none_of(failed_, is_as_easy) && may_serve(demand, first, may_earmark);
  };
  bool has_asked = false;
  std::ignore = job_class_.jobs.any_of(failed.key, may_do_better, [&](const JobClass::Jobs::Item& item) {
    if (waits_in_vain(item)) return false;
    if (!std::exchange(has_asked, true)) {
      const Candidate easiest = with_parking(with_demand(state_, first, job_class_.easiest), may_earmark);
      if (!Allocator{state_, easiest}.has_a_chance(may_earmark ? never : state_.now())) return true;
    }
    Candidate job = candidate(item);
    job.takes_only_free_gpus |= first.takes_only_free_gpus;
    if (!job.entry->has_earmark) failed_.push_back(item.value);
    return gets_a_turn(job, may_seek_earmark(state_, job));
  });
}

}  // namespace allot::engine
