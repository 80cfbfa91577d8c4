#include <algorithm>
#include <set>
#include <tuple>

#include "properties/audit.hpp"
#include "properties/habits.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

class StopAudit {
 public:
  /// `later` holds this run, and those that were stopped after it in the same step.
  StopAudit(const Books& books, Findings& findings, const Tenant& victim, const std::set<RunId>& later)
      : books_{books}, findings_{findings}, victim_{victim}, run_{victim.run}, later_{later} {}

  void audit() {
    const Duration age = now_ - run_.start;
    if (run_.outcome == Outcome::time_limit) {
      expect(books_.time_used(run_.job) == victim_.job.terms.time_limit, "idle runs: a time limit stops on time");
    } else if (run_.outcome == Outcome::idle) {
      expect(age == 50min, "idle runs: an idle run is ended on time");
    } else if (run_.outcome == Outcome::reclaimed) {
      expect(age >= books_.policy().contract.reclaim_after, "time-slicing: no run is reclaimed before reclaim_after");
    } else if (victim_.charged()) {
      expect(age >= run_.min_runtime, "time-slicing: no run is stopped before its minimum");
    }
    if (run_.outcome == Outcome::budget)
      expect(books_.spent_budget(run_.team, now_) != nullptr, "budgets: only a spent budget stops");
    if (!run_.gave_way) return;
    const Tenant* claimant = books_.tenant_of(run_.gave_way->to);
    expect(claimant != nullptr && claimant->claimed, "no useless preemption: the freed GPUs are claimed");
    if (claimant == nullptr) return;
    expect(victim_.job.terms.preemptible, "guarantees: a non-preemptible run is stopped for no job");
    expect(claimant->charged(), "time-slicing: a best-effort job stops nothing");
    needed(*claimant);
    if (victim_.charged()) allowed(*claimant);
  }

 private:
  void expect(bool holds, std::string_view promise) { findings_.expect(holds, promise, run_.job, books_); }

  /// As things stood when the claim was made.
  [[nodiscard]] bool was_there(const Tenant& other, const Tenant& claimant) const {
    return other.run.id < claimant.run.id && (other.stays() || later_.contains(other.run.id));
  }

  void needed(const Tenant& claimant) {
    // What is earmarked for others, or closed soon, does not show in these books.
    if (any_job_waits_for_runs(books_) || books_.granted().size() > 1) return;
    // Nor does what a team keeps from others.
    if (books_.has_terms_of_lending()) return;
    const auto if_spared = [&](const Tenant& other) {
      return &other == &victim_ || (other.stays() && &other != &claimant);
    };
    const Time due = now_ + books_.policy().contract.grace;
    const auto over_limit = [&](const Party& party) {
      return books_.in_use(party, if_spared) + claimant.job.gpus() >
             std::min(books_.limit(party, now_), books_.limit(party, due));
    };
    const auto free = [&](const Node& node) {
      const bool usable = claimant.is_on(node.name) ||
                          (claimant.job.terms.preemptible && books_.is_open(node, claimant.run.team, true, now_ + 25h));
      return usable ? books_.free(node, if_spared) : Resources{Gpus{-1}};
    };
    expect(std::ranges::any_of(books_.bound_by(claimant.job.request, run_.pool), over_limit) ||
               !fewest_racks(books_.world().cluster, claimant.job.request, run_.pool, free),
           "no useless preemption: no victim could have been spared");
  }

  [[nodiscard]] bool borrows(const Party& party, const Tenant& claimant) const {
    std::vector<const Tenant*> runs;
    Gpus total;
    for (const auto& [id, other] : books_.tenants()) {
      if (!party.has(other.run) || !other.charged() || !was_there(other, claimant)) continue;
      runs.push_back(&other);
      total += other.job.gpus();
    }
    Gpus left = books_.guarantee(party, now_);
    if (total - run_.gpus() >= left) return true;
    std::ranges::sort(runs, {}, [](const Tenant* one) {
      return std::tuple{one->job.terms.preemptible, one->run.start, one->run.id};
    });
    for (const Tenant* other : runs) {
      if (other == &victim_) break;
      if (other->job.gpus() <= left) left -= other->job.gpus();
    }
    return run_.gpus() > left;
  }

  /// Whether it has more than its GPUs' part of a node, which its team's guarantee does not cover.
  [[nodiscard]] bool borrows_cpus_or_memory(const Party& party, const Tenant& claimant) const {
    const auto counts = [&](const Tenant& other) { return other.charged() && was_there(other, claimant); };
    return books_.weight(run_) > run_.gpus() && books_.weight(party, counts) > books_.guarantee(party, now_);
  }

  void on_loan(std::span<const Party> parties, const Tenant& claimant) {
    for (const Party& party : parties) {
      if (run_.gave_way->rule == PreemptionRule::guarantee && !borrows(party, claimant)) {
        expect(borrows_cpus_or_memory(party, claimant), "CPUs and memory: a guarantee takes back only an excess");
      } else {
        expect(borrows(party, claimant), "guarantees: only borrowing runs are stopped for another team");
      }
    }
  }

  void size(const Tenant& claimant) {
    Gpus waiting;
    for (const Job* job : books_.engine().jobs()) {
      const Tenant* tenant = books_.tenant_of(job->id);
      const bool waited = tenant == nullptr || tenant->run.id >= claimant.run.id;
      if (job->request.team == claimant.run.team && waited) waiting += job->gpus();
    }
    waiting = std::max(waiting, books_.weight(claimant.run));
    const bool has_waited = now_ - claimant.job.submitted >= books_.policy().contract.max_min_runtime;
    if (has_waited || !books_.bound_by(claimant.job.request, run_.pool).empty()) return;
    const auto is_in_the_way = [&](const Tenant& other) {
      return was_there(other, claimant) && (other.job.gpus() > 8 * claimant.job.gpus() || !other.job.terms.preemptible);
    };
    const auto free = [&](const Node& node) {
      return books_.is_open(node, claimant.run.team, true, now_) ? books_.free(node, is_in_the_way)
                                                                 : Resources{Gpus{-1}};
    };
    expect(run_.gpus() <= 8 * waiting || !fewest_racks(books_.world().cluster, claimant.job.request, run_.pool, free),
           "no useless preemption: a far larger run is stopped only if smaller ones would not do");
  }

  [[nodiscard]] bool is_starved(const Tenant& claimant) const {
    const auto ran_lately = [&](const auto& item) {
      const Run& run = item.second;
      return run.team == claimant.run.team && run.pool == run_.pool &&
             run.charged_until(now_) > std::max(run.start, now_ - 24h);
    };
    return now_ - claimant.job.submitted >= 24h && std::ranges::none_of(books_.runs(), ran_lately);
  }

  [[nodiscard]] double used_per_share(const Party& party, Time until) const {
    return in_hours(books_.usage(party, until)) /
           static_cast<double>(party.user ? one : books_.policy().find(party.team)->share);
  }

  /// Whether the job was waiting when the run got its GPUs.
  [[nodiscard]] bool came_first(const Job& job) const {
    const auto ran_then = [&](const auto& item) {
      return item.second.job == job.id && item.second.start < run_.debts.since && item.second.end > run_.debts.since;
    };
    return job.submitted <= run_.debts.since && std::ranges::none_of(books_.runs(), ran_then);
  }

  void allowed(const Tenant& claimant) {
    const std::vector<Party> mine = books_.path(victim_.job.request, run_.pool);
    const std::vector<Party> theirs = books_.path(claimant.job.request, run_.pool);
    std::size_t level = 0;
    while (level < mine.size() && mine[level].has(claimant.run)) ++level;
    const bool same_team = level == mine.size();
    const PreemptionRule rule = run_.gave_way->rule;
    if (rule != PreemptionRule::move) on_loan(std::span{mine}.subspan(level), claimant);
    if (rule != PreemptionRule::guarantee && rule != PreemptionRule::move) size(claimant);
    const auto covers_claimant = [&](const Party& party) {
      const Gpus in_use =
          books_.in_use(party, [&](const Tenant& other) { return other.charged() && was_there(other, claimant); });
      return in_use + claimant.job.gpus() <= books_.guarantee(party, now_);
    };
    const int rise = books_.height(claimant.run.tier) - books_.height(run_.tier);
    const bool is_ripe = run_.outcome == Outcome::preempted;
    const int lead = claimant.job.request.priority - victim_.job.request.priority;
    switch (rule) {
      case PreemptionRule::best_effort:
        expect(false, "time-slicing: a charged run is not stopped as best-effort");
        break;
      case PreemptionRule::guarantee:
        expect(std::ranges::any_of(std::span{theirs}.subspan(level), covers_claimant),
               "guarantees: stopped for a guarantee");
        break;
      case PreemptionRule::tier:
        expect(rise > 0, "time-slicing: stopped for a higher tier");
        break;
      case PreemptionRule::express:
        expect(claimant.run.express && rise == 0 && is_ripe, "time-slicing: stopped for an express job");
        break;
      case PreemptionRule::share:
        expect(!books_.follows_a_plan(run_.pool) || is_starved(claimant), "services: a plan takes the place of shares");
        expect(!same_team && rise == 0 && is_ripe &&
                   used_per_share(theirs[level], books_.last_tick()) < used_per_share(mine[level], now_),
               "fair share: stopped for a team further behind its fair share");
        break;
      case PreemptionRule::priority:
        expect(same_team && rise == 0 && is_ripe && lead > 0, "the queue: stopped for a priority in its own team");
        break;
      case PreemptionRule::overtook:
        expect(same_team && rise == 0 && is_ripe && lead == 0 && came_first(claimant.job),
               "time-slicing: stopped for a job that it overtook");
        break;
      case PreemptionRule::plan:
        expect(books_.follows_a_plan(run_.pool) && rise == 0 && is_ripe &&
                   books_.policy().find(claimant.run.team)->value > books_.policy().find(run_.team)->value,
               "time-slicing: stopped for a more valuable job");
        break;
      case PreemptionRule::service:
        expect(!claimant.job.request.service.empty() && rise == 0 && is_ripe, "time-slicing: stopped for a replica");
        break;
      case PreemptionRule::backfill:
        expect(rise == 0 && is_ripe && came_first(claimant.job),
               "no starvation: stopped for the job whose GPUs it used");
        break;
      case PreemptionRule::move:
        expect(books_.policy().find(run_.team)->contract.move_runs && rise >= 0 && is_ripe &&
                   habit_of(victim_.job.request) == Habit::when_told && std::ranges::any_of(theirs, covers_claimant),
               "guarantees: moved for a job within guarantee");
        break;
    }
  }

  const Books& books_;
  Findings& findings_;
  const Tenant& victim_;
  const Run& run_;
  const std::set<RunId>& later_;
  Time now_ = books_.now();
};

}  // namespace

void audit_stops(const Books& books, Findings& findings) {
  std::set<RunId> later;
  for (const Run& run : books.decisions().stops) later.insert(run.id);
  for (const Run& run : books.decisions().stops) {
    StopAudit{books, findings, books.tenants().at(run.id), later}.audit();
    later.erase(run.id);
  }
}

}  // namespace allot::properties
