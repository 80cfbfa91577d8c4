#include "properties/audit.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "properties/seeds.hpp"

namespace allot::properties {
namespace {

std::string describe(const Job& job) {
  const JobRequest& request = job.request;
  return fmt::format(
      "job {} of {}: {} GPUs, {} CPUs, {} of memory, {} nics, on {} nodes within '{}', tier {}, since {:.0f}",
      number(job.id), request.team, to_string(job.gpus()), request.resources.cpus / one, request.resources.memory,
      request.resources.named.of("nic"), request.nodes.value_or(0), request.within, request.tier,
      in_seconds(job.submitted));
}

/// For whoever looks into one world.
std::string describe(const Books& books, JobId job) {
  std::string text;
  if (const Job* found = books.engine().find(job)) text += "\n" + describe(*found);
  if (const std::optional<Reason> why = books.engine().reason(job))
    text += fmt::format(", for reason {}", why->index());
  for (const Node& node : books.world().cluster.nodes)
    text += fmt::format("\n{}: {} {} in rack '{}'", node.name, to_string(node.capacity.gpus), node.model, node.rack);
  for (const TeamStatus& team : books.engine().teams(books.now())) {
    text +=
        fmt::format("\n{} in {}: {} of {}", team.team, team.pool, to_string(team.in_use), to_string(team.guarantee));
  }
  for (const auto& [id, tenant] : books.tenants()) {
    text += fmt::format("\n{}{}{}, from {:.0f} on", describe(tenant.job), tenant.claimed ? ", claimed" : "",
                        tenant.stays() ? "" : ", stopping", in_seconds(tenant.run.start));
    for (const Part& part : tenant.run.parts) text += fmt::format(" {}/{}", part.node, part.gpu.value_or(-1));
  }
  for (const Earmark& earmark : books.engine().earmarks()) {
    text += fmt::format("\nearmarked for {}{} until {:.0f}: {}", describe(*books.engine().find(earmark.job)),
                        earmark.by_guarantee ? " by guarantee" : "", in_seconds(earmark.until),
                        fmt::join(earmark.nodes, " "));
  }
  return text;
}

}  // namespace

void Findings::expect(bool holds, std::string_view promise, JobId job, const Books& books) {
  ++checked_[promise];
  if (holds) return;
  breaches_.push_back(fmt::format("job {} at {:.0f}: {}", number(job), in_seconds(books.now()), promise));
  if (breaches_.size() == 1 && setting("ALLOT_SEEDS", 0) == 1) breaches_.back() += describe(books, job);
}

std::optional<Time> earmarked_until(const Books& books, JobId job) {
  const std::vector<Earmark> earmarks = books.engine().earmarks();
  const auto found = std::ranges::find(earmarks, job, &Earmark::job);
  return found == earmarks.end() ? std::nullopt : std::optional{found->until};
}

bool any_job_waits_for_runs(const Books& books) {
  return !books.engine().earmarks().empty() || std::ranges::any_of(books.waiting(), [&](const Job* job) {
    const Reason why = books.engine().reason(job->id).value();
    return std::holds_alternative<reason::MinimumRuntimes>(why) || std::holds_alternative<reason::UnsavedWork>(why);
  });
}

bool outage_began(const Books& books, Time from, Time until) {
  return std::ranges::any_of(books.world().cluster.outages,
                             [&](const Outage& outage) { return from <= outage.from && outage.from <= until; });
}

}  // namespace allot::properties
