#include "backends/kubernetes/pod_translator.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "formats/job_fields.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot::kubernetes {
namespace {

/// The other fields of a job come from the pod itself, or from its namespace.
constexpr auto settings = std::to_array<std::string_view>(
    {"name",   "project",    "pool",        "gpu-model",   "gpu-memory",       "data",
     "class",  "tier",       "priority",    "min-runtime", "time-limit",       "deadline",
     "grace",  "resumable",  "preemptible", "checkpoints", "checkpoint-every", "max-loss",
     "within", "within-for", "segment"});

constexpr std::size_t longest_value = 1024;
constexpr std::int64_t largest_group = 100'000;

Labels settings_of(const std::vector<PodPtr>& pods, const ClusterCache& cache) {
  Labels all;
  for (const PodPtr& pod : pods) {
    Labels own = pod->requirements->settings;
    if (const BatchJob* job = cache.job_of(*pod)) own.insert(job->settings.begin(), job->settings.end());
    own.erase("team");
    for (const auto& [key, value] : own) {
      if (const std::string& first = all.try_emplace(key, value).first->second; first != value) {
        throw BadInput{fmt::format("the pods of its gang give the annotation {}{} as {} and as {}; make them agree",
                                   key_prefix, key, in_quotes(first), in_quotes(value))};
      }
    }
  }
  return all;
}

void apply(const std::string& key, const std::string& value, JobRequest& request) {
  if (std::ranges::count(settings, key) == 0)
    throw BadInput{fmt::format("there is no annotation {}{}; {}", key_prefix, key, suggest(key, settings))};
  if (value.size() > longest_value)
    throw BadInput{fmt::format("the annotation {}{} is longer than {} bytes", key_prefix, key, longest_value)};
  std::string name = key;
  std::ranges::replace(name, '-', '_');
  try {
    find_job_field(name)->set(request, value, {});
  } catch (const BadInput& mistake) {
    throw BadInput{fmt::format("the annotation {}{}: {}", key_prefix, key, mistake.what())};
  }
}

std::vector<Members> members_of(const std::vector<PodPtr>& pods, const ClusterCache& cache, OutsideJob& job) {
  std::map<std::pair<Resources, NodeChoice>, int> kinds;
  for (const PodPtr& pod : pods) {
    Needs needs = cache.needs_of(*pod);
    ++kinds[{pod->resources, std::move(needs.choice)}];
    const std::string whose = pods.size() == 1 ? "" : fmt::format(" (pod {})", pod->name.name);
    if (job.problem.empty() && !needs.problem.empty()) job.problem = needs.problem + whose;
    if (job.waits_for.empty() && !needs.waits_for.empty()) job.waits_for = needs.waits_for + whose;
  }
  std::vector<Members> members;
  members.reserve(kinds.size());
  for (const auto& [kind, count] : kinds) members.emplace_back(count, kind.first, kind.second);
  return members;
}

}  // namespace

void describe(const std::vector<PodPtr>& pods, std::size_t size, const ClusterCache& cache, OutsideJob& job) {
  JobRequest& request = job.request;
  std::vector<Members> members = members_of(pods, cache, job);
  if (size > pods.size())
    std::ranges::max_element(members, {}, &Members::count)->count += static_cast<int>(size - pods.size());
  for (const Members& kind : members) {
    for (int i = 0; i < kind.count; ++i) request.resources += kind.each;
  }
  if (request.resources.pods == 1) {
    request.nodes = 1;
    request.choice = std::move(members.front().choice);
  } else {
    request.members = std::move(members);
  }

  request.stateless =
      std::ranges::none_of(pods, [](const PodPtr& pod) { return pod->requirements->deployment.empty(); });
  try {
    for (const auto& [key, value] : settings_of(pods, cache)) apply(key, value, request);
  } catch (const BadInput& mistake) {
    job.problem = mistake.what();
  }
}

std::size_t size_of_group(const std::vector<PodPtr>& pods) {
  const PodRequirements& first = *pods.front()->requirements;
  const auto differs = [&](const PodPtr& pod) { return pod->requirements->group_size != first.group_size; };
  if (first.group_size.empty() || std::ranges::any_of(pods, differs)) {
    throw BadInput{fmt::format("each pod of the group {} needs the same {}group-size: the number of its pods",
                               in_quotes(first.group), key_prefix)};
  }
  try {
    return parse_integer(first.group_size, 1, largest_group);
  } catch (const BadInput& mistake) {
    throw BadInput{fmt::format("{}group-size: {}", key_prefix, mistake.what())};
  }
}

Whereabouts whereabouts_of(const std::vector<PodPtr>& bound) {
  Whereabouts whereabouts{.start = never};
  std::map<std::string, Resources> by_node;
  for (const PodPtr& pod : bound) {
    whereabouts.start = std::min(whereabouts.start, pod->scheduled.value_or(pod->created));
    by_node[pod->node] += pod->resources;
  }
  for (const auto& [node, resources] : by_node) whereabouts.parts.emplace_back(node, resources);
  return whereabouts;
}

}  // namespace allot::kubernetes
