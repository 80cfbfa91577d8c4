#include "engine/quota/lending.hpp"

#include <algorithm>
#include <ranges>

namespace allot::engine {
namespace {

/// Calendars and demand repeat each week, so a run without a time limit meets all of them in that time.
constexpr Duration longest_outlook = std::chrono::days{7};

std::optional<TeamIndex> parent_of(const TeamInfo& team) {
  return team.lineage.size() > 1 ? std::optional{team.lineage[team.lineage.size() - 2]} : std::nullopt;
}

/// What is in use or free, on nodes that the job may use.
Gpus capacity_for(const State& state, const Candidate& job) {
  const PoolIndex pool = job.pool();
  const auto shuts_it_out = [&](const Closure& closure) {
    return closure.span.from <= state.now() && state.timeline().excludes(closure, job.entry->team, job.charged());
  };
  Gpus capacity = state.occupancy().free_soon(pool).total();
  for (const AccountIndex top : state.ledger().siblings(state.ledger()[state.ledger().of_team(pool, TeamIndex{})])) {
    capacity += state.ledger()[top].committed;
  }
  for (const NodeIndex node : state.timeline().nodes()) {
    if (state.layout()[node].pool != pool || std::ranges::none_of(state.timeline().closures(node), shuts_it_out))
      continue;
    capacity -= std::max(state.occupancy().free_soon()[node].gpus(), Gpus{});
  }
  return capacity;
}

int peak_until(const DemandPeaks& peaks, Time until) {
  const std::int64_t hour = (until - peaks.from) / std::chrono::hours{1};
  return peaks.replicas[std::clamp<std::int64_t>(hour, 0, std::ssize(peaks.replicas) - 1)];
}

}  // namespace

void Loans::Use::book(const Use& other, Side side) {
  committed += sign(side) * other.committed;
  charged += sign(side) * other.charged;
  unstoppable += sign(side) * other.unstoppable;
}

Loans::Loans(const Layout& layout, PoolIndex pool, TeamIndex team, const Use& job)
    : layout_{&layout},
      pool_{pool},
      team_{team},
      job_{job},
      capacity_{layout[pool].size.gpus},
      uses_{layout.teams().size()},
      services_{layout.teams().size()} {}

std::optional<Loans> Loans::for_job(const State& state, const Candidate& job, const Earmarks& earmarks) {
  const Layout& layout = state.layout();
  // Nobody can take back what a job has by its own guarantee, so that too must leave the firm teams theirs.
  const bool heeds_firm_teams = layout.has_firm_teams() && (job.is_unstoppable() || job.guaranteed_levels > 0);
  const bool is_exempt = job.gpus == Gpus{} || job.fits_reservation || job.ignores_lending;
  if (is_exempt || !(heeds_firm_teams || layout.limits_loans())) return std::nullopt;

  Loans loans{layout,
              job.pool(),
              job.entry->team,
              {job.gpus, job.charged() ? job.gpus : Gpus{}, job.is_unstoppable() ? job.gpus : Gpus{}}};
  loans.state_ = &state;
  loans.heeds_firm_teams_ = heeds_firm_teams;
  loans.is_borrower_ = !job.within_guarantee(layout[job.entry->team].lineage.size() - 1);
  loans.capacity_ = capacity_for(state, job);
  Amounts& guarantees = loans.guarantees_.emplace_back();
  Gpus guaranteed;
  for (const TeamInfo& team : layout.teams()) {
    const Account& account = state.ledger()[state.ledger().of_team(job.pool(), team.index)];
    // A reservation keeps its own nodes.
    guarantees.add(account.guarantee - account.reserved);
    if (!parent_of(team)) guaranteed += account.guarantee - account.reserved;
    if (team.team->teams.empty()) loans.uses_[team.index] = {account.committed, account.charged, account.unstoppable};
  }
  // In a pool that has shrunk, no guarantee comes before another.
  if (!loans.is_borrower_) loans.capacity_ = std::max(loans.capacity_, guaranteed);
  for (const LiveEarmark* earmark : earmarks) {
    Gpus more = earmark->gpus;
    for (const RunId victim : earmark->victims) {
      if (const LiveRun* run = state.find(victim)) more -= run->gpus;
    }
    loans.uses_[state.ledger()[earmark->owner].team].committed += std::max(more, Gpus{});
  }
  if (heeds_firm_teams && job.entry->may_become_protected()) {
    const Time until = state.now() + std::min(job.time_left().value_or(unlimited), longest_outlook);
    loans.look_at_calendar(until, state.ledger().next_change());
    loans.note_services(until);
  }
  return loans;
}

Loans Loans::on_empty_pool(const Layout& layout, PoolIndex pool, const Job& job, Time start) {
  const bool is_protectable = may_become_protected(job, job.terms.time_limit);
  const TeamIndex team = layout.find_team(job.request.team).value();
  Loans loans{layout, pool, team, {job.gpus(), job.gpus(), is_protectable ? job.gpus() : Gpus{}}};
  loans.heeds_firm_teams_ = is_protectable;
  const Duration lasts =
      is_protectable ? std::min(job.terms.time_limit.value_or(unlimited), longest_outlook) : Duration{};
  loans.look_at_calendar(start + lasts, start);
  loans.is_borrower_ = job.gpus() > loans.guarantees_.front()[team];
  if (!loans.is_borrower_) loans.capacity_ = no_limit;
  return loans;
}

void Loans::look_at_calendar(Time until, Time first_change) {
  const Policy& policy = layout_->policy();
  for (Time time = first_change; time <= until; time = policy.next_change(time)) {
    Amounts& guarantees = guarantees_.emplace_back();
    for (const TeamInfo& team : layout_->teams())
      guarantees.add(policy.guarantee(*team.team, (*layout_)[pool_].size, time));
  }
}

/// Beyond its team's guarantee a service borrows too, so another team's guarantee comes before its forecast.
void Loans::note_services(Time until) {
  for (const Service& service : layout_->policy().services) {
    const std::optional<TeamIndex> team = layout_->find_team(service.replica.team);
    if (!team || !(*layout_)[*team].lends_only_to_stoppable || (!is_borrower_ && team != team_)) continue;
    const Choices& choices = (*state_)[state_->choices_for(service.replica)];
    if (choices.pools.empty() || choices.pools.front().pool != pool_) continue;
    const DemandPeaks* peaks = state_->peaks(service.name);
    const int replicas = peaks == nullptr ? service.min_replicas : peak_until(*peaks, until);
    services_[*team] += replicas * service.replica.resources.gpus;
  }
}

/// Adds the amounts up the tree, raising each team's to its floor on the way.
template <typename Floor>
Gpus Loans::total(Amounts amounts, const Floor& floor) const {
  Gpus sum;
  for (auto team = layout_->teams().end(); team != layout_->teams().begin();) {
    --team;
    const std::optional<TeamIndex> parent = parent_of(*team);
    (parent ? amounts[*parent] : sum) += std::max(amounts[team->index], floor(*team));
  }
  return sum;
}

Gpus Loans::kept_ready(const Uses& uses, Lending lending) const {
  Amounts committed;
  for (const Use& use : uses) committed.add(use.committed);
  return total(std::move(committed), [&](const TeamInfo& team) {
    if (lending == Lending::waived) return Gpus{};
    return guarantees_.front()[team.index] - team.team->lend.gpus.value_or(no_limit);
  });
}

Gpus Loans::beyond_recall(const Uses& uses, const Amounts& guarantees, Lending lending) const {
  Amounts unstoppable;
  Amounts charged{uses.size()};
  for (const TeamInfo& team : layout_->teams()) {
    unstoppable.add(uses[team.index].unstoppable + (lending == Lending::kept ? services_[team.index] : Gpus{}));
    for (const TeamIndex level : team.lineage) charged[level] += uses[team.index].charged;
  }
  return total(std::move(unstoppable), [&](const TeamInfo& team) {
    const Gpus guarantee = guarantees[team.index];
    return team.lends_only_to_stoppable && lending == Lending::kept ? guarantee
                                                                    : std::min(guarantee, charged[team.index]);
  });
}

Gpus Loans::overdraft(std::span<const RunId> gone) const {
  Uses before = uses_;
  for (const RunId id : gone) {
    const LiveRun& run = (*state_)[id];
    before[run.team].book({run.gpus, run.charged() ? run.gpus : Gpus{}, run.is_unstoppable() ? run.gpus : Gpus{}},
                          Side::out);
  }
  Uses after = before;
  after[team_].book(job_, Side::in);

  Gpus most;
  // A sum may also be too large because the pool is full, and that is for the search of nodes to find.
  const auto note = [&](const auto& sum) {
    const Gpus with_job = sum(after, Lending::kept);
    const Gpus excess = with_job - std::max(capacity_, sum(before, Lending::kept));
    if (excess > most) most = std::max(most, std::min(excess, with_job - sum(after, Lending::waived)));
  };
  if (layout_->limits_loans()) note([&](const Uses& uses, Lending lending) { return kept_ready(uses, lending); });
  for (const Amounts& guarantees : guarantees_ | std::views::take(heeds_firm_teams_ ? guarantees_.size() : 0)) {
    note([&](const Uses& uses, Lending lending) { return beyond_recall(uses, guarantees, lending); });
  }
  return most;
}

/// Nothing for the job's own team and its ancestors.
Gpus Loans::firm_and_unused(const TeamInfo& team) const {
  if (!team.lends_only_to_stoppable || layout_->is_under(team_, team.index)) return {};
  Gpus most = services_[team.index];
  for (const Amounts& guarantees : guarantees_) most = std::max(most, guarantees[team.index]);
  return most - (state_ == nullptr ? Gpus{} : state_->ledger()[state_->ledger().of_team(pool_, team.index)].charged);
}

bool Loans::can_be_cleared(NodeIndex node) const {
  if (!(*layout_)[node].node->data.empty()) return false;
  if (state_ == nullptr) return true;
  const auto gives_way = [&](RunSlot slot) {
    const LiveRun& run = (*state_)[slot];
    const Account& team = state_->ledger()[state_->ledger().of_team(pool_, run.team)];
    return !run.stays() || (!run.is_unstoppable() && (!run.charged() || team.charged > team.guarantee));
  };
  return !state_->timeline().is_closed(node, team_) &&
         std::ranges::all_of(state_->occupancy().runs_on(node), gives_way);
}

std::vector<NodeIndex> Loans::kept_nodes(std::span<const Shape> shapes) const {
  if (!heeds_firm_teams_ || !is_borrower_ || job_.unstoppable == Gpus{}) return {};
  std::vector<NodeIndex> nodes = (*layout_)[pool_].nodes;
  const Gpus size = std::max((*layout_)[pool_].largest_node, Gpus{1});
  const Gpus wanted = total(Amounts{uses_.size()}, [&](const TeamInfo& team) {
    return Gpus{firm_and_unused(team).hundredths() / size.hundredths()};
  });
  if (wanted == Gpus{}) return {};

  // Those that the job will miss least.
  std::erase_if(nodes, [&](NodeIndex node) { return (*layout_)[node].capacity.gpus < size || !can_be_cleared(node); });
  std::ranges::sort(nodes, {}, [&](NodeIndex node) {
    const auto has_it = [&](const Shape& shape) { return shape.allowed->contains(node); };
    const Gpus free = state_ == nullptr ? size : state_->occupancy().free_soon()[node].gpus();
    return std::tuple{std::ranges::any_of(shapes, has_it), free, -static_cast<std::int64_t>(node)};
  });
  nodes.resize(std::min<std::size_t>(nodes.size(), wanted.count()));
  return nodes;
}

reason::NotLent Loans::lender() const {
  Loans by_count = *this;
  by_count.heeds_firm_teams_ = false;
  const bool only_stoppable = heeds_firm_teams_ && by_count.overdraft() == Gpus{};
  const auto has_terms = [&](const TeamInfo& team) {
    return only_stoppable ? team.lends_only_to_stoppable : team.team->lend.gpus.has_value();
  };
  const auto withheld = [&](const TeamInfo& team) {
    if (only_stoppable) return team.index == team_ ? services_[team_] : firm_and_unused(team);
    if (!team.team->lend.gpus || layout_->is_under(team_, team.index)) return Gpus{};
    const Gpus used =
        state_ == nullptr ? Gpus{} : state_->ledger()[state_->ledger().of_team(pool_, team.index)].committed;
    return guarantees_.front()[team.index] - *team.team->lend.gpus - used;
  };
  const auto blame = [&](const TeamInfo& team) {
    return std::tuple{has_terms(team), !layout_->is_under(team_, team.index) || withheld(team) > Gpus{},
                      withheld(team)};
  };
  return {std::ranges::max_element(layout_->teams(), {}, blame)->team->path, only_stoppable};
}

}  // namespace allot::engine
