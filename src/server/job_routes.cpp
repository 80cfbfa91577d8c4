#include <algorithm>
#include <limits>

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/job_control.hpp"
#include "server/job_names.hpp"
#include "server/orders.hpp"
#include "server/routes.hpp"
#include "server/submission_body.hpp"
#include "server/views.hpp"

namespace allot::server {
namespace {

constexpr int page_size = 500;

JobRecord one_job(const Call& call) { return find_job(call.scheduler.store(), call.subject); }

Json dry_run_view(Scheduler& scheduler, const Trial& trial) {
  Json json{{"team", trial.job.request.team}, {"starts_now", trial.engine.run_of(trial.job.id) != nullptr}};
  if (const std::optional<Explanation> explanation = trial.engine.explain(trial.job.id, scheduler.now())) {
    json.update(explanation_view(*explanation, phrasing_for(scheduler)));
  }
  return json;
}

Answer post_job(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  const Fields body = Fields::of_body(call.request.body, submission_keys());
  const Submission submission = read_submission(body, scheduler);
  if (body.is_set("dry_run")) return reply(dry_run_view(scheduler, try_out(scheduler, submission, call.caller)));
  const JobId id = submit(scheduler, submission, call.caller);
  http::Response response = reply(job_view(scheduler, scheduler.store().job(id).value()), http::Status::created);
  response.headers["Location"] = fmt::format("/api/v1/jobs/{}", number(id));
  return response;
}

std::vector<JobState> parse_states(std::string_view text) {
  std::vector<JobState> states;
  for (const auto name : absl::StrSplit(std::string{text}, ','))
    states.push_back(parse_named<JobState>({name.data(), name.size()}));
  return states;
}

Answer list_jobs(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  const Fields query = Fields::of_query(call.target.query,
                                        {"state", "team", "user", "mine", "name", "array", "since", "after", "limit"});
  constexpr std::int64_t any_id = std::numeric_limits<std::int32_t>::max() * std::int64_t{1000};
  const auto since = [&](std::string_view text) {
    return parse_time(text, scheduler.engine().policy().zone, scheduler.now());
  };
  const auto limit = static_cast<int>(query.integer("limit", 1, page_size).value_or(page_size));
  JobFilter filter{.states = query.parsed("state", parse_states).value_or(std::vector<JobState>{}),
                   .team = query.text("team").value_or(""),
                   .user = query.is_set("mine") ? call.caller.user : query.text("user").value_or(""),
                   .name = query.text("name").value_or(""),
                   .since = query.parsed("since", since),
                   .after = JobId{query.integer("after", 0, any_id).value_or(0)},
                   .limit = limit};
  if (const auto array = query.integer("array", 1, any_id)) filter.array = JobId{*array};

  // A team that has been removed may still have a history.
  if (!filter.team.empty() && scheduler.engine().policy().find(filter.team) == nullptr &&
      scheduler.store().jobs({.team = filter.team, .limit = 1}).empty()) {
    team_named(scheduler.engine().policy(), filter.team);
  }

  Json jobs = Json::array();
  for (const JobRecord& record : scheduler.store().jobs(filter)) jobs.push_back(job_view(scheduler, record));
  const Json next = std::ssize(jobs) == limit ? jobs.back().at("id") : Json{};
  return reply({{"jobs", jobs}, {"next_after", next}});
}

Answer get_job(const Call& call) {
  const JobRecord record = one_job(call);
  const Fields query = Fields::of_query(call.target.query, {"while", "wait"});
  if (query.parsed("while", parse_named<JobState>) == record.state && may_wait(call)) return std::nullopt;
  return reply(job_view(call.scheduler, record));
}

/// The job that stands for a job or an array: one that has not ended, else one that did not finish, else the first.
JobRecord decisive_job(const Call& call) {
  const Store& store = call.scheduler.store();
  if (std::optional<JobFilter> filter = whole_array(store, call.subject)) {
    filter->limit = 1;
    for (const auto& states : {std::vector{JobState::waiting, JobState::running, JobState::stopping},
                               std::vector{JobState::failed, JobState::cancelled, JobState::stopped}}) {
      filter->states = states;
      if (const std::vector<JobRecord> found = store.jobs(*filter); !found.empty()) return found.front();
    }
  }
  return one_job(call);
}

Answer get_result(const Call& call) {
  Fields::of_query(call.target.query, {"wait"});
  const JobRecord record = decisive_job(call);
  if (!has_ended(record.state) && may_wait(call)) return std::nullopt;
  return reply(job_view(call.scheduler, record));
}

Answer get_why(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  const JobRecord record = one_job(call);
  const Json job = job_view(scheduler, record);
  Json json{{"id", job.at("id")},       {"label", job.at("label")},
            {"state", job.at("state")}, {"exit_code", job.at("exit_code")},
            {"reason", nullptr},        {"text", job.at("message")}};
  if (record.state == JobState::waiting) {
    const std::optional<Explanation> explanation = scheduler.engine().explain(record.job.id, scheduler.now());
    if (explanation) json.update(explanation_view(*explanation, phrasing_for(scheduler)));
  }
  json["runs"] = job.at("runs");
  return reply(json);
}

/// Says which jobs were changed, and where each now stands.
Answer changed(const Call& call, const std::vector<JobId>& ids) {
  Json jobs = Json::array();
  for (const JobId id : ids) {
    const JobRecord record = call.scheduler.store().job(id).value();
    jobs.push_back({{"id", view(id)}, {"label", label(record.job)}, {"state", name_of(record.state)}});
  }
  return reply({{"changed", jobs}});
}

/// The job or array in the path, and those under "also".
JobNames names_in(const Call& call, const Fields& body) {
  JobNames names = body.list("also");
  names.push_back(call.subject);
  return names;
}

JobNames names_in(const Call& call) { return names_in(call, Fields::of_body(call.request.body, {"also"})); }

Answer post_cancel(const Call& call) { return changed(call, cancel(call.scheduler, names_in(call), call.caller)); }
Answer post_hold(const Call& call) { return changed(call, set_on_hold(call.scheduler, names_in(call), true)); }
Answer post_release(const Call& call) { return changed(call, set_on_hold(call.scheduler, names_in(call), false)); }

Answer post_priority(const Call& call) {
  const Fields body = Fields::of_body(call.request.body, {"priority", "also"});
  const int priority = parse_priority(body.required("priority"));
  return changed(call, set_priority(call.scheduler, names_in(call, body), priority, call.caller));
}

Answer post_drill(const Call& call) {
  Fields::of_body(call.request.body, {});
  const JobRecord record = one_job(call);
  drill(call.scheduler, record);
  return changed(call, {record.job.id});
}

}  // namespace

std::vector<Route> job_routes() {
  return {{"POST", "/api/v1/jobs", post_job},
          {"GET", "/api/v1/jobs", list_jobs},
          {"GET", "/api/v1/jobs/{id}", get_job},
          {"GET", "/api/v1/jobs/{id}/result", get_result},
          {"GET", "/api/v1/jobs/{id}/why", get_why},
          {"POST", "/api/v1/jobs/{id}/cancel", post_cancel},
          {"POST", "/api/v1/jobs/{id}/hold", post_hold},
          {"POST", "/api/v1/jobs/{id}/release", post_release},
          {"POST", "/api/v1/jobs/{id}/priority", post_priority},
          {"POST", "/api/v1/jobs/{id}/drill", post_drill}};
}

}  // namespace allot::server
