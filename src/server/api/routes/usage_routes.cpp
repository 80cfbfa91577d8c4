#include <absl/strings/str_split.h>

#include "formats/values.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/policy/orders.hpp"
#include "store/totals.hpp"

namespace allot::server {
namespace {

std::set<Grouping> parse_groupings(std::string_view text) {
  std::set<Grouping> by;
  const std::vector<std::string> words = absl::StrSplit(std::string{text}, ',');
  for (const std::string& word : words) by.insert(parse_named<Grouping>(word));
  return by;
}

Json usage_view(const Heading& heading, const Total& total) {
  return {{"period", view(heading.period)}, {"team", view(heading.team)}, {"user", view(heading.user)},
          {"pool", view(heading.pool)},     {"runs", total.runs},         {"allocated", view(total.allocated)},
          {"charged", view(total.charged)}, {"lost", view(total.lost)},   {"measured", view(total.measured)},
          {"active", view(total.active)}};
}

/// Its rows have no ids, so `after` counts them.
Answer get_usage(const Call& call) {
  const TotalsQuery query{
      .by = call.fields.parsed("by", parse_groupings).value_or(std::set{Grouping::month, Grouping::team}),
      .from = call.time("from"),
      .until = call.time("until"),
      .team = call.fields.text("team").value_or(""),
      .user = call.fields.text("user").value_or("")};
  if (query.from && query.until && query.until <= query.from) Fields::refuse("until", "it must be later than 'from'");
  const store::Totals totals{call.scheduler.store().database(), call.policy().zone, call.scheduler.now()};
  const std::map<Heading, Total> found = totals.grouped(query);
  // A team that has been removed may still have totals.
  if (found.empty() && !query.team.empty() && totals.grouped({.team = query.team}).empty()) {
    team_named(call.policy(), query.team);
  }

  const std::int64_t first = std::min<std::int64_t>(call.after(), std::ssize(found));
  const std::int64_t end = std::min<std::int64_t>(first + call.limit(), std::ssize(found));
  Json rows = Json::array();
  for (auto row = std::next(found.begin(), first); std::ssize(rows) < end - first; ++row) {
    rows.push_back(usage_view(row->first, row->second));
  }
  return reply({{"usage", rows}, {"next_after", end < std::ssize(found) ? Json(end) : Json{}}});
}

}  // namespace

std::vector<Route> usage_routes() {
  return {
      {"GET", "/api/v1/usage", Role::read_only, get_usage, {"by", "from", "until", "team", "user", "after", "limit"}}};
}

}  // namespace allot::server
