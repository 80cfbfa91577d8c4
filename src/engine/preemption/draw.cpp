#include "engine/preemption/draw.hpp"

#include <algorithm>
#include <queue>
#include <ranges>
#include <utility>

#include "engine/preemption/borrowers.hpp"

namespace allot::engine {
namespace {

/// A source goes on past nodes that are harsh to clear, but gives no more than this many times its quota.
constexpr std::size_t harsh_for_each_gentle = 4;
constexpr std::size_t drawn_for_each_kept = 8;
/// For a job on several nodes, it takes in the whole of so many domains that it has come upon.
constexpr std::size_t domains_taken_in = 4;

class Drawer {
 public:
  Drawer(const Site& site, const WhatIf& what_if, Time horizon, std::size_t choice, Keep keep)
      : site_{site},
        state_{*site.state},
        job_{*site.job},
        what_if_{what_if},
        horizon_{horizon},
        choice_{choice},
        quota_{choice + static_cast<std::size_t>(site.shape.most_nodes)},
        soonest_wanted_{keep == Keep::soonest ? soonest_wanted() : 0},
        least_{site.shape.least()},
        marks_{state_.fresh_marks()},
        draw_{.horizon = horizon} {}

  Draw draw() && {
    if ((job_.needs_own_runs && !has_an_own_node()) || !draw_for_limits()) return {};
    if (job_.only.empty()) {
      draw_from_free_gpus();
      draw_from_runs();
      if (!site_.shape.is_on_one_node() && state_.layout().has_domains()) take_in_domains();
    }
    for (const NodeIndex node : job_.only) consider(node);
    drop_what_comes_late();
    sort_by_preference(state_, draw_.nodes);
    constexpr auto id = [](const Victim& victim) { return victim.run->id(); };
    std::ranges::sort(draw_.victims, {}, id);
    draw_.victims.erase(std::ranges::unique(draw_.victims, {}, id).begin(), draw_.victims.end());
    return std::move(draw_);
  }

 private:
  /// None, if there are so few nodes that it may as well compare all that it comes upon.
  [[nodiscard]] std::size_t soonest_wanted() const {
    if (horizon_ <= state_.now() || site_.shape.nodes().size() <= harsh_for_each_gentle * choice_) return 0;
    return (choice_ / drawn_for_each_kept) + static_cast<std::size_t>(site_.shape.most_nodes);
  }

  /// Null if the job may not have its GPUs by the horizon.
  const Victim* judge(const LiveRun& run) {
    const std::optional<PreemptionRight> right = right_to_preempt(state_, job_, run, {});
    return right && right->from <= horizon_ ? &draw_.victims.emplace_back(Victim{&run, *right}) : nullptr;
  }

  /// Runs that make room under a limit, or give back a loan, need not lie where the job will. False if they are too
  /// few.
  bool draw_for_limits() {
    if (what_if_.overdraft() > Gpus{}) {
      for (const AccountIndex top : state_.ledger().children(job_.pool(), std::nullopt))
        judge_all(state_.ledger()[top]);
    }
    if (what_if_.over_limit() == nullptr) return true;
    const auto is_limited = [&](AccountIndex index) {
      return state_.ledger().lowest_limit(state_.ledger()[index], claims_due(state_)) < no_limit;
    };
    for (const AccountIndex index : job_.owner->counted_in | std::views::filter(is_limited))
      judge_all(state_.ledger()[index]);
    return !draw_.victims.empty();
  }

  void judge_all(const Account& account) {
    for (const Holding& holding : account.holdings) judge(state_[holding.slot]);
  }

  [[nodiscard]] bool is_gentle(const Victim& victim) const {
    const LiveRun& run = *victim.run;
    return run.gpus <= job_.gpus && run.tier <= Tier::normal && !run.is_replica() &&
           (horizon_ > state_.now() || (run.minimum_ends() <= horizon_ && !run.may_lose_work()));
  }

  /// Says whether the present source has given enough.
  bool consider(NodeIndex node) {
    if (std::exchange(marks_[node].is_seen, true)) return false;
    const std::size_t before = draw_.victims.size();
    const std::size_t worth = judge(node);
    if (worth == 0) return false;
    draw_.nodes.push_back(node);
    if (soonest_wanted_ > 0) note_ready(node, std::span{draw_.victims}.subspan(before));
    return count(worth);
  }

  bool count(std::size_t worth) { return (drawn_ += worth) >= harsh_for_each_gentle * quota_; }

  /// The horizon comes nearer as sooner nodes are found.
  void note_ready(NodeIndex node, std::span<Victim> victims) {
    std::ranges::sort(victims, {}, [](const Victim& victim) { return victim.right.from; });
    Time& ready = readiness_.emplace_back(state_.now());
    Room room = what_if_.space()[node];
    for (auto victim = victims.begin(); victim != victims.end() && !room.fits(least_); ++victim) {
      room.book(what_if_.gain(*victim->run, *slice_on(victim->run->placement, node)), Side::out);
      ready = std::max(ready, victim->right.from);
    }
    soonest_.push(ready);
    if (soonest_.size() > soonest_wanted_) soonest_.pop();
    if (soonest_.size() == soonest_wanted_) draw_.horizon = soonest_.top();
  }

  void drop_what_comes_late() {
    if (draw_.horizon == horizon_) return;
    std::vector<NodeIndex> nodes;
    for (std::size_t place = 0; place < readiness_.size(); ++place) {
      if (readiness_[place] <= draw_.horizon) nodes.push_back(draw_.nodes[place]);
    }
    draw_.nodes = std::move(nodes);
    std::erase_if(draw_.victims, [&](const Victim& victim) { return victim.right.from > draw_.horizon; });
    draw_.is_complete = false;
  }

  /// Notes its victims, and says for how much the node counts. Nothing, if they would not make room for a part.
  std::size_t judge(NodeIndex node) {
    if (!site_.allows(node)) return 0;
    const std::size_t before = draw_.victims.size();
    Gpus at_most = state_.layout()[node].capacity.gpus;
    Room at_best = what_if_.space()[node];
    Gpus gently = at_best.gpus();
    for (const RunSlot slot : state_.occupancy().runs_on(node)) {
      const Victim* victim = judge(state_[slot]);
      if (victim == nullptr) {
        at_most -= state_[slot].stays() ? slice_on(state_[slot].placement, node)->resources.gpus : Gpus{};
        if (at_most < least_.gpus) break;
        continue;
      }
      const Slice gain = what_if_.gain(*victim->run, *slice_on(victim->run->placement, node));
      at_best.book(gain, Side::out);
      if (is_gentle(*victim)) gently += gain.resources.gpus;
      // All of it may be awaited by earmarks.
      if (gain.resources == Resources{} && victim->run->gpus > Gpus{}) draw_.victims.pop_back();
    }
    if (!at_best.fits(least_)) {
      draw_.victims.resize(before);
      return 0;
    }
    return gently >= least_.gpus ? harsh_for_each_gentle : 1;
  }

  /// Spares the search of all other nodes.
  bool has_an_own_node() {
    const Borrowers borrowers{state_, job_.pool(), horizon_};
    const std::vector<NodeIndex> nodes = own_nodes(borrowers, rivals_of(state_, job_));
    const bool has_one = std::ranges::any_of(nodes, [this](NodeIndex node) { return judge(node) > 0; });
    draw_.victims.clear();
    return has_one;
  }

  /// A run that it may not preempt brings no node, so that skipping such runs changes nothing.
  bool consider(const LiveRun& run, bool is_a_rival = false) {
    if (std::ranges::all_of(run.placement, [&](const Slice& slice) { return marks_[slice.node].is_seen; }))
      return false;
    const std::optional<PreemptionRight> right = right_to_preempt(state_, job_, run, {});
    if (!right || right->from > horizon_ || (is_a_rival && has_its_own_source(run, *right))) return false;
    if (right->from > draw_.horizon) return count(1);
    bool is_enough = false;
    for (const Slice& slice : run.placement) is_enough |= consider(slice.node);
    return is_enough;
  }

  [[nodiscard]] bool has_its_own_source(const LiveRun& run, const PreemptionRight& right) const {
    return run.time_left && run.time_limit_ends() <= horizon_ &&
           (right.way != PreemptionRight::Way::stops || run.leaves_by_itself());
  }

  /// Says whether it had more than enough.
  template <typename Source>
  bool draw_from(const Source& source) {
    drawn_ = 0;
    const bool has_more = source();
    draw_.is_complete &= !has_more;
    return has_more;
  }

  /// The nodes that it has already, and those with the most free GPUs, where the fewest runs are in its way.
  void draw_from_free_gpus() {
    for (const NodeIndex node : free_nodes(site_, what_if_.space())) consider(node);
    std::size_t left = job_.may_move ? state_.layout().nodes().size() : choice_;
    std::ignore =
        state_.occupancy().free_soon(job_.pool()).any_bucket_from_the_emptiest([&](const FreeNodes::Bucket& bucket) {
          return bucket.any_of(state_.layout()[job_.pool()], [&](NodeIndex node) {
            consider(node);
            return --left == 0;
          });
        });
  }

  void draw_from_runs() {
    const auto considers = [this](const auto& item) { return consider(state_[item.second]); };
    const PoolRuns& runs = state_.runs(job_.pool());
    bool has_enough = draw_from([&] { return std::ranges::any_of(runs.best_effort, considers); });
    draw_from([&] {
      const auto ends_in_time = [&](const auto& item) { return item.first.first <= horizon_; };
      return std::ranges::any_of(runs.by_time_limit | std::views::take_while(ends_in_time), considers);
    });
    if (job_.entry->is_backfilled) {
      for (const RunId run : state_.backfilling(*job_.entry)) consider(state_[run]);
    }
    if (has_enough) return;

    const Levels levels = rivals_of(state_, job_);
    const Borrowers borrowers{state_, job_.pool(), horizon_};
    for (const Rivals& rivals : levels) {
      has_enough |= draw_from([&] {
        return borrowers.any_run(
            rivals, [&](const LiveRun& run, const Account&, Gpus) { return consider(run, /*is_a_rival=*/true); });
      });
    }
    if (has_enough && horizon_ <= state_.now()) return;
    draw_from([&] {
      return std::ranges::any_of(own_nodes(borrowers, levels), [&](NodeIndex node) { return consider(node); });
    });
    if (!job_.may_move) return;
    draw_from([&] { return std::ranges::any_of(site_.shape.nodes(), [&](NodeIndex node) { return consider(node); }); });
  }

  [[nodiscard]] std::vector<NodeIndex> own_nodes(const Borrowers& borrowers, std::span<const Rivals> levels) const {
    if (job_.parking == nullptr) return nodes_of_own_victims(state_, job_, horizon_);
    std::vector<NodeIndex> nodes;
    if (job_.parking->nodes.empty()) return nodes;
    const Gpus from_others = borrowers.on_offer(levels, job_.gpus);
    const auto is_own_victim = [&](RunSlot slot) { return is_preempted_in_team(state_, job_, state_[slot], horizon_); };
    for (const auto& [node, now, in_time] : job_.parking->nodes) {
      if ((horizon_ > state_.now() ? in_time : now) + from_others >= least_.gpus &&
          std::ranges::any_of(state_.occupancy().runs_on(node), is_own_victim))
        nodes.push_back(node);
    }
    return nodes;
  }

  /// Those of the narrowest level that can hold it, or a segment of it.
  void take_in_domains() {
    const Layout& layout = state_.layout();
    const std::size_t needed = site_.shape.segment > 0 ? site_.shape.segment : site_.shape.most_nodes;
    const auto can_hold_it = [&](DomainIndex domain) { return layout.domains()[domain].size() >= needed; };
    std::vector<DomainIndex> domains;
    for (const NodeIndex node : draw_.nodes) {
      const auto narrowest_first = layout[node].domains | std::views::reverse;
      const auto domain = std::ranges::find_if(narrowest_first, can_hold_it);
      if (domain != narrowest_first.end() && std::ranges::count(domains, *domain) == 0) domains.push_back(*domain);
      if (domains.size() == domains_taken_in) break;
    }
    for (const DomainIndex domain : domains) {
      drawn_ = 0;
      std::ignore = std::ranges::any_of(layout.domains()[domain], [&](NodeIndex node) { return consider(node); });
    }
  }

  const Site& site_;
  const State& state_;
  const Candidate& job_;
  const WhatIf& what_if_;
  Time horizon_;
  std::size_t choice_;
  std::size_t quota_;
  std::size_t soonest_wanted_;
  Resources least_;
  NodeMarks& marks_;
  std::vector<Time> readiness_;  ///< Of each node that is drawn.
  std::priority_queue<Time> soonest_;
  std::size_t drawn_ = 0;  ///< From the present source, with a gentle node counting for more.
  Draw draw_;
};

}  // namespace

Draw draw_victims(const Site& site, const WhatIf& what_if, Time horizon, std::size_t choice, Keep keep) {
  return Drawer{site, what_if, horizon, choice, keep}.draw();
}

}  // namespace allot::engine
