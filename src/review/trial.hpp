// This folder replays a history under other policies, for `allot whatif` and `allot review`.
// A trial is one such replay, with what became of each team. verdict.hpp compares two, and proposal.hpp seeks a better
// one.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/bills/money.hpp"
#include "reports/summary.hpp"
#include "simulator/simulation.hpp"

namespace allot::review {

/// The jobs to replay, and the period that counts: from `from` until the options' `until`, or the last job's end.
/// Earlier jobs are replayed too, so that the period does not begin on an empty cluster.
struct Workload {
  std::span<const TraceJob> trace;
  SimulationOptions options;
  Time from;
  Time figures_until = never;  ///< Where GPU time and costs cease to count, if that is before the replay's end.
  int replays = 1;             ///< How often each setting is tried: once as the jobs came, and then perturbed.
  int growth_percent = 0;      ///< More jobs and more demand for services than there were.
};

/// What a trial may vary. The policy must have been fitted to the cluster.
struct Setting {
  Policy policy;
  Cluster cluster;
};

/// How a team and its subtree fared in the period. Its jobs are those submitted in it.
struct Fate {
  std::int64_t jobs = 0;
  std::int64_t finished = 0;
  std::int64_t cut_short = 0;  ///< Refused, or ended before their work was done.
  /// Of those admitted: the time from submission to end, or to the period's end, that made no lasting progress.
  std::optional<Distribution> delay;
  Duration total_delay{};
  std::int64_t stops = 0;
  MetCount guarantees;  ///< The jobs within guarantee, and those that started in time.
  GpuTime lost{};       ///< Work that stops and failures destroyed.
  GpuTime delivered{};  ///< Held, less what was lost.
  GpuTime fair_share{};
  GpuTime unmet{};  ///< Of its services' demand.
  Cents cost = 0;

  [[nodiscard]] Duration mean_delay() const { return delay ? delay->mean : Duration{}; }
  [[nodiscard]] std::int64_t late_guarantees() const { return guarantees.missed(); }
};

/// One for each replay of a trial, the unperturbed one first.
using Fates = std::vector<Fate>;

struct Trial {
  Span span;                         ///< In which GPU time counts.
  std::optional<Currency> currency;  ///< Nothing without prices.
  Fate all;
  std::map<std::string, Fate> teams;  ///< Those that had jobs, runs or demand in the period, and their ancestors.
  ReplayResult result;
  std::vector<Trial> perturbed;  ///< Without their `result`.

  [[nodiscard]] Fate of(const std::string& team) const { return teams.contains(team) ? teams.at(team) : Fate{}; }
  /// Of all jobs, if the team is empty.
  [[nodiscard]] Fates fates(const std::string& team = "") const;
};

Trial try_out(const Workload& workload, const Setting& setting);
/// Its two steps, for a caller who may not need the second.
Trial try_once(const Workload& workload, const Setting& setting);
void add_perturbed(Trial& trial, const Workload& workload, const Setting& setting);
/// The same figures, of something that happened. They leave out services and costs.
Trial appraise(ReplayResult result, const Workload& workload, const Setting& setting);

}  // namespace allot::review
