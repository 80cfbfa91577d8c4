#include "reports/inventory/project_use.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "reports/inventory/supply.hpp"

namespace allot {
namespace {

class UseBooks {
 public:
  UseBooks(const std::vector<Need>& needs, const History& history)
      : needs_{needs}, used_(needs.size()), changes_(needs.size()) {
    for (std::size_t place = 0; place < needs.size(); ++place) by_project_[needs[place].project].push_back(place);
    for (const auto& [from, cluster] : history.clusters.all) {
      for (const Node& node : cluster.nodes) nodes_[node.name] = &node;
    }
  }

  void book(const JobRequest& job, const Part& part, Span span) {
    const std::vector<std::size_t> candidates = needs_for(job, part.node);
    while (span.from < span.until) {
      Time until = span.until;
      std::vector<std::size_t> open;
      for (const std::size_t place : candidates) {
        const Span dates{needs_[place].from.value_or(span.from), needs_[place].deadline};
        if (span.from >= dates.until) continue;
        until = std::min(until, span.from < dates.from ? dates.from : dates.until);
        if (span.from >= dates.from) open.push_back(place);
      }
      if (open.empty()) {
        unstated_[{job.project, job.team}] += part.resources.gpus * (until - span.from);
        span.from = until;
      } else {
        span.from = fill(open, part.resources.gpus, {span.from, until});
      }
    }
  }

  [[nodiscard]] ProjectUse totals() const {
    ProjectUse use;
    for (std::size_t place = 0; place < needs_.size(); ++place) {
      NeedUse& own = use.by_need.emplace_back(NeedUse{.time = used_[place]});
      for (Gpus held; const auto& [time, change] : changes_[place]) own.peak = std::max(own.peak, held += change);
    }
    for (const auto& [whose, time] : unstated_) use.unstated.push_back({whose.first, whose.second, time});
    std::ranges::stable_sort(use.unstated, std::greater{}, &UnstatedUse::time);
    return use;
  }

 private:
  [[nodiscard]] std::vector<std::size_t> needs_for(const JobRequest& job, const std::string& name) const {
    const auto stated = by_project_.find(job.project);
    const auto node = nodes_.find(name);
    if (stated == by_project_.end() || node == nodes_.end()) return {};
    std::vector<std::size_t> places = stated->second;
    std::erase_if(places, [&](std::size_t place) {
      const Need& need = needs_[place];
      return !(need.team.empty() || is_under(job.team, need.team)) || need.data != job.data ||
             !suits(need, *node->second);
    });
    return places;
  }

  /// Books the span, or its beginning, on the first need that has hours left. Returns how far it came.
  Time fill(const std::vector<std::size_t>& open, Gpus gpus, Span span) {
    const auto left = [&](std::size_t place) { return needs_[place].gpu_time - used_[place]; };
    const std::size_t place =
        *std::find_if(open.begin(), open.end() - 1, [&](auto each) { return left(each) > GpuTime{}; });
    if (place != open.back()) {
      const Duration lasts = (left(place) * Gpus::parts + Duration{gpus.hundredths() - 1}) / gpus.hundredths();
      span.until = std::min(span.until, span.from + lasts);
    }
    used_[place] += gpus * (span.until - span.from);
    changes_[place][span.from] += gpus;
    changes_[place][span.until] -= gpus;
    return span.until;
  }

  const std::vector<Need>& needs_;
  std::map<std::string_view, std::vector<std::size_t>> by_project_;
  std::map<std::string_view, const Node*> nodes_;
  std::vector<GpuTime> used_;
  std::vector<std::map<Time, Gpus>> changes_;
  std::map<std::pair<std::string, std::string>, GpuTime> unstated_;
};

}  // namespace

ProjectUse use_of(const std::vector<Need>& needs, const History& history, Time now) {
  Time since = needs.empty() ? history.span.from : never;
  for (const Need& need : needs) since = std::min(since, need.from.value_or(history.span.from));
  UseBooks books{needs, history};
  for (const auto& [run, activity] : history.runs) {
    const JobRequest& job = history.job(run.job).request;
    const Span span{std::max(run.start, since), std::min(run.end.value_or(now), now)};
    for (const Part& part : run.parts) {
      if (!job.project.empty() && part.resources.gpus > Gpus{}) books.book(job, part, span);
    }
  }
  return books.totals();
}

}  // namespace allot
