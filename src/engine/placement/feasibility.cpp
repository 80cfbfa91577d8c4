#include "engine/placement/feasibility.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include <fmt/format.h>

#include "engine/placement/misfit.hpp"
#include "engine/placement/placement.hpp"
#include "engine/preemption/protection.hpp"
#include "engine/quota/lending.hpp"
#include "model/reason.hpp"
#include "model/unsaved_work.hpp"

namespace allot::engine {
namespace {

/// The job's place in the team tree and the calendar, in one pool.
class Feasibility {
 public:
  Feasibility(const Layout& layout, const Job& job, const Shape& shape)
      : layout_{layout},
        policy_{layout.policy()},
        job_{job},
        shape_{shape},
        pool_{layout[shape.pool].size},
        lineage_{layout[layout.find_team(job.request.team).value()].teams},
        weight_{layout[shape.pool].has_gpus() ? least_weight(layout, shape, shape.total) : Gpus{}} {}

  [[nodiscard]] std::optional<std::string> why_never() const {
    if (auto why = why_over_limit()) return why;
    if (auto why = why_not_lent()) return why;
    if (auto why = job_.terms.preemptible || cannot_save(job_) ? why_always_interrupted() : std::nullopt) return why;
    if (job_.terms.preemptible || weight_ == Gpus{} || guarantee_could_cover() || reservation_could_hold()) {
      return std::nullopt;
    }
    return fmt::format(
        "a non-preemptible job must fit in its team's guarantee {}, and {} has no such guarantee of {}{}; make "
        "it preemptible{}",
        job_.terms.time_limit ? "until its time limit" : "for ever", job_.request.team, in_words(weight_),
        weight_ > job_.gpus() ? ", which is what its CPUs or memory would keep from others" : "",
        job_.terms.time_limit || !is_covered_for_a_while() ? "" : ", or give it a time limit");
  }

 private:
  [[nodiscard]] Amount limit_rules() const {
    Amount all_rules;
    for (const Team* team : lineage_) {
      all_rules.insert(all_rules.end(), team->limit.begin(), team->limit.end());
      all_rules.insert(all_rules.end(), team->per_user.limit.begin(), team->per_user.limit.end());
    }
    return all_rules;
  }

  [[nodiscard]] std::string how_to_save(bool will_do_periodically) const {
    return fmt::format("{}declare that it saves its work (--checkpoints if on SIGTERM{})",
                       job_.terms.resumable ? "" : "make it resumable and ",
                       will_do_periodically ? ", --checkpoint-every if by itself" : "");
  }

  [[nodiscard]] bool fits_without(std::span<const NodeIndex> closed) const {
    Space space{layout_.empty_rooms()};
    for (const NodeIndex node : closed) space.edit(node).free.gpus = Gpus{-1};
    return fits(layout_, shape_, shape_.nodes(), space);
  }

  [[nodiscard]] std::optional<std::string> why_not_lent() const {
    const bool heeds_firm_teams = layout_.has_firm_teams() && may_become_protected(job_, job_.terms.time_limit);
    if (job_.gpus() == Gpus{} || !(heeds_firm_teams || layout_.limits_loans())) return std::nullopt;
    const auto loans_at = [&](Time start) { return Loans::on_empty_pool(layout_, shape_.pool, job_, start); };
    const auto is_lent = [&](Time start) {
      const Loans loans = loans_at(start);
      return loans.overdraft() == Gpus{} && fits_without(loans.kept_nodes({&shape_, 1}));
    };
    if (is_lent(job_.submitted) || reservation_could_hold()) return std::nullopt;
    Amount guarantees;
    for (const TeamInfo& team : layout_.teams())
      std::ranges::copy(team.team->guarantee, std::back_inserter(guarantees));
    if (std::ranges::any_of(policy_.samples(guarantees, job_.submitted, never), is_lent)) return std::nullopt;

    const reason::NotLent lender = loans_at(job_.submitted).lender();
    if (!lender.only_stoppable) {
      return fmt::format(
          "it needs more of the guarantee of team {} than that team lends (lend.gpus); ask for fewer GPUs",
          lender.team);
    }
    return fmt::format(
        "it needs GPUs of team {}, which lends them only to runs that it can preempt at any time "
        "(lend.only_stoppable); "
        "{}, "
        "accept that a stop destroys its work (--max-loss unlimited), give it a time limit of at most {}, or ask for "
        "fewer GPUs",
        lender.team, how_to_save(/*will_do_periodically=*/false), to_string(job_.terms.max_loss));
  }

  /// How long its first run must be left alone.
  [[nodiscard]] Duration stay() const {
    const Terms& terms = job_.terms;
    if (cannot_save(job_)) return terms.time_limit.value_or(lineage_.back()->contract.look_ahead);
    if (job_.request.tier == best_effort_tier) return {};
    return std::min(terms.time_limit.value_or(unlimited), until_a_save(job_, terms.min_runtime));
  }

  /// Reservations, and for a job that cannot save also limits, that come back before any run could be gone.
  [[nodiscard]] std::optional<std::string> why_always_interrupted() const {
    const Duration length = stay();
    Amount changes = cannot_save(job_) ? limit_rules() : Amount{};
    std::vector<const Reservation*> recurring;
    for (const Reservation& reservation : policy_.reservations) {
      if (reservation.when.until < never || is_under(job_.request.team, reservation.team)) continue;
      if (job_.request.tier == best_effort_tier && reservation.lend) continue;
      recurring.push_back(&reservation);
      changes.push_back({.when = reservation.when});
    }
    if (changes.empty()) return std::nullopt;

    std::optional<std::string> first;
    for (const Time start : policy_.samples(changes, job_.submitted, never)) {
      std::optional<std::string> obstacle = interruption({start, start + length}, recurring);
      if (!obstacle) return std::nullopt;
      if (!first) first = std::move(obstacle);
    }
    if (!cannot_save(job_)) {
      return fmt::format(
          "it cannot be stopped for {} after it starts, and in any such time {}; give it a shorter minimum runtime{}",
          to_string(length), *first, saving_of(job_) == Saving::periodically ? ", and let it save more often" : "");
    }
    return fmt::format("it cannot save its work, and in any {} {}; {}, or give it a{} time limit", to_string(length),
                       *first, how_to_save(/*will_do_periodically=*/true), job_.terms.time_limit ? " shorter" : "");
  }

  [[nodiscard]] std::optional<std::string> interruption(Span span,
                                                        std::span<const Reservation* const> reservations) const {
    if (cannot_save(job_)) {
      for (const Time time : policy_.samples(limit_rules(), span.from, span.until)) {
        const auto [limit, holder] = tightest_limit(time);
        if (limit < job_.gpus()) return fmt::format("the limit of {} falls to {}", holder, in_words(limit));
      }
    }
    std::vector<NodeIndex> closed;
    for (const Reservation* reservation : reservations) {
      if (reservation->when.next_open(span.from, policy_.zone) >= span.until + job_.terms.grace) continue;
      std::ranges::copy(layout_.find_nodes(reservation->nodes), std::back_inserter(closed));
      if (!fits_without(closed)) return fmt::format("the reservation {} takes nodes that it needs", reservation->name);
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> why_over_limit() const {
    const Amount all_rules = limit_rules();
    if (all_rules.empty()) return std::nullopt;
    Gpus highest{-1};
    std::string whose;
    for (const Time time : policy_.samples(all_rules, job_.submitted, never)) {
      const auto [limit, holder] = tightest_limit(time);
      if (limit >= job_.gpus()) return std::nullopt;
      if (limit > highest) std::tie(highest, whose) = std::tie(limit, holder);
    }
    return fmt::format("it asks for {}, and {} may use at most {}", in_words(job_.gpus()), whose, to_string(highest));
  }

  [[nodiscard]] std::pair<Gpus, std::string> tightest_limit(Time time) const {
    std::pair<Gpus, std::string> tightest{no_limit, ""};
    for (const Team* team : lineage_) {
      tightest = std::min(tightest, {policy_.limit(*team, pool_, time), "team " + team->path});
      const Gpus per_user = policy_.amount(team->per_user.limit, pool_, time).value_or(no_limit);
      tightest = std::min(tightest, {per_user, "each user of team " + team->path});
    }
    return tightest;
  }

  [[nodiscard]] bool is_covered_for_a_while() const {
    const Team& team = *lineage_.back();
    const auto is_its_own = [&](const ReservedGpus& one) { return layout_[one.team].team == &team; };
    const auto covers = [&](Time time) { return policy_.guarantee(team, pool_, time) >= weight_; };
    return std::ranges::any_of(layout_.reserved(), is_its_own) ||
           std::ranges::any_of(policy_.samples(team.guarantee, job_.submitted, never), covers);
  }

  [[nodiscard]] bool guarantee_could_cover() const {
    const Team& team = *lineage_.back();
    Amount changes = team.guarantee;
    std::vector<const ReservedGpus*> reserved;
    for (const ReservedGpus& one : layout_.reserved()) {
      if (one.pool != shape_.pool || layout_[one.team].team != &team) continue;
      changes.push_back({.when = reserved.emplace_back(&one)->reservation->when});
    }
    const auto covers = [&](Time time) {
      Gpus total = policy_.guarantee(team, pool_, time);
      for (const ReservedGpus* one : reserved)
        total += one->reservation->when.contains(time, policy_.zone) ? one->gpus : Gpus{};
      return total >= weight_;
    };
    return std::ranges::any_of(policy_.samples(changes, job_.submitted, never), [&](Time start) {
      const Time end = job_.terms.time_limit ? start + *job_.terms.time_limit : never;
      return covers(start) && std::ranges::all_of(policy_.samples(changes, start, end), covers);
    });
  }

  [[nodiscard]] bool reservation_could_hold() const {
    std::vector<NodeIndex> reserved;
    for (const Reservation& reservation : policy_.reservations) {
      if (reservation.when.until <= job_.submitted || !is_under(job_.request.team, reservation.team)) continue;
      for (const NodeIndex node : layout_.find_nodes(reservation.nodes)) {
        if (shape_.allowed->contains(node) && std::ranges::count(reserved, node) == 0) reserved.push_back(node);
      }
    }
    return fits(layout_, shape_, reserved, Space{layout_.empty_rooms()});
  }

  const Layout& layout_;
  const Policy& policy_;
  const Job& job_;
  const Shape& shape_;
  const PoolSize& pool_;
  const std::vector<const Team*>& lineage_;
  Gpus weight_;
};

}  // namespace

std::optional<std::string> why_never(const Layout& layout, const Job& job, const Choices& choices) {
  std::optional<std::string> first;
  for (const Shape& bare : choices.shapes) {
    const Shape shape = bare.with(job.request.resources.cpus, job.request.resources.memory);
    if (shape.total != bare.total && !fits_the_empty_cluster(layout, shape)) continue;
    std::optional<std::string> why = Feasibility{layout, job, shape}.why_never();
    if (!why) return std::nullopt;
    if (!first) first = std::move(why);
  }
  return first ? first : why_no_shape(layout, job.request);
}

}  // namespace allot::engine
