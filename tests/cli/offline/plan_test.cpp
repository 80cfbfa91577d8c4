#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

const std::string example = ALLOT_SOURCE_DIR "/examples/plan/day.yaml";

TEST(PlanCommand, DrawsAndComparesAndNamesWhatIsLeftOut) {
  const ScratchFolder folder;
  const Invocation run = invoke({"plan", example, "--svg", folder / "day.svg"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, HasSubstr("node 0  GPU  0 |aaaaaaaaaaaa"));
  EXPECT_THAT(run.out, HasSubstr("demo cannot meet its deadline, step 14: from its release it would end at step 16."));
  EXPECT_THAT(run.out, HasSubstr("FIFO, peak reserved"));
  EXPECT_THAT(run.out, HasSubstr("No plan earns more than"));
  EXPECT_THAT(read_text(folder / "day.svg"), HasSubstr(">finetune</text>"));
}

TEST(PlanCommand, PrintsOnlyJsonAndTheSamePlanEachTime) {
  const Json fast = Json::parse(invoke({"plan", example, "--json"}).out);
  const Json again = Json::parse(invoke({"plan", example, "--json"}).out);
  EXPECT_EQ(fast["jobs"], again["jobs"]);
  EXPECT_EQ(fast["services"], again["services"]);
  EXPECT_EQ(fast["jobs"]["pretrain"], (Json{{"start", 0}, {"first_gpu", 0}}));
  EXPECT_EQ(fast["services"]["chat"].size(), 24);
  EXPECT_EQ(fast["left_out"]["demo"]["cause"], "deadline");
  EXPECT_GT(fast["value"], fast["fifo"]["elastic"]["value"]);
  EXPECT_GE(Json::parse(invoke({"plan", example, "--json", "--time-limit", "0.1"}).out)["value"], fast["value"]);
}

TEST(PlanCommand, ProvesAnOptimumThatTheFastBoundMisses) {
  const ScratchFolder folder;
  write_file(
      folder / "p.yaml",
      "{steps: 1, nodes: 1, gpus_per_node: 8, jobs: [{name: a, gpus: 5, steps: 1}, {name: b, gpus: 6, steps: 1}]}");
  EXPECT_NEAR(Json::parse(invoke({"plan", folder / "p.yaml", "--json"}).out)["bound"].get<double>(), 8, 0.1);
  const Invocation run = invoke({"plan", folder / "p.yaml", "--json", "--exact"});
  EXPECT_EQ(run.err, "");
  const Json exact = Json::parse(run.out);
  EXPECT_EQ(exact["optimal"], true);
  EXPECT_EQ(exact["value"], 6);
  EXPECT_EQ(exact["bound"], 6);
}

TEST(PlanCommand, RefusesFlagsThatCannotWork) {
  EXPECT_THAT(invoke({"plan", example, "--time-limit", "0"}), testing::FieldsAre(2, "", HasSubstr("--time-limit: ")));
  EXPECT_THAT(invoke({"plan", example, "--json", "--svg", "-"}), testing::FieldsAre(2, "", HasSubstr("--svg: ")));
}

}  // namespace
}  // namespace allot::cli
