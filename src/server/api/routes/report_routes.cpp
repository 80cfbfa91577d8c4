// The routes for reports, their series, and the totals of usage.

#include <algorithm>
#include <array>

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "formats/values.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/history/history_reader.hpp"
#include "server/history/pruning_mark.hpp"
#include "server/history/report_view.hpp"
#include "server/policy/orders.hpp"
#include "store/totals.hpp"

namespace allot::server {
namespace {

Span period_asked_for(const Call& call) {
  const std::optional<Time> from = call.time("from");
  const std::optional<Time> until = call.time("until");
  if (from && until && until <= from) Fields::refuse("until", "it must be later than 'from'");
  const Time end = until.value_or(call.scheduler.now());
  return {from.value_or(end - std::chrono::days{30}), end};
}

bool wants_csv(const Call& call) {
  constexpr auto formats = std::to_array<std::string_view>({"json", "csv"});
  return call.fields.parsed("format", [&](std::string_view text) { return parse_one_of(text, formats); }) == 1U;
}

std::string report_file_name(const History& history, const ReportQuery& query) {
  const auto day_of = [&](Time time) {
    const std::string text = history.policies.last().zone.format(time);
    return text.substr(0, text.find(' '));
  };
  return fmt::format("report-{}-to-{}-by-{}{}.csv", day_of(history.span.from), day_of(history.span.until),
                     name_of(query.by), query.team.empty() ? "" : "-of-" + query.team);
}

Answer get_report(const Call& call) {
  const ReportQuery query{.by = call.fields.parsed("by", parse_named<ReportBy>).value_or(ReportBy::team),
                          .team = call.fields.text("team").value_or("")};
  return call.in_the_background([query, span = period_asked_for(call), now = call.scheduler.now(),
                                 as_csv = wants_csv(call)](Store& store) {
    const History history = read_history(store, span, now);
    const Json report = report_view(history, query, notes_on_pruning(store, history));
    return as_csv ? http::download(report_file_name(history, query), "text/csv; charset=utf-8", report_as_csv(report))
                  : reply(report);
  });
}

Answer get_series(const Call& call) {
  const Span span = period_asked_for(call);
  const Span with_budgets{budgets_count_from(call.policy(), span.from), span.until};
  return call.in_the_background([span, with_budgets, now = call.scheduler.now()](Store& store) {
    return reply(series_view(read_history(store, with_budgets, now), span.from));
  });
}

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

http::Response page_of_totals(const std::map<Heading, Total>& found, std::int64_t after, int limit) {
  const std::int64_t first = std::min<std::int64_t>(after, std::ssize(found));
  const std::int64_t end = std::min<std::int64_t>(first + limit, std::ssize(found));
  Json rows = Json::array();
  for (auto row = std::next(found.begin(), first); std::ssize(rows) < end - first; ++row) {
    rows.push_back(usage_view(row->first, row->second));
  }
  return reply({{"usage", rows}, {"next_after", end < std::ssize(found) ? Json(end) : Json{}}});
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
  // A team that has been removed may still have totals.
  const bool team_is_unknown = !query.team.empty() && call.policy().find(query.team) == nullptr;
  const auto page = call.from_store([=, zone = call.policy().zone, now = call.scheduler.now(), after = call.after(),
                                     limit = call.limit()](Store& store) -> Answer {
    const store::Totals totals{store.database(), zone, now};
    if (team_is_unknown && totals.grouped({.team = query.team}).empty()) return std::nullopt;
    return page_of_totals(totals.grouped(query), after, limit);
  });
  if (!page) return std::nullopt;
  if (!*page) team_named(call.policy(), query.team);
  return *page;
}

}  // namespace

std::vector<Route> report_routes() {
  return {
      {"GET", "/api/v1/report", Role::read_only, get_report, {"from", "until", "by", "team", "format"}},
      {"GET", "/api/v1/series", Role::read_only, get_series, {"from", "until"}},
      {"GET", "/api/v1/usage", Role::read_only, get_usage, {"by", "from", "until", "team", "user", "after", "limit"}}};
}

}  // namespace allot::server
