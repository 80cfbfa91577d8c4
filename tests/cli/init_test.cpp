#include <filesystem>

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/scratch_folder.hpp"
#include "model/policy_checks.hpp"

namespace allot::cli {
namespace {

TEST(Init, WritesAPolicyThatFitsTheMachineWithOrWithoutItsSuggestions) {
  for (const std::int64_t gpus : {1, 2, 3, 8}) {
    const Cluster machine{.nodes = {{.name = "here", .capacity = {Gpus{gpus}}}}};
    const std::string text = invoke({"init", "-", "--gpus", std::to_string(gpus)}).out;
    const Policy plain = fit_to_cluster(parse_policy(text, "plain"), machine, "plain");
    EXPECT_THAT(policy_warnings(plain, &machine, "plain"), testing::IsEmpty());

    const std::string uncommented = absl::StrReplaceAll(text, {{"\n    # ", "\n    "}});
    EXPECT_TRUE(fit_to_cluster(parse_policy(uncommented, "full"), machine, "full").teams.at(1).budget);
  }
}

TEST(Init, WritesEachHostAScriptThatOnlyItsOwnerCanRead) {
  using testing::HasSubstr;
  const ScratchFolder folder;
  const Invocation done = invoke({"init", "--slurm", "head.example.org:0", "g[1-2]", "old.example.org:V100:1", "--gpus",
                                  "8", "--cpus", "64", "--memory", "100GiB", "--out", folder / "new"});
  EXPECT_THAT(done.out, testing::ContainsRegex("root@g1 .*root@g2 .*root@old.example.org .*root@head.example.org "));
  EXPECT_THAT(
      read_text(folder / "new/old.sh"),
      testing::AllOf(HasSubstr("HOST=old\nGPUS=1\nMODEL=v100\nMOST_CPUS=64\nMOST_MEMORY=102400\n"),
                     HasSubstr("CONTROLLER_ADDRESS=head.example.org\n"), testing::Not(HasSubstr("PRIVATE KEY"))));
  EXPECT_THAT(read_text(folder / "new/head.sh"),
              testing::AllOf(HasSubstr("NODES=(g1 g2 old)\n"), HasSubstr("s 17 GPUs"), HasSubstr("PRIVATE KEY")));
  for (const auto& file : std::filesystem::directory_iterator{folder / "new"}) {
    EXPECT_EQ(file.status().permissions() & ~std::filesystem::perms::owner_all, std::filesystem::perms::none) << file;
  }
}

TEST(Init, GivesALaterHostTheSameKeysAndAnotherClusterItsOwn) {
  const ScratchFolder folder;
  const auto key_in = [&](const std::string& script) {
    const std::string text = read_text(folder / script);
    return text.substr(text.find("MUNGE_KEY="), 100);
  };
  invoke({"init", "--slurm", "head:0", "g1:8", "--out", folder / "one"});
  const Invocation later = invoke({"init", "--slurm", "head:0", "g2:4", "--out", folder / "one"});
  EXPECT_THAT(later.out, testing::AllOf(testing::HasSubstr("Kept "), testing::HasSubstr("root@g2 ")));
  EXPECT_EQ(key_in("one/g2.sh"), key_in("one/g1.sh"));
  EXPECT_THAT(invoke({"init", "--slurm", "g2:4", "--out", folder / "one"}).err,
              testing::HasSubstr("no keys of a cluster whose first host is g2"));
  invoke({"init", "--slurm", "head:0", "g1:8", "--out", folder / "two"});
  EXPECT_NE(key_in("two/g1.sh"), key_in("one/g1.sh"));
}

TEST(Init, RefusesHostsThatSlurmWouldAndWritesNothing) {
  const ScratchFolder folder;
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"10.0.0.1:8"}, "is not a host's name"},
      {{"a\nInclude=x:8"}, "is not a list of nodes"},
      {{"a=b:8"}, "is not a host's name"},
      {{"a:8", "a.example.org:8"}, "'a' is there twice"},
      {{"a:4090:8"}, "begin a model with a letter"},
      {{"a:x:y:8"}, "is not HOST, HOST:GPUS"},
      {{"a$(reboot):8"}, "is not a"},
      {{"a:8", "--package", "/etc/passwd"}, "is not a .deb"},
      {{"a:0"}, "no host has a GPU"},
      {{"a:8", "b:0"}, "only the first host"}};
  for (auto [words, mistake] : cases) {
    words.insert(words.begin(), {"init", "--out", folder / "", "--slurm"});
    EXPECT_THAT(invoke(words).err, testing::HasSubstr(mistake));
  }
  write_file(folder / "policy.yaml", "mine");
  EXPECT_EQ(invoke({"init", "--out", folder / "", "--slurm", "a:8"}).status, 2);
  EXPECT_EQ(folder.count_files(), 1);
}

TEST(Init, PutsTheSchemaWhereThePolicySaysItIs) {
  const ScratchFolder folder;
  invoke({"init", folder / "mine.yaml", "--gpus", "8"});
  EXPECT_THAT(read_text(folder / "mine.yaml"),
              testing::StartsWith("# yaml-language-server: $schema=policy.schema.json\n"));
  EXPECT_EQ(read_text(folder / "policy.schema.json"), invoke({"schema"}).out);
}

TEST(Init, NeverReplacesAFile) {
  const ScratchFolder folder;
  write_file(folder / "policy.schema.json", "mine");
  EXPECT_EQ(invoke({"init", folder / "policy.yaml", "--gpus", "8"}).status, 0);
  EXPECT_EQ(invoke({"init", folder / "policy.yaml", "--gpus", "2"}).status, 2);
  EXPECT_THAT(read_text(folder / "policy.yaml"), testing::HasSubstr("8 GPUs"));
  EXPECT_EQ(read_text(folder / "policy.schema.json"), "mine");
}

}  // namespace
}  // namespace allot::cli
