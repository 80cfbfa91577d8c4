#include "reports/bills/charges.hpp"

#include <algorithm>
#include <compare>
#include <map>
#include <optional>
#include <utility>

#include "model/lost_work.hpp"

namespace allot::billing {
namespace {

/// One monthly cost in one month. It stays the same through a change of policy that leaves its rule alone.
struct Pot {
  const Month* month = nullptr;
  Price cost = 0;
  std::string_view pool;
  std::string_view model;

  static Pot of(const Stretch& stretch, const PriceRule& rule) {
    return {stretch.month, rule.price, rule.pool, rule.model};
  }

  friend auto operator<=>(const Pot&, const Pot&) = default;
};

/// What the pieces of a line have in common.
struct Heading {
  RunId run{};
  const Month* month = nullptr;
  LineKind kind = LineKind::charged;
  std::string_view team;
  std::string_view reservation;
  std::string_view pool;
  std::string_view model;
  Price price = 0;
  std::optional<Pot> pot;

  friend auto operator<=>(const Heading&, const Heading&) = default;
};

Price price_of(const Piece& piece) {
  const Prices& prices = piece.stretch->prices();
  const auto listed = [&](const PriceRules& rules, const Goods& goods, Price otherwise) {
    const PriceRule* rule = piece.stretch->rule(rules, goods);
    return rule == nullptr ? otherwise : rule->price;
  };
  const Goods& goods = piece.goods;
  const Price usual = prices.by_default.value_or(0);
  if (piece.reservation != nullptr) return listed(prices.reserved, goods, 0);
  if (piece.kind == LineKind::best_effort) return listed(prices.best_effort, goods, 0);
  if (piece.kind == LineKind::unused_guarantee) return listed(prices.unused_guarantee, goods, 0);
  if (piece.kind != LineKind::over_budget) return listed(prices.charged, goods, usual);
  return listed(prices.over_budget, goods, listed(prices.charged, {goods.pool, goods.model, normal_tier}, usual));
}

Heading heading_of(const Piece& piece) {
  const Stretch& stretch = *piece.stretch;
  Heading heading{.month = stretch.month,
                  .kind = piece.kind,
                  .team = piece.team,
                  .pool = piece.goods.pool,
                  .model = piece.goods.model,
                  .price = price_of(piece)};
  if (piece.run != nullptr) heading.run = piece.run->id;
  if (piece.reservation != nullptr) heading.reservation = piece.reservation->name;
  const PriceRule* monthly = stretch.rule(stretch.prices().monthly_cost, piece.goods);
  if (monthly != nullptr && piece.kind != LineKind::best_effort) heading.pot = Pot::of(stretch, *monthly);
  return heading;
}

BillLine empty_line(const History& history, const Heading& heading, const Piece& first) {
  BillLine line{.team = std::string{heading.team},
                .kind = heading.kind,
                .reservation = std::string{heading.reservation},
                .pool = std::string{heading.pool},
                .model = std::string{heading.model},
                .span = first.span,
                .price = heading.price};
  if (first.run == nullptr) return line;
  const HistoryJob& job = history.job(first.run->job);
  line.job = job.label;
  line.attempt = first.run->attempt;
  line.name = job.request.name;
  line.user = first.run->user;
  line.project = job.request.project;
  line.tier = first.run->tier;
  return line;
}

/// A pot fills evenly through the month, and is emptied evenly over the GPU time of its nodes.
struct Filling {
  Duration time{};
  GpuTime gpu_time{};

  [[nodiscard]] ExactMoney exact(const Pot& pot) const {
    const Duration month = pot.month->span.until - pot.month->span.from;
    return cost_of(pot.cost, std::chrono::hours{1}) * time.count() / month.count();
  }
};

std::map<Pot, Filling> fill_pots(std::span<const Stretch> stretches, const std::map<Heading, BillLine>& lines) {
  std::map<Pot, Filling> pots;
  for (const Stretch& stretch : stretches) {
    const PriceRules& rules = stretch.prices().monthly_cost;
    for (const PriceRule& rule : rules) {
      if (stretch.rule(rules, rule.goods()) != &rule) continue;
      pots[Pot::of(stretch, rule)].time += stretch.span.until - stretch.span.from;
    }
  }
  for (const auto& [heading, line] : lines) {
    if (heading.pot) pots[*heading.pot].gpu_time += line.gpu_time;
  }
  return pots;
}

Charge share_of(ExactMoney pot, GpuTime whole, BillLine line) {
  if (whole == GpuTime{}) return {std::move(line), pot, true};
  line.price = static_cast<Price>(rounded_quotient(pot, whole.count()));
  // In two parts, since the pot times the line's time could pass even 128 bits.
  const std::int64_t part = line.gpu_time.count();
  return {std::move(line), pot / whole.count() * part + pot % whole.count() * part / whole.count(), true};
}

}  // namespace

std::vector<Charge> charges_for(const History& history, std::span<const Stretch> stretches,
                                std::span<const Piece> pieces) {
  std::map<Heading, BillLine> lines;
  for (const Piece& piece : pieces) {
    const auto [entry, is_new] = lines.try_emplace(heading_of(piece));
    BillLine& line = entry->second;
    if (is_new) line = empty_line(history, entry->first, piece);
    line.span = {std::min(line.span.from, piece.span.from), std::max(line.span.until, piece.span.until)};
    line.gpu_time += piece.gpus * (piece.span.until - piece.span.from);
    if (piece.run != nullptr) line.lost += piece.gpus * length_of(common(piece.span, lost_during(*piece.run)));
  }
  // Runs can hold more than their nodes have, for a while after a GPU is lost.
  for (auto& [heading, line] : lines) line.gpu_time = std::max(line.gpu_time, GpuTime{});

  const std::map<Pot, Filling> pots = fill_pots(stretches, lines);
  std::vector<Charge> charges;
  for (auto& [heading, line] : lines) {
    if (heading.pot) {
      const Filling& filling = pots.at(*heading.pot);
      charges.push_back(share_of(filling.exact(*heading.pot), filling.gpu_time, std::move(line)));
    } else if (const ExactMoney exact = cost_of(line.price, line.gpu_time); line.gpu_time > GpuTime{}) {
      charges.push_back({std::move(line), exact});
    }
  }
  std::ranges::stable_sort(charges, comes_first, &Charge::line);
  return charges;
}

}  // namespace allot::billing
