// `allot report`: what was allocated, used and lent in a period. docs/reference/reports.md defines each figure.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/history.hpp"
#include "reports/period/lending.hpp"
#include "reports/period/named_jobs.hpp"
#include "reports/summary.hpp"

namespace allot {

enum class ReportBy : std::uint8_t { team, user, job_class, pool, project, size };

template <>
inline constexpr auto names<ReportBy> =
    std::to_array<std::string_view>({"team", "user", "class", "pool", "project", "size"});

struct FairShare {
  GpuTime fair_share{};
  GpuTime delivered{};  ///< Leaf by leaf, the lesser of the fair share and what was allocated but not lost.
};

struct ReportRow {
  std::string name;
  std::int64_t jobs = 0;
  std::int64_t finished = 0;
  std::int64_t failed = 0;
  std::int64_t runs = 0;
  GpuTime allocated{};
  GpuTime charged{};
  GpuTime lost{};  ///< Allocated, for work that a stop or a node's failure destroyed.
  Activity activity;
  GpuTime on_known_memory{};    ///< Of that allocated, on nodes that state their GPUs' memory.
  double memory_allocated = 0;  ///< Over that time, in bytes times GPU-hours.
  std::optional<Lending> lending;
  std::optional<FairShare> fair_share;
  std::optional<Distribution> wait;
  MetCount guarantees;
  MetCount bursts;
  MetCount deadlines;
  GpuTime service_demand{};
  GpuTime service_demand_met{};
  std::map<Outcome, std::int64_t> stops;
  Gpus idle_gpus_reclaimed;
};

struct ReportQuery {
  ReportBy by = ReportBy::team;
  std::string team;                ///< Only this one and its subtree, unless it is empty.
  Duration stop_cost = unlimited;  ///< How long a stop takes, if that is known to be less than the grace.
  /// Whether jobs, runs and stops after the history's span count too. GPU time there never does.
  bool counts_later_events = false;
};

struct Report {
  ReportBy by = ReportBy::team;
  bool has_data = false;
  // Of the whole cluster, whichever team is asked for.
  GpuTime capacity{};
  GpuTime available{};
  GpuTime allocated{};
  GpuTime lost{};
  Activity activity;

  ReportRow total;
  std::vector<ReportRow> rows;
  std::vector<UnderusedJob> underused;
  std::vector<RestartingJob> restarting;
};

Report report_on(const History& history, const ReportQuery& query);

}  // namespace allot
