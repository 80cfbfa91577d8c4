#include "server/policy/review_reminder.hpp"

#include "server/api/views.hpp"

namespace allot::server {
namespace {

const std::string last_review_document = "last_review";

}  // namespace

Reminder review_reminder(Scheduler& scheduler) {
  const PolicyVersion version = scheduler.store().policy_in_force().value();
  Reminder reminder{scheduler.policy().review_every, version.applied, version.user};
  if (const std::optional<std::string> stored = scheduler.store().document(last_review_document)) {
    const Json review = Json::parse(*stored);
    if (const Time time{Duration{review.at("time").get<Duration::rep>()}}; time >= reminder.last) {
      reminder.last = time;
      reminder.by = review.at("user");
    }
  }
  return reminder;
}

Json reminder_view(const Reminder& reminder, Time now) {
  return {{"every", view(reminder.every)},
          {"last", view(reminder.last)},
          {"by", reminder.by},
          {"due", view(reminder.due())},
          {"is_due", reminder.is_due(now)}};
}

void record_review(Scheduler& scheduler, const std::string& user) {
  const Json review{{"time", scheduler.now().time_since_epoch().count()}, {"user", user}};
  scheduler.store().put_document(last_review_document, review.dump());
}

}  // namespace allot::server
