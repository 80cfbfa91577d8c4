#include "server/core/activity_watch.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "server/api/views.hpp"
#include "server/core/log.hpp"

namespace allot::server {
namespace {

/// The most that a crash loses.
constexpr Duration save_interval = std::chrono::seconds{5};

/// So that a restart announces neither too much nor too little.
constexpr const char* gpus_out_document = "gpus_out";

Event event_about(const GpuStatus& gpu) {
  const bool is_back = gpu.state == GpuState::ok;
  const Json details{{"node", gpu.node}, {"gpu", gpu.id}, {"state", name_of(gpu.state)}, {"cause", view(gpu.cause)}};
  return {.kind = is_back ? EventKind::gpu_back : EventKind::gpu_out,
          .message = fmt::format("GPU {} of {} is {}", gpu.id, gpu.node, is_back ? "back" : "taken out: " + gpu.cause),
          .details = json_text(details)};
}

/// The run's parts by where its GPUs are, if all of them are found and that is not where it is booked.
std::optional<std::vector<Part>> true_parts(const Run& run, const std::vector<GpuStatus>& gpus) {
  std::map<std::string, std::int64_t> found;
  std::int64_t count = 0;
  for (const GpuStatus& gpu : gpus) {
    if (gpu.run != run.id) continue;
    ++found[gpu.node];
    ++count;
  }
  std::map<std::string, std::int64_t> booked;
  Resources total;
  for (const Part& part : run.parts) {
    booked[part.node] += part.resources.gpus.count();
    total += part.resources;
  }
  if (count == 0 || Gpus{count} != total.gpus || found == booked) return std::nullopt;
  std::vector<Part> parts;
  parts.reserve(found.size());
  for (const auto& [node, there] : found) {
    parts.push_back(
        {node,
         {Gpus{there}, total.cpus * there / count, total.memory * there / count, 0, total.named.scaled(there, count)}});
  }
  return parts;
}

}  // namespace

ActivityWatch::~ActivityWatch() {
  try {
    save_activity();
  } catch (const std::exception& error) {
    log_error(error.what());
  }
}

void ActivityWatch::tend() {
  const std::vector<GpuStatus> gpus = scheduler_.backend().gpus();
  if (!announced_) {
    const Json stored = Json::parse(scheduler_.store().document(gpus_out_document).value_or("{}"));
    announced_.emplace();
    for (const auto& [gpu, state] : stored.items()) (*announced_)[gpu] = store::stored_as<GpuState>(state);
    // A decision now would charge the runs that ended while the server was down as if they had lasted until now.
    return;
  }
  scheduler_.read_clock();
  meter_.look(gpus, scheduler_.now());
  if (!runs_are_in_place_ && scheduler_.cluster_sync() == nullptr) move_runs_to_their_gpus(gpus);

  GpusOut out;
  for (const GpuStatus& gpu : gpus) {
    if (gpu.state != GpuState::ok) out[gpu.id] = gpu.state;
  }
  const std::vector<RunId> doomed = runs_to_end(gpus);
  if (tell_engine_of_idle_runs() || out != announced_ || !doomed.empty() || taken_has_changed()) {
    scheduler_.together([&] {
      if (out != announced_) announce_changes(gpus, out);
      scheduler_.report_gpus(doomed);
    });
    announced_ = std::move(out);
  }
  const bool is_due = scheduler_.now() >= last_save_ + save_interval;
  if (is_due || (meter_.has_tally_of_ended_run() && !save_failed_)) save_activity();
}

/// An earlier server may have divided the machine into other nodes. The engine would then count on GPUs that runs
/// hold, and have one start after another refused.
void ActivityWatch::move_runs_to_their_gpus(const std::vector<GpuStatus>& gpus) {
  std::vector<Run> moved;
  for (Run& run : scheduler_.store().open_runs()) {
    std::optional<std::vector<Part>> parts = true_parts(run, gpus);
    if (!parts) continue;
    run.parts = std::move(*parts);
    moved.push_back(std::move(run));
  }
  if (!moved.empty()) scheduler_.move_runs(moved);
  runs_are_in_place_ = true;
}

/// Returns whether the engine has a new deadline to heed. It is told anew each time, since it may have been rebuilt.
bool ActivityWatch::tell_engine_of_idle_runs() {
  if (!meter_.finds_a_run_idle() && !engine_knows_idle_runs_) return false;
  const Engine& engine = scheduler_.engine();
  const Time now = scheduler_.now();
  bool is_news = false;
  engine_knows_idle_runs_ = false;
  std::vector<std::pair<RunId, std::optional<Time>>> idle;  // Telling the engine may move its runs.
  for (const Run* run : engine.runs()) {
    const std::optional<Duration> timeout = engine.find(run->job)->terms.idle_timeout;
    // A decision is a write, so it hears nothing of a pause that is still far from its warning.
    std::optional<Time> since = meter_.idle_since(*run);
    if (!timeout || (since && now < *since + *timeout / 3)) since.reset();
    idle.emplace_back(run->id, since);
  }
  for (const auto& [run, since] : idle) {
    if (scheduler_.note_idle(run, since) && since) is_news = true;
    if (since) engine_knows_idle_runs_ = true;
  }
  return is_news;
}

bool ActivityWatch::taken_has_changed() {
  if (scheduler_.cluster_sync() != nullptr) return false;  // A manager says so itself.
  return !std::ranges::equal(scheduler_.backend().cluster().nodes, scheduler_.engine().cluster().nodes, {},
                             &Node::taken, &Node::taken);
}

std::vector<RunId> ActivityWatch::runs_to_end(const std::vector<GpuStatus>& gpus) {
  std::set<RunId> on_failed_gpus;
  for (const GpuStatus& gpu : gpus) {
    if (gpu.run && gpu.state == GpuState::failed) on_failed_gpus.insert(*gpu.run);
  }
  if (on_failed_gpus.empty() || scheduler_.observe_mode() != nullptr) return {};
  std::vector<RunId> runs;
  for (const Run& run : scheduler_.store().open_runs()) {
    if (!run.stop && on_failed_gpus.contains(run.id)) runs.push_back(run.id);
  }
  return runs;
}

void ActivityWatch::announce_changes(const std::vector<GpuStatus>& gpus, const GpusOut& out) {
  for (const GpuStatus& gpu : gpus) {
    const auto before = announced_->find(gpu.id);
    if (gpu.state != (before == announced_->end() ? GpuState::ok : before->second)) {
      scheduler_.announce(event_about(gpu));
    }
  }
  Json document = Json::object();
  for (const auto& [gpu, state] : out) document[gpu] = name_of(state);
  scheduler_.store().put_document(gpus_out_document, document.dump());
}

void ActivityWatch::save_activity() {
  const std::map<RunId, Activity> tally = meter_.tally();
  if (tally.empty()) return;
  last_save_ = scheduler_.now();
  save_failed_ = true;
  scheduler_.store().transaction([&] {
    for (const auto& [run, more] : tally) store::Activities{scheduler_.database()}.add(run, more);
  });
  save_failed_ = false;
  meter_.clear();
}

}  // namespace allot::server
