#include <any>
#include <chrono>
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
#include "server/core/full_decision.hpp"
#include "server/exceptions/request_view.hpp"
#include "server/jobs/job_control.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/loss_words.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

JobRecord one_job(const Call& call) { return find_job(call.scheduler, call.subject); }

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

/// What a search of the jobs has found.
struct FoundJobs {
  std::vector<JobId> ids;
  bool may_be_more = false;
  std::optional<std::int64_t> ended_earlier;
  bool team_has_none = false;  ///< Whatever else is asked for.
};

/// A page ends early once it has handled much of commands or taken long, so that it cannot hold up the server.
http::Response page_of_jobs(const Call& call, const FoundJobs& found, const std::vector<JobState>& states) {
  constexpr std::size_t most_bytes = std::size_t{8} << 20;
  constexpr std::size_t fewest_in_haste = 50;
  const auto enough = std::chrono::steady_clock::now() + std::chrono::milliseconds{15};
  const Store& store = call.scheduler.store();
  std::size_t bytes = 0;
  std::optional<CommandId> read;  // The jobs of an array share one.
  JobCommand command;
  Json page{{"jobs", Json::array()}, {"next_after", nullptr}};
  for (const JobId id : found.ids) {
    if (bytes > most_bytes || (page["jobs"].size() >= fewest_in_haste && std::chrono::steady_clock::now() > enough))
      break;
    page["next_after"] = id == found.ids.back() && !found.may_be_more ? Json{} : view(id);
    // It may have moved on since the search.
    const std::optional<JobRecord> record = store.job(id);
    if (!record || (!states.empty() && std::ranges::count(states, record->state) == 0)) continue;
    if (std::exchange(read, record->command) != record->command) {
      command = store.command(record->command);
      for (const auto& [name, value] : command.environment) bytes += sizeof(std::string) + name.size() + value.size();
    }
    for (const std::string& word : command.arguments) bytes += sizeof(std::string) + word.size();
    bytes += command.directory.size();
    page["jobs"].push_back(shown(call, *record, command));
  }
  if (found.ended_earlier) page["ended_earlier"] = *found.ended_earlier;
  return reply(page);
}

Submission submission_in(const Call& call) {
  call.scheduler.require_say();
  // A container needs no account on the server's machine.
  const Manager* manager = call.scheduler.backend().manager();
  const bool in_container = manager != nullptr && !manager->knows_users();
  return read_submission(call.fields, call.scheduler,
                         in_container ? call.caller.user() : account_for(call.caller, call.rules));
}

Answer dry_run(const Call& call) {
  const Time now = call.scheduler.now();
  const auto outcome = call.forecasters.result(call.request, [&] {
    return [trial = try_out(call.scheduler, submission_in(call), call.caller), now]() mutable {
      decide_fully(trial.engine, now);
      const JobId id = trial.job.id;
      return std::tuple{trial.job, trial.engine.run_of(id) != nullptr, trial.engine.explain(id, now)};
    };
  });
  if (!outcome) return std::nullopt;
  const auto& [job, starts_now, explanation] = *outcome;
  Json json{{"team", job.request.team}, {"starts_now", starts_now}, {"stop_cost", cost_of_a_stop(job, nullptr, now)}};
  if (explanation) json.update(explanation_view(*explanation, phrasing_for(call.scheduler)));
  return reply(json);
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
  if (scheduler.has_backlog()) return std::nullopt;
  if (const auto* submitted = std::any_cast<JobId>(&call.request.progress)) return created(call, *submitted);
  if (call.fields.is_set("dry_run")) return dry_run(call);
  const std::optional<IdempotencyKey> key = idempotency_key(call);
  if (const auto earlier = key ? store.submission_with(*key) : std::nullopt) return repeated(call, *earlier);

  const Submission submission = submission_in(call);
  const JobId id = submit(scheduler, submission, call.caller, call.rules);
  if (key) store.put(*key, id);
  call.audit("job.submit", submission.array ? fmt::format("submitted array {}, of {} jobs", number(id),
                                                          submission.array->indexes.size())
                                            : fmt::format("submitted job {}", number(id)));
  call.request.progress = id;
  return scheduler.has_backlog() ? std::nullopt : Answer{created(call, id)};
}

std::vector<JobState> parse_states(std::string_view text) {
  std::vector<JobState> states;
  for (const auto name : absl::StrSplit(std::string{text}, ','))
    states.push_back(parse_named<JobState>({name.data(), name.size()}));
  return states;
}

Answer list_jobs(const Call& call) {
  constexpr int most_in_a_page = 250;  // Each takes the scheduler's thread a tenth of a millisecond.
  Scheduler& scheduler = call.scheduler;
  const Fields& query = call.fields;
  JobFilter filter{.states = query.parsed("state", parse_states).value_or(std::vector<JobState>{}),
                   .team = query.text("team").value_or(""),
                   .user = query.is_set("mine") ? call.caller.user() : query.text("user").value_or(""),
                   .name = query.text("name").value_or(""),
                   .since = call.time("since"),
                   .after = JobId{call.after()},
                   .limit = std::min(call.limit(), most_in_a_page)};
  if (const auto array = query.integer("array", 1, any_id)) filter.array = JobId{*array};

  if (const auto count = query.integer("last_ended", 0, page_size)) filter.last_ended = static_cast<int>(*count);
  const bool team_is_unknown = !filter.team.empty() && scheduler.policy().find(filter.team) == nullptr;
  const std::optional<FoundJobs> found = call.from_store([filter, team_is_unknown](const Store& store) {
    FoundJobs jobs{.ids = store.job_ids(filter)};
    jobs.may_be_more = std::ssize(jobs.ids) == filter.limit;
    if (filter.last_ended && filter.after == JobId{})
      jobs.ended_earlier = std::max<std::int64_t>(store.count_ended(filter) - *filter.last_ended, 0);
    jobs.team_has_none = team_is_unknown && store.job_ids({.team = filter.team, .limit = 1}).empty();
    return jobs;
  });
  if (!found) return std::nullopt;
  // A team that has been removed may still have a history.
  if (found->team_has_none) team_named(scheduler.policy(), filter.team);
  Answer page;
  scheduler.database().read_together([&] { page = page_of_jobs(call, *found, filter.states); });
  return page;
}

Answer get_job(const Call& call) {
  const JobRecord record = one_job(call);
  if (call.fields.parsed("while", parse_named<JobState>) == record.state && call.may_wait()) return std::nullopt;
  return reply(shown(call, record));
}

/// The job that stands for a job or an array: one that has not ended, else one that did not finish, else the first.
JobRecord decisive_job(const Call& call) {
  const Store& store = call.scheduler.store();
  NamedSet named = find_jobs(call.scheduler, call.subject);
  for (const auto& states : {std::vector{JobState::waiting, JobState::running, JobState::stopping},
                             std::vector{JobState::failed, JobState::cancelled, JobState::stopped}}) {
    for (const JobId task : named.tasks) {
      if (std::ranges::count(states, store.state_of(task).value()) > 0) return store.job(task).value();
    }
    if (!named.array) continue;
    named.array->limit = 1;
    named.array->states = states;
    if (const std::vector<JobRecord> found = store.jobs(*named.array); !found.empty()) return found.front();
  }
  return std::move(named.first);
}

Answer get_result(const Call& call) {
  const JobRecord record = decisive_job(call);
  if (!has_ended(record.state) && call.may_wait()) return std::nullopt;
  return reply(shown(call, record));
}

/// With up to this many jobs, an estimate takes a moment.
constexpr std::size_t short_queue = 2000;

/// It has no value until the explanation is worked out.
std::optional<std::optional<Explanation>> explanation_of(const Call& call, JobId job) {
  Scheduler& scheduler = call.scheduler;
  if (std::optional<Reason> reason = scheduler.reason_outside_the_engine(job))
    return std::optional{Explanation{.reason = std::move(*reason)}};
  return call.forecasters.result(call.request, [&] {
    return [copy = scheduler.deciding_engine(), job, now = scheduler.now()] { return copy.explain(job, now); };
  });
}

Answer get_why(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  const JobRecord record = one_job(call);
  const bool waits = record.state == JobState::waiting;
  const bool is_brief = call.fields.is_set("quick") && scheduler.engine().job_count() > short_queue;
  std::optional<Explanation> explanation;
  if (waits && !is_brief) {
    auto worked_out = explanation_of(call, record.job.id);
    if (!worked_out) return std::nullopt;
    explanation = std::move(*worked_out);
  }

  const Json job = job_view(scheduler, record);
  Json json{{"id", job.at("id")},       {"label", job.at("label")},
            {"state", job.at("state")}, {"exit_code", job.at("exit_code")},
            {"reason", nullptr},        {"text", job.at("message")}};
  if (explanation) json.update(explanation_view(*explanation, phrasing_for(scheduler)));
  if (waits && is_brief) json["reason"] = job.at("reason");
  if (waits && (is_brief || !why_held(record).empty()) && job.at("message").is_string())
    json["text"] = fmt::format("It waits because {}.", job.at("message").get<std::string>());
  json["outside"] = job.at("outside");
  json["runs"] = job.at("runs");
  json["exceptions"] = mentions_of_job(scheduler, record);
  return reply(json);
}

/// Where each now stands. The engine knows that, but for those that have ended: they are in `ended_as`, if it is known.
Json changes_view(Scheduler& scheduler, const ChangedJobs& changed, std::optional<JobState> ended_as = std::nullopt) {
  const Engine& engine = scheduler.engine();
  const auto state_of = [&](JobId id) {
    if (engine.find(id) == nullptr) return ended_as ? *ended_as : scheduler.store().state_of(id).value();
    const Run* run = engine.run_of(id);
    if (run == nullptr) return JobState::waiting;
    return run->stop ? JobState::stopping : JobState::running;
  };
  Json jobs = Json::array();
  for (const auto& [id, name] : changed) {
    jobs.push_back({{"id", view(id)}, {"label", name}, {"state", name_of(state_of(id))}});
    if (scheduler.cluster_sync() != nullptr) jobs.back()["outside"] = view(scheduler.store().job(id).value().outside);
  }
  return {{"changed", std::move(jobs)}};
}

/// Makes the change once, and answers when all its jobs have it. `done` is for the audit, with {} for the jobs.
Answer change_jobs(const Call& call, std::string_view action, const std::string& done,
                   const std::function<ChangedJobs()>& change, std::optional<JobState> ended_as = std::nullopt) {
  std::any& progress = call.request.progress;
  if (call.scheduler.has_backlog()) return std::nullopt;
  if (!progress.has_value()) {
    ChangedJobs jobs = change();
    if (!jobs.empty()) call.audit(action, fmt::format(fmt::runtime(done), in_ranges(ids_of(jobs))));
    progress = std::move(jobs);
  }
  if (call.scheduler.has_backlog()) return std::nullopt;
  return reply(changes_view(call.scheduler, std::any_cast<const ChangedJobs&>(progress), ended_as));
}

/// The job or array in the path, and those under "also".
JobNames names_in(const Call& call) {
  JobNames names = call.fields.list("also");
  names.push_back(call.subject);
  return names;
}

Answer post_cancel(const Call& call) {
  const auto change = [&] { return cancel(call.scheduler, names_in(call), call.caller); };
  return change_jobs(call, "job.cancel", "cancelled {}", change, JobState::cancelled);
}

Answer post_hold(const Call& call) {
  const auto change = [&] { return set_on_hold(call.scheduler, names_in(call), true, call.caller); };
  return change_jobs(call, "job.hold", "put {} on hold", change);
}

Answer post_release(const Call& call) {
  const auto change = [&] { return set_on_hold(call.scheduler, names_in(call), false, call.caller); };
  return change_jobs(call, "job.release", "released {}", change);
}

Answer post_priority(const Call& call) {
  const int priority = parse_priority(call.fields.required("priority"));
  const auto change = [&] { return set_priority(call.scheduler, names_in(call), priority, call.caller); };
  return change_jobs(call, "job.priority", "gave {} priority " + std::to_string(priority), change);
}

Answer post_drill(const Call& call) {
  const JobRecord record = one_job(call);
  const Consent consent = call.consent();
  const Stakes stakes = drill(call.scheduler, record, call.caller, consent);
  const ChangedJobs jobs = consent.dry_run ? ChangedJobs{} : ChangedJobs{{record.job.id, label(record.job)}};
  if (!consent.dry_run) {
    call.audit("job.drill",
               fmt::format("drilled {}{}", in_ranges(ids_of(jobs)), force_in_words(call.scheduler, stakes, consent)));
  }
  Json answer = changes_view(call.scheduler, jobs);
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
           {"state", "team", "user", "mine", "name", "array", "since", "last_ended", "after", "limit"}},
          {"GET", "/api/v1/jobs/{id}", read_only, get_job, {"while", "wait"}},
          {"GET", "/api/v1/jobs/{id}/result", read_only, get_result, {"wait"}},
          {"GET", "/api/v1/jobs/{id}/why", read_only, get_why, {"quick"}},
          {"POST", "/api/v1/jobs/{id}/cancel", member, post_cancel, {"also"}},
          {"POST", "/api/v1/jobs/{id}/hold", member, post_hold, {"also"}},
          {"POST", "/api/v1/jobs/{id}/release", member, post_release, {"also"}},
          {"POST", "/api/v1/jobs/{id}/priority", member, post_priority, {"priority", "also"}},
          {"POST", "/api/v1/jobs/{id}/drill", member, post_drill, {"dry_run", "force"}},
          {"POST", "/api/v1/jobs/{id}/saved", member, post_saved, {"run", "time"}}};
}

}  // namespace allot::server
