#include "server/exceptions/request_lifecycle.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "model/exceptions/holdings.hpp"
#include "model/exceptions/transfer.hpp"
#include "server/api/views.hpp"
#include "server/exceptions/request_words.hpp"

namespace allot::server {
namespace {

store::ExceptionRequests stored_requests(Scheduler& scheduler) {
  return store::ExceptionRequests{scheduler.database()};
}

EventKind event_kind_of(const RequestStep& step) {
  using enum RequestState;
  if (step.state == pending) return EventKind::request_made;
  if (step.state == denied || (step.state == approved && !step.by.empty())) return EventKind::request_decided;
  return step.state >= lapsed ? EventKind::request_expired : EventKind::request_changed;
}

/// A step that nobody took. The audit has it too, so that it tells an exception's whole history.
void take_own_step(Scheduler& scheduler, ExceptionRequest& request, RequestState state, std::string_view verb,
                   const std::string& note = "") {
  take_step(scheduler, request, state, "", note);
  scheduler.audit({.user = "allot",
                   .via = "itself",
                   .action = std::string{"request."}.append(verb),
                   .text = request_in_words(request, scheduler.policy().zone, scheduler.now())});
}

/// The hours of a budget exception that the team has spent cannot go back, so they stay given while any period lasts
/// that they were counted in. `orders` are without the exception.
std::optional<Exception> spent_part(Exception exception, Scheduler& scheduler, const Orders& orders) {
  const Policy policy =
      with_exceptions(scheduler.stored_policy(), scheduler.engine().cluster(), orders, scheduler.now()).in_force();
  const Time begun = exception.when.from;
  const Team* asker = policy.find(exception.team);
  if (asker == nullptr || !asker->budget) return std::nullopt;
  const std::vector<TeamStatus> teams = scheduler.engine().teams(scheduler.now());
  const auto status = std::ranges::find(teams, exception.team, &TeamStatus::team);  // None, on a cluster without nodes.
  const std::optional<BudgetStatus> budget = status == teams.end() ? std::nullopt : status->budget;
  if (budget && budget->period.from <= begun) {  // Otherwise that period's account is closed, and all counts as spent.
    exception.gpu_time = std::min(exception.gpu_time, budget->spent - budget_at(policy, *asker, begun));
  }
  for (const std::string& path : {exception.team, exception.from}) {
    for (const Team* team : policy.lineage(path)) {
      if (!team->budget) continue;
      exception.when.until = std::max(exception.when.until, period_of(*team->budget, begun, policy.zone).until);
    }
  }
  exception.request = 0;  // The request is closed, and nothing will be said of it again.
  return exception.gpu_time > GpuTime{} ? std::optional{exception} : std::nullopt;
}

/// Shares count GPU time beyond the guarantees as they were, and a run may have begun in a reservation that is over.
bool is_forgotten(const Exception& exception, const Policy& policy, Time now) {
  const Team* team = policy.find(exception.team);
  if (team == nullptr || !moves_guarantee(exception.kind)) return exception.when.until <= now;
  return exception.when.until + team->contract.max_min_runtime < Engine::remembers_since(policy, now);
}

/// Takes a granted request's exception out of the orders, as of its `until`.
void retire(Scheduler& scheduler, const ExceptionRequest& request, Orders& orders) {
  std::vector<Exception>& exceptions = orders.exceptions;
  const auto found = std::ranges::find(exceptions, request.id(), &Exception::request);
  ensure(found != exceptions.end(), "a granted request's exception is among the orders");
  const auto place = exceptions.erase(found);  // Its place is its precedence.
  if (request.state() == RequestState::active) {
    const bool is_budget = request.exception.kind == Extra::budget;
    const auto rest = is_budget ? spent_part(request.exception, scheduler, orders) : request.exception;
    if (rest) exceptions.insert(place, *rest);
  }
}

}  // namespace

void take_step(Scheduler& scheduler, ExceptionRequest& request, RequestState state, const std::string& by,
               const std::string& note) {
  request.steps.push_back({.time = scheduler.now(), .state = state, .by = by, .note = note});
  stored_requests(scheduler).put(request);
  const Exception& exception = request.exception;
  const Json details{{"request", request.id()},
                     {"state", name_of(state)},
                     {"extra", name_of(exception.kind)},
                     {"by", view(by)},
                     {"until", view(exception.when.until)}};
  scheduler.announce({.kind = event_kind_of(request.steps.back()),
                      .team = exception.team,
                      .user = request.asked_by(),
                      .message = request_in_words(request, scheduler.policy().zone, scheduler.now()),
                      .details = json_text(details)});
}

void grant(Scheduler& scheduler, ExceptionRequest& request, const Exception& exception, const std::string& by,
           const std::string& note) {
  request.exception = exception;
  take_step(scheduler, request, RequestState::approved, by, note);
  if (exception.when.from <= scheduler.now()) {
    request.steps.push_back({.time = scheduler.now(), .state = RequestState::active});
    stored_requests(scheduler).put(request);
  }
  Orders orders = scheduler.orders();
  orders.exceptions.push_back(exception);
  scheduler.set_orders(orders);
}

void end_early(Scheduler& scheduler, ExceptionRequest& request, const std::string& by, const std::string& note) {
  Span& when = request.exception.when;
  if (when.from <= scheduler.now()) when.until = std::min(when.until, scheduler.now());
  Orders orders = scheduler.orders();
  retire(scheduler, request, orders);
  take_step(scheduler, request, RequestState::ended, by, note);
  scheduler.set_orders(orders);
}

void turn_requests(Scheduler& scheduler) {
  const Time now = scheduler.now();
  if (stored_requests(scheduler).next_due() > now) return;
  Orders orders = scheduler.orders();
  bool changes_the_rules = false;
  for (ExceptionRequest& request : stored_requests(scheduler).open()) {
    const bool was_granted = is_granted(request.state());
    if (request.exception.when.until <= now) {
      if (was_granted) retire(scheduler, request, orders);
      take_own_step(scheduler, request, was_granted ? RequestState::expired : RequestState::lapsed,
                    was_granted ? "expire" : "lapse");
    } else if (request.state() == RequestState::approved && request.exception.when.from <= now) {
      take_own_step(scheduler, request, RequestState::active, "begin");
    } else {
      continue;
    }
    changes_the_rules = changes_the_rules || was_granted;
  }
  if (!changes_the_rules) return;
  std::erase_if(orders.exceptions,
                [&](const Exception& exception) { return is_forgotten(exception, scheduler.policy(), now); });
  scheduler.set_orders(orders);
}

void restate_requests(Scheduler& scheduler) {
  if (scheduler.orders().exceptions.empty()) return;
  const auto left_out = scheduler.amended_policy()->left_out();
  for (ExceptionRequest& request : stored_requests(scheduler).open()) {
    const auto obstacle = left_out.find(request.id());
    const bool was_suspended = request.state() == RequestState::suspended;
    if (obstacle == left_out.end()) {
      const bool has_begun = request.exception.when.from <= scheduler.now();
      if (was_suspended)
        take_own_step(scheduler, request, has_begun ? RequestState::active : RequestState::approved, "resume");
    } else if (!was_suspended) {
      take_own_step(scheduler, request, RequestState::suspended, "suspend", obstacle->second);
    } else if (std::exchange(request.steps.back().note, obstacle->second) != obstacle->second) {
      stored_requests(scheduler).put(request);
    }
  }
}

}  // namespace allot::server
