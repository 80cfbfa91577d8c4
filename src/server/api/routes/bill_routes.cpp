#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/core.h>

#include "formats/bills/bill_file.hpp"
#include "formats/bills/bill_json.hpp"
#include "formats/policy/price_values.hpp"
#include "formats/values.hpp"
#include "server/api/fields.hpp"
#include "server/api/routes.hpp"
#include "server/api/routes/correction_route.hpp"
#include "server/bills/bill_scope.hpp"
#include "server/bills/bookkeeping.hpp"
#include "server/http/download.hpp"
#include "server/jobs/job_names.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

/// Answers from as much of the month's bill as the caller asks for and may see.
Answer from_bill(const Call& call, std::function<http::Response(const Bill&)> answer) {
  const Time now = call.scheduler.now();
  const Month month = parse_month(call.subject, call.policy().zone, now);
  const std::string team = call.fields.text("team").value_or("");
  const BillScope scope = bill_scope(call.caller, call.policy(), team);
  return call.in_the_background([=, answer = std::move(answer), policy = call.policy()](Store& store) {
    Bill bill = read_bill(store, billed_month(store, month), now);
    if (scope.subtrees) bill.narrow_to(*scope.subtrees);
    if (scope.withholds) bill.notes.emplace_back("This shows only the teams that you are in or manage.");
    // A team that has been removed may still have lines.
    if (bill.lines.empty() && !team.empty()) team_named(policy, team);
    return answer(bill);
  });
}

Answer list_bills(const Call& call) {
  Json bills = Json::array();
  for (const BilledMonth& billed : store::Bills{call.scheduler.store().database()}.months()) {
    bills.push_back({{"month", billed.month.name()},
                     {"from", in_seconds(billed.month.span.from)},
                     {"until", in_seconds(billed.month.span.until)},
                     {"closed", billed.closed ? Json(in_seconds(*billed.closed)) : Json{}}});
  }
  std::ranges::reverse(bills.get_ref<Json::array_t&>());
  return reply({{"bills", bills}});
}

Answer get_bill(const Call& call) {
  return from_bill(call, [](const Bill& bill) { return reply(bill_as_json(bill)); });
}

/// They have no ids, so `after` counts them.
Answer list_bill_lines(const Call& call) {
  return from_bill(call, [after = call.after(), limit = call.limit()](const Bill& bill) {
    const std::int64_t first = std::min<std::int64_t>(after, std::ssize(bill.lines));
    const std::int64_t end = std::min<std::int64_t>(first + limit, std::ssize(bill.lines));
    return reply({{"lines", lines_as_json(std::span{bill.lines}.subspan(first, end - first), bill.currency)},
                  {"next_after", end < std::ssize(bill.lines) ? Json(end) : Json{}}});
  });
}

struct FileType {
  const char* content_type;
  const char* ending;
};

FileType file_type(BillFormat format) {
  if (format == BillFormat::json) return {"application/json", ".json"};
  if (format == BillFormat::table) return {"text/plain; charset=utf-8", ".txt"};
  return {"text/csv; charset=utf-8", format == BillFormat::focus ? "-focus.csv" : ".csv"};
}

Answer download_bill(const Call& call) {
  const BillFormat format = call.fields.parsed("format", parse_named<BillFormat>).value_or(BillFormat::csv);
  const bool with_lines = call.fields.is_set("lines") && format != BillFormat::focus;
  return from_bill(call, [format, with_lines, team = call.fields.text("team").value_or("")](const Bill& bill) {
    const FileType type = file_type(format);
    const std::string name = fmt::format("bill-{}{}{}{}", bill.month->name(), with_lines ? "-lines" : "",
                                         team.empty() ? "" : "-of-" + team, type.ending);
    return download(name, type.content_type, format_bill(bill, format, with_lines));
  });
}

}  // namespace

std::vector<Route> bill_routes() {
  return {{"GET", "/api/v1/bills", Role::read_only, list_bills, {}},
          {"GET", "/api/v1/bills/{month}", Role::read_only, get_bill, {"team"}},
          {"GET", "/api/v1/bills/{month}/lines", Role::read_only, list_bill_lines, {"team", "after", "limit"}},
          {"GET", "/api/v1/bills/{month}/download", Role::read_only, download_bill, {"team", "format", "lines"}},
          correction_route()};
}

}  // namespace allot::server
