#include "server/bills/bookkeeping.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include <fmt/core.h>

#include "formats/policy/policy_file.hpp"
#include "reports/bills/billing.hpp"
#include "server/history/history_reader.hpp"
#include "server/jobs/job_names.hpp"

namespace allot::server {
namespace {

/// The first after `last` that ends after the time.
Month month_to_open(const std::optional<Month>& last, Time time, const Zone& zone) {
  if (!last) return Month::around(time, zone);
  Month month = last->next(zone);
  while (month.span.until <= time) month = month.next(zone);
  return month;
}

void add_correction(Store& store, const Correction& correction, Bill& bill) {
  const auto note = [&](const Currency& currency, const std::string& where) {
    bill.notes.push_back(fmt::format("At {}, {} corrected {} ({}). The difference is on {}.",
                                     bill.zone.format(floor<std::chrono::minutes>(correction.time)), correction.user,
                                     correction.in_words(currency), correction.reason, where));
  };
  if (correction.month.date == bill.month.value().date) {
    note(bill.currency, "the bill for " + correction.billed_in.name());
    return;
  }
  const Bill closed = store::Bills{store.database()}.bill(billed_month(store, correction.month));
  if (bill.lines.empty()) bill.currency = closed.currency;
  note(closed.currency,
       closed.currency == bill.currency ? "this bill" : fmt::format("this bill, but in {}", closed.currency.code));
  std::ranges::move(correction.bill_lines(closed), std::back_inserter(bill.lines));
  std::ranges::stable_sort(bill.lines, comes_first);
}

}  // namespace

void open_months(Store& store, Time now) {
  store::Bills bills{store.database()};
  std::optional<Month> last;
  if (const std::vector<BilledMonth> months = bills.months(); !months.empty()) last = months.back().month;
  const auto has_month = [&](Time time) { return last && time < last->span.until; };

  const std::vector<PolicyVersion> versions = store.policies();
  for (std::size_t i = 0; i < versions.size(); ++i) {
    const PolicyVersion& version = versions[i];
    const Time last_instant = i + 1 < versions.size() ? versions[i + 1].applied - Duration{1} : now;
    // A server that charges nothing is spared reading all its old policies at each start.
    if (has_month(last_instant) || version.text.find("prices") == std::string::npos) continue;
    const Policy policy = parse_policy(version.text, version.source);
    while (policy.prices && !has_month(last_instant)) {
      last = month_to_open(last, version.applied, policy.zone);
      bills.open(*last, policy.zone);
    }
  }
}

Month present_month(Store& store, Time now, const Zone& zone) {
  store::Bills bills{store.database()};
  const std::vector<BilledMonth> months = bills.months();
  ensure(!months.empty(), "only a server that has bills is asked for its present month");
  const BilledMonth& last = months.back();
  if (!last.closed && now < last.month.span.until) return last.month;
  const Month month = month_to_open(last.month, now, zone);
  bills.open(month, zone);
  return month;
}

BilledMonth billed_month(Store& store, const Month& wanted) {
  const std::vector<BilledMonth> months = store::Bills{store.database()}.months();
  const auto found = std::ranges::find(months, wanted.date, [](const BilledMonth& one) { return one.month.date; });
  if (found != months.end()) return *found;
  if (months.empty())
    throw NotFound{"there are no bills, since the policy has no prices; add prices: {default: 2.50}, say"};
  throw NotFound{fmt::format("there is no bill for {}; the first is for {} and the latest for {}", wanted.name(),
                             months.front().month.name(), months.back().month.name())};
}

Bill draw_bill(Store& store, const BilledMonth& month, Time now) {
  Bill bill = bill_of(read_history(store, month.month.span, now), month.month);
  bill.zone = month.zone;
  return bill;
}

Bill read_bill(Store& store, const BilledMonth& month, Time now) {
  const store::Bills bills{store.database()};
  Bill bill = month.closed ? bills.bill(month) : draw_bill(store, month, now);
  for (const Correction& correction : bills.corrections(month.month)) add_correction(store, correction, bill);
  return bill;
}

}  // namespace allot::server
