#include "engine/quota/privileges.hpp"

namespace allot::engine {
namespace {

/// A team's jobs that name no user count as those of one.
std::string holder(const std::string& user, const std::string& team) { return user.empty() ? team : user; }

}  // namespace

void Privileges::book(const LiveRun& run, Side side) {
  if (!run.stays()) return;
  if (run.record.express) {
    Allowance& allowance = express_[holder(run.record.user, run.record.team)];
    allowance.gpus += sign(side) * run.gpus;
    if (run.phase == Phase::claimed) allowance.used += sign(side) * run.gpus * run.record.min_runtime;
  }
  if (run.tier > Tier::normal) {
    for (const TeamIndex team : (*layout_)[run.team].lineage) in_tier_[{team, run.tier}] += sign(side) * run.gpus;
  }
}

void Privileges::note_start(const Run& run) {
  if (!run.express) return;
  const Begun begun{holder(run.user, run.team), run.gpus() * run.min_runtime};
  express_[begun.user].used += begun.time;
  begun_.emplace(run.start + std::chrono::days{1}, begun);
}

bool Privileges::advance(Time now) {
  const bool changes = next_change() <= now;
  for (auto oldest = begun_.begin(); oldest != begun_.end() && oldest->first <= now; oldest = begun_.erase(oldest)) {
    express_[oldest->second.user].used -= oldest->second.time;
  }
  return changes;
}

bool Privileges::may_be_express(const Job& job) const {
  const std::optional<Express>& express = layout_->policy().express;
  return express && job.terms.min_runtime <= express->min_runtime && job.gpus() <= express->gpus_per_user &&
         !(cannot_save(job) && may_become_protected(job, job.terms.time_limit));
}

bool Privileges::is_express(const Job& job) const {
  if (!may_be_express(job)) return false;
  const std::optional<Express>& express = layout_->policy().express;
  const auto found = express_.find(holder(job.request.user, job.request.team));
  const Allowance taken = found == express_.end() ? Allowance{} : found->second;
  return taken.gpus + job.gpus() <= express->gpus_per_user &&
         taken.used + job.gpus() * job.terms.min_runtime <= express->gpu_time_per_day;
}

Tier Privileges::tier_for(TeamIndex team, Tier asked, Gpus gpus) const {
  if (asked <= Tier::normal) return asked;
  bool granted = false;
  for (const TeamIndex level : (*layout_)[team].lineage) {
    for (const TierGrant& grant : (*layout_)[level].team->tiers) {
      if (grant.tier != layout_->name_of(asked)) continue;
      const auto in_use = in_tier_.find({level, asked});
      if (grant.gpus && (in_use == in_tier_.end() ? Gpus{} : in_use->second) + gpus > *grant.gpus) return Tier::normal;
      granted = true;
    }
  }
  return granted ? asked : Tier::normal;
}

Time Privileges::next_change() const { return begun_.empty() ? never : begun_.begin()->first; }

}  // namespace allot::engine
