// This folder turns runs into figures: period/ for `allot report`, bills/ for chargeback, inventory/ for future needs.
// This is the summary of a replay.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/cluster.hpp"
#include "model/policy.hpp"
#include "model/replay_result.hpp"
#include "model/trace.hpp"

namespace allot {

struct Distribution {
  Duration mean{};
  Duration p50{};
  Duration p90{};
  Duration p99{};
};

/// Nothing for no values.
std::optional<Distribution> distribution_of(std::vector<Duration> values);

/// How often something was wanted, and how often it came about.
struct MetCount {
  std::int64_t of = 0;
  std::int64_t met = 0;

  void add(std::optional<bool> was_met) {
    if (was_met) ++of;
    if (was_met == true) ++met;
  }
  [[nodiscard]] std::int64_t missed() const { return of - met; }
};

/// The figures of some jobs: a team's, or all.
struct Figures {
  std::size_t jobs = 0;
  std::size_t refused = 0;
  std::size_t finished = 0;
  std::size_t never_started = 0;  ///< Of those admitted.
  /// Until the first run or, for a job that was still waiting, until the end.
  std::optional<Distribution> wait;
  /// Of the same jobs: the time from submission to their end, or the replay's, that made no lasting progress.
  std::optional<Distribution> delay;
  std::size_t stops = 0;
  MetCount guarantees;  ///< The jobs within guarantee, and those that started in time.
  GpuTime held{};
  GpuTime lost{};      ///< Held for work that a stop or a node's failure destroyed.
  GpuTime overhead{};  ///< Held while stopping and restarting.

  // In the period alone.
  GpuTime delivered{};  ///< Held, less what was lost.
  GpuTime charged{};
  GpuTime fair_share{};
  GpuTime fair_share_and_delivered{};  ///< Team by team, the lesser of the two.
};

struct TeamFigures {
  std::string team;
  Figures figures;
};

struct Summary {
  Span span;
  Span period;           ///< Its first part, to which the figures of time belong.
  double occupancy = 0;  ///< The part of the period's GPU time that was delivered.
  Figures all;
  std::vector<TeamFigures> teams;  ///< Parents first; each includes its subtree.
};

struct SummaryScope {
  std::span<const TraceJob> trace;  ///< What the replay's jobs asked for.
  Time until = never;               ///< The end of the period.
  Duration stop_cost{};
};

/// The jobs must be in the order of their ids. A run of none of them is a replica's, and counts only as GPU time.
Summary summarize(const ReplayResult& result, const Policy& policy, const Cluster& cluster, const SummaryScope& scope);

}  // namespace allot
