#include "backends/slurm/job_translator.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/constraint.hpp"
#include "backends/slurm/nodes.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot::slurm {
namespace {

constexpr std::size_t most_choices_remembered = 4096;

constexpr std::int64_t divided_up(std::int64_t amount, std::int64_t by) { return by <= 0 ? 1 : (amount + by - 1) / by; }

NodeRule rule_of(std::string source, LabelTest test) {
  NodeRule rule{.source = std::move(source)};
  rule.alternatives.emplace_back().push_back(std::move(test));
  return rule;
}

NodeChoice choice_of(const SqueueRow& row) {
  const Wants& wants = row.wants;
  NodeChoice choice;
  NodeRule partitions{.source = fmt::format("--partition={}", fmt::join(row.partitions, ","))};
  for (const std::string& name : row.partitions) {
    partitions.alternatives.emplace_back().push_back({partition_label(name), Comparison::exists});
  }
  choice.rules.push_back(std::move(partitions));
  for (const Gres* gres : {&wants.per_job, &wants.per_node, &wants.per_socket, &wants.per_task}) {
    for (const GpusOfType& gpus : gres->gpus) {
      if (gpus.type.empty()) continue;
      choice.rules.push_back(rule_of("--gres=gpu:" + gpus.type, {gpu_type_label(gpus.type), Comparison::exists}));
    }
  }
  if (!wants.constraint.empty()) choice.rules.push_back(rule_for_constraint(wants.constraint));
  if (Words excluded = expand_nodes(wants.excluded_nodes); !excluded.empty()) {
    choice.rules.push_back(rule_of("--exclude=" + wants.excluded_nodes, {"", Comparison::not_in, std::move(excluded)}));
  }
  return choice;
}

Gpus gpus_on_each_node(const Wants& wants) {
  return std::max(wants.per_node.total(), Gpus{wants.per_socket.total().count() * wants.sockets_per_node});
}

Resources times(std::int64_t count, const Resources& each) {
  return {Gpus{count * each.gpus.count()}, count * each.cpus, count * each.memory};
}

/// Takes the smallest nodes that will do, or else as many of the largest as it needs. Returns their number.
std::int64_t take_whole_nodes(JobRequest& request, std::int64_t nodes, const std::map<Resources, std::string>& sizes) {
  const auto will_do = [&](const auto& size) { return request.resources.fits_in(times(nodes, size.first)); };
  auto chosen = std::ranges::find_if(sizes, will_do);
  if (chosen == sizes.end()) --chosen;
  const auto& [capacity, label] = *chosen;
  if (nodes == 1) nodes = divided_up(request.resources.gpus.count(), capacity.gpus.count());
  // If even these will not do, it is refused for what it asked.
  if (request.resources.fits_in(times(nodes, capacity))) request.resources = times(nodes, capacity);
  if (sizes.size() > 1) {
    request.choice.rules.push_back(rule_of("--exclusive", {std::string{size_label}, Comparison::in, {label}}));
  }
  return nodes;
}

/// One member on each node, as equal as whole tasks allow. The first `listed` of them must lie where `list` says.
void spread(JobRequest& request, std::int64_t nodes, std::int64_t gpus_per_task, std::int64_t listed,
            const NodeChoice& list) {
  const Resources total = std::exchange(request.resources, {});
  const std::int64_t tasks = total.gpus.count() / gpus_per_task;
  for (std::int64_t node = 0; node < nodes; ++node) {
    const Gpus gpus{gpus_per_task * (tasks / nodes + (node < tasks % nodes ? 1 : 0))};
    Members member{.each = {gpus, total.cpus / nodes, total.memory / nodes}};
    if (node < listed) member.choice = list;
    request.resources += member.each;
    Members* last = request.members.empty() ? nullptr : &request.members.back();
    if (last != nullptr && last->each == member.each && last->choice == member.choice) {
      ++last->count;
    } else {
      request.members.push_back(std::move(member));
    }
  }
}

/// Tasks that Slurm may put wherever they fit, but each whole.
void scatter(JobRequest& request, std::int64_t tasks) {
  const Resources& total = request.resources;
  const Resources each{Gpus{total.gpus.count() / tasks}, total.cpus / tasks, total.memory / tasks};
  request.members.push_back({.count = static_cast<int>(tasks), .each = each});
  request.resources = times(tasks, each);
}

}  // namespace

Gpus gpus_on(std::int64_t nodes, const Wants& wants) {
  return std::max({Gpus{gpus_on_each_node(wants).count() * nodes}, wants.per_job.total(),
                   Gpus{wants.per_task.total().count() * wants.tasks}, wants.total.gres.total()});
}

JobTranslator::JobTranslator(std::vector<Node> nodes, bool counts_memory)
    : nodes_{std::move(nodes)}, counts_memory_{counts_memory} {
  for (const Node& node : nodes_) capacities_.emplace(node.name, node.capacity);
}

bool JobTranslator::is_for(const std::vector<Node>& nodes, bool counts_memory) const {
  return nodes == nodes_ && counts_memory == counts_memory_;
}

void JobTranslator::fill(JobRequest& request, const SqueueRow& row) {
  request.name = printable(row.name.substr(0, max_name_length));
  request.user = row.user;
  request.job_class = row.is_batch ? WorkloadClass::training : WorkloadClass::interactive;
  request.priority = std::clamp(-row.nice, -max_priority, max_priority);
  request.time_limit = row.time_limit;
  request.limit_per_run = true;
  request.resources.gpus = gpus_on(std::max<std::int64_t>(row.wants.total.nodes, 1), row.wants);
  if (!row.may_requeue) request.resumable = false;
  if (!row.problem.empty()) throw BadInput{row.problem};
  if (row.is_heterogeneous) {
    throw BadInput{"allot cannot place a heterogeneous job; cancel it, and ask for all its nodes in one job"};
  }
  if (row.comment.ticket()) {
    throw BadInput{"its --comment is that of a job of 'allot submit', which it is not; cancel it"};
  }
  row.comment.apply_to(request);
  if (!row.may_requeue) request.resumable = false;
  request.choice = choice_of(row);
  lay_out(request, row.wants);
}

const JobTranslator::Sizes& JobTranslator::sizes_for(const NodeChoice& choice) {
  if (sizes_.size() >= most_choices_remembered) sizes_.clear();
  const auto [known, is_new] = sizes_.try_emplace(choice);
  for (const Node& node : is_new ? std::span{nodes_} : std::span<Node>{}) {
    if (choice.allows(node)) known->second.emplace(node.capacity, node.labels.at(std::string{size_label}));
  }
  return known->second;
}

void JobTranslator::lay_out(JobRequest& request, const Wants& wants) {
  // A job that names no number of nodes shows as wanting one.
  const Words listed = expand_nodes(wants.nodes);
  std::int64_t nodes = std::max({wants.total.nodes, divided_up(wants.tasks, wants.tasks_per_node), std::int64_t{1}});
  if (nodes > std::ssize(nodes_)) {
    throw BadInput{fmt::format("it asks for {} nodes, and there are only {} with GPUs", nodes, nodes_.size())};
  }
  NodeChoice list;
  if (!listed.empty()) list.rules.push_back(rule_of("--nodelist=" + wants.nodes, {"", Comparison::in, listed}));
  const bool is_all_listed = std::ssize(listed) >= nodes;
  if (is_all_listed) request.choice.rules.push_back(list.rules.front());

  const Sizes sizes = sizes_for(request.choice);
  if (sizes.empty()) return;  // The server says which rule is to blame.
  const Resources& largest = sizes.rbegin()->first;
  const std::int64_t nodes_asked = nodes;
  nodes = std::max(nodes, divided_up(wants.total.cpus * 1000, largest.cpus));
  Resources& total = request.resources;
  total.gpus = gpus_on(nodes, wants);
  total.cpus = std::max(wants.total.cpus, wants.cpus_per_gpu * total.gpus.count()) * 1000;
  const bool may_lie_anyhow = nodes_asked == 1 && gpus_on_each_node(wants) == Gpus{};
  if (wants.names_memory) {
    total.memory = wants.total.memory;
  } else if (counts_memory_) {
    const std::int64_t fewest = may_lie_anyhow ? divided_up(total.gpus.count(), largest.gpus.count()) : nodes;
    nodes = std::max(nodes, fewest);
    const auto memory_of = [](const auto& size) { return size.first.memory; };
    total.memory = nodes * memory_of(*std::ranges::min_element(sizes, {}, memory_of));
  }

  const bool is_by_task = wants.per_task.total() > Gpus{} && total.gpus.count() % wants.tasks == 0 && !wants.exclusive;
  if (wants.exclusive) {
    nodes = take_whole_nodes(request, nodes, sizes);
  } else if (may_lie_anyhow && nodes == 1) {
    if (is_by_task && total.gpus > largest.gpus) scatter(request, wants.tasks);
    return;
  }
  request.nodes = static_cast<int>(nodes);
  const std::int64_t unit = is_by_task ? total.gpus.count() / wants.tasks : 1;
  const std::int64_t partly_listed = is_all_listed ? 0 : std::ssize(listed);
  if (partly_listed > 0 || (total.gpus.count() / unit) % nodes != 0) spread(request, nodes, unit, partly_listed, list);
}

std::vector<Part> JobTranslator::parts_of(const SqueueRow& row) const {
  const std::int64_t nodes = std::ssize(row.nodes);
  std::int64_t gpus_left = gpus_on(nodes, row.wants).count();
  std::vector<Part> parts;
  for (const std::string& node : row.nodes) {
    const Gpus gpus{divided_up(gpus_left, nodes - std::ssize(parts))};
    gpus_left -= gpus.count();
    const Resources share{gpus, row.wants.total.cpus * 1000 / nodes, row.wants.total.memory / nodes};
    const auto capacity = capacities_.find(node);
    if (capacity == capacities_.end()) return {};
    parts.push_back({node, row.wants.exclusive ? capacity->second : share - share.beyond(capacity->second)});
  }
  return parts;
}

}  // namespace allot::slurm
