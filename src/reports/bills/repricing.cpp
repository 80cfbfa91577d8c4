#include "reports/bills/repricing.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/bills/prices.hpp"
#include "model/errors.hpp"
#include "reports/bills/rounding.hpp"

namespace allot {
namespace {

/// A line as the corrections so far have left it.
struct PricedLine {
  BillLine line;
  Price rate = 0;  ///< As in the policy: its price, or the monthly cost of which it has a share.
  bool is_share = false;
};

std::vector<PricedLine> priced_lines(const Bill& closed, std::span<const Correction> earlier,
                                     const Eras<Policy>& policies) {
  std::vector<PricedLine> lines;
  for (const BillLine& line : closed.lines) {
    const Policy& policy = policies.at(line.span.from);
    const PriceRule* monthly =
        policy.prices && line.kind != LineKind::best_effort
            ? rule_for(policy.prices->monthly_cost, {line.pool, line.model, line.tier}, line.span.from, policy.zone)
            : nullptr;
    lines.push_back({line, monthly == nullptr ? line.price : monthly->price, monthly != nullptr});
  }
  for (const Correction& correction : earlier) {
    for (const CorrectedLine& corrected : correction.lines) {
      PricedLine& priced = lines.at(corrected.position);
      priced.line.price += corrected.price_change;
      priced.line.cost += corrected.cost_change;
      priced.rate = correction.price;
    }
  }
  return lines;
}

bool is_chosen(const BillLine& line, const Repricing& asked) {
  const PriceRule goods{.pool = asked.pool, .model = asked.model, .tier = asked.tier};
  return goods.covers({line.pool, line.model, line.tier}) && asked.kind.value_or(line.kind) == line.kind &&
         (asked.team.empty() || is_under(line.team, asked.team));
}

billing::Charge charge_anew(const PricedLine& priced, Price rate, const Currency& currency) {
  BillLine line = priced.line;
  if (!priced.is_share) {
    if (rate > most_for_an_hour * unit_price) {
      throw BadInput{
          fmt::format("{} is too much for a GPU-hour; the most is {}", format_price(rate), most_for_an_hour)};
    }
    line.price = rate;
    return {line, cost_of(rate, line.gpu_time)};
  }
  if (priced.rate == 0) throw BadInput{"a monthly cost of 0 left no shares to go by, and cannot be corrected"};
  // In two parts, since the product of all three could pass even 128 bits.
  const std::int64_t cent = exact_unit / currency.cents_in_unit();
  const absl::int128 scaled = absl::int128{line.cost} * rate;
  line.price = static_cast<Price>(rounded_quotient(absl::int128{line.price} * rate, priced.rate));
  return {line, scaled / priced.rate * cent + scaled % priced.rate * cent / priced.rate, true};
}

[[noreturn]] void refuse_for_lack_of_lines(const Bill& closed, const std::set<Price>& rates, Price was) {
  const std::string month = closed.month.value().name();
  if (rates.empty()) {
    throw BadInput{
        fmt::format("the bill for {0} has no such line; 'allot bill --month {0} --lines' lists them", month)};
  }
  std::vector<std::string> known;
  known.reserve(rates.size());
  for (const Price rate : rates) known.push_back(format_price(rate, closed.currency.decimals()));
  throw BadInput{fmt::format("no such line of {} has the price {}; with the corrections so far, they have {}", month,
                             format_price(was, closed.currency.decimals()), fmt::join(known, ", "))};
}

}  // namespace

std::vector<CorrectedLine> reprice(const Bill& closed, std::span<const Correction> earlier,
                                   const Eras<Policy>& policies, const Repricing& asked) {
  const std::vector<PricedLine> lines = priced_lines(closed, earlier, policies);
  std::vector<CorrectedLine> corrected;
  std::vector<billing::Charge> charges;
  std::set<Price> rates;
  for (std::size_t position = 0; position < lines.size(); ++position) {
    if (!is_chosen(lines[position].line, asked)) continue;
    rates.insert(lines[position].rate);
    if (lines[position].rate != asked.was) continue;
    corrected.push_back({position});
    charges.push_back(charge_anew(lines[position], asked.price, closed.currency));
  }
  if (corrected.empty()) refuse_for_lack_of_lines(closed, rates, asked.was);

  round_to_cents(charges, closed.currency);
  for (std::size_t i = 0; i < corrected.size(); ++i) {
    const BillLine& before = lines[corrected[i].position].line;
    corrected[i].price_change = charges[i].line.price - before.price;
    corrected[i].cost_change = charges[i].line.cost - before.cost;
  }
  return corrected;
}

}  // namespace allot
