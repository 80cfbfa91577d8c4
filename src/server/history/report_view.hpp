// Reports as JSON, as docs/openapi/report.yaml describes them, for the server's history and for a replay alike.
#pragma once

#include <string>
#include <vector>

#include "reports/period/report.hpp"
#include "reports/period/series.hpp"
#include "server/api/fields.hpp"

namespace allot::server {

Json report_view(const History& history, const ReportQuery& query, std::vector<std::string> notes = {});
/// The rows and the total of a `report_view`, with GPU time in hours and memory in GiB.
std::string report_as_csv(const Json& report);

Json series_view(const History& history, Time from);

}  // namespace allot::server
