// The routes for teams, nodes, GPUs and reservations.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/auth/permissions.hpp"
#include "server/exceptions/request_view.hpp"
#include "server/jobs/job_names.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

Answer get_teams(const Call& call) {
  Json teams = Json::array();
  const std::vector<ExceptionRequest> requests = store::ExceptionRequests{call.scheduler.database()}.open();
  for (const TeamStatus& status : call.scheduler.engine().teams(call.scheduler.now())) {
    teams.emplace_back(team_view(status))["exceptions"] = mentions_of_team(call.scheduler, requests, status);
  }
  return reply({{"window", view(call.policy().window)}, {"teams", teams}});
}

Answer post_top_up(const Call& call) {
  const std::string team = team_named(call.policy(), call.fields.required("team")).path;
  require_say_over_budget(call.caller, call.policy(), team);
  const GpuTime amount = parse_gpu_hours(call.fields.required("gpu_hours"));
  top_up(call.scheduler, team, amount);
  call.audit("budget.top-up", fmt::format("added {} GPU-hours to the budget of {}", in_hours(amount), team));
  const std::vector<TeamStatus> teams = call.scheduler.engine().teams(call.scheduler.now());
  const auto status = std::ranges::find(teams, team, &TeamStatus::team);
  ensure(status != teams.end(), "every team has a status");
  return reply(team_view(*status));
}

Answer get_nodes(const Call& call) {
  return call.readers.result(call.request, [&] {
    return [nodes = call.scheduler.engine().nodes(call.scheduler.now()), view_of = NodeViews{call.scheduler}] {
      return reply({{"nodes", list_view(nodes, view_of)}});
    };
  });
}

Answer reply_with_node(const Call& call, const std::string& node) {
  return reply(NodeViews{call.scheduler}(node_status(call.scheduler, node)));
}

Json closure_view(const Call& call, const Closure& closure, const Consent& consent) {
  Json node = NodeViews{call.scheduler}(closure.node);
  node["at_stake"] = stakes_view(call.scheduler, closure.stakes, consent);
  return node;
}

void audit_order(const Call& call, std::string_view action, const std::string& done, const Stakes& stakes,
                 const Consent& consent) {
  if (!consent.dry_run) call.audit(action, done + force_in_words(call.scheduler, stakes, consent));
}

Answer post_drain(const Call& call) {
  const Consent consent = call.consent();
  const Closure closure = drain(call.scheduler, call.subject, consent);
  audit_order(call, "node.drain", "drained " + call.subject, closure.stakes, consent);
  return reply(closure_view(call, closure, consent));
}

Answer post_resume(const Call& call) {
  const bool planned_too = call.fields.is_set("cancel_maintenance");
  resume(call.scheduler, call.subject, planned_too);
  call.audit("node.resume",
             fmt::format("resumed {}{}", call.subject, planned_too ? ", and cancelled its maintenance" : ""));
  return reply_with_node(call, call.subject);
}

Answer post_maintenance(const Call& call) {
  const Consent consent = call.consent();
  const Closure closure = plan_maintenance(call.scheduler, call.subject, call.schedule(), consent);
  const Outage& outage = closure.outage;
  audit_order(call, "node.maintenance",
              fmt::format("planned maintenance of {} {}", call.subject,
                          format_window({.from = outage.from, .until = outage.until}, call.policy().zone)),
              closure.stakes, consent);
  Json node = closure_view(call, closure, consent);
  node["maintenance"] = {{"from", view(outage.from)}, {"until", view(outage.until)}};
  return reply(node);
}

GpuStatus named_gpu(const Call& call) {
  const std::vector<GpuStatus> gpus = call.scheduler.backend().gpus();
  const auto found = std::ranges::find(gpus, call.subject, &GpuStatus::id);
  if (found == gpus.end()) {
    throw NotFound{fmt::format("there is no GPU {}; 'allot nodes' lists them", in_quotes(call.subject))};
  }
  return *found;
}

Answer post_gpu_resume(const Call& call) {
  const GpuStatus gpu = named_gpu(call);
  if (gpu.state == GpuState::foreign) {
    throw BadInput{fmt::format("GPU {} has not failed: it is {}, and comes back when that ends", gpu.id, gpu.cause)};
  }
  if (gpu.state == GpuState::failed) {
    call.audit("gpu.resume", fmt::format("put back GPU {} of {}, after {}", gpu.id, gpu.node, gpu.cause));
    call.scheduler.backend().put_back(gpu.id);
  }
  return reply_with_node(call, gpu.node);
}

Answer get_reservations(const Call& call) {
  Json reservations = Json::array();
  for (const Reservation& reservation : call.policy().reservations) {
    if (reservation.when.until > call.scheduler.now())
      reservations.push_back(reservation_view(call.scheduler, reservation));
  }
  return reply({{"reservations", reservations}});
}

Answer post_reservation(const Call& call) {
  const Fields& body = call.fields;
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
  const Consent consent = call.consent();
  const auto [made, stakes, uncovered] = reserve(call.scheduler, reservation, call.schedule(), consent);
  audit_order(call, "reservation.add",
              fmt::format("reserved {} for {} as {}, {}{}{}", fmt::join(made.nodes, ", "), made.team, made.name,
                          format_window(made.when, call.policy().zone), uncovered.empty() ? "" : ", although ",
                          fmt::join(uncovered, "; ")),
              stakes, consent);
  Json answer = reservation_view(call.scheduler, made);
  answer["at_stake"] = stakes_view(call.scheduler, stakes, consent);
  answer["uncovered"] = uncovered;
  return reply(answer, consent.dry_run ? http::Status::ok : http::Status::created);
}

Answer delete_reservation(const Call& call) {
  remove_reservation(call.scheduler, call.subject);
  call.audit("reservation.remove", "removed the reservation " + call.subject);
  return reply({{"removed", call.subject}});
}

}  // namespace

std::vector<Route> cluster_routes() {
  using enum Role;
  return {
      {"GET", "/api/v1/teams", read_only, get_teams},
      {"POST", "/api/v1/top-ups", member, post_top_up, {"team", "gpu_hours"}},
      {"GET", "/api/v1/nodes", read_only, get_nodes},
      {"POST", "/api/v1/nodes/{name}/drain", administrator, post_drain, {"dry_run", "force"}},
      {"POST", "/api/v1/nodes/{name}/resume", administrator, post_resume, {"cancel_maintenance"}},
      {"POST",
       "/api/v1/nodes/{name}/maintenance",
       administrator,
       post_maintenance,
       {"from", "until", "for", "dry_run", "force"}},
      {"POST", "/api/v1/gpus/{id}/resume", administrator, post_gpu_resume},
      {"GET", "/api/v1/reservations", read_only, get_reservations},
      {"POST",
       "/api/v1/reservations",
       administrator,
       post_reservation,
       {"name", "team", "nodes", "gpus", "pool", "from", "until", "for", "days", "hours", "lend", "dry_run", "force"}},
      {"DELETE", "/api/v1/reservations/{name}", administrator, delete_reservation}};
}

}  // namespace allot::server
