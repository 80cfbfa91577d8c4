#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "http_client/url.hpp"

namespace allot::cli {
namespace {

std::string rounded(const Json& number) { return number.is_null() ? "-" : fmt::format("{:.4g}", number.get<double>()); }

std::string note_on_service(const Json& service, const Zone& zone) {
  if (!service.at("problem").is_null()) return text_of(service.at("problem"));
  if (!service.at("retry").is_null())
    return "its replicas keep ending; the next try is at " + moment_of(service.at("retry"), zone);
  if (service.at("demand").is_null()) return "no demand has been given";
  if (service.at("quiet") == true)
    return "keeps what it has; no demand since " + moment_of(service.at("demand_time"), zone);
  return "";
}

void print_accuracy(const Json& services) {
  Table table{{"forecast of", "ahead", "scored", "error", "naive", "covered", "naive"}};
  bool has_any = false;
  for (const Json& service : services) {
    const Json& accuracy = service.at("accuracy");
    if (accuracy.is_null()) continue;
    has_any = true;
    const Json& forecast = accuracy.at("forecast");
    const Json& naive = accuracy.at("naive");
    table.add({text_of(service.at("name")), to_string(duration_of(accuracy.at("horizon"))),
               text_of(accuracy.at("scored")), rounded(forecast.at("error")), rounded(naive.at("error")),
               percent_in(forecast.at("coverage")), percent_in(naive.at("coverage"))});
  }
  if (has_any) fmt::print("\n{}", table.render());
}

int list_services(const Arguments& arguments) {
  Client client;
  const Json services = client.get("/services").at("services");
  if (print_json(arguments, services)) return 0;
  Table table{{"service", "team", "demand", "forecast", "wanted", "serving", "warming", "waiting", "note"}};
  for (const Json& service : services) {
    table.add({text_of(service.at("name")), text_of(service.at("team")), rounded(service.at("demand")),
               rounded(service.at("forecast")), text_of(service.at("wanted")), text_of(service.at("serving")),
               text_of(service.at("warming")), text_of(service.at("waiting")),
               note_on_service(service, client.zone())});
  }
  fmt::print("{}", services.empty() ? "The policy has no services.\n" : table.render());
  print_accuracy(services);
  return 0;
}

int give_demand(const Arguments& arguments) {
  if (arguments.text("SERVICE").empty()) throw BadInput{"the service's name is empty"};
  const Json service =
      Client{}.send("POST", fmt::format("/services/{}/demand", http_client::percent_encoded(arguments.text("SERVICE"))),
                    {{"demand", arguments.text("DEMAND")}});
  if (!print_json(arguments, service)) {
    fmt::print("Service {} wants {}, and has {} serving.\n", text_of(service.at("name")),
               count_of(service.at("wanted"), "replica"), text_of(service.at("serving")));
  }
  return 0;
}

}  // namespace

Command services_command() {
  return {.name = "services",
          .summary = "Show each service's demand, forecast and replicas",
          .flags = {json_flag()},
          .run = list_services};
}

Command demand_command() {
  return {.name = "demand",
          .summary = "Tell the server a service's demand now",
          .positionals = {{"SERVICE", "Its name in the policy"}, {"DEMAND", "In the unit of its per_replica"}},
          .flags = {json_flag()},
          .details = "Give it at least every few minutes. When none comes, the service keeps the replicas that it has.",
          .run = give_demand};
}

}  // namespace allot::cli
