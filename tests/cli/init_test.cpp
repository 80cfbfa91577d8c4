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

TEST(Init, DescribesEachHostToSlurm) {
  const ScratchFolder folder;
  const Invocation done = invoke({"init", "--slurm", "head.example.org:0", "g[1-2]", "old.example.org:V100:1", "--gpus",
                                  "8", "--cpus", "64", "--memory", "100GiB", "--out", folder / "new"});
  EXPECT_THAT(done.out, testing::HasSubstr("2. On g[1-2],old:"));
  EXPECT_THAT(read_text(folder / "new/slurm.conf"),
              testing::AllOf(testing::HasSubstr("SlurmctldHost=head(head.example.org)\n"),
                             testing::HasSubstr("has.\nNodeName=g1 CPUs=64 RealMemory=97280 Gres=gpu:8\n"),
                             testing::HasSubstr(
                                 "NodeName=old NodeAddr=old.example.org CPUs=64 RealMemory=97280 Gres=gpu:v100:1\n")));
  EXPECT_THAT(read_text(folder / "new/gres.conf"),
              testing::HasSubstr("NodeName=old Name=gpu Type=v100 File=/dev/nvidia0 "));
  EXPECT_THAT(read_text(folder / "new/policy.yaml"), testing::HasSubstr("this cluster's 17 GPUs"));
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
