#include "backends/slurm/constraint.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/nodes.hpp"
#include "formats/text.hpp"
#include "model/errors.hpp"

namespace allot::slurm {
namespace {

using Alternatives = std::vector<std::vector<LabelTest>>;

constexpr std::size_t most_alternatives = 256;
constexpr int deepest = 16;

Alternatives both(const Alternatives& left, const Alternatives& right) {
  Alternatives product;
  for (const std::vector<LabelTest>& one : left) {
    for (const std::vector<LabelTest>& other : right) {
      std::vector<LabelTest>& tests = product.emplace_back(one);
      tests.insert(tests.end(), other.begin(), other.end());
    }
  }
  return product;
}

Alternatives read_terms(std::string_view& rest, int depth);

Alternatives read_term(std::string_view& rest, int depth) {
  if (rest.starts_with('(')) {
    rest.remove_prefix(1);
    Alternatives inside = read_terms(rest, depth + 1);
    if (!rest.starts_with(')')) throw BadInput{"a bracket is not closed"};
    rest.remove_prefix(1);
    return inside;
  }
  const std::string_view feature = rest.substr(0, rest.find_first_of("&,|()"));
  if (feature.empty()) throw BadInput{"a feature's name is missing"};
  rest.remove_prefix(feature.size());
  const LabelTest test{.label = feature_label(feature), .comparison = Comparison::exists};
  return {{test}};
}

/// From left to right, as Slurm does: & binds no tighter than |.
Alternatives read_terms(std::string_view& rest, int depth) {
  if (depth > deepest) throw BadInput{"it has too many brackets"};
  Alternatives all = read_term(rest, depth);
  while (rest.starts_with('&') || rest.starts_with(',') || rest.starts_with('|')) {
    const bool is_or = rest.starts_with('|');
    rest.remove_prefix(1);
    const Alternatives next = read_term(rest, depth);
    if (is_or) {
      all.insert(all.end(), next.begin(), next.end());
    } else {
      all = both(all, next);
    }
    if (all.size() > most_alternatives) throw BadInput{"it has too many alternatives"};
  }
  return all;
}

}  // namespace

NodeRule rule_for_constraint(const std::string& constraint) {
  NodeRule rule{.source = "--constraint=" + printable(constraint)};
  try {
    if (constraint.find_first_of("[*!") != std::string::npos) {
      throw BadInput{"it takes features joined by & and |, with round brackets; write it so, or use --nodelist"};
    }
    std::string_view rest = constraint;
    rule.alternatives = read_terms(rest, 0);
    if (!rest.empty()) throw BadInput{fmt::format("{} is left over", in_quotes(rest))};
  } catch (const BadInput& mistake) {
    throw BadInput{fmt::format("allot cannot honour --constraint={}: {}", in_quotes(constraint), mistake.what())};
  }
  return rule;
}

NodeRule rule_for_partitions(const Words& partitions) {
  NodeRule rule{.source = fmt::format("--partition={}", fmt::join(partitions, ","))};
  for (const std::string& name : partitions) {
    rule.alternatives.emplace_back().push_back({partition_label(name), Comparison::exists});
  }
  return rule;
}

NodeRule rule_of(std::string source, LabelTest test) {
  NodeRule rule{.source = std::move(source)};
  rule.alternatives.emplace_back().push_back(std::move(test));
  return rule;
}

NodeChoice choice_of(const Wants& wants, const Words& partitions) {
  NodeChoice choice{.rules = {rule_for_partitions(partitions)}};
  for (const Gres* gres : {&wants.per_job, &wants.per_node, &wants.per_socket, &wants.per_task}) {
    for (const GpusOfType& gpus : gres->gpus) {
      if (gpus.type.empty()) continue;
      choice.rules.push_back(rule_of("--gres=gpu:" + gpus.type, {gpu_type_label(gpus.type), Comparison::exists}));
    }
  }
  if (!wants.constraint.empty()) choice.rules.push_back(rule_for_constraint(wants.constraint));
  if (const std::int64_t scratch = wants.scratch >> 20; scratch > 0) {
    choice.rules.push_back(rule_of(fmt::format("--tmp={}", scratch),
                                   {std::string{scratch_label}, Comparison::greater, {std::to_string(scratch - 1)}}));
  }
  const std::string& exclusions = wants.details.excluded_nodes;
  if (Words excluded = expand_nodes(exclusions); !excluded.empty()) {
    choice.rules.push_back(rule_of("--exclude=" + exclusions, {"", Comparison::not_in, std::move(excluded)}));
  }
  return choice;
}

}  // namespace allot::slurm
