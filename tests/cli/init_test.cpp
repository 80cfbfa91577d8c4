#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/policy_file.hpp"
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

TEST(Init, NeverReplacesAFile) {
  const ScratchFolder folder;
  EXPECT_EQ(invoke({"init", folder / "policy.yaml", "--gpus", "8"}).status, 0);
  EXPECT_EQ(invoke({"init", folder / "policy.yaml", "--gpus", "2"}).status, 2);
  EXPECT_THAT(read_text(folder / "policy.yaml"), testing::HasSubstr("8 GPUs"));
}

}  // namespace
}  // namespace allot::cli
