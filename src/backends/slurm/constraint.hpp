// Slurm's `--constraint`, as a rule for choosing nodes.
#pragma once

#include <string>

#include "model/node_choice.hpp"

namespace allot::slurm {

/// For "a100&(ib|roce)". Throws BadInput for what one node cannot answer by itself: counts, and square brackets.
NodeRule rule_for_constraint(const std::string& constraint);

}  // namespace allot::slurm
