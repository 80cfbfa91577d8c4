#include "backends/slurm/restrictions.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backends/slurm/constraint.hpp"
#include "backends/slurm/job_translator.hpp"
#include "backends/slurm/sbatch_job.hpp"
#include "model/unsaved_work.hpp"

namespace allot::slurm {
namespace {

/// From a decision to the start, besides the time that its victims take to exit.
constexpr Duration time_to_start = std::chrono::seconds{30};

constexpr Duration between_looks_at_use = std::chrono::seconds{2};

/// A rule is stored with its job, so it lists no more nodes than this beyond those that the job needs.
constexpr std::int64_t spare_nodes = 64;

/// The least that it takes of any node that it lies on.
Resources least_on_a_node(const JobRequest& request) {
  if (!request.members.empty()) return std::ranges::min(request.members, {}, &Members::each).each;
  const Resources& total = request.resources;
  const std::int64_t nodes = request.nodes.value_or(1);
  if (nodes == 1) return total;
  return {Gpus{total.gpus.count() / nodes}, total.cpus / nodes, total.memory / nodes, 0, total.named.scaled(1, nodes)};
}

}  // namespace

Consumer consumer_of(const JobRequest& request, std::int64_t nodes) {
  const Resources& total = request.resources;
  Consumer consumer{.user = request.user,
                    .tres = {{"cpu", total.cpus / 1000}, {"mem", total.memory >> 20}, {"node", nodes}}};
  for (const auto& [name, amount] : total.named.all()) consumer.tres["gres/" + name] = amount;
  if (total.gpus.is_whole()) consumer.tres["gres/gpu"] = total.gpus.count();
  return consumer;
}

Consumer consumer_of(const SqueueRow& row, const JobRequest& request, std::int64_t nodes) {
  Consumer consumer = consumer_of(request, nodes);
  consumer.user = row.user;
  consumer.account = row.account;
  consumer.qos = row.qos;
  consumer.time = row.time_min ? row.time_min : row.time_limit;
  const Wants& wants = row.wants;
  for (const Gres* gres : {&wants.per_job, &wants.per_node, &wants.per_socket, &wants.per_task, &wants.total.gres}) {
    if (!gres->type().empty()) consumer.tres["gres/gpu:" + gres->type()] = request.resources.gpus.count();
  }
  // "matlab:2,ansys@db*3". Of alternatives, which have '|' between them, only Slurm knows which it would take.
  for (const std::string& license : row.licenses.find('|') == std::string::npos ? list_in(row.licenses) : Words{}) {
    const std::size_t sign = license.find_first_of(":*=");
    consumer.tres["license/" + license.substr(0, sign)] +=
        sign == std::string::npos ? 1 : leading_number(license.substr(sign + 1)).value_or(1);
  }
  return consumer;
}

Clearer::Clearer(std::shared_ptr<const Restrictions> restrictions) : restrictions_{std::move(restrictions)} {
  for (const Node& node : *restrictions_->nodes) most_gpus_ = std::max(most_gpus_, node.capacity.gpus);
}

void Clearer::fit_own(JobRequest& request) const {
  const auto& [site, nodes, partitions, lessons, tenancies, waiting_users, free] = *restrictions_;
  if (nodes->empty()) return;
  const std::int64_t node_count = fewest_nodes(request, most_gpus_);
  const auto gives_whole_nodes = [&site = *site](const auto& one) {
    return site.partition(one.first).gives_whole_nodes;
  };
  if (std::ranges::all_of(partitions, gives_whole_nodes)) {
    const Node& smallest = *std::ranges::min_element(*nodes, {}, [](const Node& node) { return node.capacity.gpus; });
    request.resources.gpus = std::max(request.resources.gpus, node_count * smallest.capacity.gpus);
  }
  site->topology.confine(request, node_count);
  if (request.segment && !request.nodes) request.nodes = static_cast<int>(node_count);
}

Verdict Clearer::judge(const Applicant& applicant, const JobRequest& request, Time now) {
  Verdict verdict;
  Clearance& clearance = verdict.clearance;
  restrictions_->site->limits.apply(applicant.consumer, clearance);
  if (clearance.waits_for.empty()) avoid_reservations(applicant, request, now, clearance);
  if (clearance.waits_for.empty()) avoid_other_users(applicant, request, verdict);
  if (clearance.waits_for.empty() && applicant.lesson != nullptr && now < applicant.lesson->until) {
    verdict.follows_use = true;
    clearance.holds_until = std::min(clearance.holds_until, applicant.lesson->until);
    heed(*applicant.lesson, request, clearance);
  }
  return verdict;
}

Clearance Clearer::clear_own(const Job& job, const std::string& user, const std::string& account, Time now) {
  const auto& [site, nodes, partitions, lessons, tenancies, waiting_users, free] = *restrictions_;
  if (nodes->empty()) return {};
  JobRequest request = job.request;
  request.choice = {};
  const std::int64_t node_count = fewest_nodes(request, most_gpus_);
  Applicant applicant{.consumer = site->limits.consumer_for(user, account)};
  Consumer& consumer = applicant.consumer;
  // Where Slurm has the team's account, its members count as for sbatch.
  if (consumer.account != account && !site->limits.lineage_of(account).empty()) {
    return {.waits_for = fmt::format("Slurm's account {} to have the user {}", account, user)};
  }
  consumer.tres = consumer_of(request, node_count).tres;
  consumer.time = time_to_ask_for(job.terms.time_limit, job.terms.grace);

  const PartitionChoice choice = choose_for_own(consumer, node_count, *site, partitions);
  if (choice.open.empty()) return {.waits_for = choice.waits_for};
  site->enter(consumer, choice.open.front());
  consumer.time = time_for_own(consumer, consumer.partition, *site, partitions);
  if (stops_without_loss(job)) consumer.time = std::min(consumer.time.value_or(no_end), job.terms.min_runtime);
  applicant.is_private = site->partition(consumer.partition).keeps_users_apart;
  if (const auto lesson = lessons.find(job.id); lesson != lessons.end()) applicant.lesson = &lesson->second;

  if (choice.open.size() < partitions.size()) request.choice.rules.push_back(rule_for_partitions(choice.open));
  Verdict verdict = judge(applicant, request, now);
  Clearance& clearance = verdict.clearance;
  clearance.rules.insert(clearance.rules.begin(), request.choice.rules.begin(), request.choice.rules.end());
  if (verdict.needs_whole_nodes) clearance.waits_for = "a node that Slurm would not have it share with another user";
  if (verdict.follows_use) clearance.holds_until = std::min(clearance.holds_until, now + between_looks_at_use);
  return std::move(clearance);
}

void Clearer::avoid_reservations(const Applicant& applicant, const JobRequest& request, Time now,
                                 Clearance& clearance) {
  const Site& site = *restrictions_->site;
  const Duration ahead = applicant.consumer.time.value_or(no_end) + site.kill_wait + time_to_start;
  for (const SlurmReservation& reservation : site.reservations) {
    if (now >= reservation.end) continue;
    const bool is_in_the_way = now >= reservation.start - ahead;
    clearance.holds_until =
        std::min(clearance.holds_until, is_in_the_way ? reservation.end : reservation.start - ahead);
    const std::string name = "Slurm's reservation " + reservation.name;
    const NodeRule elsewhere = rule_of(name, {reservation_label(reservation.name), Comparison::absent});
    if (!is_in_the_way || narrow(request, elsewhere, Space::capacity, clearance)) continue;
    if (!has_room(request, request.choice, Space::capacity)) return;  // The server refuses it, and says why.
    clearance.rules.clear();
    clearance.waits_for =
        fmt::format("the end of {}{}", name, now < reservation.start ? ", which its time limit would reach into" : "");
    return;
  }
}

void Clearer::avoid_other_users(const Applicant& applicant, const JobRequest& request, Verdict& verdict) {
  std::set<std::string> shunned;
  for (const auto& [node, tenancy] : restrictions_->tenancies) {
    const bool has_others = tenancy.users.size() > tenancy.users.count(applicant.consumer.user);
    if (has_others && (applicant.is_private || tenancy.is_private)) shunned.insert(node);
  }
  // The engine would put several users on one empty node, unless each asks for all of it.
  const std::set<std::string>& waiting = restrictions_->waiting_users;
  if (applicant.is_private && applicant.can_take_whole_nodes &&
      waiting.size() > waiting.count(applicant.consumer.user)) {
    for (const Node& node : *restrictions_->nodes) {
      if (!restrictions_->tenancies.contains(node.name)) shunned.insert(node.name);
    }
  }
  verdict.follows_use = applicant.is_private || !shunned.empty();
  if (shunned.empty()) return;
  if (applicant.is_private) {
    verdict.needs_whole_nodes = !narrow(request, nodes_with_room(request, shunned), Space::free, verdict.clearance);
  } else {
    const NodeRule rule =
        rule_of("other users' --exclusive=user", {"", Comparison::not_in, {shunned.begin(), shunned.end()}});
    verdict.needs_whole_nodes = !narrow(request, rule, Space::capacity, verdict.clearance);
  }
}

void Clearer::heed(const Lesson& lesson, const JobRequest& request, Clearance& clearance) {
  if (narrow(request, nodes_with_room(request, lesson.nodes), Space::free, clearance) ||
      narrow(request, nodes_with_room(request, {}), Space::free, clearance)) {
    return;
  }
  clearance.waits_for = fmt::format("free GPUs, since Slurm did not start it ({})", lesson.why);
}

NodeRule Clearer::nodes_with_room(const JobRequest& request, const std::set<std::string>& shunned) const {
  const Resources least = least_on_a_node(request);
  const std::int64_t most = spare_nodes + request.nodes.value_or(request.resources.gpus.count());
  Words names;
  for (const Node& node : *restrictions_->nodes) {
    const auto free = restrictions_->free.find(node.name);
    if (free == restrictions_->free.end() || shunned.contains(node.name) || !request.choice.allows(node)) continue;
    const bool has_room = least.fits_in(node.capacity) ? least.fits_in(free->second) : free->second.gpus > Gpus{};
    if (has_room && std::ssize(names) < most) names.push_back(node.name);
  }
  return rule_of("the nodes that have room for it now", {"", Comparison::in, std::move(names)});
}

bool Clearer::narrow(const JobRequest& request, NodeRule rule, Space space, Clearance& clearance) {
  NodeChoice choice = request.choice;
  std::ranges::copy(clearance.rules, std::back_inserter(choice.rules));
  choice.rules.push_back(rule);
  const auto [known, is_new] =
      rooms_.try_emplace({choice, request.resources, request.nodes, request.members.get(), space});
  if (is_new) known->second = has_room(request, choice, space);
  if (known->second) clearance.rules.push_back(std::move(rule));
  return known->second;
}

/// For a gang of unlike members it may say yes wrongly, and the server then names the rule that is to blame.
bool Clearer::has_room(const JobRequest& request, const NodeChoice& choice, Space space) const {
  const Resources least = least_on_a_node(request);
  Resources sum;
  std::int64_t nodes_that_do = 0;
  bool needs_no_more_than_a_node = false;
  for (const Node& node : *restrictions_->nodes) {
    needs_no_more_than_a_node |= request.choice.allows(node) && least.fits_in(node.capacity);
    const auto free = restrictions_->free.find(node.name);
    if (!choice.allows(node) || (space == Space::free && free == restrictions_->free.end())) continue;
    const Resources& room = space == Space::free ? free->second : node.capacity;
    sum += room;
    nodes_that_do += least.fits_in(room) ? 1 : 0;
  }
  return request.resources.fits_in(sum) && nodes_that_do >= request.nodes.value_or(needs_no_more_than_a_node ? 1 : 0);
}

}  // namespace allot::slurm
