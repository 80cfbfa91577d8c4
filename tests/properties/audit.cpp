#include "properties/audit.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace allot::properties {

void Findings::expect(bool holds, std::string_view promise, JobId job, const Books& books) {
  ++checked_[promise];
  if (holds) return;
  breaches_.push_back(fmt::format("job {} at {:.0f}: {}", number(job), in_seconds(books.now()), promise));
}

std::optional<Time> earmarked_until(const Books& books, JobId job) {
  const std::optional<Reason> why = books.engine().reason(job);
  const auto* minimums = why ? std::get_if<reason::MinimumRuntimes>(&*why) : nullptr;
  const auto* unsaved = why ? std::get_if<reason::UnsavedWork>(&*why) : nullptr;
  if (minimums != nullptr && minimums->earmarked) return minimums->until;
  return unsaved != nullptr && unsaved->earmarked ? std::optional{unsaved->until} : std::nullopt;
}

bool any_job_waits_for_runs(const Books& books) {
  return std::ranges::any_of(books.waiting(), [&](const Job* job) {
    const Reason why = books.engine().reason(job->id).value();
    return std::holds_alternative<reason::MinimumRuntimes>(why) || std::holds_alternative<reason::UnsavedWork>(why);
  });
}

bool outage_began(const Books& books, Time from, Time until) {
  return std::ranges::any_of(books.world().cluster.outages,
                             [&](const Outage& outage) { return from <= outage.from && outage.from <= until; });
}

}  // namespace allot::properties
