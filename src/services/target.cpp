#include "services/target.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "model/replicas.hpp"

namespace allot::services {
namespace {

/// Between samples the need changes only on this grid, so that how often one asks changes nothing.
using Tick = std::chrono::minutes;

/// Of a replica. A forecast is seldom exactly zero, and would otherwise keep one for a service that nobody uses.
constexpr double negligible = 0.1;

}  // namespace

Target::Target(const Policy& policy, Service service)
    : service_{std::move(service)},
      lead_{std::max<Duration>(lead_time(policy, service_), std::chrono::seconds{1})},
      lead_to_borrow_{std::max(lead_time_to_borrow(policy, service_), lead_)},
      forecast_{policy.zone, service_.quantile, lead_},
      quiet_from_{forecast_.quiet_from()},
      wanted_{service_.min_replicas} {}

void Target::observe(const DemandSample& sample) {
  forecast_.add(sample);
  quiet_from_ = forecast_.quiet_from();
  looked_at_.reset();
}

void Target::update(const Engine& engine, int running, int present, Time now) {
  update_wanted(engine, running, present, now);
  update_peaks(now);
}

/// Once an hour, and whenever the present outgrows them. Demand repeats each week, so they reach no further.
void Target::update_peaks(Time now) {
  using namespace std::chrono_literals;
  const Time hour = std::chrono::floor<std::chrono::hours>(now);
  if (peaks_ && peaks_->from == hour && peaks_->replicas.front() >= wanted_) return;
  DemandPeaks peaks{.from = hour};
  int highest = wanted_;
  for (Time from = hour; from < hour + std::chrono::days{7}; from += 1h) {
    // A replica is asked for a lead time before it has to serve.
    if (!is_quiet(now)) highest = std::max(highest, need_during(from == hour ? now : from + lead_, from + 1h + lead_));
    peaks.replicas.push_back(highest);
  }
  peaks_ = std::make_shared<const DemandPeaks>(std::move(peaks));
}

void Target::update_wanted(const Engine& engine, int running, int present, Time now) {
  if (!need_) need_ = wanted_ = std::clamp(present, service_.min_replicas, service_.max_replicas);
  const std::optional<DemandSample> latest = forecast_.latest();
  if (!latest || is_quiet(now)) {
    need_ = wanted_;
    lingering_.clear();
    return;
  }
  const Time time = std::max<Time>(std::chrono::floor<Tick>(now), latest->time);
  if (std::exchange(looked_at_, time) != time) {
    const int before = *std::exchange(need_, need_at(engine, running, time));
    while (!lingering_.empty() && lingering_.back().replicas <= before) lingering_.pop_back();
    if (before > need_) lingering_.push_back({before, now + lead_});
  }
  while (!lingering_.empty() && lingering_.front().until <= now) lingering_.pop_front();
  wanted_ = std::max(need_.value_or(0), lingering_.empty() ? 0 : lingering_.front().replicas);
}

Time Target::next_change(Time now) const {
  if (is_quiet(now)) return never;
  const Time tick = std::chrono::floor<Tick>(now) + Tick{1};
  return lingering_.empty() ? tick : std::min(tick, lingering_.front().until);
}

std::vector<int> Target::outlook(Time now, Duration step, int steps) const {
  std::vector<int> replicas;
  for (Time from = now; std::ssize(replicas) < steps; from += step) {
    const int need = is_quiet(now) ? wanted_ : need_during(std::max(from - lead_, now), from + step + lead_);
    replicas.push_back(from < now + lead_ ? std::max(need, wanted_) : need);
  }
  return replicas;
}

int Target::need_during(Time from, Time until) const {
  double highest = forecast_.at(until).high;
  for (Time time = from; time < until; time += demand_slot) highest = std::max(highest, forecast_.at(time).high);
  highest -= negligible * service_.per_replica;
  return std::clamp(replicas_for(service_, highest), service_.min_replicas, service_.max_replicas);
}

int Target::need_at(const Engine& engine, int running, Time time) const {
  const int present = replicas_for(service_, forecast_.latest().value_or(DemandSample{}).demand);
  const int soon = std::max(std::min(present, service_.max_replicas), need_during(time, time + Tick{1} + lead_));
  const int later = need_during(time, time + Tick{1} + lead_to_borrow_);
  return later > soon && later > within_guarantee(engine, running, time) ? later : soon;
}

/// How many replicas the guarantees of the team or of its ancestors have room for, beside the team's other runs.
int Target::within_guarantee(const Engine& engine, int running, Time now) const {
  const JobRequest& replica = service_.replica;
  if (replica.resources.gpus == Gpus{}) return service_.max_replicas;
  std::map<std::string, Gpus> unused_by_pool;
  for (const TeamStatus& team : engine.teams(now)) {
    const bool may_use = replica.pools.empty() || std::ranges::count(replica.pools, team.pool) > 0;
    if (!may_use || !is_under(replica.team, team.team) || team.guarantee == Gpus{}) continue;
    const Gpus unused = team.guarantee - (team.in_use - team.best_effort);
    Gpus& most = unused_by_pool.try_emplace(team.pool, unused).first->second;
    most = std::max(most, unused);
  }
  if (unused_by_pool.empty()) return 0;
  for (const auto& [pool, unused] : unused_by_pool) {
    running += static_cast<int>(unused.hundredths() / replica.resources.gpus.hundredths());
  }
  return running;
}

}  // namespace allot::services
