#include "reports/served.hpp"

#include <algorithm>
#include <map>

namespace allot {

ServiceFigures figures_of(const Service& service, std::span<const DemandStretch> demand,
                          std::span<const Run* const> runs, const Span& span) {
  struct Replicas {
    int demanded = 0;
    int serving = 0;
  };
  std::map<Time, Replicas> changes;
  const auto add = [&](int Replicas::* which, int count, const Span& when) {
    const auto [from, until] = common(when, span);
    if (from == until) return;
    changes[from].*which += count;
    changes[until].*which -= count;
  };

  ServiceFigures figures{.service = service.name, .starts = runs.size()};
  for (const auto& [when, amount] : demand) add(&Replicas::demanded, replicas_for(service, amount), when);
  for (const Run* run : runs) {
    const Time end = run->end.value_or(span.until);
    add(&Replicas::serving, 1, {run->start + service.warm_up, run->stop.value_or(end)});
    figures.held += run->gpus() * (end - run->start);
  }
  Replicas now;
  Time last = span.from;
  for (const auto& [time, change] : changes) {
    const GpuTime each = service.replica.resources.gpus * (time - last);
    figures.demanded += now.demanded * each;
    figures.served += std::min(now.demanded, now.serving) * each;
    now = {now.demanded + change.demanded, now.serving + change.serving};
    figures.peak = std::max(figures.peak, now.demanded);
    last = time;
  }
  return figures;
}

}  // namespace allot
