#include <gmock/gmock.h>

#include "server/maintenance/backup.hpp"
#include "server/maintenance/state_files.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;

class AnEnvironment : public testing::Test {
 protected:
  int submit_with(const std::string& secret, Json request = {{"gpus", 8}}) {
    // Larger than a page of the database, so that erasing it frees some.
    request["environment"] = {{"A", secret}, {"B", std::string(10'000, 'x')}, {"C", secret}};
    return harness.submit(std::move(request));
  }

  bool is_on_disk(const std::string& secret) {
    harness.pass(10s);
    return holds_bytes(harness.folder / "", secret);
  }

  ServerHarness harness;
};

TEST_F(AnEnvironment, LeavesNoTraceHoweverItsJobEnds) {
  const int fails = submit_with("of-a-failed-job");
  submit_with("of-its-dependent", {{"gpus", 1}, {"after", {fails}}});
  harness.order(submit_with("of-a-cancelled-job"), "cancel");
  EXPECT_TRUE(is_on_disk("of-a-failed-job"));
  harness.exit(fails, 1);
  submit_with("of-a-late-array", {{"gpus", 1}, {"after", {fails}}, {"array", "1-3"}});
  for (const char* secret : {"of-a-failed-job", "of-its-dependent", "of-a-cancelled-job", "of-a-late-array"}) {
    EXPECT_FALSE(is_on_disk(secret)) << secret;
  }
  EXPECT_EQ(harness.job(fails)["command"], Json::array({"true"}));
}

TEST_F(AnEnvironment, LastsUntilTheLastRunOfItsArrayHasEnded) {
  submit_with("hunter2", {{"gpus", 8}, {"array", "1-3"}, {"retries", 1}});
  harness.order(3, "cancel");
  harness.exit(1, 0);
  harness.exit(2, 1);
  ASSERT_EQ(harness.backend.launches.size(), 3);
  EXPECT_EQ(harness.backend.launches.back().command.environment.at("A"), "hunter2");
  harness.exit(2, 0);
  EXPECT_FALSE(is_on_disk("hunter2"));
}

TEST_F(AnEnvironment, LeavesTheWriteAheadLogOnceAReaderHasGone) {
  const int job = submit_with("hunter2");
  store::Database reader{harness.database};
  reader.execute_script("BEGIN; SELECT count(*) FROM jobs");
  harness.exit(job, 0);
  EXPECT_TRUE(is_on_disk("hunter2"));
  reader.execute_script("COMMIT");
  EXPECT_FALSE(is_on_disk("hunter2"));
}

TEST_F(AnEnvironment, IsInABackupOnlyWhileItsJobNeedsIt) {
  harness.exit(submit_with("of-an-ended-job"), 0);
  submit_with("of-a-running-job");
  back_up(harness.folder / "", harness.folder / "backup", Logs::left_out);
  EXPECT_FALSE(holds_bytes(harness.folder / "backup", "of-an-ended-job"));
  EXPECT_TRUE(holds_bytes(harness.folder / "backup", "of-a-running-job"));
}

}  // namespace
}  // namespace allot::server
