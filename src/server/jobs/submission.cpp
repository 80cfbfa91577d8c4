#include "server/jobs/submission.hpp"

#include <set>
#include <utility>

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "os/disk.hpp"
#include "server/auth/permissions.hpp"
#include "server/jobs/job_names.hpp"
#include "server/services/autoscaler.hpp"

namespace allot::server {
namespace {

constexpr int max_array_index = 1'000'000'000;

/// The text before the mark, and the text after it or else `otherwise`.
std::pair<std::string_view, std::string_view> split(std::string_view text, char mark, std::string_view otherwise) {
  const std::size_t at = text.find(mark);
  return {text.substr(0, at), at == std::string_view::npos ? otherwise : text.substr(at + 1)};
}

void add_range(std::string_view text, std::set<int>& indexes) {
  const auto [range, step_text] = split(text, ':', "1");
  const auto [first_text, last_text] = split(range, '-', range);
  const std::int64_t first = parse_integer(first_text, 0, max_array_index);
  const std::int64_t last = parse_integer(last_text, first, max_array_index);
  const std::int64_t step = parse_integer(step_text, 1, max_array_index);
  for (std::int64_t index = first; index <= last; index += step) {
    if (!indexes.insert(static_cast<int>(index)).second) throw BadInput{fmt::format("index {} comes twice", index)};
    if (std::ssize(indexes) > max_array_size)
      throw BadInput{fmt::format("an array is limited to {} jobs", max_array_size)};
  }
}

/// The jobs as they will be stored.
std::vector<Job> admit(Scheduler& scheduler, const Submission& submission, const Caller& caller) {
  JobRequest request = submission.request;
  request.user = caller.user();
  const Policy& policy = scheduler.policy();
  if (request.team.empty()) request.team = default_team(policy, caller);
  require_membership(caller, policy, request.team);
  const Authority authority = authority_in(caller, policy, request.team);
  scheduler.backend().prepare(request, submission.command);
  const JobId first = scheduler.store().next_job_id();
  Job job = admit_job(scheduler.engine(), first, std::move(request), authority, scheduler.now());
  job.on_hold = submission.on_hold;
  if (!submission.array) return {job};

  if (submission.array->indexes.size() * job.request.after.size() > max_dependencies) {
    throw BadInput{
        fmt::format("the array's jobs would have over {} dependencies between them; put one job after the "
                    "earlier ones, and the array after that job",
                    max_dependencies)};
  }
  std::vector<Job> jobs;
  jobs.reserve(submission.array->indexes.size());
  for (const int index : submission.array->indexes) {
    job.id = JobId{number(first) + std::ssize(jobs)};
    job.request.array = {.array = first, .index = index, .max_running = submission.array->max_running};
    jobs.push_back(job);
  }
  return jobs;
}

std::optional<JobRecord> failed_dependency(Scheduler& scheduler, const JobRequest& request) {
  for (const JobId id : request.after) {
    if (scheduler.engine().find(id) != nullptr) continue;
    if (scheduler.store().state_of(id).value() != JobState::finished) return scheduler.store().job(id);
  }
  return std::nullopt;
}

void require_room(Store& store, const std::vector<Job>& jobs, std::int64_t most_waiting) {
  const std::string& user = jobs.front().request.user;
  if (const std::int64_t waiting = store.waiting_jobs_of(user); waiting + std::ssize(jobs) > most_waiting) {
    throw http::Refused{
        http::Status::too_many_requests,
        fmt::format("a user is limited to {} waiting jobs, and {} has {}; wait for some to start, or cancel some",
                    most_waiting, user, waiting)};
  }
  if (const os::DiskSpace disk = os::disk_space(store.database().file()); disk.is_nearly_full()) {
    throw http::Refused{
        http::Status::unavailable,
        fmt::format("the server's disk is nearly full ({} free), so it takes no new jobs; those that it has go on",
                    format_memory(disk.free))};
  }
}

}  // namespace

ArrayShape parse_array(std::string_view text) {
  try {
    const auto [list, cap] = split(text, '%', "");
    std::set<int> indexes;
    const std::vector<std::string> ranges = absl::StrSplit(std::string{list}, ',');
    for (const std::string& range : ranges) add_range(range, indexes);
    ArrayShape shape{.indexes = {indexes.begin(), indexes.end()}};
    if (list != text) shape.max_running = static_cast<int>(parse_integer(cap, 1, max_array_size));
    return shape;
  } catch (const BadInput& mistake) {
    throw BadInput{fmt::format("in {}, {} (arrays look like 0-9, 1,3,5 or 0-90:10, with %2 to run two at a time)",
                               in_quotes(text), mistake.what())};
  }
}

Job admit_job(const Engine& engine, JobId id, JobRequest request, Authority authority, Time now) {
  auto verdict = engine.admit(id, std::move(request), now, authority);
  if (const auto* refusal = std::get_if<Refusal>(&verdict)) throw BadInput{refusal->message};
  return std::get<Job>(std::move(verdict));
}

JobId submit(Scheduler& scheduler, const Submission& submission, const Caller& caller, const AccessRules& rules) {
  const std::vector<Job> jobs = admit(scheduler, submission, caller);
  Store& store = scheduler.store();
  require_room(store, jobs, rules.max_waiting_per_user);
  JobRecord record{.retries = submission.retries, .mail = submission.mail};
  if (submission.account != caller.user()) record.account = submission.account;
  // Not a refusal: a script gets the same result whether the dependency fails just before this or just after.
  if (const std::optional<JobRecord> failed = failed_dependency(scheduler, submission.request)) {
    record.state = JobState::cancelled;
    record.ended = scheduler.now();
    record.message = dependency_message(*failed);
  }
  scheduler.backend().remove_log(jobs.front().id);  // One that a restore has left behind.
  scheduler.submit(jobs, submission.command, std::move(record));
  return jobs.front().id;
}

Trial try_out(Scheduler& scheduler, const Submission& submission, const Caller& caller) {
  const std::vector<Job> jobs = admit(scheduler, submission, caller);
  if (const std::optional<JobRecord> failed = failed_dependency(scheduler, submission.request)) {
    throw BadInput{"it would never start: " + dependency_message(*failed)};
  }
  Trial trial{.job = jobs.front(), .engine = scheduler.engine()};
  for (const Job& job : jobs) enqueue(trial.engine, job);
  scheduler.autoscaler().plan(trial.engine, scheduler.now());
  return trial;
}

}  // namespace allot::server
