// Mails jobs' owners and the administrators. For a new mail, list its event below and word it in mail_texts.cpp.
// The events are the queue, and trying again is the mail system's business.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <string>
#include <utility>

#include "server/core/scheduler.hpp"
#include "server/notifications/event_feed.hpp"
#include "server/notifications/sendmail.hpp"

namespace allot::server {

class MailNotices {
 public:
  static constexpr std::size_t most_per_user_per_hour = 30;

  MailNotices(Scheduler& scheduler, std::filesystem::path program)
      : scheduler_{scheduler},
        program_{std::move(program)},
        feed_{scheduler.store(),
              "mail_notices",
              {EventKind::job_idle, EventKind::job_stopped, EventKind::job_ended, EventKind::guarantee_late,
               EventKind::order_late}} {}

  /// Says whether there is more to do.
  bool tend();

 private:
  struct Sending {
    JobId job{};
    bool is_for_owner = true;
    Sendmail program;
  };

  EventFeed::Taken take(const Event& event);
  /// How many more mails the user may have now.
  std::size_t allowance_of(const std::string& user);
  void report_failure(JobId job, bool is_for_owner, const std::string& why);

  Scheduler& scheduler_;
  std::filesystem::path program_;
  EventFeed feed_;
  std::list<Sending> sending_;
  std::map<std::string, std::deque<Time>> sent_;  ///< In the last hour, by user.
};

}  // namespace allot::server
