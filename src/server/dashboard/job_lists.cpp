#include <algorithm>
#include <functional>

#include "formats/values.hpp"
#include "server/api/views.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/dashboard/forecast_cache.hpp"
#include "server/jobs/job_names.hpp"
#include "store/dashboard/job_search.hpp"

namespace allot::server {
namespace {

/// Each row of the queue costs the scheduler's thread a search for its reason.
constexpr int most_rows = 200;
constexpr int usual_rows = 50;

std::string parse_search(std::string_view text) {
  if (text.size() > max_name_length) throw BadInput{"it is longer than any name"};
  return std::string{text};
}

/// What is asked of a list: which jobs, and which of those.
struct RowQuery {
  explicit RowQuery(const Fields& query)
      : search{.team = query.text("team").value_or(""),
               .user = query.text("user").value_or(""),
               .text = query.parsed("search", parse_search).value_or("")},
        offset{query.integer("offset", 0, any_id).value_or(0)},
        limit{query.integer("limit", 1, most_rows).value_or(usual_rows)} {}

  JobSearch search;
  std::int64_t offset;
  std::int64_t limit;
};

Json waiting_job(Scheduler& scheduler, const Job& job, const StartForecast& forecast) {
  const Reason reason = scheduler.reason(job.id).value_or(reason::NotReady{"the next decision"});
  const bool is_foreseen = forecast.estimate && !std::holds_alternative<reason::NotReady>(reason);
  return job_in_brief(job, {{"priority", job.request.priority},
                            {"submitted", view(job.submitted)},
                            {"pool", view(forecast.pool)},
                            {"place", forecast.place ? Json(*forecast.place) : Json{}},
                            {"reason", kind_of(reason)},
                            {"message", in_words(reason, phrasing_for(scheduler))},
                            {"estimate", is_foreseen ? estimate_view(forecast.estimate) : Json{}}});
}

Json job_row(const Store& store, JobId id) {
  const JobRecord record = store.job(id).value();
  const std::vector<RunRecord> runs = store.runs_of(id);
  return job_in_brief(record.job, {{"state", name_of(record.state)},
                                   {"on_hold", record.state == JobState::waiting && record.job.on_hold},
                                   {"exit_code", view(record.exit_code)},
                                   {"submitted", view(record.job.submitted)},
                                   {"start", runs.empty() ? Json{} : view(runs.front().run.start)},
                                   {"ended", view(record.ended)},
                                   {"runs", runs.size()}});
}

/// The jobs on one page of the queue, and the sums of all that match.
struct QueuePage {
  std::vector<StartForecast> jobs;
  std::int64_t total = 0;
  Gpus gpus;
};

QueuePage page_of_queue(const Store& store, const QueueForecast& queue, const RowQuery& query,
                        const std::optional<std::string>& pool) {
  // Some of the forecast jobs may have started or ended since.
  const std::vector<JobId> matching = store::search_jobs(store.database(), query.search);
  QueuePage page;
  for (std::size_t i = 0; i < queue.jobs.size(); ++i) {
    const StartForecast& forecast = queue.jobs[i];
    if ((pool && forecast.pool != pool) || !std::ranges::binary_search(matching, forecast.job, std::greater{}))
      continue;
    page.gpus += queue.gpus[i];
    if (page.total++ >= query.offset && std::ssize(page.jobs) < query.limit) page.jobs.push_back(forecast);
  }
  return page;
}

}  // namespace

Json job_in_brief(const Job& job, const Json& more) {
  const JobRequest& request = job.request;
  Json json{{"id", view(job.id)},
            {"label", label(job)},
            {"name", view(request.name)},
            {"team", request.team},
            {"user", request.user},
            {"gpus", view(job.gpus())},
            {"class", name_of(request.job_class)},
            {"tier", request.tier}};
  json.update(more);
  return json;
}

Answer get_queue(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  RowQuery query{call.fields};
  query.search.state = JobState::waiting;
  const std::optional<std::string> pool = call.fields.text("pool");
  std::shared_ptr<const QueueForecast> queue;
  if (!call.request.progress.has_value()) {
    queue = call.forecast_cache.start_forecasts(scheduler, call.request.waited);
    if (!queue) return std::nullopt;
  }
  const std::optional<QueuePage> page =
      call.from_store([=](const Store& store) { return page_of_queue(store, *queue, query, pool); });
  if (!page) return std::nullopt;

  Json jobs = Json::array();
  for (const StartForecast& forecast : page->jobs) {
    const Job* job = scheduler.engine().find(forecast.job);
    if (job != nullptr && scheduler.engine().run_of(job->id) == nullptr)
      jobs.push_back(waiting_job(scheduler, *job, forecast));
  }
  return reply({{"time", view(scheduler.now())}, {"total", page->total}, {"gpus", view(page->gpus)}, {"jobs", jobs}});
}

Answer get_job_rows(const Call& call) {
  RowQuery query{call.fields};
  query.search.state = call.fields.parsed("state", parse_named<JobState>);
  query.search.on_hold = call.fields.parsed("on_hold", parse_bool);
  return call.from_store([query, now = call.scheduler.now()](const Store& store) {
    const std::vector<JobId> ids = store::search_jobs(store.database(), query.search, query.offset, query.limit);
    const Json jobs = list_view(ids, [&](JobId id) { return job_row(store, id); });
    return reply({{"time", view(now)}, {"total", store::count_jobs(store.database(), query.search)}, {"jobs", jobs}});
  });
}

}  // namespace allot::server
