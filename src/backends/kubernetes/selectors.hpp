// Kubernetes' ways of choosing by labels, in allot's terms.
#pragma once

#include <string>

#include "backends/kubernetes/json_view.hpp"
#include "model/node_choice.hpp"

namespace allot::kubernetes {

Labels read_labels(JsonView map);
/// `matchLabels` and `matchExpressions`. One that is absent selects nothing, and an empty one everything.
NodeRule read_label_selector(JsonView selector);
/// `nodeSelectorTerms`. Messages call it `what`, followed by its tests.
NodeRule read_node_selector(JsonView selector, const std::string& what);
/// A pod's `nodeSelector`, required node affinity and tolerations.
NodeChoice read_choice(JsonView pod_spec);

}  // namespace allot::kubernetes
