#include "backends/log_file.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backends/local/run_log.hpp"
#include "formats/scratch_folder.hpp"

namespace allot {
namespace {

class ALongLog : public testing::Test {
 protected:
  /// Each block begins with its own offset.
  void write(std::int64_t bytes) {
    for (const std::int64_t until = written + bytes; written < until; written += block) {
      log.write(fmt::format("{:<{}}\n", written, block - 1));
    }
  }
  [[nodiscard]] std::int64_t number_at(std::int64_t offset) const {
    return std::stoll(read_log_file(file, offset, block).bytes);
  }

  static constexpr std::int64_t block = 65536;
  static constexpr std::int64_t mebibytes = 1 << 20;
  ScratchFolder folder;
  std::filesystem::path file = folder / "1.log";
  local::RunLog log{file};
  std::int64_t written = 0;
};

TEST_F(ALongLog, KeepsItsStartAndItsEndAndSaysHowMuchIsGone) {
  write(150 * mebibytes);
  EXPECT_LE(file_size(file), 64 * mebibytes);
  EXPECT_EQ(number_at(0), 0);
  EXPECT_EQ(number_at(-block), written - block);
  EXPECT_EQ(read_log_file(file, 0, 2 * mebibytes).next_offset, mebibytes);
  const LogPiece gap = read_log_file(file, mebibytes, block);
  EXPECT_EQ(gap.bytes, fmt::format("\nallot: {} bytes of output are left out here\n", gap.next_offset - mebibytes));
  EXPECT_EQ(number_at(gap.next_offset), gap.next_offset);
}

TEST_F(ALongLog, LosesNothingOfAFollowerWhoKeepsUp) {
  for (std::int64_t offset = 0; written < 100 * mebibytes;
       offset = read_log_file(file, offset, mebibytes).next_offset) {
    write(mebibytes);
    ASSERT_EQ(number_at(offset), written - mebibytes);
  }
  append_to_log_file(file, "allot: the end\n");
  EXPECT_EQ(read_log_file(file, written, block).bytes, "allot: the end\n");
}

}  // namespace
}  // namespace allot
