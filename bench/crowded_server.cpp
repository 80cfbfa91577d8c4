// The real server, with its store and its sockets, on a made-up cluster that is full and has a long queue.
// stalls.py starts it, and times its answers.

#include <array>
#include <csignal>
#include <cstdio>
#include <deque>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>

#include "backends/cluster_manager.hpp"
#include "client/discovery.hpp"
#include "formats/files.hpp"
#include "formats/policy/policy_file.hpp"
#include "os/process.hpp"
#include "server/core/state_folder.hpp"
#include "server/http/event_loop.hpp"
#include "server/jobs/submission.hpp"
#include "server/policy/policy_change.hpp"
#include "server/server.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;

/// Its runs do nothing. Each second, the one that started first ends, if there is a queue to replace it.
class MadeUpCluster final : public Backend, public Manager {
 public:
  MadeUpCluster(int nodes, bool ends_runs) : next_end_{ends_runs ? Time{} : never} {
    for (int node = 0; node < nodes; ++node) {
      cluster_.nodes.push_back({.name = fmt::format("n-{}", node + 1), .rack = fmt::format("r-{}", node / 16)});
      cluster_.nodes.back().capacity = {8_gpus, 128'000, Bytes{1} << 40};
    }
  }

  Manager* manager() override { return this; }
  [[nodiscard]] Cluster cluster() const override { return cluster_; }
  std::vector<GpuStatus> gpus() override { return {}; }
  void put_back(const std::string& /*gpu*/) override {}
  void start(const Launch& launch) override {
    if (listing_.emplace(launch.run.id, std::nullopt).second) by_start_.push_back(launch.run.id);
  }
  void stop(RunId run) override { end(run, /*told_to_stop=*/true); }
  Listing list() override {
    if (!by_start_.empty() && os::now() >= next_end_) {
      next_end_ = os::now() + 1s;
      end(by_start_.front(), /*told_to_stop=*/false);
      by_start_.pop_front();
    }
    return listing_;
  }
  void forget(RunId run) override { listing_.erase(run); }
  [[nodiscard]] int doorbell() const override { return doorbell_.reader.get(); }
  [[nodiscard]] LogPiece read_log(JobId /*job*/, std::int64_t /*offset*/, std::size_t /*at_most*/) const override {
    return {};
  }
  void append_to_log(JobId /*job*/, std::string_view /*text*/) override {}
  void remove_log(JobId /*job*/) override {}

  [[nodiscard]] std::string name() const override { return "slurm"; }
  [[nodiscard]] bool observes() const override { return false; }
  [[nodiscard]] bool knows_users() const override { return true; }
  News refresh() override { return {}; }
  Clearance clear(const Job& /*job*/, const std::string& /*account*/, const std::string& /*home*/) override {
    return {};
  }
  void tell(const std::string& /*job*/, const Notice& /*notice*/) override {}
  void dismiss(const std::string& /*job*/, const std::string& /*why*/) override {}
  void set_drained(const std::set<std::string>& /*nodes*/) override {}
  void resume(const std::string& /*node*/) override {}
  void scale(const std::string& /*deployment*/, int /*replicas*/) override {}

 private:
  void end(RunId run, bool told_to_stop) {
    const auto found = listing_.find(run);
    if (found != listing_.end() && !found->second) found->second = {os::now(), 0, told_to_stop};
  }

  Cluster cluster_;
  Listing listing_;
  std::deque<RunId> by_start_;
  Time next_end_;
  os::Pipe doorbell_ = os::open_pipe();
};

/// Makes jobs of which hardly two are alike.
class JobMaker {
 public:
  JobMaker(Store& store, const Engine& engine)
      : store_{store}, engine_{engine}, command_{store.add(JobCommand{.arguments = {"train"}, .directory = "/"})} {
    for (const Team* team : engine.policy().all_teams()) {
      if (team->teams.empty()) teams_.push_back(team->path);
    }
  }

  /// Each node has runs of 4, 2 and 2 GPUs, or one of 8.
  void fill(const Node& node) {
    for (const int gpus : pick(2) == 0 ? std::vector{4, 2, 2} : std::vector{8}) {
      const Job job = next_job(gpus);
      engine_.submit(job);
      store_.put(JobRecord{.job = job, .command = command_, .state = JobState::running});
      store_.put(engine_.adopt(job.id, {{node.name, job.request.resources}}, os::now()));
    }
  }

  void add_waiting_job(bool on_hold) {
    constexpr std::array sizes{1, 1, 1, 2, 2, 3, 4, 4, 6, 8, 8, 16, 32, 64};
    JobRecord record{.job = next_job(sizes.at(pick(sizes.size()))), .command = command_};
    record.job.on_hold = on_hold;
    store_.put(record);
  }

 private:
  int pick(std::size_t choices) { return static_cast<int>(random_() % choices); }

  Job next_job(int gpus) {
    JobRequest request{.team = teams_.at(pick(teams_.size()))};
    request.name = fmt::format("job-{}", ++count_);
    request.user = fmt::format("user-{}", pick(5000));
    request.resources = {Gpus{gpus}, gpus * (1000 + pick(15'000)), gpus * (Bytes{1 + pick(100'000)} << 20)};
    request.priority = -pick(100);
    request.time_limit = std::chrono::minutes{60 + pick(3000)};
    request.checkpoints = pick(4) > 0;
    return admit_job(engine_, JobId{count_}, std::move(request), Authority::administrator, os::now());
  }

  Store& store_;
  Engine engine_;
  CommandId command_;
  std::vector<std::string> teams_;
  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed): each run has the same jobs.
  std::int64_t count_ = 0;
};

void crowd(Store& store, MadeUpCluster& backend, const PolicyFile& policy, int waiting, bool on_hold) {
  const Cluster cluster = backend.cluster();
  settle_startup_policy(store, cluster, policy, os::user_name(), os::now());
  store.transaction([&] {
    store.put_document("backend", backend.name());
    JobMaker maker{store, Engine{parse_policy(policy.text, policy.name), cluster, os::now()}};
    for (const Node& node : cluster.nodes) maker.fill(node);
    for (int job = 0; job < waiting; ++job) maker.add_waiting_job(on_hold);
  });
  store.database().empty_log();
  for (const Run& run : store.open_runs()) backend.start({.run = run});
}

void serve(const std::vector<std::string>& words) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const StateFolder state{words.at(0)};
  EventLoop loop{{.address = {"127.0.0.1", 0}}};
  Store store{state.database()};
  const bool on_hold = words.back() == "on-hold";
  MadeUpCluster backend{std::stoi(words.at(2)) / 8, !on_hold};
  crowd(store, backend, {"policy.yaml", read_text(words.at(1))}, std::stoi(words.at(3)), on_hold);

  const Settings settings{.access = {.admin_token = state.admin_token(),
                                     .own_user = os::user_name(),
                                     .own_id = ::geteuid(),
                                     .shared_account = os::user_name(),
                                     .origin = loop.url()}};
  const Time began = os::now();
  Server server{store, backend, read_machines_clocks, settings};
  while (server.advance() == Duration{}) continue;
  const client::ServerSocket socket{state.path()};
  state.publish(loop.url());
  fmt::print("{}\n", in_seconds(os::now() - began));
  std::ignore = std::fflush(stdout);
  loop.run(server, socket.descriptor());
}

}  // namespace
}  // namespace allot::server

int main(int argc, char** argv) try {
  if (argc != 5 && argc != 6) {
    std::fputs(
        "usage: crowded_server NEW_STATE_FOLDER POLICY GPUS WAITING_JOBS [on-hold]\n"
        "Once it serves, it prints how many seconds it took to start.\n",
        stderr);
    return 2;
  }
  allot::server::serve({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
