#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/file_options.hpp"
#include "cli/offline/review/comparison.hpp"
#include "formats/cluster_file.hpp"
#include "formats/files.hpp"
#include "formats/plural.hpp"
#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/text.hpp"
#include "model/bills/prices.hpp"
#include "model/policy_checks.hpp"
#include "review/evidence.hpp"
#include "review/growth.hpp"

namespace allot::cli {
namespace {

constexpr std::int64_t most_new_nodes = 100'000;

struct Alternative {
  review::Setting setting;
  std::vector<std::string> changes;
};

bool has_any(const Arguments& arguments, std::initializer_list<std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return arguments.has(name); });
}

bool adds_gpus(const Arguments& arguments) { return has_any(arguments, {"add-gpus", "add-nodes"}); }
bool removes_gpus(const Arguments& arguments) { return has_any(arguments, {"remove-gpus", "remove-nodes"}); }

const Node& node_named(const Cluster& cluster, const std::string& name) {
  if (const Node* node = cluster.find(name)) return *node;
  std::vector<std::string> known(cluster.nodes.size());
  std::ranges::transform(cluster.nodes, known.begin(), &Node::name);
  Arguments::refuse("like", fmt::format("there is no node {}; {}", in_quotes(name), suggest(name, known)));
}

void resize(const Arguments& arguments, const std::string& pool, const Policy& present, Alternative& alternative) {
  Cluster& cluster = alternative.setting.cluster;
  const Node like =
      arguments.has("like") ? node_named(cluster, arguments.text("like")) : review::typical_node(cluster, pool);
  const bool adds = adds_gpus(arguments);
  const auto count = [&](const std::string& what) {
    return arguments.integer((adds ? "add-" : "remove-") + what, 1, most_new_nodes).value_or(0);
  };
  if (like.capacity.gpus == Gpus{}) Arguments::refuse("like", fmt::format("node {} has no GPUs", like.name));
  const Gpus gpus{count("gpus") + count("nodes") * like.capacity.gpus.count()};
  cluster =
      adds ? review::with_more(std::move(cluster), gpus, like) : review::with_fewer({present, cluster}, gpus, like);
  alternative.changes.push_back(fmt::format("{} {} in pool {}, on nodes like {}", counted(gpus.count(), "GPU"),
                                            adds ? "more" : "fewer", like.pool, like.name));
}

/// Prices say what teams pay, and not what hardware costs.
std::optional<std::string> note_on_cost(const review::Setting& present, const review::Setting& other) {
  if (!other.policy.prices || present.cluster.gpus() == other.cluster.gpus()) return std::nullopt;
  return other.policy.prices->monthly_cost.empty()
             ? "the cost is what teams are billed, and has nothing for buying or selling GPUs"
             : "a monthly cost does not follow the number of GPUs; give a POLICY with the new one";
}

/// "vision 16 -> 12". A guarantee with a calendar is named with the first of its amounts that shrinks.
std::vector<std::string> shrunk_guarantees(const Policy& policy, const PoolSize& before, const PoolSize& after,
                                           const review::Trial& baseline) {
  std::vector<std::string> shrunk;
  for (const Team* team : policy.all_teams()) {
    for (const Time time : policy.samples(team->guarantee, baseline.span.from, baseline.span.until)) {
      const Gpus from = policy.guarantee(*team, before, time);
      const Gpus to = policy.guarantee(*team, after, time);
      if (to >= from) continue;
      shrunk.push_back(fmt::format("{} {} -> {}", team->path, from.count(), to.count()));
      break;
    }
  }
  return shrunk;
}

/// The most that the teams are guaranteed together, at any time of the replay.
Gpus most_guaranteed(const Policy& policy, const PoolSize& pool, const review::Trial& baseline) {
  Amount calendars;
  for (const Team* team : policy.all_teams()) std::ranges::copy(team->guarantee, std::back_inserter(calendars));
  Gpus most;
  for (const Time time : policy.samples(calendars, baseline.span.from, baseline.span.until)) {
    Gpus total;
    for (const Team& team : policy.teams) total += policy.guarantee(team, pool, time);
    most = std::max(most, total);
  }
  return most;
}

/// Percentages follow their pool, and numbers that no longer fit into it cannot all be kept.
void note_shrunk_guarantees(const Cluster& present, const review::Trial& baseline, Alternative& alternative) {
  const auto& [policy, cluster] = alternative.setting;
  for (const std::string& name : present.pools()) {
    const PoolSize pool{name, cluster.gpus_in(name)};
    const std::vector<std::string> shrunk = shrunk_guarantees(policy, {name, present.gpus_in(name)}, pool, baseline);
    if (!shrunk.empty()) {
      alternative.changes.push_back(fmt::format("guarantees shrink with pool {}: {}", name, fmt::join(shrunk, ", ")));
    }
    if (const Gpus guaranteed = most_guaranteed(policy, pool, baseline); guaranteed > pool.gpus) {
      alternative.changes.push_back(
          fmt::format("guarantees of {} no longer fit into the {} of pool {}, so teams may get less than theirs",
                      counted(guaranteed.count(), "GPU"), pool.gpus.count(), name));
    }
  }
}

Alternative read_alternative(const Arguments& arguments, const Subject& subject, const review::Trial& baseline) {
  const review::Setting present = subject.setting();
  const Policy written = parse_policy(subject.policy.text, subject.policy.name);
  const std::optional<std::string> path = arguments.find("POLICY");
  Alternative alternative{{path ? read_policy(*path, encoding_of(arguments, *path)) : written, present.cluster}};
  auto& [policy, cluster] = alternative.setting;
  alternative.changes = describe_changes(written, policy);
  if (const auto other = arguments.find("other-cluster")) {
    cluster = read_cluster(*other, policy.zone, encoding_of(arguments, *other));
    alternative.changes.push_back(fmt::format("cluster: {} -> {} GPUs, as in {}", present.cluster.gpus().count(),
                                              cluster.gpus().count(), file_name(*other)));
  }
  if (adds_gpus(arguments) || removes_gpus(arguments)) {
    const auto evidence = review::gather_evidence(baseline, subject.inputs.trace, present);
    resize(arguments, review::tightest_pool(evidence, cluster), present.policy, alternative);
  }
  if (!path && !arguments.has("other-cluster")) {
    policy = present.policy;
    return alternative;
  }
  const std::string name = path ? file_name(*path) : subject.policy.name;
  policy = fit_to_cluster(std::move(policy), cluster, name);
  check_services(policy, cluster, name, baseline.span.from);
  return alternative;
}

int whatif(const Arguments& arguments) {
  const bool resizes = adds_gpus(arguments) || removes_gpus(arguments);
  if (adds_gpus(arguments) && removes_gpus(arguments)) {
    throw BadInput{"GPUs can be added or removed, but not both; describe such a cluster with --other-cluster"};
  }
  if (arguments.has("like") && !resizes)
    Arguments::refuse("like", "it needs --add-nodes, --add-gpus, --remove-nodes or --remove-gpus");
  if (!resizes && !has_any(arguments, {"POLICY", "other-cluster", "grow"})) {
    throw BadInput{
        "there is nothing to compare; give a POLICY, --grow, --add-nodes, --remove-nodes or --other-cluster"};
  }
  const int growth = arguments.parsed("grow", [](std::string_view text) { return parse_percent(text, 1); }).value_or(0);
  Subject subject = read_subject(arguments);
  review::Workload workload = subject.workload(subject.from, subject.until);
  review::Trial before = review::try_once(workload, subject.setting());
  Alternative alternative = read_alternative(arguments, subject, before);
  note_shrunk_guarantees(subject.setting().cluster, before, alternative);
  review::add_perturbed(before, workload, subject.setting());
  if (auto note = note_on_cost(subject.setting(), alternative.setting)) subject.notes.push_back(std::move(*note));
  if (growth > 0)
    alternative.changes.push_back(fmt::format("{}% more jobs in each team, and demand for each service", growth));
  workload.growth_percent = growth;
  const review::Trial after = review::try_out(workload, alternative.setting);
  const std::optional<review::Fidelity> fidelity = subject.fidelity(workload, before);

  Json json = comparison_as_json(before, after, subject.margin);
  json["changes"] = alternative.changes;
  json.update(fidelity_as_json(fidelity, subject));
  if (print_json(arguments, json)) return 0;
  if (has_nothing(before)) {
    fmt::print("No job waited or ran in the period, so there is nothing to replay.\n");
    return 0;
  }
  fmt::print("{} {}, replayed as things are, and with {}\n", counted(before.all.jobs, "job"),
             period_in_words(before.span, subject.inputs.policy.zone),
             alternative.changes.empty() ? "a policy that means the same." : "these changes:");
  for (const std::string& change : alternative.changes) fmt::print("  {}\n", printable(change));
  fmt::print("\n{}{}", comparison_as_text(before, after, subject.margin, "what if"),
             fidelity_as_text(fidelity, before, subject));
  return 0;
}

}  // namespace

Command whatif_command() {
  std::vector<Option> options{
      {"add-nodes", "N", "With this many more nodes"},
      {"add-gpus", "N", "With this many more GPUs, on as few nodes as can have them"},
      {"remove-nodes", "N", "With this many fewer nodes"},
      {"remove-gpus", "N", "With this many fewer GPUs"},
      {"grow", "PERCENT", "With this much more demand: 30%"},
      {"like", "NODE", "What those nodes are like (the usual kind in the pool with the most waiting)"},
      {"other-cluster", "FILE", "On this cluster instead"}};
  std::ranges::move(subject_options(), std::back_inserter(options));
  return {
      .name = "whatif",
      .summary = "Replay the history with another policy, cluster or demand, and show who gains and who loses",
      .positionals = {{.name = "POLICY", .help = "The other policy; by default the present one", .required = false}},
      .options = std::move(options),
      .flags = {json_flag()},
      .details = "It replays the server's history, or the files of --cluster, --policy and --jobs. It changes nothing.",
      .run = whatif};
}

}  // namespace allot::cli
