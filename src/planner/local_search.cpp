// No one kind of change suits all problems, so each choice here is left to chance. The odds come from trials on
// generated problems of 1 to 8 nodes, and the results depend little on them.

#include "planner/local_search.hpp"

#include <cstdlib>

namespace allot::planner {
namespace {

constexpr int most_lifted = 15;
constexpr int most_newcomers = 8;

}  // namespace

LocalSearch::LocalSearch(const Grid& fixed, const Needs& needs, Draft& draft, Random& random)
    : problem_{fixed.problem()}, fixed_{fixed}, needs_{needs}, draft_{draft}, random_{random} {}

/// Inserts the jobs that have a turn, the lowest rank first.
template <typename Rank>
void LocalSearch::take_turns(const Manner& manner, const Rank& rank) {
  for (Turn& turn : turns_) turn.rank = rank(turn);
  std::ranges::sort(turns_);
  draft_.spend(8 * std::ssize(turns_));
  for (const Turn& turn : turns_) draft_.insert(turn.job, manner);
  turns_.clear();
}

void LocalSearch::fill() {
  for (const int job : fixed_.movable()) {
    if (!slot_of(job)) turns_.push_back({.job = job});
  }
  take_turns({}, [&](const Turn& turn) { return -problem_.jobs[turn.job].priority; });
}

void LocalSearch::lay(const Slots& slots) {
  for (const int job : fixed_.movable()) {
    if (slot_of(job)) draft_.lift(job);
  }
  for (const int job : fixed_.movable()) {
    if (slots[job] && draft_.grid().fits(job, *slots[job])) draft_.put(job, *slots[job]);
  }
}

void LocalSearch::rebuild() {
  lay(fixed_.slots());
  for (const int job : fixed_.movable()) turns_.push_back({.job = job});
  const double blur = 0.25 * problem_.steps * random_.fraction();
  const double head_start = 0.2 * problem_.steps * random_.fraction();  // For large jobs, which fit in fewer gaps.
  take_turns({.pushes = !random_.one_in(3), .caution = random_.one_in(2) ? 0.0 : 2.0}, [&](const Turn& turn) {
    const int gpus = problem_.jobs[turn.job].gpus;
    return guide_[turn.job] + blur * random_.fraction() - head_start * gpus / (gpus + problem_.gpus_per_node);
  });
}

void LocalSearch::perturb() {
  const auto pick = [&] { return fixed_.movable()[random_.below(std::ssize(fixed_.movable()))]; };
  int job = pick();
  for (int tries = 0; tries < 3 && !slot_of(job) && !is_worth_a_try(job); ++tries) job = pick();
  const Job& what = problem_.jobs[job];
  if (const std::optional<Slot> slot = slot_of(job); slot && !random_.one_in(5)) {
    release(job);
    release_near(job,
                 {random_.between(slot->start, problem_.end_of(what, slot->start)), slot->first_gpu + what.gpus / 2});
  } else {
    release_near(job, force(job));
  }
  reinsert();
}

bool LocalSearch::runs_in(int job, int from, int until) const {
  const std::optional<Slot>& slot = slot_of(job);
  return slot && slot->start < until && slot->start + problem_.jobs[job].steps > from;
}

/// A job that the guide leaves out seldom belongs in the best plan.
bool LocalSearch::is_worth_a_try(int job) { return guide_[job] < problem_.steps - 0.5 || random_.one_in(7); }

int LocalSearch::draw(std::vector<int>& jobs) {
  std::swap(jobs[random_.below(std::ssize(jobs))], jobs.back());
  const int job = jobs.back();
  jobs.pop_back();
  return job;
}

void LocalSearch::release(int job) {
  turns_.push_back({.rank = 1.0 * slot_of(job)->start, .job = job});
  draft_.lift(job);
}

/// Puts a job in a slot of chance, whatever is there. Insertion alone would never clear the way for a large one.
LocalSearch::Spot LocalSearch::force(int job) {
  const Job& what = problem_.jobs[job];
  const int last = problem_.last_start(what);
  int start = random_.between(what.release, last);
  if (random_.one_in(2)) {
    const int aim = slot_of(job) && random_.one_in(2) ? slot_of(job)->start : static_cast<int>(guide_[job]);
    const int blur = 1 + problem_.steps / 8;
    start = std::clamp(aim + random_.between(-blur, blur), what.release, last);
  }
  if (slot_of(job)) draft_.lift(job);
  std::optional<int> first = draft_.grid().find_place(job, start, nullptr, &random_);
  if (!first) first = fixed_.any_place(job, start, random_);
  if (first) {
    make_room(job, {start, *first});
  } else {
    turns_.push_back({.rank = 1.0 * start, .job = job});
  }
  return {random_.between(start, problem_.end_of(what, start)), first.value_or(0) + what.gpus / 2};
}

/// Puts the job there. Releases those in its way, and others until the services have enough.
void LocalSearch::make_room(int job, Slot slot) {
  const Job& what = problem_.jobs[job];
  const int end = problem_.end_of(what, slot.start);
  near_.clear();
  for (const int other : fixed_.movable()) {
    if (!runs_in(other, slot.start, end)) continue;
    const int from = slot_of(other)->first_gpu;
    if (from < slot.first_gpu + what.gpus && slot.first_gpu < from + problem_.jobs[other].gpus) {
      release(other);
    } else {
      near_.push_back(other);
    }
  }
  draft_.put(job, slot);
  for (int step = slot.start; step < end && !near_.empty(); ++step) {
    for (int tries = 0; tries < 8 && draft_.grid().room(step) < needs_.total(step); ++tries) {
      const int other = near_[random_.below(std::ssize(near_))];
      if (runs_in(other, step, step + 1)) release(other);
    }
  }
  draft_.spend(std::ssize(fixed_.movable()) + 20);
}

/// Gives a turn to some of the jobs that run about then, and to some that are left out and could.
void LocalSearch::release_near(int chosen, Spot spot) {
  const int reach = random_.between(0, 1 + problem_.steps * 2 / 5);
  const bool to_the_end = random_.one_in(3);
  const int from = spot.step - (to_the_end ? reach / 2 : reach);
  const int until = to_the_end ? problem_.steps : spot.step + reach;
  near_.clear();
  out_.clear();
  for (const int job : fixed_.movable()) {
    if (job == chosen) continue;
    if (runs_in(job, from - 1, until + 1)) {
      near_.push_back(job);
    } else if (!slot_of(job) && !draft_.has_touched(job) && problem_.jobs[job].release <= until + problem_.steps / 5 &&
               is_worth_a_try(job)) {
      out_.push_back(job);
    }
  }
  draft_.spend(std::ssize(fixed_.movable()));

  const int count = std::min(random_.between(2, most_lifted), static_cast<int>(near_.size()));
  if (random_.one_in(2)) {
    release_nearest(count, spot.gpu);
  } else {
    for (int left = count; left > 0; --left) release(draw(near_));
  }
  for (int left = most_newcomers; left > 0 && !out_.empty(); --left) {
    const int start = random_.one_in(5) ? random_.between(from, until) : problem_.steps;
    turns_.push_back({.rank = 1.0 * start, .job = draw(out_)});
  }
}

/// Of those in `near_`, the nearest to this GPU, or to it and another, so that two places can trade jobs.
void LocalSearch::release_nearest(int count, int gpu) {
  const int other = random_.one_in(2) ? gpu : random_.below(problem_.gpus());
  distances_.clear();
  for (const int job : near_) {
    const int middle = slot_of(job)->first_gpu + problem_.jobs[job].gpus / 2;
    distances_.push_back({.rank = 1.0 * std::min(std::abs(middle - gpu), std::abs(middle - other)), .job = job});
  }
  std::ranges::partial_sort(distances_, distances_.begin() + count);
  draft_.spend(4 * std::ssize(distances_));
  for (const Turn& nearest : std::span{distances_}.first(count)) release(nearest.job);
}

void LocalSearch::reinsert() {
  const Manner manner{.pushes = !random_.one_in(10),
                      .caution = random_.one_in(2) ? 0.0 : 0.8 + 2 * random_.fraction(),
                      .random = &random_};
  const int order = random_.below(7);
  const double blur = 0.5 + 0.4 * problem_.steps * random_.fraction();
  take_turns(manner, [&](const Turn& turn) {
    const Job& job = problem_.jobs[turn.job];
    const double chance = random_.fraction();
    switch (order) {
      case 0:
        return turn.rank + blur * chance;
      case 1:
        return guide_[turn.job] + blur * chance;
      case 2:
        return -job.priority * (1 + chance);
      case 3:
        return -job.priority * job.gpus * (2 + chance);
      case 4:
        return chance;
      default:
        return -fixed_.earnings(turn.job, job.release) * (1 + chance);
    }
  });
}

}  // namespace allot::planner
