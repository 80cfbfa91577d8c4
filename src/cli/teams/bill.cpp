#include <optional>
#include <utility>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "cli/offline/replay/replay_history.hpp"
#include "formats/bills/bill_file.hpp"
#include "formats/files.hpp"
#include "formats/policy/price_values.hpp"
#include "formats/table.hpp"
#include "http_client/url.hpp"
#include "model/bills/money.hpp"
#include "server/policy/orders.hpp"

namespace allot::cli {
namespace {

BillFormat chosen_format(const Arguments& arguments) {
  std::optional<BillFormat> chosen;
  for (const BillFormat format : {BillFormat::json, BillFormat::csv, BillFormat::focus}) {
    if (!arguments.has(name_of(format))) continue;
    if (chosen) {
      Arguments::refuse(name_of(format), fmt::format("it does not go with --{}; leave one out", name_of(*chosen)));
    }
    chosen = format;
  }
  return chosen.value_or(BillFormat::table);
}

Bill bill_of_replay(const Arguments& arguments) {
  const Inputs inputs = read_inputs(arguments);
  const Policy& policy = inputs.policy;
  if (!policy.prices) {
    throw BadInput{
        fmt::format("{} has no prices; add prices: {{default: 2.50}}, say", file_name(arguments.text("policy")))};
  }
  const auto month = arguments.parsed("month", [&](std::string_view text) { return parse_month(text, policy.zone); });
  const auto team = arguments.parsed(
      "team", [&](std::string_view path) { return server::team_named(policy, std::string{path}).path; });

  const ReplayHistory history{inputs, replay(inputs, inputs.options.strategy)};
  if (month && (month->span.until <= history.span.from || month->span.from >= history.span.until)) {
    Arguments::refuse(
        "month",
        fmt::format("there is no bill for {}; the replay is billed from {} until {}{}", month->name(),
                    policy.zone.format(history.span.from), policy.zone.format(history.span.until),
                    history.span.until < history.known_until ? ", its last arrival, unless you add --until end" : ""));
  }
  Bill bill = history.bill(month);
  if (team) bill.narrow_to({*team});
  return bill;
}

std::string bill_from_server(const Arguments& arguments, BillFormat format, bool with_lines) {
  if (arguments.has("until")) Arguments::refuse("until", "it ends a replay; choose the server's bill with --month");
  client::Query query{{"format", std::string{name_of(format)}}, {"lines", with_lines ? "true" : "false"}};
  if (const std::optional<std::string> team = arguments.find("team")) query["team"] = *team;
  // The server reads it again, in its own zone and time.
  static_cast<void>(arguments.parsed("month", [](std::string_view text) { return parse_month(text, {}, Time{}); }));
  const std::string month = arguments.find("month").value_or("this");
  return Client{}.get_bytes("/bills/" + http_client::percent_encoded(month) + "/download", query).body;
}

int print_bill(const Arguments& arguments) {
  const BillFormat format = chosen_format(arguments);
  const bool with_lines = arguments.has("lines") || arguments.has("team");
  if (!asks_for_a_replay(arguments)) {
    fmt::print("{}", bill_from_server(arguments, format, with_lines));
    return 0;
  }
  const Bill bill = bill_of_replay(arguments);
  fmt::print("{}", format_bill(bill, format, with_lines));
  if (format == BillFormat::csv || format == BillFormat::focus) {
    for (const std::string& note : bill.notes) fmt::print(stderr, "note: {}\n", note);
  }
  return 0;
}

int list_months(const Arguments& arguments) {
  Client client;
  const Json months = client.get("/bills").at("bills");
  if (print_json(arguments, months)) return 0;
  Table table{{"month", "closed"}};
  for (const Json& month : months) {
    const Json& closed = month.at("closed");
    table.add({text_of(month.at("month")), closed.is_null() ? "not yet" : clock_time_of(closed, client.zone())});
  }
  fmt::print("{}", months.empty() ? "There are no bills, since the policy has no prices.\n" : table.render());
  return 0;
}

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

}  // namespace

Commands bill_commands() {
  std::vector<Option> options{{"month", "MONTH", "2027-03, this (the default) or last; of a replay, all by default"},
                              {"team", "TEAM", "This team's statement, with its subtree, down to the run"}};
  for (Option& option : replay_options(/*required=*/false)) options.push_back(std::move(option));
  return listed(
      {{.name = "bill",
        .summary = "Show what each team owes, on the server or in a replay",
        .options = std::move(options),
        .flags = {{"lines", "Every team's statement, down to the run"},
                  json_flag(),
                  {"csv", "Print it as CSV"},
                  {"focus", "Print its lines as CSV in the columns of FOCUS 1.2"}},
        .details = "With --cluster, --policy and --jobs, it bills a replay of those files.\n"
                   "The server closes a month an hour after its end, and that bill never changes.",
        .run = print_bill},
       correct_bill_command(),
       {.name = "bills", .summary = "List the months that have a bill", .flags = {json_flag()}, .run = list_months}});
}

}  // namespace allot::cli
