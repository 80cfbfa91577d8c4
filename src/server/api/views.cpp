#include "server/api/views.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/resource_values.hpp"
#include "formats/values.hpp"
#include "model/openings.hpp"
#include "model/unsaved_work.hpp"
#include "server/jobs/job_names.hpp"
#include "server/jobs/job_paths.hpp"
#include "server/notifications/loss_words.hpp"
#include "store/activity.hpp"

namespace allot::server {
namespace {

Json cpus_view(MilliCpus cpus) {
  if (cpus == plenty) return {};
  return cpus % 1000 == 0 ? Json(cpus / 1000) : Json(static_cast<double>(cpus) / 1000);
}

Json run_view(const Store& store, const RunRecord& record, const Activity& activity, const Phrasing& phrasing) {
  const Run& run = record.run;
  Json nodes = Json::array();
  for (const Part& part : run.parts) {
    Json& node = nodes.emplace_back(Json{{"name", part.node}, {"gpus", view(part.resources.gpus)}});
    if (part.gpu) node["gpu"] = *part.gpu;
  }
  const bool stopped = run.outcome != Outcome::running && run.outcome != Outcome::finished;
  const GpuTime allocated = run.gpus() * (run.end.value_or(phrasing.now) - run.start);
  // The last look at a run may come a moment after its end.
  const GpuTime measured = std::min(activity.measured, allocated);
  return {{"number", run.attempt},
          {"start", view(run.start)},
          {"stop", view(run.stop)},
          {"end", view(run.end)},
          {"outcome", name_of(run.outcome)},
          {"for", run.gave_way ? view(run.gave_way->to) : Json{}},
          {"message", stopped ? view(why_ended(store, run, phrasing)) : Json{}},
          {"exit_code", view(record.exit_code)},
          {"nodes", nodes},
          {"pool", run.pool},
          {"tier", run.tier},
          {"express", run.express},
          {"min_runtime_end", view(run.minimum_ends())},
          {"charged", view(run.charged_until(phrasing.now) - run.start)},
          {"allocated", view(allocated)},
          {"measured", view(measured)},
          {"active", measured == GpuTime{} ? Json{} : view(std::min(activity.active, measured))},
          {"peak_gpu_memory", memory_view(activity.peak_memory)}};
}

Json saves_view(const Job& job, const Run& run, Scheduler& scheduler) {
  const Time now = scheduler.now();
  const Time stopped = run.stop.value_or(now);
  return {{"last_save", run.last_save ? view(run.last_save->time) : Json{}},
          {"unsaved", run.end ? Json{} : view(unsaved_work(job, run, stopped))},
          {"protected", !run.end && !run.stop && is_protected(job, run, now)},
          {"forced_from", view(run.forced_from)},
          {"save_problem", view(scheduler.saves().problem_of(run.id))},
          {"lost", view(run.lost)}};
}

Json request_view(const Job& job) {
  const JobRequest& request = job.request;
  Json array;
  if (const auto& member = request.array) {
    array = {{"id", view(member->array)}, {"index", member->index}, {"max_running", view(member->max_running)}};
  }
  return {{"gpus", view(job.gpus())},
          {"cpus", cpus_view(request.resources.cpus)},
          {"memory", request.resources.memory},
          {"resources", view(format_named_amounts(request.resources.named))},
          {"nodes", view(request.nodes)},
          {"within", view(request.within)},
          {"within_for", view(request.within_for)},
          {"segment", view(request.segment)},
          {"pool", view(fmt::to_string(fmt::join(request.pools, "|")))},
          {"gpu_model", view(fmt::to_string(fmt::join(request.gpu_models, "|")))},
          {"gpu_memory", request.gpu_memory},
          {"data", view(request.data)},
          {"project", view(request.project)},
          {"class", name_of(request.job_class)},
          {"tier", request.tier},
          {"priority", request.priority},
          {"deadline", view(request.deadline)},
          {"min_runtime", view(job.terms.min_runtime)},
          {"time_limit", view(job.terms.time_limit)},
          {"grace", view(job.terms.grace)},
          {"resumable", job.terms.resumable},
          {"preemptible", job.terms.preemptible},
          {"checkpoints", job.terms.checkpoints},
          {"checkpoint_every", view(request.checkpoint_every)},
          {"max_loss", job.terms.max_loss >= unlimited ? Json("unlimited") : view(job.terms.max_loss)},
          {"saving", name_of(saving_of(job))},
          {"on_hold", job.on_hold},
          {"after", list_view(request.after, [](JobId id) { return view(id); })},
          {"array", array},
          {"service", view(request.service)}};
}

/// Why it waits, is stopping, or ended otherwise than by its command's exit.
Json message_view(const JobRecord& record, const std::optional<Reason>& reason, const Json& runs,
                  const Phrasing& phrasing) {
  if (reason) return in_words(*reason, phrasing) + why_held(record);
  if (!record.message.empty() || runs.empty()) return view(record.message);
  return runs.back().at("message");
}

Json job_ahead_view(const JobAhead& job) {
  return {{"id", view(job.job)}, {"team", job.team}, {"gpus", view(job.gpus)}, {"because", name_of(job.because)}};
}

Json advice_view(const Advice& advice) {
  Json change = Json::object();
  if (const auto* shorter = std::get_if<Advice::MinRuntime>(&advice.change))
    change["min_runtime"] = view(shorter->value);
  if (const auto* bounded = std::get_if<Advice::TimeLimit>(&advice.change)) change["time_limit"] = view(bounded->value);
  if (const auto* fewer = std::get_if<Advice::FewerGpus>(&advice.change)) change["gpus"] = view(fewer->value);
  if (std::holds_alternative<Advice::BestEffort>(advice.change)) change["tier"] = best_effort_tier;
  if (std::holds_alternative<Advice::Preemptible>(advice.change)) change["preemptible"] = true;
  if (std::holds_alternative<Advice::Checkpoints>(advice.change)) change["checkpoints"] = true;
  return {{"change", change}, {"express", advice.express}, {"starts_now", advice.starts_now}};
}

}  // namespace

Json view(Duration duration) {
  return duration.count() % 1000 == 0 ? Json(duration.count() / 1000) : Json(in_seconds(duration));
}

Json view(Time time) { return time >= never || time <= Window{}.from ? Json{} : view(time.time_since_epoch()); }

Json memory_view(std::optional<Bytes> bytes) { return !bytes || bytes == plenty ? Json{} : Json(*bytes); }

Json domains_view(const Node& node) {
  Json domains(node.domains);
  if (!node.rack.empty()) domains[std::string{rack_level}] = node.rack;
  return domains;
}

Json outage_view(const std::optional<Outage>& outage) {
  if (!outage) return {};
  return {{"kind", name_of(outage->kind)}, {"from", view(outage->from)}, {"until", view(outage->until)}};
}

Phrasing phrasing_for(Scheduler& scheduler) {
  const auto job_name = [&scheduler](JobId id) {
    if (const Job* job = scheduler.engine().find(id)) return label(*job);
    const std::optional<JobRecord> record = scheduler.store().job(id);
    return record ? label(record->job) : std::to_string(number(id));
  };
  return {.zone = scheduler.policy().zone, .now = scheduler.now(), .job_name = job_name};
}

std::string why_held(const JobRecord& record) {
  return record.job.on_hold && !record.message.empty() ? fmt::format(" ({})", record.message) : "";
}

Json job_view(Scheduler& scheduler, const JobRecord& record, const JobCommand& command) {
  const Job& job = record.job;
  const Phrasing phrasing = phrasing_for(scheduler);
  const std::optional<Reason> reason = record.state == JobState::waiting ? scheduler.reason(job.id) : std::nullopt;
  Json runs = Json::array();
  const store::Activities activities{scheduler.database()};
  for (const RunRecord& run : scheduler.store().runs_of(job.id)) {
    runs.push_back(run_view(scheduler.store(), run, activities.of(run.run.id), phrasing));
    runs.back().update(saves_view(job, run.run, scheduler));
  }
  Json json{{"id", view(job.id)},
            {"label", label(job)},
            {"outside", view(record.outside)},
            {"name", view(job.request.name)},
            {"team", job.request.team},
            {"user", job.request.user},
            {"state", name_of(record.state)},
            {"exit_code", view(record.exit_code)},
            {"reason", reason ? Json(kind_of(*reason)) : Json{}},
            {"message", message_view(record, reason, runs, phrasing)},
            {"submitted", view(job.submitted)},
            {"ended", view(record.ended)},
            {"command", command.arguments},
            {"directory", command.directory},
            {"image", view(command.image)},
            {"input", name_of(command.input)},
            {"checkpoint_dir", view(path_for(job, command, command.checkpoint_dir))},
            {"output", view(path_for(job, command, command.output))},
            {"held_by", view(record.held_by)},
            {"retries", record.retries},
            {"retries_used", record.retries_used}};
  json.update(request_view(job));
  json["stop_cost"] =
      has_ended(record.state) ? Json{} : view(cost_of_a_stop(job, scheduler.engine().run_of(job.id), scheduler.now()));
  json["runs"] = runs;
  return json;
}

Json estimate_view(const std::optional<Estimate>& estimate) {
  return estimate ? Json{{"start", view(estimate->start)}, {"bound", estimate->promised}} : Json{};
}

Json explanation_view(const Explanation& explanation, const Phrasing& phrasing) {
  return {{"reason", kind_of(explanation.reason)},
          {"text", in_words(explanation, phrasing)},
          {"jobs_ahead", explanation.jobs_ahead},
          {"ahead", list_view(explanation.ahead, job_ahead_view)},
          {"estimate", estimate_view(explanation.estimate)},
          {"advice", list_view(explanation.advice, advice_view)}};
}

Json stakes_view(Scheduler& scheduler, const Stakes& stakes, const Consent& consent) {
  Json runs = Json::array();
  for (const WorkAtStake& stake : stakes) {
    const Job job = scheduler.store().job(stake.job).value().job;
    runs.push_back({{"id", view(job.id)},
                    {"label", label(job)},
                    {"team", job.request.team},
                    {"user", job.request.user},
                    {"gpus", view(job.gpus())},
                    {"cause", name_of(stake.cause)},
                    {"due", view(std::max(stake.due, scheduler.now()))},
                    {"loss", view(stake.loss)},
                    {"protected", stake.is_protected},
                    {"waits", stake.is_protected && !consent.force}});
  }
  return runs;
}

Json team_view(const TeamStatus& status) {
  Json budget;
  if (status.budget) {
    budget = {{"gpu_hours", in_hours(status.budget->amount)},
              {"spent", in_hours(status.budget->spent)},
              {"left", in_hours(std::max(status.budget->amount - status.budget->spent, GpuTime{}))},
              {"from", view(status.budget->period.from)},
              {"until", view(status.budget->period.until)},
              {"then", name_of(status.budget->then)}};
  }
  return {{"team", status.team},
          {"pool", status.pool},
          {"guarantee", view(status.guarantee)},
          {"limit", view(status.limit)},
          {"held", view(status.in_use)},
          {"best_effort", view(status.best_effort)},
          {"borrowed", view(status.borrowed)},
          {"lent", view(status.lent)},
          {"share", status.share},
          {"use", status.use},
          {"used_gpu_hours", in_hours(status.used)},
          {"waiting_jobs", status.waiting_jobs},
          {"waiting_gpus", view(status.waiting_gpus)},
          {"budget", budget}};
}

std::string_view node_state(const NodeStatus& status, Time now) {
  if (!status.outage || status.outage->from > now) return "up";
  if (status.outage->kind == OutageKind::failure) return "failed";
  if (status.outage->kind == OutageKind::maintenance) return "maintenance";
  return status.holders.empty() ? "drained" : "draining";
}

NodeViews::NodeViews(Scheduler& scheduler) : now_{scheduler.now()} {
  for (GpuStatus& gpu : scheduler.backend().gpus()) gpus_[gpu.node].push_back(std::move(gpu));
  for (const Run* run : scheduler.engine().runs()) {
    jobs_.emplace(run->id, run->job);
    labels_.emplace(run->job, label(*scheduler.engine().find(run->job)));
    if (!run->parts.empty() && run->parts.front().gpu) shared_gpus_.emplace(run->job, run->parts.front().gpu.value());
  }
}

Json NodeViews::devices_of(const NodeStatus& status) const {
  std::map<int, Json> fractions;
  for (const Holder& holder : status.holders) {
    if (const auto shared = shared_gpus_.find(holder.job); shared != shared_gpus_.end())
      fractions[shared->second].push_back({{"job", view(holder.job)}, {"gpus", view(holder.gpus)}});
  }
  const std::string& node = status.node.name;
  Json devices = Json::array();
  if (!gpus_.contains(node)) return devices;
  for (const GpuStatus& gpu : gpus_.at(node)) {
    const auto job = jobs_.find(gpu.run);
    devices.push_back({{"id", gpu.id},
                       {"state", name_of(gpu.state)},
                       {"cause", view(gpu.cause)},
                       {"job", job == jobs_.end() ? Json{} : view(job->second)},
                       {"activity", view(gpu.reading.activity)},
                       {"memory_used", memory_view(gpu.reading.memory_used)}});
    if (job != jobs_.end() && shared_gpus_.contains(job->second))
      devices.back()["fractions"] = fractions[shared_gpus_.at(job->second)];
  }
  return devices;
}

Json NodeViews::operator()(const NodeStatus& status) const {
  const Node& node = status.node;
  Json holders = Json::array();
  for (const Holder& holder : status.holders) {
    holders.push_back({{"id", view(holder.job)},
                       {"label", labels_.at(holder.job)},
                       {"team", holder.team},
                       {"user", holder.user},
                       {"gpus", view(holder.gpus)},
                       {"stopping", holder.stopping}});
  }
  return {{"name", node.name},
          {"state", node_state(status, now_)},
          {"pool", node.pool},
          {"model", view(node.model)},
          {"gpus", view(node.capacity.gpus)},
          {"free", view(status.free)},
          {"taken", view(node.taken.gpus)},
          {"gpu_memory", memory_view(node.gpu_memory)},
          {"cpus", cpus_view(node.capacity.cpus)},
          {"memory", memory_view(node.capacity.memory)},
          {"resources", view(format_named_amounts(node.capacity.named))},
          {"domains", domains_view(node)},
          {"jobs", holders},
          {"devices", devices_of(status)},
          {"outage", outage_view(status.outage)},
          {"reservation", view(status.reservation)},
          {"empty_by", view(status.empty_by)}};
}

Json reservation_view(Scheduler& scheduler, const Reservation& reservation) {
  const Zone& zone = scheduler.policy().zone;
  const Cluster& cluster = scheduler.engine().cluster();
  const std::optional<Opening> opening =
      opening_at(scheduler.now(), reservation, scheduler.policy(), cluster.nodes, cluster.outages);
  return {{"name", reservation.name},
          {"team", reservation.team},
          {"nodes", opening ? opening->nodes : reservation.nodes},
          {"from", view(reservation.when.from)},
          {"until", view(reservation.when.until)},
          {"when", format_window(reservation.when, zone)},
          {"open", reservation.when.contains(scheduler.now(), zone)},
          {"lend", reservation.lend},
          {"in_policy", reservation.line != 0}};
}

Json event_view(const Event& event) {
  return {{"id", event.id},
          {"time", view(event.time)},
          {"kind", name_of(event.kind)},
          {"job", view(event.job)},
          {"team", view(event.team)},
          {"user", view(event.user)},
          {"message", event.message},
          {"details", Json::parse(event.details)}};
}

}  // namespace allot::server
