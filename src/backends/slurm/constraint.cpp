#include "backends/slurm/constraint.hpp"

#include <fmt/core.h>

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

}  // namespace allot::slurm
