#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "cli/framework/command.hpp"
#include "cli/offline/replay/replay_history.hpp"
#include "cli/offline/replay/replay_html.hpp"
#include "cli/offline/replay/replay_report.hpp"
#include "formats/files.hpp"
#include "formats/runs_file.hpp"
#include "formats/text.hpp"
#include "reports/level.hpp"
#include "reports/replayed_history.hpp"
#include "simulator/real_outcome.hpp"

namespace allot::cli {
namespace {

void refuse_together(const Arguments& arguments, std::string_view flag,
                     std::initializer_list<std::string_view> others) {
  for (const std::string_view other : others) {
    if (arguments.has(flag) && arguments.has(other)) {
      Arguments::refuse(flag, fmt::format("it does not go with --{}; leave one of them out", other));
    }
  }
}

ServiceFigures digest(const Inputs& inputs, const Service& service, const Replay& replay) {
  std::vector<const Run*> runs;
  for (const Run& run : replay.result.runs) {
    const std::int64_t replica = number(run.job) - std::ssize(inputs.trace);
    if (replica > 0 && replay.replicas[replica - 1] == service.name) runs.push_back(&run);
  }
  const auto record = std::ranges::find(inputs.demand, service.name, &DemandRecord::service);
  const auto demand = record == inputs.demand.end() ? std::span<const DemandStretch>{} : record->stretches;
  return figures_of(service, demand, runs, common(replay.result.span, {Time::min(), inputs.figures_until()}));
}

Summary summary_of(const Inputs& inputs, const ReplayResult& result) {
  return summarize(result, inputs.policy, inputs.cluster,
                   {inputs.trace, inputs.figures_until(), inputs.options.stop_cost});
}

void add_bill(const Inputs& inputs, const Replay& replay, Replayed& replayed) {
  if (!inputs.policy.prices) return;
  const Bill bill = ReplayHistory{inputs, replay}.bill();
  replayed.currency = bill.currency;
  replayed.bill = add_up(bill);
}

/// A trace does not say where a job really ran, so it is billed as on the first node of a pool and model that it
/// allows.
Replayed digest_reality(const Inputs& inputs) {
  Replay real{real_outcome(inputs.trace, inputs.real_runs, inputs.options.until)};
  Replayed replayed{.summary = summary_of(inputs, real.result)};
  const auto allows = [](const std::vector<std::string>& choices, const std::string& name) {
    return choices.empty() || std::ranges::count(choices, name) > 0;
  };
  for (Run& run : real.result.runs) {
    const JobRequest& request = inputs.trace[number(run.job) - 1].request;
    const auto node = std::ranges::find_if(inputs.cluster.nodes, [&](const Node& one) {
      return one.capacity.gpus > Gpus{} && allows(request.pools, one.pool) && allows(request.gpu_models, one.model);
    });
    if (node != inputs.cluster.nodes.end()) run.parts.front().node = node->name;
    if (request.tier == best_effort_tier) run.best_effort_since = run.start;
    run.tier = request.tier;
  }
  add_bill(inputs, real, replayed);
  return replayed;
}

Replayed digest(const Inputs& inputs, StrategyKind strategy, const Replay& replay) {
  const ReplayResult& result = replay.result;
  Replayed replayed{.strategy = strategy, .summary = summary_of(inputs, result), .assumption = inputs.assumption()};
  for (const JobResult& job : result.jobs) {
    if (job.refusal) replayed.refusals.emplace_back(inputs.trace[number(job.id) - 1].id, *job.refusal);
  }
  for (const Service& service : inputs.policy.services) replayed.services.push_back(digest(inputs, service, replay));
  for (const ServiceStatus& status : replay.services) replayed.forecasts.emplace_back(status.name, status.accuracy);
  add_bill(inputs, replay, replayed);
  return replayed;
}

/// Allot again, with none of the doubtful jobs saving. The baselines stop nothing, so to them it is all the same.
Replayed digest_other_extreme(Inputs& inputs) {
  inputs.options.checkpoints = false;
  Replayed replayed = digest(inputs, StrategyKind::share, replay(inputs, StrategyKind::share, /*is_quiet=*/true));
  replayed.is_other_extreme = true;
  inputs.options.checkpoints = true;
  return replayed;
}

/// For output that has no place for it.
void note_assumption(const Inputs& inputs) {
  if (const Assumption assumed = inputs.assumption(); assumed.jobs > 0)
    fmt::print(stderr, "note: {}\n", assumed.in_words());
}

void print_job_history(const Inputs& inputs, const Arguments& arguments) {
  if (inputs.options.strategy != StrategyKind::share) {
    Arguments::refuse("why", "only the strategy share gives reasons; leave out --strategy");
  }
  const auto row = std::ranges::find(inputs.trace, arguments.text("why"), &TraceJob::id);
  if (row == inputs.trace.end()) {
    Arguments::refuse("why", fmt::format("{} has no job with the id {}", file_name(arguments.text("jobs")),
                                         in_quotes(arguments.text("why"))));
  }
  note_assumption(inputs);
  Simulation simulation = inputs.simulation(StrategyKind::share);
  const JobHistory history = follow(simulation, JobId{row - inputs.trace.begin() + 1});
  fmt::print("{}", (arguments.has("json") ? job_history_as_json : job_history_as_text)(history, inputs.trace,
                                                                                       inputs.policy.zone));
}

std::vector<StrategyKind> strategies_to_compare(const Inputs& inputs) {
  using enum StrategyKind;
  if (inputs.real_runs.empty()) return {fifo_static, sjf_static, fifo, share};
  // An imported policy has no guarantees at first, and so its teams would have no private nodes.
  const auto has_guarantee = [](const Team* team) { return !team->guarantee.empty(); };
  if (std::ranges::none_of(inputs.policy.all_teams(), has_guarantee)) return {share, fifo};
  return {share, fifo, fifo_static, sjf_static};
}

bool gives_standard_output_to_a_file(const Arguments& arguments) {
  std::string_view taken_by = arguments.has("json") ? "json" : "";
  for (const std::string_view file : {"runs", "html"}) {
    if (arguments.find(file) != "-") continue;
    if (!taken_by.empty())
      Arguments::refuse(file, fmt::format("standard output is taken by --{}; name a file", taken_by));
    taken_by = file;
  }
  return !taken_by.empty() && !arguments.has("json");
}

bool are_one_file(const std::string& one, const std::string& other) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (one == "-" || other == "-" || fs::is_other(one, missing)) return false;
  return fs::equivalent(one, other, missing) ||
         fs::absolute(one).lexically_normal() == fs::absolute(other).lexically_normal();
}

void refuse_to_overwrite(const Arguments& arguments, std::string_view output) {
  const std::optional<std::string> path = arguments.find(output);
  for (const std::string_view other : {"cluster", "policy", "jobs", "demand", "runs"}) {
    if (path && other != output && arguments.has(other) && are_one_file(*path, arguments.text(other))) {
      Arguments::refuse(output, fmt::format("it would replace the file of --{}; name another", other));
    }
  }
}

/// It names no folder, since the file is for others to read.
std::string title_of_replay(const Arguments& arguments, StrategyKind strategy) {
  const auto name = [&](const char* file) {
    return std::filesystem::path{file_name(arguments.text(file))}.filename().string();
  };
  return fmt::format("{} under {}{}", name("jobs"), name("policy"),
                     strategy == StrategyKind::share ? "" : fmt::format(", by {}", name_of(strategy)));
}

int simulate(const Arguments& arguments) {
  refuse_together(arguments, "compare", {"strategy", "runs", "why"});
  refuse_together(arguments, "why", {"runs", "html"});
  for (const std::string_view output : {"runs", "html"}) refuse_to_overwrite(arguments, output);
  const bool prints_a_file = gives_standard_output_to_a_file(arguments);
  Inputs inputs = read_inputs(arguments, /*with_real_runs=*/arguments.has("compare"));
  if (arguments.has("why")) {
    print_job_history(inputs, arguments);
    return 0;
  }
  const std::vector strategies =
      arguments.has("compare") ? strategies_to_compare(inputs) : std::vector{inputs.options.strategy};
  std::vector<Replayed> replays;
  if (!inputs.real_runs.empty()) replays.push_back(digest_reality(inputs));
  std::optional<ReplayHistory> charted;
  for (const StrategyKind strategy : strategies) {
    const Replay done = replay(inputs, strategy);
    if (const auto path = arguments.find("runs")) {
      write_file(*path,
                 format_runs(done.result.runs, [&](JobId job) { return job_name(job, inputs.trace, done.replicas); }));
    }
    replays.push_back(digest(inputs, strategy, done));
    if (strategy != inputs.options.strategy) continue;
    if (arguments.has("html")) charted.emplace(inputs, done);
    if (arguments.has("compare") && !arguments.has("checkpoints") && inputs.assumption().jobs > 0) {
      replays.push_back(digest_other_extreme(inputs));
    }
  }
  if (charted) {
    write_file(arguments.text("html"),
               replay_html(title_of_replay(arguments, inputs.options.strategy), *charted, replays));
  }
  if (prints_a_file) {
    note_assumption(inputs);
    return 0;
  }
  fmt::print("{}", arguments.has("json") ? replays_as_json(replays)
                                         : replays_as_text(replays, inputs.cluster, inputs.policy.zone));
  return 0;
}

}  // namespace

Command simulate_command() {
  std::vector<Option> options = replay_options(/*required=*/true);
  options.push_back({"runs", "FILE", "Write every run to this CSV file"});
  options.push_back({"html", "FILE", "Write the charts as one web page, which needs no server"});
  options.push_back({"why", "JOB", "Tell when this job waited, ran and was stopped, and why"});
  return {
      .name = "simulate",
      .summary = "Replay a file of jobs under a policy",
      .options = std::move(options),
      .flags = {{"compare", "Put the strategies side by side, and what really happened if the jobs tell"},
                {"json", "Print the result as JSON"}},
      .details =
          "A job that the policy refuses is noted on standard error, and is no error.\n"
          "If some jobs do not say whether they save, --compare replays allot with all of them saving, and with none.\n"
          "The baselines reserve each service's peak all day.",
      .run = simulate};
}

}  // namespace allot::cli
