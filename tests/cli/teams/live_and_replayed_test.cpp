#include <array>
#include <chrono>
#include <string>
#include <thread>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "server/server_harness.hpp"

namespace allot::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* policy_with_every_price = R"(
timezone: Europe/Berlin
contract: {reclaim_after: 1h}
classes: {training: {checkpoints: true}}
teams: {r: {teams: {a: {guarantee: 4, budget: {gpu_hours: 16}}, b: {guarantee: 4}}}}
reservations: [{name: demo, team: r/b, nodes: [gpu-1], from: 2027-01-31T23:00, until: 2027-02-01T01:00}]
prices:
  default: 2.3719
  charged: {price: 1.111, from: 2027-02-01T02:00}
  best_effort: 0.333
  reserved: 1.777
  unused_guarantee: 0.0107)";

struct Order {
  const char* team;
  int hour;  ///< From 2027-01-15 09:00, when the harness's clock begins.
  int gpus;
  int hours;
  const char* tier;
};

// The first is reclaimed for the second, and then spends its budget. The last crosses the reservation and the month's
// end.
constexpr auto orders = std::to_array<Order>({{"r/a", 0, 8, 3, "normal"},
                                              {"r/b", 1, 4, 2, "normal"},
                                              {"r/b", 6, 2, 1, "best-effort"},
                                              {"r/b", 397, 3, 6, "normal"}});
constexpr int last_hour = 405;

void work_through_orders(server::ServerHarness& harness) {
  std::array<int, orders.size()> worked{};
  for (int hour = 0; hour < last_hour; ++hour) {
    for (const Order& order : orders) {
      if (order.hour == hour) harness.submit({{"team", order.team}, {"gpus", order.gpus}, {"tier", order.tier}});
    }
    if (hour == orders[1].hour) harness.exit(1, 0);
    const auto running = harness.server().scheduler().store().open_runs();
    harness.now += 1h;
    for (const auto& run : running) {
      const auto job = static_cast<int>(run.job);
      if (++worked.at(job - 1) == orders.at(job - 1).hours) harness.exit_unseen(job, 0);
    }
    harness.pass(0s);
  }
  while (harness.server().advance() < 100ms) std::this_thread::sleep_for(1ms);
}

TEST(LiveAndReplayed, TheSameRunsGetTheSameBills) {
  server::ServerHarness harness{policy_with_every_price};
  const auto opening = std::chrono::floor<std::chrono::seconds>(harness.now).time_since_epoch().count();
  std::string jobs = "id,team,user,submit,gpus,duration,tier\n";
  for (int id = 1; const Order& order : orders) {
    jobs += fmt::format("{},{},ada,{},{},{}h,{}\n", id++, order.team, opening + 3600 * order.hour, order.gpus,
                        order.hours, order.tier);
  }
  write_file(harness.folder / "jobs", jobs);
  write_file(harness.folder / "policy", policy_with_every_price);
  write_file(harness.folder / "cluster", "nodes: [{name: gpu-1, gpus: 8}]");
  work_through_orders(harness);
  ASSERT_FALSE(harness.get("/bills/2027-01")["closed"].is_null());

  std::string both;
  for (const std::string month : {"2027-01", "2027-02"}) {
    const std::string live =
        harness.offer({"GET", "/api/v1/bills/" + month + "/download?lines=true", "Bearer secret"})->body;
    EXPECT_EQ(live, invoke({"bill", "--csv", "--lines", "--month", month, "--jobs", harness.folder / "jobs", "--policy",
                            harness.folder / "policy", "--cluster", harness.folder / "cluster", "--stop-cost", "0",
                            "--restart-cost", "0", "--until", std::to_string(opening + 3600 * last_hour)})
                        .out);
    both += live;
  }
  for (const char* kind :
       {"charged", "reserved", "over-budget", "best-effort", "unused-reservation", "unused-guarantee"}) {
    EXPECT_THAT(both, testing::HasSubstr(fmt::format(",{},", kind)));
  }
}

}  // namespace
}  // namespace allot::cli
