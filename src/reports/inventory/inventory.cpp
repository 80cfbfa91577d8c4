#include "reports/inventory/inventory.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <set>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/reservations.hpp"
#include "reports/inventory/project_use.hpp"
#include "reports/inventory/supply.hpp"

namespace allot {
namespace {

std::string gpu_hours_in_words(GpuTime time) {
  const double hours = in_hours(time);
  const std::string figure = hours >= 100 ? fmt::format("{:.0f}", hours) : fmt::format("{:.3g}", hours);
  return figure + (figure == "1" ? " GPU-hour" : " GPU-hours");
}

std::string memory_in_words(Bytes bytes) { return fmt::format("{:.4g}GiB", static_cast<double>(bytes) / (1 << 30)); }

std::string date_in_words(Time time, const InventoryBasis& basis) {
  return (basis.policy == nullptr ? Zone{} : basis.policy->zone).format(std::chrono::floor<std::chrono::seconds>(time));
}

/// The first of label, model and memory that leaves no GPUs.
std::string why_no_gpus_suit(const Need& need, const Cluster& cluster) {
  std::set<std::string> models;
  std::set<std::string> labels;
  Bytes largest = 0;
  for (const Node& node : cluster.nodes) {
    if (node.capacity.gpus == Gpus{}) continue;
    labels.insert(node.data.begin(), node.data.end());
    if (!is_on_its_side(need, node)) continue;
    models.insert(node.model.empty() ? "of no stated model" : node.model);
    if (has_its_model(need, node)) largest = std::max(largest, node.gpu_memory);
  }
  const std::string side = need.data.empty() ? "without a data label" : "for " + need.data + " data";
  if (models.empty() && labels.empty()) return "there are no GPUs " + side;
  if (models.empty()) return fmt::format("there are no GPUs {}; the labels are {}", side, fmt::join(labels, ", "));
  const std::string model = fmt::to_string(fmt::join(need.gpu_models, " or "));
  if (largest == 0) return fmt::format("there is no {}; the GPUs {} are {}", model, side, fmt::join(models, ", "));
  return fmt::format("no {} {} has {}; the largest has {}", model.empty() ? "GPU" : model, side,
                     memory_in_words(need.gpu_memory), memory_in_words(largest));
}

bool is_cleared(const Need& need, const Policy* policy) {
  if (policy == nullptr || need.team.empty() || need.data.empty()) return true;
  const Node labelled{.data = {need.data}};
  return std::ranges::any_of(policy->all_teams(), [&](const Team* team) {
    return is_under(team->path, need.team) && may_use(*policy, team->path, labelled);
  });
}

using Finding = std::pair<Verdict, std::string>;

/// What settles it before any GPU time is divided.
std::optional<Finding> judge_alone(const NeedOutlook& outlook, Gpus suitable, const InventoryBasis& basis) {
  const Need& need = outlook.need;
  if (outlook.left == GpuTime{}) return Finding{Verdict::met, "it has used all the hours that it stated"};
  if (need.deadline <= basis.now) {
    const std::string passed = "its deadline passed at " + date_in_words(need.deadline, basis);
    return Finding{Verdict::overdue, outlook.use
                                         ? fmt::format("{}, with {} not used", passed, gpu_hours_in_words(outlook.left))
                                         : passed};
  }
  if (suitable == Gpus{}) return Finding{Verdict::no_such_gpus, why_no_gpus_suit(need, basis.cluster)};
  if (!is_cleared(need, basis.policy)) {
    return Finding{Verdict::not_cleared, fmt::format("team {} is not cleared for {} data", need.team, need.data)};
  }
  if (need.concurrency <= suitable) return std::nullopt;
  return Finding{Verdict::too_wide, fmt::format("it wants {} at once, and the cluster has {} to suit it",
                                                in_words(*need.concurrency), suitable.count())};
}

Finding judge_draw(const NeedOutlook& outlook, const Supply::Draw& draw) {
  const std::string left = gpu_hours_in_words(outlook.left);
  if (draw.got == outlook.left) return {Verdict::fits, fmt::format("there is room for the {} that it has left", left)};
  if (draw.alone == outlook.left) {
    return {Verdict::crowded_out, fmt::format("needs that are due no later leave it {} of the {} that it has left",
                                              gpu_hours_in_words(draw.got), left)};
  }
  const std::string cause = draw.alone < outlook.capacity
                                ? fmt::format("with a concurrency of {} it can use", outlook.need.concurrency->count())
                                : "all the GPUs that suit it give";
  const std::string others = draw.got < draw.alone ? ", and other needs leave it " + gpu_hours_in_words(draw.got) : "";
  return {Verdict::too_late, fmt::format("it has {} left, but until its deadline {} only {}{}", left, cause,
                                         gpu_hours_in_words(draw.alone), others)};
}

Shortage shortage_among(const std::vector<std::size_t>& rivals, const DemandInventory& inventory,
                        const std::vector<Supply::Draw>& draws, const InventoryBasis& basis) {
  constexpr std::size_t most_named = 8;
  Shortage shortage;
  std::vector<std::string> projects;
  std::set<std::string> kinds;
  for (const std::size_t place : rivals) {
    const Need& need = inventory.needs[place].need;
    shortage.needs.push_back(need.id);
    shortage.until = std::max(shortage.until, need.deadline);
    shortage.wanted += draws[place].alone;
    shortage.lacking += draws[place].alone - draws[place].got;
    if (std::ranges::count(projects, need.project) == 0) projects.push_back(need.project);
    for (const GpuStock& stock : inventory.stocks) {
      const std::string model = stock.like.model.empty() ? "the GPUs" : stock.like.model;
      if (suits(need, stock.like)) kinds.insert(need.data.empty() ? model : model + " for " + need.data + " data");
    }
  }
  if (projects.size() > most_named + 1) {
    projects[most_named] = fmt::format("{} more", projects.size() - most_named);
    projects.resize(most_named + 1);
  }
  shortage.text =
      fmt::format("until {}, there is room on {} for {} of the {} wanted by {}", date_in_words(shortage.until, basis),
                  fmt::join(kinds, " and "), gpu_hours_in_words(shortage.wanted - shortage.lacking),
                  gpu_hours_in_words(shortage.wanted), fmt::join(projects, ", "));
  return shortage;
}

}  // namespace

DemandInventory take_inventory(std::vector<Need> needs, const InventoryBasis& basis) {
  std::ranges::stable_sort(needs, {}, &Need::deadline);
  DemandInventory inventory{.as_of = basis.now, .until = basis.now};
  ProjectUse use = basis.past == nullptr ? ProjectUse{} : use_of(needs, *basis.past, basis.now);
  inventory.unstated = std::move(use.unstated);

  Supply supply{basis.cluster, needs, basis.now};
  std::vector<Supply::Draw> draws(needs.size());
  for (std::size_t place = 0; place < needs.size(); ++place) {
    const Need& need = needs[place];
    NeedOutlook outlook{.need = need, .capacity = supply.time_for(need)};
    if (basis.past != nullptr) outlook.use = use.by_need[place];
    outlook.left = std::max(need.gpu_time - outlook.use.value_or(NeedUse{}).time, GpuTime{});
    std::optional<Finding> finding = judge_alone(outlook, supply.gpus_for(need), basis);
    if (!finding) {
      draws[place] = supply.draw(need, outlook.left);
      finding = judge_draw(outlook, draws[place]);
    }
    outlook.lacking = outlook.left - draws[place].got;
    std::tie(outlook.verdict, outlook.text) = *std::move(finding);
    inventory.until = std::max(inventory.until, need.deadline);
    inventory.needs.push_back(std::move(outlook));
  }

  inventory.stocks = supply.stocks();
  for (const std::vector<std::size_t>& rivals : supply.rivals_among(draws)) {
    inventory.shortages.push_back(shortage_among(rivals, inventory, draws, basis));
  }
  return inventory;
}

}  // namespace allot
