#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "properties/audit.hpp"
#include "properties/habits.hpp"

namespace allot::properties {
namespace {

using namespace std::chrono_literals;

class RunAudit {
 public:
  RunAudit(const Books& books, Findings& findings, const Tenant& tenant)
      : books_{books}, findings_{findings}, tenant_{tenant}, run_{tenant.run}, request_{tenant.job.request} {}

  void at_its_start() {
    shape();
    nodes();
    domains();
    limits();
    protection();
    express();
    tier();
  }

  void when_granted() {
    if (!books_.follows_a_plan(run_.pool)) order();
    racks();
    if (books_.policy().find(run_.team)->budget) {
      const Team* spent = books_.spent_budget(run_.team, now_);
      expect(spent == nullptr || (spent->budget->then == WhenSpent::best_effort && !tenant_.charged()),
             "budgets: a spent budget starts nothing that is charged");
      expect(spent != nullptr || tenant_.charged() || request_.tier == best_effort_tier,
             "budgets: only a spent budget demotes");
    }
    for (const JobId earlier : request_.after) {
      expect(books_.result(earlier).state == JobState::finished, "a job starts after its dependencies");
    }
    if (request_.array) {
      const auto in_array = [](const auto& item) { return item.second.job.request.array.has_value(); };
      expect(std::ranges::count_if(books_.tenants(), in_array) <= request_.array->max_running,
             "an array keeps to its cap");
    }
  }

  void while_it_holds_gpus() {
    for (const Part& part : run_.parts) {
      outages(part.node);
      reservations(part.node);
    }
    if (!tenant_.stays()) return;
    if (const auto limit = tenant_.job.terms.time_limit)
      expect(books_.time_used(run_.job) < *limit, "idle runs: time limit");
    if (const auto idle_after = books_.world().trace[number(run_.job) - 1].idle_after) {
      expect(now_ < run_.start + *idle_after + tenant_.job.terms.idle_timeout.value(),
             "idle runs: idle runs are ended");
    }
    if (!tenant_.is_ripe(now_) || !tenant_.job.terms.preemptible || !can_leave_now(books_, run_)) return;
    for (const Party& party : books_.bound_by(request_, run_.pool)) {
      expect(run_.gpus() == Gpus{} || books_.in_use(party, stays) <= books_.limit(party, now_),
             "limits: runs above a limit stop");
    }
    // The engine notices at the next whole second.
    if (const Team* spent = books_.spent_budget(run_.team, now_ - 1s);
        spent != nullptr && books_.spent_budget(run_.team, now_) != nullptr) {
      expect(spent->budget->then == WhenSpent::best_effort && !tenant_.charged(),
             "budgets: a spent budget ends charged runs");
    }
  }

 private:
  void expect(bool holds, std::string_view promise) { findings_.expect(holds, promise, run_.job, books_); }
  [[nodiscard]] const Node& node_of(const Part& part) const { return *books_.world().cluster.find(part.node); }

  void shape() {
    const auto is_whole = [&](const Part& part) { return part.resources.gpus == node_of(part).capacity.gpus; };
    const auto is_equal = [&](const Part& part) { return part.resources == run_.parts[0].resources; };
    expect(run_.gpus() == request_.resources.gpus, "whole jobs: a job gets all its GPUs");
    const auto has_the_model = [&](const Part& part) { return node_of(part).model == node_of(run_.parts[0]).model; };
    expect(run_.gpus() == Gpus{} || std::ranges::all_of(run_.parts, has_the_model), "whole jobs: one GPU model");
    expect(run_.gpus().is_fraction() == run_.parts[0].gpu.has_value(), "fractions: only a fraction shares a GPU");
    if (const std::optional<int> gpu = run_.parts[0].gpu) {
      expect(run_.parts.size() == 1 && Gpus{*gpu} < node_of(run_.parts[0]).capacity.gpus,
             "fractions: a fraction lies on one GPU");
    }
    if (request_.nodes) {
      expect(std::ssize(run_.parts) == request_.nodes && std::ranges::all_of(run_.parts, is_equal),
             "whole jobs: equal parts");
    } else {
      expect(std::ranges::count_if(run_.parts, is_whole) + 1 >= std::ssize(run_.parts),
             "whole jobs: whole nodes and a remainder");
    }
  }

  void nodes() {
    for (const Part& part : run_.parts) {
      const Node& node = node_of(part);
      expect(may_use(node, request_) && node.pool == run_.pool,
             "whole jobs: model, GPU memory, pool and data label suit");
      expect(Resources{}.fits_in(books_.free(node, has_started)), "whole jobs: no node is overfilled");
      expect(books_.is_open(node, run_.team, tenant_.charged(), now_), "reservations: a closed node takes nothing new");
    }
  }

  void domains() {
    if (request_.within.empty() || run_.parts.size() == 1) return;
    std::map<std::string, int> racks;
    for (const Part& part : run_.parts) ++racks[node_of(part).rack];
    const auto has_whole_segments = [&](const auto& rack) { return rack.second % request_.segment.value_or(1) == 0; };
    const bool is_together = request_.segment ? std::ranges::all_of(racks, has_whole_segments) : racks.size() == 1;
    if (!request_.within_for) expect(is_together, "topology: a job lies within one domain");
    if (is_together || !request_.within_for) return;
    const auto empty = [](const Node& node) { return node.capacity; };
    const bool could_be_together = fewest_racks(books_.world().cluster, request_, run_.pool, empty).has_value();
    expect(!could_be_together || now_ >= tenant_.job.submitted + *request_.within_for,
           "topology: a job spreads only when it has waited");
  }

  void racks() {
    // With nothing else afoot, the free nodes are those that it had to choose from.
    const auto is_settled = [](const auto& item) { return item.second.stays() && !item.second.claimed; };
    if (run_.parts.size() < 2 || request_.gpu_models.size() > 1 || !std::ranges::all_of(books_.tenants(), is_settled) ||
        any_job_waits_for_runs(books_) || !books_.policy().reservations.empty() || books_.has_terms_of_lending() ||
        !tenant_.job.terms.preemptible || books_.decisions().starts.size() > 1) {
      return;
    }
    std::set<std::string> racks;
    for (const Part& part : run_.parts) racks.insert(node_of(part).rack);
    const auto free = [&](const Node& node) {
      const bool open = books_.is_open(node, run_.team, true, now_ + std::chrono::days{9});
      return open ? books_.free(node, [&](const Tenant& other) { return &other != &tenant_; }) : Resources{Gpus{-1}};
    };
    JobRequest on_its_model = request_;
    on_its_model.gpu_models = {node_of(run_.parts[0]).model};
    expect(racks.size() <= fewest_racks(books_.world().cluster, on_its_model, run_.pool, free).value_or(racks.size()),
           "whole jobs: the fewest racks");
  }

  void limits() {
    for (const Party& party : books_.bound_by(request_, run_.pool)) {
      expect(books_.in_use(party, has_started) <= books_.limit(party, now_), "limits: no start passes a limit");
    }
  }

  void protection() {
    if (tenant_.job.terms.preemptible || books_.weight(run_) == Gpus{}) return;
    const auto is_reserved = [&](const Part& part) {
      return books_.is_reserved_for(part.node, run_.team, run_.debts.since);
    };
    if (std::ranges::all_of(run_.parts, is_reserved)) return;
    const Party team{run_.team, run_.pool};
    const Gpus fixed = books_.weight(team, [&](const Tenant& other) {
      return other.stays() && !other.job.terms.preemptible && other.run.id <= run_.id;
    });
    const Time ends = now_ + tenant_.job.terms.time_limit.value_or(std::chrono::days{30}) - books_.time_used(run_.job);
    // The pool may have shrunk while its victims were stopping.
    expect(fixed <= books_.lasting_guarantee(team, ends) || outage_began(books_, run_.debts.since, now_),
           "guarantees: a non-preemptible run, with its CPUs and memory, fits in a guarantee that lasts");
  }

  void express() {
    if (!run_.express) return;
    const Express& rules = books_.policy().express.value();
    Gpus in_use;
    GpuTime begun{};
    for (const auto& [id, other] : books_.runs()) {
      if (!other.express || other.user != run_.user) continue;
      if (!other.stop && !other.end) in_use += other.gpus();
      if (other.start > now_ - 24h) begun += other.gpus() * other.min_runtime;
    }
    expect(run_.attempt == 1 && run_.min_runtime <= rules.min_runtime && in_use <= rules.gpus_per_user,
           "express: express");
    expect(begun <= rules.gpu_time_per_day, "no loopholes: express time per day");
  }

  void tier() {
    if (books_.height(run_.tier) <= 0) return;
    bool granted = false;
    for (const Team* team : books_.policy().lineage(run_.team)) {
      const auto grant = std::ranges::find(team->tiers, run_.tier, &TierGrant::tier);
      if (grant == team->tiers.end()) continue;
      granted = true;
      Gpus in_use;
      for (const std::string& pool : books_.world().cluster.pools()) {
        in_use += books_.in_use({team->path, pool}, [&](const Tenant& other) {
          return stays_charged(other) && other.run.tier == run_.tier;
        });
      }
      expect(in_use <= grant->gpus.value_or(no_limit), "no loopholes: a tier's grant is bounded");
    }
    expect(granted && run_.tier == request_.tier, "the queue: a tier must be granted and asked for");
  }

  /// Of two jobs of one user that need the same, the one ahead in the queue gets it.
  void order() {
    const auto needs = [&](const Job& job) {
      JobRequest request = job.request;
      request.priority = 0;
      request.deadline.reset();
      return std::tuple{request, job.terms, books_.time_used(job.id),
                        books_.result(job.id).started && habit_of(request) != Habit::when_told ? job.id : JobId{},
                        books_.result(job.id).started.value_or(now_) == now_};
    };
    const auto rank = [](const Job& job) {
      return std::tuple{-job.request.priority, job.request.deadline.value_or(never), job.submitted, job.id};
    };
    if (tenant_.claimed || !run_.debts.backfills.empty()) return;
    for (const Job* other : books_.waiting()) {
      if (books_.tenant_of(other->id) != nullptr || needs(*other) != needs(tenant_.job)) continue;
      expect(rank(tenant_.job) < rank(*other), "the queue: priority, deadline and age order a user's jobs");
    }
  }

  /// Only a job that cannot save, and started further ahead than it had to look, makes a window wait.
  [[nodiscard]] bool is_waited_for() const {
    if (habit_of(request_) == Habit::when_told) return false;
    return habit_of(request_) == Habit::by_itself ? run_.attempt > 1
                                                  : now_ >= run_.start + books_.policy().contract.look_ahead;
  }

  void outages(const std::string& node) {
    for (const Outage& outage : books_.world().cluster.outages) {
      if (std::ranges::count(outage.nodes, node) == 0 || now_ < outage.from || now_ >= outage.until) continue;
      const bool may_stay = tenant_.job.terms.preemptible
                                ? !tenant_.is_ripe(now_)
                                : now_ < outage.from + books_.policy().contract.max_min_runtime;
      expect(outage.kind != OutageKind::maintenance || is_waited_for(), "outages: maintenance finds its nodes empty");
      if (outage.kind == OutageKind::failure) expect(!tenant_.stays(), "outages: a failed node ends its runs");
      if (outage.kind == OutageKind::drain)
        expect(!tenant_.stays() || may_stay || !can_leave_now(books_, run_), "outages: a drained node empties");
    }
  }

  void reservations(const std::string& node) {
    for (const Reservation& reservation : books_.policy().reservations) {
      if (reservation.nodes[0] != node || !reservation.when.contains(now_, books_.policy().zone)) continue;
      expect(is_under(run_.team, reservation.team) || (reservation.lend && !tenant_.charged()) || is_waited_for(),
             "reservations: an open reservation has no other team's charged run");
    }
  }

  const Books& books_;
  Findings& findings_;
  const Tenant& tenant_;
  const Run& run_;
  const JobRequest& request_;
  Time now_ = books_.now();
};

}  // namespace

void audit_runs(const Books& books, Findings& findings) {
  for (const Run& run : books.decisions().starts) RunAudit{books, findings, books.tenants().at(run.id)}.at_its_start();
  for (const RunId id : books.granted()) RunAudit{books, findings, books.tenants().at(id)}.when_granted();
  for (const auto& [id, tenant] : books.tenants()) {
    if (!tenant.claimed) RunAudit{books, findings, tenant}.while_it_holds_gpus();
  }
}

}  // namespace allot::properties
