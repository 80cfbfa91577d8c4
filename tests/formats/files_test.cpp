#include "formats/files.hpp"

#include <array>
#include <csignal>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/scratch_folder.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(Files, AReplacedOneKeepsItsLinksAndPermissions) {
  const ScratchFolder folder;
  write_file(folder / "runs", "old");
  fs::permissions(folder / "runs", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("runs", folder / "link");
  write_file(folder / "link", "new");
  EXPECT_EQ(read_text(folder / "runs"), "new");
  EXPECT_EQ(fs::status(folder / "runs").permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(folder.count_files(), 2);
}

TEST(Files, AWriteThatFailsHalfwayLeavesTheOldOne) {
  const ScratchFolder folder;
  write_file(folder / "runs", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(write_file(folder / "runs", std::string(100'000, 'x')), std::system_error);
  setrlimit(RLIMIT_FSIZE, &usual);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  EXPECT_EQ(read_text(folder / "runs"), "old");
  EXPECT_EQ(folder.count_files(), 1);
}

TEST(Files, APipeIsWrittenToAndReadFrom) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  if (!fs::exists(fmt::format("/dev/fd/{}", ends[0]))) GTEST_SKIP() << "this system has no /dev/fd";
  write_file(fmt::format("/dev/fd/{}", ends[1]), "through");
  close(ends[1]);
  EXPECT_EQ(read_text(fmt::format("/dev/fd/{}", ends[0])), "through");
  close(ends[0]);
}

TEST(Files, ANewOneNeverReplacesAnother) {
  const ScratchFolder folder;
  write_new_file(folder / "policy", "mine");
  EXPECT_THAT(refusal_of([&] { write_new_file(folder / "policy", "other"); }), HasSubstr("policy exists"));
  EXPECT_EQ(read_text(folder / "policy"), "mine");
  EXPECT_EQ(folder.count_files(), 1);
}

TEST(Files, ANewOneHasThePermissionsThatTheUmaskGives) {
  const ScratchFolder folder;
  const mode_t usual = umask(027);
  write_file(folder / "runs", "");
  write_new_file(folder / "policy", "");
  umask(usual);
  for (const char* name : {"runs", "policy"}) EXPECT_EQ(fs::status(folder / name).permissions(), fs::perms{0640});
}

TEST(Files, AWrongPathIsBadInput) {
  const ScratchFolder folder;
  write_file(folder / "big", std::string(2049, 'x'));
  EXPECT_THAT(refusal_of([&] { return read_text(folder / "none"); }), HasSubstr("none: No such file"));
  EXPECT_THAT(refusal_of([&] { return read_text(folder / "."); }), HasSubstr("Is a directory"));
  EXPECT_THAT(refusal_of([&] { return read_text(folder / "big", 2048); }), HasSubstr("larger than the limit of 2KiB"));
  EXPECT_THAT(refusal_of([&] { write_file(folder / "none/runs", ""); }), HasSubstr("none/runs: No such file"));
}

TEST(Text, CannotActOnATerminal) {
  EXPECT_EQ(printable("é\t研\n\x1b[0m\xC2\x9B\xFF"), R"(é\t研\n\x1b[0m\xc2\x9b\xff)");
  EXPECT_EQ(in_quotes(std::string(79, 'a') + "éé"), '\'' + std::string(79, 'a') + "é...'");
}

TEST(Table, PutsFiguresToTheRight) {
  Table table{{"team", "wait", "note"}};
  table.add({"研究", "1h30m", "a\nb"});
  table.add({"product", "-", "8 GPUs"});
  table.add({"x", "5s"});
  EXPECT_EQ(table.render(),
            "team      wait  note\n"
            "研究     1h30m  a\\nb\n"
            "product      -  8 GPUs\n"
            "x           5s\n");
}

}  // namespace
}  // namespace allot
