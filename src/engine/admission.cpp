#include "engine/admission.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/placement/feasibility.hpp"
#include "model/people.hpp"
#include "model/replicas.hpp"

namespace allot::engine {
namespace {

using Lineage = std::vector<const Team*>;

template <typename... Arguments>
Refusal refuse(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
  return {fmt::format(text, std::forward<Arguments>(arguments)...)};
}

bool lists(const std::vector<std::string>& list, const std::string& name) { return std::ranges::count(list, name) > 0; }

std::optional<Refusal> check_team(const Layout& layout, const std::string& path) {
  const std::optional<TeamIndex> index = layout.find_team(path);
  const Team* team = index ? layout[*index].team : nullptr;
  if (team != nullptr && team->teams.empty()) return std::nullopt;
  std::vector<std::string> leaves;
  for (const Team* other : layout.policy().all_teams()) {
    if (other->teams.empty() && (team == nullptr || is_under(other->path, path))) leaves.push_back(other->path);
  }
  if (team == nullptr) return refuse("there is no team '{}'; {}", path, suggest(path, leaves));
  return refuse("team {} has teams of its own, and jobs belong to those: {}", path, fmt::join(leaves, ", "));
}

/// The engine knows nobody's groups, so it gives the benefit of the doubt. A server checks them first.
std::optional<Refusal> check_member(const Policy& policy, const Lineage& lineage, const JobRequest& request) {
  if (std::ranges::none_of(lineage, [](const Team* team) { return team->members.has_value(); })) return std::nullopt;
  const Person person{.name = request.user, .is_in = [](std::string_view) { return true; }};
  const Team* excluding =
      request.user.empty() || !request.service.empty() ? nullptr : excluded_by(policy, person, request.team);
  if (excluding == nullptr) return std::nullopt;
  return Refusal{not_a_member(person, *excluding)};
}

std::optional<Refusal> check_tier(const Policy& policy, const Lineage& lineage, const std::string& tier) {
  if (tier == normal_tier || tier == best_effort_tier) return std::nullopt;
  if (!lists(policy.tiers, tier)) {
    std::vector<std::string> known = policy.tiers;
    known.insert(known.end(), {std::string{normal_tier}, std::string{best_effort_tier}});
    return refuse("there is no tier '{}'; {}", tier, suggest(tier, known));
  }
  const auto grants = [&](const Team* team) { return std::ranges::count(team->tiers, tier, &TierGrant::tier) > 0; };
  if (std::ranges::any_of(lineage, grants)) return std::nullopt;
  return refuse("team {} has not been granted the tier {}; submit it as normal", lineage.back()->path, tier);
}

std::optional<Refusal> check_data(const Lineage& lineage, const std::string& data) {
  if (data.empty() || std::ranges::any_of(lineage, [&](const Team* team) { return lists(team->data, data); })) {
    return std::nullopt;
  }
  return refuse("team {} is not cleared for {} data", lineage.back()->path, data);
}

Terms terms_for(const ClassDefaults& defaults, const Contract& contract, const JobRequest& request) {
  const Duration usual = std::min(defaults.min_runtime.value_or(contract.min_runtime), contract.max_min_runtime);
  return {.min_runtime = request.min_runtime.value_or(usual),
          .grace = request.grace.value_or(contract.grace),
          .time_limit = request.time_limit ? request.time_limit : defaults.time_limit,
          .idle_timeout = defaults.idle_timeout,
          .resumable = request.resumable.value_or(defaults.resumable),
          .preemptible = request.preemptible.value_or(defaults.preemptible),
          .checkpoints = request.checkpoints.value_or(defaults.checkpoints && !request.checkpoint_every),
          .max_loss = request.tier == best_effort_tier
                          ? unlimited
                          : std::max(contract.max_loss, request.max_loss.value_or(Duration{}))};
}

/// A replica's minimum runtime is the time that it takes to replace it, so it starts on no node that closes sooner.
/// It has one run: whether another replica is to follow is for its service to say.
Terms terms_for_replica(const Policy& policy, const Contract& contract, const JobRequest& request) {
  const auto service = std::ranges::find(policy.services, request.service.get(), &Service::name);
  const Duration lead = service == policy.services.end() ? Duration{} : lead_time(policy, *service);
  return {.min_runtime = std::min(lead, contract.max_min_runtime), .grace = contract.grace, .resumable = false};
}

std::optional<Refusal> check_terms(const Job& job, const Contract& contract) {
  const Terms& terms = job.terms;
  if (terms.min_runtime > contract.max_min_runtime) {
    return refuse("a minimum runtime of {} is more than the {} that team {} may ask for", to_string(terms.min_runtime),
                  to_string(contract.max_min_runtime), job.request.team);
  }
  if (terms.grace > contract.grace) {
    return refuse("a grace of {} is more than the policy's {}", to_string(terms.grace), to_string(contract.grace));
  }
  if (terms.time_limit && *terms.time_limit <= Duration{}) return refuse("a time limit of 0s leaves it no time to run");
  if (job.request.tier == best_effort_tier && !terms.preemptible) {
    return refuse("a best-effort job gives way to any other, so it must be preemptible");
  }
  return std::nullopt;
}

std::optional<Refusal> check_topology(const Layout& layout, const JobRequest& request) {
  if (request.within.empty()) {
    if (!request.segment && !request.within_for) return std::nullopt;
    return refuse("{} needs within, which names a level: {}", request.segment ? "segment" : "within_for",
                  fmt::join(layout.levels(), ", "));
  }
  if (!layout.find_level(request.within))
    return refuse("there is no level '{}'; {}", request.within, suggest(request.within, layout.levels()));
  if (request.segment && (*request.segment < 1 || request.nodes.value_or(0) % *request.segment != 0))
    return refuse("its {} nodes cannot be divided into segments of {}", request.nodes.value_or(1), *request.segment);
  return std::nullopt;
}

std::optional<Refusal> check_parts(const JobRequest& request) {
  const Gpus gpus = request.resources.gpus;
  const auto has_a_fraction = [](const Members& members) { return !members.each.gpus.is_whole(); };
  if (!gpus.is_whole() && !gpus.is_fraction())
    return refuse("a job asks for whole GPUs or for a part of one, and not for {}", to_string(gpus));
  if ((gpus.is_fraction() && request.nodes.value_or(1) > 1) ||
      (std::ranges::any_of(request.members, has_a_fraction) &&
       (request.members.size() > 1 || request.members[0].count > 1)))
    return refuse("a part of a GPU lies on one node, and cannot be divided further");
  if (request.members.empty()) {
    const std::int64_t nodes = request.nodes.value_or(1);
    if (nodes > 0 && request.resources.gpus.count() % nodes == 0) return std::nullopt;
    return refuse("{} cannot be divided equally among {} nodes", in_words(request.resources.gpus), nodes);
  }
  Resources sum;
  std::int64_t count = 0;
  for (const Members& members : request.members) {
    if (members.count < 1) return refuse("a gang cannot have {} members of a kind", members.count);
    if (!Resources{}.fits_in(members.each)) return refuse("a member of a gang cannot need less than nothing");
    sum += members.count * members.each;
    count += members.count;
  }
  if (sum != request.resources) return refuse("a gang must ask for the sum of what its members need");
  if (!request.nodes || *request.nodes == count) return std::nullopt;
  return refuse("{} members cannot lie one on each of {} nodes", count, *request.nodes);
}

}  // namespace

std::optional<Refusal> check_priority(const Layout& layout, const JobRequest& request, Authority authority) {
  const Lineage& lineage = layout[layout.find_team(request.team).value()].teams;
  if (authority == Authority::administrator) return std::nullopt;
  for (std::size_t level = lineage.size(); level-- > 0;) {
    const std::optional<int> highest = lineage[level]->max_priority;
    if (!highest) continue;
    if (request.priority <= *highest || manages(layout.policy(), {.name = request.user}, request.team)) break;
    return refuse("a priority of {} is above the {} that team {} allows; only its managers may go higher",
                  request.priority, *highest, lineage[level]->path);
  }
  return std::nullopt;
}

std::variant<Job, Refusal> admit(const State& state, JobId id, JobRequest request, Time now, Authority authority) {
  const Layout& layout = state.layout();
  const Policy& policy = layout.policy();
  if (auto refusal = check_team(layout, request.team)) return *refusal;
  const Lineage& lineage = layout[layout.find_team(request.team).value()].teams;
  const Contract& contract = lineage.back()->contract;
  const Terms terms = request.service.empty() ? terms_for(policy.defaults(request.job_class), contract, request)
                                              : terms_for_replica(policy, contract, request);
  Job job{.id = id, .submitted = now, .request = std::move(request), .terms = terms};

  if (auto refusal = authority == Authority::user ? check_member(policy, lineage, job.request) : std::nullopt)
    return *refusal;
  if (auto refusal = check_tier(policy, lineage, job.request.tier)) return *refusal;
  if (auto refusal = check_priority(layout, job.request, authority)) return *refusal;
  if (auto refusal = check_data(lineage, job.request.data)) return *refusal;
  if (auto refusal = check_terms(job, contract)) return *refusal;
  if (auto refusal = check_parts(job.request)) return *refusal;
  if (auto refusal = check_topology(layout, job.request)) return *refusal;
  const ChoicesIndex choices =
      state.choices_for(job.request, job.request.within_for ? Topology::waived : Topology::kept);
  if (auto why = why_never(layout, job, state[choices])) return Refusal{std::move(*why)};
  return job;
}

}  // namespace allot::engine
