// Times the engine's decisions on large made-up clusters, and prints a line of JSON for each phase.
// usage: scale pass                    full passes on 1,000 nodes, with 1,000 running and 10,000 waiting jobs
//        scale events [GPUS [EVENTS]]  a crowded cluster, with 100 GPUs and 1,000 waiting jobs for each team
//        scale unsaved [GPUS [EVENTS]] the same, but half of the jobs cannot save and have no time limit
// No two jobs are alike: each has its own CPUs, memory, priority and time limit.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <exception>
#include <map>
#include <numeric>
#include <random>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <sys/resource.h>

#include "engine/engine.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;

constexpr Bytes gibibyte = Bytes{1} << 30U;
constexpr Time opening{std::chrono::days{20'000}};

Cluster cluster_of(int nodes) {
  Cluster cluster;
  for (int node = 0; node < nodes; ++node) {
    cluster.nodes.push_back({.name = fmt::format("n-{}", node),
                             .capacity = {8_gpus, 64 * one, 512 * gibibyte},
                             .rack = fmt::format("r-{}", node / 32)});
  }
  return cluster;
}

Job admitted(const Engine& engine, std::int64_t id, JobRequest request, Time now) {
  std::minstd_rand draw{static_cast<std::uint32_t>(id * 2'654'435'761)};
  const auto between = [&](std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution{low, high}(draw);
  };
  request.resources.cpus = request.resources.gpus.count() * between(one, 8 * one);
  request.resources.memory = request.resources.gpus.count() * between(gibibyte, 64 * gibibyte);
  request.priority = static_cast<int>(between(0, 99));
  request.checkpoints = request.checkpoints.value_or(true);
  if (*request.checkpoints) request.time_limit = 1s * between(24 * 3600, 7 * 24 * 3600);
  return std::get<Job>(engine.admit(JobId{id}, std::move(request), now));
}

/// In CPU time, so that other work on the machine counts for little.
template <typename Work>
double milliseconds_of(const Work& work) {
  const std::clock_t before = std::clock();
  work();
  return 1000.0 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
}

void print(std::vector<double> times, const std::string& more) {
  std::ranges::sort(times);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print(
      R"({{"decisions": {}, "mean_ms": {:.3f}, "p50_ms": {:.3f}, "p99_ms": {:.3f}, "max_ms": {:.3f}, "peak_mb": {}, {}}})"
      "\n",
      times.size(), std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size()),
      times[times.size() / 2], times[times.size() * 99 / 100], times.back(), usage.ru_maxrss / 1024, more);
  std::fflush(stdout);
}

/// No job fits, so each pass has to rule out every one.
void time_full_passes() {
  Policy policy;
  for (int team = 0; team < 10; ++team) policy.teams.push_back({.path = fmt::format("t-{}", team)});
  Engine engine{policy, cluster_of(1000), opening};
  for (int job = 0; job < 11'000; ++job) {
    const Gpus gpus{job < 1000 ? 7 : 2 << (job / 10 % 5)};
    engine.submit(admitted(engine, job + 1, {.team = policy.teams[job % 10].path, .resources = {gpus}}, opening));
    while (job == 999 && engine.is_due(opening)) engine.decide(opening);
  }
  std::vector<double> times;
  // Half of them come after the minimum runtimes have ended.
  for (Time now = opening; now < opening + 2h; now += 10s) {
    times.push_back(milliseconds_of([&] {
      engine.set_outages({}, now);  // Any event makes a pass due.
      engine.decide(now);
    }));
  }
  print(times, fmt::format(R"("running": {}, "jobs": {})", engine.runs().size(), engine.job_count()));
}

/// Departments of 25 teams with five users each. Half of the GPUs are guaranteed, and the policy has express.
class Crowd {
 public:
  Crowd(int gpus, bool all_save)
      : all_save_{all_save}, cluster_{cluster_of(gpus / 8)}, engine_{policy_for(gpus), cluster_, opening} {
    const Saved saved = full_cluster();
    engine_ = Engine{engine_.policy(), cluster_, opening, saved};
    for (int job = 0; job < 10 * gpus; ++job) engine_.submit(next_job(any_team(), any_size(), opening));
  }

  /// One end, arrival or wake-up, with the decision on it. Returns its milliseconds.
  double play_event() {
    // A run that was stopped has ended sooner.
    while (!is_live(ends_.begin()->second.first)) ends_.erase(ends_.begin());
    now_ = std::min({wake_, next_arrival_, ends_.begin()->first});
    Decisions decisions;
    const double time = milliseconds_of([&] {
      if (now_ == ends_.begin()->first) {
        const auto [run, exit] = ends_.extract(ends_.begin()).mapped();
        ended_.insert(run);
        engine_.end_run(run, exit, now_);
      } else if (now_ == next_arrival_) {
        arrive();
      }
      decisions = engine_.decide(now_);
    });
    wake_ = decisions.wake;
    for (const Run& run : decisions.starts)
      ends_.emplace(now_ + (run.express ? 10min : any_duration()), End{run.id, Exit::succeeded});
    for (const Run& run : decisions.stops) {
      ends_.emplace(now_ + 20s, End{run.id, Exit::stopped});
    }
    starts_ += decisions.starts.size();
    stops_ += decisions.stops.size();
    return time;
  }

  [[nodiscard]] Duration played() const { return now_ - opening; }

  [[nodiscard]] std::string totals() const {
    Gpus held;
    for (const Run* run : engine_.runs()) held += run->gpus();
    return fmt::format(
        R"("seconds_played": {:.0f}, "starts": {}, "stops": {}, "running": {}, "gpus_held": {}, "jobs": {})",
        in_seconds(played()), starts_, stops_, engine_.runs().size(), held.count(), engine_.job_count());
  }

 private:
  using End = std::pair<RunId, Exit>;

  static constexpr Duration mean_duration = 3h;

  [[nodiscard]] bool is_live(RunId run) const { return !ended_.contains(run); }

  Policy policy_for(int gpus) {
    Policy policy{.express = Express{}};
    for (int team = 0; team < gpus / 100; ++team) {
      if (team % 25 == 0) policy.teams.push_back({.path = fmt::format("d-{}", team / 25)});
      teams_.push_back(fmt::format("d-{}/t-{}", team / 25, team));
      policy.teams.back().teams.push_back({.path = teams_.back(), .guarantee = {{50_gpus}}});
    }
    return policy;
  }

  /// As if it had run for long: each team holds about its share, in runs of every age, and has had the same before.
  Saved full_cluster() {
    Saved saved;
    std::multimap<Gpus, std::string> teams_by_holding;
    for (const std::string& team : teams_) teams_by_holding.emplace(Gpus{}, team);
    for (std::size_t node = 0; node < cluster_.nodes.size();) {
      const Gpus size = std::min(any_size(), Gpus{8 * static_cast<std::int64_t>(cluster_.nodes.size() - node)});
      // Draws of small sizes fill a whole node, so most of them are skipped.
      if (size < 8_gpus && std::uniform_int_distribution<std::int64_t>{1, 8 / size.count()}(draw_) != 1) continue;
      for (Gpus filled; filled < 8_gpus; filled += size) {
        auto team = teams_by_holding.extract(teams_by_holding.begin());
        add_running_job(saved, team.mapped(), size, node);
        team.key() += size;
        teams_by_holding.insert(std::move(team));
      }
      node += (size.count() + 7) / 8;
    }
    return saved;
  }

  void add_running_job(Saved& saved, const std::string& team, Gpus size, std::size_t first_node) {
    const Time start = opening - std::min<Duration>(any_duration(), 12h);
    const Job& job = saved.jobs.emplace_back(next_job(team, size, start));
    saved.jobs.back().submitted = start;
    Run run{.team = team,
            .user = job.request.user,
            .pool = std::string{default_pool},
            .min_runtime = job.terms.min_runtime};
    for (std::int64_t part = 0; 8 * part < size.count(); ++part) {
      const std::int64_t parts = (size.count() + 7) / 8;
      const Resources& all = job.request.resources;
      run.parts.push_back(
          {cluster_.nodes[first_node + part].name, {std::min(size, 8_gpus), all.cpus / parts, all.memory / parts}});
    }
    const auto save = [&](JobId of, Time from, std::optional<Time> until) {
      run.id = saved.last_run = RunId{number(saved.last_run) + 1};
      run.job = of;
      run.start = run.debts.since = from;
      run.end = until;
      run.outcome = until ? Outcome::finished : Outcome::running;
      saved.runs.push_back(run);
    };
    save(JobId{}, opening - 12h - exponential(10min), start);
    save(job.id, start, std::nullopt);
    ends_.emplace(opening + any_duration(), End{run.id, Exit::succeeded});
  }

  /// Jobs arrive twice as fast as they end, and one in twenty is for debugging.
  void arrive() {
    const bool debugs = std::bernoulli_distribution{0.05}(draw_);
    engine_.submit(next_job(any_team(), debugs ? 1_gpus : any_size(), now_,
                            debugs ? std::optional<Duration>{15min} : std::nullopt));
    next_arrival_ = now_ + exponential(mean_duration / (2 * std::ssize(ends_)));
  }

  Job next_job(const std::string& team, Gpus gpus, Time now, std::optional<Duration> min_runtime = std::nullopt) {
    const std::string user = fmt::format("{}-{}", team, std::uniform_int_distribution{1, 5}(draw_));
    const bool saves = all_save_ || min_runtime || std::bernoulli_distribution{}(draw_);
    return admitted(engine_, ++last_job_,
                    {.team = team, .user = user, .resources = {gpus}, .min_runtime = min_runtime, .checkpoints = saves},
                    now);
  }

  const std::string& any_team() {
    return teams_[std::uniform_int_distribution<std::size_t>{0, teams_.size() - 1}(draw_)];
  }
  /// From 1 to 64, in about the proportions of the Venus trace.
  Gpus any_size() { return Gpus{1 << sizes_(draw_)}; }
  Duration any_duration() { return exponential(mean_duration); }
  Duration exponential(Duration mean) {
    return 1ms + std::chrono::round<Duration>(mean * std::exponential_distribution{}(draw_));
  }

  std::mt19937_64 draw_{1};  // NOLINT(bugprone-random-generator-seed): every run plays the same events.
  std::discrete_distribution<int> sizes_{53, 7, 8, 22, 4, 4, 2};
  std::vector<std::string> teams_;
  bool all_save_;
  Cluster cluster_;
  Engine engine_;
  std::multimap<Time, End> ends_;
  std::set<RunId> ended_;
  std::int64_t last_job_ = 0;
  Time now_ = opening;
  Time wake_ = opening;
  Time next_arrival_ = opening + 1ms;
  std::size_t starts_ = 0;
  std::size_t stops_ = 0;
};

void time_events(int gpus, int events, bool all_save) {
  Crowd crowd{gpus, all_save};
  const auto report = [&](std::string_view phase, std::vector<double> times) {
    print(std::move(times), fmt::format(R"("phase": "{}", {})", phase, crowd.totals()));
  };
  // The runs were not placed by the engine, so the first decisions make all the trades that are due at once.
  report("first", {crowd.play_event()});
  std::vector<double> times;
  while (crowd.played() < 1min) times.push_back(crowd.play_event());
  report("while those runs stop", times);
  times.resize(events);
  std::ranges::generate(times, [&] { return crowd.play_event(); });
  report("steady", times);
}

}  // namespace
}  // namespace allot

int main(int count, char** given) try {
  const std::vector<std::string> words{given + 1, given + count};
  if (words == std::vector<std::string>{"pass"}) {
    allot::time_full_passes();
  } else if (!words.empty() && words.size() <= 3 && (words[0] == "events" || words[0] == "unsaved")) {
    allot::time_events(words.size() > 1 ? std::max(std::stoi(words[1]), 100) : 100'000,
                       words.size() > 2 ? std::max(std::stoi(words[2]), 1) : 20'000, words[0] == "events");
  } else {
    std::fputs("usage: scale pass | scale events|unsaved [GPUS [EVENTS]]\n", stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
