#include "server/jobs/job_events.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/api/views.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/loss_words.hpp"

namespace allot::server {
namespace {

/// `happened` goes on from "job 12 ".
Event about(const Job& job, EventKind kind, const std::string& happened, const Json& more) {
  Json details{{"label", label(job)}, {"name", view(job.request.name)}, {"gpus", view(job.gpus())}};
  details.update(more);
  return {.kind = kind,
          .job = job.id,
          .team = job.request.team,
          .user = job.request.user,
          .message = fmt::format("job {} {}", label(job), happened),
          .details = json_text(details)};
}

}  // namespace

Event submitted_event(const Job& first, std::size_t count) {
  const std::string others = count > 1 ? fmt::format(", with {} more of its array", count - 1) : "";
  return about(first, EventKind::job_submitted, fmt::format("is submitted to {}{}", first.request.team, others),
               {{"jobs", count}});
}

Event started_event(const Job& job, const Run& run) {
  return about(job, EventKind::job_started,
               fmt::format("of {} starts run {} (GPUs: {})", run.team, run.attempt, to_string(run.gpus())),
               {{"run", run.attempt}});
}

Event stopped_event(const Job& job, const Run& run) {
  return about(job, EventKind::job_stopped, fmt::format("is told to stop: {}", name_of(run.outcome)),
               {{"run", run.attempt},
                {"outcome", name_of(run.outcome)},
                {"for", run.gave_way ? view(run.gave_way->to) : Json{}}});
}

Event idle_event(const Job& job, const Run& run, Time ends, Time now) {
  const Duration left = std::chrono::round<std::chrono::seconds>(std::max(ends - now, Duration{}));
  return about(job, EventKind::job_idle,
               fmt::format("has idle GPUs, and is ended in {} unless it uses them", roughly(left)),
               {{"run", run.attempt}, {"ends", view(ends)}});
}

Event run_ended_event(const JobRecord& record, const Run& run, std::optional<int> exit_code) {
  return about(record.job, has_ended(record.state) ? EventKind::job_ended : EventKind::job_requeued,
               fmt::format("ends run {} with exit code {}: {}", run.attempt,
                           exit_code ? std::to_string(*exit_code) : "unknown", name_of(record.state)),
               {{"run", run.attempt},
                {"outcome", name_of(run.outcome)},
                {"state", name_of(record.state)},
                {"exit_code", view(exit_code)},
                {"lost", view(run.lost)}});
}

Event late_guarantee_event(const Job& job, const LateGuarantee& late, const Phrasing& phrasing) {
  Json ids = Json::array();
  std::vector<std::string> labels;
  for (const JobId holder : late.holders) {
    ids.push_back(view(holder));
    labels.push_back("job " + phrasing.job_name(holder));
  }
  return about(job, EventKind::guarantee_late,
               fmt::format("is within the guarantee of {}, and has waited {} for the unsaved work of {}",
                           job.request.team, work_in_words(phrasing.now - late.since), fmt::join(labels, ", ")),
               {{"since", view(late.since)}, {"holders", ids}});
}

Event late_order_event(const Job& job, const WorkAtStake& stake, Time now) {
  const char* order = "a drain or maintenance";
  if (stake.cause == Outcome::reserved) order = "a reservation";
  if (stake.cause == Outcome::limit) order = "a limit";
  return about(job, EventKind::order_late,
               fmt::format("has delayed {} for {}, since a stop would cost it {} of work", order,
                           work_in_words(now - stake.due), work_in_words(stake.loss)),
               {{"cause", name_of(stake.cause)}, {"since", view(stake.due)}, {"unsaved", view(stake.loss)}});
}

std::string wish_in_words(const Run& run, const Phrasing& phrasing) {
  if (run.stop) return fmt::format("stop it now ({})", why_stopped(run, phrasing));
  std::vector<std::string> nodes;
  nodes.reserve(run.parts.size());
  for (const Part& part : run.parts) nodes.push_back(part.node);
  return fmt::format("start it now, on {}", fmt::join(nodes, ", "));
}

Event wish_event(const Job& job, const Run& run, const Phrasing& phrasing) {
  return about(job, run.stop ? EventKind::would_stop : EventKind::would_start,
               fmt::format("{}, and allot would {}", run.stop ? "runs" : "waits", wish_in_words(run, phrasing)),
               {{"outcome", run.stop ? Json(name_of(run.outcome)) : Json{}},
                {"for", run.gave_way ? view(run.gave_way->to) : Json{}}});
}

Event withdrawn_event(const JobRecord& record) {
  return about(record.job, EventKind::job_ended, "is cancelled: " + record.message,
               {{"run", nullptr},
                {"outcome", nullptr},
                {"state", name_of(record.state)},
                {"exit_code", nullptr},
                {"lost", nullptr}});
}

}  // namespace allot::server
