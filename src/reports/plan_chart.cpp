#include "reports/plan_chart.hpp"

#include <vector>

#include <fmt/core.h>

namespace allot {
namespace {

using planner::Plan;
using planner::Problem;

constexpr int max_rows = 64;
constexpr int max_columns = 100;
constexpr int stacked_rows = 16;

struct ChartLine {
  std::string label;
  std::string marks;
};

std::vector<ChartLine> each_gpu(const Problem& problem, const Plan& plan) {
  std::vector<ChartLine> lines;
  lines.reserve(problem.gpus());
  for (int gpu = 0; gpu < problem.gpus(); ++gpu) {
    const bool opens_node = problem.nodes > 1 && gpu % problem.gpus_per_node == 0;
    const std::string node = opens_node ? fmt::format("node {:<2} ", gpu / problem.gpus_per_node) : "";
    lines.push_back({fmt::format("{}GPU {:>2}", node, gpu), std::string(problem.steps, '.')});
  }
  for (int job = 0; job < std::ssize(plan.jobs); ++job) {
    if (!plan.jobs[job]) continue;
    const auto [start, first] = *plan.jobs[job];
    for (int gpu = first; gpu < first + problem.jobs[job].gpus; ++gpu) {
      std::fill_n(lines[gpu].marks.begin() + start, problem.end_of(problem.jobs[job], start) - start, job_mark(job));
    }
  }
  for (int service = 0; service < std::ssize(plan.services); ++service) {
    for (int step = 0; step < problem.steps; ++step) {
      for (const int gpu : plan.services[service][step]) lines[gpu].marks[step] = service_mark(service);
    }
  }
  return lines;
}

/// The GPU-steps between two steps: of each service, and last of all jobs.
std::vector<int> layers_of(const Problem& problem, const Plan& plan, int from, int until) {
  std::vector<int> layers;
  for (const auto& steps : plan.services) {
    layers.push_back(0);
    for (int step = from; step < until; ++step) layers.back() += static_cast<int>(steps[step].size());
  }
  layers.push_back(0);
  for (std::size_t job = 0; job < plan.jobs.size(); ++job) {
    if (!plan.jobs[job]) continue;
    const int start = plan.jobs[job]->start;
    const int steps = std::min(until, problem.end_of(problem.jobs[job], start)) - std::max(from, start);
    layers.back() += std::max(steps, 0) * problem.jobs[job].gpus;
  }
  return layers;
}

/// A row shows the layer that covers its middle.
std::vector<ChartLine> stacked(const Problem& problem, const Plan& plan, int steps_per_column) {
  const int rows = std::min(stacked_rows, problem.gpus());
  std::vector<ChartLine> lines(rows);
  for (int row = 0; row < rows; row += 4)
    lines[row].label = fmt::format("{} GPUs", problem.gpus() * (rows - row) / rows);
  for (int from = 0; from < problem.steps; from += steps_per_column) {
    const int until = std::min(problem.steps, from + steps_per_column);
    const std::vector<int> layers = layers_of(problem, plan, from, until);
    int layer = 0;
    int below = 0;
    for (int row = 0; row < rows; ++row) {
      const double middle = (row + 0.5) / rows * problem.gpus() * (until - from);
      while (layer < std::ssize(layers) && below + layers[layer] < middle) below += layers[layer++];
      const char busy = layer < std::ssize(plan.services) ? service_mark(layer) : '#';
      lines[rows - 1 - row].marks += layer < std::ssize(layers) ? busy : '.';
    }
  }
  return lines;
}

}  // namespace

bool charts_each_gpu(const Problem& problem) { return problem.gpus() <= max_rows && problem.steps <= max_columns; }

char job_mark(int job) {
  // Without those that pass for a service's digit.
  constexpr std::string_view marks = "abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ";
  return marks[job % marks.size()];
}

char service_mark(int service) { return static_cast<char>('0' + (service + 1) % 10); }

std::string plan_chart(const Problem& problem, const Plan& plan) {
  const int steps_per_column = (problem.steps + max_columns - 1) / max_columns;
  const std::vector<ChartLine> lines =
      charts_each_gpu(problem) ? each_gpu(problem, plan) : stacked(problem, plan, steps_per_column);
  const auto columns = static_cast<int>(lines.front().marks.size());
  const int width = columns <= 32 ? 2 : 1;
  const int columns_per_tick = width == 2 ? 4 : 10;
  std::size_t margin = 0;
  for (const ChartLine& line : lines) margin = std::max(margin, line.label.size());

  std::string chart;
  for (const ChartLine& line : lines) {
    chart += fmt::format("{:>{}} |", line.label, margin);
    for (const char mark : line.marks) chart.append(width, mark);
    chart += "|\n";
  }
  chart += fmt::format("{:>{}}  ", "step", margin);
  for (int column = 0; column < columns; column += columns_per_tick) {
    const bool is_last = column + columns_per_tick >= columns;
    chart += fmt::format("{:<{}}", column * steps_per_column, is_last ? 1 : columns_per_tick * width);
  }
  return chart + "\n";
}

}  // namespace allot
