#include "engine/placement/misfit.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "engine/placement/shape.hpp"

namespace allot::engine {
namespace {

std::string in_gibibytes(Bytes bytes) { return fmt::format("{:g}GiB", static_cast<double>(bytes) / (1U << 30U)); }
std::string in_cpus(MilliCpus cpus) { return fmt::format("{:g}", static_cast<double>(cpus) / one); }

/// One of the things that a node has so much of.
struct Measure {
  std::function<std::int64_t(const Resources&)> of;
  std::function<std::string(std::int64_t)> figure;
  std::string what;  ///< Follows the figure: "CPUs".
};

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
  if (known.empty()) return fmt::format("there is no {0} '{1}', since no node has a {0}", what, wanted.front());
  return fmt::format("there is no {} '{}'; {}", what, wanted.front(), suggest(wanted.front(), known));
}

std::string in_words(const Taint& taint) {
  return fmt::format("{}{}{}{}{}", taint.key, taint.value.empty() ? "" : "=", taint.value,
                     taint.effect.empty() ? "" : ":", taint.effect);
}

/// Drops one demand after another, and names the first without which the job would fit.
class Misfit {
 public:
  Misfit(const Layout& layout, const JobRequest& asked) : layout_{layout}, asked_{asked}, request_{asked} {}

  std::string why() && {
    if (auto why = for_a_rule_that_no_node_meets()) return *why;
    if (auto why = for_its_domain()) return *why;
    if (auto why = for_amounts()) return *why;
    const JobRequest choosy = request_;
    if (auto why = for_taints()) return *why;
    if (auto why = for_rules()) return *why;
    request_ = choosy;
    return for_its_size();
  }

 private:
  [[nodiscard]] bool fits() const { return !shapes_for(layout_, request_).empty(); }

  bool fits_without(std::int64_t Resources::* amount) {
    request_.resources.*amount = 0;
    for (Members& members : request_.members) members.each.*amount = 0;
    return fits();
  }

  std::vector<NodeChoice*> choices() {
    std::vector<NodeChoice*> all{&request_.choice};
    for (Members& members : request_.members) all.push_back(&members.choice);
    return all;
  }

  std::optional<std::string> for_a_rule_that_no_node_meets() {
    for (const NodeChoice* choice : choices()) {
      for (const NodeRule& rule : choice->rules) {
        const auto meets = [&](const NodeInfo& info) { return rule.is_met_by(*info.node); };
        if (std::ranges::none_of(layout_.nodes(), meets)) return "no node meets " + rule.source;
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> for_its_domain() {
    request_.within.clear();
    request_.segment.reset();
    if (asked_.within.empty() || asked_.within_for || !fits()) return std::nullopt;
    if (!asked_.segment) {
      return fmt::format("no {} can hold all its {}; leave out within, or give within_for so that it spreads",
                         asked_.within, in_words(asked_.resources.gpus));
    }
    const Shape shape = shapes_for(layout_, request_).front();
    const bool is_even =
        shape.spread == Spread::equal_parts ||
        (shape.spread == Spread::whole_nodes && shape.most_nodes * shape.smallest_part == shape.total.gpus);
    if (!is_even) return "segments need equal parts on each node; say on how many nodes it is to lie";
    if (shape.most_nodes % *asked_.segment != 0)
      return fmt::format("its {} nodes cannot be divided into segments of {}", shape.most_nodes, *asked_.segment);
    return fmt::format("there is no room for its {} nodes in segments of {}, each in one {}", shape.most_nodes,
                       *asked_.segment, asked_.within);
  }

  /// The most that it would put on one such node. `shape` is without the amounts that have been dropped.
  [[nodiscard]] std::int64_t need_on(const Resources& capacity, Shape shape, const Measure& measure) const {
    shape.total = asked_.resources;
    if (shape.spread == Spread::equal_parts) return measure.of(shape.part());
    if (shape.spread == Spread::whole_nodes) return measure.of(shape.part(std::min(capacity.gpus, shape.total.gpus)));
    std::int64_t most = 0;
    for (const Members& members : asked_.members) most = std::max(most, measure.of(members.each));
    return most;
  }

  /// For a job that fits now that it asks for none of that.
  [[nodiscard]] std::string shortage(const Measure& measure) const {
    std::int64_t largest = -1;
    std::int64_t need = 0;
    for (const Shape& shape : shapes_for(layout_, request_)) {
      const Resources least = shape.least();
      for (const NodeIndex node : shape.nodes()) {
        const Resources& capacity = layout_[node].capacity;
        if (measure.of(capacity) <= largest || !least.fits_in(capacity)) continue;
        largest = measure.of(capacity);
        need = need_on(capacity, shape, measure);
      }
    }
    const std::int64_t total = measure.of(asked_.resources);
    const std::string asks = fmt::format("it asks for {} {}{}", measure.figure(total), measure.what,
                                         need == total ? "" : fmt::format(" ({} on one node)", measure.figure(need)));
    if (need <= largest) return asks + ", and too few of the nodes that it may use have that much";
    return fmt::format("{}, and the largest node that suits it has {}", asks, measure.figure(largest));
  }

  /// For a job that fits now that it asks for no GPU memory.
  [[nodiscard]] std::string shortage_of_gpu_memory() const {
    Bytes largest = 0;
    for (const Shape& shape : shapes_for(layout_, request_)) {
      for (const NodeIndex node : shape.nodes()) {
        if (layout_[node].capacity.gpus > Gpus{}) largest = std::max(largest, layout_[node].node->gpu_memory);
      }
    }
    const std::string wanted = in_gibibytes(asked_.gpu_memory);
    if (largest >= asked_.gpu_memory) return fmt::format("too few GPUs have {} of memory", wanted);
    return fmt::format("it asks for GPUs with {} of memory, and the largest that it may use has {}", wanted,
                       in_gibibytes(largest));
  }

  std::optional<std::string> for_named_resources() {
    for (const auto& [name, amount] : asked_.resources.named.all()) {
      const auto drop_it = [&, name = name](Resources& resources) {
        resources -= {.named = NamedAmounts{{{name, resources.named.of(name)}}}};
      };
      drop_it(request_.resources);
      for (Members& members : request_.members) drop_it(members.each);
      if (!fits()) continue;
      const auto has_any = [&, name = name](const NodeInfo& info) { return info.capacity.named.of(name) > 0; };
      if (std::ranges::none_of(layout_.nodes(), has_any)) return fmt::format("no node has the resource '{}'", name);
      return shortage({[name = name](const Resources& resources) { return resources.named.of(name); },
                       [](std::int64_t count) { return std::to_string(count); }, fmt::format("of '{}'", name)});
    }
    return std::nullopt;
  }

  std::optional<std::string> for_amounts() {
    if (auto why = for_named_resources()) return why;
    if (fits_without(&Resources::pods)) {
      return fmt::format("the nodes that it may use have no room for {} pod{}", asked_.resources.pods,
                         asked_.resources.pods == 1 ? "" : "s");
    }
    if (fits_without(&Resources::memory)) return shortage({&Resources::memory, in_gibibytes, "of memory"});
    if (fits_without(&Resources::cpus)) return shortage({&Resources::cpus, in_cpus, "CPUs"});
    request_.gpu_memory = 0;
    if (fits()) return shortage_of_gpu_memory();
    return std::nullopt;
  }

  std::optional<std::string> for_taints() {
    std::set<Taint> taints;
    for (const NodeInfo& info : layout_.nodes()) taints.insert(info.node->taints.begin(), info.node->taints.end());
    for (const Taint& taint : taints) {
      for (NodeChoice* choice : choices()) choice->tolerations.push_back({taint.key, taint.value, taint.effect});
      if (fits()) return fmt::format("it needs nodes with the taint {}, which it does not tolerate", in_words(taint));
    }
    return std::nullopt;
  }

  std::optional<std::string> for_rules() {
    for (NodeChoice* choice : choices()) {
      while (!choice->rules.empty()) {
        const std::string source = choice->rules.back().source;
        choice->rules.edit().pop_back();
        if (fits()) return "it does not fit on the nodes that meet " + source;
      }
    }
    return std::nullopt;
  }

  std::string for_its_size() {
    request_.nodes.reset();
    if (const int nodes = asked_.nodes.value_or(1); fits()) {
      return asked_.members.empty()
                 ? fmt::format("there are not {} nodes with {} each that it may use", nodes,
                               in_words(Gpus{asked_.resources.gpus.count() / nodes}))
                 : fmt::format("there are not {} nodes that can each take one of its members", nodes);
    }
    Gpus largest_member;
    for (Members& members : request_.members)
      largest_member = std::max(largest_member, std::exchange(members.each.gpus, {}));
    request_.resources.gpus = {};
    Gpus most;
    Gpus largest_node;
    bool has_several_models = false;
    for (const Shape& shape : shapes_for(layout_, request_)) {
      std::map<std::string_view, Gpus> of_model;
      for (const NodeIndex node : shape.nodes()) {
        most = std::max(most, of_model[layout_[node].node->model] += layout_[node].capacity.gpus);
        largest_node = std::max(largest_node, layout_[node].capacity.gpus);
      }
      has_several_models |= of_model.size() > 1;
    }
    if (most == Gpus{} && !asked_.data.empty()) return fmt::format("no node that it may use has {} data", asked_.data);
    if (largest_member > largest_node) {
      return fmt::format("it needs {} on one node, and the nodes that it may use have at most {}",
                         in_words(largest_member), largest_node.count());
    }
    if (!asked_.members.empty() && most >= asked_.resources.gpus) {
      return "its members do not all fit on the nodes that they may use, each whole on one";
    }
    return fmt::format("it asks for {}, and the nodes that it may use have {}{}{}", in_words(asked_.resources.gpus),
                       most.count(), has_several_models ? " of one model" : "",
                       std::ranges::count(layout_.pools(), false, &PoolInfo::is_annex) > 1 ? " in one pool" : "");
  }

  const Layout& layout_;
  const JobRequest& asked_;
  JobRequest request_;
};

}  // namespace

std::string why_no_shape(const Layout& layout, const JobRequest& request) {
  if (layout.nodes().size() == 0) return "the cluster has no nodes";
  if (auto why = why_unknown(layout, request.pools, &Node::pool, "pool")) return *why;
  if (auto why = why_unknown(layout, request.gpu_models, &Node::model, "GPU model")) return *why;
  return Misfit{layout, request}.why();
}

}  // namespace allot::engine
