// How a PodRun is stopped. One request evicts one pod, and a disruption budget may refuse any of them, so a gang's
// budgets are checked first, while nothing else in its namespace draws on them.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backends/kubernetes/api_calls.hpp"
#include "backends/kubernetes/pod_run.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

/// A budget that could not be read has let some of a gang go and not the rest. Trying again would only do so again.
constexpr Duration reprieve_of_a_split_gang = 1h;

std::string why_budgets_refuse(JsonView budgets, const std::vector<PodPtr>& pods) {
  for (const JsonView& item : budgets["items"].items()) {
    const DisruptionBudget budget = read_budget(item);
    const auto counts = [&](const PodPtr& pod) {
      return pod->is_active() && pod->phase == Phase::running && selects(budget.selector, pod->requirements->labels);
    };
    // Of one pod the dry run is the better judge, since it knows which are unhealthy.
    if (const auto count = std::ranges::count_if(pods, counts); count > std::max(budget.allowed, 1))
      return fmt::format("the disruption budget {} lets {} of its {} pods go", budget.name, budget.allowed, count);
  }
  return "";
}

}  // namespace

void PodRun::stop(const StopCause& cause) {
  if (!refusal_.empty()) throw StopRefused{std::exchange(refusal_, "")};
  if (context_.clock < spared_until_ && cause.outcome != Outcome::cancelled)
    throw StopRefused{"a disruption budget lets only some of its pods go"};
  if (!order_ && cause.lapses != never && would_take_older_pods_along())
    throw StopRefused{"an eviction would fail its Job, and so end that Job's older pods too"};
  if (!std::exchange(order_, cause)) ask_for_review(/*is_urgent=*/true);
  evict_when_free_to();
}

std::vector<std::size_t> PodRun::evictable() const {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < seats_.size(); ++place) {
    if (seats_[place].is_bound && seats_[place].is_active()) places.push_back(place);
  }
  return places;
}

/// The server has weighed this run's work alone, and pods that are no older have no more to lose.
bool PodRun::would_take_older_pods_along() const {
  const std::vector<std::size_t> places = evictable();
  if (places.empty()) return false;
  const TrackedPod& own = *seats_[places.front()].pod;
  const BatchJob* job = context_.cache.job_of(own);
  if (job == nullptr || job->is_gang || !own.requirements->group.empty() || job->spare_evictions > 0) return false;
  return std::ranges::any_of(context_.cache.pods(), [&](const auto& other) {
    const TrackedPod& pod = *other.second;
    return pod.owner == own.owner && pod.is_active() && pod.scheduled && *pod.scheduled < own.scheduled.value_or(never);
  });
}

void PodRun::evict_when_free_to() {
  const std::vector<std::size_t> places = evictable();
  if (places.empty() || round_.open > 0 || context_.clock < next_round_) return;
  if (order_ && os::now() > order_->lapses && is_whole()) {
    order_.reset();
    refusal_ = "the order did not reach the cluster in time, and the run has unsaved work by now";
    context_.is_urgent = true;
    return;
  }
  const std::string& space = seats_[places.front()].pod->name.space;
  const bool must_check = places.size() > 1 && is_whole();
  if (context_.gangs_asking.contains(space) || (must_check && context_.asking.contains(space))) return;
  round_ = {.space = space, .is_check = must_check};
  must_check ? check_budgets() : evict();
}

void PodRun::check_budgets() {
  context_.gangs_asking.insert(round_.space);
  ask(budgets_request(round_.space), [this](const Reply& reply) {
    if (reply.may_pass()) round_.has_failed = true;
    if (std::string why = why_budgets_refuse(reply.body, pods()); !why.empty()) round_.refusal = std::move(why);
  });
  for (const std::size_t place : evictable()) {
    ask(evict_request(*seats_[place].pod, receipt_.grace, /*is_dry_run=*/true),
        [this](const Reply& reply) { note_failure(reply); });
  }
}

void PodRun::evict() {
  round_.is_check = false;
  const std::string why =
      order_ ? order_->words : "its job has lacked a pod or a node for " + to_string(gang_patience + extra_patience());
  for (const std::size_t place : evictable()) {
    const PodPtr& pod = seats_[place].pod;
    ask(evict_request(*pod, receipt_.grace), [this, place, pod, why](const Reply& reply) {
      if (!reply.ok() && reply.status != 404) {
        note_failure(reply);
        return;
      }
      if (seats_[place].pod == pod) seats_[place].is_evicted = true;
      if (pod->is_active()) context_.expects_pod_news = true;
      if (reply.ok() && !why.empty()) context_.notices.post_event(*pod, /*is_warning=*/false, "Stopped", why);
    });
  }
}

void PodRun::ask(Request request, std::function<void(const Reply&)> hear) {
  ++round_.open;
  ++context_.asking[round_.space];
  const auto on_reply = [this, self = shared_from_this(), hear = std::move(hear)](const Reply& reply) {
    hear(reply);
    if (--context_.asking[round_.space] == 0) context_.asking.erase(round_.space);
    if (--round_.open == 0) end_round();
    return false;
  };
  context_.orders.add({[request = std::move(request)] { return request; }, on_reply});
}

void PodRun::note_failure(const Reply& reply) {
  if (reply.ok() || reply.status == 404) return;
  round_.has_failed = true;
  if (reply.is_for_a_budget()) {
    const std::vector<JsonView> causes = reply.body["details"]["causes"].items();
    round_.refusal = printable((causes.empty() ? reply.body : causes.front())["message"].view());
  } else if (!reply.may_pass() && reply.status != 409) {
    round_.refusal = reply.trouble;
  }
}

void PodRun::end_round() {
  const bool has_passed = !round_.has_failed && round_.refusal.empty();
  if (has_passed && round_.is_check && !evictable().empty()) {
    evict();
    return;
  }
  context_.gangs_asking.erase(round_.space);
  ask_for_review(/*is_urgent=*/true);
  if (!has_passed) next_round_ = context_.clock + (round_.refusal.empty() ? 1s : 5s);
  if (round_.refusal.empty()) return;
  // The budget may be waiting for the very replacement that a broken run would not take.
  if (std::exchange(is_broken_, false)) deadline_ = context_.clock + gang_patience;
  if (!order_) return;

  order_.reset();
  refusal_ = round_.refusal;
  if (std::ranges::any_of(seats_, &Seat::is_evicted)) spared_until_ = context_.clock + reprieve_of_a_split_gang;
}

}  // namespace allot::kubernetes
