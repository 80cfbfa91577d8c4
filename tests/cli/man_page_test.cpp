#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "cli/invocation.hpp"

namespace allot::cli {
namespace {

TEST(Manual, HasEachCommandThatHelpHas) {
  const std::string page = absl::StrReplaceAll(invoke({"manual"}).out, {{"\\-", "-"}});
  for (const Command& command : all_commands()) {
    EXPECT_EQ(page.find("\n.SS " + command.name + '\n') == std::string::npos, command.hidden) << command.name;
  }
}

TEST(Manual, HasTheGroupsThatHelpHas) {
  EXPECT_THAT(invoke({"manual"}).out,
              testing::AllOf(testing::HasSubstr(".SH COMMANDS FOR RUNNING JOBS\n.SS submit\n"),
                             testing::HasSubstr(".SH COMMANDS FOR ADMINISTRATORS\n.SS init\n")));
}

TEST(Manual, KeepsFlagsAndExamplesFitToPaste) {
  EXPECT_THAT(invoke({"manual"}).out,
              testing::AllOf(
                  testing::HasSubstr(".TP\n.B \\-\\-cluster FILE\nAlso check it against this cluster\n"),
                  testing::HasSubstr(".EX\n  allot init \\-\\-slurm head:0 \\(aqgpu[1\\-3]:8\\(aq old:v100:4\n.EE\n")));
}

}  // namespace
}  // namespace allot::cli
