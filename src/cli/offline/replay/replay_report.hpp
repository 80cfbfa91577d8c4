// What `allot simulate` prints, as text and as JSON.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/offline/replay/assumption.hpp"
#include "model/bills/bill.hpp"
#include "model/trace.hpp"
#include "reports/served.hpp"
#include "reports/summary.hpp"
#include "simulator/job_history.hpp"

namespace allot::cli {

struct Replayed {
  std::optional<StrategyKind> strategy;  ///< Nothing for what really happened.
  Summary summary;
  std::vector<std::pair<std::string, std::string>> refusals;  ///< Each job's id, and the reason.
  std::vector<ServiceFigures> services;
  std::vector<std::pair<std::string, Accuracy>> forecasts;  ///< For the same services.
  std::optional<Currency> currency;                         ///< Nothing if the policy has no prices.
  BillTotals bill;
  Assumption assumption;
  bool is_other_extreme = false;  ///< It repeats the replay before it, with none of the doubtful jobs saving.
};

/// GPU-hours, with a decimal below 100.
std::string hours_in_words(GpuTime time);
nlohmann::ordered_json distribution_as_json(const std::optional<Distribution>& values);

/// One replay, or several side by side. What really happened comes first if it is there, and then allot.
std::string replays_as_text(std::span<const Replayed> replays, const Cluster& cluster, const Zone& zone);
std::string replays_as_json(std::span<const Replayed> replays);

std::string job_history_as_text(const JobHistory& history, std::span<const TraceJob> trace, const Zone& zone);
std::string job_history_as_json(const JobHistory& history, std::span<const TraceJob> trace, const Zone& zone);

}  // namespace allot::cli
