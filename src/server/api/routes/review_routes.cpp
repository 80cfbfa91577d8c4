#include "formats/values.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/history/history_files.hpp"
#include "server/policy/review_reminder.hpp"

namespace allot::server {
namespace {

Answer get_history_files(const Call& call) {
  const Time now = call.scheduler.now();
  const Span span{call.time("from").value_or(Time{}), call.time("until").value_or(now)};
  if (span.until <= span.from) Fields::refuse("from", "the period would end before it begins; give an earlier time");
  return call.in_the_background([span, now, cluster = call.scheduler.engine().cluster()](Store& store) {
    return reply(history_files(store, cluster, span, now));
  });
}

Answer get_review(const Call& call) {
  return reply(reminder_view(review_reminder(call.scheduler), call.scheduler.now()));
}

Answer post_review(const Call& call) {
  const std::optional<std::string> note = call.fields.parsed("note", parse_name);
  record_review(call.scheduler, call.caller.user());
  call.audit("policy.review", "reviewed the policy" + (note ? ": " + *note : ""));
  return get_review(call);
}

Answer get_announcements(const Call& call) {
  const store::Events events{call.scheduler.database()};
  const std::vector<Event> found = events.after(call.after(), call.limit(), {EventKind::policy_changed});
  return call.page("announcements", list_view(found, event_view));
}

}  // namespace

std::vector<Route> review_routes() {
  using enum Role;
  return {{"GET", "/api/v1/history", read_only, get_history_files, {"from", "until"}},
          {"GET", "/api/v1/review", read_only, get_review},
          {"POST", "/api/v1/review", administrator, post_review, {"note"}},
          {"GET", "/api/v1/policy/announcements", read_only, get_announcements, {"after", "limit"}}};
}

}  // namespace allot::server
