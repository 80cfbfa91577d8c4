#include "server/notifications/mail_notices.hpp"

#include <system_error>

#include <fmt/core.h>

#include "os/process.hpp"
#include "server/core/log.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/log_notices.hpp"
#include "server/notifications/mail_texts.hpp"

namespace allot::server {
namespace {

constexpr std::size_t most_at_once = 4;

}  // namespace

bool MailNotices::tend() {
  for (auto sending = sending_.begin(); sending != sending_.end();) {
    const JobId job = sending->job;
    const bool is_for_owner = sending->is_for_owner;
    const std::optional<std::string> failure = sending->program.result(scheduler_.now());
    sending = failure ? sending_.erase(sending) : std::next(sending);
    if (failure && !failure->empty()) report_failure(job, is_for_owner, *failure);
  }
  if (sending_.size() == most_at_once) return true;
  return feed_.offer([this](const Event& event) { return take(event); }) || !sending_.empty();
}

EventFeed::Taken MailNotices::take(const Event& event) {
  using Taken = EventFeed::Taken;

  const std::optional<JobRecord> record = scheduler_.store().job(*event.job);
  if (!record) return Taken::ignored;
  const bool is_for_owner = event.kind != EventKind::guarantee_late && event.kind != EventKind::order_late;
  const std::string user = is_for_owner ? event.user : os::user_name();
  std::optional<Mail> mail =
      is_for_owner ? mail_about(event, *record, scheduler_) : mail_about_delay(event, record->job, user);
  if (!mail) return Taken::ignored;
  if (sending_.size() == most_at_once) return Taken::not_yet;

  const std::size_t allowance = allowance_of(user);
  if (allowance == 0) return Taken::acted_on;
  if (allowance == 1) {
    const std::string limit = fmt::format("a user is limited to {} mails an hour", most_per_user_per_hour);
    mail->body += fmt::format("\nThe next may be left out: {}.\n", limit);
    log_info(fmt::format("mail for {} is left out for a while: {}", user, limit));
  }
  try {
    sending_.push_back({*event.job, is_for_owner, Sendmail{program_, *mail, scheduler_.now()}});
    sent_[user].push_back(scheduler_.now());
  } catch (const std::system_error& error) {
    report_failure(*event.job, is_for_owner,
                   fmt::format("{}; the server's --sendmail names the program", error.what()));
  }
  return Taken::acted_on;
}

std::size_t MailNotices::allowance_of(const std::string& user) {
  std::deque<Time>& times = sent_[user];
  while (!times.empty() && times.front() <= scheduler_.now() - std::chrono::hours{1}) times.pop_front();
  return most_per_user_per_hour - times.size();
}

void MailNotices::report_failure(JobId job, bool is_for_owner, const std::string& why) {
  const std::optional<JobRecord> record = scheduler_.store().job(job);
  if (!record) return;
  const std::string words = fmt::format("no mail about job {} was sent: {}", label(record->job), why);
  log_error(words);
  if (is_for_owner) say_in_log(scheduler_, *record, words);
}

}  // namespace allot::server
