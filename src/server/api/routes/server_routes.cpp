#include "engine/plan/pool_plan.hpp"
#include "os/disk.hpp"
#include "server/api/openapi.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"

namespace allot::server {
namespace {

Json plans_view(const Engine& engine) {
  Json plans = Json::array();
  for (const PlanStatus& plan : engine.plans()) {
    plans.push_back(
        {{"pool", plan.pool}, {"followed", plan.followed}, {"made", view(plan.made)}, {"failure", view(plan.failure)}});
  }
  return plans;
}

Answer get_status(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  store::Database& database = scheduler.store().database();
  const os::DiskSpace disk = os::disk_space(database.file());
  return reply({{"version", ALLOT_VERSION},
                {"user", call.rules.own_user},
                {"time", view(scheduler.now())},
                {"clock_skew", view(scheduler.clock().skew())},
                {"disk_free", disk.free},
                {"takes_jobs", !disk.is_nearly_full()},
                {"last_event", store::Events{database}.last_id()},
                {"plans", plans_view(scheduler.engine())},
                {"not_enforced", scheduler.backend().not_enforced()}});
}

Answer get_openapi(const Call& /*call*/) { return reply(openapi_document()); }

}  // namespace

std::vector<Route> server_routes() {
  return {{"GET", "/api/v1/status", Role::read_only, get_status},
          {"GET", "/api/v1/openapi.json", Role::read_only, get_openapi}};
}

}  // namespace allot::server
