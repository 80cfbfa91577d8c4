#include "reports/bills/billing.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "reports/bills/rounding.hpp"

namespace allot {
namespace {

std::vector<std::string> notes_on(const Bill& bill, std::span<const billing::Stretch> stretches) {
  std::vector<std::string> notes;
  Time priced_until = bill.span.from;
  const auto note_gap = [&](Time until) {
    if (until <= priced_until) return;
    notes.push_back(fmt::format("The policy had no prices from {} until {}, so that time is not billed.",
                                bill.zone.format(priced_until), bill.zone.format(until)));
  };
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    note_gap(stretches[i].span.from);
    priced_until = stretches[i].span.until;
    const Currency& currency = stretches[i].prices().currency;
    if (currency == bill.currency || i + 1 == stretches.size() || stretches[i + 1].prices().currency == currency)
      continue;
    notes.push_back(fmt::format("Until {} the prices were in {}. They count as {}, and are not converted.",
                                bill.zone.format(priced_until), currency.code, bill.currency.code));
  }
  note_gap(bill.span.until);
  return notes;
}

Bill draw_up(const History& history, std::span<const Month> months) {
  const Time until = std::min(history.span.until, months.back().span.until);
  Bill bill{.span = {std::min(until, std::max(history.span.from, months.front().span.from)), until}};
  bill.zone = history.policies.at(bill.span.from).zone;
  const std::vector<billing::Stretch> stretches = billing::stretches_of(history, months);
  const Policy& last = stretches.empty() ? history.policies.at(until) : *stretches.back().policy;
  if (last.prices) bill.currency = last.prices->currency;
  bill.notes = notes_on(bill, stretches);

  std::vector<billing::Charge> charges = charges_for(history, stretches, pieces_of(history, stretches));
  round_to_cents(charges, bill.currency);
  bill.lines.reserve(charges.size());
  for (billing::Charge& charge : charges) bill.lines.push_back(std::move(charge.line));
  return bill;
}

}  // namespace

Bill bill_of(const History& history, const Month& month) {
  Bill bill = draw_up(history, std::span{&month, 1});
  bill.month = month;
  return bill;
}

Bill bill_of(const History& history) {
  const Zone& zone = history.policies.at(history.span.from).zone;
  std::vector months{Month::around(history.span.from, zone)};
  while (months.back().span.until < history.span.until) months.push_back(months.back().next(zone));
  return draw_up(history, months);
}

}  // namespace allot
