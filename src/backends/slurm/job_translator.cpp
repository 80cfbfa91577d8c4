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

/// Slurm's default for the longest that a job may wait for its --switches.
constexpr Duration longest_switch_wait = std::chrono::minutes{5};

Gpus gpus_on_each_node(const Wants& wants) {
  return std::max(wants.per_node.total(), Gpus{wants.per_socket.total().count() * wants.sockets_per_node});
}

std::int64_t number_in(const Node& node, std::string_view label) {
  const auto found = node.labels.find(std::string{label});
  return found == node.labels.end() ? 1 : leading_number(found->second).value_or(1);
}

/// Rounded down, but for what cannot be split.
Resources part_of(const Resources& total, std::int64_t parts) {
  return {.gpus = Gpus{total.gpus.count() / parts},
          .cpus = total.cpus / parts,
          .memory = total.memory / parts,
          .named = total.named.scaled(1, parts)};
}

/// What the shards or the MPS count that a job has of such a node come to.
Gpus as_gpus(const std::string& share, const NamedAmounts& wanted, const Resources& capacity) {
  const std::int64_t offered = capacity.named.of(share);
  if (offered == 0) return {};
  const Gpus gpus =
      Gpus::of_hundredths(std::max<std::int64_t>(capacity.gpus.hundredths() * wanted.of(share) / offered, 1));
  return gpus.is_fraction() ? gpus : Gpus{gpus.count()};
}

/// Likewise on the nodes where that is the most. A job on several nodes is booked whole GPUs.
Gpus shared_gpus(const std::string& share, const NamedAmounts& wanted, std::int64_t nodes,
                 const std::map<Resources, std::string>& sizes) {
  Gpus on_each;
  for (const auto& [capacity, label] : sizes)
    on_each = std::max(on_each, as_gpus(share, wanted.scaled(1, nodes), capacity));
  return nodes == 1 ? on_each : Gpus{nodes * on_each.count()};
}

/// Takes the smallest nodes that will do, or else as many of the largest as it needs. Returns their number.
std::int64_t take_whole_nodes(JobRequest& request, std::int64_t nodes, const std::map<Resources, std::string>& sizes) {
  const auto will_do = [&](const auto& size) { return request.resources.fits_in(nodes * size.first); };
  auto chosen = std::ranges::find_if(sizes, will_do);
  if (chosen == sizes.end()) --chosen;
  const auto& [capacity, label] = *chosen;
  if (nodes == 1) nodes = std::max<std::int64_t>(divided_up(request.resources.gpus.count(), capacity.gpus.count()), 1);
  // If even these will not do, it is refused for what it asked.
  if (request.resources.fits_in(nodes * capacity)) request.resources = nodes * capacity;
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
    Members member{.each = part_of(total, nodes)};
    member.each.gpus = gpus;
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
  const Resources each = part_of(request.resources, tasks);
  request.members.push_back({.count = static_cast<int>(tasks), .each = each});
  request.resources = tasks * each;
}

/// Nothing where Slurm would give it all of each node's.
std::optional<Bytes> memory_for(const Resources& total, std::int64_t nodes, const Wants& wants,
                                const JobDefaults& defaults) {
  const std::int64_t gpus = total.gpus.count();
  if (wants.memory_per_gpu > 0) return wants.memory_per_gpu * gpus;
  if (wants.all_memory) return std::nullopt;
  const bool is_per_cpu = wants.details.memory_is_per_cpu.value_or(wants.memory == defaults.memory_per_cpu);
  const Bytes stated = wants.memory * (is_per_cpu ? total.cpus / 1000 : nodes);
  // Slurm writes its other defaults into the job, and lets this one override them only at the start.
  const bool may_be_default =
      wants.memory == 0 || wants.memory == (is_per_cpu ? defaults.memory_per_cpu : defaults.memory_per_node);
  const Bytes memory = std::max(stated, may_be_default ? defaults.memory_per_gpu * gpus : 0);
  return memory > 0 ? std::optional{memory} : std::nullopt;
}

}  // namespace

Gpus gpus_on(std::int64_t nodes, const Wants& wants) {
  return std::max({Gpus{gpus_on_each_node(wants).count() * nodes}, wants.per_job.total(),
                   Gpus{wants.per_task.total().count() * wants.tasks}, wants.total.gres.total()});
}

std::int64_t fewest_nodes(const JobRequest& request, Gpus largest) {
  return request.nodes.value_or(std::max<std::int64_t>(divided_up(request.resources.gpus.count(), largest.count()), 1));
}

JobTranslator::JobTranslator(const Snapshot& snapshot, std::shared_ptr<const std::vector<Node>> nodes)
    : snapshot_{snapshot}, nodes_{std::move(nodes)} {
  for (const Node& node : *nodes_) {
    most_gpus_ = std::max(most_gpus_, node.capacity.gpus);
    for (const auto& [name, amount] : node.capacity.named.all()) counted_.insert(name);
  }
}

void JobTranslator::fill(JobRequest& request, const SqueueRow& row, const Words& partitions, Sharing sharing) {
  request.name = printable(row.name.substr(0, max_name_length));
  request.user = row.user;
  request.job_class = row.is_batch ? WorkloadClass::training : WorkloadClass::interactive;
  request.priority = std::clamp(-row.nice, -max_priority, max_priority);
  request.time_limit = row.time_limit;
  request.limit_per_run = true;
  request.resources.gpus = gpus_on(std::max<std::int64_t>(row.wants.total.nodes, 1), row.wants);
  if (!row.may_requeue) request.resumable = false;
  if (!row.problem.empty()) throw BadInput{row.problem};
  if (row.comment.ticket()) {
    throw BadInput{"its --comment is that of a job of 'allot submit', which it is not; cancel it"};
  }
  row.comment.apply_to(request);
  if (!row.may_requeue) request.resumable = false;
  if (!row.components.empty()) {
    gather(request, row);
    return;
  }
  lay_out(request, row.wants, partitions, sharing);
  confine(request, row.wants);
}

/// Each component of a heterogeneous job is one kind of member. Slurm gives no two of them the same node.
void JobTranslator::gather(JobRequest& request, const SqueueRow& row) {
  request.resources = {};
  request.nodes = 0;
  for (const SqueueRow& component : row.components) {
    if (!snapshot_.places(component)) continue;
    JobRequest part;
    lay_out(part, component.wants, component.partitions, component.wants.sharing);
    const std::int64_t nodes = nodes_for(part);
    Members members{.count = static_cast<int>(nodes), .each = part_of(part.resources, nodes), .choice = part.choice};
    members.each.gpus = Gpus{divided_up(part.resources.gpus.count(), nodes)};
    request.resources += nodes * members.each;
    *request.nodes += members.count;
    request.members.push_back(std::move(members));
  }
}

void JobTranslator::confine(JobRequest& request, const Wants& wants) const {
  const Topology& topology = snapshot_.site->topology;
  const std::int64_t nodes = nodes_for(request);
  if (nodes > 1 && request.within.empty() && wants.switches == 1 && topology.has_switches()) {
    request.within = switch_level;
    request.within_for = wants.details.switch_wait.value_or(longest_switch_wait);
  }
  if (nodes > 1 && !request.segment && wants.segment > 0 && topology.has_blocks()) {
    request.segment = static_cast<int>(wants.segment);
  }
  topology.confine(request, nodes);
  if (request.within.empty() && wants.segment > 0) request.segment.reset();  // Any nodes will do.
  if (request.segment && !request.nodes && request.members.empty()) request.nodes = static_cast<int>(nodes);
}

const JobTranslator::Offer& JobTranslator::offer_for(const NodeChoice& choice) {
  if (offers_.size() >= most_choices_remembered) offers_.clear();
  const auto [known, is_new] = offers_.try_emplace(choice);
  Offer& offer = known->second;
  for (const Node& node : is_new ? std::span{*nodes_} : std::span<const Node>{}) {
    if (!choice.allows(node)) continue;
    offer.sizes.emplace(node.capacity, node.labels.at(std::string{size_label}));
    offer.cpu_step = std::max(offer.cpu_step, number_in(node, cpu_step_label));
    offer.threads = std::max(offer.threads, number_in(node, threads_label));
  }
  return offer;
}

/// The largest, since it may start in any of them.
JobDefaults JobTranslator::defaults_in(const Words& partitions) const {
  JobDefaults all = snapshot_.site->partition(partitions.empty() ? "" : partitions.front()).defaults;
  for (const std::string& name : partitions) {
    const JobDefaults& one = snapshot_.site->partition(name).defaults;
    all.cpus_per_gpu = std::max(all.cpus_per_gpu, one.cpus_per_gpu);
    all.memory_per_gpu = std::max(all.memory_per_gpu, one.memory_per_gpu);
  }
  return all;
}

/// What no node counts is not consumed, or is missing, and Slurm has refused such a job at once.
NamedAmounts JobTranslator::named_on(std::int64_t nodes, const Wants& wants) const {
  NamedAmounts::Map amounts = wants.others_per_job.plus(nodes, wants.others_per_node).all();
  for (const auto& [gres, times] : {std::pair{&wants.per_job, std::int64_t{1}},
                                    {&wants.per_node, nodes},
                                    {&wants.per_socket, nodes * wants.sockets_per_node},
                                    {&wants.per_task, wants.tasks}}) {
    for (const GpusOfType& gpus : gres->gpus) {
      std::int64_t& amount = amounts[gpu_type_resource(gpus.type)];
      amount = std::max(amount, times * gpus.count.count());
    }
  }
  std::erase_if(amounts, [this](const auto& one) { return !counted_.contains(one.first); });
  return NamedAmounts{std::move(amounts)};
}

/// But for its memory.
Resources JobTranslator::total_on(std::int64_t nodes, const Wants& wants, const JobDefaults& defaults,
                                  const Offer& offer) const {
  Resources total{.gpus = gpus_on(nodes, wants), .named = named_on(nodes, wants)};
  const std::int64_t usual = wants.cpus_per_task > 1 ? 0 : defaults.cpus_per_gpu;
  const std::int64_t by_gpus = (wants.cpus_per_gpu > 0 ? wants.cpus_per_gpu : usual) * total.gpus.count();
  const std::int64_t cpus = std::max({wants.total.cpus, wants.cpus_per_node * nodes, by_gpus});
  const std::int64_t threads = wants.has_a_thread_per_core && offer.cpu_step > 1 ? offer.threads : 1;
  const std::int64_t step = offer.cpu_step > 1 ? offer.cpu_step * nodes : 1;
  total.cpus = divided_up(cpus * threads, step) * step * 1000;
  return total;
}

void JobTranslator::lay_out(JobRequest& request, const Wants& wants, const Words& partitions, Sharing sharing) {
  request.choice = choice_of(wants, partitions);
  // A job that names no number of nodes shows as wanting one.
  const Words listed = expand_nodes(wants.nodes);
  std::int64_t nodes = std::max({wants.total.nodes, divided_up(wants.tasks, wants.tasks_per_node), std::int64_t{1}});
  if (nodes > std::ssize(*nodes_)) {
    throw BadInput{fmt::format("it asks for {} nodes, and there are only {} with GPUs", nodes, nodes_->size())};
  }
  NodeChoice list;
  if (!listed.empty()) list.rules.push_back(rule_of("--nodelist=" + wants.nodes, {"", Comparison::in, listed}));
  const bool is_all_listed = std::ssize(listed) >= nodes;
  if (is_all_listed) request.choice.rules.push_back(list.rules.front());

  const Offer offer = offer_for(request.choice);
  if (offer.sizes.empty()) return;  // The server says which rule is to blame.
  const Resources& largest = offer.sizes.rbegin()->first;
  const JobDefaults defaults = defaults_in(partitions);
  const bool may_lie_anyhow = nodes == 1 && gpus_on_each_node(wants) == Gpus{};
  const std::int64_t by_gpus = may_lie_anyhow ? divided_up(gpus_on(1, wants).count(), largest.gpus.count()) : 1;
  if (by_gpus > wants.node_cap.value_or(by_gpus)) {
    throw BadInput{fmt::format("its {} need {} nodes, which its --nodes does not allow; cancel it",
                               in_words(gpus_on(1, wants)), by_gpus)};
  }
  nodes = std::max(nodes, divided_up(wants.total.cpus * 1000, largest.cpus));
  Resources& total = request.resources = total_on(nodes, wants, defaults, offer);
  const std::int64_t spanned = std::max(nodes, by_gpus);
  if (const std::optional<Bytes> memory = memory_for(total, spanned, wants, defaults)) {
    total.memory = *memory;
  } else if (snapshot_.settings.counts_memory()) {
    nodes = spanned;
    const auto memory_of = [](const auto& size) { return size.first.memory; };
    const Bytes all = memory_of(*std::ranges::min_element(offer.sizes, {}, memory_of));
    total.memory = nodes * (defaults.most_memory_per_node > 0 ? std::min(all, defaults.most_memory_per_node) : all);
  }
  total.gpus = std::max(total.gpus, shared_gpus(wants.gpu_share(), total.named, nodes, offer.sizes));

  const bool takes_nodes = sharing == Sharing::nobody;
  const bool is_by_task = wants.per_task.total() > Gpus{} && total.gpus.count() % wants.tasks == 0 && !takes_nodes;
  if (takes_nodes) {
    nodes = take_whole_nodes(request, nodes, offer.sizes);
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
  std::vector<Part> parts;
  for (const SqueueRow& piece : row.pieces()) {
    const Wants& wants = piece.wants;
    const std::int64_t nodes = std::ssize(piece.nodes);
    const Resources total{
        .cpus = wants.total.cpus * 1000, .memory = wants.total.memory, .named = named_on(nodes, wants)};
    std::int64_t gpus_left = gpus_on(nodes, wants).count();
    std::int64_t nodes_left =
        std::ranges::count_if(piece.nodes, [this](const std::string& node) { return snapshot_.machines.find(node); });
    if (nodes_left < nodes && wants.sharing != Sharing::nobody && piece.has_gpus) return {};
    for (const std::string& node : piece.nodes) {
      const SlurmNode* machine = snapshot_.machines.find(node);
      if (machine == nullptr) continue;
      const Resources& capacity = machine->node.capacity;
      Resources share = part_of(total, nodes);
      share.gpus = Gpus{divided_up(gpus_left, nodes_left--)};
      gpus_left -= share.gpus.count();
      const Gpus shared = as_gpus(wants.gpu_share(), share.named, capacity);
      share.gpus = std::max(share.gpus, row.nodes.size() == 1 ? shared : Gpus{shared.count()});
      parts.push_back({node, wants.sharing == Sharing::nobody ? capacity : share - share.beyond(capacity)});
    }
  }
  return parts;
}

}  // namespace allot::slurm
