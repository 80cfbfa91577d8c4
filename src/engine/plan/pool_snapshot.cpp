#include "engine/plan/pool_snapshot.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "engine/placement/allocator.hpp"
#include "engine/placement/placement.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

class SnapshotBuilder {
 public:
  SnapshotBuilder(const State& state, PoolIndex pool)
      : state_{state}, pool_{pool}, places_{state.layout().nodes().size()}, at_best_{state.occupancy().free_soon()} {}

  PoolSnapshot run(std::size_t most_jobs) && {
    list_nodes();
    for (const LiveRun& run : state_.runs().all()) list(run);
    list_waiting(most_jobs);
    return std::move(snapshot_);
  }

 private:
  /// A job class's oldest job that has not been listed.
  struct Front {
    std::tuple<Thousandths, FairShareUsage, RankInTeam> rank;
    Candidate job;
    const JobClass* job_class = nullptr;

    friend bool operator>(const Front& a, const Front& b) { return a.rank > b.rank; }
  };

  [[nodiscard]] Time closes(NodeIndex node) const {
    const std::vector<Closure>& closures = state_.timeline().closures(node);
    return closures.empty() ? never : closures.front().span.from;
  }

  void list_nodes() {
    for (const NodeIndex node : state_.layout()[pool_].nodes) {
      const NodeInfo& info = state_.layout()[node];
      const Gpus gpus = info.capacity.gpus - state_.occupancy().taken()[node].gpus;
      if (closes(node) <= state_.now() || gpus <= Gpus{}) continue;
      places_[node] = snapshot_.nodes.size();
      snapshot_.nodes.push_back({info.node->name, gpus});
    }
  }

  [[nodiscard]] PoolSnapshot::Work work_of(const Entry& entry, Tier tier, Duration in_this_run) const {
    return {.job = entry.job,
            .value = value_of(state_.layout(), entry.team, tier),
            .ran = entry.used + in_this_run,
            .forgiven = entry.used - entry.time_spent()};
  }

  /// A job must be due at the moment of a save to preempt the run then, so that counts from the step before.
  [[nodiscard]] Time yields_from(const LiveRun& run) const {
    if (!run.may_lose_work()) return run.safe_until();
    const std::vector<Planning>& pools = state_.layout().policy().planned_pools;
    const auto planning = std::ranges::find(pools, state_.layout()[pool_].size.name, &Planning::pool);
    const Time stop = unhurried_stop(run, run.safe_until(), state_.now());
    return stop == never || planning == pools.end() ? stop : std::max(run.safe_until(), stop - planning->step);
  }

  void list(const LiveRun& run) {
    if (state_.ledger()[run.owner].pool != pool_ || run.phase == Phase::stopping) return;
    const std::size_t own_level = state_.layout()[run.team].lineage.size() - 1;
    const bool yields = run.phase == Phase::running && run.preemptible() && !run.is_replica() &&
                        (!run.charged() || is_borrowing(state_, run, own_level, {}));
    const PoolSnapshot::Work work = work_of(state_[run.record.job], run.tier, state_.now() - run.record.start);
    const Time free_from = yields ? yields_from(run) : never;
    for (const Slice& slice : run.placement) {
      const auto& [node, resources, members, gpu] = slice;
      if (free_from <= state_.now()) at_best_[node].book(slice, Side::out);
      const std::optional<std::size_t> place = places_[node];
      if (!place || resources.gpus == Gpus{} || (free_from <= state_.now() + shortest_run && !run.charged())) continue;
      snapshot_.running.push_back({work, run.id(), *place, resources.gpus, closes(node), free_from});
    }
  }

  /// It looks at the front of each job class, and at no more than `most_jobs` others.
  void list_waiting(std::size_t most_jobs) {
    std::priority_queue<Front, std::vector<Front>, std::greater<>> fronts;
    for (const AccountIndex leaf : state_.queue().leaves(pool_)) {
      for (const auto& [key, job_class] : state_.queue().job_classes(leaf))
        fronts.push(front(state_[job_class.jobs.front().key.age.job], key.owner, job_class));
    }
    // Jobs of one size get half of the places at most, so that a plan has others to fill its gaps with.
    std::map<Gpus, std::size_t> of_size;
    while (!fronts.empty() && snapshot_.waiting.size() < most_jobs) {
      const Candidate job = fronts.top().job;
      const JobClass& job_class = *fronts.top().job_class;
      fronts.pop();
      if (tier_left_for(job) != job.tier) {
        fronts.push(front(*job.entry, job.owner->index, job_class));
        continue;
      }
      if (2 * of_size[job.gpus] >= most_jobs) continue;
      const bool is_listed = can_be_planned(job) && list(job);
      if (is_listed) ++of_size[job.gpus];
      const auto may_do = [&](const Demand& demand) { return is_listed || !job.demand.is_as_easy_as(demand); };
      std::ignore = job_class.jobs.any_of(PlaceInClass::of(job.job()), may_do, [&](const JobClass::Jobs::Item& behind) {
        fronts.push(front(state_[behind.key.age.job], job.owner->index, job_class));
        return true;
      });
    }
  }

  [[nodiscard]] Front front(const Entry& entry, AccountIndex owner, const JobClass& job_class) const {
    Candidate job = candidate_for(state_, entry, owner);
    job.tier = tier_left_for(job);
    const FairShareUsage fair_share_usage = state_.shares().fair_share_usage(state_.ledger()[job.owner->leaf]);
    return {{-value_of(state_.layout(), entry.team, job.tier), fair_share_usage, rank_in_team(job)}, job, &job_class};
  }

  /// A grant is used up by the jobs that are listed, as it will be when they run.
  [[nodiscard]] Tier tier_left_for(const Candidate& job) const {
    const auto listed = in_tier_.find({job.entry->team, job.tier});
    if (listed == in_tier_.end()) return job.tier;
    return state_.privileges().tier_for(job.entry->team, job.tier, listed->second + job.gpus);
  }

  [[nodiscard]] bool can_be_planned(const Candidate& job) const {
    const auto is_under_limit = [&](AccountIndex index) {
      const Account& account = state_.ledger()[index];
      const auto listed = in_account_.find(index);
      return account.committed + (listed == in_account_.end() ? Gpus{} : listed->second) + job.gpus <= account.limit;
    };
    return job.charged() && job.gpus > Gpus{} && !job.is_replica() && !why_ineligible(state_, job) &&
           !lacks_guarantee(state_, job, state_.now()) && std::ranges::all_of(job.owner->counted_in, is_under_limit);
  }

  bool list(const Candidate& job) {
    PoolSnapshot::Waiting waiting{work_of(*job.entry, job.tier, {})};
    std::vector<std::size_t> with_allocation;
    for (const Shape& shape : job.shapes()) {
      if (shape.spread == Spread::gang) {
        if (list_gang(job, shape, waiting, with_allocation)) break;
        continue;
      }
      waiting.parts = parts_of(shape);
      const Resources needs = waiting.parts == 1 ? shape.total : shape.part(Gpus{job.gpus.count() / waiting.parts});
      for (const NodeIndex node : open_nodes(state_, job, shape, state_.now())) {
        const std::optional<std::size_t> place = places_[node];
        if (!place || !needs.fits_in(state_.layout()[node].capacity)) continue;
        waiting.nodes.push_back(*place);
        if (Resources{at_best_[node].free.gpus, needs.cpus, needs.memory, needs.pods, needs.named}.fits_in(
                at_best_[node].free)) {
          with_allocation.push_back(*place);
        }
      }
    }
    waiting.held_up = std::ssize(with_allocation) < waiting.parts;
    if (!waiting.held_up) waiting.nodes = std::move(with_allocation);
    if (std::ssize(waiting.nodes) < waiting.parts) return false;

    for (const AccountIndex account : job.owner->counted_in) in_account_[account] += job.gpus;
    if (job.tier > Tier::normal) in_tier_[{job.entry->team, job.tier}] += job.gpus;
    snapshot_.waiting.push_back(std::move(waiting));
    return true;
  }

  /// A plan knows only GPUs, so it sees the members that have some. Whether all fit is checked at the start.
  bool list_gang(const Candidate& job, const Shape& shape, PoolSnapshot::Waiting& waiting,
                 std::vector<std::size_t>& with_allocation) const {
    const std::vector<NodeIndex> open = open_nodes(state_, job, shape, state_.now());
    Rooms rooms = state_.layout().empty_rooms();
    const Space space{rooms};
    for (const NodeIndex node : open) {
      rooms[node].free -= state_.occupancy().taken()[node];
      if (!places_[node]) rooms[node].free.gpus = {};
    }
    const std::optional<Placement> placement = place(state_.layout(), shape, open, space);
    if (!placement) return false;
    for (const Slice& slice : *placement) {
      if (slice.resources.gpus > Gpus{}) waiting.sizes.push_back(slice.resources.gpus);
    }
    waiting.parts = static_cast<int>(waiting.sizes.size());
    for (const NodeIndex node : open) {
      const auto uses_its_gpus = [&](const MemberGroup& group) {
        return group.each.gpus > Gpus{} && group.allowed->contains(node);
      };
      const std::optional<std::size_t> place = places_[node];
      if (place && std::ranges::any_of(shape.groups, uses_its_gpus)) waiting.nodes.push_back(*place);
      const Gpus gpus = rooms[node].free.gpus;
      (rooms[node].free = at_best_[node].free).gpus = gpus;
    }
    if (fits(state_.layout(), shape, open, space)) with_allocation = waiting.nodes;
    return true;
  }

  [[nodiscard]] int parts_of(const Shape& shape) const {
    if (shape.spread == Spread::equal_parts) return static_cast<int>(shape.parts);
    Gpus largest{1};
    for (const NodeIndex node : shape.allowed->examples())
      largest = std::max(largest, state_.layout()[node].capacity.gpus);
    return static_cast<int>((shape.total.gpus.count() + largest.count() - 1) / largest.count());
  }

  const State& state_;
  PoolIndex pool_;
  Table<NodeIndex, std::optional<std::size_t>> places_;
  Rooms at_best_;  ///< What would be free if every run gave way that may do so now.
  // The GPUs of the waiting jobs that are listed.
  std::map<AccountIndex, Gpus> in_account_;
  std::map<std::pair<TeamIndex, Tier>, Gpus> in_tier_;
  PoolSnapshot snapshot_;
};

}  // namespace

PoolSnapshot snapshot(const State& state, std::string_view pool, std::size_t most_jobs) {
  const std::optional<PoolIndex> index = state.layout().find_pool(pool);
  return index ? SnapshotBuilder{state, *index}.run(most_jobs) : PoolSnapshot{};
}

}  // namespace allot::engine
