#include "simulator/baseline.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "engine/placement/catalogue.hpp"
#include "engine/placement/placement.hpp"
#include "engine/queue/dependencies.hpp"
#include "engine/state/timeline.hpp"
#include "model/unsaved_work.hpp"

namespace allot {
namespace {

using engine::Layout;
using engine::NodeIndex;
using engine::Placement;
using engine::Rooms;
using engine::Shape;

/// Each leaf team's private part of the cluster, as large as its guarantee at `time`. Whole nodes are given out
/// first, in the order of the teams; the remainders then share the nodes that are left.
engine::Table<engine::TeamIndex, Rooms> private_partitions(const Layout& layout, Time time) {
  engine::Table<engine::TeamIndex, Rooms> partitions;
  engine::Table<NodeIndex, Gpus> unassigned;
  for (const engine::NodeInfo& node : layout.nodes()) unassigned.add(node.capacity.gpus);
  while (partitions.size() < layout.teams().size()) partitions.add(Rooms{layout.nodes().size()});

  const auto top_up = [&](const engine::PoolInfo& pool, const engine::TeamInfo& team, bool whole_nodes) {
    Rooms& partition = partitions[team.index];
    Gpus missing = layout.policy().guarantee(*team.team, pool.size, time);
    for (const NodeIndex node : pool.nodes) missing -= partition[node].free.gpus;
    for (const NodeIndex node : pool.nodes) {
      const Gpus taken = std::min(missing, unassigned[node]);
      if (taken <= Gpus{} || (whole_nodes && taken < layout[node].capacity.gpus)) continue;
      partition[node].free = Shape{.total = layout[node].capacity}.part(taken);
      unassigned[node] -= taken;
      missing -= taken;
    }
  };
  for (const bool whole_nodes : {true, false}) {
    for (const engine::PoolInfo& pool : layout.pools()) {
      for (const engine::TeamInfo& team : layout.teams()) {
        if (team.team->teams.empty()) top_up(pool, team, whole_nodes);
      }
    }
  }
  return partitions;
}

/// How the baselines place a job: on the fullest nodes that fit or, if it is larger than a node, on whole free nodes
/// with the remainder on the emptiest other one. Ties go to the first node.
/// A job that names a domain, or is a gang, lies as it does in the engine.
std::optional<Placement> place_as_baseline(const Layout& layout, const Shape& shape, std::vector<NodeIndex> nodes,
                                           const Rooms& free) {
  const auto free_gpus = [&](NodeIndex node) { return free[node].free.gpus; };
  const engine::Space space{free};
  if (shape.within || shape.spread == engine::Spread::gang || shape.total.gpus.is_fraction())
    return engine::place(layout, shape, nodes, space);
  Placement placement;
  if (shape.spread == engine::Spread::equal_parts) {
    std::erase_if(nodes, [&](NodeIndex node) { return !free[node].fits(shape.part()); });
    if (std::ssize(nodes) < shape.parts) return std::nullopt;
    std::ranges::stable_sort(nodes, {}, free_gpus);
    for (const NodeIndex node : engine::Nodes{nodes}.first(shape.parts)) placement.push_back({node, shape.part()});
    return placement;
  }
  std::ranges::stable_sort(nodes, std::greater{}, free_gpus);
  Gpus missing = shape.total.gpus;
  for (const NodeIndex node : nodes) {
    const Resources part = shape.part(std::min(missing, layout[node].capacity.gpus));
    if (part.gpus == Gpus{} || !free[node].fits(part)) continue;
    placement.push_back({node, part});
    missing -= part.gpus;
  }
  return missing == Gpus{} ? std::optional{placement} : std::nullopt;
}

Shape sized(const Shape& shape, const Job& job) {
  return shape.with(job.request.resources.cpus, job.request.resources.memory);
}

class Baseline final : public Strategy {
 public:
  Baseline(StrategyKind kind, Policy policy, const Cluster& cluster, Time start)
      : kind_{kind},
        layout_{std::make_shared<const Layout>(std::move(policy), cluster)},
        timeline_{layout_, cluster.outages, start} {
    if (kind == StrategyKind::fifo) {
      partitions_.push_back({.size = layout_->empty_rooms()});
    } else {
      for (Rooms& size : private_partitions(*layout_, start)) partitions_.push_back({.size = std::move(size)});
    }
    for (Partition& partition : partitions_) partition.free = partition.size;
  }

  std::optional<Refusal> submit(Job job, Duration duration) override {
    const engine::TeamIndex team = layout_->find_team(job.request.team).value();
    Partition& partition = partitions_[kind_ == StrategyKind::fifo ? 0 : static_cast<std::size_t>(team)];
    const auto topology = job.request.within_for ? engine::Topology::waived : engine::Topology::kept;
    const engine::Choices& choices = catalogue_[catalogue_.find(*layout_, job.request, topology)];
    const auto fits = [&](const Shape& shape) {
      return place_as_baseline(*layout_, sized(shape, job), shape.nodes(), partition.size).has_value();
    };
    const auto shape = std::ranges::find_if(choices.shapes, fits);
    if (shape == choices.shapes.end()) {
      return Refusal{fmt::format("it does not fit on the private nodes of team {}", job.request.team)};
    }
    const JobId id = job.id;
    const Duration order = kind_ == StrategyKind::sjf_static ? duration : job.submitted.time_since_epoch();
    dependencies_.add(id, job.request.after);
    Queue& queue =
        job.request.service.empty() ? partition.queues[shape->pool] : partition.replicas[job.request.service];
    jobs_.emplace(id, Queued{std::move(job), team, &choices, &queue, &partition, order});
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
    Rooms size;
    Rooms free;
    std::map<engine::PoolIndex, Queue> queues;  ///< A job waits in that of its first pool.
    std::map<std::string, Queue> replicas;      ///< By service. They go first, and block no job.
  };
  struct Queued {
    Job job;
    engine::TeamIndex team{};
    const engine::Choices* choices = nullptr;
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
    for (const Shape& shape : queued.choices->shapes) {
      const PoolSize& pool = (*layout_)[shape.pool].size;
      std::vector<NodeIndex> nodes = shape.nodes();
      std::erase_if(nodes, [&](auto node) { return std::ranges::any_of(timeline_.closures(node), is_out); });
      const std::optional<Placement> placement =
          place_as_baseline(*layout_, sized(shape, queued.job), std::move(nodes), queued.partition->free);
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
    for (const engine::Slice& slice : placement) queued.partition->free[slice.node].book(slice, side);
    for (const engine::TeamIndex team : (*layout_)[queued.team].lineage)
      held_[{team, pool}] += sign(side) * queued.job.gpus();
  }

  StrategyKind kind_;
  std::shared_ptr<const Layout> layout_;
  engine::Timeline timeline_;
  engine::Catalogue catalogue_;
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
