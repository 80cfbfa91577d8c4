// What a site has set up in Slurm that decides whether a job may start. It changes far less often than the queue.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "backends/slurm/limits.hpp"
#include "backends/slurm/partition_rules.hpp"
#include "backends/slurm/topology.hpp"

namespace allot::slurm {

/// How long Slurm takes a job without a time limit to run.
inline constexpr Duration no_end = std::chrono::days{365};

/// One of Slurm's, and only if it takes whole nodes.
struct SlurmReservation {
  std::string name;
  Time start;
  Time end;
  Words nodes;

  friend bool operator==(const SlurmReservation&, const SlurmReservation&) = default;
};

/// From `scontrol show reservation`, by their starts. Throws Failure or BadInput.
std::vector<SlurmReservation> read_reservations(std::string_view output);

struct Site {
  std::map<std::string, PartitionRules> partitions;
  std::vector<SlurmReservation> reservations;
  Limits limits;
  Topology topology;
  Duration kill_wait{};
  /// What could not be read, and why. A start that Slurm refuses is then all that allot learns from.
  Words gaps;

  /// Throws Away.
  static Site ask(const Commands& slurm, const Settings& settings, std::shared_ptr<const QosTerms> qos_terms);

  /// With no rules, for one that is not known.
  [[nodiscard]] const PartitionRules& partition(const std::string& name) const;
  /// The first that has any of the nodes, and is not over. Null if there is none.
  [[nodiscard]] const SlurmReservation* next_reservation_of(const Words& nodes, Time now) const;
  /// A time limit that lets a job start now on those nodes, and is at least `least`. Slurm would shorten it only in its
  /// backfill, and until then keep every other job off them. Nothing if `wanted` will do, or none would.
  [[nodiscard]] std::optional<std::chrono::minutes> time_before_reservation(const Words& nodes, Duration least,
                                                                            std::optional<Duration> wanted,
                                                                            Time now) const;
  /// Puts the job under that partition's limits.
  void enter(Consumer& job, const std::string& name) const {
    job.partition = name;
    job.partitions_qos = partition(name).qos;
  }

  friend bool operator==(const Site&, const Site&) = default;
};

}  // namespace allot::slurm
