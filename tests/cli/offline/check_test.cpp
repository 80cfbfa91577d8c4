#include <cstdlib>

#include <gmock/gmock.h>

#include "cli/invocation.hpp"
#include "client/discovery.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"
#include "os/capture.hpp"

namespace allot::cli {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

/// Whatever servers this machine runs, the command finds none.
class Check : public testing::Test {
 protected:
  void SetUp() override { ::setenv("ALLOT_RUNTIME_DIR", (runtime / "").c_str(), 1); }
  void TearDown() override { ::unsetenv("ALLOT_RUNTIME_DIR"); }

  std::string warnings_for(const std::string& policy) {
    write_file(runtime / "policy.yaml", policy);
    const Invocation done = invoke({"check", runtime / "policy.yaml"});
    EXPECT_EQ(done.status, 0);
    return done.err;
  }

  ScratchFolder runtime;
};

TEST_F(Check, WarnsOfEachNameThatThePeoplesMachineLacks) {
  EXPECT_EQ(warnings_for("teams: {a: {members: [nobody, group:root]}}"), "");
  EXPECT_THAT(warnings_for("administrators: [group:rooot]\nread_only: [nobdy]\n"
                           "teams: {a: {teams: {b: {members: [nobody, deamon], managers: [noobody]}}}}"),
              testing::AllOf(HasSubstr("'administrators' names 'rooot', and this machine has no such group"),
                             HasSubstr("'read_only' names 'nobdy'"), HasSubstr("'members' of a/b names 'deamon'"),
                             HasSubstr("'managers' of a/b names 'noobody'")));
}

TEST_F(Check, WarnsOfAPolicyOfStrangersOnlyOnTheServersMachine) {
  const std::string policy = "teams: {a: {members: [root, nobdy]}}";
  EXPECT_EQ(warnings_for(policy), "");
  const client::ServerSocket server{"state"};
  EXPECT_THAT(warnings_for(policy), HasSubstr("'nobdy', and this machine has no such user"));
}

TEST_F(Check, AcceptsEveryExampleWithoutAWarning) {
  int checked = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator{ALLOT_SOURCE_DIR "/examples"}) {
    const fs::path& folder = entry.path();
    if (!fs::exists(folder / "policy.yaml")) continue;
    const Invocation done = invoke({"check", folder / "policy.yaml", "--cluster", folder / "cluster.yaml"});
    EXPECT_EQ(done.status, 0) << folder;
    EXPECT_EQ(done.err, "");
    ++checked;
  }
  EXPECT_GE(checked, 4);
}

TEST_F(Check, AcceptsThePolicyInTheReference) {
  const ScratchFolder folder;
  const auto first_example = [&](const std::string& page) {
    const std::string text = read_text(ALLOT_SOURCE_DIR "/docs/reference/" + page);
    const std::size_t start = text.find('\n', text.find("```yaml"));
    write_file(folder / page, text.substr(start, text.find("```", start) - start));
    return folder / page;
  };
  const Invocation done = invoke({"check", first_example("policy.md"), "--cluster", first_example("files.md")});
  EXPECT_EQ(done.err, "");
  EXPECT_THAT(done.out, HasSubstr("is valid for 60 GPUs on 8 nodes in 1 pool."));
}

TEST_F(Check, NeedsTheClusterToSeeThatGuaranteesExceedIt) {
  const ScratchFolder folder;
  write_file(folder / "policy.yaml", "tiers: [urgent]\nteams: {a: {guarantee: 9}}");
  write_file(folder / "cluster.yaml", "nodes: [{name: n, gpus: 8}]");
  const Invocation alone = invoke({"check", folder / "policy.yaml", "--json"});
  EXPECT_EQ(alone.status, 0);
  EXPECT_THAT(alone.out, testing::StartsWith("{\n  \"valid\": true,"));
  EXPECT_THAT(alone.err, HasSubstr("tier urgent is granted to no team"));

  const Invocation both = invoke({"check", folder / "policy.yaml", "--cluster", folder / "cluster.yaml", "--json"});
  EXPECT_EQ(both.status, 2);
  EXPECT_EQ(both.out, "");
  EXPECT_THAT(both.err, HasSubstr("policy.yaml:2: guarantees add up to 9 GPUs"));
}

/// What bash offers for the last of the words.
std::string offered(const std::string& words) {
  const std::string script = invoke({"completion", "bash"}).out + "COMP_WORDS=(allot " + words +
                             "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _allot; echo -n ${COMPREPLY[*]}";
  const os::Captured bash = os::capture({.arguments = {"bash"}, .input = script});
  EXPECT_TRUE(bash.succeeded()) << bash.errors;
  return bash.output;
}

TEST(Completion, OffersCommandsAndTheirFlags) {
  EXPECT_EQ(offered("chec"), "check");
  EXPECT_EQ(offered("check policy.yaml --"), "--cluster --encoding --json --help");
  EXPECT_EQ(offered("check --cluster ''"), "");
  EXPECT_EQ(offered("check -- --"), "");
  EXPECT_THAT(invoke({"completion", "csh"}).err, HasSubstr("SHELL: 'csh' is unknown"));
}

}  // namespace
}  // namespace allot::cli
