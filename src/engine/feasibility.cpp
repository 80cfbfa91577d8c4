#include "engine/feasibility.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "engine/placement.hpp"

namespace allot::engine {
namespace {

double in_gibibytes(Bytes bytes) { return static_cast<double>(bytes) / (1U << 30U); }

/// Why none of the wanted names is that of a node's pool or model. Some may be unknown, if one is not.
std::optional<std::string> why_unknown(const Layout& layout, const std::vector<std::string>& wanted,
                                       std::string Node::* property, std::string_view what) {
  std::vector<std::string> known;
  for (const NodeInfo& info : layout.nodes()) {
    const std::string& name = info.node->*property;
    if (std::ranges::count(wanted, name) > 0) return std::nullopt;
    if (!name.empty() && std::ranges::count(known, name) == 0) known.push_back(name);
  }
  if (wanted.empty()) return std::nullopt;
  return fmt::format("there is no {} '{}'; {}", what, wanted.front(), suggest(wanted.front(), known));
}

/// Drops one demand after another, and names the first without which the job would fit.
std::string why_no_shape(const Layout& layout, JobRequest request) {
  if (auto why = why_unknown(layout, request.pools, &Node::pool, "pool")) return *why;
  if (auto why = why_unknown(layout, request.gpu_models, &Node::model, "GPU model")) return *why;
  const JobRequest asked = request;
  const auto fits_now = [&] { return !shapes_for(layout, request).empty(); };
  request.resources.memory = 0;
  if (fits_now()) {
    return fmt::format("the nodes that it may use have less than the {:.4g}GiB of memory that it asks for",
                       in_gibibytes(asked.resources.memory));
  }
  request.resources.cpus = 0;
  if (fits_now()) {
    return fmt::format("the nodes that it may use have fewer than the {:g} CPUs that it asks for",
                       static_cast<double>(asked.resources.cpus) / one);
  }
  request.gpu_memory = 0;
  if (fits_now()) return fmt::format("too few GPUs have {:.4g}GiB of memory", in_gibibytes(asked.gpu_memory));
  request.nodes.reset();
  if (fits_now()) {
    return fmt::format("there are not {} nodes with {} GPUs each that it may use", asked.nodes.value_or(1),
                       asked.resources.gpus.count() / asked.nodes.value_or(1));
  }
  request.resources.gpus = {};
  Gpus most;
  for (const Shape& shape : shapes_for(layout, request)) {
    Gpus total;
    for (const NodeIndex node : shape.nodes) total += layout[node].capacity.gpus;
    most = std::max(most, total);
  }
  if (most == Gpus{} && !asked.data.empty()) return fmt::format("no node that it may use holds {} data", asked.data);
  return fmt::format("it asks for {} GPUs, and the nodes that it may use have {}{}", asked.resources.gpus.count(),
                     most.count(), layout.pools().size() > 1 ? " in one pool" : "");
}

/// The job's place in the team tree and the calendar, in one pool.
class Prospects {
 public:
  Prospects(const Layout& layout, const Job& job, const Shape& shape)
      : layout_{layout},
        policy_{layout.policy()},
        job_{job},
        shape_{shape},
        pool_{layout[shape.pool].size},
        lineage_{policy_.lineage(job.request.team)} {}

  [[nodiscard]] std::optional<std::string> why_never() const {
    if (auto why = why_over_limit()) return why;
    if (job_.terms.preemptible || job_.gpus() == Gpus{} || guarantee_could_cover() || reservation_could_hold()) {
      return std::nullopt;
    }
    return fmt::format(
        "a non-preemptible job must fit in its team's guarantee {}, and {} has no such guarantee of {} GPUs; make "
        "it preemptible{}",
        job_.terms.time_limit ? "until its time limit" : "for ever", job_.request.team, job_.gpus().count(),
        job_.terms.time_limit ? "" : ", or give it a time limit");
  }

 private:
  [[nodiscard]] std::optional<std::string> why_over_limit() const {
    Amount all_rules;
    for (const Team* team : lineage_) {
      all_rules.insert(all_rules.end(), team->limit.begin(), team->limit.end());
      all_rules.insert(all_rules.end(), team->per_user.limit.begin(), team->per_user.limit.end());
    }
    if (all_rules.empty()) return std::nullopt;
    Gpus highest{-1};
    std::string whose;
    for (const Time time : policy_.samples(all_rules, job_.submitted, never)) {
      const auto [limit, holder] = tightest_limit(time);
      if (limit >= job_.gpus()) return std::nullopt;
      if (limit > highest) std::tie(highest, whose) = std::tie(limit, holder);
    }
    return fmt::format("it asks for {} GPUs, and {} may hold at most {}", job_.gpus().count(), whose, highest.count());
  }

  [[nodiscard]] std::pair<Gpus, std::string> tightest_limit(Time time) const {
    std::pair<Gpus, std::string> tightest{no_limit, ""};
    for (const Team* team : lineage_) {
      tightest = std::min(tightest, {policy_.limit(*team, pool_, time), "team " + team->path});
      const Gpus per_user = policy_.amount(team->per_user.limit, pool_, time).value_or(no_limit);
      tightest = std::min(tightest, {per_user, "each user of team " + team->path});
    }
    return tightest;
  }

  [[nodiscard]] bool guarantee_could_cover() const {
    const Team& team = *lineage_.back();
    const auto covers = [&](Time time) { return policy_.guarantee(team, pool_, time) >= job_.gpus(); };
    return std::ranges::any_of(policy_.samples(team.guarantee, job_.submitted, never), [&](Time start) {
      const Time end = job_.terms.time_limit ? start + *job_.terms.time_limit : never;
      return covers(start) && std::ranges::all_of(policy_.samples(team.guarantee, start, end), covers);
    });
  }

  [[nodiscard]] bool reservation_could_hold() const {
    Space reserved{layout_.nodes().size()};
    for (const Reservation& reservation : policy_.reservations) {
      if (reservation.when.until <= job_.submitted || !is_under(job_.request.team, reservation.team)) continue;
      for (const std::string& name : reservation.nodes) {
        if (const auto node = layout_.find_node(name)) reserved[*node] = layout_[*node].capacity;
      }
    }
    return fits(layout_, shape_, shape_.nodes, reserved);
  }

  const Layout& layout_;
  const Policy& policy_;
  const Job& job_;
  const Shape& shape_;
  const PoolSize& pool_;
  std::vector<const Team*> lineage_;
};

}  // namespace

std::optional<std::string> why_never(const Layout& layout, const Job& job) {
  const std::vector<Shape> shapes = shapes_for(layout, job.request);
  if (shapes.empty()) return why_no_shape(layout, job.request);
  std::optional<std::string> first;
  for (const Shape& shape : shapes) {
    std::optional<std::string> why = Prospects{layout, job, shape}.why_never();
    if (!why) return std::nullopt;
    if (!first) first = std::move(why);
  }
  return first;
}

}  // namespace allot::engine
