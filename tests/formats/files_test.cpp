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
  EXPECT_THAT(refusal_of([&] { return read_text(folder / "big", {}, 2048); }),
              HasSubstr("larger than the limit of 2KiB"));
  EXPECT_THAT(refusal_of([&] { write_file(folder / "none/runs", ""); }), HasSubstr("none/runs: No such file"));
}

TEST(Text, CannotActOnATerminal) {
  EXPECT_EQ(printable("é\t研\n\x1b[0m\xC2\x9B\xFF"), R"(é\t研\n\x1b[0m\xc2\x9b\xff)");
  EXPECT_EQ(in_quotes(std::string(79, 'a') + "éé"), '\'' + std::string(79, 'a') + "é...'");
}

std::string decoding(std::string bytes, const TextEncoding& encoding) {
  try {
    return decode_text(std::move(bytes), "f", encoding);
  } catch (const BadInput& mistake) {
    return mistake.what();
  }
}

TEST(Text, ThatIsNotUtf8IsRefusedWithItsLine) {
  using namespace std::string_literals;
  const std::string advice = ": this is not text in UTF-8; save it as UTF-8";
  const std::string option = ", or name its encoding with --encoding NAME, such as windows-1252, utf-16 or utf-16be";
  EXPECT_EQ(decoding("\uFEFFéquipe\n", {"UTF-8"}), "équipe\n");
  for (const std::string& bytes : {"é\n\nx\xE9\n"s, "é\r\n\r\n\xC3"s, "\r\r\0"s, "\n\n\xF4\x90\x80\x80"s}) {
    EXPECT_EQ(decoding(bytes, {"UTF-8"}), fmt::format("f:3{}{}", advice, option));
  }
  for (const std::string& utf16 : {"\xFF\xFEx\0"s, "\xFE\xFF\0x"s, "x\0y\0"s, "\0x\0y"s}) {
    EXPECT_EQ(decoding(utf16, {"UTF-8"}), fmt::format("f:1{}{}", advice, option));
  }
  EXPECT_EQ(decoding("\xE9", {}), "f:1" + advice);
}

TEST(Text, IsReadInTheEncodingThatIsNamed) {
  EXPECT_EQ(decoding("\xE9quipe \x80", {"windows-1252"}), "équipe €");
  EXPECT_EQ(decoding("Vi\xEAt", {"windows-1258"}), "Viêt");
  EXPECT_EQ(decoding(std::string(100'000, '\x80'), {"windows-1252"}).size(), 300'000);
  EXPECT_EQ(decoding("plain\n", {"utf-16"}), "plain\n");
  EXPECT_THAT(decoding("\xE9\n\x81", {"windows-1252"}), HasSubstr("f:2: this is not text in windows-1252"));
  for (const char* name : {"klingon", "", "utf-8//IGNORE"}) {
    EXPECT_THAT(refusal_of([&] { return parse_encoding(name); }), HasSubstr("is not an encoding known here")) << name;
  }
}

TEST(Text, InUtf8IsNeverGarbled) {
  EXPECT_THAT(decoding("teams:\n  équipe:\n", {"windows-1252"}),
              HasSubstr("f: this file is UTF-8, which windows-1252 would garble"));
  EXPECT_THAT(decoding("équipe:\r\n# caf\xE9", {"windows-1252"}),
              HasSubstr("f:2: this line is not UTF-8, but line 1 is, which windows-1252 would garble"));
  EXPECT_THAT(decoding("aé", {"utf-16"}), HasSubstr("f: this file is UTF-8"));
  EXPECT_EQ(decoding("é", {"utf8"}), "é");
  // Here the bytes of "\n", "é" and "\r" in UTF-8 come in a row.
  EXPECT_EQ(decoding(std::string{"a\0\x0A\xC3\xA9\x0D", 6}, {"utf-16le"}), "a\uC30A\u0DA9");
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
