#include "planner/relaxation.hpp"

#include <numeric>

namespace allot::planner {
namespace {

/// The best that all can do at given prices. With the worth of all room at those prices, it is a Lagrangian bound.
class Market {
 public:
  Market(const Grid& grid, const Needs& needs)
      : grid_{grid},
        problem_{grid.problem()},
        needs_{needs},
        price_before_(problem_.steps + 1),
        excess_(problem_.steps),
        starts_(problem_.jobs.size()),
        holds_(problem_.steps),
        earnings_(problem_.jobs.size()) {
    for (const int job : grid.movable()) list_earnings(job);
  }

  double clear(const std::vector<double>& prices) {
    std::partial_sum(prices.begin(), prices.end(), price_before_.begin() + 1);
    double bound = grid_.earned();
    for (int step = 0; step < problem_.steps; ++step) {
      bound += prices[step] * grid_.room(step);
      excess_[step] = -grid_.room(step);
    }
    for (const int job : grid_.movable()) bound += choose_start(job);
    for (int service = 0; service < std::ssize(problem_.services); ++service) bound -= choose_counts(service, prices);
    work_ += 6 * problem_.steps;
    return bound;
  }

  /// For each step, the GPUs that were asked for beyond its room.
  [[nodiscard]] const std::vector<int>& excess() const { return excess_; }
  [[nodiscard]] const std::vector<int>& starts() const { return starts_; }
  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  void list_earnings(int job) {
    const Job& what = problem_.jobs[job];
    const int last = problem_.last_start(what);
    earnings_[job].resize(last - what.release + 1);
    for (int start = problem_.steps - 1, full = problem_.steps; start >= what.release; --start) {
      if (grid_.room(start) < what.gpus) full = start;
      if (start > last || problem_.end_of(what, start) > full) continue;
      earnings_[job][start - what.release] = grid_.earnings(job, start);
    }
  }

  /// Returns its profit.
  double choose_start(int job) {
    const Job& what = problem_.jobs[job];
    double most = 0;
    int best = problem_.steps;
    const int last = problem_.last_start(what);
    for (int start = what.release; start <= last; ++start) {
      const double rent = what.gpus * (price_before_[problem_.end_of(what, start)] - price_before_[start]);
      const double profit = earnings_[job][start - what.release] - rent;
      if (profit > most) {
        most = profit;
        best = start;
      }
    }
    for (int step = best; step < problem_.end_of(what, best); ++step) excess_[step] += what.gpus;
    starts_[job] = best;
    work_ += 4 + last - what.release;
    return most;
  }

  /// Returns its least rent and loss. What it pays up to a step is convex in the count that it then holds, so a few
  /// pieces of a line describe that: each is some GPUs, and what one more of them adds.
  double choose_counts(int service, const std::vector<double>& prices) {
    const Service& what = problem_.services[service];
    const int swap = std::min(what.max_swap, problem_.gpus());
    pieces_.assign(1, {needs_.wanted(service, 0), 0.0});
    double at_none = 0;
    for (int step = 0; step < problem_.steps; ++step) {
      const double loss = needs_.price(service, step);
      at_none += loss * what.demand[step];
      split_at(what.demand[step]);
      int below = 0;
      holds_[step] = 0;
      for (Piece& piece : pieces_) {
        piece.slope += prices[step] - (below < what.demand[step] ? loss : 0);
        below += piece.gpus;
        if (piece.slope >= 0) continue;
        at_none += piece.slope * piece.gpus;
        holds_[step] = below;
      }
      // Any count up to the best one and a swap more can follow the best one.
      std::erase_if(pieces_, [](const Piece& piece) { return piece.slope < 0; });
      pieces_.insert(pieces_.begin(), {holds_[step] + swap, 0.0});
      if (step + 1 < problem_.steps) pieces_.resize(split_at(needs_.wanted(service, step + 1)));
      work_ += 8 + std::ssize(pieces_);
    }
    for (int step = problem_.steps - 1, later = 0; step >= 0; --step) {
      later = std::max(holds_[step], later - swap);
      excess_[step] += later;
    }
    return at_none;
  }

  /// Makes a piece end at `count`, and returns how many lie below it.
  std::size_t split_at(int count) {
    std::size_t index = 0;
    for (; index < pieces_.size() && count >= pieces_[index].gpus; ++index) count -= pieces_[index].gpus;
    if (index == pieces_.size() || count == 0) return index;
    pieces_[index].gpus -= count;
    pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(index), {count, pieces_[index].slope});
    return index + 1;
  }

  struct Piece {
    int gpus = 0;
    double slope = 0;
  };

  const Grid& grid_;
  const Problem& problem_;
  const Needs& needs_;
  std::vector<double> price_before_;
  std::vector<int> excess_;
  std::vector<int> starts_;
  std::vector<int> holds_;
  std::vector<std::vector<double>> earnings_;  ///< By job, then start from its release. 0 where it has no room.
  std::vector<Piece> pieces_;
  std::int64_t work_ = 0;
};

}  // namespace

// Barahona and Anbil's volume algorithm: from the best prices so far, a step along the mean excess.
Relaxation relax(const Grid& grid, const Needs& needs, double known, std::int64_t work) {
  constexpr int max_rounds = 1000;
  constexpr double novelty = 0.1;  // The weight of the latest choices in the means.
  const std::vector<double> weights = grid.problem().weights();
  Market market{grid, needs};
  std::vector<double> best(weights.size());
  std::vector<double> prices = best;
  Relaxation result{.bound = market.clear(best), .starts = {market.starts().begin(), market.starts().end()}};
  std::vector<double> excess(market.excess().begin(), market.excess().end());
  double stride = 0.5;
  for (int round = 1; round < max_rounds && market.work() < work && result.bound > known; ++round) {
    double length = 0;
    for (std::size_t step = 0; step < best.size(); ++step) {
      if (best[step] > 0 || excess[step] > 0) length += excess[step] * excess[step] * weights[step];
    }
    if (length < 1e-9) break;
    for (std::size_t step = 0; step < best.size(); ++step) {
      prices[step] =
          std::max(0.0, best[step] + stride * (result.bound - known) / length * excess[step] * weights[step]);
    }
    const double bound = market.clear(prices);
    const double share = std::max(novelty, 1.0 / (round + 1));
    for (std::size_t step = 0; step < best.size(); ++step) {
      excess[step] += share * (market.excess()[step] - excess[step]);
    }
    for (const int job : grid.movable()) result.starts[job] += share * (market.starts()[job] - result.starts[job]);
    if (bound < result.bound) {
      result.bound = bound;
      best = prices;
      stride = std::min(2.0, stride * 1.3);
    } else {
      stride = std::max(1e-4, stride * 0.9);
    }
  }
  result.work = market.work();
  return result;
}

double upper_bound(const Problem& problem, double known) {
  const Grid grid{problem};
  const std::int64_t round = problem.steps * (6 + std::ssize(problem.jobs) + 10 * std::ssize(problem.services));
  const std::int64_t work = std::min<std::int64_t>(150 * round, 500'000'000);
  return std::max(known, relax(grid, Needs{grid}, known, work).bound);
}

}  // namespace allot::planner
