#include "backends/slurm/trial_start.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/job_translator.hpp"
#include "backends/slurm/pinning.hpp"
#include "os/accounts.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// Any other complaint may be about the stand-in alone, such as a site's hook or a limit on submissions would make.
constexpr auto objections = std::to_array<std::string_view>({"Requested node configuration is not available",
                                                             "Requested topology configuration is not available",
                                                             "More processors requested than permitted"});

/// One that has been made since the job was cleared.
std::string reservation_in_the_way(const SqueueRow& row, const Words& nodes, const Site& site) {
  const std::optional<Duration> time = row.time_min ? row.time_min : row.time_limit;
  const SlurmReservation* next = site.next_reservation_of(nodes, os::now());
  const bool is_due = next != nullptr && os::now() + time.value_or(no_end) > next->start;
  return is_due ? "it would run into the reservation " + next->name : "";
}

/// It asks for no more than the job does, and has the flags that allot does not weigh itself.
Words stand_in_for(const SqueueRow& row, const Wants& wants, const Words& nodes) {
  Words words{"sbatch",
              "--test-only",
              "--time=1",
              "--mem=1M",
              "--nodelist=" + compress_nodes(nodes),
              fmt::format("--nodes={}", nodes.size()),
              fmt::format("--ntasks={}", std::max(wants.tasks, std::ssize(nodes))),
              fmt::format("--cpus-per-task={}", wants.cpus_per_task),
              fmt::format("--partition={}", fmt::join(row.partitions, ","))};
  if (const Gpus gpus = gpus_on(std::ssize(nodes), wants); gpus > Gpus{})
    words.push_back(fmt::format("--gpus={}", gpus.count()));
  if (wants.is_contiguous) words.emplace_back("--contiguous");
  if (wants.sockets_per_node > 1) words.push_back(fmt::format("--sockets-per-node={}", wants.sockets_per_node));
  if (wants.cores_per_socket > 0) words.push_back(fmt::format("--cores-per-socket={}", wants.cores_per_socket));
  if (!row.account.empty()) words.push_back("--account=" + row.account);
  if (!row.qos.empty()) words.push_back("--qos=" + row.qos);
  if (const std::optional<os::Account> owner = os::account_named(row.user); owner && row.user != os::user_name()) {
    words.insert(words.end(), {fmt::format("--uid={}", owner->id), fmt::format("--gid={}", owner->group)});
  }
  return words;
}

std::string_view objection_in_trial(Words command, const Commands& slurm) {
  const os::Captured answer = slurm.attempt(std::move(command), {}, "#!/bin/sh\n");
  const auto* found =
      std::ranges::find_if(objections, [&](std::string_view words) { return answer.complains_of(words); });
  return found == objections.end() ? "" : *found;
}

}  // namespace

std::string objection_to(const SqueueRow& row, const std::vector<Part>& parts, const Snapshot& snapshot,
                         const Commands& slurm) {
  const Words nodes = nodes_in(parts);
  if (std::string why = reservation_in_the_way(row, nodes, *snapshot.site); !why.empty()) return why;
  // A stand-in can have neither components nor, beside a list of nodes, segments.
  if (!row.components.empty() || (nodes.size() > 1 && snapshot.site->topology.has_blocks())) return "";
  const std::string_view objection = objection_in_trial(stand_in_for(row, row.wants, nodes), slurm);
  if (objection.empty()) return "";
  // Slurm says the same of nodes that it has not heard from, as just after its start. So a plain job must pass there,
  // and this one must then fail again.
  const Wants plain{.per_node = {.gpus = {{.count = 1_gpus}}}};
  const bool is_about_the_job = objection_in_trial(stand_in_for(row, plain, nodes), slurm).empty() &&
                                !objection_in_trial(stand_in_for(row, row.wants, nodes), slurm).empty();
  return is_about_the_job ? fmt::format("of {} it says: {}", compress_nodes(nodes), objection) : "";
}

}  // namespace allot::slurm
