#include <algorithm>
#include <set>

#include "properties/audit.hpp"
#include "properties/habits.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

class ReasonAudit {
 public:
  ReasonAudit(const Books& books, Findings& findings, const Job& job) : books_{books}, findings_{findings}, job_{job} {}

  void operator()(const reason::OnHold& /*unused*/) { expect(job_.on_hold, "why: on hold"); }
  void operator()(const reason::NotReady& why) { expect(job_.waits_for == why.waits_for, "why: not ready"); }
  void operator()(const reason::NoSuitableNodes& /*unused*/) {
    expect(false, "whole jobs: an admitted job has a shape");
  }

  void operator()(const reason::NoDomain& why) {
    expect(job_.request.within == why.level && why.until > now_ &&
               (why.until < never) == job_.request.within_for.has_value(),
           "why: no domain");
    expect(anything_is_earmarked() || !could_start(), "no idle GPUs: no job waits for a domain while one has room");
  }

  void operator()(const reason::Planned& /*unused*/) { expect(false, "services: no pool here is planned"); }

  void operator()(const reason::Dependencies& why) {
    const auto is_open = [&](JobId earlier) {
      return std::ranges::count(job_.request.after, earlier) > 0 && !books_.result(earlier).ended;
    };
    expect(!why.unfinished.empty() && std::ranges::all_of(why.unfinished, is_open), "why: dependencies");
  }

  void operator()(const reason::ArrayFull& why) {
    const auto in_array = [](const auto& item) { return item.second.job.request.array.has_value(); };
    expect(job_.request.array && std::ranges::count_if(books_.tenants(), in_array) == why.max_running,
           "why: array full");
  }

  void operator()(const reason::BudgetSpent& why) {
    const Team* spent = books_.spent_budget(job_.request.team, now_);
    expect(spent != nullptr && spent->path == why.team && why.until > now_ &&
               (spent->budget->then == WhenSpent::wait || !job_.terms.preemptible ||
                habit_of(job_.request) == Habit::cannot),
           "why: budget spent");
  }

  void operator()(const reason::NeedsGuarantee& why) {
    const auto is_so = [&](const std::string& pool) {
      const Party team{job_.request.team, pool};
      const auto is_fixed = [](const Tenant& other) { return other.stays() && !other.job.terms.preemptible; };
      const Time ends =
          now_ + grace() + job_.terms.time_limit.value_or(std::chrono::days{30}) - books_.time_used(job_.id);
      return why.taken == books_.weight(team, is_fixed) && why.lasting == books_.lasting_guarantee(team, ends);
    };
    const Resources& asked = job_.request.resources;
    const bool is_too_much = why.taken + job_.gpus() > why.lasting || asked.cpus > 0 || asked.memory > 0;
    expect(!job_.terms.preemptible && is_too_much && std::ranges::any_of(pools_, is_so), "why: needs a guarantee");
  }

  void operator()(const reason::AtLimit& why) {
    const auto is_so = [&](const std::string& pool) {
      const Party party{why.team, pool, why.user};
      if (why.from) return habit_of(job_.request) == Habit::cannot && why.limit == books_.limit(party, *why.from);
      return why.limit ==
                 std::min(books_.limit(party, now_), books_.limit(party, is_charged() ? now_ + grace() : now_)) &&
             why.in_use >= books_.in_use(party, stays) &&
             why.in_use <= books_.in_use(party, [](const Tenant&) { return true; });
    };
    expect(is_under(job_.request.team, why.team) && why.in_use + job_.gpus() > why.limit &&
               std::ranges::any_of(pools_, is_so),
           "why: at a limit");
  }

  void operator()(const reason::VictimsStopping& why) {
    const auto is_stopping = [&](JobId victim) {
      const Tenant* tenant = books_.tenant_of(victim);
      return tenant != nullptr && tenant->run.gave_way && tenant->run.gave_way->to == job_.id;
    };
    const auto any_stopping = [](const auto& item) { return !item.second.stays(); };
    expect(std::ranges::all_of(why.victims, is_stopping) && std::ranges::any_of(books_.tenants(), any_stopping) &&
               why.due >= now_,
           "why: victims are stopping");
  }

  void operator()(const reason::MinimumRuntimes& why) {
    const auto stays_on = [&](const Tenant& other) {
      return other.stays() && std::ranges::count(why.victims, other.job.id) == 0;
    };
    bool one_is_young = false;
    for (const JobId victim : why.victims) {
      const Tenant* tenant = books_.tenant_of(victim);
      one_is_young = one_is_young || (tenant != nullptr && (!tenant->is_ripe(now_) || tenant->job.terms.time_limit ||
                                                            now_ < safe_until(books_, tenant->run)));
    }
    JobRequest patient = job_.request;
    if (patient.within_for) patient.within.clear();
    expect(why.until > now_ && one_is_young && fits(stays_on, now_, patient), "why: minimum runtimes");
    if (!why.earmarked) idle_gpus_are_earmarked();
  }

  void operator()(const reason::UnsavedWork& why) {
    const auto is_so = [&](const reason::UnsavedWork::Holder& holder) {
      const Tenant* tenant = books_.tenant_of(holder.job);
      return tenant != nullptr && tenant->stays() && habit_of(tenant->job.request) != Habit::when_told &&
             holder.unsaved_since == saved_at(books_, tenant->run, now_);
    };
    expect(why.until > now_ && !why.holders.empty() && std::ranges::all_of(why.holders, is_so), "why: unsaved work");
    expect(!could_start(), "no idle GPUs: no job waits for unsaved work while it fits on free GPUs");
    if (!why.earmarked && why.until < never) idle_gpus_are_earmarked();
  }

  void operator()(const reason::NotLent& why) {
    const Team& lender = *books_.policy().find(why.team);
    expect(why.only_stoppable ? books_.policy().lends_only_to_stoppable(lender) : lender.lend.gpus.has_value(),
           "why: not lent");
  }

  void operator()(const reason::EarmarkedForAnother& why) {
    const std::optional<Reason> theirs = books_.engine().reason(why.job);
    const bool has_claim = theirs && std::holds_alternative<reason::VictimsStopping>(*theirs);
    expect(has_claim || (earmarked_until(books_, why.job) && (is_charged() || books_.tenant_of(why.job) != nullptr ||
                                                              habit_of(job_.request) != Habit::when_told)),
           "why: earmarked for another");
  }

  void operator()(const reason::NodesClosed& why) {
    const Node& node = *books_.world().cluster.find(why.node);
    expect(may_use(node, job_.request) && why.closed.until > now_ &&
               !books_.is_open(node, job_.request.team, is_charged(), std::max(now_, why.closed.from)),
           "why: nodes closed");
    expect(!could_start(), "no idle GPUs: no job waits while it fits on free GPUs of open nodes");
  }

  void operator()(const reason::CapacityTaken& why) {
    const Node& node = *books_.world().cluster.find(why.node);
    expect(may_use(node, job_.request) && why.taken == node.taken && why.taken != Resources{}, "why: capacity taken");
    expect(!could_start(), "no idle GPUs: no job waits while it fits beside what is taken");
  }

  void operator()(const reason::NoRoom& why) {
    const auto is_so = [&](const std::string& pool) {
      Gpus total;
      Gpus free;
      for (const Node& node : books_.world().cluster.nodes) {
        if (node.pool != pool || !may_use(node, job_.request)) continue;
        total += node.capacity.gpus;
        free += books_.free_gpus(node, stays);
      }
      const Gpus named = why.free + why.non_preemptible + why.guaranteed + why.higher_tier + why.fair_share +
                         why.own_team + why.unsaved + why.stoppable + why.too_large + why.taken;
      const Gpus closed = why.closed.reserved + why.closed.out;
      return named == total ? why.free == free && closed == Gpus{} : named + closed <= total && why.free <= free;
    };
    expect(std::ranges::any_of(pools_, is_so), "why: no room, and who has it");
    expect(!could_start(), "no idle GPUs: no job waits while it fits on free GPUs");
    if (is_charged() && !anything_is_earmarked() && !books_.has_terms_of_lending()) {
      const auto is_in_the_way = [&](const Tenant& other) {
        return stays_charged(other) || (other.stays() && (!other.is_ripe(now_) || !can_leave_now(books_, other.run)));
      };
      expect(!fits(is_in_the_way, now_ + 25h) || !within_limits() || !job_.terms.preemptible,
             "time-slicing: best-effort runs give way");
    }
  }

 private:
  void expect(bool holds, std::string_view promise) { findings_.expect(holds, promise, job_.id, books_); }
  [[nodiscard]] Duration grace() const { return books_.policy().contract.grace; }

  [[nodiscard]] bool is_charged() const {
    return job_.request.tier != best_effort_tier && books_.spent_budget(job_.request.team, now_) == nullptr;
  }

  [[nodiscard]] bool fits(const Filter& counts, Time open_until) const {
    return fits(counts, open_until, job_.request);
  }

  [[nodiscard]] bool fits(const Filter& counts, Time open_until, const JobRequest& request) const {
    const auto free = [&](const Node& node) {
      return books_.is_open(node, job_.request.team, is_charged(), open_until) ? books_.free(node, counts)
                                                                               : Resources{Gpus{-1}};
    };
    return std::ranges::any_of(pools_, [&](const std::string& pool) {
      return fewest_racks(books_.world().cluster, request, pool, free).has_value();
    });
  }

  [[nodiscard]] bool within_limits() const {
    return std::ranges::all_of(pools_, [&](const std::string& pool) {
      return std::ranges::all_of(books_.bound_by(job_.request, pool), [&](const Party& party) {
        return books_.in_use(party, [](const Tenant&) { return true; }) + job_.gpus() <=
               std::min(books_.limit(party, now_), books_.limit(party, now_ + grace()));
      });
    });
  }

  [[nodiscard]] bool anything_is_earmarked() const { return !books_.engine().earmarks().empty(); }

  /// On GPUs that nobody holds or claims. A job with a choice of pools is told about the first alone.
  [[nodiscard]] bool could_start() const {
    const bool saves_when_told = habit_of(job_.request) == Habit::when_told;
    if (books_.has_terms_of_lending() || (!saves_when_told && anything_is_earmarked())) return false;
    const Time gone = now_ + (saves_when_told ? job_.terms.min_runtime : 24h) + grace() + 1s;
    return job_.terms.preemptible && fits([](const Tenant&) { return true; }, gone) && within_limits() &&
           (pools_.size() == 1 || !anything_is_earmarked());
  }

  void idle_gpus_are_earmarked() {
    if (books_.world().teams_rest) return;
    expect(anything_is_earmarked(), "no starvation: the first job that only waits for minimums has an earmark");
  }

  const Books& books_;
  Findings& findings_;
  const Job& job_;
  Time now_ = books_.now();
  std::vector<std::string> pools_ = books_.world().cluster.pools();
};

}  // namespace

void audit_reasons(const Books& books, Findings& findings) {
  for (const Job* job : books.waiting())
    std::visit(ReasonAudit{books, findings, *job}, books.engine().reason(job->id).value());
  std::vector<Earmark> earmarks = books.engine().earmarks();
  std::erase_if(earmarks, [](const Earmark& one) { return one.by_guarantee || one.for_a_move; });
  for (const Earmark& one : earmarks) {
    for (const Earmark& other : earmarks) {
      if (one.job == other.job) continue;
      findings.expect(std::ranges::find_first_of(one.nodes, other.nodes) == one.nodes.end(),
                      "no starvation: earmarks are for different nodes", one.job, books);
    }
  }
}

}  // namespace allot::properties
