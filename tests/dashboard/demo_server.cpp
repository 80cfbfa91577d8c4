// Feeds a file of jobs to the real server in made-up time, and then serves the state that it has come to.

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <numbers>
#include <numeric>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "cli/framework/program.hpp"
#include "cli/offline/replay/replay.hpp"
#include "dashboard/demo_backend.hpp"
#include "formats/files.hpp"
#include "os/process.hpp"
#include "server/core/state_folder.hpp"
#include "server/http/event_loop.hpp"
#include "server/jobs/submission.hpp"
#include "server/policy/policy_change.hpp"
#include "server/server.hpp"
#include "store/activity.hpp"

namespace allot::server {
namespace {

/// It peaks each afternoon, at most of what the service can meet.
double made_up_demand(const Service& service, Time time) {
  const double days = in_seconds(time) / in_seconds(std::chrono::days{1});
  const double swing = -std::cos(2 * std::numbers::pi * (days - 0.125)) + 0.08 * std::sin(997 * days);
  return service.per_replica * service.max_replicas * (0.5 + 0.3 * swing);
}

class Rehearsal {
 public:
  /// A store that has a past already goes on from there.
  Rehearsal(Store& store, const cli::Inputs& inputs, const PolicyFile& policy, Settings settings, Time begins)
      : store_{store},
        settings_{std::move(settings)},
        assumes_checkpoints_{inputs.options.checkpoints},
        now_{begins},
        backend_{inputs.cluster, inputs.options, [this] { return now(); }} {
    store.database().execute_script("PRAGMA synchronous = OFF");
    settle_startup_policy(store, inputs.cluster, policy, settings_.access.own_user, begins);
    const auto clock = [this] { return ClockReading{now(), now().time_since_epoch(), "rehearsal"}; };
    server_.emplace(store, backend_, clock, settings_);
    server_->advance();
  }

  void play_until(Time until) {
    Scheduler& scheduler = server_->scheduler();
    const bool has_services = !scheduler.engine().policy().services.empty();
    while (now_ < until) {
      // No decision is due, so this only tells when one will be.
      const Time wake = Engine{scheduler.engine()}.decide(now_).wake;
      const Time sample = has_services ? now_ - now_.time_since_epoch() % demand_slot + demand_slot : never;
      now_ = std::max(now_ + Duration{1}, std::min({until, wake, sample, backend_.next_end()}));
      scheduler.advance();
      if (now_ != sample) continue;
      for (const Service& service : std::vector{scheduler.engine().policy().services}) {
        scheduler.observe(service.name, made_up_demand(service, now_));
      }
      scheduler.advance();
    }
  }

  void submit(const TraceJob& job, std::optional<ArrayShape> array = std::nullopt) {
    Scheduler& scheduler = server_->scheduler();
    const Caller caller{.person = {job.request.user, [](std::string_view) { return false; }}, .role = Role::member};
    Submission submission{job.request, command_that_takes(job.duration)};
    if (!job.request.checkpoints && assumes_checkpoints_) submission.request.checkpoints = true;
    submission.array = std::move(array);
    try {
      server::submit(scheduler, submission, caller, settings_.access);
    } catch (const BadInput& refusal) {
      fmt::print(stderr, "note: job {} is refused: {}\n", job.id, refusal.what());
    }
    scheduler.advance();
  }

  /// With sweeps of 50, each like some job of the trace.
  void fill_line(const std::vector<TraceJob>& trace, std::int64_t waiting) {
    const Engine& engine = server_->scheduler().engine();
    for (std::size_t pick = 0; pick < trace.size(); ++pick) {
      const std::int64_t missing = waiting - (std::ssize(engine.jobs()) - std::ssize(engine.runs()));
      if (missing <= 0) return;
      ArrayShape sweep{.indexes = std::vector<int>(std::min<std::int64_t>(missing, 50))};
      std::iota(sweep.indexes.begin(), sweep.indexes.end(), 0);
      submit(trace[pick * 7919 % trace.size()], std::move(sweep));
    }
  }

  /// The server's own meter would need a look every few seconds of the past.
  void make_up_past_readings() {
    store_.transaction([&] {
      for (const Run& run : store_.runs_that_count(Time{})) {
        store::Activities{store_.database()}.add(run.id, made_up_activity(run, run.end.value_or(now_)));
      }
    });
  }

  /// The clock is the machine's from now on.
  void go_live() {
    is_live_ = true;
    backend_.begin_readings();
  }

  Server& server() { return *server_; }

 private:
  [[nodiscard]] Time now() const { return is_live_ ? os::now() : now_; }

  Store& store_;
  Settings settings_;
  bool assumes_checkpoints_;  ///< Of the jobs that do not say, as the simulator does.
  Time now_;
  bool is_live_ = false;
  DemoBackend backend_;
  std::optional<Server> server_;
};

/// The jobs that came before `until`, in order, and later by `shift`.
std::vector<TraceJob> arrivals(std::vector<TraceJob> trace, Time until, Duration shift) {
  std::erase_if(trace, [&](const TraceJob& job) { return job.submit >= until; });
  if (trace.empty()) throw BadInput{"no job comes before --until"};
  std::ranges::stable_sort(trace, {}, &TraceJob::submit);
  for (TraceJob& job : trace) {
    if (!job.request.after.empty()) throw BadInput{fmt::format("job {} depends on another, as none may here", job.id)};
    job.submit += shift;
    if (job.request.deadline) *job.request.deadline += shift;
  }
  return trace;
}

int serve_demo(const cli::Arguments& arguments) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const cli::Inputs inputs = cli::read_inputs(arguments);
  if (!inputs.options.until) cli::Arguments::refuse("until", "say how much of the jobs to play");
  const bool live = arguments.has("live");
  const Time until = live ? os::now() : *inputs.options.until;
  const std::vector<TraceJob> trace = arrivals(inputs.trace, *inputs.options.until, until - *inputs.options.until);

  const StateFolder state{arguments.text("state")};
  EventLoop loop{
      {.address = {"127.0.0.1", static_cast<std::uint16_t>(arguments.integer("port", 0, 65535).value_or(0))}}};
  const Settings settings{.access = {.admin_token = state.admin_token(),
                                     .own_user = "operator",
                                     .own_id = 1,
                                     .shared_account = "operator",
                                     .origin = loop.url()}};
  Store store{state.database()};
  const bool is_new = !store.policy_in_force();
  const PolicyFile policy{"policy.yaml", read_text(arguments.text("policy"))};
  Rehearsal rehearsal{store, inputs, policy, settings, is_new ? trace.front().submit : until};
  if (is_new) {
    for (const TraceJob& job : trace) {
      rehearsal.play_until(job.submit);
      rehearsal.submit(job);
    }
    rehearsal.play_until(until);
    if (live) rehearsal.make_up_past_readings();
  }
  rehearsal.fill_line(trace, arguments.integer("waiting", 0, 1'000'000).value_or(0));
  if (live) {
    rehearsal.play_until(os::now());
    rehearsal.go_live();
  }
  state.publish(loop.url());
  fmt::print("Serving at {}. The token is in {}.\n", loop.url(), state.token_file().string());
  std::ignore = std::fflush(stdout);
  loop.run(rehearsal.server(), -1);
  return 0;
}

cli::Command demo_server_command() {
  std::vector<cli::Option> options = cli::replay_options(/*required=*/true);
  options.insert(options.end(), {{"state", "DIR", "One that has a past already is served as it is", true},
                                 {"port", "N", "On loopback; any free one by default"},
                                 {"waiting", "N", "At the end, submit more jobs until so many wait"}});
  return {.name = "demo_server",
          .summary = "Play a file of jobs through the server until some time, and serve what has come of it",
          .options = std::move(options),
          .flags = {{"live", "Move the jobs so that --until is now, make up readings, and let the clock run on"}},
          .details =
              "Services get a made-up demand. Failures of nodes, idle_after, checkpoint_every and --strategy are not "
              "played.",
          .run = serve_demo};
}

}  // namespace
}  // namespace allot::server

int main(int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  words.front() = "demo_server";
  return allot::cli::run_program(std::vector{allot::server::demo_server_command()}, words);
}
