#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/auth/permissions.hpp"
#include "server/jobs/job_names.hpp"
#include "server/services/autoscaler.hpp"
#include "server/services/demand_poller.hpp"
#include "server/services/replicas.hpp"

namespace allot::server {
namespace {

double parse_demand(std::string_view text) {
  constexpr double most = 1e15;
  double demand = NAN;
  const char* end = std::from_chars(text.begin(), text.end(), demand).ptr;
  if (end != text.end() || std::isnan(demand) || demand < 0 || demand > most) {
    throw BadInput{fmt::format("{} is not a number from 0 to {:g}", in_quotes(text), most)};
  }
  return demand;
}

Json score_view(const Score& score) {
  return {{"error", score.error}, {"pinball", score.pinball}, {"coverage", score.coverage}};
}

Json accuracy_view(const Accuracy& accuracy) {
  if (accuracy.slots == 0) return {};
  return {{"horizon", view(accuracy.horizon)},
          {"scored", accuracy.slots},
          {"forecast", score_view(accuracy.forecast)},
          {"naive", score_view(accuracy.naive)}};
}

/// Enough for a load balancer to find them.
Json replicas_view(Scheduler& scheduler, const Service& service) {
  Json replicas = Json::array();
  for (const Run* run : scheduler.engine().runs()) {
    if (scheduler.engine().find(run->job)->request.service != service.name) continue;
    const char* state = scheduler.now() < run->start + service.warm_up ? "warming" : "serving";
    const JobRecord record = scheduler.store().job(run->job).value();
    const bool is_a_pod = !record.outside.empty();
    replicas.push_back({{"job", view(run->job)},
                        {"index", is_a_pod ? Json{} : Json(replica_index(scheduler.store().command(record.command)))},
                        {"node", run->parts.front().node},
                        {"state", run->stop ? "stopping" : state}});
  }
  return replicas;
}

Json service_view(Scheduler& scheduler, const ServiceStatus& status) {
  const Service& service = *find_service(scheduler.policy(), status.name);
  const std::string unread = service.prometheus ? DemandPoller::failure_of(scheduler.store(), service.name) : "";
  return {{"name", status.name},
          {"team", status.team},
          {"gpus", view(service.replica.resources.gpus)},
          {"demand", status.demand ? Json(status.demand->demand) : Json{}},
          {"demand_time", status.demand ? view(status.demand->time) : Json{}},
          {"quiet", status.quiet},
          {"forecast", view(status.forecast)},
          {"wanted", status.wanted},
          {"waiting", status.waiting},
          {"warming", status.warming},
          {"serving", status.serving},
          {"crashes", status.crashes},
          {"retry", view(status.retry)},
          {"problem", view(status.refusal.value_or(unread))},
          {"accuracy", accuracy_view(status.accuracy)},
          {"replicas", replicas_view(scheduler, service)}};
}

std::vector<ServiceStatus> statuses(Scheduler& scheduler) {
  return scheduler.autoscaler().scaler().statuses(scheduler.engine(), scheduler.now());
}

Answer get_services(const Call& call) {
  const auto view_of = [&](const ServiceStatus& status) { return service_view(call.scheduler, status); };
  return reply({{"services", list_view(statuses(call.scheduler), view_of)}});
}

const Service& named_service(const Call& call) {
  if (const Service* service = find_service(call.policy(), call.subject)) return *service;
  std::vector<std::string> known;
  for (const Service& other : call.policy().services) known.push_back(other.name);
  throw NotFound{fmt::format("there is no service {}; {}", in_quotes(call.subject),
                             known.empty() ? "the policy has none" : suggest(call.subject, known))};
}

Answer post_demand(const Call& call) {
  const Service& service = named_service(call);
  // Demand takes GPUs that no budget holds back, so not every member may state it.
  if (call.caller.user() != service.replica.user &&
      authority_in(call.caller, call.policy(), service.replica.team) == Authority::user) {
    forbid("only {}, a manager of team {} or an administrator can give the demand of {}", service.replica.user,
           service.replica.team, service.name);
  }
  call.scheduler.observe(call.subject, call.fields.required("demand", parse_demand));
  const std::vector<ServiceStatus> all = statuses(call.scheduler);
  return reply(service_view(call.scheduler, *std::ranges::find(all, call.subject, &ServiceStatus::name)));
}

}  // namespace

std::vector<Route> service_routes() {
  return {{"GET", "/api/v1/services", Role::read_only, get_services},
          {"POST", "/api/v1/services/{name}/demand", Role::member, post_demand, {"demand"}}};
}

}  // namespace allot::server
