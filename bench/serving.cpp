// Measures a real server: durable submissions per second, and the time from a submission to its command's start.
// usage: serving. The state folders are in $TMPDIR, so that chooses the disk.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <ctime>
#include <functional>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/connection.hpp"
#include "e2e/process.hpp"
#include "formats/scratch_folder.hpp"
#include "formats/table.hpp"
#include "os/process.hpp"
#include "store/database.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

constexpr int submissions = 5000;
constexpr int starts = 300;
constexpr int rounds = 3;

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>{Clock::now() - start}.count(); }

std::string job_of(const Words& command) { return Json{{"gpus", 1}, {"command", command}}.dump(); }

Json must(e2e::Connection& connection, const std::string& line, const std::string& body = "") {
  const e2e::Reply reply = connection.ask(line, body).value_or(e2e::Reply{.body = "no answer"});
  if (reply.status / 100 != 2) throw std::runtime_error{line + ": " + reply.body};
  return Json::parse(reply.body);
}

/// A new server with eight GPUs.
class Server {
 public:
  Server() {
    process_.emplace(command({"serve", "--state", "state", "--gpus", "8", "--listen", "127.0.0.1:0"}));
    if (!process_->shows("Serving")) throw std::runtime_error{process_->errors()};
    // The server would wait once its log had filled the pipe.
    log_reader_ = std::jthread{[this](const std::stop_token& token) {
      for (; !token.stop_requested(); std::this_thread::sleep_for(50ms)) process_->errors();
    }};
  }

  [[nodiscard]] e2e::Connection connect() const { return e2e::Connection{folder_ / "runtime"}; }
  [[nodiscard]] JobCommand command(Words words) const {
    Environment environment = os::environment();
    environment.erase("ALLOT_URL");
    environment["ALLOT_RUNTIME_DIR"] = folder_ / "runtime";
    return {.arguments = std::move(words), .directory = folder_ / "", .environment = environment};
  }

 private:
  ScratchFolder folder_;
  std::optional<e2e::Process> process_;
  std::jthread log_reader_;
};

struct Rate {
  double per_second = 0;
  double busy = 0;  ///< The part of one CPU that this process used.

  friend auto operator<=>(const Rate&, const Rate&) = default;
};

Rate rate_of(const std::function<void()>& all_submissions) {
  const std::clock_t cpu = std::clock();
  const Clock::time_point start = Clock::now();
  all_submissions();
  const double seconds = seconds_since(start);
  return {submissions / seconds, static_cast<double>(std::clock() - cpu) / CLOCKS_PER_SEC / seconds};
}

/// One row in each, with the server's settings.
Rate bare_commits() {
  const ScratchFolder folder;
  store::Database database{folder / "bare.db"};
  database.execute_script("CREATE TABLE jobs (id INTEGER PRIMARY KEY, body TEXT)");
  const std::string job = job_of({"true"});
  return rate_of([&] {
    for (int i = 0; i < submissions; ++i) database.execute("INSERT INTO jobs (body) VALUES (?)", {job});
  });
}

/// The node is drained, so the jobs join the queue and none starts.
Rate submissions_from(int clients) {
  const Server server;
  e2e::Connection admin = server.connect();
  const std::string node = must(admin, "GET /api/v1/nodes").at("nodes").at(0).at("name");
  must(admin, "POST /api/v1/nodes/" + node + "/drain");

  const std::string job = job_of({"true"});
  std::atomic<int> next = 0;
  std::atomic<int> created = 0;
  const auto client = [&] {
    e2e::Connection connection = server.connect();
    for (int i = next++; i < submissions; i = next++) {
      if (connection.ask("POST /api/v1/jobs", job, std::to_string(i)).value_or(e2e::Reply{}).status == 201) ++created;
    }
  };
  const Rate rate = rate_of([&] {
    std::vector<std::jthread> threads(clients);
    for (std::jthread& thread : threads) thread = std::jthread{client};
  });
  admin = server.connect();  // The server closes a connection that stands idle.
  const int waiting = must(admin, "GET /api/v1/teams").at("teams").at(0).at("waiting_jobs");
  if (created != submissions || waiting != submissions) {
    throw std::runtime_error{fmt::format("of {} jobs, {} were made and {} wait", submissions, created.load(), waiting)};
  }
  return rate;
}

void report_submissions() {
  const Words names{"bare SQLite commits", "1 client", "32 clients"};
  std::vector<std::vector<Rate>> rates(names.size());
  for (int round = 0; round < rounds; ++round) {
    rates[0].push_back(bare_commits());
    rates[1].push_back(submissions_from(1));
    rates[2].push_back(submissions_from(32));
  }
  Table table{{"durable submissions", "per second", "least", "most", "against bare", "clients' CPU"}};
  for (std::size_t row = 0; row < names.size(); ++row) {
    std::ranges::sort(rates[row]);
    const Rate median = rates[row][rounds / 2];
    table.add({names[row], fmt::format("{:.0f}", median.per_second),
               fmt::format("{:.0f}", rates[row].front().per_second),
               fmt::format("{:.0f}", rates[row].back().per_second),
               fmt::format("{:.2f}", median.per_second / rates[0][rounds / 2].per_second),
               row == 0 ? "-" : fmt::format("{:.0f}%", 100 * median.busy)});
  }
  fmt::print("{}\n", table.render());
}

/// A command that tells this process the moment that it runs.
class Stopwatch {
 public:
  Stopwatch() {
    ensure(::mkfifo(path_.c_str(), S_IRUSR | S_IWUSR) == 0, "a pipe can be made");
    pipe_ = os::Descriptor::open(path_, O_RDWR);
  }

  [[nodiscard]] Words command() const { return {"/bin/sh", "-c", "echo >\"$0\"", path_}; }

  /// In milliseconds.
  [[nodiscard]] double time(const std::function<void()>& launch) const {
    std::this_thread::sleep_for(20ms);  // For the last one to be cleared away.
    const Clock::time_point start = Clock::now();
    launch();
    ensure(pipe_.read_some(1) == "\n", "the command has run");
    return 1000 * seconds_since(start);
  }

 private:
  ScratchFolder folder_;
  std::string path_ = folder_ / "started";
  os::Descriptor pipe_;
};

void report_starts() {
  const Server server;
  e2e::Connection connection = server.connect();
  const Stopwatch stopwatch;
  Words command = stopwatch.command();
  Words submit{"submit", "--gpus", "1", "--"};
  submit.insert(submit.end(), command.begin(), command.end());

  const Words names{"bare spawn", "POST /api/v1/jobs", "allot submit"};
  std::vector<std::vector<double>> times(names.size());
  int jobs = 0;
  const auto await_job = [&] { must(connection, fmt::format("GET /api/v1/jobs/{}/result?wait=10", ++jobs)); };
  for (int i = 0; i < starts; ++i) {
    pid_t child = 0;
    times[0].push_back(stopwatch.time([&] {
      ensure(::posix_spawn(&child, "/bin/sh", nullptr, nullptr, os::as_argv(command).data(), environ) == 0,
             "sh starts");
    }));
    ::waitpid(child, nullptr, 0);
    times[1].push_back(stopwatch.time([&] { must(connection, "POST /api/v1/jobs", job_of(command)); }));
    await_job();
    std::optional<e2e::Process> client;
    times[2].push_back(stopwatch.time([&] { client.emplace(server.command(submit)); }));
    await_job();
  }

  Table table{{"until the command runs", "p50 ms", "p99 ms", "most ms", "p50 against bare"}};
  for (std::size_t row = 0; row < names.size(); ++row) {
    std::ranges::sort(times[row]);
    const auto percentile = [&](int percent) { return fmt::format("{:.1f}", times[row][starts * percent / 100 - 1]); };
    table.add({names[row], percentile(50), percentile(99), percentile(100),
               fmt::format("{:.1f}", times[row][starts / 2 - 1] / times[0][starts / 2 - 1])});
  }
  fmt::print("{}", table.render());
}

}  // namespace
}  // namespace allot

int main() try {
  allot::report_submissions();
  allot::report_starts();
} catch (const std::exception& error) {
  fmt::print(stderr, "serving: {}\n", error.what());
  return 1;
}
