#include "planner/serving.hpp"

#include <utility>

namespace allot::planner {
namespace {

/// Needs that reach further ahead are rare, and would make a step cost as much as the whole horizon.
constexpr int max_depth = 32;

/// Gives a service up to `most` GPUs of `offered(index)` that no service has, from the highest down.
template <typename Offered>
int take(Row held, Row all, int most, const Offered& offered) {
  int taken = 0;
  for (std::size_t index = held.size(); index-- > 0 && taken < most;) {
    const Word open = offered(index) & ~all[index];
    Word left = open;
    for (; left != 0 && taken < most; ++taken) left ^= std::bit_floor(left);
    held[index] |= open ^ left;
    all[index] |= open ^ left;
  }
  return taken;
}

}  // namespace

Plan plan_of(const Problem& problem, Slots jobs, const Serving& serving) {
  Plan plan{.jobs = std::move(jobs)};
  for (int service = 0; service < std::ssize(problem.services); ++service) {
    auto& steps = plan.services.emplace_back(problem.steps);
    for (int step = 0; step < problem.steps; ++step) {
      const ConstRow held = serving.held[service * problem.steps + step];
      steps[step].reserve(count(held));
      for_gpus(held, [&](int gpu) { steps[step].push_back(gpu); });
    }
  }
  return plan;
}

Weaver::Weaver(const Problem& problem, const Needs& needs)
    : problem_{problem},
      needs_{needs},
      depths_(problem.steps),
      holding_{std::ssize(problem.services), problem.gpus()},
      lasting_{max_depth + 2, problem.gpus()},
      own_{holding_},
      owned_{1, problem.gpus()},
      hands_(problem.services.size()) {
  for (int service = 0; service < std::ssize(hands_); ++service) {
    const Service& what = problem.services[service];
    for (const int gpu : what.holding) add(holding_[service], gpu);
    for (int step = 0; step < problem.steps; ++step) {
      int& depth = depths_[step];
      while (depth < max_depth && step + depth + 1 < problem.steps &&
             needs.wanted(service, step + depth + 1) > std::int64_t{depth + 1} * what.max_swap) {
        ++depth;
      }
    }
  }
}

std::int64_t Weaver::weave(const Grid& grid, Serving& serving) {
  serving.loss = 0;
  if (hands_.empty()) return 0;
  serving.held.clear();
  serving.all.clear();
  std::int64_t rounds = 0;
  for (int step = 0; step < problem_.steps; ++step) {
    const int depth = depths_[step];
    for (int index = 0; index < lasting_.width(); ++index) {
      Word word = ~Word{0};
      for (int ahead = 0; ahead <= depth + 1; ++ahead) {
        if (step + ahead < problem_.steps) word &= grid.free(step + ahead)[index];
        lasting_[ahead][index] = word;
      }
    }
    set_targets(grid, step, serving);
    for (int ahead = depth; ahead >= 0; --ahead) meet_needs(step, ahead, serving);
    for (int service = 0; service < std::ssize(hands_); ++service) {
      const int unmet = problem_.services[service].demand[step] - hands_[service].count;
      if (unmet > 0) serving.loss += unmet * needs_.price(service, step);
    }
    rounds += depth + 2;
  }
  return rounds * std::ssize(hands_) * (3 + lasting_.width());
}

void Weaver::set_targets(const Grid& grid, int step, const Serving& serving) {
  int excess = -grid.room(step);
  owned_.clear();
  for (int service = 0; service < std::ssize(hands_); ++service) {
    const ConstRow before =
        step == 0 ? std::as_const(holding_)[service] : serving.held[service * problem_.steps + step - 1];
    const Row own = own_[service];
    for (int index = 0; index < own_.width(); ++index) {
      own[index] = before[index] & lasting_[0][index] & ~owned_[0][index];
      owned_[0][index] |= own[index];
    }
    const int swaps = std::min(problem_.services[service].max_swap, problem_.gpus());
    const int reach = count(own) + swaps;
    const int target = std::min(needs_.wanted(service, step), reach);
    hands_[service] = {.target = target, .swaps = swaps, .spare = reach - target};
    excess += target;
  }
  // When there is too little for all, what only warms up goes first: it may be of no use, if the shortage lasts.
  for (const bool warming : {true, false}) {
    for (const Needs::Part& part : needs_.parts(step)) {
      if (excess <= 0) return;
      if (part.warming != warming) continue;
      Hand& hand = hands_[part.service];
      const int kept = warming ? needs_.wanted(part.service, step) - part.gpus : 0;
      const int cut = std::min(excess, std::max(0, hand.target - kept));
      hand.target -= cut;
      hand.spare += cut;
      excess -= cut;
    }
  }
}

void Weaver::meet_needs(int step, int ahead, Serving& serving) {
  const ConstRow lasting = lasting_[ahead];
  const ConstRow longer = lasting_[ahead + 1];
  const auto lacking = [&](int service) {
    const int swap = std::min(problem_.services[service].max_swap, problem_.gpus());
    const Hand& hand = hands_[service];
    return std::min(hand.target, needs_.wanted(service, step + ahead) - ahead * swap) - hand.count;
  };
  bool any_lack = false;
  for (int service = 0; service < std::ssize(hands_); ++service) {
    const int most = lacking(service);
    if (most <= 0) continue;
    const Row held = serving.held[service * problem_.steps + step];
    const ConstRow own = own_[service];
    int kept = take(held, serving.all[step], most, [&](auto i) { return own[i] & lasting[i] & ~longer[i]; });
    kept += take(held, serving.all[step], most - kept, [&](auto i) { return own[i] & longer[i]; });
    hands_[service].count += kept;
    any_lack = any_lack || kept < most;
  }
  for (int service = 0; any_lack && service < std::ssize(hands_); ++service) {
    const int gpus = std::min(lacking(service), hands_[service].swaps);
    if (gpus > 0) gain(service, step, ahead, gpus, serving);
  }
}

void Weaver::gain(int service, int step, int ahead, int gpus, Serving& serving) {
  const ConstRow lasting = lasting_[ahead];
  const ConstRow longer = lasting_[ahead + 1];
  const ConstRow owned = owned_[0];
  const Row held = serving.held[service * problem_.steps + step];
  const Row all = serving.all[step];
  int gained = take(held, all, gpus, [&](auto i) { return lasting[i] & ~longer[i] & ~owned[i]; });
  gained += take(held, all, gpus - gained, [&](auto i) { return longer[i] & ~owned[i]; });
  for (int other = 0; gained < gpus && other < std::ssize(hands_); ++other) {
    // In the last round, every service has already kept what it needs of its own.
    const int most = ahead == 0 ? gpus - gained : std::min(gpus - gained, hands_[other].spare);
    const int taken = take(held, all, most, [&](auto i) { return lasting[i] & own_[other][i]; });
    hands_[other].spare -= taken;
    gained += taken;
  }
  hands_[service].count += gained;
  hands_[service].swaps -= gained;
}

}  // namespace allot::planner
