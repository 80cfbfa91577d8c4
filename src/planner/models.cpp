#include "planner/models.hpp"

#include <set>
#include <utility>

namespace allot::planner {
namespace {

using Limit = Program::Limit;

/// CBC needs about a gigabyte for this many terms.
constexpr std::int64_t max_terms = 4'000'000;

/// Few services take longer to move, and each such step costs a look at every place of every job.
constexpr int max_eviction_steps = 6;

/// Begins a model with what it cannot change: the running jobs' earnings, and the loss if no demand were met.
Model empty_model(const Grid& grid, const Needs& needs) {
  Model model{.program = {.constant = grid.earned()}};
  const Problem& problem = grid.problem();
  for (int service = 0; service < std::ssize(problem.services); ++service) {
    for (int step = 0; step < problem.steps; ++step) {
      model.program.constant -= needs.price(service, step) * problem.services[service].demand[step];
    }
  }
  return model;
}

/// Gives a job a variable for each slot, of which it takes at most one.
void add_choices(Model& model, const Grid& grid, int job, const std::vector<Slot>& slots, std::optional<Slot> known) {
  Limit once{.most = 1};
  for (const Slot slot : slots) {
    const int variable = model.program.add({.worth = grid.earnings(job, slot.start), .start = slot == known ? 1. : 0.});
    model.choices.push_back({variable, job, slot});
    once.terms.push_back({variable});
  }
  if (slots.size() > 1) model.program.limits.push_back(std::move(once));
}

/// The demand that a service meets in a step is no more than the sum of `held`. Returns its variable.
int add_met(Program& program, const Needs& needs, int service, int step, int demand, const std::vector<int>& held) {
  const int met = program.add({.most = 1.0 * demand, .worth = needs.price(service, step), .whole = false});
  Limit limit{.terms = {{met}}};
  for (const int variable : held) limit.terms.push_back({variable, -1});
  program.limits.push_back(std::move(limit));
  return met;
}

class Counting {
 public:
  Counting(const Grid& grid, const Needs& needs)
      : grid_{grid},
        problem_{grid.problem()},
        needs_{needs},
        model_{empty_model(grid, needs)},
        running_(problem_.steps),
        room_(problem_.steps),
        met_(problem_.steps) {}

  Model build(const Plan& known) && {
    for (const int job : grid_.movable()) add_job(job, known.jobs[job]);
    for (int service = 0; service < std::ssize(problem_.services); ++service) {
      add_service(service, known.services[service]);
    }
    for (int step = 0; step < problem_.steps; ++step) {
      for (const auto& [variable, gpus] : running_[step]) room_[step].terms.push_back({variable, 1.0 * gpus});
      room_[step].most = grid_.room(step);
      add_limit(std::move(room_[step]));
      add_shortage(step);
      for (const int size : sizes_) add_packing(step, size);
    }
    return std::move(model_);
  }

 private:
  struct Running {
    int variable = 0;
    int gpus = 0;
  };

  void add_limit(Limit limit) {
    if (!limit.terms.empty()) model_.program.limits.push_back(std::move(limit));
  }

  void add_job(int job, std::optional<Slot> known) {
    const Job& what = problem_.jobs[job];
    std::vector<Slot> slots;
    for (int start = what.release; start <= problem_.last_start(what); ++start) {
      if (grid_.lowest_place(job, start)) slots.push_back({.start = start});
    }
    if (known) known->first_gpu = 0;
    add_choices(model_, grid_, job, slots, known);
    for (const Model::Choice& choice : std::span{model_.choices}.last(slots.size())) {
      for (int step = choice.slot.start; step < problem_.end_of(what, choice.slot.start); ++step) {
        running_[step].push_back({choice.variable, what.gpus});
      }
    }
    if (what.gpus > 1) sizes_.insert(std::min(what.gpus, problem_.gpus_per_node));
  }

  void add_service(int service, const std::vector<std::vector<int>>& known) {
    const Service& what = problem_.services[service];
    for (int step = 0, before = 0; step < problem_.steps; ++step) {
      const double wanted = needs_.wanted(service, step);
      const int held =
          model_.program.add({.most = wanted, .start = std::min(wanted, static_cast<double>(known[step].size()))});
      if (step > 0) add_limit({.terms = {{held}, {before, -1}}, .most = 1.0 * what.max_swap});
      add_eviction(what, step, held, wanted);
      room_[step].terms.push_back({held});
      const int demand = std::min(what.demand[step], needs_.wanted(service, step));
      met_[step].terms.push_back({add_met(model_.program, needs_, service, step, demand, {held})});
      met_[step].most += demand;
      before = held;
    }
  }

  /// Until a service has had time to move, it needs some of its first GPUs. A job may cover those wherever it lies.
  void add_eviction(const Service& service, int step, int held, double wanted) {
    const double gained = (step + 1.0) * service.max_swap;
    if (wanted <= gained || step >= max_eviction_steps) return;
    Rows holding{1, problem_.gpus()};
    for (const int gpu : service.holding) {
      if (has(grid_.free(0), gpu)) add(holding[0], gpu);
    }
    Limit limit{.terms = {{held}}, .most = gained + count(holding[0])};
    for (const auto& [variable, job, slot] : model_.choices) {
      if (slot.start > step || problem_.end_of(problem_.jobs[job], slot.start) <= step) continue;
      const int covered = grid_.least_cover(job, slot.start, holding[0]);
      if (covered > 0) limit.terms.push_back({variable, 1.0 * covered});
    }
    if (limit.terms.size() > 1) add_limit(std::move(limit));
  }

  /// A job that is larger than what the services leave takes the difference from them, even if only a part of it is
  /// chosen. Whole solutions obey this anyway, but it cuts off many that are not whole.
  void add_shortage(int step) {
    Limit& limit = met_[step];
    const double left = grid_.room(step) - limit.most;
    const std::size_t services = limit.terms.size();
    for (const auto& [variable, gpus] : running_[step]) {
      if (left > 0 && gpus > left) limit.terms.push_back({variable, gpus - left});
    }
    if (services > 0 && limit.terms.size() > services) add_limit(std::move(limit));
  }

  /// No more pieces of one size run at once than the nodes' free stretches hold.
  void add_packing(int step, int size) {
    const int node_size = problem_.gpus_per_node;
    int pieces = 0;
    for (int gpu = 0, stretch = 0; gpu < problem_.gpus(); ++gpu) {
      if (gpu % node_size == 0) stretch = 0;
      stretch = has(grid_.free(step), gpu) ? stretch + 1 : 0;
      if (stretch > 0 && stretch % size == 0) ++pieces;
    }
    if (pieces * size == grid_.room(step)) return;  // The count says as much.
    Limit limit{.most = 1.0 * pieces};
    for (const auto& [variable, gpus] : running_[step]) {
      const int own = gpus <= node_size ? gpus / size : gpus / node_size * (node_size / size);
      if (own > 0) limit.terms.push_back({variable, 1.0 * own});
    }
    add_limit(std::move(limit));
  }

  const Grid& grid_;
  const Problem& problem_;
  const Needs& needs_;
  Model model_;
  std::set<int> sizes_;
  // By step.
  std::vector<std::vector<Running>> running_;
  std::vector<Limit> room_;
  std::vector<Limit> met_;
};

class Full {
 public:
  Full(const Grid& grid, const Needs& needs)
      : grid_{grid},
        problem_{grid.problem()},
        needs_{needs},
        model_{empty_model(grid, needs)},
        cells_(problem_.steps * problem_.gpus(), {.most = 1}) {}

  Model build(const Plan& known) && {
    for (const int job : grid_.movable()) add_job(job, known.jobs[job]);
    for (int service = 0; service < std::ssize(problem_.services); ++service) {
      add_service(service, known.services[service]);
    }
    for (Limit& cell : cells_) {
      if (cell.terms.size() > 1) model_.program.limits.push_back(std::move(cell));
    }
    return std::move(model_);
  }

 private:
  void occupy(int variable, int step, int gpu) { cells_[step * problem_.gpus() + gpu].terms.push_back({variable}); }

  void add_job(int job, std::optional<Slot> known) {
    const Job& what = problem_.jobs[job];
    std::vector<Slot> slots;
    for (int start = what.release; start <= problem_.last_start(what); ++start) {
      for_gpus(grid_.firsts(job), [&](int first) {
        if (grid_.fits(job, {start, first})) slots.push_back({start, first});
      });
    }
    add_choices(model_, grid_, job, slots, known);
    for (const auto& [variable, chooser, slot] : std::span{model_.choices}.last(slots.size())) {
      for (int step = slot.start; step < problem_.end_of(what, slot.start); ++step) {
        for (int gpu = slot.first_gpu; gpu < slot.first_gpu + what.gpus; ++gpu) occupy(variable, step, gpu);
      }
    }
  }

  void add_service(int service, const std::vector<std::vector<int>>& known) {
    const Service& what = problem_.services[service];
    Program& program = model_.program;
    std::vector<std::optional<int>> before(problem_.gpus());  // The variables of the last step.
    for (int step = 0; step < problem_.steps; ++step) {
      std::vector<std::optional<int>> now(problem_.gpus());
      std::vector<int> all;
      Limit swaps{.most = 1.0 * what.max_swap};
      for_gpus(grid_.free(step), [&](int gpu) {
        const int held = program.add({.start = std::ranges::binary_search(known[step], gpu) ? 1. : 0.});
        model_.holds.push_back({held, service, step, gpu});
        occupy(held, step, gpu);
        now[gpu] = all.emplace_back(held);
        if (before[gpu]) {
          const int gained = program.add({.whole = false});
          program.limits.push_back({.terms = {{held}, {*before[gpu], -1}, {gained, -1}}});
          swaps.terms.push_back({gained});
        } else if (step > 0 || std::ranges::find(what.holding, gpu) == what.holding.end()) {
          swaps.terms.push_back({held});
        }
      });
      if (!swaps.terms.empty()) program.limits.push_back(std::move(swaps));
      if (!all.empty()) add_met(program, needs_, service, step, what.demand[step], all);
      before = std::move(now);
    }
  }

  const Grid& grid_;
  const Problem& problem_;
  const Needs& needs_;
  Model model_;
  std::vector<Limit> cells_;  ///< By step, then GPU.
};

/// The steps that a job would run, summed over its starts.
std::int64_t steps_of_all_starts(const Problem& problem, const Job& job) {
  return std::int64_t{problem.last_start(job) - job.release + 1} * (problem.end_of(job, job.release) - job.release);
}

}  // namespace

Plan Model::plan_of(const Grid& grid, const std::vector<double>& values) const {
  Plan plan{.jobs = grid.slots()};
  plan.services.assign(grid.problem().services.size(), std::vector<std::vector<int>>(grid.problem().steps));
  for (const Choice& choice : choices) {
    if (values[choice.variable] > 0.5) plan.jobs[choice.job] = choice.slot;
  }
  for (const Assignment& hold : holds) {
    if (values[hold.variable] > 0.5) plan.services[hold.service][hold.step].push_back(hold.gpu);
  }
  return plan;
}

std::optional<Model> counting_model(const Grid& grid, const Needs& needs, const Plan& known) {
  std::int64_t terms = 0;
  for (const int job : grid.movable()) terms += 2 * steps_of_all_starts(grid.problem(), grid.problem().jobs[job]);
  if (terms > max_terms) return std::nullopt;
  return Counting{grid, needs}.build(known);
}

std::optional<Model> full_model(const Grid& grid, const Needs& needs, const Plan& known) {
  const Problem& problem = grid.problem();
  std::int64_t terms = (1 + 6 * std::ssize(problem.services)) * problem.steps * problem.gpus();
  for (const int job : grid.movable()) {
    terms += steps_of_all_starts(problem, problem.jobs[job]) * count(grid.firsts(job)) * problem.jobs[job].gpus;
  }
  if (terms > max_terms) return std::nullopt;
  return Full{grid, needs}.build(known);
}

}  // namespace allot::planner
