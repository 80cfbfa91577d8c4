#include "planner/draft.hpp"

namespace allot::planner {

Draft::Draft(const Grid& grid, const Needs& needs)
    : needs_{needs},
      grid_{grid},
      weaver_{grid.problem(), needs},
      serving_{grid.problem()},
      trial_{serving_},
      touched_(grid.problem().jobs.size()) {
  work_ += weaver_.weave(grid_, serving_);
  value_ = grid_.earned() - serving_.loss;
}

void Draft::note(int job) {
  work_ += 12;
  if (std::exchange(touched_[job], 1) == 0) before_.emplace_back(job, grid_.slots()[job]);
}

void Draft::lift(int job) {
  note(job);
  grid_.lift(job);
}

void Draft::put(int job, Slot slot) {
  note(job);
  grid_.put(job, slot);
}

std::optional<double> Draft::toll(const Job& job, int& start, double caution, double most) {
  double sum = 0;
  for (int step = grid_.problem().end_of(job, start) - 1; step >= start; --step) {
    ++work_;
    const int room = grid_.room(step);
    if (room - job.gpus >= needs_.total(step)) continue;
    if (room >= job.gpus && caution > 0) {
      work_ += 3;
      sum += caution * (needs_.likely_loss(step, room - job.gpus) - needs_.likely_loss(step, room));
      if (sum < most) continue;
    }
    start = step;
    return std::nullopt;
  }
  return sum;
}

void Draft::insert(int job, const Manner& manner) {
  const Problem& problem = grid_.problem();
  const Job& what = problem.jobs[job];
  const bool has_services = !problem.services.empty();
  const auto find_place = [&](int start, const Rows* avoid) {
    work_ += (6 + problem.end_of(what, start) - start) * serving_.all.width() / 2 + 4;
    return grid_.find_place(job, start, avoid, manner.random);
  };
  std::optional<Slot> best;
  double most = -1;  // A job that earns nothing still runs where it costs nothing.
  for (int start = what.release; start <= problem.last_start(what); ++start) {
    const double earnings = grid_.earnings(job, start);
    if (earnings <= most) break;
    const std::optional<double> loss = toll(what, start, manner.caution, earnings - std::max(most, 0.0));
    if (!loss) continue;
    std::optional<int> first = find_place(start, has_services ? &serving_.all : nullptr);
    if (!first && has_services && manner.pushes) first = find_place(start, nullptr);
    if (!first) continue;
    work_ += problem.nodes;
    best = Slot{start, *first};
    most = earnings - *loss;
    if (*loss == 0) break;
  }
  if (best) put(job, *best);
}

bool Draft::meets_services(int job, Slot slot) const {
  const Job& what = grid_.problem().jobs[job];
  Word shared = 0;
  for_words(slot.first_gpu, what.gpus, [&](unsigned index, Word mask) {
    for (int step = slot.start; step < grid_.problem().end_of(what, slot.start); ++step) {
      shared |= serving_.all[step][index] & mask;
    }
  });
  return shared != 0;
}

/// Weaving costs as much as all the rest of a change, so it is done only where it can matter.
bool Draft::settle(double least) {
  const double least_loss = needs_.least_loss(grid_);
  if (grid_.earned() - least_loss < least) return false;
  bool moved = false;
  bool pushed = false;
  for (const auto& [job, old] : before_) {
    const std::optional<Slot>& slot = grid_.slots()[job];
    if (slot == old) continue;
    moved = true;
    pushed = pushed || (slot && meets_services(job, *slot));
  }
  if (!moved) return false;
  if (pushed || serving_.loss > least_loss * (1 + 1e-9)) {
    work_ += weaver_.weave(grid_, trial_);
    if (pushed || trial_.loss < serving_.loss) {
      if (grid_.earned() - trial_.loss < least) return false;
      std::swap(serving_, trial_);
    }
  }
  if (grid_.earned() - serving_.loss < least) return false;
  value_ = grid_.earned() - serving_.loss;
  return true;
}

bool Draft::keep_if(double least) {
  work_ += 1 + grid_.problem().steps / 2;
  const bool kept = settle(least);
  if (!kept) {
    for (const auto& [job, old] : before_) {
      if (grid_.slots()[job] && grid_.slots()[job] != old) grid_.lift(job);
    }
    for (const auto& [job, old] : before_) {
      if (old && !grid_.slots()[job]) grid_.put(job, *old);
    }
  }
  for (const auto& [job, old] : before_) touched_[job] = 0;
  before_.clear();
  return kept;
}

}  // namespace allot::planner
