#include "planner/needs.hpp"

#include <ranges>

#include "model/errors.hpp"

namespace allot::planner {

Needs::Needs(const Grid& grid)
    : weights_{grid.problem().weights()}, totals_(grid.problem().steps), parts_(grid.problem().steps) {
  for (int service = 0; service < std::ssize(grid.problem().services); ++service) add_service(grid, service);
  for (std::vector<Part>& parts : parts_) std::ranges::stable_sort(parts, {}, &Part::loss);
}

void Needs::add_service(const Grid& grid, int service) {
  const Problem& problem = grid.problem();
  const Service& what = problem.services[service];
  ensure(std::ssize(what.demand) == problem.steps, "a service has a demand for each step");
  prices_.push_back(problem.penalty * what.priority);
  const int swap = std::min(what.max_swap, problem.gpus());

  int reach = 0;
  for (const int gpu : what.holding) {
    ensure(gpu >= 0 && gpu < problem.gpus(), "a service holds GPUs that exist");
    if (has(grid.free(0), gpu)) ++reach;
  }
  std::vector<int>& wanted = wanted_.emplace_back(problem.steps);
  for (int step = 0; step < problem.steps; ++step) {
    reach = std::min(reach + swap, grid.room(step));
    wanted[step] = std::min(what.demand[step], reach);
    out_of_reach_ += (what.demand[step] - wanted[step]) * price(service, step);
  }

  int later = 0;
  double later_loss = 0;
  for (int step = problem.steps - 1; step >= 0; --step) {
    const int serving = wanted[step];
    const int warming = std::max(0, later - swap - serving);
    if (warming > 0) parts_[step].push_back({service, warming, later_loss, true});
    if (serving > 0) parts_[step].push_back({service, serving, price(service, step), false});
    if (warming == 0) later_loss = price(service, step);
    later = wanted[step] = serving + warming;
    totals_[step] += later;
  }
}

double Needs::likely_loss(int step, int room) const {
  double loss = 0;
  int lacking = totals_[step] - room;
  for (const Part& part : parts_[step]) {
    if (lacking <= 0) break;
    loss += part.loss * std::min(lacking, part.gpus);
    lacking -= part.gpus;
  }
  return loss;
}

double Needs::least_loss(const Grid& grid) const {
  double loss = out_of_reach_;
  for (int step = 0; step < std::ssize(totals_); ++step) {
    int room = grid.room(step);
    if (room >= totals_[step]) continue;
    for (const Part& part : std::views::reverse(parts_[step])) {
      if (part.warming) continue;
      const int met = std::min(room, part.gpus);
      loss += part.loss * (part.gpus - met);
      room -= met;
    }
  }
  return loss;
}

}  // namespace allot::planner
