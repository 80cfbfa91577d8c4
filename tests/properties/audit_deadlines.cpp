#include <algorithm>

#include "properties/audit.hpp"
#include "properties/habits.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

/// A case of the rule of guarantees that leaves no doubt: the job fits in its team's own guarantee, no rival has an
/// earmark, and there would be room without the best-effort runs and those of teams that are borrowing all that they
/// hold.
bool is_entitled(const Books& books, const Job& job) {
  const std::string pool{default_pool};
  const JobRequest& request = job.request;
  const Time now = books.now();
  const Party team{request.team, pool};
  if (books.spent_budget(request.team, now) != nullptr) return false;
  if (job.gpus() == Gpus{} || books.in_use(team, stays_charged) + job.gpus() > books.guarantee(team, now)) return false;

  const auto is_plain = [](const Job& one) {
    return one.request.tier != best_effort_tier && one.terms.preemptible && habit_of(one.request) == Habit::when_told &&
           !one.request.array && one.request.after.empty();
  };
  const auto is_rival = [&](const Job* other) {
    const std::optional<Time> until = earmarked_until(books, other->id);
    return other != &job && until &&
           (other->request.team == request.team || *until <= now + books.policy().contract.reclaim_after + 1s);
  };
  const auto at_limit = [&](const Party& party) {
    return books.in_use(party, stays) + job.gpus() > std::min(books.limit(party, now), books.limit(party, now + 2min));
  };
  // What a protected run has borrowed of its guarantee, it cannot make up for with another team's.
  const auto is_protectable = [&](const auto& item) { return can_become_protected(books, item.second.job); };
  const auto keeps_gpus = [&](const Team* other) { return other->lend.gpus.has_value(); };
  if (std::ranges::any_of(books.policy().all_teams(), keeps_gpus) ||
      (books.has_terms_of_lending() && std::ranges::any_of(books.tenants(), is_protectable))) {
    return false;
  }
  if (!is_plain(job) || std::ranges::any_of(books.bound_by(request, pool), at_limit) ||
      std::ranges::any_of(books.waiting(), is_rival)) {
    return false;
  }
  const auto must_stay = [&](const Tenant& other) {
    const auto protects = [&](const Party& party) {
      return !is_under(request.team, party.team) && books.guarantee(party, now) > Gpus{};
    };
    const auto is_reserved = [&](const Part& part) { return books.is_reserved_for(part.node, other.run.team, now); };
    const bool is_safe = other.run.team == request.team ||
                         std::ranges::any_of(books.path(other.job.request, pool), protects) ||
                         std::ranges::any_of(other.run.parts, is_reserved);
    return other.stays() &&
           (!other.job.terms.preemptible || can_become_protected(books, other.job) || (other.charged() && is_safe));
  };
  const auto free = [&](const Node& node) {
    return books.is_open(node, request.team, true, now + 9h) ? books.free(node, must_stay) : Resources{Gpus{-1}};
  };
  return fewest_racks(books.world().cluster, request, pool, free).has_value();
}

}  // namespace

void Deadlines::audit(const Books& books, Findings& findings) {
  audit_guarantees(books, findings);
  audit_claims(books, findings);
  audit_moves(books, findings);
  audit_bounds(books, findings);
}

void Deadlines::audit_guarantees(const Books& books, Findings& findings) {
  const Contract& contract = books.policy().contract;
  // A run that had a claim when the job came may start after it, and is then `reclaim_after` old a grace later.
  const Duration longest = std::max<Duration>(contract.reclaim_after, 1s) + contract.grace + 1s;
  for (const auto& [job, since] : entitled_since_) {
    findings.expect(books.now() <= since + longest,
                    "guarantees: a job within guarantee has its claim within reclaim_after", job, books);
  }
  std::map<JobId, Time> entitled;
  for (const Job* job : books.waiting()) {
    if (books.tenant_of(job->id) != nullptr || !is_entitled(books, *job)) continue;
    entitled[job->id] = entitled_since_.contains(job->id) ? entitled_since_[job->id] : books.now();
  }
  entitled_since_ = std::move(entitled);
}

void Deadlines::audit_claims(const Books& books, Findings& findings) {
  std::erase_if(stopped_for_, [&](const auto& item) {
    const auto& [job, victims] = item;
    const auto is_exiting = [&](RunId victim) { return books.tenants().contains(victim); };
    const bool started = std::ranges::count(books.decisions().starts, job, &Run::job) > 0;
    if (!started && std::ranges::any_of(victims, is_exiting)) return false;
    // Runs with a shorter grace could leave before those that the claim also counts on, but all have the same here.
    findings.expect(started || outage_began(books, books.runs().at(victims[0]).stop.value(), books.now()),
                    "no useless preemption: a job starts as soon as its victims have exited", job, books);
    return true;
  });
  for (const Run& run : books.decisions().stops) {
    if (run.gave_way) stopped_for_[run.gave_way->to].push_back(run.id);
  }
}

void Deadlines::audit_moves(const Books& books, Findings& findings) {
  std::erase_if(moving_, [&](RunId id) {
    const Run& run = books.runs().at(id);
    if (!run.end) return false;
    findings.expect(std::ranges::count(books.decisions().starts, run.job, &Run::job) > 0 ||
                        outage_began(books, *run.stop, books.now()),
                    "guarantees: a run that is moved starts again at once", run.job, books);
    return true;
  });
  for (const Run& run : books.decisions().stops) {
    if (run.gave_way && run.gave_way->rule == PreemptionRule::move) moving_.push_back(run.id);
  }
}

void Deadlines::audit_bounds(const Books& books, Findings& findings) {
  std::erase_if(bounds_, [&](const auto& item) {
    const auto& [job, bound] = item;
    if (books.now() <= bound.until && std::ranges::count(books.decisions().starts, job, &Run::job) == 0) return false;
    const auto came_later = [&, from = bound.from](const TraceJob& other) {
      return from < other.submit && other.submit <= books.now();
    };
    findings.expect(books.now() <= bound.until || outage_began(books, bound.from, books.now()) ||
                        std::ranges::any_of(books.world().trace, came_later),
                    "why: it starts by the time given", job, books);
    return true;
  });
  for (const Job* job : books.waiting()) {
    if (const std::optional<Time> bound = books.engine().starts_by(job->id))
      bounds_.try_emplace(job->id, Span{books.now(), *bound});
  }
}

}  // namespace allot::properties
