#include <algorithm>
#include <vector>

#include "engine/plan/pool_plan.hpp"
#include "server/api/views.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/services/autoscaler.hpp"
#include "store/demand.hpp"

namespace allot::server {
namespace {

constexpr Duration demand_shown = std::chrono::days{2};
constexpr Duration outlook_step = std::chrono::minutes{15};
constexpr int outlook_steps = std::chrono::days{1} / outlook_step;

/// When the job is expected to end if it goes on from `from`.
Time expected_end(Scheduler& scheduler, const Job& job, Time from) {
  if (!job.request.service.empty()) return never;
  Duration ran{};
  Duration counted{};  // Against its time limit.
  for (const RunRecord& record : scheduler.store().runs_of(job.id)) {
    const Duration length = record.run.end.value_or(scheduler.now()) - record.run.start;
    ran += length;
    if (!job.request.limit_per_run || !record.run.end) counted += length;
  }
  const Duration remaining = scheduler.autoscaler().durations().remaining(job.request, ran);
  return from + (job.terms.time_limit ? std::min(remaining, *job.terms.time_limit - counted) : remaining);
}

Json planned_job(Scheduler& scheduler, const Job& job, Time start) {
  return job_in_brief(job, {{"running", scheduler.engine().run_of(job.id) != nullptr},
                            {"start", view(start)},
                            {"end", view(expected_end(scheduler, job, std::max(start, scheduler.now())))},
                            {"deadline", view(job.request.deadline)}});
}

std::int64_t waiting_in(Scheduler& scheduler, const std::string& pool) {
  std::size_t waiting = 0;
  for (const TeamStatus& team : scheduler.engine().teams(scheduler.now())) {
    if (team.pool == pool && team.team.find('/') == std::string::npos) waiting += team.waiting_jobs;
  }
  return static_cast<std::int64_t>(waiting);
}

Json pool_plan_view(Scheduler& scheduler, const PlanStatus& plan) {
  const Engine& engine = scheduler.engine();
  Json jobs = Json::array();
  for (const Run* run : engine.runs()) {
    if (run->pool == plan.pool) jobs.push_back(planned_job(scheduler, *engine.find(run->job), run->start));
  }
  std::int64_t left_out = waiting_in(scheduler, plan.pool);
  for (const auto& [id, start] : plan.starts) {
    if (engine.find(id) == nullptr || engine.run_of(id) != nullptr) continue;
    jobs.push_back(planned_job(scheduler, *engine.find(id), start));
    --left_out;
  }
  const Planning& planning = *std::ranges::find(engine.policy().planned_pools, plan.pool, &Planning::pool);
  return {{"pool", plan.pool},
          {"gpus", view(engine.cluster().gpus_in(plan.pool))},
          {"followed", plan.followed},
          {"made", view(plan.made)},
          {"failure", view(plan.failure)},
          {"step", view(planning.step)},
          {"horizon", view(planning.horizon)},
          {"jobs", jobs},
          {"left_out", std::max<std::int64_t>(left_out, 0)}};
}

Json outlook_view(Scheduler& scheduler, const Outlook& outlook) {
  const Service& service = *std::ranges::find(scheduler.policy().services, outlook.service, &Service::name);
  const std::vector<DemandSample> samples = store::Demand{scheduler.database()}.of(service.name);
  Json past = Json::array();
  for (const auto& [time, demand] : samples) {
    if (time >= scheduler.now() - demand_shown) past.push_back({{"time", view(time)}, {"demand", demand}});
  }
  Json ahead = Json::array();
  for (int step = 0; !samples.empty() && step < outlook_steps; ++step) {
    const Time time = scheduler.now() + step * outlook_step;
    const Prediction demand = scheduler.autoscaler().scaler().predict(service.name, time);
    ahead.push_back({{"time", view(time)},
                     {"expected", demand.expected},
                     {"high", demand.high},
                     {"replicas", outlook.replicas.at(step)}});
  }
  return {{"name", service.name},
          {"team", service.replica.team},
          {"per_replica", service.per_replica},
          {"past", past},
          {"ahead", ahead}};
}

}  // namespace

Answer get_plans(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  Json pools = Json::array();
  for (const PlanStatus& plan : scheduler.engine().plans()) pools.push_back(pool_plan_view(scheduler, plan));
  Json services = Json::array();
  for (const Outlook& outlook :
       scheduler.autoscaler().scaler().outlooks(scheduler.now(), outlook_step, outlook_steps)) {
    services.push_back(outlook_view(scheduler, outlook));
  }
  return reply({{"time", view(scheduler.now())}, {"pools", pools}, {"services", services}});
}

}  // namespace allot::server
