#include "server/notifications/log_notices.hpp"

#include <fmt/core.h>

#include "formats/text.hpp"
#include "server/api/views.hpp"
#include "server/jobs/job_names.hpp"

namespace allot::server {
namespace {

bool has_terminal(const Store& store, const JobRecord& record) {
  return store.command(record.command).input == Input::terminal;
}

}  // namespace

bool LogNotices::tend() {
  return feed_.offer([this](const Event& event) { return take(event); });
}

EventFeed::Taken LogNotices::take(const Event& event) {
  const Store& store = scheduler_.store();
  const std::optional<Run> stopped = run_stopped_by_policy(store, event);
  const auto record = stopped || event.kind == EventKind::job_idle ? store.job(*event.job) : std::nullopt;
  if (!record || (stopped && !has_terminal(store, *record))) return EventFeed::Taken::ignored;
  say_in_log(scheduler_, *record,
             stopped ? fmt::format("job {} is {}", label(record->job), why_stopped(*stopped, phrasing_for(scheduler_)))
                     : event.message);
  return EventFeed::Taken::acted_on;
}

void say_in_log(Scheduler& scheduler, const JobRecord& record, std::string_view words) {
  Backend& backend = scheduler.backend();
  // The attached terminal is raw, so a line feed alone would not go back to the margin.
  const char* line_end = has_terminal(scheduler.store(), record) ? "\r\n" : "\n";
  const std::string last = backend.read_log(record.job.id, -1, 1).bytes;
  const bool is_mid_line = !last.empty() && !last.ends_with('\n');
  backend.append_to_log(record.job.id,
                        fmt::format("{}allot: {}{}", is_mid_line ? line_end : "", printable(words), line_end));
}

std::optional<Run> run_stopped_by_policy(const Store& store, const Event& event) {
  if (event.kind != EventKind::job_stopped) return std::nullopt;
  const int attempt = Json::parse(event.details).at("run");
  for (const auto& [run, exit_code] : store.runs_of(*event.job)) {
    if (run.attempt != attempt) continue;
    // A command that exits just as it is told to stop has finished.
    const bool by_policy = run.outcome != Outcome::cancelled && run.outcome != Outcome::drilled &&
                           run.outcome != Outcome::finished && run.outcome != Outcome::refused;
    if (by_policy) return run;
  }
  return std::nullopt;
}

}  // namespace allot::server
