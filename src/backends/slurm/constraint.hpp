// The flags by which a job of Slurm's chooses its nodes, as rules.
#pragma once

#include <string>

#include "backends/slurm/squeue_row.hpp"
#include "model/node_choice.hpp"

namespace allot::slurm {

/// For "a100&(ib|roce)". Throws BadInput for what one node cannot answer by itself: counts, and square brackets.
NodeRule rule_for_constraint(const std::string& constraint);
NodeRule rule_for_partitions(const Words& partitions);
NodeRule rule_of(std::string source, LabelTest test);

/// All but its list of nodes, which may bind only some of them. Throws BadInput.
NodeChoice choice_of(const Wants& wants, const Words& partitions);

}  // namespace allot::slurm
