#include <utility>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "backends/cluster_manager.hpp"
#include "formats/values.hpp"
#include "server/api/routes.hpp"
#include "server/api/submission_body.hpp"
#include "server/api/views.hpp"
#include "server/auth/permissions.hpp"
#include "server/auth/secrets.hpp"
#include "server/exceptions/request_view.hpp"
#include "server/jobs/job_control.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/loss_words.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

JobRecord one_job(const Call& call) { return find_job(call.scheduler.store(), call.subject); }

/// The job as this caller may see it.
Json shown(const Call& call, const JobRecord& record, const JobCommand& command) {
  if (may_look_inside(call.caller, record.job)) return job_view(call.scheduler, record, command);
  Json job = job_view(call.scheduler, record, {.input = command.input});
  job["command"] = job["directory"] = nullptr;
  for (Json& run : job["runs"]) run["save_problem"] = nullptr;  // It names a folder.
  return job;
}

Json shown(const Call& call, const JobRecord& record) {
  return shown(call, record, call.scheduler.store().command(record.command));
}

/// A page ends early once it has handled this much of commands, so that large ones cannot hold up the server.
http::Response page_of(const Call& call, const std::vector<JobRecord>& records) {
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  std::size_t bytes = 0;
  std::optional<CommandId> read;  // The jobs of an array share one.
  JobCommand command;
  Json jobs = Json::array();
  for (const JobRecord& record : records) {
    if (bytes > most_bytes) return reply({{"jobs", jobs}, {"next_after", jobs.back().at("id")}});
    if (std::exchange(read, record.command) != record.command) {
      command = call.scheduler.store().command(record.command);
      for (const auto& [name, value] : command.environment) bytes += sizeof(std::string) + name.size() + value.size();
    }
    for (const std::string& word : command.arguments) bytes += sizeof(std::string) + word.size();
    bytes += command.directory.size();
    jobs.push_back(shown(call, record, command));
  }
  return call.page("jobs", jobs);
}

Json dry_run_view(Scheduler& scheduler, const Trial& trial) {
  Json json{{"team", trial.job.request.team},
            {"starts_now", trial.engine.run_of(trial.job.id) != nullptr},
            {"stop_cost", cost_of_a_stop(trial.job, nullptr, scheduler.now())}};
  if (const std::optional<Explanation> explanation = trial.engine.explain(trial.job.id, scheduler.now())) {
    json.update(explanation_view(*explanation, phrasing_for(scheduler)));
  }
  return json;
}

std::optional<IdempotencyKey> idempotency_key(const Call& call) {
  const std::string key = call.request.header("Idempotency-Key");
  if (key.empty()) return std::nullopt;
  if (key.size() > max_name_length)
    throw BadInput{fmt::format("an Idempotency-Key is limited to {} bytes", max_name_length)};
  // A script that is run again has much the same environment, but seldom the very same.
  return IdempotencyKey{
      .user = call.caller.user(), .key = key, .digest = digest_of(call.fields.canonical("environment"))};
}

http::Response created(const Call& call, JobId id) {
  http::Response response = reply(shown(call, call.scheduler.store().job(id).value()), http::Status::created);
  response.headers["Location"] = fmt::format("/api/v1/jobs/{}", number(id));
  return response;
}

http::Response repeated(const Call& call, const EarlierSubmission& earlier) {
  if (!earlier.same) {
    throw http::Refused{
        http::Status::unprocessable,
        fmt::format("this idempotency key made job {}, from another request; use a new key", number(earlier.job))};
  }
  http::Response response = created(call, earlier.job);
  response.headers["Idempotent-Replayed"] = "true";
  return response;
}

Answer post_job(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  Store& store = scheduler.store();
  const bool dry_run = call.fields.is_set("dry_run");
  const std::optional<IdempotencyKey> key = dry_run ? std::nullopt : idempotency_key(call);
  if (const auto earlier = key ? store.submission_with(*key) : std::nullopt) return repeated(call, *earlier);

  scheduler.require_say();
  // A container needs no account on the server's machine.
  const Manager* manager = scheduler.backend().manager();
  const bool in_container = manager != nullptr && !manager->knows_users();
  const Submission submission =
      read_submission(call.fields, scheduler, in_container ? call.caller.user() : account_for(call.caller, call.rules));
  if (dry_run) return reply(dry_run_view(scheduler, try_out(scheduler, submission, call.caller)));
  const JobId id = submit(scheduler, submission, call.caller, call.rules);
  if (key) store.put(*key, id);
  call.audit("job.submit", submission.array ? fmt::format("submitted array {}, of {} jobs", number(id),
                                                          submission.array->indexes.size())
                                            : fmt::format("submitted job {}", number(id)));
  return created(call, id);
}

std::vector<JobState> parse_states(std::string_view text) {
  std::vector<JobState> states;
  for (const auto name : absl::StrSplit(std::string{text}, ','))
    states.push_back(parse_named<JobState>({name.data(), name.size()}));
  return states;
}

Answer list_jobs(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  const Fields& query = call.fields;
  JobFilter filter{.states = query.parsed("state", parse_states).value_or(std::vector<JobState>{}),
                   .team = query.text("team").value_or(""),
                   .user = query.is_set("mine") ? call.caller.user() : query.text("user").value_or(""),
                   .name = query.text("name").value_or(""),
                   .since = call.time("since"),
                   .after = JobId{call.after()},
                   .limit = call.limit()};
  if (const auto array = query.integer("array", 1, any_id)) filter.array = JobId{*array};

  // A team that has been removed may still have a history.
  if (!filter.team.empty() && scheduler.policy().find(filter.team) == nullptr &&
      scheduler.store().jobs({.team = filter.team, .limit = 1}).empty()) {
    team_named(scheduler.policy(), filter.team);
  }

  return page_of(call, scheduler.store().jobs(filter));
}

Answer get_job(const Call& call) {
  const JobRecord record = one_job(call);
  if (call.fields.parsed("while", parse_named<JobState>) == record.state && call.may_wait()) return std::nullopt;
  return reply(shown(call, record));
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
  const JobRecord record = decisive_job(call);
  if (!has_ended(record.state) && call.may_wait()) return std::nullopt;
  return reply(shown(call, record));
}

Answer get_why(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  const JobRecord record = one_job(call);
  const Json job = job_view(scheduler, record);
  Json json{{"id", job.at("id")},       {"label", job.at("label")},
            {"state", job.at("state")}, {"exit_code", job.at("exit_code")},
            {"reason", nullptr},        {"text", job.at("message")}};
  if (record.state == JobState::waiting) {
    const std::optional<Explanation> explanation = scheduler.explain(record.job.id);
    if (explanation) json.update(explanation_view(*explanation, phrasing_for(scheduler)));
    if (!why_held(record).empty())
      json["text"] = fmt::format("It waits because {}.", job.at("message").get<std::string>());
  }
  json["runs"] = job.at("runs");
  json["exceptions"] = mentions_of_job(scheduler, record);
  return reply(json);
}

/// Where each now stands.
Json changes_view(const Call& call, const std::vector<JobId>& ids) {
  Json jobs = Json::array();
  for (const JobId id : ids) {
    const JobRecord record = call.scheduler.store().job(id).value();
    jobs.push_back({{"id", view(id)}, {"label", label(record.job)}, {"state", name_of(record.state)}});
  }
  return {{"changed", jobs}};
}

/// `done` is for the audit, with {} for the jobs.
Answer changed(const Call& call, const std::vector<JobId>& ids, std::string_view action, const std::string& done) {
  if (!ids.empty()) call.audit(action, fmt::format(fmt::runtime(done), in_ranges(ids)));
  return reply(changes_view(call, ids));
}

/// The job or array in the path, and those under "also".
JobNames names_in(const Call& call) {
  JobNames names = call.fields.list("also");
  names.push_back(call.subject);
  return names;
}

Answer post_cancel(const Call& call) {
  return changed(call, cancel(call.scheduler, names_in(call), call.caller), "job.cancel", "cancelled {}");
}

Answer post_hold(const Call& call) {
  return changed(call, set_on_hold(call.scheduler, names_in(call), true, call.caller), "job.hold", "put {} on hold");
}

Answer post_release(const Call& call) {
  return changed(call, set_on_hold(call.scheduler, names_in(call), false, call.caller), "job.release", "released {}");
}

Answer post_priority(const Call& call) {
  const int priority = parse_priority(call.fields.required("priority"));
  return changed(call, set_priority(call.scheduler, names_in(call), priority, call.caller), "job.priority",
                 "gave {} priority " + std::to_string(priority));
}

Answer post_drill(const Call& call) {
  const JobRecord record = one_job(call);
  const Consent consent = call.consent();
  const Stakes stakes = drill(call.scheduler, record, call.caller, consent);
  const std::vector<JobId> ids = consent.dry_run ? std::vector<JobId>{} : std::vector{record.job.id};
  if (!consent.dry_run) {
    call.audit("job.drill",
               fmt::format("drilled {}{}", in_ranges(ids), force_in_words(call.scheduler, stakes, consent)));
  }
  Json answer = changes_view(call, ids);
  answer["at_stake"] = stakes_view(call.scheduler, stakes, consent);
  return reply(answer);
}

/// It is neither audited nor an event, since a job may save every few seconds.
Answer post_saved(const Call& call) {
  constexpr Duration clocks_differ_by = std::chrono::minutes{1};
  const Time now = call.scheduler.now();
  const Time time = call.time("time").value_or(now);
  if (time > now + clocks_differ_by) Fields::refuse("time", "it is in the future; report a save once it is complete");
  const std::optional<std::string> ignored =
      report_save(call.scheduler, one_job(call), call.fields.integer("run", 1, any_id), time, call.caller);
  return reply({{"counted", !ignored}, {"message", view(ignored)}});
}

}  // namespace

std::vector<Route> job_routes() {
  using enum Role;
  return {{"POST", "/api/v1/jobs", member, post_job, submission_keys()},
          {"GET",
           "/api/v1/jobs",
           read_only,
           list_jobs,
           {"state", "team", "user", "mine", "name", "array", "since", "after", "limit"}},
          {"GET", "/api/v1/jobs/{id}", read_only, get_job, {"while", "wait"}},
          {"GET", "/api/v1/jobs/{id}/result", read_only, get_result, {"wait"}},
          {"GET", "/api/v1/jobs/{id}/why", read_only, get_why},
          {"POST", "/api/v1/jobs/{id}/cancel", member, post_cancel, {"also"}},
          {"POST", "/api/v1/jobs/{id}/hold", member, post_hold, {"also"}},
          {"POST", "/api/v1/jobs/{id}/release", member, post_release, {"also"}},
          {"POST", "/api/v1/jobs/{id}/priority", member, post_priority, {"priority", "also"}},
          {"POST", "/api/v1/jobs/{id}/drill", member, post_drill, {"dry_run", "force"}},
          {"POST", "/api/v1/jobs/{id}/saved", member, post_saved, {"run", "time"}}};
}

}  // namespace allot::server
