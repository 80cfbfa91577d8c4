#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "http_client/url.hpp"
#include "model/bills/money.hpp"

namespace allot::cli {
namespace {

int correct_bill(const Arguments& arguments) {
  Json body = body_of(arguments, {"was", "price", "reason", "team", "kind", "pool", "model", "tier"});
  body["dry_run"] = arguments.has("dry-run");

  const Json answer =
      Client{}.send("POST", "/bills/" + http_client::percent_encoded(arguments.text("MONTH")) + "/corrections", body);
  if (print_json(arguments, answer)) return 0;

  const Currency currency{answer.at("currency")};
  const auto difference = [&](const Json& of) {
    return fmt::format("{:+.{}f}", of.at("difference").get<double>(), currency.decimals());
  };
  Table table{{"team", "difference in " + currency.code}};
  for (const Json& team : answer.at("teams")) table.add({text_of(team.at("team")), difference(team)});
  table.add({"total", difference(answer)});
  const std::string what = fmt::format("{} of {}", count_of(answer.at("lines"), "line"), text_of(answer.at("month")));
  fmt::print("{}\n{}\n", table.render(),
             answer.at("billed_in").is_null() ? fmt::format("This would correct {}. Nothing was changed.", what)
                                              : fmt::format("Corrected {}. The difference is on the bill for {}.", what,
                                                            text_of(answer.at("billed_in"))));
  return 0;
}

}  // namespace

Command correct_bill_command() {
  return {.name = "bill correct",
          .summary = "Correct a wrong price in a closed month, on this month's bill",
          .positionals = {{"MONTH", "2027-03, or last"}},
          .options = {{"was", "PRICE", "The wrong price of a GPU-hour, or the wrong monthly cost", /*required=*/true},
                      {"price", "PRICE", "The right one", /*required=*/true},
                      {"reason", "TEXT", "For the audit log, and for both bills", /*required=*/true},
                      {"team", "TEAM", "Only the lines of this team and its subtree"},
                      {"kind", "KIND", "Only those of this kind: charged, reserved and so on"},
                      {"pool", "POOL", "Only those in this pool"},
                      {"model", "MODEL", "Only those of this GPU model"},
                      {"tier", "TIER", "Only those of this tier"}},
          .flags = {{"dry-run", "Show each team's difference, and change nothing"}, json_flag()},
          .details =
              "The closed bill keeps its lines. A correction is undone by another.\n"
              "  allot bill correct last --was 23.70 --price 2.37 --reason 'a misplaced point'",
          .run = correct_bill};
}

}  // namespace allot::cli
