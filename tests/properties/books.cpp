#include "properties/books.hpp"

#include <algorithm>
#include <bit>

#include "engine/plan/pool_plan.hpp"
#include "properties/habits.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

template <typename List, typename Value>
bool lists(const List& list, const Value& value) {
  return std::ranges::find(list, value) != list.end();
}

Resources part_of(const Resources& total, std::int64_t part, std::int64_t whole) {
  return {Gpus{total.gpus.count() * part / whole}, total.cpus * part / whole, total.memory * part / whole};
}

using Free = std::function<Resources(const Node&)>;

/// Whether the job can have exactly these nodes.
bool takes(const std::vector<const Node*>& nodes, const JobRequest& request, bool needs_several, const Free& free) {
  const Resources& total = request.resources;
  if (!needs_several) {
    const auto has_part = [&](const Node* node) { return part_of(total, 1, std::ssize(nodes)).fits_in(free(*node)); };
    return std::ssize(nodes) == request.nodes.value_or(1) && std::ranges::all_of(nodes, has_part);
  }
  return std::ranges::any_of(nodes, [&](const Node* last) {
    Gpus rest = total.gpus;
    for (const Node* node : nodes) {
      if (node == last) continue;
      if (!part_of(total, node->capacity.gpus.count(), total.gpus.count()).fits_in(free(*node))) return false;
      rest -= node->capacity.gpus;
    }
    return rest > Gpus{} && part_of(total, rest.count(), total.gpus.count()).fits_in(free(*last));
  });
}

std::set<std::size_t> racks_of_each_way(std::vector<const Node*> allowed, const JobRequest& request, const Free& free) {
  const auto is_too_small = [&](const Node* node) { return node->capacity.gpus < request.resources.gpus; };
  const bool needs_several = !request.nodes && std::ranges::all_of(allowed, is_too_small);
  std::map<const Node*, Resources> room;
  for (const Node* node : allowed) room[node] = free(*node);
  std::erase_if(allowed, [&](const Node* node) { return room[node].gpus < std::min(request.resources.gpus, Gpus{1}); });

  std::set<std::size_t> found;
  for (unsigned subset = 1; subset < 1U << allowed.size(); ++subset) {
    if (!needs_several && std::popcount(subset) != request.nodes.value_or(1)) continue;
    std::vector<const Node*> nodes;
    std::set<std::string> racks;
    for (std::size_t i = 0; i < allowed.size(); ++i) {
      if ((subset >> i & 1U) == 0) continue;
      nodes.push_back(allowed[i]);
      racks.insert(allowed[i]->rack);
    }
    if (takes(nodes, request, needs_several, [&](const Node& node) { return room[&node]; })) found.insert(racks.size());
  }
  return found;
}

}  // namespace

bool Tenant::is_ripe(Time now) const {
  return !claimed && stays() && now >= run.start + std::max<Duration>(charged() ? run.min_runtime : 0s, 1s);
}

bool Tenant::is_on(const std::string& node) const { return std::ranges::count(run.parts, node, &Part::node) > 0; }

bool Party::has(const Run& run) const {
  return run.pool == pool && is_under(run.team, team) && (!user || run.user == user);
}

void Books::catch_up() {
  for (; ended_ < simulation_.ended_runs().size(); ++ended_) {
    const Run& run = simulation_.ended_runs()[ended_];
    runs_[run.id] = run;
    tenants_.erase(run.id);
  }
  std::erase_if(tenants_, [](const auto& item) { return item.second.claimed; });
  for (const std::vector<Run>* changed : {&decisions().starts, &decisions().demotions, &decisions().stops}) {
    for (const Run& run : *changed) {
      runs_[run.id] = run;
      tenants_[run.id] = {run, *engine().find(run.job)};
    }
  }
  for (const Claim& claim : engine().claims())
    tenants_[claim.run.id] = {claim.run, *engine().find(claim.run.job), true};
  granted_.clear();
  for (const auto& [id, tenant] : tenants_) {
    if (known_.insert(id).second) granted_.push_back(id);
    requests_.try_emplace(tenant.job.id, tenant.job.request);
  }
  waiting_.clear();
  for (std::int64_t row = 1; row <= std::ssize(world_.trace); ++row) {
    const Job* job = engine().find(JobId{row});
    if (job != nullptr && engine().run_of(job->id) == nullptr) waiting_.push_back(job);
  }
}

const Tenant* Books::tenant_of(JobId job) const {
  const auto found = std::ranges::find(tenants_, job, [](const auto& item) { return item.second.job.id; });
  return found == tenants_.end() ? nullptr : &found->second;
}

Gpus Books::in_use(const Party& party, const Filter& counts) const {
  Gpus total;
  for (const auto& [id, tenant] : tenants_) {
    if (party.has(tenant.run) && counts(tenant)) total += tenant.job.gpus();
  }
  return total;
}

PoolSize Books::pool_size(const std::string& pool) const { return {pool, world_.cluster.gpus_in(pool)}; }

Gpus Books::guarantee(const Party& party, Time time) const {
  return party.user ? Gpus{} : policy().guarantee(*policy().find(party.team), pool_size(party.pool), time);
}

Gpus Books::limit(const Party& party, Time time) const {
  const Team& team = *policy().find(party.team);
  return policy().amount(party.user ? team.per_user.limit : team.limit, pool_size(party.pool), time).value_or(no_limit);
}

std::vector<Party> Books::bound_by(const JobRequest& request, const std::string& pool) const {
  std::vector<Party> parties;
  for (const Team* team : policy().lineage(request.team)) {
    if (!team->limit.empty()) parties.push_back({team->path, pool});
    if (!team->per_user.limit.empty()) parties.push_back({team->path, pool, request.user});
  }
  return parties;
}

std::vector<Party> Books::path(const JobRequest& request, const std::string& pool) const {
  std::vector<Party> parties;
  bool users_share = false;
  for (const Team* team : policy().lineage(request.team)) {
    parties.push_back({team->path, pool});
    users_share = users_share || team->per_user.fair_share;
  }
  if (users_share) parties.push_back({request.team, pool, request.user});
  return parties;
}

GpuTime Books::usage(const Party& party) const {
  const Time from = now() - policy().window;
  std::map<Time, Gpus> changes{{now(), {}}};
  for (Time time = from; time < now(); time = policy().next_change(time)) changes[time];
  for (const auto& [id, run] : runs_) {
    if (!party.has(run) || run.charged_until(now()) <= from) continue;
    changes[std::max(from, run.start)] += run.gpus();
    changes[run.charged_until(now())] -= run.gpus();
  }
  GpuTime total{};
  Gpus charged;
  Time last = from;
  for (const auto& [time, change] : changes) {
    total += std::max(charged - guarantee(party, last), Gpus{}) * (time - last);
    charged += change;
    last = time;
  }
  return total;
}

const Team* Books::spent_budget(const std::string& team, Time time) const {
  for (const Team* level : policy().lineage(team)) {
    if (!level->budget) continue;
    const Span period = period_around(time, std::get<Period>(level->budget->per), policy().zone);
    GpuTime spent{};
    for (const auto& [id, run] : runs_) {
      const Duration charged = std::min(run.charged_until(time), time) - std::max(run.start, period.from);
      if (!is_under(run.team, level->path) || charged <= 0s) continue;
      for (const Part& part : run.parts) {
        const auto weight = level->budget->weights.find(world_.cluster.find(part.node)->model);
        spent += part.resources.gpus * charged * (weight == level->budget->weights.end() ? one : weight->second);
      }
    }
    if (spent >= level->budget->amount * one) return level;
  }
  return nullptr;
}

Duration Books::time_used(JobId job, bool with_this_run) const {
  Duration used{};
  for (const auto& [id, run] : runs_) {
    if (run.job != job) continue;
    if (run.end) used += *run.end - run.start - work_destroyed(*this, run);
    if (!run.end && with_this_run) used += now() - run.start;
  }
  return used;
}

bool Books::has_terms_of_lending() const {
  const auto may_be_protected = [](const TraceJob& job) { return habit_of(job.request) != Habit::when_told; };
  return std::ranges::any_of(policy().all_teams(), [&](const Team* team) {
    return team->lend.gpus ||
           (policy().lends_only_to_stoppable(*team) && std::ranges::any_of(world_.trace, may_be_protected));
  });
}

bool Books::follows_a_plan(const std::string& pool) const {
  const auto is_followed = [&](const PlanStatus& status) { return status.pool == pool && status.followed; };
  return std::ranges::any_of(engine().plans(), is_followed);
}

int Books::height(const std::string& tier) const {
  if (tier == best_effort_tier) return -1;
  return static_cast<int>(policy().tiers.end() - std::ranges::find(policy().tiers, tier));
}

Resources Books::free(const Node& node, const Filter& counts) const {
  Resources left = node.capacity - node.taken;
  for (const auto& [id, tenant] : tenants_) {
    for (const Part& part : tenant.run.parts) {
      if (part.node == node.name && counts(tenant)) left -= part.resources;
    }
  }
  return left;
}

bool Books::is_open(const Node& node, const std::string& team, bool charged, Time time) const {
  const auto closes = [&](const Outage& outage) {
    const bool known = outage.kind == OutageKind::maintenance || outage.from <= now();
    return known && lists(outage.nodes, node.name) && outage.from <= time && outage.until > now();
  };
  const auto excludes = [&](const Reservation& reservation) {
    return lists(reservation.nodes, node.name) && !is_under(team, reservation.team) && (charged || !reservation.lend) &&
           (reservation.when.contains(now(), policy().zone) ||
            reservation.when.next_change(now(), policy().zone) <= time);
  };
  return std::ranges::none_of(world_.cluster.outages, closes) && std::ranges::none_of(policy().reservations, excludes);
}

bool Books::is_reserved_for(const std::string& node, const std::string& team, Time time) const {
  return std::ranges::any_of(policy().reservations, [&](const Reservation& reservation) {
    return lists(reservation.nodes, node) && is_under(team, reservation.team) &&
           reservation.when.contains(time, policy().zone);
  });
}

bool may_use(const Node& node, const JobRequest& request) {
  return (request.pools.empty() || lists(request.pools, node.pool)) && node.gpu_memory >= request.gpu_memory &&
         (request.gpu_models.empty() || lists(request.gpu_models, node.model)) &&
         (request.data.empty() ? node.data.empty() : lists(node.data, request.data));
}

std::optional<std::size_t> fewest_racks(const Cluster& cluster, const JobRequest& request, const std::string& pool,
                                        const Free& free) {
  std::optional<std::size_t> fewest;
  for (const std::string& model : request.gpu_models.empty() ? std::vector<std::string>{""} : request.gpu_models) {
    std::vector<const Node*> allowed;
    for (const Node& node : cluster.nodes) {
      if (node.pool == pool && may_use(node, request) && (model.empty() || node.model == model))
        allowed.push_back(&node);
    }
    for (const std::size_t racks : racks_of_each_way(allowed, request, free))
      fewest = std::min(fewest.value_or(racks), racks);
  }
  return fewest;
}

}  // namespace allot::properties
