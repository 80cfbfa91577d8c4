// Audits the rules of no lost work and of lending.

#include <algorithm>

#include "properties/audit.hpp"
#include "properties/habits.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

void audit_stop(const Books& books, const Tenant& victim, Findings& findings) {
  const Run& run = victim.run;
  const auto expect = [&](bool holds, std::string_view promise) { findings.expect(holds, promise, run.job, books); };
  if (run.outcome == Outcome::time_limit || run.outcome == Outcome::idle) return;

  const Habit habit = habit_of(victim.job.request);
  // A job that saves more often than `max_loss` has done no work yet while it restarts.
  const Duration restart = habit == Habit::by_itself ? books.world().options.restart_cost : 0s;
  if (habit != Habit::when_told) {
    expect(unsaved_at(books, run, books.now()) - restart <= max_loss_of(books, victim.job.request),
           "no lost work: no stop destroys more than max_loss");
  }
  if (habit == Habit::by_itself && (run.outcome == Outcome::limit || run.outcome == Outcome::budget)) {
    expect(saves_now(books, run), "no lost work: a stop that nothing hurries waits for the next save");
  }
  if (safe_until(books, run) == run.start) return;
  const bool is_for_an_owner = run.gave_way && (run.gave_way->rule == PreemptionRule::guarantee || !victim.charged());
  expect(books.now() >= safe_until(books, run) || is_for_an_owner,
         "no lost work: after a loss, the next run gets twice as old");
}

void audit_start_without_saves(const Books& books, const Tenant& tenant, Findings& findings) {
  const Run& run = tenant.run;
  const Job& job = tenant.job;
  const auto expect = [&](bool holds, std::string_view promise) { findings.expect(holds, promise, run.job, books); };
  const Time ends = books.now() + (job.terms.time_limit ? *job.terms.time_limit - books.time_used(job.id)
                                                        : books.policy().contract.look_ahead);
  for (const Part& part : run.parts) {
    expect(books.is_open(*books.world().cluster.find(part.node), run.team, tenant.charged(), ends - 1ms),
           "no lost work: a job that cannot save meets no maintenance or reservation");
  }
  for (const Party& party : books.bound_by(job.request, run.pool)) {
    for (Time time = books.now(); time < ends && run.gpus() > Gpus{}; time = books.policy().next_change(time)) {
      const Gpus in_use = books.in_use(party, [&](const Tenant& other) {
        const bool is_gone = other.job.terms.time_limit &&
                             books.now() + *other.job.terms.time_limit - books.time_used(other.job.id) <= time;
        return other.stays() && habit_of(other.job.request) == Habit::cannot && !is_gone;
      });
      expect(in_use <= books.limit(party, time), "no lost work: jobs that cannot save fit under the limits to come");
    }
  }
  expect(!run.express || !can_become_protected(books, job), "no lost work: no express run can become protected");
  expect(tenant.charged() || job.request.tier == best_effort_tier,
         "no lost work: no budget makes a job that cannot save best-effort");
  if (!run.debts.backfills.empty()) {
    expect(job.terms.time_limit || !can_become_protected(books, job),
           "no lost work: a job that cannot save backfills by its time limit");
  }
}

/// Of a new run or claim, which is not in its team's reservation.
void audit_loan(const Books& books, const Tenant& tenant, const Team& lender, Findings& findings) {
  const Party owner{lender.path, tenant.run.pool};
  const Gpus size = books.world().cluster.gpus_in(owner.pool);
  const Gpus guarantee = books.guarantee(owner, books.now()) - books.reserved(owner, books.now());
  const auto of_others = [&](const Filter& counts) {
    Gpus total;
    for (const auto& [id, other] : books.tenants()) {
      const auto is_reserved = [&](const Part& part) {
        return books.is_reserved_for(part.node, other.run.team, other.run.debts.since);
      };
      const bool borrows =
          other.run.pool == owner.pool && !owner.has(other.run) && std::ranges::none_of(other.run.parts, is_reserved);
      if (borrows && other.stays() && counts(other)) total += other.job.gpus();
    }
    return total;
  };
  const auto is_protectable = [&](const Tenant& other) { return can_become_protected(books, other.job); };
  if (books.policy().lends_only_to_stoppable(lender) && is_protectable(tenant) && guarantee > Gpus{}) {
    findings.expect(of_others(is_protectable) + guarantee <= size,
                    "lending: a firm guarantee is lent only to runs that can stop", tenant.job.id, books);
  }
  // A guarantee that has risen is not taken back until its team asks, and a team may always use what it keeps itself.
  const auto keeps_some = [](const Team* team) { return team->lend.gpus.has_value(); };
  if (lender.lend.gpus && !tenant.claimed &&
      std::ranges::none_of(books.policy().lineage(tenant.run.team), keeps_some) && books.decisions().stops.empty()) {
    findings.expect(of_others(stays) + guarantee - *lender.lend.gpus <= size,
                    "lending: others use no more of a guarantee than lend.gpus", tenant.job.id, books);
  }
}

}  // namespace

void audit_losses(const Books& books, Findings& findings) {
  for (const Run& run : books.decisions().stops) audit_stop(books, books.tenants().at(run.id), findings);
  for (const RunId id : books.granted()) {
    const Tenant& tenant = books.tenants().at(id);
    if (habit_of(tenant.job.request) == Habit::cannot) audit_start_without_saves(books, tenant, findings);
    const auto is_reserved = [&](const Part& part) {
      return books.is_reserved_for(part.node, tenant.run.team, books.now());
    };
    if (tenant.job.gpus() == Gpus{} || std::ranges::any_of(tenant.run.parts, is_reserved)) continue;
    for (const Team* lender : books.policy().all_teams()) {
      if (!is_under(tenant.run.team, lender->path)) audit_loan(books, tenant, *lender, findings);
    }
  }
}

}  // namespace allot::properties
