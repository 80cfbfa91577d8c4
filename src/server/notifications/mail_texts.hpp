// Chooses which events get a mail, and words it.
#pragma once

#include <optional>

#include "server/core/scheduler.hpp"
#include "server/notifications/sendmail.hpp"

namespace allot::server {

/// What the submitter of the event's job is told of it, if anything.
std::optional<Mail> mail_about(const Event& event, const JobRecord& record, Scheduler& scheduler);

/// For an administrator: a guarantee or an order waits for unsaved work.
Mail mail_about_delay(const Event& event, const Job& job, const std::string& to);

}  // namespace allot::server
