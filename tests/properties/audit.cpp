#include "properties/audit.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace allot::properties {

void Findings::expect(bool holds, std::string_view promise, JobId job, const Books& books) {
  ++checked_[promise];
  if (holds) return;
  breaches_.push_back(fmt::format("job {} at {:.0f}: {}", number(job), in_seconds(books.now()), promise));
}

bool outage_began(const Books& books, Time from, Time until) {
  return std::ranges::any_of(books.world().cluster.outages,
                             [&](const Outage& outage) { return from <= outage.from && outage.from <= until; });
}

}  // namespace allot::properties
