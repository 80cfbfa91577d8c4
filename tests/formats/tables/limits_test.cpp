#include <cstdio>
#include <filesystem>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <unistd.h>

#include "formats/cluster_file.hpp"
#include "formats/demand_file.hpp"
#include "formats/files.hpp"
#include "formats/jobs_file.hpp"
#include "formats/packing.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/scratch_folder.hpp"
#include "model/refusal.hpp"

namespace allot {
namespace {

using testing::HasSubstr;

std::string repeated(std::string_view piece, std::size_t times) {
  std::string text;
  for (std::size_t done = 0; done < times; ++done) text += piece;
  return text;
}

class Limits : public testing::Test {
 protected:
  using Read = void (*)(const std::string& path);

  static void as_policy(const std::string& path) { read_policy(path); }
  static void as_cluster(const std::string& path) { read_cluster(path, {}); }
  static void as_jobs(const std::string& path) { read_jobs(path, {}); }
  static void as_demand(const std::string& path) { read_demand_file(path, {}, {}); }

  void SetUp() override {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer cannot work under a cap on memory";
#endif
  }

  [[nodiscard]] std::string file_of(std::string_view bytes) const {
    write_file(folder_ / "file", bytes);
    return folder_ / "file";
  }

  static void expect_under_a_cap(Read read, const std::string& path, const char* verdict) {
    const auto attempt = [&] {
      constexpr rlimit cap{400 << 20, 400 << 20};
      if (setrlimit(RLIMIT_AS, &cap) != 0) _exit(1);
      fmt::print(stderr, "{}", refusal_of([&] { read(path); }));
      _exit(0);
    };
    EXPECT_EXIT(attempt(), testing::ExitedWithCode(0), HasSubstr(verdict));
  }

 private:
  ScratchFolder folder_;
};

TEST_F(Limits, OnSizeHoldForFilesAndStreams) {
  const std::string path = file_of("");
  std::filesystem::resize_file(path, max_csv_bytes + 1);
  expect_under_a_cap(as_jobs, path, "larger than the limit of 1GiB");
  expect_under_a_cap(as_policy, "/dev/zero", "larger than the limit of 16MiB");
  expect_under_a_cap(as_jobs, "/dev/zero", "too large for the memory");
}

TEST_F(Limits, HoldForWhatAFileUnpacksTo) {
  const std::string bomb = file_of(repeated(gzipped(std::string(1 << 20, '\n')), 900));
  expect_under_a_cap(as_policy, bomb, "unpacked, it is larger than the limit of 16MiB");
  expect_under_a_cap(as_jobs, bomb, "more than 200 times its size");
}

TEST_F(Limits, HoldForYaml) {
  expect_under_a_cap(as_policy, file_of(repeated("- ", 1000)), "nested more than 64 deep");
  expect_under_a_cap(as_policy, file_of(std::string(max_yaml_bytes, '[')), "marks of punctuation in one bracket");
  expect_under_a_cap(as_policy, file_of('[' + repeated(repeated("a,", 1000), 8000)), "marks of punctuation");
  std::string doubling = "a0: &a0 [x]\n";
  for (int i = 1; i < 40; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  expect_under_a_cap(as_policy, file_of(doubling), "more than 1000000 values");
}

TEST_F(Limits, HoldForWhatACountMakes) {
  expect_under_a_cap(as_cluster, file_of("nodes: {name: n, count: 1000000, gpus: 8}"), "more than 1000000 GPUs");
  expect_under_a_cap(as_cluster, file_of("nodes: {name: n, count: 1000000, gpus: 0, data: [a, b]}"), "data labels");
}

TEST_F(Limits, HoldForColumns) {
  expect_under_a_cap(as_demand, file_of("time" + std::string(20'000, ',')), "more than 16384 cells");
}

TEST_F(Limits, AreNotReachedByBlankRows) {
  expect_under_a_cap(as_jobs, file_of("id,team,submit,gpus,duration\nx" + std::string(max_yaml_bytes, '\n')),
                     "team is empty");
}

TEST(PackedFiles, ThatAreBrokenOrOfAnotherKindSaySo) {
  const ScratchFolder folder;
  const auto verdict = [&](const std::string& bytes) {
    write_file(folder / "file", bytes);
    return refusal_of([&] { return read_text(folder / "file"); });
  };
  const std::string packed = gzipped("teams: {a: }");
  for (std::size_t size = 2; size < packed.size(); ++size) {
    EXPECT_THAT(verdict(packed.substr(0, size)), HasSubstr("cut short")) << size;
  }
  EXPECT_THAT(verdict(std::string{packed}.replace(packed.size() - 8, 4, "sum?")), HasSubstr("damaged"));
  EXPECT_THAT(verdict(packed + "more text"), HasSubstr("damaged"));
  EXPECT_THAT(verdict(packed + std::string(512, '\0') + packed), HasSubstr("damaged"));
  EXPECT_THAT(verdict(gzipped(packed)), HasSubstr("twice"));
  EXPECT_THAT(verdict("\x28\xB5\x2F\xFD"), HasSubstr("zstd"));
}

}  // namespace
}  // namespace allot
