// Private partitions, for the baselines that have them.
#pragma once

#include <optional>
#include <vector>

#include "engine/placement/placement.hpp"

namespace allot {

/// Each leaf team's private part of the cluster, as large as its guarantee at `time`. Whole nodes are given out
/// first, in the order of the teams; the remainders then share the nodes that are left.
engine::Table<engine::TeamIndex, engine::Space> private_partitions(const engine::Layout& layout, Time time);

/// How the baselines place a job: on the fullest nodes that fit or, if it is larger than a node, on whole free nodes
/// with the remainder on the emptiest other one. Ties go to the first node.
std::optional<engine::Placement> place_as_baseline(const engine::Layout& layout, const engine::Shape& shape,
                                                   const engine::Space& free);

}  // namespace allot
