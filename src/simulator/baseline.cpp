#include "simulator/baseline.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "engine/queue/dependencies.hpp"
#include "engine/state/live_run.hpp"
#include "engine/state/timeline.hpp"
#include "model/unsaved_work.hpp"
#include "simulator/partitions.hpp"

namespace allot {
namespace {

using engine::Placement;
using engine::Shape;
using engine::Space;

class Baseline final : public Strategy {
 public:
  Baseline(StrategyKind kind, Policy policy, const Cluster& cluster, Time start)
      : kind_{kind},
        layout_{std::make_shared<const engine::Layout>(std::move(policy), cluster.nodes)},
        timeline_{layout_, cluster.outages, start} {
    if (kind == StrategyKind::fifo) {
      partitions_.push_back({.size = engine::empty_space(*layout_)});
    } else {
      for (Space& size : private_partitions(*layout_, start)) partitions_.push_back({.size = std::move(size)});
    }
    for (Partition& partition : partitions_) partition.free = partition.size;
  }

  std::optional<Refusal> submit(Job job, Duration duration) override {
    const engine::TeamIndex team = layout_->find_team(job.request.team).value();
    Partition& partition = partitions_[kind_ == StrategyKind::fifo ? 0 : static_cast<std::size_t>(team)];
    const std::shared_ptr<const engine::Choices> choices = shapes_.intern(*layout_, job.request);
    const auto fits = [&](const Shape& shape) {
      return place_as_baseline(*layout_, shape, partition.size).has_value();
    };
    const auto shape = std::ranges::find_if(choices->shapes, fits);
    if (shape == choices->shapes.end()) {
      return Refusal{fmt::format("it does not fit on the private nodes of team {}", job.request.team)};
    }
    const JobId id = job.id;
    const Duration order = kind_ == StrategyKind::sjf_static ? duration : job.submitted.time_since_epoch();
    dependencies_.add(id, job.request.after);
    Queue& queue =
        job.request.service.empty() ? partition.queues[shape->pool] : partition.replicas[job.request.service];
    jobs_.emplace(id, Queued{std::move(job), team, choices, &queue, &partition, order});
    enqueue(id);
    return std::nullopt;
  }

  std::vector<JobId> withdraw(JobId job, Time /*now*/) override { return forget(job, /*finished=*/false); }

  Aftermath end_run(RunId id, Exit exit, Time now) override {
    auto [run, placement] = std::move(runs_.extract(id).mapped());
    const Queued& queued = jobs_.at(run.job);
    book(queued, run.pool, placement, engine::Side::out);
    run.end = now;
    run.outcome = exit == Exit::node_failed ? Outcome::node_failed : Outcome::finished;
    if (exit == Exit::node_failed && resumes_after(queued.job, run.outcome)) {
      enqueue(run.job);
      return {std::move(run), JobState::waiting};
    }
    const bool finished = exit == Exit::succeeded;
    std::vector<JobId> dropped = forget(run.job, finished);
    return {std::move(run), finished ? JobState::finished : JobState::failed, std::move(dropped)};
  }

  void set_idle(RunId /*run*/, Time /*now*/) override {}

  void set_outages(std::vector<Outage> outages, Time now) override {
    timeline_ = engine::Timeline{layout_, std::move(outages), now};
  }

  Decisions decide(Time now) override {
    timeline_.advance(now);
    Decisions decisions;
    const auto serve = [&](Queue& queue) {
      while (!queue.empty() && start(jobs_.at(queue.begin()->second), now, decisions)) queue.erase(queue.begin());
      if (!queue.empty()) decisions.wake = std::min(timeline_.next_change(), layout_->policy().next_change(now));
    };
    for (Partition& partition : partitions_) {
      for (auto& [service, queue] : partition.replicas) serve(queue);
      for (auto& [pool, queue] : partition.queues) serve(queue);
    }
    return decisions;
  }

 private:
  using Queue = std::set<std::pair<Duration, JobId>>;

  struct Partition {
    Space size;
    Space free;
    std::map<engine::PoolIndex, Queue> queues;  ///< A job waits in that of its first pool.
    std::map<std::string, Queue> replicas;      ///< By service. They go first, and block no job.
  };
  struct Queued {
    Job job;
    engine::TeamIndex team{};
    std::shared_ptr<const engine::Choices> choices;
    Queue* queue = nullptr;
    Partition* partition = nullptr;
    Duration order{};
    int runs = 0;
  };

  void enqueue(JobId id) {
    const Queued& queued = jobs_.at(id);
    if (dependencies_.unfinished(id).empty()) queued.queue->emplace(queued.order, id);
  }

  std::vector<JobId> forget(JobId job, bool finished) {
    jobs_.erase(job);
    if (finished) {
      for (const JobId freed : dependencies_.finish(job)) enqueue(freed);
      return {};
    }
    std::vector<JobId> dropped = dependencies_.fail(job);
    for (const JobId id : dropped) jobs_.erase(id);
    return dropped;
  }

  [[nodiscard]] bool is_within_limits(const Queued& queued, const PoolSize& pool, Time now) const {
    return std::ranges::all_of((*layout_)[queued.team].lineage, [&](engine::TeamIndex team) {
      const auto held = held_.find({team, pool.name});
      return (held == held_.end() ? Gpus{} : held->second) + queued.job.gpus() <=
             layout_->policy().limit(*(*layout_)[team].team, pool, now);
    });
  }

  bool start(Queued& queued, Time now, Decisions& decisions) {
    const auto is_out = [&](const engine::Closure& closure) {
      return closure.reservation() == nullptr && closure.span.from <= now;
    };
    for (Shape shape : queued.choices->shapes) {
      const PoolSize& pool = (*layout_)[shape.pool].size;
      std::erase_if(shape.nodes, [&](auto node) { return std::ranges::any_of(timeline_.closures(node), is_out); });
      const std::optional<Placement> placement = place_as_baseline(*layout_, shape, queued.partition->free);
      if (!placement || !is_within_limits(queued, pool, now)) continue;
      const JobRequest& request = queued.job.request;
      const Run run{.id = RunId{++last_run_},
                    .job = queued.job.id,
                    .attempt = ++queued.runs,
                    .team = request.team,
                    .user = request.user,
                    .pool = pool.name,
                    .parts = engine::parts_of(*layout_, *placement),
                    .start = now,
                    .best_effort_since = request.tier == best_effort_tier ? std::optional{now} : std::nullopt};
      book(queued, pool.name, *placement, engine::Side::in);
      runs_.emplace(run.id, std::pair{run, *placement});
      decisions.starts.push_back(run);
      return true;
    }
    return false;
  }

  void book(const Queued& queued, const std::string& pool, const Placement& placement, engine::Side side) {
    for (const engine::Slice& slice : placement) queued.partition->free[slice.node] -= side * slice.resources;
    for (const engine::TeamIndex team : (*layout_)[queued.team].lineage)
      held_[{team, pool}] += side * queued.job.gpus();
  }

  StrategyKind kind_;
  std::shared_ptr<const engine::Layout> layout_;
  engine::Timeline timeline_;
  engine::ShapeCatalogue shapes_;
  engine::Dependencies dependencies_;
  std::vector<Partition> partitions_;
  std::map<JobId, Queued> jobs_;
  std::map<RunId, std::pair<Run, Placement>> runs_;
  std::map<std::pair<engine::TeamIndex, std::string>, Gpus> held_;
  std::int64_t last_run_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_baseline(StrategyKind kind, Policy policy, const Cluster& cluster, Time start) {
  return std::make_unique<Baseline>(kind, std::move(policy), cluster, start);
}

}  // namespace allot
