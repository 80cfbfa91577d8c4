#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "cli/framework/command.hpp"
#include "cli/framework/file_options.hpp"
#include "cli/offline/plan_report.hpp"
#include "formats/files.hpp"
#include "formats/plan_file.hpp"
#include "formats/text.hpp"
#include "planner/exact.hpp"
#include "planner/fifo.hpp"
#include "planner/relaxation.hpp"
#include "planner/solve.hpp"
#include "reports/plan_chart.hpp"

namespace allot::cli {
namespace {

using Clock = std::chrono::steady_clock;
using planner::Problem;

constexpr Duration usual_exact_limit = std::chrono::minutes{1};

planner::Score checked_score(const Problem& problem, const planner::Plan& plan) {
  planner::Score score = planner::score(problem, plan);
  if (!score.faults.empty()) {
    throw std::logic_error{"allot made an invalid plan, which is a bug: " + printable(score.faults.front())};
  }
  return score;
}

void offer(const Problem& problem, planner::Plan plan, PlanReport& report) {
  planner::Score score = checked_score(problem, plan);
  if (score.value <= report.score.value) return;
  report.plan = std::move(plan);
  report.score = std::move(score);
}

bool meets_bound(const PlanReport& report) {
  return report.score.value >= report.bound - 1e-9 * std::abs(report.bound);
}

/// A search cannot be interrupted, so each gets half of the time that is left, at the pace of the one before.
void search_until(const Problem& problem, Clock::time_point deadline, PlanReport& report) {
  const planner::Effort usual = planner::usual_effort(problem);
  planner::Effort effort = usual;
  for (auto took = report.search_time; !meets_bound(report);) {
    const Clock::time_point start = Clock::now();
    const double growth = std::min(4.0, (deadline - start) / (2 * took));
    effort = {.work = static_cast<std::int64_t>(static_cast<double>(effort.work) * growth), .seed = effort.seed + 1};
    if (effort.work < usual.work) return;
    offer(problem, planner::solve(problem, effort, report.plan.jobs), report);
    took = Clock::now() - start;
  }
}

PlanReport make_plan(const Problem& problem, bool exact, std::optional<Duration> limit) {
  const Clock::time_point start = Clock::now();
  PlanReport report{.plan = planner::solve(problem, planner::usual_effort(problem)), .exact = exact};
  report.search_time = Clock::now() - start;
  report.score = checked_score(problem, report.plan);
  for (const auto& [reserve, score] : {std::pair{planner::Reserve::peak, &report.fifo_reserved},
                                       std::pair{planner::Reserve::demand, &report.fifo_elastic}}) {
    planner::Plan baseline = planner::fifo(problem, reserve);
    *score = checked_score(problem, baseline);
    offer(problem, std::move(baseline), report);
  }

  const Clock::time_point planned = Clock::now();
  if (exact) {
    const auto spent = std::chrono::ceil<Duration>(planned - start);
    planner::Exact best = planner::solve_exactly(problem, report.plan, limit.value_or(usual_exact_limit) - spent);
    if (!best.trouble.empty()) fmt::print(stderr, "warning: --exact stopped early: {}\n", best.trouble);
    report.bound = best.bound;
    offer(problem, std::move(best.plan), report);
  } else {
    report.bound = planner::upper_bound(problem, report.score.value);
    report.bound_time = Clock::now() - planned;
    if (limit) search_until(problem, start + *limit, report);
  }
  if (exact || limit) report.search_time = Clock::now() - start;
  report.optimal = meets_bound(report);
  if (report.optimal) report.bound = report.score.value;
  return report;
}

int plan(const Arguments& arguments) {
  const std::optional<Duration> limit = arguments.duration("time-limit");
  if (limit && *limit <= Duration{}) Arguments::refuse("time-limit", "it must be more than 0, as in 30s");
  const std::optional<std::string> svg = arguments.find("svg");
  if (svg == "-" && arguments.has("json")) Arguments::refuse("svg", "--json has standard output; name a file");
  const std::string& path = arguments.text("PROBLEM");
  const Problem problem = read_problem(path, encoding_of(arguments, path));
  const PlanReport report = make_plan(problem, arguments.has("exact"), limit);

  // The picture comes last, so that a path that cannot be written does not cost a long search its result.
  if (svg != "-") fmt::print("{}", arguments.has("json") ? plan_json(problem, report) : plan_text(problem, report));
  if (svg) {
    std::fflush(stdout);
    const std::string title = fmt::format("{}: value {:.1f}, utilization {:.1f}%", printable(file_name(path)),
                                          report.score.value, 100 * report.score.utilization);
    write_file(*svg, plan_svg(problem, report.plan, title));
  }
  return 0;
}

}  // namespace

Command plan_command() {
  return {.name = "plan",
          .summary = "Lay jobs and services on GPUs and time, for the most value",
          .positionals = {{"PROBLEM", "The problem file, or - for standard input"}},
          .options = {{"time-limit", "DURATION", "Go on for at most this long (with --exact, 1m by default)"},
                      {"svg", "FILE", "Also draw the plan in this file"},
                      encoding_option()},
          .flags = {{"exact", "Seek the optimum and its proof, with CBC"}, {"json", "Print the plan as JSON"}},
          .details =
              "Without --exact and --time-limit, a problem always gets the same plan. At its time limit, --exact\n"
              "prints its best plan and the gap to the bound. Try it on examples/plan/day.yaml.",
          .run = plan};
}

}  // namespace allot::cli
