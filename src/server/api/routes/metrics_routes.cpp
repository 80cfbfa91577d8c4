// Every metric for Prometheus.
#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "engine/plan/pool_plan.hpp"
#include "os/disk.hpp"
#include "server/api/exposition.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/policy/policy_watch.hpp"
#include "server/policy/review_reminder.hpp"
#include "server/services/autoscaler.hpp"
#include "store/job_counts.hpp"
#include "store/totals.hpp"
#include "store/webhooks.hpp"

namespace allot::server {
namespace {

using enum MetricType;

double flag(bool holds) { return holds ? 1 : 0; }

void add_teams(Exposition& metrics, const std::vector<TeamStatus>& teams) {
  std::set<std::string> with_budget;
  for (const TeamStatus& team : teams) {
    const Labels labels{{"team", team.team}, {"pool", team.pool}};
    const auto add = [&](const Metric& metric, Gpus gpus) { metrics.add(metric, labels, gpus.amount()); };
    add({"team_held_gpus", "GPUs of all the runs of a team and its subtree."}, team.in_use);
    add({"team_best_effort_gpus", "GPUs of best-effort runs."}, team.best_effort);
    add({"team_guarantee_gpus", "GPUs that a team gets back, unless a protected run has borrowed them."},
        team.guarantee);
    add({"team_borrowed_gpus", "Charged GPUs beyond the guarantee."}, team.borrowed);
    add({"team_lent_gpus", "The part of the guarantee that others are using."}, team.lent);
    add({"team_waiting_gpus", "GPUs that the jobs in the queue ask for."}, team.waiting_gpus);
    if (team.limit) add({"team_limit_gpus", "The most GPUs that a team may use at once."}, *team.limit);
    metrics.add({"team_waiting_jobs", "Jobs in the queue."}, labels, static_cast<double>(team.waiting_jobs));

    if (!team.budget || !with_budget.insert(team.team).second) continue;
    metrics.add({"team_budget_gpu_seconds", "The budget for this period, with top-ups."}, {{"team", team.team}},
                in_seconds(team.budget->amount));
    metrics.add({"team_budget_spent_gpu_seconds", "What is spent of the budget, with the weights of GPU models."},
                {{"team", team.team}}, in_seconds(team.budget->spent));
  }
}

const std::string shown_document = "counters_shown";

/// An open run counts until now, and may turn out to have ended a little earlier. Prometheus would take that step back
/// for a reset to zero, so each time stays at the highest that has been shown until the truth passes it.
void never_go_back(std::map<std::string, Total>& teams, Store& store) {
  const auto before = nlohmann::json::parse(store.document(shown_document).value_or("{}"));
  nlohmann::json shown = before;
  for (auto& [team, total] : teams) {
    const auto highest = before.value(team, std::pair<GpuTime::rep, GpuTime::rep>{});
    total.allocated = std::max(total.allocated, GpuTime{highest.first});
    total.charged = std::max(total.charged, GpuTime{highest.second});
    shown[team] = {total.allocated.count(), total.charged.count()};
  }
  try {
    if (shown != before) store.put_document(shown_document, shown.dump());
  } catch (const store::StoreError&) {  // NOLINT(bugprone-empty-catch): a full disk is when the metrics matter most.
  }
}

std::vector<std::string> leaves_of(const Policy& policy) {
  std::vector<std::string> leaves;
  for (const Team* team : policy.all_teams()) {
    if (team->teams.empty()) leaves.push_back(team->path);
  }
  return leaves;
}

/// Returns each team's totals.
std::map<std::string, Total> add_team_runs(Exposition& metrics, const store::Totals& stored,
                                           const std::vector<std::string>& leaves) {
  auto totals = stored.by_team_and_outcome();
  // A counter that appears at 1 shows no increase.
  for (const std::string& team : leaves) {
    for (const std::string_view outcome : names<Outcome>) totals.try_emplace({team, *named<Outcome>(outcome)});
  }
  constexpr Metric runs{"runs_total", "Runs that have ended.", counter};
  std::map<std::string, Total> teams;
  for (const auto& [key, total] : totals) {
    const auto& [team, outcome] = key;
    if (outcome != Outcome::running) metrics.add(runs, {{"team", team}, {"outcome", name_of(outcome)}}, total.runs);
    teams[team] += total;
  }
  return teams;
}

/// None is ever less than it was, whatever restarts or is pruned.
void add_team_times(Exposition& metrics, std::map<std::string, Total> teams, Store& store) {
  never_go_back(teams, store);
  for (const auto& [team, total] : teams) {
    const Labels labels{{"team", team}};
    const auto add = [&](std::string_view name, std::string_view help, GpuTime time) {
      metrics.add({name, help, counter}, labels, in_seconds(time));
    };
    add("allocated_gpu_seconds_total", "GPU time that runs were allocated.", total.allocated);
    add("charged_gpu_seconds_total", "Allocated GPU time that was not best-effort.", total.charged);
    add("lost_gpu_seconds_total", "Allocated GPU time whose work a stop or a failure destroyed.", total.lost);
    add("measured_gpu_seconds_total", "Allocated GPU time whose activity is known.", total.measured);
    add("active_gpu_seconds_total", "Measured GPU time in which the GPU was at work.", total.active);
  }
}

void add_late_guarantees(Exposition& metrics, Scheduler& scheduler) {
  std::map<std::string, Duration> longest;
  for (const std::string& team : leaves_of(scheduler.policy())) longest[team] = {};
  for (const LateGuarantee& late : scheduler.engine().late_guarantees()) {
    Duration& wait = longest[scheduler.engine().find(late.job)->request.team];
    wait = std::max(wait, scheduler.now() - late.since);
  }
  for (const auto& [team, wait] : longest) {
    metrics.add(
        {"guarantee_wait_seconds", "The longest that a job within guarantee has now waited for protected runs."},
        {{"team", team}}, in_seconds(wait));
  }
}

void add_nodes(Exposition& metrics, const std::vector<NodeStatus>& nodes, Time now) {
  for (const NodeStatus& status : nodes) {
    const Node& node = status.node;
    const Labels labels{{"node", node.name}, {"pool", node.pool}};
    metrics.add({"node_gpus", "GPUs of a node."}, labels, node.capacity.gpus.count());
    metrics.add({"node_free_gpus", "GPUs that no run or foreign process has, and that have not failed."}, labels,
                status.free.amount());
    const std::string_view present = node_state(status, now);
    for (const char* state : {"up", "draining", "drained", "maintenance", "failed"}) {
      metrics.add({"node_state", "1 for the state that a node is in."}, {{"node", node.name}, {"state", state}},
                  flag(present == state));
    }
  }
}

void add_gpus(Exposition& metrics, const std::vector<GpuStatus>& gpus) {
  for (const GpuStatus& gpu : gpus) {
    const Labels labels{{"node", gpu.node}, {"gpu", gpu.id}};
    for (const std::string_view state : names<GpuState>) {
      metrics.add({"gpu_state", "1 for the state that a GPU is in."},
                  {{"node", gpu.node}, {"gpu", gpu.id}, {"state", state}}, flag(state == name_of(gpu.state)));
    }
    metrics.add({"gpu_held", "1 if a run has the GPU."}, labels, flag(gpu.run.has_value()));
    if (const auto activity = gpu.reading.activity) {
      metrics.add({"gpu_activity_ratio", "The part of the time in which a GPU was at work, if known."}, labels,
                  *activity);
    }
    if (const auto memory = gpu.reading.memory_used) {
      metrics.add({"gpu_memory_used_bytes", "Memory in use on a GPU, if known."}, labels, *memory);
    }
  }
}

void add_jobs(Exposition& metrics, const store::JobCounts& counts) {
  constexpr Metric unended{"jobs", "Jobs that have not ended."};
  constexpr Metric ended{"jobs_ended_total", "Jobs that have ended.", counter};
  std::map<JobState, std::int64_t> by_state = counts.by_state();
  for (const std::string_view name : names<JobState>) {
    const JobState state = *named<JobState>(name);
    metrics.add(has_ended(state) ? ended : unended, {{"state", name}}, by_state[state]);
  }

  constexpr Metric waits{"job_wait_seconds", "Time from submission to first start.", histogram};
  std::int64_t count = 0;
  Duration total{};
  for (const store::WaitBucket& bucket : counts.waits()) {
    count += bucket.count;
    total += bucket.total;
    metrics.add(waits, {{"le", bucket.at_most ? fmt::to_string(in_seconds(*bucket.at_most)) : "+Inf"}}, count,
                "_bucket");
  }
  metrics.add(waits, {}, in_seconds(total), "_sum");
  metrics.add(waits, {}, count, "_count");
}

void add_services(Exposition& metrics, Scheduler& scheduler) {
  for (const ServiceStatus& service : scheduler.autoscaler().scaler().statuses(scheduler.engine(), scheduler.now())) {
    const Labels labels{{"service", service.name}};
    if (service.demand)
      metrics.add({"service_demand", "A service's latest demand, in its own unit."}, labels, service.demand->demand);
    if (service.forecast)
      metrics.add({"service_forecast", "The high demand that it prepares for."}, labels, *service.forecast);
    metrics.add({"service_quiet", "1 while no demand comes."}, labels, flag(service.quiet));
    metrics.add({"service_wanted_replicas", "Replicas that a service wants."}, labels, std::int64_t{service.wanted});
    for (const auto& [state, count] :
         {std::pair{"waiting", service.waiting}, {"warming", service.warming}, {"serving", service.serving}}) {
      metrics.add({"service_replicas", "Replicas that it has."}, {{"service", service.name}, {"state", state}},
                  std::int64_t{count});
    }
  }
  for (const PlanStatus& plan : scheduler.engine().plans()) {
    metrics.add({"pool_follows_plan", "0 while the ordinary queue serves a planned pool."}, {{"pool", plan.pool}},
                flag(plan.followed));
  }
}

void add_webhooks(Exposition& metrics, const store::Webhooks& hooks) {
  for (const Webhook& hook : hooks.all()) {
    const std::string id = std::to_string(hook.id);
    const Labels labels{{"webhook", id}};
    metrics.add({"webhook_backlog_events", "Events that a webhook has yet to get."}, labels, hooks.backlog(hook));
    metrics.add({"webhook_failing", "1 if the last attempt to deliver failed."}, labels, flag(hook.failing));
    metrics.add({"webhook_dropped_events_total", "Events that were given up.", counter}, labels, hook.dropped);
  }
}

void add_server(Exposition& metrics, Scheduler& scheduler, const PolicyWatch& policy_watch) {
  const os::DiskSpace disk = os::disk_space(scheduler.database().file());
  metrics.add({"build_info", "1, with the server's version."}, {{"version", ALLOT_VERSION}}, 1.0);
  metrics.add({"disk_free_bytes", "Free space on the disk of the state folder."}, {}, disk.free);
  metrics.add({"takes_jobs", "0 while that disk is too full for new jobs."}, {}, flag(!disk.is_nearly_full()));
  metrics.add({"clock_skew_seconds", "How far the system's clock is ahead of the server's."}, {},
              in_seconds(scheduler.clock().skew()));
  metrics.add({"policy_review_due", "1 while the policy is due for review."}, {},
              flag(review_reminder(scheduler).is_due(scheduler.now())));
  metrics.add({"policy_file_refused", "1 while the watched policy file is refused."}, {},
              flag(!policy_watch.complaint().empty()));
}

/// The work for another thread: the metrics that are many, or that search the store. It also gives the teams' totals.
auto long_metrics(Scheduler& scheduler) {
  const Engine& engine = scheduler.engine();
  const Time now = scheduler.now();
  return reading(scheduler.database().file(), [teams = engine.teams(now), nodes = engine.nodes(now),
                                               gpus = scheduler.backend().gpus(), leaves = leaves_of(engine.policy()),
                                               zone = engine.policy().zone, now](Store& store) {
    Exposition metrics;
    add_teams(metrics, teams);
    add_nodes(metrics, nodes, now);
    add_gpus(metrics, gpus);
    add_jobs(metrics, store::JobCounts{store.database()});
    add_webhooks(metrics, store::Webhooks{store.database()});
    std::map<std::string, Total> totals = add_team_runs(metrics, store::Totals{store.database(), zone, now}, leaves);
    return std::pair{std::move(metrics), std::move(totals)};
  });
}

Answer get_metrics(const Call& call) {
  Scheduler& scheduler = call.scheduler;
  auto gathered = call.readers.result(call.request, [&] { return long_metrics(scheduler); });
  if (!gathered) return std::nullopt;
  auto& [metrics, totals] = *gathered;
  add_team_times(metrics, std::move(totals), scheduler.store());
  add_late_guarantees(metrics, scheduler);
  add_services(metrics, scheduler);
  add_server(metrics, scheduler, call.policy_watch);
  return http::Response{.content_type = Exposition::content_type, .body = metrics.text()};
}

}  // namespace

std::vector<Route> metrics_routes() { return {{"GET", "/metrics", Role::read_only, get_metrics}}; }

}  // namespace allot::server
