#include <gmock/gmock.h>

#include "os/files.hpp"
#include "server/office.hpp"
#include "server/upkeep/state_files.hpp"

namespace allot::server {
namespace {

TEST(ARunFromAnOlderStateFolder, IsTakenNotToSave) {
  const std::filesystem::path released = ALLOT_SOURCE_DIR "/tests/server/released/11";
  Office office;
  copy(released / "state", office.folder / "state", std::filesystem::copy_options::recursive);
  office.now = Time{Duration{std::stoll(os::read_file(released / "backup/taken").value())}} + std::chrono::hours{9};
  office.backend.listing[RunId{3}] = std::nullopt;
  serve_from(office, office.folder / "state");
  office.ask("POST", "/nodes/gpu-1/drain");
  const Json job = office.job(3);
  EXPECT_EQ(job["saving"], "never");
  EXPECT_EQ(job["max_loss"], 900);
  EXPECT_EQ(job["runs"][0]["protected"], true);
  EXPECT_THAT(office.backend.told_to_stop, testing::IsEmpty());
}

}  // namespace
}  // namespace allot::server
