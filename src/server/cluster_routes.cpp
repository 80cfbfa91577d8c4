#include <algorithm>

#include "formats/values.hpp"
#include "server/orders.hpp"
#include "server/routes.hpp"
#include "server/views.hpp"

namespace allot::server {
namespace {

Answer get_teams(const Call& call) {
  Json teams = Json::array();
  for (const TeamStatus& status : call.scheduler.engine().teams(call.scheduler.now()))
    teams.push_back(team_view(status));
  return reply({{"window", view(call.scheduler.engine().policy().window)}, {"teams", teams}});
}

Answer post_top_up(const Call& call) {
  const Fields body = Fields::of_body(call.request.body, {"team", "gpu_hours"});
  const std::string team = body.required("team");
  top_up(call.scheduler, team, parse_gpu_hours(body.required("gpu_hours")));
  const std::vector<TeamStatus> teams = call.scheduler.engine().teams(call.scheduler.now());
  const auto status = std::ranges::find(teams, team, &TeamStatus::team);
  ensure(status != teams.end(), "every team has a status");
  return reply(team_view(*status));
}

Answer get_nodes(const Call& call) {
  Json nodes = Json::array();
  for (const NodeStatus& status : call.scheduler.engine().nodes(call.scheduler.now())) {
    nodes.push_back(node_view(call.scheduler, status));
  }
  return reply({{"nodes", nodes}});
}

Json named_node(const Call& call) { return node_view(call.scheduler, node_status(call.scheduler, call.subject)); }

Answer post_drain(const Call& call) {
  Fields::of_body(call.request.body, {});
  drain(call.scheduler, call.subject);
  return reply(named_node(call));
}

Answer post_resume(const Call& call) {
  const Fields body = Fields::of_body(call.request.body, {"cancel_maintenance"});
  resume(call.scheduler, call.subject, body.is_set("cancel_maintenance"));
  return reply(named_node(call));
}

Schedule read_schedule(const Fields& body, Scheduler& scheduler) {
  const auto time = [&](std::string_view text) {
    return parse_time(text, scheduler.engine().policy().zone, scheduler.now());
  };
  return {.from = body.parsed("from", time),
          .until = body.parsed("until", time),
          .length = body.parsed("for", parse_duration)};
}

Answer post_maintenance(const Call& call) {
  const Fields body = Fields::of_body(call.request.body, {"from", "until", "for"});
  const Outage outage = plan_maintenance(call.scheduler, call.subject, read_schedule(body, call.scheduler));
  Json node = named_node(call);
  node["maintenance"] = {{"from", view(outage.from)}, {"until", view(outage.until)}};
  return reply(node);
}

Answer get_reservations(const Call& call) {
  Json reservations = Json::array();
  for (const Reservation& reservation : call.scheduler.engine().policy().reservations) {
    if (reservation.when.until > call.scheduler.now())
      reservations.push_back(reservation_view(call.scheduler, reservation));
  }
  return reply({{"reservations", reservations}});
}

Answer post_reservation(const Call& call) {
  const Fields body = Fields::of_body(
      call.request.body, {"name", "team", "nodes", "gpus", "pool", "from", "until", "for", "days", "hours", "lend"});
  Reservation reservation{.name = parse_name(body.required("name")),
                          .team = body.required("team"),
                          .nodes = body.list("nodes"),
                          .gpus = body.parsed("gpus", parse_gpus),
                          .pool = body.text("pool").value_or(""),
                          .lend = body.parsed("lend", parse_bool).value_or(true)};
  if (reservation.nodes.empty() == (reservation.gpus.value_or(Gpus{}) == Gpus{})) {
    throw BadInput{"give either --nodes, or --gpus for allot to choose whole nodes"};
  }
  if (const auto days = body.parsed("days", parse_days)) reservation.when.days = *days;
  if (const auto hours = body.parsed("hours", parse_hours)) {
    reservation.when.opens = hours->opens;
    reservation.when.closes = hours->closes;
  }
  reservation = reserve(call.scheduler, reservation, read_schedule(body, call.scheduler));
  return reply(reservation_view(call.scheduler, reservation), http::Status::created);
}

Answer delete_reservation(const Call& call) {
  Fields::of_body(call.request.body, {});
  remove_reservation(call.scheduler, call.subject);
  return reply({{"removed", call.subject}});
}

}  // namespace

std::vector<Route> cluster_routes() {
  return {{"GET", "/api/v1/teams", get_teams},
          {"POST", "/api/v1/top-ups", post_top_up},
          {"GET", "/api/v1/nodes", get_nodes},
          {"POST", "/api/v1/nodes/{name}/drain", post_drain},
          {"POST", "/api/v1/nodes/{name}/resume", post_resume},
          {"POST", "/api/v1/nodes/{name}/maintenance", post_maintenance},
          {"GET", "/api/v1/reservations", get_reservations},
          {"POST", "/api/v1/reservations", post_reservation},
          {"DELETE", "/api/v1/reservations/{name}", delete_reservation}};
}

}  // namespace allot::server
