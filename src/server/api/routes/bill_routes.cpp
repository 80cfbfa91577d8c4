// The routes that read bills, and correct a closed one.

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "formats/bills/bill_file.hpp"
#include "formats/bills/bill_json.hpp"
#include "formats/plural.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/policy/price_values.hpp"
#include "formats/values.hpp"
#include "model/bills/prices.hpp"
#include "reports/bills/repricing.hpp"
#include "server/api/fields.hpp"
#include "server/api/routes.hpp"
#include "server/auth/permissions.hpp"
#include "server/bills/bookkeeping.hpp"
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
  for (const BilledMonth& billed : store::Bills{call.scheduler.database()}.months()) {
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
    return http::download(name, type.content_type, format_bill(bill, format, with_lines));
  });
}

Repricing repricing_in(const Fields& fields) {
  const auto price = [](std::string_view text) { return parse_price(text, most_for_a_month); };
  Repricing asked{.was = fields.required("was", price),
                  .price = fields.required("price", price),
                  .team = fields.text("team").value_or(""),
                  .kind = fields.parsed("kind", parse_named<LineKind>),
                  .pool = fields.text("pool").value_or(""),
                  .model = fields.text("model").value_or(""),
                  .tier = fields.text("tier").value_or("")};
  if (asked.was == asked.price) Fields::refuse("price", "it is the same as the wrong one; give the right price");
  return asked;
}

Eras<Policy> policies_during(const Store& store, const Span& span) {
  const std::vector<PolicyVersion> versions = store.policies();
  Eras<Policy> policies;
  for (std::size_t i = 0; i < versions.size() && (i == 0 || versions[i].applied < span.until); ++i) {
    if (i + 1 < versions.size() && versions[i + 1].applied <= span.from) continue;
    policies.all.emplace_back(versions[i].applied, parse_policy(versions[i].text, versions[i].source));
  }
  return policies;
}

Bill closed_bill(const Call& call) {
  Store& store = call.scheduler.store();
  const BilledMonth month = billed_month(store, parse_month(call.subject, call.policy().zone, call.scheduler.now()));
  if (!month.closed) {
    throw BadInput{
        fmt::format("the bill for {} is still open; put the right price in the policy now, and correct the "
                    "time before that once the month is closed",
                    month.month.name())};
  }
  Bill bill = store::Bills{store.database()}.bill(month);
  if (const auto& prices = call.policy().prices; prices && prices->currency != bill.currency) {
    throw BadInput{
        fmt::format("the bill for {} is in {}, and this month's, which would get the difference, is in {}; "
                    "settle it outside allot",
                    month.month.name(), bill.currency.code, prices->currency.code)};
  }
  return bill;
}

/// Corrects a price of a closed month.
Answer post_correction(const Call& call) {
  const Repricing asked = repricing_in(call.fields);
  Correction correction{.time = call.scheduler.now(),
                        .user = call.caller.user(),
                        .reason = call.fields.required("reason", parse_name),
                        .was = asked.was,
                        .price = asked.price};
  const Bill closed = closed_bill(call);
  correction.month = closed.month.value();

  Store& store = call.scheduler.store();
  store::Bills bills{store.database()};
  std::vector<Correction> earlier = bills.corrections(correction.month);
  std::erase_if(earlier, [&](const Correction& one) { return one.month.date != correction.month.date; });
  correction.lines = reprice(closed, earlier, policies_during(store, correction.month.span), asked);

  const Currency& currency = closed.currency;
  const BillTotals totals = add_up({.lines = correction.bill_lines(closed)});
  Json answer{{"month", correction.month.name()},
              {"billed_in", nullptr},
              {"lines", correction.lines.size()},
              {"currency", currency.code},
              {"difference", currency.in_units(totals.all.cost())},
              {"teams", Json::array()}};
  for (const auto& [team, dues] : totals.teams) {
    answer["teams"].push_back({{"team", team}, {"difference", currency.in_units(dues.cost())}});
  }
  if (call.fields.is_set("dry_run")) return reply(answer);

  correction.billed_in = present_month(store, correction.time, call.policy().zone);
  bills.add(correction);
  call.audit("bill.correct", fmt::format("corrected {} in {}, by {} {}: {}", correction.in_words(currency),
                                         counted(std::ssize(correction.lines), "line"),
                                         currency.format(totals.all.cost()), currency.code, correction.reason));
  answer["billed_in"] = correction.billed_in.name();
  return reply(answer, http::Status::created);
}

}  // namespace

std::vector<Route> bill_routes() {
  using enum Role;
  return {{"GET", "/api/v1/bills", read_only, list_bills},
          {"GET", "/api/v1/bills/{month}", read_only, get_bill, {"team"}},
          {"GET", "/api/v1/bills/{month}/lines", read_only, list_bill_lines, {"team", "after", "limit"}},
          {"GET", "/api/v1/bills/{month}/download", read_only, download_bill, {"team", "format", "lines"}},
          {"POST",
           "/api/v1/bills/{month}/corrections",
           administrator,
           post_correction,
           {"was", "price", "reason", "team", "kind", "pool", "model", "tier", "dry_run"}}};
}

}  // namespace allot::server
