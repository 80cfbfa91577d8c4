#include "planner/fifo.hpp"

#include <functional>

#include "planner/grid.hpp"

namespace allot::planner {
namespace {

std::vector<int> wants_of(const Service& service, Reserve reserve) {
  std::vector<int> wants = service.demand;
  if (reserve == Reserve::peak) std::ranges::fill(wants, std::ranges::max(service.demand));
  for (std::size_t step = wants.size() - 1; step > 0; --step) {
    wants[step - 1] = std::max(wants[step - 1], wants[step] - service.max_swap);
  }
  return wants;
}

/// Leaves the highest `most`, and frees the others in `taken`.
void keep_highest(std::vector<int>& gpus, int most, std::vector<bool>& taken) {
  std::ranges::sort(gpus, std::greater{});
  for (; std::ssize(gpus) > most; gpus.pop_back()) taken[gpus.back()] = false;
}

std::vector<std::vector<std::vector<int>>> serve(const Grid& grid, Reserve reserve) {
  const Problem& problem = grid.problem();
  std::vector<std::vector<std::vector<int>>> plan(problem.services.size());
  std::vector<std::vector<int>> wants;
  std::vector<std::vector<int>> held;
  for (const Service& service : problem.services) {
    wants.push_back(wants_of(service, reserve));
    held.push_back(service.holding);
  }
  for (int step = 0; step < problem.steps; ++step) {
    std::vector<bool> taken(problem.gpus(), true);
    for_gpus(grid.free(step), [&](int gpu) { taken[gpu] = false; });
    for (std::size_t service = 0; service < held.size(); ++service) {
      std::erase_if(held[service], [&](int gpu) { return taken[gpu]; });
      for (const int gpu : held[service]) taken[gpu] = true;
      keep_highest(held[service], wants[service][step], taken);
    }
    for (std::size_t service = 0; service < held.size(); ++service) {
      int swaps = problem.services[service].max_swap;
      for (int gpu = problem.gpus() - 1; gpu >= 0 && swaps > 0; --gpu) {
        if (taken[gpu]) continue;
        taken[gpu] = true;
        held[service].push_back(gpu);
        --swaps;
      }
      keep_highest(held[service], wants[service][step], taken);
      plan[service].emplace_back(held[service].rbegin(), held[service].rend());
    }
  }
  return plan;
}

std::optional<Slot> first_slot(const Grid& grid, int job, int earliest) {
  const Job& what = grid.problem().jobs[job];
  for (int start = std::max(earliest, what.release); start <= grid.problem().last_start(what); ++start) {
    if (const std::optional<int> first = grid.lowest_place(job, start)) return Slot{start, *first};
  }
  return std::nullopt;
}

}  // namespace

Plan fifo(const Problem& problem, Reserve reserve) {
  Grid empty{problem};
  Plan plan{.services = serve(empty, reserve)};
  for (const auto& steps : plan.services) {
    for (int step = 0; step < problem.steps; ++step) {
      for (const int gpu : steps[step]) empty.close({gpu, 1, step, step + 1});
    }
  }
  Grid grid = empty;
  int now = 0;
  for (const int job : empty.movable()) {
    if (const std::optional<Slot> slot = first_slot(grid, job, now)) {
      grid.put(job, *slot);
      now = slot->start;
    } else if (!problem.jobs[job].deadline && first_slot(empty, job, now)) {
      break;
    }
  }
  plan.jobs = grid.slots();
  return plan;
}

}  // namespace allot::planner
