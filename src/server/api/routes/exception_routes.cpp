#include <algorithm>
#include <optional>
#include <string>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/auth/permissions.hpp"
#include "server/exceptions/request_body.hpp"
#include "server/exceptions/request_lifecycle.hpp"
#include "server/exceptions/request_rights.hpp"
#include "server/exceptions/request_view.hpp"
#include "server/exceptions/request_words.hpp"
#include "server/jobs/job_names.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

constexpr std::int64_t max_pending_per_user = 20;

store::ExceptionRequests requests_of(const Call& call) { return store::ExceptionRequests{call.scheduler.database()}; }

ExceptionRequest named_request(const Call& call) {
  std::optional<ExceptionRequest> request = requests_of(call).with_id(parse_integer(call.subject, 1, any_id));
  if (!request) {
    throw NotFound{fmt::format("there is no request {}; 'allot request list' shows them", in_quotes(call.subject))};
  }
  return *std::move(request);
}

using WhyNot = std::optional<std::string> (*)(const Call&, const ExceptionRequest&);

/// The request that the path names, if the caller may act on it, and if it is pending, or else granted.
ExceptionRequest request_to_act_on(const Call& call, WhyNot why_not, bool pending) {
  ExceptionRequest request = named_request(call);
  if (const auto why = why_not(call, request)) forbid("{}", *why);
  const RequestState state = request.state();
  const std::string status = fmt::format("request {} {}", request.id(), state_of_request_in_words(state));
  if (!is_open(state)) throw BadInput{status + " already"};
  if (request.exception.when.until <= call.scheduler.now()) throw BadInput{status + ", but its time is over"};
  if (pending && is_granted(state)) throw BadInput{status + "; 'allot request end' ends it"};
  if (!pending && !is_granted(state)) throw BadInput{status + "; it can be withdrawn or denied, but not ended"};
  return request;
}

/// `done` is for the audit: "approved".
Answer audited(const Call& call, const ExceptionRequest& request, std::string_view action, std::string_view done,
               const std::string& remark, http::Status status = http::Status::ok) {
  const bool is_own = request.asked_by() == call.caller.user();
  call.audit(action, fmt::format("{} request {}{}: {}{}", done, request.id(), is_own ? "" : " of " + request.asked_by(),
                                 terms_in_words(request.exception, call.policy().zone, call.scheduler.now()),
                                 remark.empty() ? "" : " (" + remark + ")"));
  return reply(RequestViews{call, {request}}.all().front(), status);
}

Answer post_request(const Call& call) {
  ExceptionRequest request{.exception = read_exception(call), .reason = read_remark(call, "reason")};
  if (request.reason.empty()) Fields::refuse("reason", "say why it is needed, for the one who decides");
  const std::vector<ExceptionRequest> own =
      requests_of(call).matching({.user = call.caller.user(), .open_since = never});
  if (std::ranges::count(own, RequestState::pending, &ExceptionRequest::state) >= max_pending_per_user) {
    throw http::Refused{http::Status::too_many_requests,
                        fmt::format("a user is limited to {} pending requests; withdraw some", max_pending_per_user)};
  }
  take_step(call.scheduler, request, RequestState::pending, call.caller.user(), "");
  call.scheduler.reconsider();
  return audited(call, request, "request.make", "made", request.reason, http::Status::created);
}

std::vector<ExceptionRequest> requests_asked_for(const Call& call) {
  const RequestFilter filter{.team = call.fields.text("team").value_or(""),
                             .user = call.fields.text("user").value_or(""),
                             .open_since = call.fields.is_set("open") ? std::optional{never} : std::nullopt,
                             .after = call.after(),
                             .limit = call.limit()};
  std::vector<ExceptionRequest> found = requests_of(call).matching(filter);
  // A team that has left the policy keeps its requests, so only a name that finds nothing is taken for a mistake.
  if (found.empty() && filter.after == 0 && !filter.team.empty()) team_named(call.policy(), filter.team);
  return found;
}

Answer get_requests(const Call& call) {
  return call.readers.result(call.request, [&] {
    return [views = RequestViews{call, requests_asked_for(call)}, limit = call.limit()] {
      return page_of("requests", views.all(), limit);
    };
  });
}

Answer get_request(const Call& call) {
  return call.readers.result(call.request, [&] {
    return [views = RequestViews{call, {named_request(call)}}] { return reply(views.all().front()); };
  });
}

Answer post_approval(const Call& call) {
  ExceptionRequest request = request_to_act_on(call, why_not_decide, /*pending=*/true);
  const std::string note = read_remark(call, "note");
  const Exception exception =
      Offers{call}.choose(as_of_now(request.exception, call.scheduler), call.fields.text("out_of").value_or(""));
  grant(call.scheduler, request, exception, call.caller.user(), note);
  return audited(call, request, "request.approve", "approved", note);
}

Answer close_pending(const Call& call, WhyNot why_not, RequestState state, std::string_view action,
                     std::string_view done) {
  ExceptionRequest request = request_to_act_on(call, why_not, /*pending=*/true);
  const std::string note = read_remark(call, "note");
  take_step(call.scheduler, request, state, call.caller.user(), note);
  return audited(call, request, action, done, note);
}

Answer post_denial(const Call& call) {
  return close_pending(call, why_not_decide, RequestState::denied, "request.deny", "denied");
}

Answer post_withdrawal(const Call& call) {
  return close_pending(call, why_not_withdraw, RequestState::withdrawn, "request.withdraw", "withdrew");
}

Answer post_early_end(const Call& call) {
  ExceptionRequest request = request_to_act_on(call, why_not_end, /*pending=*/false);
  const std::string note = read_remark(call, "note");
  end_early(call.scheduler, request, call.caller.user(), note);
  return audited(call, request, "request.end", "ended", note);
}

}  // namespace

std::vector<Route> exception_routes() {
  using enum Role;
  return {{"GET", "/api/v1/requests", read_only, get_requests, {"team", "user", "open", "after", "limit"}},
          {"POST",
           "/api/v1/requests",
           member,
           post_request,
           {"kind", "team", "gpus", "gpu_hours", "tier", "pool", "from", "until", "for", "reason"}},
          {"GET", "/api/v1/requests/{id}", read_only, get_request},
          {"POST", "/api/v1/requests/{id}/approve", member, post_approval, {"out_of", "note"}},
          {"POST", "/api/v1/requests/{id}/deny", member, post_denial, {"note"}},
          {"POST", "/api/v1/requests/{id}/withdraw", member, post_withdrawal, {"note"}},
          {"POST", "/api/v1/requests/{id}/end", member, post_early_end, {"note"}}};
}

}  // namespace allot::server
