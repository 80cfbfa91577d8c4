#include "reports/period/lending.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "model/openings.hpp"
#include "reports/period/stretches.hpp"

namespace allot {
namespace {

using Lendings = std::map<std::pair<std::string, std::string>, Lending>;

/// The team tree of one pool, followed through time.
class PoolBooks {
 public:
  PoolBooks(std::string pool, const std::vector<std::string>& teams) : pool_{std::move(pool)} {
    for (const std::string& team : teams) {
      const std::size_t slash = team.rfind('/');
      Account& account = accounts_[team];
      account.parent = slash == std::string::npos ? &root_ : &accounts_[team.substr(0, slash)];
      account.parent->children.push_back(&account);
    }
  }
  PoolBooks(const PoolBooks&) = delete;
  PoolBooks& operator=(const PoolBooks&) = delete;
  ~PoolBooks() = default;

  void add(const Run& run) {
    Account* team = &accounts_.at(run.team);
    add(charged_during(run), team, run.gpus());
    add({charged_during(run).until, held_during(run).until}, &root_, run.gpus());
  }

  /// Once all runs are added.
  void follow(const std::vector<SteadyStretch>& stretches) {
    std::ranges::stable_sort(changes_, {}, &Change::time);
    auto next = changes_.begin();
    for (const SteadyStretch& stretch : stretches) {
      take_guarantees_from(stretch);
      for (Time time = stretch.span.from; time < stretch.span.until;) {
        for (; next != changes_.end() && next->time <= time; ++next) {
          for (Account* level = next->team; level != nullptr; level = level->parent) level->held += next->gpus;
        }
        const Time until = next == changes_.end() ? stretch.span.until : std::min(next->time, stretch.span.until);
        pass(root_, 0, until - time);
        time = until;
      }
    }
  }

  void close(Lendings& lendings) const {
    for (const auto& [team, account] : accounts_) {
      Lending& lending = lendings[{team, pool_}] = account.sums;
      lending.lent = GpuTime{std::llround(account.lent)};
      lending.borrowed_inside = most_borrowed(account) - account.sums.borrowed;
    }
  }

 private:
  /// The root's guarantee is the whole pool, and it also holds the best-effort runs.
  struct Account {
    Account* parent = nullptr;
    std::vector<Account*> children;
    Gpus guarantee;
    Gpus held;
    Lending sums;
    double lent = 0;  ///< In GPU-milliseconds.

    [[nodiscard]] Gpus used() const { return std::min(held, guarantee); }
    [[nodiscard]] double spare() const { return (guarantee - used()).amount(); }
  };
  struct Change {
    Time time;
    Account* team = nullptr;
    Gpus gpus;
  };

  /// By the account, or by the teams below it together if that is more.
  static GpuTime most_borrowed(const Account& account) {
    GpuTime below{};
    for (const Account* child : account.children) below += most_borrowed(*child);
    return std::max(below, account.sums.borrowed);
  }

  void add(const Span& span, Account* team, Gpus gpus) {
    changes_.push_back({span.from, team, gpus});
    changes_.push_back({span.until, team, Gpus{} - gpus});
  }

  void take_guarantees_from(const SteadyStretch& stretch) {
    root_.guarantee = stretch.cluster->gpus_in(pool_);
    for (auto& [team, account] : accounts_) account.guarantee = {};
    if (root_.guarantee == Gpus{}) return;
    for (const Team* team : stretch.policy->all_teams()) {
      accounts_.at(team->path).guarantee =
          stretch.policy->guarantee(*team, {pool_, root_.guarantee}, stretch.span.from);
    }
  }

  /// `lent` is how many of the account's spare GPUs are held from outside it.
  static void pass(Account& account, double lent, Duration time) {
    account.sums.guaranteed += account.guarantee * time;
    account.sums.guarantee_used += account.used() * time;
    account.sums.borrowed += (account.held - account.used()) * time;
    account.lent += lent * static_cast<double>(time.count());

    double spare = 0;
    Gpus beyond_guarantees = account.held;
    for (const Account* child : account.children) {
      spare += child->spare();
      beyond_guarantees -= child->used();
    }
    const double idle = account.spare() - lent;
    // A pool may have shrunk below its guarantees, and what is not there is not lent.
    const double taken = std::clamp(spare - idle, 0.0, lent + beyond_guarantees.amount());
    for (Account* child : account.children)
      pass(*child, spare > 0 ? std::min(taken / spare, 1.0) * child->spare() : 0, time);
  }

  std::string pool_;
  Account root_;
  std::map<std::string, Account> accounts_;
  std::vector<Change> changes_;
};

/// Within the stretch, and divided wherever an outage may have changed its nodes.
std::vector<Opening> openings(const Reservation& reservation, const SteadyStretch& stretch,
                              std::span<const Outage> outages) {
  const auto& [span, policy, cluster] = stretch;
  std::vector<Opening> open;
  for (Time time = span.from; time < span.until;) {
    Time until = std::min(reservation.when.next_change(time, policy->zone), span.until);
    if (reservation.when.contains(time, policy->zone)) {
      if (reservation.gpus) until = std::min(until, next_change(outages, time));
      open.push_back({{time, until}, opening_at(time, reservation, *policy, cluster->nodes, outages).value().nodes});
    }
    time = until;
  }
  return open;
}

/// When each node was reserved, and for whom.
using Reserved = std::map<std::string, std::vector<std::pair<Span, std::string>>>;

void count_opening(const Opening& opening, const std::string& owner, const Cluster& cluster, Reserved& reserved,
                   Lendings& lendings) {
  for (const std::string& name : opening.nodes) {
    const Node* node = cluster.find(name);
    if (node == nullptr) continue;
    reserved[name].emplace_back(opening.span, owner);
    for (const std::string& team : team_and_ancestors(owner))
      lendings[{team, node->pool}].reserved += node->capacity.gpus * length_of(opening.span);
  }
}

Reserved count_reserved(const std::vector<SteadyStretch>& stretches, std::span<const Outage> outages,
                        Lendings& lendings) {
  Reserved reserved;
  for (const SteadyStretch& stretch : stretches) {
    for (const Reservation& reservation : stretch.policy->reservations) {
      for (const Opening& opening : openings(reservation, stretch, outages))
        count_opening(opening, reservation.team, *stretch.cluster, reserved, lendings);
    }
  }
  return reserved;
}

void count_use_of_reserved(const Run& run, const Reserved& reserved, Lendings& lendings) {
  for (const Part& part : run.parts) {
    const auto of_node = reserved.find(part.node);
    if (of_node == reserved.end()) continue;
    for (const auto& [opening, owner] : of_node->second) {
      const GpuTime used = part.resources.gpus * length_of(common(opening, held_during(run)));
      if (used == GpuTime{} || !is_under(run.team, owner)) continue;
      for (const std::string& team : team_and_ancestors(owner)) lendings[{team, run.pool}].reserved_used += used;
    }
  }
}

}  // namespace

Lending& Lending::operator+=(const Lending& more) {
  guaranteed += more.guaranteed;
  guarantee_used += more.guarantee_used;
  borrowed += more.borrowed;
  borrowed_inside += more.borrowed_inside;
  lent += more.lent;
  reserved += more.reserved;
  reserved_used += more.reserved_used;
  return *this;
}

Lendings lending_in(const History& history) {
  const std::vector<SteadyStretch> stretches = steady_stretches(history, history.span);
  const std::vector<std::string> teams = teams_in(history);
  std::map<std::string, PoolBooks> pools;
  for (const auto& era : history.clusters.all) {
    for (const std::string& pool : era.value.pools()) pools.try_emplace(pool, pool, teams);
  }
  for (const HistoryRun& recorded : history.runs)
    pools.try_emplace(recorded.run.pool, recorded.run.pool, teams).first->second.add(recorded.run);

  Lendings lendings;
  for (auto& [pool, books] : pools) {
    books.follow(stretches);
    books.close(lendings);
  }
  const Reserved reserved = count_reserved(stretches, history.outages, lendings);
  for (const HistoryRun& recorded : history.runs) count_use_of_reserved(recorded.run, reserved, lendings);
  return lendings;
}

}  // namespace allot
