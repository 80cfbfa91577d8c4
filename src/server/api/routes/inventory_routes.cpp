#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "formats/files.hpp"
#include "formats/gzip.hpp"
#include "formats/needs_file.hpp"
#include "formats/plural.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "model/source_location.hpp"
#include "server/api/inventory_view.hpp"
#include "server/api/routes.hpp"
#include "server/auth/permissions.hpp"
#include "server/history/history_reader.hpp"
#include "server/history/pruning_mark.hpp"
#include "server/jobs/job_names.hpp"
#include "server/policy/orders.hpp"
#include "store/needs.hpp"

namespace allot::server {
namespace {

store::Needs stored_needs(const Call& call) { return store::Needs{call.scheduler.database()}; }

TimeContext times_of(const Call& call) { return {.zone = call.policy().zone, .now = call.scheduler.now()}; }

bool may_remove(const Call& call, const Need& need) {
  if (call.caller.role == Role::read_only) return false;
  return need.stated_by == call.caller.user() ||
         authority_in(call.caller, call.policy(), need.team) == Authority::administrator;
}

void remove_need(const Call& call, const Need& need) {
  if (!may_remove(call, need)) {
    forbid(
        "{1} stated need {0}, of project {2}; only {1}, a manager of team {3} or an administrator can "
        "remove or replace it",
        need.id, need.stated_by, need.project, need.team);
  }
  stored_needs(call).remove(need.id);
}

bool is_of_one_project(const Need& one, const Need& other) {
  return one.project == other.project && one.team == other.team;
}

/// Makes it the caller's, of a team that they are in. Unless it says when it begins, it does so now, or when the
/// `earlier` needs of its project did: to correct a file must not forget what its projects have used.
void claim_need(const Call& call, Need& need, const std::vector<Need>& earlier = {}) {
  need.team = team_named(call.policy(), need.team.empty() ? default_team(call.policy(), call.caller) : need.team).path;
  require_membership(call.caller, call.policy(), need.team);
  need.stated_by = call.caller.user();
  if (need.from) return;
  need.from = call.scheduler.now();
  for (const Need& old : earlier) {
    if (is_of_one_project(old, need)) need.from = std::min(*need.from, old.from.value_or(never));
  }
  if (need.from < need.deadline) return;
  throw BadInput{"its deadline has passed; to compare it with what was used, say when it began as well"};
}

void require_room_for_needs(const Call& call) {
  if (stored_needs(call).all().size() <= max_needs) return;
  throw BadInput{fmt::format("the inventory holds up to {} needs; remove some that are over", max_needs)};
}

Answer get_inventory(const Call& call) {
  const std::vector<Need> needs = stored_needs(call).all();
  const Time now = call.scheduler.now();
  Time since = now;
  std::set<std::int64_t> removable;
  for (const Need& need : needs) {
    since = std::min(since, need.from.value_or(Time{}));
    if (may_remove(call, need)) removable.insert(need.id);
  }
  return call.in_the_background([=, policy = call.policy(), cluster = call.scheduler.engine().cluster()](Store& store) {
    const History history = read_history(store, {since, now}, now);
    Json json =
        inventory_view(take_inventory(needs, {.now = now, .cluster = cluster, .policy = &policy, .past = &history}));
    for (Json& need : json["needs"]) need["may_remove"] = removable.contains(need.at("id").get<std::int64_t>());
    json["notes"] = notes_on_pruning(store, history);
    return reply(json);
  });
}

Answer post_need(const Call& call) {
  Need need;
  for (const NeedField& field : need_fields()) {
    const std::optional<std::string> text =
        field.required ? call.fields.required(field.name) : call.fields.text(field.name);
    if (text) Fields::blame(field.name, [&] { field.set(need, *text, times_of(call)); });
  }
  check_need(need);
  claim_need(call, need);
  const std::int64_t id = stored_needs(call).add(need);
  require_room_for_needs(call);
  call.audit("inventory.add", fmt::format("stated need {}: {:.10g} GPU-hours for project {} of {}", id,
                                          in_hours(need.gpu_time), need.project, need.team));
  return reply({{"id", id}}, http::Status::created);
}

std::vector<Need> claim_needs(const Call& call, std::vector<Need> needs, std::string_view file) {
  const std::vector<Need> earlier = stored_needs(call).all();
  for (Need& need : needs) {
    try {
      claim_need(call, need, earlier);
    } catch (const BadInput& mistake) {
      refuse_at({file, need.line}, mistake.what());
    } catch (const http::Refused& refusal) {
      throw http::Refused{refusal.status, message_at({file, need.line}, refusal.what())};
    }
  }
  return needs;
}

/// A browser sends the file's bytes as they are, so that they are read as `allot inventory import` reads them.
std::string text_of_sheet(const Fields& body, const std::string& name) {
  if (!body.has("bytes")) {
    if (body.has("encoding")) Fields::refuse("encoding", "it goes with 'bytes'; 'text' is decoded already");
    return decode_text(body.required("text"), name);
  }
  if (body.has("text")) throw BadInput{"give 'text' or 'bytes', not both"};
  std::string bytes;
  if (!absl::Base64Unescape(body.required("bytes"), &bytes)) Fields::refuse("bytes", "expected Base64");
  const TextEncoding encoding{body.parsed("encoding", parse_encoding).value_or("UTF-8")};
  return decode_text(is_gzip(bytes) ? gunzip(bytes, name, max_yaml_bytes) : std::move(bytes), name, encoding);
}

Answer put_inventory(const Call& call) {
  const std::string name = printable(call.fields.text("file").value_or("inventory"));
  const Notation notation{.dates = call.fields.parsed("dates", parse_named<DateNotation>),
                          .decimal = call.fields.parsed("decimal", parse_named<DecimalMark>)};
  const NeedsFile file = parse_needs(text_of_sheet(call.fields, name), name, times_of(call), notation);
  const std::vector<Need> needs = claim_needs(call, file.needs, name);
  if (needs.empty()) refuse_at({name}, "it has no row below its header");

  std::vector<Need> replaced = stored_needs(call).all();
  std::erase_if(replaced, [&](const Need& old) {
    return std::ranges::none_of(needs, [&](const Need& need) { return is_of_one_project(old, need); });
  });
  for (const Need& old : replaced) remove_need(call, old);
  for (const Need& need : needs) stored_needs(call).add(need);
  require_room_for_needs(call);
  call.audit("inventory.import", fmt::format("stated {} from {}, in place of {}", counted(std::ssize(needs), "need"),
                                             name, replaced.size()));
  return reply({{"stated", needs.size()}, {"replaced", replaced.size()}, {"notes", file.notes}});
}

Answer delete_need(const Call& call) {
  const std::vector<Need> needs = stored_needs(call).all();
  const auto need = std::ranges::find(needs, parse_integer(call.subject, 1, any_id), &Need::id);
  if (need == needs.end()) {
    throw NotFound{fmt::format("there is no need {}; 'allot inventory show' lists them", in_quotes(call.subject))};
  }
  remove_need(call, *need);
  call.audit("inventory.remove",
             fmt::format("removed need {}, of project {} of {}", need->id, need->project, need->team));
  return reply({{"removed", need->id}});
}

}  // namespace

std::vector<Route> inventory_routes() {
  using enum Role;
  std::vector<std::string_view> keys;
  for (const NeedField& field : need_fields()) keys.push_back(field.name);
  return {
      {"GET", "/api/v1/inventory", read_only, get_inventory},
      {"POST", "/api/v1/inventory", member, post_need, keys},
      {"PUT", "/api/v1/inventory", member, put_inventory, {"text", "bytes", "encoding", "file", "dates", "decimal"}},
      {"DELETE", "/api/v1/inventory/{id}", member, delete_need}};
}

}  // namespace allot::server
