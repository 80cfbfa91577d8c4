#include "planner/grid.hpp"

#include <map>

#include "model/errors.hpp"

namespace allot::planner {

Grid::Grid(const Problem& problem)
    : problem_{&problem},
      weight_from_{problem.weights()},
      firsts_{std::ssize(problem.jobs), problem.gpus()},
      slots_(problem.jobs.size()),
      free_{problem.steps, problem.gpus()},
      room_(problem.steps, problem.gpus()),
      scratch_{2, problem.gpus()} {
  weight_from_.push_back(0);
  for (int step = problem.steps - 1; step >= 0; --step) {
    weight_from_[step] += weight_from_[step + 1];
    add(free_[step], 0, problem.gpus());
  }
  for (const Block& block : problem.blocked) close(block);
  for (int job = 0; job < std::ssize(problem.jobs); ++job) {
    const Job& what = problem.jobs[job];
    ensure(what.gpus > 0 && what.steps > 0 && what.release >= 0, "a job has GPUs, steps and a release");
    if (!what.running_on) continue;
    close({.first_gpu = *what.running_on, .gpus = what.gpus, .until = what.steps});
    slots_[job] = Slot{0, *what.running_on};
    earned_ += earnings(job, 0);
  }
  find_firsts();
}

void Grid::close(const Block& block) {
  ensure(block.first_gpu >= 0 && block.gpus >= 0 && block.first_gpu + block.gpus <= problem_->gpus(),
         "blocks and running jobs lie on GPUs that exist");
  for_words(block.first_gpu, block.gpus, [&](unsigned index, Word mask) {
    for (int step = std::max(block.from, 0); step < std::min(block.until, problem_->steps); ++step) {
      room_[step] -= count(free_[step][index] & mask);
      free_[step][index] &= ~mask;
    }
  });
}

void Grid::find_firsts() {
  const int node_size = problem_->gpus_per_node;
  std::map<int, Rows> by_size;
  for (int job = 0; job < std::ssize(problem_->jobs); ++job) {
    const Job& what = problem_->jobs[job];
    if (what.running_on || what.release > problem_->last_start(what) || what.gpus > problem_->gpus()) continue;
    const auto [entry, is_new] = by_size.try_emplace(what.gpus, 1, problem_->gpus());
    const Row anywhere = entry->second[0];
    if (is_new && (what.gpus < node_size || what.gpus % node_size == 0)) {
      for (int first = 0; first + what.gpus <= problem_->gpus(); first += node_size) {
        add(anywhere, first, std::max(1, node_size - what.gpus + 1));
      }
    }
    const Row allowed = firsts_[job];
    if (what.nodes.empty()) add(allowed, 0, problem_->gpus());
    for (const int node : what.nodes) {
      ensure(node >= 0 && node < problem_->nodes, "a job's nodes exist");
      add(allowed, node * node_size, node_size);
    }
    keep_runs(allowed, what.gpus);
    for (int index = 0; index < firsts_.width(); ++index) allowed[index] &= anywhere[index];
    if (count(allowed) > 0) movable_.push_back(job);
  }
}

bool Grid::fits(int job, Slot slot) const {
  const Job& what = problem_->jobs[job];
  if (slot.start < what.release || slot.start > problem_->last_start(what)) return false;
  if (slot.first_gpu < 0 || slot.first_gpu >= problem_->gpus() || !has(firsts_[job], slot.first_gpu)) return false;
  for (int step = slot.start; step < problem_->end_of(what, slot.start); ++step) {
    if (count(free_[step], slot.first_gpu, what.gpus) < what.gpus) return false;
  }
  return true;
}

void Grid::find_places(int job, int start, const Rows* avoid) const {
  const Job& what = problem_->jobs[job];
  const int end = problem_->end_of(what, start);
  const Row open = scratch_[0];
  const Row places = scratch_[1];
  for (int index = 0; index < free_.width(); ++index) {
    Word word = ~Word{0};
    for (int step = start; step < end; ++step) word &= free_[step][index];
    for (int step = start; avoid != nullptr && step < end; ++step) word &= ~(*avoid)[step][index];
    open[index] = places[index] = word;
  }
  keep_runs(places, what.gpus);
  for (int index = 0; index < free_.width(); ++index) places[index] &= firsts_[job][index];
}

std::optional<int> Grid::lowest_place(int job, int start) const {
  find_places(job, start, nullptr);
  for (int index = 0; index < scratch_.width(); ++index) {
    if (const Word word = scratch_[1][index]; word != 0) return index * word_bits + std::countr_zero(word);
  }
  return std::nullopt;
}

int Grid::least_cover(int job, int start, ConstRow gpus) const {
  find_places(job, start, nullptr);
  const int size = problem_->jobs[job].gpus;
  int least = size;
  for_gpus(scratch_[1], [&](int first) {
    if (least > 0) least = std::min(least, count(gpus, first, size));
  });
  return least;
}

std::optional<int> Grid::any_place(int job, int start, Random& random) const {
  find_places(job, start, nullptr);
  std::optional<int> chosen;
  int left = random.below(count(scratch_[1]));
  for_gpus(scratch_[1], [&](int first) {
    if (left-- == 0) chosen = first;
  });
  return chosen;
}

std::optional<int> Grid::find_place(int job, int start, const Rows* avoid, Random* random) const {
  find_places(job, start, avoid);
  const Job& what = problem_->jobs[job];
  const ConstRow open = scratch_[0];
  const Row places = scratch_[1];
  for (Word& word : places) word &= ~((word << 1U) & (word >> 1U));  // A place between two others would split a gap.
  std::optional<int> best;
  int most = -1;
  for_gpus(places, [&](int first) {
    const int snug = snugness(what, {start, first}, open) + (random == nullptr ? 0 : random->below(4));
    if (snug > most) {
      most = snug;
      best = first;
    }
  });
  return best;
}

/// How much a job there touches others, in time and at its sides. Gaps then stay few and long, as services and large
/// jobs need them.
int Grid::snugness(const Job& job, Slot slot, ConstRow open) const {
  const int last = slot.first_gpu + job.gpus - 1;
  const auto busy_corners = [&](int step) {
    if (step < 0 || step >= problem_->steps) return 0;
    return (has(free_[step], slot.first_gpu) ? 0 : 1) + (has(free_[step], last) ? 0 : 1);
  };
  int snug = 2 * (busy_corners(slot.start - 1) + busy_corners(slot.start + job.steps));
  if (slot.first_gpu == 0 || !has(open, slot.first_gpu - 1)) snug += 3;
  if (last + 1 == problem_->gpus() || !has(open, last + 1)) snug += 3;
  const int node_size = problem_->gpus_per_node;
  if (job.gpus < node_size && problem_->nodes > 1) {
    if (count(open, slot.first_gpu - slot.first_gpu % node_size, node_size) < node_size) snug += 6;
  }
  return snug;
}

void Grid::put(int job, Slot slot) {
  slots_[job] = slot;
  flip(job, slot, 1);
}

void Grid::lift(int job) {
  flip(job, *slots_[job], -1);
  slots_[job].reset();
}

void Grid::flip(int job, Slot slot, int sign) {
  const Job& what = problem_->jobs[job];
  const int end = problem_->end_of(what, slot.start);
  for_words(slot.first_gpu, what.gpus, [&](unsigned index, Word mask) {
    for (int step = slot.start; step < end; ++step) free_[step][index] ^= mask;
  });
  const int gpus = sign * what.gpus;
  for (int step = slot.start; step < end; ++step) room_[step] -= gpus;
  earned_ += sign * earnings(job, slot.start);
}

}  // namespace allot::planner
