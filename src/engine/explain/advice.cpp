#include "engine/explain/advice.hpp"

#include <numeric>
#include <utility>

#include "engine/plan/planned_starts.hpp"
#include "engine/quota/eligibility.hpp"

namespace allot::engine {
namespace {

/// Tries a change on a copy of the job. The last pass started all that it could, so whatever finds room would start.
class AdviceSearch {
 public:
  AdviceSearch(const State& state, const Entry& entry) : state_{state}, entry_{entry} {}

  template <typename Change, typename Edit>
  [[nodiscard]] Advice attempt(Change change, Edit edit) const {
    Job job = *entry_.job;
    edit(job);
    Entry changed = entry_;
    changed.tier = state_.layout().find_tier(job.request.tier).value_or(Tier::normal);
    changed.choices = state_.choices_for(job.request);
    changed.job = std::make_shared<const Job>(std::move(job));
    // The user would submit it anew, so no run has overtaken it or backfills it.
    changed.queued_since = state_.now() + shortest_run;
    changed.is_backfilled = changed.has_earmark = false;

    Advice advice{change};
    for (const Choices::InPool& pool : state_[entry_.choices].pools) {
      if (state_[changed.choices].in(pool.pool) == nullptr) continue;
      const Candidate there = candidate_for(state_, changed, pool.pool);
      if (why_ineligible(state_, there)) continue;
      advice.express = there.express;
      advice.starts_now = advice.starts_now || finds_allocation(there);
    }
    return advice;
  }

  [[nodiscard]] Advice with_min_runtime(Duration value) const {
    return attempt(Advice::MinRuntime{value}, [&](Job& job) { job.terms.min_runtime = value; });
  }

  /// The longest stay that would end before an earmark or a closure, in whole minutes.
  [[nodiscard]] std::optional<Duration> time_available(const Reason& reason) const {
    Time until = state_.now();
    if (const auto* in_use = std::get_if<reason::EarmarkedForAnother>(&reason)) until = in_use->until;
    if (const auto* closed = std::get_if<reason::NodesClosed>(&reason)) until = closed->closed.from;
    if (const auto* limit = std::get_if<reason::AtLimit>(&reason)) until = limit->from.value_or(until);
    if (until == never) return std::nullopt;
    // Leave time to stop at either end, and to submit it again.
    const Duration margin = (2 * state_.layout().longest_grace()) + std::chrono::minutes{5};
    const Duration time = std::chrono::floor<std::chrono::minutes>(until - state_.now() - margin);
    return time > Duration{} ? std::optional{time} : std::nullopt;
  }

  /// The most with which it would start.
  [[nodiscard]] std::optional<Advice> with_fewer_gpus() const {
    const JobRequest& request = entry_.job->request;
    if (request.nodes || request.segment || !request.members.empty()) return std::nullopt;
    std::optional<Advice> largest;
    for (std::int64_t low = 1, high = request.resources.gpus.count(); low < high;) {
      const Gpus gpus{std::midpoint(low, high)};
      const Advice advice = attempt(Advice::FewerGpus{gpus}, [&](Job& job) { job.request.resources.gpus = gpus; });
      if (advice.starts_now) largest = advice;
      (advice.starts_now ? low : high) = gpus.count() + (advice.starts_now ? 1 : 0);
    }
    return largest;
  }

 private:
  [[nodiscard]] bool finds_allocation(const Candidate& job) const {
    if (!waits_for_the_plan(state_, job)) return Allocator{state_, job}.without_waiting().has_value();
    return allocate_by_plan(state_, job, state_.plan(job.pool())->others, /*due=*/false).has_value();
  }

  const State& state_;
  const Entry& entry_;
};

}  // namespace

std::vector<Advice> advise(const State& state, const Entry& entry, const Reason& reason) {
  std::vector<Advice> found;
  if (!entry.is_queued()) return found;
  const AdviceSearch search{state, entry};
  const Terms& terms = entry.job->terms;
  const auto keep_if_it_starts = [&](const Advice& advice) {
    if (advice.starts_now) found.push_back(advice);
  };

  if (const auto& express = state.layout().policy().express; express && terms.min_runtime > express->min_runtime) {
    if (const Advice advice = search.with_min_runtime(express->min_runtime); advice.express) found.push_back(advice);
  }
  if (const std::optional<Duration> time = search.time_available(reason)) {
    keep_if_it_starts(
        terms.preemptible && !cannot_save(*entry.job) && *time < terms.min_runtime
            ? search.with_min_runtime(*time)
            : search.attempt(
                  Advice::TimeLimit{*time}, [&](Job& job) { job.terms.time_limit = entry.time_spent() + *time; }));
  }
  if (cannot_save(*entry.job) && terms.resumable) {
    keep_if_it_starts(search.attempt(Advice::Checkpoints{}, [](Job& job) { job.terms.checkpoints = true; }));
  }
  if (!terms.preemptible) {
    keep_if_it_starts(search.attempt(Advice::Preemptible{}, [](Job& job) { job.terms.preemptible = true; }));
  } else if (entry.tier != Tier::best_effort) {
    keep_if_it_starts(search.attempt(Advice::BestEffort{}, [](Job& job) {
      job.request.tier = best_effort_tier;
      job.terms.max_loss = unlimited;
    }));
  }
  if (const std::optional<Advice> advice = search.with_fewer_gpus()) found.push_back(*advice);
  return found;
}

}  // namespace allot::engine
