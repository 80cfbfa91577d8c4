#include <string>

#include <gmock/gmock.h>

#include "formats/jobs_file.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

/// The only node is all b's, and it is 2027-01-15 08:00 UTC.
class LentNode : public testing::Test {
 protected:
  std::string text_at(const std::string& path) { return harness.offer({"GET", path, "Bearer secret"}).value().body; }

  std::string file_at(const std::string& path) {
    return harness.offer({"GET", "/api/v1" + path, "Bearer secret"}).value().headers["Content-Disposition"];
  }

  /// A job of a runs for two hours, is preempted for one of b, and then runs again for one hour.
  void lose_two_hours() {
    const int guest = harness.submit({{"team", "a"}, {"gpus", 8}, {"checkpoints", false}, {"max_loss", "unlimited"}});
    harness.pass(2h);
    const int owner = harness.submit({{"team", "b"}, {"gpus", 8}});
    harness.exit(guest, 143);
    harness.exit(owner, 0);
    harness.pass(1h);
    harness.exit(guest, 0);
  }

  void note_save(int job) {
    Store& store = harness.server().scheduler().store();
    allot::Run run = store.runs_of(JobId{job}).back().run;
    run.last_save = Save{*run.end, *run.end, 20min};
    store.put(run);
  }

  JobRequest exported(int job) {
    return parse_jobs(harness.get("/history").at("jobs").get<std::string>(), "", Zone{}).jobs.at(job - 1).request;
  }

  static constexpr const char* teams = "teams: {a: {}, b: {guarantee: 8}, 'Übung \"1\"': {}}\n";
  ServerHarness harness{std::string{teams} + "prices: {default: 1}"};
};

TEST_F(LentNode, LostWorkOutlastsItsRunsInTotalsMetricsAndTheBill) {
  lose_two_hours();
  EXPECT_EQ(harness.get("/report")["total"]["lost"], 16 * 3600);
  harness.settings.retention.history = 1s;
  harness.restart();
  for (int day = 0; day < 40; ++day) harness.pass(24h);
  while (harness.get("/bills/2027-01")["closed"].is_null()) harness.pass(1min);
  EXPECT_EQ(harness.get("/usage?team=a")["usage"][0]["lost"], 16 * 3600);
  EXPECT_THAT(text_at("/metrics"), HasSubstr("allot_lost_gpu_seconds_total{team=\"a\"} 57600\n"));
  EXPECT_EQ(harness.get("/bills/2027-01")["lost_gpu_hours"], 16);
  EXPECT_EQ(harness.get("/bills/2027-01")["cost"], 24);
}

TEST_F(LentNode, AGuaranteeThatWaitsForAProtectedRunShowsInTheMetricsAndTheReport) {
  harness.submit({{"team", "a"}, {"gpus", 8}, {"checkpoints", false}});
  harness.pass(2h);
  EXPECT_THAT(text_at("/metrics"), HasSubstr("allot_guarantee_wait_seconds{team=\"b\"} 0\n"));
  harness.submit({{"team", "b"}, {"gpus", 8}});
  harness.pass(1h);
  EXPECT_THAT(text_at("/metrics"), HasSubstr("allot_guarantee_wait_seconds{team=\"b\"} 3600\n"));
  EXPECT_EQ(harness.get("/report")["total"]["guaranteed_jobs_late"], 1);
}

TEST_F(LentNode, AnExportedJobNeedsOnlyTheWorkThatItKept) {
  lose_two_hours();
  const TraceJob guest = parse_jobs(harness.get("/history").at("jobs").get<std::string>(), "", Zone{}).jobs.at(0);
  EXPECT_EQ(guest.duration, 1h);
  EXPECT_EQ(guest.request.max_loss, unlimited);
}

TEST_F(LentNode, AnExportedJobHasItsRealHabit) {
  const int plain = harness.submit({{"team", "a"}, {"gpus", 1}, {"checkpoints", nullptr}});
  const int reports = harness.submit({{"team", "a"}, {"gpus", 1}, {"checkpoints", nullptr}});
  const int young = harness.submit({{"team", "a"}, {"gpus", 1}, {"checkpoints", nullptr}, {"checkpoint_every", "2h"}});
  const int silent = harness.submit({{"team", "a"}, {"gpus", 1}, {"checkpoints", nullptr}, {"checkpoint_every", "5m"}});
  harness.ask("PUT", "/policy", {{"text", std::string{teams} + "classes: {training: {checkpoints: true}}"}});
  const int by_class = harness.submit({{"team", "a"}, {"gpus", 1}, {"checkpoints", nullptr}});
  harness.pass(1h);
  harness.exit(reports, 0);
  note_save(reports);
  EXPECT_EQ(exported(plain).checkpoints, false);
  EXPECT_EQ(exported(by_class).checkpoints, true);
  EXPECT_EQ(exported(reports).checkpoint_every, 20min);
  EXPECT_EQ(exported(young).checkpoint_every, 2h);
  EXPECT_EQ(exported(silent).checkpoint_every, std::nullopt);
}

TEST_F(LentNode, EachDownloadHasItsOwnName) {
  harness.pass(24h);
  EXPECT_THAT(file_at("/bills/this/download"), HasSubstr("\"bill-2027-01.csv\""));
  EXPECT_THAT(file_at("/bills/this/download?lines=true&team=a"), HasSubstr("\"bill-2027-01-lines-of-a.csv\""));
  EXPECT_THAT(file_at("/report?format=csv&by=user"), HasSubstr("\"report-2027-01-15-to-2027-01-16-by-user.csv\""));
  EXPECT_EQ(file_at("/bills/this/download?team=%C3%9Cbung%20%221%22"),
            "attachment; filename=\"bill-2027-01-of-__bung__1_.csv\"; "
            "filename*=UTF-8''bill-2027-01-of-%C3%9Cbung%20%221%22.csv");
}

}  // namespace
}  // namespace allot::server
