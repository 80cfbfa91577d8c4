#include "cli/offline/plan_report.hpp"

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "formats/table.hpp"
#include "formats/text.hpp"
#include "planner/omissions.hpp"
#include "reports/plan_chart.hpp"

namespace allot::cli {
namespace {

using Json = nlohmann::ordered_json;
using planner::Cause;
using planner::Problem;

/// As a share of the larger of the value and the bound, since either may be negative or 0.
double gap_of(const PlanReport& report) {
  if (report.optimal) return 0;
  return (report.bound - report.score.value) / std::max(std::abs(report.bound), std::abs(report.score.value));
}

std::string why_left_out(const Problem& problem, const planner::Omission& omission) {
  const planner::Job& job = problem.jobs[omission.job];
  switch (omission.cause) {
    case Cause::deadline:
      return fmt::format("cannot meet its deadline, step {}: from its release it would end at step {}", *job.deadline,
                         job.release + job.steps);
    case Cause::horizon:
      return fmt::format("is released at step {}, and the last step is {}", job.release, problem.steps - 1);
    case Cause::size:
      return fmt::format("needs {} GPUs, and the nodes have {}", job.gpus, problem.gpus());
    case Cause::shape:
      return fmt::format("needs {} GPUs, which are neither in one node of {} nor whole nodes", job.gpus,
                         problem.gpus_per_node);
    case Cause::blocked:
      if (!job.deadline) return "has no room beside the running jobs before the horizon";
      return fmt::format("cannot meet its deadline, step {}: running jobs leave it no room in time", *job.deadline);
    case Cause::outbid_by_deadline:
      return fmt::format("misses its deadline, step {}: the plan gives the GPUs to other work", *job.deadline);
    case Cause::outbid:
      break;
  }
  return "waits beyond the horizon: the plan gives the GPUs to other work";
}

std::string range(int first, int count) {
  return count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1);
}

std::string key_to_chart(const Problem& problem, const planner::Plan& plan) {
  const bool each_gpu = charts_each_gpu(problem);
  Table table = each_gpu ? Table{{"mark", "holder", "GPUs", "steps", "priority"}} : Table{};
  for (int job = 0; each_gpu && job < std::ssize(plan.jobs); ++job) {
    if (!plan.jobs[job]) continue;
    const planner::Job& what = problem.jobs[job];
    table.add({std::string{job_mark(job)}, what.name + (what.running_on ? " (running)" : ""),
               range(plan.jobs[job]->first_gpu, what.gpus), range(plan.jobs[job]->start, what.steps),
               fmt::format("{}", what.priority)});
  }
  if (!each_gpu) table.add({"#", "jobs; --svg and --json show each"});
  for (int service = 0; service < std::ssize(plan.services); ++service) {
    const planner::Service& what = problem.services[service];
    table.add({std::string{service_mark(service)}, "service " + what.name, "", "",
               each_gpu ? fmt::format("{}", what.priority) : ""});
  }
  table.add({".", "idle"});
  return table.render();
}

/// Those that merely wait may be thousands, so they share their lines.
std::string left_out(const Problem& problem, const planner::Plan& plan) {
  constexpr std::size_t line_length = 100;
  const std::vector<planner::Omission> omissions = planner::omissions(problem, plan);
  if (omissions.empty()) return "No job is left out.\n";
  std::string text = fmt::format("Left out, {} of {}:", omissions.size(), problem.jobs.size());
  bool is_listing = false;
  for (const planner::Omission& omission : omissions) {
    const std::string name = printable(problem.jobs[omission.job].name);
    if (omission.cause != Cause::outbid) {
      text += fmt::format("\n  {} {}.", name, why_left_out(problem, omission));
    } else if (!std::exchange(is_listing, true)) {
      text += "\n  Waiting beyond the horizon, since the plan gives the GPUs to other work: " + name;
    } else {
      text += (text.size() - text.rfind('\n') + name.size() > line_length ? ",\n    " : ", ") + name;
    }
  }
  return text + "\n";
}

std::string figure(double value) {
  return std::abs(value) < 10 ? fmt::format("{:.4g}", value) : fmt::format("{:.1f}", value);
}

std::string briefly(std::chrono::duration<double> time) {
  return time.count() < 1 ? fmt::format("{:.1f} ms", 1e3 * time.count()) : fmt::format("{:.1f} s", time.count());
}

std::string comparison(const PlanReport& report) {
  Table table{{"", "value", "utilization", "unmet GPU-steps"}};
  const auto add = [&](const char* name, const planner::Score& score) {
    table.add(
        {name, figure(score.value), fmt::format("{:.1f}%", 100 * score.utilization), std::to_string(score.unmet)});
  };
  add("this plan", report.score);
  add("FIFO, peak reserved", report.fifo_reserved);
  add("FIFO, following demand", report.fifo_elastic);
  return table.render();
}

std::string verdict(const PlanReport& report) {
  const std::string time = briefly(report.search_time);
  if (report.optimal) return fmt::format("Planned in {}. The plan is optimal.\n", time);
  return fmt::format("Planned in {}. No plan earns more than {}, a gap of {:.2f}%; {} narrows it.\n", time,
                     figure(report.bound), 100 * gap_of(report), report.exact ? "a longer --time-limit" : "--exact");
}

Json score_json(const planner::Score& score) {
  return {{"value", score.value}, {"utilization", score.utilization}, {"unmet", score.unmet}};
}

}  // namespace

std::string plan_text(const Problem& problem, const PlanReport& report) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", plan_chart(problem, report.plan), key_to_chart(problem, report.plan),
                     left_out(problem, report.plan), comparison(report), verdict(report));
}

std::string plan_json(const Problem& problem, const PlanReport& report) {
  Json json = score_json(report.score);
  json["bound"] = report.bound;
  json["gap"] = gap_of(report);
  json["optimal"] = report.optimal;
  json["seconds"] = {{"plan", report.search_time.count()}, {"bound", report.bound_time.count()}};
  json["fifo"] = {{"reserved", score_json(report.fifo_reserved)}, {"elastic", score_json(report.fifo_elastic)}};
  for (const char* key : {"jobs", "left_out", "services"}) json[key] = Json::object();
  for (std::size_t job = 0; job < problem.jobs.size(); ++job) {
    if (const std::optional<planner::Slot>& slot = report.plan.jobs[job]) {
      json["jobs"][problem.jobs[job].name] = {{"start", slot->start}, {"first_gpu", slot->first_gpu}};
    }
  }
  for (const planner::Omission& omission : planner::omissions(problem, report.plan)) {
    json["left_out"][problem.jobs[omission.job].name] = {{"cause", name_of(omission.cause)},
                                                         {"message", why_left_out(problem, omission)}};
  }
  for (std::size_t service = 0; service < problem.services.size(); ++service) {
    json["services"][problem.services[service].name] = report.plan.services[service];
  }
  return json.dump() + "\n";
}

}  // namespace allot::cli
