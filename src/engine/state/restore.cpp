// Rebuilds the state from what was stored. Past runs go through the same books as live ones, so the accounts
// always equal the runs, and a new policy sees the history in its own terms. An adopted run comes in the same way.

#include <algorithm>
#include <utility>

#include "engine/state/state.hpp"
#include "model/errors.hpp"

namespace allot::engine {
namespace {

/// That of the known node on which a run has the most GPUs.
std::optional<PoolIndex> pool_of_nodes(const Layout& layout, const Run& run) {
  const Placement placement = placement_of(layout, run.parts);
  const auto largest = std::ranges::max_element(placement, {}, [](const Slice& slice) { return slice.resources.gpus; });
  return largest == placement.end() ? std::nullopt : std::optional{layout[largest->node].pool};
}

/// Where a run counts. Nothing if its pool has gone with all its nodes.
std::optional<PoolIndex> pool_of(const Layout& layout, const Run& run) {
  const std::optional<PoolIndex> named = layout.find_pool(run.pool);
  if (!named) return pool_of_nodes(layout, run);
  const std::optional<PoolIndex> annex = layout[*named].annex;
  return annex && run.gpus() == Gpus{} && pool_of_nodes(layout, run) == annex ? annex : named;
}

/// One part for each node.
std::vector<Part> merged(std::vector<Part> parts) {
  std::vector<Part> distinct;
  for (Part& part : parts) {
    const auto same = std::ranges::find(distinct, part.node, &Part::node);
    if (same == distinct.end()) {
      distinct.push_back(std::move(part));
      continue;
    }
    same->resources += part.resources;
    same->members.resize(std::max(same->members.size(), part.members.size()));
    for (std::size_t group = 0; group < part.members.size(); ++group) same->members[group] += part.members[group];
  }
  return distinct;
}

/// A team that is gone, or has been divided, leaves its history to what remains of its path.
std::optional<TeamIndex> heir_of(const Layout& layout, std::string_view path) {
  while (!layout.find_team(path) && path.find('/') != std::string_view::npos) path = path.substr(0, path.rfind('/'));
  return layout.find_team(path);
}

}  // namespace

void State::replay_accounts(const std::vector<Run>& runs, Time now) {
  struct Event {
    Time time;
    Side side;
    const Run* run;
  };
  std::vector<Event> events;
  for (const Run& run : runs) {
    privileges_.note_start(run);
    events.push_back({run.start, Side::in, &run});
    events.push_back({std::max(run.start, run.charged_until(now)), Side::out, &run});
    if (const auto team = layout_->find_team(run.team); team && run.end && run.outcome == Outcome::finished) {
      durations_[*team].add(*run.end - run.start);
    }
  }
  std::ranges::stable_sort(events, {}, &Event::time);
  for (const auto& [time, side, run] : events) {
    const std::optional<TeamIndex> team = heir_of(*layout_, run->team);
    const std::optional<PoolIndex> pool = pool_of(*layout_, *run);
    if (!team || !pool) continue;
    ledger_.advance(time);
    budgets_.advance(time);
    const bool is_leaf = (*layout_)[*team].team->teams.empty();
    const AccountIndex owner =
        is_leaf ? ledger_.open(*pool, ledger_.user(*team, run->user)) : ledger_.of_team(*pool, *team);
    const Placement placement = placement_of(*layout_, run->parts);
    const Gpus weight = std::max(run->gpus(), weight_of(*layout_, *pool, placement));
    ledger_.bill(owner, sign(side) * run->gpus(), sign(side) * weight);
    if (time == run->end && !run->stop) ledger_.note_finish(owner);
    budgets_.bill(*team, placement, side);
  }
  advance(now);
  privileges_.advance(now_);
}

void State::restore(const Saved& saved) {
  for (const Job& job : saved.jobs) add(job);
  for (const Run& run : saved.runs) {
    last_run_ = std::max(last_run_, run.id);
    Entry* entry = jobs_.find(run.job);
    if (entry == nullptr) continue;
    if (!run.end) {
      enter(revive(run, run.stop ? Phase::stopping : Phase::running));
      continue;
    }
    change(*entry, [&](Entry& changed) { changed.note_end(run); });
  }
  for (const Claim& claim : saved.claims) {
    last_run_ = std::max(last_run_, claim.run.id);
    const Entry* entry = find(claim.run.job);
    if (entry == nullptr || !entry->is_queued()) continue;
    if (placement_of(*layout_, claim.run.parts).size() != claim.run.parts.size()) continue;
    LiveRun live = revive(claim.run, Phase::claimed);
    live.victims = claim.victims;
    live.due = claim.due;
    enter(std::move(live));
  }
  for (const Earmark& earmark : saved.earmarks) restore(earmark);
}

void State::restore(const Earmark& earmark) {
  const Entry* entry = find(earmark.job);
  if (entry == nullptr || !(entry->is_queued() || earmark.for_a_move)) return;
  LiveEarmark live = live_form(*layout_, earmark);
  for (const Choices::InPool& there : catalogue_[entry->choices].pools) {
    const auto is_there = [&](NodeIndex node) { return (*layout_)[node].pool == there.pool; };
    if ((*layout_)[there.pool].size.name != earmark.pool ||
        !(live.nodes.empty() || std::ranges::any_of(live.nodes, is_there)))
      continue;
    live.owner = ledger_.open(there.pool, entry->user);
    live.gpus = entry->job->gpus();
    put(there.pool, std::move(live));
    return;
  }
}

const LiveRun& State::adopt(JobId job, std::vector<Part> parts) {
  const Entry& entry = jobs_.at(job);
  ensure(!entry.run || runs_[*entry.run].phase == Phase::claimed, "a job has one run at a time");
  if (entry.run) drop_claim(runs_[*entry.run].id());

  const JobRequest& request = entry.job->request;
  const Terms& terms = entry.job->terms;
  Run record{.job = job,
             .attempt = entry.runs + 1,
             .team = request.team,
             .user = request.user,
             .parts = merged(std::move(parts)),
             .debts = {.since = now_},
             .start = now_};
  for (Part& part : record.parts) {
    const std::optional<NodeIndex> node = layout_->find_node(part.node);
    if (node && !part.gpu && part.resources.gpus.is_fraction())
      part.gpu = occupancy_.free_now()[*node].gpu_for(part.resources.gpus);
  }
  if (const std::optional<PoolIndex> pool = pool_of_nodes(*layout_, record)) record.pool = (*layout_)[*pool].size.name;
  const Tier tier = privileges_.tier_for(entry.team, entry.tier, record.gpus());
  record.tier = layout_->name_of(tier);
  if (tier == Tier::best_effort) {
    record.best_effort_since = now_;
  } else {
    record.min_runtime = terms.min_runtime;
  }
  return begin(revive(record, Phase::running));
}

LiveRun State::revive(const Run& record, Phase phase) {
  const Entry& entry = jobs_.at(record.job);
  const std::optional<PoolIndex> pool = pool_of(*layout_, record);
  const bool has_own_rhythm = record.last_save && !entry.job->request.checkpoint_every;
  return {.record = record,
          .phase = phase,
          .job = entry.job,
          .team = entry.team,
          .owner = ledger_.open(pool.value_or(PoolIndex{}), ledger_.user(entry.team, record.user)),
          .placement = placement_of(*layout_, record.parts),
          .gpus = pool ? record.gpus() : Gpus{},
          .tier = record.best_effort_since ? Tier::best_effort : layout_->find_tier(record.tier).value_or(Tier::normal),
          .time_left = entry.time_left(),
          .safe_age = entry.safe_age,
          .save_interval = has_own_rhythm ? record.last_save->interval : entry.save_interval};
}

}  // namespace allot::engine
