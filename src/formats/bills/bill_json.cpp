#include "formats/bills/bill_json.hpp"

#include <nlohmann/json.hpp>

#include "formats/bills/bill_file.hpp"

namespace allot {
namespace {

using Json = nlohmann::ordered_json;

Json text_or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }

Json kinds_as_json(const Dues& dues, const Currency& currency) {
  Json kinds = Json::array();
  for (const auto& [kind, sum] : dues.kinds) {
    kinds.push_back(
        {{"kind", name_of(kind)}, {"gpu_hours", in_hours(sum.gpu_time)}, {"cost", currency.in_units(sum.cost)}});
  }
  return kinds;
}

}  // namespace

Json bill_as_json(const Bill& bill) {
  const Currency& currency = bill.currency;
  const BillTotals totals = add_up(bill);
  Json teams = Json::array();
  for (const auto& [team, dues] : totals.teams) {
    teams.push_back({{"team", team},
                     {"gpu_hours", in_hours(dues.charged())},
                     {"lost_gpu_hours", in_hours(dues.lost)},
                     {"cost", currency.in_units(dues.cost())},
                     {"kinds", kinds_as_json(dues, currency)}});
  }
  return {{"month", bill.month ? Json(bill.month->name()) : Json{}},
          {"from", in_seconds(bill.span.from)},
          {"until", in_seconds(bill.span.until)},
          {"closed", bill.closed ? Json(in_seconds(*bill.closed)) : Json{}},
          {"timezone", bill.zone.name()},
          {"currency", currency.code},
          {"decimals", currency.decimals()},
          {"cost", currency.in_units(totals.all.cost())},
          {"lost_gpu_hours", in_hours(totals.all.lost)},
          {"teams", teams},
          {"cluster", kinds_as_json(totals.cluster, currency)},
          {"notes", notes_to_show(bill)}};
}

Json lines_as_json(std::span<const BillLine> lines, const Currency& currency) {
  Json json = Json::array();
  for (const BillLine& line : lines) {
    json.push_back({{"team", text_or_null(line.team)},
                    {"kind", name_of(line.kind)},
                    {"job", text_or_null(line.job)},
                    {"run", line.job.empty() ? Json{} : Json(line.attempt)},
                    {"name", text_or_null(line.name)},
                    {"user", text_or_null(line.user)},
                    {"project", text_or_null(line.project)},
                    {"tier", text_or_null(line.tier)},
                    {"reservation", text_or_null(line.reservation)},
                    {"pool", text_or_null(line.pool)},
                    {"model", text_or_null(line.model)},
                    {"from", in_seconds(line.span.from)},
                    {"until", in_seconds(line.span.until)},
                    {"gpu_hours", in_hours(line.gpu_time)},
                    {"lost_gpu_hours", in_hours(line.lost)},
                    {"price", static_cast<double>(line.price) / unit_price},
                    {"cost", currency.in_units(line.cost)},
                    {"corrects", text_or_null(line.corrects)}});
  }
  return json;
}

}  // namespace allot
