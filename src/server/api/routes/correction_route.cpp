#include "server/api/routes/correction_route.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "formats/plural.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/policy/price_values.hpp"
#include "formats/values.hpp"
#include "model/bills/prices.hpp"
#include "reports/bills/repricing.hpp"
#include "server/api/fields.hpp"
#include "server/bills/bookkeeping.hpp"

namespace allot::server {
namespace {

template <typename Parse>
auto needed(const Fields& fields, std::string_view key, const Parse& parse) {
  static_cast<void>(fields.required(key));
  return fields.parsed(key, parse).value();
}

Repricing repricing_in(const Fields& fields) {
  const auto price = [](std::string_view text) { return parse_price(text, most_for_a_month); };
  Repricing asked{.was = needed(fields, "was", price),
                  .price = needed(fields, "price", price),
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

Answer post_correction(const Call& call) {
  const Repricing asked = repricing_in(call.fields);
  Correction correction{.time = call.scheduler.now(),
                        .user = call.caller.user(),
                        .reason = needed(call.fields, "reason", parse_name),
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

Route correction_route() {
  return {"POST",
          "/api/v1/bills/{month}/corrections",
          Role::administrator,
          post_correction,
          {"was", "price", "reason", "team", "kind", "pool", "model", "tier", "dry_run"}};
}

}  // namespace allot::server
