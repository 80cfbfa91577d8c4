// A cluster with more or fewer GPUs.
#pragma once

#include <string_view>

#include "review/trial.hpp"

namespace allot::review {

/// The first of the pool's most common kind of node. One without GPUs, or with data labels, only if all are such.
const Node& typical_node(const Cluster& cluster, std::string_view pool);

/// With more nodes like that one. The last is smaller if the GPUs do not fill it. Throws BadInput if it has none.
Cluster with_more(Cluster cluster, Gpus gpus, const Node& like);

/// Without so many GPUs of the last nodes of that kind, reserved ones aside. Throws BadInput if they have fewer, or if
/// the cluster would have none left.
Cluster with_fewer(const Setting& setting, Gpus gpus, const Node& like);

}  // namespace allot::review
