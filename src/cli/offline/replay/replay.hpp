// Reads the files of a replay and runs it, for every command that can replay.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/framework/command.hpp"
#include "cli/offline/replay/assumption.hpp"
#include "formats/notation/notation.hpp"
#include "model/history.hpp"
#include "simulator/simulation.hpp"

namespace allot::cli {

struct NamedText {
  std::string name;
  std::string text;
};

struct ReplayTexts {
  NamedText policy;
  NamedText cluster;
  NamedText jobs;
  std::optional<NamedText> demand;
  Notation notation;         ///< Of the jobs and the demand.
  bool is_in_force = false;  ///< The policy is a server's, so it stands even if the cluster has shrunk beneath it.
};

struct Inputs {
  Policy policy;
  Cluster cluster;
  std::vector<TraceJob> trace;
  std::vector<std::vector<Span>> real_runs;  ///< Of each job, or empty.
  std::vector<DemandRecord> demand;
  SimulationOptions options;
  bool counts_to_the_end = false;  ///< Though `options` name no end.

  [[nodiscard]] Assumption assumption() const { return Assumption::about(trace, policy, options.checkpoints); }
  /// Where figures of GPU time end. After the last arrival a replay's cluster empties, as no real one does.
  [[nodiscard]] Time figures_until() const;
  [[nodiscard]] Simulation simulation(StrategyKind strategy) const {
    SimulationOptions chosen = options;
    chosen.strategy = strategy;
    chosen.demand = demand;
    return {policy, cluster, trace, chosen};
  }
};

struct Replay {
  ReplayResult result;
  std::vector<std::string> replicas;
  std::vector<ServiceStatus> services;
};

std::vector<Option> replay_options(bool required);
/// Whether any of those options was given, but for --until, which may also end a period of the server's history.
bool asks_for_a_replay(const Arguments& arguments);

ReplayTexts read_texts(const Arguments& arguments);
/// With the costs and the assumption that the arguments give. Prints its notes on standard error.
Inputs parse_inputs(const ReplayTexts& texts, const Arguments& arguments, bool with_real_runs);
/// Both, with the strategy and the end that the arguments give.
Inputs read_inputs(const Arguments& arguments, bool with_real_runs = false);
/// Under the strategy that the user chose, it notes the refused jobs on standard error, unless it is to be quiet.
Replay replay(const Inputs& inputs, StrategyKind strategy, bool is_quiet = false);
/// Of the whole replay.
History history_of(const Inputs& inputs, const Replay& replay);

}  // namespace allot::cli
