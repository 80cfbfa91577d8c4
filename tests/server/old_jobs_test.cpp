#include <gmock/gmock.h>

#include "os/files.hpp"
#include "server/maintenance/state_files.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

TEST(ARunFromAnOlderStateFolder, IsTakenNotToSave) {
  const std::filesystem::path released = ALLOT_SOURCE_DIR "/tests/server/released/11";
  ServerHarness harness;
  copy(released / "state", harness.folder / "state", std::filesystem::copy_options::recursive);
  harness.now = Time{Duration{std::stoll(os::read_file(released / "backup/taken").value())}} + std::chrono::hours{9};
  harness.backend.listing[RunId{3}] = std::nullopt;
  serve_from(harness, harness.folder / "state");
  harness.ask("POST", "/nodes/gpu-1/drain");
  const Json job = harness.job(3);
  EXPECT_EQ(job["saving"], "never");
  EXPECT_EQ(job["max_loss"], 900);
  EXPECT_EQ(job["runs"][0]["protected"], true);
  EXPECT_THAT(harness.backend.told_to_stop, testing::IsEmpty());
}

}  // namespace
}  // namespace allot::server
