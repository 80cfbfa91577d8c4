#include "server/api/views.hpp"
#include "server/auth/login.hpp"
#include "server/dashboard/dashboard.hpp"
#include "server/dashboard/forecast_cache.hpp"

namespace allot::server {
namespace {

Answer get_changes(const Call& call) {
  const std::int64_t version = version_of(call.scheduler.store());
  if (call.fields.has("after") && call.after() == version && call.may_wait()) return std::nullopt;
  return reply({{"version", version}, {"time", view(call.scheduler.now())}});
}

}  // namespace

std::vector<Route> dashboard_routes() {
  using enum Role;
  return {{"POST", "/api/v1/session", read_only, post_session},
          {"DELETE", "/api/v1/session", read_only, delete_session},
          {"POST", "/api/v1/login-links", read_only, post_login_link},
          {"GET", "/api/v1/changes", read_only, get_changes, {"after", "wait"}},
          {"GET", "/api/v1/cluster", read_only, get_cluster_map},
          {"GET", "/api/v1/line", read_only, get_queue, {"team", "user", "search", "pool", "offset", "limit"}},
          {"GET",
           "/api/v1/job-rows",
           read_only,
           get_job_rows,
           {"state", "on_hold", "team", "user", "search", "offset", "limit"}},
          {"GET", "/api/v1/policy/words", read_only, get_policy_words},
          {"GET", "/api/v1/plans", read_only, get_plans}};
}

}  // namespace allot::server
