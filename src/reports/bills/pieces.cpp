#include "reports/bills/pieces.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include "reports/bills/unused.hpp"

namespace allot::billing {
namespace {

/// Each node as it was when last seen, since a run may outlast its node's place in the cluster.
class KnownNodes {
 public:
  explicit KnownNodes(const Eras<Cluster>& clusters) {
    for (const auto& [from, cluster] : clusters.all) {
      for (const Node& node : cluster.nodes) by_name_[node.name].all.push_back({from, &node});
    }
  }

  [[nodiscard]] Goods goods_of(const Run& run, const Part& part, Time time) const {
    const auto known = by_name_.find(part.node);
    if (known == by_name_.end()) return {run.pool, "", run.tier};
    const Node& node = *known->second.at(time);
    return {node.pool, node.model, run.tier};
  }

 private:
  std::map<std::string_view, Eras<const Node*>> by_name_;
};

void note_own_reservation(Piece& piece, const Part& part) {
  const auto found = piece.stretch->reservations.find(part.node);
  if (found == piece.stretch->reservations.end() || !is_under(piece.team, found->second->team)) return;
  piece.reservation = found->second;
  if (piece.kind == LineKind::charged) piece.kind = LineKind::reserved;
}

void cut_run(const Run& run, LineKind kind, const Span& whole, const KnownNodes& nodes,
             std::span<const Stretch> stretches, std::vector<Piece>& pieces) {
  if (whole.until <= whole.from) return;
  auto stretch = std::ranges::upper_bound(stretches, whole.from, {}, [](const Stretch& one) { return one.span.until; });
  for (; stretch != stretches.end() && stretch->span.from < whole.until; ++stretch) {
    const Span span = common(whole, stretch->span);
    for (const Part& part : run.parts) {
      if (part.resources.gpus == Gpus{}) continue;
      pieces.push_back(
          {&*stretch, span, part.resources.gpus, kind, run.team, nodes.goods_of(run, part, span.from), &run});
      note_own_reservation(pieces.back(), part);
    }
  }
}

}  // namespace

std::vector<Piece> pieces_of(const History& history, std::span<const Stretch> stretches) {
  const KnownNodes nodes{history.clusters};
  std::vector<Piece> pieces;
  for (const HistoryRun& recorded : history.runs) {
    const Run& run = recorded.run;
    const Time end = run.end.value_or(history.known_until);
    const Time demoted = std::min(run.charged_until(end), end);
    // Only a spent budget makes a run best-effort whose job did not ask for that.
    const bool by_choice = history.job(run.job).request.tier == best_effort_tier;
    cut_run(run, LineKind::charged, {run.start, demoted}, nodes, stretches, pieces);
    cut_run(run, by_choice ? LineKind::best_effort : LineKind::over_budget, {demoted, end}, nodes, stretches, pieces);
  }
  // Each counts the pieces of those before it.
  for (const auto rest : {unused_reservations, unused_guarantees, unpaid_capacity}) {
    std::ranges::copy(rest(stretches, pieces), std::back_inserter(pieces));
  }
  return pieces;
}

}  // namespace allot::billing
