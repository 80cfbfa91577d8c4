#include "cli/offline/replay/replay.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/framework/file_options.hpp"
#include "cli/offline/replay/replay_report.hpp"
#include "formats/cluster_file.hpp"
#include "formats/demand_file.hpp"
#include "formats/files.hpp"
#include "formats/jobs_file.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/real_runs.hpp"
#include "formats/text.hpp"
#include "model/policy_checks.hpp"
#include "model/reservations.hpp"
#include "reports/replayed_history.hpp"

namespace allot::cli {
namespace {

/// A line on the terminal that shows how far a replay is, once it has taken long enough to wonder.
class ProgressLine {
 public:
  void show(StrategyKind strategy, double progress) {
    if (!is_terminal_ || Clock::now() < next_) return;
    fmt::print(stderr, "\rreplaying under {}: {:3.0f}%", name_of(strategy), 100 * progress);
    next_ = Clock::now() + std::chrono::milliseconds{100};
    is_shown_ = true;
  }

  void clear() const {
    if (is_shown_) fmt::print(stderr, "\r\x1b[K");
  }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_ = false;
  Clock::time_point next_ = Clock::now() + std::chrono::milliseconds{300};
};

void add_demand(const NamedText& file, const Notation& notation, Inputs& inputs, std::vector<std::string>& notes) {
  const Zone& zone = inputs.policy.zone;
  inputs.demand = parse_demand_file(file.text, file.name, zone, notation);
  for (std::string& note : match_to_services(inputs.demand, inputs.policy, file.name)) notes.push_back(std::move(note));
  const DemandReplay replay{inputs.demand};
  if (inputs.trace.empty() || replay.begins() == never) return;
  const auto [first, last] = std::ranges::minmax_element(inputs.trace, {}, &TraceJob::submit);
  if (last->submit < replay.begins() || first->submit >= replay.ends()) {
    notes.push_back(fmt::format("no job is submitted during the demand, which lasts from {} until {}",
                                zone.format(replay.begins()), zone.format(replay.ends())));
  }
}

void note_refusals(const ReplayResult& result, std::span<const TraceJob> trace) {
  constexpr std::size_t most_listed = 5;
  std::size_t refused = 0;
  for (const JobResult& job : result.jobs) {
    if (!job.refusal || ++refused > most_listed) continue;
    fmt::print(stderr, "note: job {} is refused: {}\n", printable(trace[number(job.id) - 1].id),
               printable(*job.refusal));
  }
  if (refused > most_listed) {
    fmt::print(stderr, "note: {} more jobs are refused; allot simulate --json lists them all\n", refused - most_listed);
  }
}

}  // namespace

Time Inputs::figures_until() const {
  if (options.until || counts_to_the_end || trace.empty()) return never;
  const auto [first, last] = std::ranges::minmax_element(trace, {}, &TraceJob::submit);
  const DemandReplay services{demand};
  const Time until = std::max(last->submit, services.ends());
  // Jobs that all come at once are a batch, and the time that it takes is the only period that it has.
  return until > std::min(first->submit, services.begins()) ? until : never;
}

std::vector<Option> replay_options(bool required) {
  return with_notation_options(
      {{"cluster", "FILE", "The nodes and their outages", required},
       {"policy", "FILE", "The policy", required},
       {"jobs", "FILE", "The jobs, as CSV; - for standard input", required},
       {"demand", "FILE", "The services' demand, as CSV: time, and a column for each"},
       {"strategy", "STRATEGY", "share (the default), or a baseline: fifo, fifo-static, sjf-static"},
       {"until", "TIME", "End at this time; 'end' counts GPU time until the last job's end, and not its arrival"},
       {"checkpoints", "BOOL", "Whether the jobs that do not say so save when told to stop (true)"},
       {"stop-cost", "DURATION", "How long a stopped run keeps its GPUs (20s; at most its grace)"},
       {"restart-cost", "DURATION", "How long a resumed run makes no progress (60s)"},
       {"durations", "NOTATION", "For 30:00 in CSV: hours-minutes or minutes-seconds"},
       encoding_option()});
}

bool asks_for_a_replay(const Arguments& arguments) {
  return std::ranges::any_of(replay_options(false), [&](const Option& option) {
    return option.name != "until" && arguments.has(option.name);
  });
}

ReplayTexts read_texts(const Arguments& arguments) {
  for (const char* name : {"cluster", "policy", "jobs"}) {
    if (!arguments.has(name)) Arguments::refuse(name, "it is missing; a replay needs --cluster, --policy and --jobs");
  }
  const auto read = [&](std::string_view option, std::size_t max_bytes) {
    const std::string& path = arguments.text(option);
    return NamedText{file_name(path), read_text(path, encoding_of(arguments, path), max_bytes)};
  };
  ReplayTexts texts{read("policy", max_yaml_bytes), read("cluster", max_yaml_bytes), read("jobs", max_csv_bytes)};
  if (arguments.has("demand")) texts.demand = read("demand", max_csv_bytes);
  texts.notation = notation_of(arguments);
  texts.notation.durations = arguments.choice<DurationNotation>("durations");
  return texts;
}

Inputs parse_inputs(const ReplayTexts& texts, const Arguments& arguments, bool with_real_runs) {
  Inputs inputs{.policy = parse_policy(texts.policy.text, texts.policy.name)};
  SimulationOptions& options = inputs.options;
  options.stop_cost = arguments.duration("stop-cost").value_or(options.stop_cost);
  options.restart_cost = arguments.duration("restart-cost").value_or(options.restart_cost);
  options.checkpoints = arguments.parsed("checkpoints", parse_bool).value_or(options.checkpoints);

  inputs.cluster = parse_cluster(texts.cluster.text, texts.cluster.name, inputs.policy.zone);
  if (texts.is_in_force) {
    inputs.policy = place_reservations(std::move(inputs.policy), inputs.cluster);
  } else {
    inputs.policy = fit_to_cluster(std::move(inputs.policy), inputs.cluster, texts.policy.name);
    check_services(inputs.policy, inputs.cluster, texts.policy.name, Time{});
  }
  const auto& [name, text] = texts.jobs;
  JobsFile file = parse_jobs(text, name, inputs.policy.zone, texts.notation);
  inputs.trace = std::move(file.jobs);
  if (with_real_runs) inputs.real_runs = parse_real_runs(text, name, inputs.policy.zone, inputs.trace, texts.notation);
  std::vector<std::string> notes = std::move(file.notes);
  if (texts.demand) {
    add_demand(*texts.demand, texts.notation, inputs, notes);
  } else if (!inputs.policy.services.empty() && !texts.is_in_force) {
    notes.emplace_back("without --demand, each service keeps its fewest replicas");
  }
  if (const Duration grace = inputs.policy.contract.grace; arguments.has("stop-cost") && options.stop_cost > grace) {
    notes.push_back(fmt::format("a stop costs at most the run's grace, which is {} by default", to_string(grace)));
  }
  for (const std::string& note : notes) fmt::print(stderr, "note: {}\n", printable(note));
  return inputs;
}

Inputs read_inputs(const Arguments& arguments, bool with_real_runs) {
  Inputs inputs = parse_inputs(read_texts(arguments), arguments, with_real_runs);
  const Zone zone = inputs.policy.zone;
  SimulationOptions& options = inputs.options;
  options.strategy = arguments.choice<StrategyKind>("strategy").value_or(options.strategy);
  inputs.counts_to_the_end = arguments.find("until") == "end";
  if (!inputs.counts_to_the_end) options.until = arguments.time("until", zone);
  if (!inputs.trace.empty() && options.until && *options.until < DemandReplay{inputs.demand}.begins()) {
    const Time first = std::ranges::min(inputs.trace, {}, &TraceJob::submit).submit;
    if (*options.until < first) {
      Arguments::refuse("until", fmt::format("{} is before the first job, at {}; give a time, not a duration",
                                             zone.format(*options.until), zone.format(first)));
    }
  }
  return inputs;
}

Replay replay(const Inputs& inputs, StrategyKind strategy, bool is_quiet) {
  Simulation simulation = inputs.simulation(strategy);
  ProgressLine progress;
  while (simulation.step()) progress.show(strategy, simulation.progress());
  progress.clear();
  Replay done{.replicas = simulation.replicas(), .services = simulation.services()};
  done.result = std::move(simulation).finish();
  if (strategy == inputs.options.strategy && !is_quiet) note_refusals(done.result, inputs.trace);
  return done;
}

History history_of(const Inputs& inputs, const Replay& replay) {
  return history_of(replay.result, {inputs.trace, replay.replicas, inputs.demand}, inputs.policy, inputs.cluster);
}

}  // namespace allot::cli
