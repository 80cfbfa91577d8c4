#include "planner/online/pool_problem.hpp"

#include <algorithm>
#include <functional>
#include <span>
#include <tuple>

namespace allot::online_planning {
namespace {

/// A stop costs some work, so a run counts for this much more than a job of its value that has yet to start.
constexpr double incumbency = 1.25;
/// The last of the waiting jobs counts for this much less than its value, which keeps equals in the snapshot's order.
constexpr double order_discount = 0.01;
/// Replicas never wait for a plan, so their GPUs count for this much more than the most valuable job's.
constexpr double service_penalty = 100;
/// Forecasts and arrivals make the future unsure: a step counts for less by its share of this time.
constexpr Duration discount_time = std::chrono::hours{4};

/// The planner knows only whole GPUs, so a fraction that it places takes one.
int count_of(Gpus gpus) { return static_cast<int>(gpus.count()); }
double priority_of(const PoolSnapshot::Work& work) { return static_cast<double>(work.value) / one; }

}  // namespace

PoolProblem::PoolProblem(const PoolSnapshot& snapshot, const ServiceNeeds& needs, const DurationForecast& durations,
                         const Horizon& horizon)
    : snapshot_{snapshot},
      durations_{durations},
      horizon_{horizon},
      problem_{.steps = horizon.steps,
               .step = horizon.step,
               .nodes = static_cast<int>(snapshot.nodes.size()),
               .gpus_per_node = count_of(std::ranges::max(snapshot.nodes, {}, &PoolSnapshot::Node::gpus).gpus),
               .decay = in_seconds(discount_time) / in_seconds(discount_time + horizon.step),
               .penalty = service_penalty} {
  for (const PoolSnapshot::Waiting& job : snapshot.waiting) {
    const double rank = static_cast<double>(waiting_.size()) / static_cast<double>(snapshot.waiting.size());
    add_waiting(job, priority_of(job) * (1 - (order_discount * rank)));
  }
  add_running(needs);
  add_services(needs);
}

int PoolProblem::steps_left(const PoolSnapshot::Work& work) const {
  Duration left = durations_.remaining(work.job->request, work.ran);
  if (const std::optional<Duration>& limit = work.job->terms.time_limit) {
    left = std::min(left, *limit - (work.ran - work.forgiven));
  }
  return std::max(horizon_.steps_in(left), 1);
}

void PoolProblem::add_waiting(const PoolSnapshot::Waiting& job, double priority) {
  planner::Job part{.steps = steps_left(job), .priority = priority, .release = job.held_up ? 1 : 0};
  int largest = 0;
  for (const std::size_t node : job.nodes) {
    part.nodes.push_back(static_cast<int>(node));
    largest = std::max(largest, count_of(snapshot_.nodes[node].gpus));
  }
  const int gpus = count_of(job.job->gpus());
  const int size = job.job->request.nodes ? gpus / job.parts : largest;
  std::vector<Gpus> sizes = job.sizes;
  for (int left = job.sizes.empty() ? gpus : 0; left > 0; left -= size) sizes.emplace_back(std::min(left, size));
  waiting_.push_back({.first = problem_.jobs.size(), .count = sizes.size()});
  for (const Gpus each : sizes) {
    part.gpus = count_of(each);
    problem_.jobs.push_back(part);
  }
}

void PoolProblem::add_running(const ServiceNeeds& needs) {
  const double best_waiting = priority_of(snapshot_.waiting.front());
  std::vector<std::tuple<std::size_t, int, Gpus>> fixed;  // Node, steps and GPUs.
  for (const PoolSnapshot::Running& run : snapshot_.running) {
    int ends = horizon_.steps;
    if (run.job->request.service.empty()) {
      ends = steps_left(run);
    } else if (const auto leaves = needs.leaves.find(run.run); leaves != needs.leaves.end()) {
      ends = leaves->second;
    }
    // The node's GPUs are of no use to others once it closes.
    if (horizon_.steps_in(run.leaves_by - horizon_.now) <= ends) ends = horizon_.steps;
    const double priority = priority_of(run) * incumbency;
    const int yields =
        priority < best_waiting ? std::min(ends, horizon_.steps_in(run.yields_from - horizon_.now)) : ends;
    fixed.emplace_back(run.node, yields, run.gpus);
    if (yields == ends) continue;
    rests_.push_back({problem_.jobs.size(), &run});
    problem_.jobs.push_back({.gpus = count_of(run.gpus),
                             .steps = ends - yields,
                             .priority = priority,
                             .release = yields,
                             .deadline = ends,
                             .nodes = {static_cast<int>(run.node)}});
  }
  for (std::size_t node = 0; node < snapshot_.nodes.size(); ++node) {
    fixed.emplace_back(node, horizon_.steps, Gpus{problem_.gpus_per_node - count_of(snapshot_.nodes[node].gpus)});
  }
  // A real job may have any of a node's GPUs. With the longest first, those that are free are always consecutive.
  std::ranges::sort(fixed, std::greater{});
  std::vector<Gpus> used(snapshot_.nodes.size());
  for (const auto& [node, steps, wanted] : fixed) {
    // Fractions are added up before they are rounded, or a few would seem to fill the node.
    const int first = count_of(used[node]);
    used[node] = std::min(used[node] + wanted, Gpus{problem_.gpus_per_node});
    const int gpus = count_of(used[node]) - first;
    if (gpus == 0 || steps == 0) continue;
    problem_.blocked.push_back({(static_cast<int>(node) * problem_.gpus_per_node) + first, gpus, 0, steps});
  }
}

void PoolProblem::add_services(const ServiceNeeds& needs) {
  shortfall_.assign(horizon_.steps + 1, 0);
  if (std::ranges::max(needs.more) == 0) return;
  problem_.services.push_back(
      {.priority = std::max(std::ranges::max(problem_.jobs, {}, &planner::Job::priority).priority, 1.0),
       .demand = needs.more,
       .max_swap = problem_.gpus()});
  std::vector<int> freed(horizon_.steps + 1);
  for (const planner::Block& block : problem_.blocked) freed[block.until] += block.gpus;
  for (const Rest& rest : rests_) {
    if (problem_.jobs[rest.job].release == 0) freed[0] += problem_.jobs[rest.job].gpus;
  }
  int free = 0;
  for (int step = 0; step < horizon_.steps; ++step) {
    free += freed[step];
    shortfall_[step + 1] = std::max(shortfall_[step], needs.more[step] - free);
  }
}

std::optional<int> PoolProblem::start_of(const Parts& parts, const planner::Slots& slots) {
  int last = 0;
  for (std::size_t part = parts.first; part < parts.first + parts.count; ++part) {
    const std::optional<planner::Slot>& slot = slots[part];
    if (!slot) return std::nullopt;
    last = std::max(last, slot->start);
  }
  return last;
}

bool PoolProblem::align_parts(const planner::Slots& slots) {
  bool changed = false;
  for (const Parts& parts : waiting_) {
    const int start = start_of(parts, slots).value_or(horizon_.steps);
    const auto is_early = [start](const std::optional<planner::Slot>& slot) { return slot && slot->start < start; };
    if (std::ranges::none_of(std::span{slots}.subspan(parts.first, parts.count), is_early)) continue;
    for (planner::Job& part : std::span{problem_.jobs}.subspan(parts.first, parts.count)) part.release = start;
    changed = true;
  }
  return changed;
}

/// From a job of that rank and size that stays for `steps`: the nodes on which a larger one that is ahead of it is to
/// start meanwhile.
Kept PoolProblem::kept_from(std::size_t rank, int gpus, int steps, const planner::Slots& slots) const {
  Kept kept{.gpus = Gpus{shortfall_[steps]}};
  for (std::size_t ahead = 0; ahead < rank; ++ahead) {
    const Parts& parts = waiting_[ahead];
    const int start = start_of(parts, slots).value_or(0);
    if (start == 0 || start >= steps || snapshot_.waiting[ahead].job->gpus() <= Gpus{gpus}) continue;
    for (const std::optional<planner::Slot>& slot : std::span{slots}.subspan(parts.first, parts.count)) {
      const std::string& node = snapshot_.nodes[slot.value().first_gpu / problem_.gpus_per_node].name;
      if (std::ranges::count(kept.nodes, node) == 0) kept.nodes.push_back(node);
    }
  }
  return kept;
}

/// The engine picks the victims, so they may be any that are worth no more than one which the plan does without.
std::vector<RunId> PoolProblem::yielding(const planner::Slots& slots) const {
  Thousandths dearest = -1;
  for (const Rest& rest : rests_) {
    if (!slots[rest.job] && problem_.jobs[rest.job].release == 0) dearest = std::max(dearest, rest.run->value);
  }
  std::vector<RunId> runs;
  for (const Rest& rest : rests_) {
    if (rest.run->value <= dearest) runs.push_back(rest.run->run);
  }
  return runs;
}

PoolPlan PoolProblem::plan_from(const planner::Slots& slots) const {
  PoolPlan plan{.yielding = yielding(slots)};
  int longest = 0;
  for (std::size_t rank = 0; rank < waiting_.size(); ++rank) {
    const Job& job = *snapshot_.waiting[rank].job;
    const int stays = std::min(problem_.jobs[waiting_[rank].first].steps, horizon_.steps_in(job.terms.min_runtime));
    longest = std::max(longest, stays);
    PlannedStart& start = plan.starts.emplace_back(PlannedStart{.job = job.id});
    if (const std::optional<int> step = start_of(waiting_[rank], slots))
      start.start = horizon_.now + *step * horizon_.step;
    start.kept = kept_from(rank, count_of(job.gpus()), stays, slots);
  }
  plan.kept = kept_from(waiting_.size(), 0, longest, slots);
  return plan;
}

}  // namespace allot::online_planning
