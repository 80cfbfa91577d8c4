// One pool as a plan has to see it. Nodes are named by their places in `nodes`.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/policy.hpp"
#include "model/run.hpp"

namespace allot {

struct PoolSnapshot {
  /// One that is open to every team now.
  struct Node {
    std::string name;
    Gpus gpus;  ///< Less what is taken.
  };

  /// What a run and a waiting job have in common.
  struct Work {
    std::shared_ptr<const Job> job;
    Thousandths value = 0;  ///< Of each of its GPU-hours.
    Duration ran{};         ///< In all its runs so far.
    Duration forgiven{};    ///< Of that, what does not count against its time limit.
  };

  /// A charged run or a claim, on one node. The GPUs of best-effort and stopping runs count as free.
  struct Running : Work {
    RunId run{};
    std::size_t node = 0;
    Gpus gpus;
    Time leaves_by = never;    ///< For a closure of the node.
    Time yields_from = never;  ///< When a more valuable job may preempt it.
  };

  struct Waiting : Work {
    std::vector<std::size_t> nodes;  ///< That suit it, and stay open for its minimum runtime.
    int parts = 1;                   ///< The number of nodes that it needs.
    bool held_up = false;            ///< No such node has the CPUs or the memory now, whichever runs give way.
    std::vector<Gpus> sizes;         ///< Of a gang's parts that have GPUs, as it would lie on the empty pool.
  };

  std::vector<Node> nodes;
  std::vector<Running> running;
  /// The most valuable first; then by their teams' fair-share usage and their places in their teams. They fit under
  /// their limits together. No replica, best-effort job or job without GPUs is among them.
  std::vector<Waiting> waiting;
};

namespace engine {

class State;

PoolSnapshot snapshot(const State& state, std::string_view pool, std::size_t most_jobs);

}  // namespace engine
}  // namespace allot
