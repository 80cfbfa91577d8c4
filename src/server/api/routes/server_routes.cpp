// The routes by which the server tells of itself and of its back end.

#include "engine/plan/pool_plan.hpp"
#include "os/disk.hpp"
#include "server/api/openapi.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/external/cluster_sync.hpp"
#include "server/external/observe_mode.hpp"
#include "server/jobs/job_events.hpp"
#include "server/policy/policy_watch.hpp"

namespace allot::server {
namespace {

Json plan_view(const PlanStatus& plan) {
  return {{"pool", plan.pool}, {"followed", plan.followed}, {"made", view(plan.made)}, {"failure", view(plan.failure)}};
}

Answer get_status(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  store::Database& database = scheduler.database();
  const os::DiskSpace disk = os::disk_space(database.file());
  return reply({{"version", ALLOT_VERSION},
                {"user", call.rules.own_user},
                {"time", view(scheduler.now())},
                {"clock_skew", view(scheduler.clock().skew())},
                {"disk_free", disk.free},
                {"takes_jobs", !disk.is_nearly_full()},
                {"policy_file_refused", view(call.policy_watch.complaint())},
                {"last_event", store::Events{database}.last_id()},
                {"plans", list_view(scheduler.engine().plans(), plan_view)},
                {"not_enforced", scheduler.backend().not_enforced()}});
}

Answer get_openapi(const Call& /*call*/) { return reply(openapi_document()); }

Json refusals_view(const ClusterSync& cluster_sync) {
  Json refused = Json::array();
  for (const auto& [id, why] : cluster_sync.refusals()) {
    const OutsideJob* job = cluster_sync.find(id);
    if (job == nullptr) continue;
    refused.push_back({{"outside", id},
                       {"home", view(job->home)},
                       {"user", job->request.user},
                       {"running", job->running.has_value()},
                       {"why", why}});
    if (std::ssize(refused) == page_size) break;
  }
  return refused;
}

Json wishes_view(Scheduler& scheduler, const ObserveMode& observe_mode) {
  const Phrasing phrasing = phrasing_for(scheduler);
  Json wishes = Json::array();
  for (const auto& [job, wish] : observe_mode.wishes()) {
    const std::optional<JobRecord> record = scheduler.store().job(job);
    if (!record) continue;
    wishes.push_back({{"job", view(job)},
                      {"outside", view(record->outside)},
                      {"team", wish.run.team},
                      {"gpus", view(wish.run.gpus())},
                      {"action", wish.run.stop ? "stop" : "start"},
                      {"since", view(wish.since)},
                      {"text", wish_in_words(wish.run, phrasing)}});
    if (std::ssize(wishes) == page_size) break;
  }
  return wishes;
}

Answer get_backend(const Call& call) {
  const ClusterSync* cluster_sync = call.scheduler.cluster_sync();
  const ObserveMode* observe_mode = call.scheduler.observe_mode();
  return reply({{"name", backend_name(call.scheduler.backend())},
                {"observes", observe_mode != nullptr},
                {"trouble", cluster_sync == nullptr ? Json{} : view(cluster_sync->trouble())},
                {"not_enforced", call.scheduler.backend().not_enforced()},
                {"refused", cluster_sync == nullptr ? Json::array() : refusals_view(*cluster_sync)},
                {"would", observe_mode == nullptr ? Json::array() : wishes_view(call.scheduler, *observe_mode)}});
}

}  // namespace

std::vector<Route> server_routes() {
  return {{"GET", "/api/v1/status", Role::read_only, get_status},
          {"GET", "/api/v1/backend", Role::read_only, get_backend},
          {"GET", "/api/v1/openapi.json", Role::read_only, get_openapi}};
}

}  // namespace allot::server
