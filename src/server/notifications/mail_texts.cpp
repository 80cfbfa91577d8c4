#include "server/notifications/mail_texts.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "model/unsaved_work.hpp"
#include "server/api/views.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/log_notices.hpp"
#include "store/job_counts.hpp"

namespace allot::server {
namespace {

struct News {
  std::string headline;  ///< Holds no text of a user's.
  std::string detail;
  std::string command;  ///< That tells more.
};

News job_end(const JobRecord& record, Scheduler& scheduler) {
  const Json message = job_view(scheduler, record).at("message");
  std::string detail = message.is_string() ? message.get<std::string>() : "";
  if (detail.empty() && record.exit_code) detail = fmt::format("exit code {}", *record.exit_code);
  const std::string name = label(record.job);
  return {fmt::format("job {} {}", name, state_in_words(record.state)), detail, "allot show " + name};
}

std::optional<News> array_end(const Event& event, JobId array, Store& store) {
  const store::JobCounts counts{store.database()};
  if (!counts.array_ended_with(array, event.id)) return std::nullopt;
  std::vector<std::string> ends;
  for (const auto& [state, count] : counts.by_state(array)) ends.push_back(fmt::format("{} {}", count, name_of(state)));
  return News{fmt::format("array {} has ended", number(array)), fmt::to_string(fmt::join(ends, ", ")),
              fmt::format("allot jobs --array {}", number(array))};
}

/// A stop that ends the job is left to the mail about its end.
std::optional<News> interruption(const Event& event, const Job& job, Scheduler& scheduler) {
  const std::optional<Run> run = run_stopped_by_policy(scheduler.store(), event);
  if (!run || !resumes_after(job, run->outcome)) return std::nullopt;
  return News{fmt::format("job {} is stopped, and goes back in the queue", label(job)),
              why_stopped(*run, phrasing_for(scheduler)), "allot why " + label(job)};
}

std::optional<News> news_in(const Event& event, const JobRecord& record, Scheduler& scheduler) {
  const Job& job = record.job;
  const std::optional<ArrayMember>& member = job.request.array;
  if (event.kind == EventKind::job_idle) {
    return News{fmt::format("job {} is idle", label(job)), event.message, "allot show " + label(job)};
  }
  if (event.kind != EventKind::job_ended) return member ? std::nullopt : interruption(event, job, scheduler);
  return member ? array_end(event, member->array, scheduler.store()) : job_end(record, scheduler);
}

}  // namespace

std::optional<Mail> mail_about(const Event& event, const JobRecord& record, Scheduler& scheduler) {
  const std::optional<News> news = record.mail.empty() ? std::nullopt : news_in(event, record, scheduler);
  if (!news) return std::nullopt;
  const JobRequest& request = record.job.request;
  const Zone& zone = scheduler.policy().zone;
  const std::string time = zone.format(std::chrono::floor<std::chrono::seconds>(event.time)) + ' ' + zone.name();
  std::string body = news->headline + "\n\n";
  for (const auto& [key, value] : {std::pair{"", news->detail},
                                   {"name: ", request.name},
                                   {"team: ", request.team},
                                   {"submitted by: ", request.user},
                                   {"time: ", time},
                                   {"more: ", news->command}}) {
    if (!value.empty()) body += fmt::format("  {}{}\n", key, printable(value));
  }
  return Mail{.to = record.mail, .subject = "[allot] " + news->headline, .body = body};
}

Mail mail_about_delay(const Event& event, const Job& job, const std::string& to) {
  const bool is_guarantee = event.kind == EventKind::guarantee_late;
  return {.to = to,
          .subject = fmt::format("[allot] {} waits for unsaved work", is_guarantee ? "a guarantee" : "an order"),
          .body = fmt::format("{}\n\n  more: allot {} {}\n", printable(event.message), is_guarantee ? "why" : "show",
                              label(job))};
}

}  // namespace allot::server
