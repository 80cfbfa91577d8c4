#include "properties/books.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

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
  if (part == whole) return total;
  return {Gpus{total.gpus.count() * part / whole}, total.cpus * part / whole, total.memory * part / whole, 0,
          total.named.scaled(part, whole)};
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
    std::map<std::string, int> racks;
    std::set<std::string> models;
    for (std::size_t i = 0; i < allowed.size(); ++i) {
      if ((subset >> i & 1U) == 0) continue;
      nodes.push_back(allowed[i]);
      ++racks[allowed[i]->rack];
      models.insert(allowed[i]->model);
    }
    const auto has_whole_segments = [&](const auto& rack) { return rack.second % request.segment.value_or(1) == 0; };
    const bool is_together = request.segment ? std::ranges::all_of(racks, has_whole_segments) : racks.size() == 1;
    if ((!request.within.empty() && !is_together) || (models.size() > 1 && request.resources.gpus > Gpus{})) continue;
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

Gpus Books::weight(const Run& run) const {
  Gpus total;
  for (const Part& part : run.parts) {
    const Resources& all = world_.cluster.find(part.node)->capacity;
    const auto with = [&](std::int64_t some, std::int64_t of) {
      return Gpus::of_hundredths(all.gpus.hundredths() * some / of);
    };
    total +=
        std::max({part.resources.gpus, with(part.resources.cpus, all.cpus), with(part.resources.memory, all.memory)});
  }
  return total;
}

Gpus Books::weight(const Party& party, const Filter& counts) const {
  Gpus total;
  for (const auto& [id, tenant] : tenants_) {
    if (party.has(tenant.run) && counts(tenant)) total += weight(tenant.run);
  }
  return total;
}

Gpus Books::written_guarantee(const Party& party, Time time) const {
  return party.user ? Gpus{} : policy().guarantee(*policy().find(party.team), pool_size(party.pool), time);
}

Gpus Books::reserved(const Party& party, Time time) const {
  Gpus total;
  for (const Reservation& reservation : policy().reservations) {
    const Node& node = *world_.cluster.find(reservation.nodes.at(0));
    const bool counts = !party.user && is_under(reservation.team, party.team) && node.pool == party.pool;
    if (counts && reservation.when.contains(time, policy().zone)) total += node.capacity.gpus;
  }
  return total;
}

std::pair<Gpus, Gpus> Books::cover(const std::string& pool) const {
  std::pair<Gpus, Gpus> cover;
  for (const Node& node : world_.cluster.nodes) {
    const auto is_out = [&](const Outage& outage) {
      return lists(outage.nodes, node.name) && outage.from <= now() && now() < outage.until;
    };
    if (node.pool == pool && std::ranges::none_of(world_.cluster.outages, is_out))
      cover.first += node.capacity.gpus - node.taken.gpus;
  }
  for (const Team& team : policy().teams) cover.second += written_guarantee({team.path, pool}, now());
  return cover;
}

bool Books::has_shrunk(const std::string& pool) const { return cover(pool).first < cover(pool).second; }

Gpus Books::guarantee(const Party& party, Time time) const {
  Gpus written = written_guarantee(party, time);
  if (const auto [there, promised] = cover(party.pool); time == now() && there < promised)
    written = Gpus{std::llround(written.amount() * there.amount() / promised.amount())};
  return written + reserved(party, time);
}

Gpus Books::lasting_guarantee(const Party& party, Time until) const {
  Gpus lowest = guarantee(party, now()) - reserved(party, now());
  for (Time time = now(); time < until; time = policy().next_change(time))
    lowest = std::min(lowest, written_guarantee(party, time));
  for (const Reservation& reservation : policy().reservations) {
    const Node& node = *world_.cluster.find(reservation.nodes.at(0));
    const bool lasts =
        reservation.when.contains(now(), policy().zone) && reservation.when.next_change(now(), policy().zone) >= until;
    if (lasts && reservation.team == party.team && node.pool == party.pool) lowest += node.capacity.gpus;
  }
  return lowest;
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

GpuTime Books::usage(const Party& party, Time until) const {
  const Time from = last_tick() - policy().window;
  std::map<Time, Gpus> changes{{until, {}}};
  for (Time time = from; time < until; time = policy().next_change(time)) changes[time];
  for (const Reservation& reservation : policy().reservations) {
    for (Time time = from; time < until; time = reservation.when.next_change(time, policy().zone)) changes[time];
  }
  for (const auto& [id, run] : runs_) {
    if (!party.has(run) || run.charged_until(now()) <= from || run.start >= until) continue;
    changes[std::max(from, run.start)] += weight(run);
    changes[std::min(until, run.charged_until(now()))] -= weight(run);
  }
  GpuTime total{};
  Gpus charged;
  Time last = from;
  for (const auto& [time, change] : changes) {
    total += std::max(charged - written_guarantee(party, last) - reserved(party, last), Gpus{}) * (time - last);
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
  std::map<int, Gpus> shared;
  for (const auto& [id, tenant] : tenants_) {
    for (const Part& part : tenant.run.parts) {
      if (part.node != node.name || !counts(tenant)) continue;
      left -= part.resources;
      if (!part.gpu) continue;
      left.gpus += part.resources.gpus - (shared.contains(*part.gpu) ? Gpus{} : 1_gpus);
      shared[*part.gpu] += part.resources.gpus;
    }
  }
  const Gpus whole = left.gpus;
  for (const auto& [gpu, used] : shared) {
    if (used > 1_gpus) return {Gpus{-1}};
    if (whole == Gpus{}) left.gpus = std::max(left.gpus, 1_gpus - used);
  }
  return left;
}

Gpus Books::free_gpus(const Node& node, const Filter& counts) const {
  Gpus left = node.capacity.gpus - node.taken.gpus;
  for (const auto& [id, tenant] : tenants_) {
    for (const Part& part : tenant.run.parts)
      left -= part.node == node.name && counts(tenant) ? part.resources.gpus : Gpus{};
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
         (request.data.empty() ? node.data.empty() : lists(node.data, request.data.get()));
}

std::optional<std::size_t> fewest_racks(const Cluster& cluster, const JobRequest& request, const std::string& pool,
                                        const Free& free) {
  std::optional<std::size_t> fewest;
  for (const std::string& model :
       request.gpu_models.empty() ? std::vector<std::string>{""} : request.gpu_models.get()) {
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
