// The part of bill_file.hpp that writes CSV.

#include <utility>
#include <vector>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "formats/bills/bill_cells.hpp"
#include "formats/bills/bill_file.hpp"
#include "formats/csv.hpp"

namespace allot {
namespace {

/// Each column's name, and its cell.
using Record = std::vector<std::pair<std::string_view, std::string>>;

/// No formula, though it begins as one may.
bool is_negative_number(std::string_view cell) {
  return cell.size() > 1 && cell.front() == '-' && cell.find_first_not_of("0123456789.", 1) == std::string_view::npos;
}

/// A file without rows still has its header, from `blank`.
class CsvWriter {
 public:
  explicit CsvWriter(const Record& blank) {
    for (const auto& [column, cell] : blank) text.append(column) += ',';
    text.back() = '\n';
  }

  void add(const Record& record) {
    for (const auto& [column, cell] : record) text.append(is_negative_number(cell) ? cell : csv_text(cell)) += ',';
    text.back() = '\n';
  }

  std::string text;
};

std::string write_lines(const Bill& bill, Record (*record_of)(const BillLine&, const Bill&)) {
  CsvWriter writer{record_of({}, bill)};
  for (const BillLine& line : bill.lines) writer.add(record_of(line, bill));
  return std::move(writer.text);
}

Record dues_record(const Bill& bill, const std::string& team, const Dues& dues) {
  const auto cost = [&](LineKind kind) { return bill.currency.format(dues.of(kind).cost); };
  return {{"month", bill.month ? bill.month->name() : ""},
          {"team", team},
          {"gpu_hours", hours_cell(dues.charged())},
          {"cost", bill.currency.format(dues.cost())},
          {"currency", bill.currency.code},
          {"charged", cost(LineKind::charged)},
          {"reserved", cost(LineKind::reserved)},
          {"over_budget", cost(LineKind::over_budget)},
          {"best_effort", cost(LineKind::best_effort)},
          {"unused_reservation", cost(LineKind::unused_reservation)},
          {"unused_guarantee", cost(LineKind::unused_guarantee)},
          {"given_away", cost(LineKind::given_away)},
          {"unused", cost(LineKind::unused)},
          {"lost_gpu_hours", hours_cell(dues.lost)},
          {"correction", cost(LineKind::correction)}};
}

Record line_record(const BillLine& line, const Bill& bill) {
  return {{"month", month_of(line, bill).name()},
          {"team", line.team},
          {"kind", std::string{name_of(line.kind)}},
          {"job", line.job},
          {"run", run_cell(line)},
          {"name", line.name},
          {"user", line.user},
          {"project", line.project},
          {"tier", line.tier},
          {"reservation", line.reservation},
          {"pool", line.pool},
          {"model", line.model},
          {"from", utc_cell(line.span.from)},
          {"until", end_cell(line)},
          {"gpu_hours", hours_cell(line.gpu_time)},
          {"price", format_price(line.price, bill.currency.decimals())},
          {"cost", bill.currency.format(line.cost)},
          {"currency", bill.currency.code},
          {"lost_gpu_hours", hours_cell(line.lost)},
          {"corrects", line.corrects}};
}

std::string focus_description(const BillLine& line) {
  if (line.kind == LineKind::correction) {
    return fmt::format("Correction of the price in {}{}", line.corrects,
                       line.job.empty() ? "" : fmt::format(", for run {} of job {}", line.attempt, line.job));
  }
  if (!line.job.empty()) return fmt::format("Run {} of job {}, {}", line.attempt, line.job, name_of(line.kind));
  if (line.kind == LineKind::unused_reservation) return "Unused part of reservation " + line.reservation;
  if (line.kind == LineKind::unused_guarantee) return "Unused guarantee in pool " + line.pool;
  return line.kind == LineKind::given_away ? "Share of the monthly cost for best-effort time"
                                           : "Share of the monthly cost for what nobody used";
}

std::string focus_tags(const BillLine& line) {
  nlohmann::json tags;
  if (!line.project.empty()) tags["project"] = line.project;
  if (!line.user.empty()) tags["user"] = line.user;
  return tags.is_null() ? "" : tags.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string sku_of(const BillLine& line) { return line.model.empty() ? "GPU" : line.model; }

/// The cells that a correction leaves null: it has a cost, but adds no GPU time, and no unit price may be negative.
struct FocusPricing {
  std::string hours;
  std::string unit;
  std::string price;
  std::string id;
  std::string details;
};

FocusPricing focus_pricing(const BillLine& line, const Currency& currency) {
  if (line.kind == LineKind::correction) return {};
  const std::string price = format_price(line.price, currency.decimals());
  nlohmann::ordered_json details{{"GpuCount", 1}, {"x_Kind", name_of(line.kind)}};
  for (const auto& [key, text] : {std::pair{"x_GpuModel", line.model}, {"x_Pool", line.pool}, {"x_Tier", line.tier}}) {
    if (!text.empty()) details[key] = text;
  }
  // Prices go by the hour and the day too, and their rules have no names, so only the price itself tells them apart.
  return {hours_cell(line.gpu_time, 1), "GPU-Hours", price,
          fmt::format("{}:{}:{}:{}:{}{}", sku_of(line), name_of(line.kind), line.pool, line.tier, price, currency.code),
          details.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

/// An empty cell is FOCUS's null. The list cost must be the price times the quantity, so it is not rounded to cents.
Record focus_record(const BillLine& line, const Bill& bill) {
  const bool is_correction = line.kind == LineKind::correction;
  const std::string cost = bill.currency.format(line.cost);
  const std::string list_cost = is_correction ? cost
                                              : format_quotient(cost_of(line.price, line.gpu_time), exact_unit,
                                                                bill.currency.decimals(), decimals_in_csv);
  const auto [hours, unit, price, price_id, details] = focus_pricing(line, bill.currency);
  const std::string account = line.team.empty() ? "/" : line.team.substr(0, line.team.find('/'));
  const std::string_view use = line.job.empty() ? "Unused" : "Used";
  const Span period = month_of(line, bill).span;
  return {{"BilledCost", cost},
          {"BillingAccountId", account},
          {"BillingAccountName", line.team.empty() ? "The cluster" : account},
          {"BillingCurrency", bill.currency.code},
          {"BillingPeriodEnd", utc_cell(period.until)},
          {"BillingPeriodStart", utc_cell(period.from)},
          {"CapacityReservationId", line.reservation},
          {"CapacityReservationStatus", std::string{line.reservation.empty() ? "" : use}},
          {"ChargeCategory", "Usage"},
          {"ChargeClass", is_correction ? "Correction" : ""},
          {"ChargeDescription", focus_description(line)},
          {"ChargeFrequency", "Usage-Based"},
          {"ChargePeriodEnd", end_cell(line)},
          {"ChargePeriodStart", utc_cell(line.span.from)},
          {"ConsumedQuantity", hours},
          {"ConsumedUnit", unit},
          {"ContractedCost", list_cost},
          {"ContractedUnitPrice", price},
          {"EffectiveCost", cost},
          {"InvoiceIssuerName", "allot"},
          {"ListCost", list_cost},
          {"ListUnitPrice", price},
          {"PricingCategory", "Standard"},
          {"PricingQuantity", hours},
          {"PricingUnit", unit},
          {"ProviderName", "allot"},
          {"PublisherName", "allot"},
          {"ResourceId", line.job},
          {"ResourceName", line.name},
          {"ResourceType", line.job.empty() ? "" : "Job"},
          {"ServiceCategory", "Compute"},
          {"ServiceName", "GPU cluster"},
          {"SkuId", sku_of(line)},
          {"SkuMeter", "GPU Usage"},
          {"SkuPriceDetails", details},
          {"SkuPriceId", price_id},
          {"SubAccountId", line.team},
          {"SubAccountName", line.team},
          {"Tags", focus_tags(line)},
          {"x_Kind", std::string{name_of(line.kind)}},
          {"x_LostQuantity", hours_cell(line.lost, 1)},
          {"x_Pool", line.pool},
          {"x_Run", run_cell(line)},
          {"x_Tier", line.tier}};
}

}  // namespace

std::string totals_as_csv(const Bill& bill) {
  const BillTotals totals = add_up(bill);
  CsvWriter writer{dues_record(bill, "", {})};
  for (const auto& [team, dues] : totals.teams) writer.add(dues_record(bill, team, dues));
  if (!totals.cluster.kinds.empty()) writer.add(dues_record(bill, "", totals.cluster));
  return std::move(writer.text);
}

std::string lines_as_csv(const Bill& bill) { return write_lines(bill, line_record); }
std::string lines_as_focus(const Bill& bill) { return write_lines(bill, focus_record); }

}  // namespace allot
