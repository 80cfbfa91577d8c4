#include <atomic>
#include <csignal>
#include <list>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include <fmt/core.h>

#include "e2e/connection.hpp"
#include "e2e/site.hpp"
#include "os/process.hpp"

namespace allot::e2e {
namespace {

using namespace std::chrono_literals;

constexpr int submitters = 6;
constexpr const char* crash_policy = R"(
version: 1
teams:
  a: {budget: {gpu_hours: 1000, from: 2020-01-01T00:00, until: 2120-01-01T00:00}}
  b: {budget: {gpu_hours: 1000, from: 2020-01-01T00:00, until: 2120-01-01T00:00}})";

int setting(const char* name, int by_default) {
  return std::stoi(os::variable(name).value_or(std::to_string(by_default)));
}

int up_to(int most, std::mt19937& random) { return std::uniform_int_distribution{0, most}(random); }

/// A job that adds its key to the file `ran` each time that it is started.
struct Order {
  std::string key;
  std::string team;
  int gpus = 0;
  int milliseconds = 0;
  int exit_code = 0;
  std::string body;
  std::int64_t id = 0;
};

/// Submits jobs from a thread of its own, and repeats each submission until it is answered.
class Submitter {
 public:
  Submitter(const ScratchFolder& folder, std::uint32_t seed, std::atomic<int>& requests)
      : directory_{folder / ""},
        connection_{folder / "announcements"},
        random_{seed},
        requests_{requests},
        thread_{[this, seed](const std::stop_token& token) { work(token, seed); }} {}

  /// Once its last submission is answered.
  const std::vector<Order>& finish() {
    thread_.request_stop();
    thread_.join();
    return orders_;
  }

  /// The submissions that the server had stored, and was killed before it could answer.
  [[nodiscard]] int answers_lost() const { return answers_lost_; }

 private:
  void work(const std::stop_token& token, std::uint32_t seed) {
    while (!token.stop_requested()) {
      Order order = make_order(fmt::format("{}-{}", seed, orders_.size()));
      ++requests_;
      const Reply reply = insist("POST /api/v1/jobs", order.body, order.key);
      ASSERT_EQ(reply.status, 201) << reply.body;
      if (reply.head.find("Idempotent-Replayed") != std::string::npos) ++answers_lost_;
      order.id = Json::parse(reply.body).at("id");
      orders_.push_back(order);
      // It stays a few jobs ahead, so that the queue is never empty and never long.
      if (orders_.size() > 2) insist(fmt::format("GET /api/v1/jobs/{}/result?wait=10", orders_.end()[-3].id));
    }
  }

  Order make_order(const std::string& key) {
    Order order{key, up_to(1, random_) == 0 ? "a" : "b", 1 + up_to(1, random_), up_to(40, random_), up_to(3, random_)};
    const std::string script =
        fmt::format("echo {} >>ran; sleep {:.3f}; exit {}", key, order.milliseconds / 1000.0, order.exit_code);
    order.body =
        Json{{"team", order.team}, {"gpus", order.gpus}, {"directory", directory_}, {"command", {"sh", "-c", script}}}
            .dump();
    return order;
  }

  Reply insist(const std::string& line, const std::string& body = "", const std::string& key = "") {
    std::optional<Reply> reply;
    EXPECT_TRUE(eventually([&] { return (reply = connection_.ask(line, body, key)).has_value(); })) << line;
    return reply.value_or(Reply{});
  }

  std::string directory_;
  Connection connection_;
  std::mt19937 random_;
  std::atomic<int>& requests_;
  std::vector<Order> orders_;
  int answers_lost_ = 0;
  std::jthread thread_;
};

class Crashes : public Site {
 protected:
  /// A killed server's last child holds the state folder's lock until it has become a launcher.
  void serve_again() {
    ASSERT_TRUE(eventually([&] {
      server.emplace(command(serve_words()));
      return server->shows("Serving") || server->errors().find("another server") == std::string::npos;
    }));
    ASSERT_FALSE(server->has_exited()) << server->errors();
  }

  /// Anywhere in its work; often just after a submission was sent, and sometimes again while it recovers.
  void kill_at_random(std::mt19937& random) {
    std::this_thread::sleep_for(up_to(150, random) * 1ms);
    if (up_to(1, random) == 0) {
      const int before = requests;
      for (int tries = 0; requests == before && tries < 10'000; ++tries) std::this_thread::sleep_for(100us);
      std::this_thread::sleep_for(up_to(3000, random) * 1us);
    }
    EXPECT_FALSE(server->has_exited()) << server->errors();
    kill_server();
    if (up_to(3, random) == 0) {
      server.emplace(command(serve_words()));
      std::this_thread::sleep_for(up_to(50, random) * 1ms);
      kill_server();
    }
  }

  /// Returns the GPU-seconds that its run took.
  static double check(const Order& order, const Json& job) {
    EXPECT_EQ(job.at("exit_code"), order.exit_code) << job;
    EXPECT_EQ(job.at("runs").size(), 1) << job;
    const Json& run = job.at("runs").at(0);
    const double seconds = run.at("end").get<double>() - run.at("start").get<double>();
    EXPECT_GE(seconds * 1000 + 1, order.milliseconds) << job;
    return order.gpus * seconds;
  }

  void check_that_each_ran_once(const std::vector<Order>& orders) {
    std::map<std::string, int> starts;
    std::istringstream lines{read("ran")};
    for (std::string key; lines >> key;) ++starts[key];
    EXPECT_EQ(starts.size(), orders.size());
    Connection connection{folder / "announcements"};
    for (const Order& order : orders) {
      EXPECT_EQ(starts[order.key], 1) << order.key;
      const Reply again = connection.ask("POST /api/v1/jobs", order.body, order.key).value();
      EXPECT_EQ(Json::parse(again.body).at("id"), order.id) << order.key;
    }
  }

  void check_accounts(const std::vector<Order>& orders) {
    std::map<std::int64_t, Json> jobs;
    for (const Json& job : json({"jobs", "--state", "finished,failed,cancelled,stopped"})) jobs[job.at("id")] = job;
    ASSERT_EQ(jobs.size(), orders.size());
    std::map<std::string, double> used;
    for (const Order& order : orders) used[order.team] += check(order, jobs.at(order.id));

    const Json teams =
        Json::parse(Connection{folder / "announcements"}.ask("GET /api/v1/teams").value().body).at("teams");
    ASSERT_EQ(teams.size(), 2);
    for (const Json& team : teams) {
      constexpr double under_a_millisecond = 0.0009;
      EXPECT_NEAR(team.at("used_gpu_hours").get<double>() * 3600, used[team.at("team")], under_a_millisecond);
      EXPECT_NEAR(team.at("budget").at("spent").get<double>() * 3600, used[team.at("team")], under_a_millisecond);
      EXPECT_EQ(team.at("held"), 0);
    }
  }

  std::atomic<int> requests = 0;
};

TEST_F(Crashes, UnderLoadLoseNoJobRunNoneTwiceAndKeepTheAccounts) {
  const int kills = setting("ALLOT_KILLS", 10);
  const int seed = setting("ALLOT_FIRST_SEED", 1);
  SCOPED_TRACE(fmt::format("ALLOT_KILLS={} ALLOT_FIRST_SEED={}", kills, seed));
  std::mt19937 random(seed);
  serve(crash_policy);
  std::list<Submitter> clients;
  for (int i = 0; i < submitters; ++i) clients.emplace_back(folder, random(), requests);
  for (int kill = 0; kill < kills && !HasFailure(); ++kill) {
    kill_at_random(random);
    serve_again();
  }

  std::vector<Order> orders;
  int answers_lost = 0;
  for (Submitter& client : clients) {
    std::ranges::copy(client.finish(), std::back_inserter(orders));
    answers_lost += client.answers_lost();
  }
  ASSERT_TRUE(eventually([&] { return json({"jobs", "--state", "waiting,running,stopping"}).empty(); }));
  ASSERT_GE(orders.size(), submitters);
  check_that_each_ran_once(orders);
  check_accounts(orders);
  fmt::print("{} kills, {} jobs, {} answers lost and asked for again\n", kills, orders.size(), answers_lost);
}

}  // namespace
}  // namespace allot::e2e
