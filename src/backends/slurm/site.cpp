#include "backends/slurm/site.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "backends/slurm/records.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {

std::vector<SlurmReservation> read_reservations(std::string_view output) {
  std::vector<SlurmReservation> reservations;
  for (const Record& record : records_in(output, "ReservationName")) {
    const std::string name{record["ReservationName"]};
    const std::optional<Time> start = time_in(record["StartTime"]);
    if (!start) throw Failure{fmt::format("reservation {} has no start", name)};
    Words nodes = expand_nodes(record["Nodes"]);
    if (nodes.empty() || !record["CoreIDs"].empty()) continue;
    reservations.push_back({name, *start, time_in(record["EndTime"]).value_or(never), std::move(nodes)});
  }
  std::ranges::stable_sort(reservations, {}, &SlurmReservation::start);
  return reservations;
}

Site Site::ask(const Commands& slurm, const Settings& settings, std::shared_ptr<const QosTerms> qos_terms) {
  Site site{.kill_wait = std::chrono::seconds{leading_number(settings["KillWait"]).value_or(0)}};
  const auto read = [&](const Words& what, const std::function<void(const std::string&)>& take) {
    try {
      take(show(slurm, what));
    } catch (const Away&) {
      throw;
    } catch (const std::runtime_error& error) {
      site.gaps.push_back(
          fmt::format("allot may stop a job for one that Slurm will not start, since it cannot read "
                      "'scontrol show {}': {}; please report this",
                      what.front(), error.what()));
    }
  };
  read({"partition"}, [&](const std::string& output) { site.partitions = read_partitions(output, settings); });
  read({"reservation"}, [&](const std::string& output) { site.reservations = read_reservations(output); });
  read({"licenses"}, [&](const std::string& output) { site.limits.read_licenses(output); });
  if (settings.mentions("AccountingStorageEnforce", "associations")) {
    read({"assoc_mgr"}, [&](const std::string& output) {
      site.limits.read_associations(output, settings.mentions("AccountingStorageEnforce", "limits"));
    });
  }
  site.limits.set_qos_terms(std::move(qos_terms));
  // Since 25.05, topology.yaml may name a topology that the setting does not.
  const bool is_named = settings.mentions("TopologyPlugin", "tree") || settings.mentions("TopologyPlugin", "block");
  if (is_named) {
    read({"topology"}, [&](const std::string& output) { site.topology = Topology{output}; });
  } else if (settings.release() >= Release{25, 5}) {
    site.topology = Topology{slurm.attempt({"scontrol", "show", "topology"}).output};
  }
  return site;
}

const SlurmReservation* Site::next_reservation_of(const Words& nodes, Time now) const {
  const auto found = std::ranges::find_if(reservations, [&](const SlurmReservation& one) {
    return now < one.end && std::ranges::find_first_of(one.nodes, nodes) != one.nodes.end();
  });
  return found == reservations.end() ? nullptr : &*found;
}

std::optional<std::chrono::minutes> Site::time_before_reservation(const Words& nodes, Duration least,
                                                                  std::optional<Duration> wanted, Time now) const {
  const SlurmReservation* reservation = next_reservation_of(nodes, now);
  if (reservation == nullptr) return std::nullopt;
  constexpr Duration time_to_launch = std::chrono::seconds{20};
  const auto left = std::chrono::floor<std::chrono::minutes>(reservation->start - now - time_to_launch);
  return least <= left && left < wanted.value_or(no_end) ? std::optional{left} : std::nullopt;
}

const PartitionRules& Site::partition(const std::string& name) const {
  static const PartitionRules none;
  const auto found = partitions.find(name);
  return found == partitions.end() ? none : found->second;
}

}  // namespace allot::slurm
