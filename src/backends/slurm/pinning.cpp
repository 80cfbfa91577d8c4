#include "backends/slurm/pinning.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/errors.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// Whether its comment asks that it be run only once, even if a node fails.
bool forbids_resuming(const SqueueRow& row) {
  JobRequest request;
  try {
    row.comment.apply_to(request);
  } catch (const BadInput&) {
    return false;
  }
  return request.resumable == false;
}

Words without(Words nodes, const Words& others) {
  const std::set<std::string> unwanted{others.begin(), others.end()};
  std::erase_if(nodes, [&](const std::string& node) { return unwanted.contains(node); });
  return nodes;
}

Words gpu_nodes_of(const SqueueRow& piece, const SlurmNodes& machines) {
  Words nodes = machines.nodes_of(piece.partitions);
  std::erase_if(nodes, [&](const std::string& node) { return machines.find(node) == nullptr; });
  return nodes;
}

/// scontrol takes a list of nodes only for one job or task, and not for a component.
bool may_have_listed_nodes(const SqueueRow& piece) {
  const std::optional<Pin>& pin = piece.admin_comment.pin;
  return pin && pin->run != RunId{} && piece.het_job == 0;
}

/// With no `nodes` and no `excluded`, they are as its owner asked.
Words settings_that_pin(const SqueueRow& piece, const std::string& address, RunId run, const Words& nodes,
                        Words excluded) {
  const Wants& wants = piece.wants;
  AdminComment note = piece.admin_comment;
  const bool was_excluded = note.pin && note.pin->asked_exclusions;
  Pin& pin =
      note.pin.emplace(Pin{.run = run, .job = address, .asked_nodes = wants.nodes, .most_nodes = wants.most_nodes});
  Words settings;
  if (!nodes.empty() || may_have_listed_nodes(piece)) {
    settings.push_back("ReqNodeList=" + (nodes.empty() ? wants.nodes : compress_nodes(nodes)));
  }
  if (!excluded.empty() || was_excluded) {
    pin.asked_exclusions = wants.details.excluded_nodes;
    std::ranges::copy(expand_nodes(wants.details.excluded_nodes), std::back_inserter(excluded));
    settings.push_back("ExcNodeList=" + compress_nodes(excluded));
  }
  // allot has done the waiting for its --switches.
  if (wants.switches > 0 && run != RunId{}) {
    pin.switch_wait = wants.details.switch_wait;
    settings.emplace_back("wait-for-switch=0");
  }
  settings.insert(settings.end(), {"AdminComment=" + note.text(), "Comment=" + piece.comment.owners});
  if (piece.is_delayed_by_requeue()) settings.emplace_back("StartTime=now");
  return settings;
}

void release(const SqueueRow& row, const std::string& job, const Commands& slurm) {
  for (const SqueueRow& piece : row.pieces()) {
    slurm.order({"scontrol", "release", row.components.empty() ? job : piece.address()});
  }
}

void pin_components(const std::vector<Part>& parts, RunId run, const SqueueRow& row, const Snapshot& snapshot,
                    const Commands& slurm) {
  std::size_t kind = 0;
  for (const SqueueRow& piece : row.components) {
    const Words excluded = snapshot.places(piece)
                               ? without(snapshot.machines.nodes_of(piece.partitions), nodes_in(parts, kind++))
                               : gpu_nodes_of(piece, snapshot.machines);
    slurm.update(Words{piece.address()}, settings_that_pin(piece, piece.address(), run, {}, excluded));
  }
  if (forbids_resuming(row)) slurm.update(row.ids(), {"Requeue=0"});
}

void pin_job(const Words& nodes, RunId run, const std::string& job, const SqueueRow& row, const Snapshot& snapshot,
             const Commands& slurm) {
  // Slurm takes no list of nodes beside a --segment, which it does not even show before 25.05.
  Words settings =
      nodes.size() > 1 && snapshot.site->topology.has_blocks()
          ? settings_that_pin(row, job, run, {}, without(snapshot.machines.nodes_of(row.partitions), nodes))
          : settings_that_pin(row, job, run, nodes, {});
  if (forbids_resuming(row)) settings.emplace_back("Requeue=0");
  if (row.wants.most_nodes > 0) settings.push_back(fmt::format("NumNodes={}-{}", row.wants.total.nodes, nodes.size()));
  if (const auto time =
          snapshot.site->time_before_reservation(nodes, row.time_min.value_or(no_end), row.time_limit, os::now())) {
    settings.push_back(fmt::format("TimeLimit={}", time->count()));
  }
  slurm.update(Words{job}, settings);
}

}  // namespace

Words nodes_in(const std::vector<Part>& parts, std::optional<std::size_t> kind) {
  Words nodes;
  for (const Part& part : parts) {
    if (!kind || (*kind < part.members.size() && part.members[*kind] > 0)) nodes.push_back(part.node);
  }
  return nodes;
}

void release_onto(const std::vector<Part>& parts, RunId run, const std::string& job, const SqueueRow& row,
                  const Snapshot& snapshot, const Commands& slurm) {
  if (row.components.empty()) {
    pin_job(nodes_in(parts), run, job, row, snapshot, slurm);
  } else {
    pin_components(parts, run, row, snapshot, slurm);
  }
  release(row, job, slurm);
}

void release_onto_cpu_nodes(const SqueueRow& row, const Snapshot& snapshot, const Commands& slurm) {
  for (const SqueueRow& piece : row.pieces()) {
    slurm.update(Words{piece.address()},
                 settings_that_pin(piece, "", RunId{}, {}, gpu_nodes_of(piece, snapshot.machines)));
  }
  release(row, row.address(), slurm);
}

Words settings_that_unpin(const SqueueRow& piece) {
  const std::optional<Pin>& pin = piece.admin_comment.pin;
  if (!pin) return {};
  Words settings{"AdminComment=" + piece.admin_comment.sites};
  if (may_have_listed_nodes(piece)) {
    settings.push_back("ReqNodeList=" + pin->asked_nodes);
    if (pin->most_nodes > 0)
      settings.push_back(fmt::format("NumNodes={}-{}", piece.wants.total.nodes, pin->most_nodes));
  }
  if (pin->asked_exclusions) settings.push_back("ExcNodeList=" + *pin->asked_exclusions);
  if (pin->switch_wait) settings.push_back(fmt::format("wait-for-switch={:.0f}", in_seconds(*pin->switch_wait)));
  return settings;
}

}  // namespace allot::slurm
