#include "server/services/demand_query.hpp"

#include <charconv>
#include <cmath>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "formats/text.hpp"
#include "http_client/session.hpp"
#include "http_client/url.hpp"

namespace allot::server {
namespace {

/// A sample is a time, and a number as text.
double value_of(const nlohmann::json& sample) {
  const auto text = sample.at(1).get<std::string>();
  double value = NAN;
  std::from_chars(text.data(), text.data() + text.size(), value);
  if (!std::isfinite(value) || value < 0) throw std::runtime_error{fmt::format("the query gave {}", in_quotes(text))};
  return value;
}

}  // namespace

double ask_prometheus(const DemandQuery& query, const std::stop_token& stop) {
  const http_client::Response response =
      http_client::Session{}.fetch({.method = "POST",
                                    .url = query.url.substr(0, query.url.find_last_not_of('/') + 1) + "/api/v1/query",
                                    .body = "query=" + http_client::percent_encoded(query.query)},
                                   stop);
  if (response.failure == http_client::Failure::too_large) {
    throw std::runtime_error{"the answer is over 1 MiB; wrap the query in sum()"};
  }
  if (response.failure != http_client::Failure::none) throw std::runtime_error{response.error};
  return demand_in(response.body);
}

double demand_in(const std::string& answer) {
  try {
    const nlohmann::json json = nlohmann::json::parse(answer);
    if (json.at("status") != "success")
      throw std::runtime_error{"Prometheus says " + in_quotes(json.value("error", ""))};
    const nlohmann::json& type = json.at("data").at("resultType");
    const nlohmann::json& result = json.at("data").at("result");
    if (type == "scalar") return value_of(result);
    if (type != "vector") throw std::runtime_error{"the query must give one value for each series, not a range"};
    // Not 0: an exporter that is down must not take a service's replicas with it.
    if (result.empty()) throw std::runtime_error{"the query matches no series"};
    double sum = 0;
    for (const nlohmann::json& series : result) sum += value_of(series.at("value"));
    return sum;
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error{"what answers is not Prometheus's query API"};
  }
}

}  // namespace allot::server
