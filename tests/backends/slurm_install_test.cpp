#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "backends/slurm/hook.hpp"
#include "backends/slurm/hook_installer.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"
#include "model/errors.hpp"

namespace allot::slurm {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class HookInstaller : public testing::Test {
 protected:
  Words install(const std::optional<Settings>& running = {}) { return install_hook(folder / "slurm.conf", running); }
  void put(const std::string& name, std::string_view text) { write_file(folder / name, text); }
  std::string text(const std::string& name) { return read_text(folder / name); }
  bool has(const std::string& name) { return std::filesystem::exists(folder / name); }

  ScratchFolder folder;
};

TEST_F(HookInstaller, AddsLuaToTheListThatCountsAndChangesNothingElse) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"A=1", "A=1\n\nJobSubmitPlugins=lua\n"},
      {"#JobSubmitPlugins=lua\n", "#JobSubmitPlugins=lua\n\nJobSubmitPlugins=lua\n"},
      {"JobSubmitPlugins=a # ours\n", "JobSubmitPlugins=a,lua # ours\n"},
      {"JobSubmitPlugins=\r\n", "JobSubmitPlugins=lua\r\n"},
      {"JobSubmitPlugins=lua\njobsubmitplugins = \"a,b\"\n", "JobSubmitPlugins=lua\njobsubmitplugins = \"a,b,lua\"\n"},
      {"A=1 JobSubmitPlugins=a,\\\nb B=2\n", "A=1 JobSubmitPlugins=a,\\\nb,lua B=2\n"},
      {"JobSubmitPlugins=job_submit/lua,a\n", "JobSubmitPlugins=job_submit/lua,a\n"}};
  for (const auto& [before, after] : cases) {
    put("slurm.conf", before);
    install();
    EXPECT_EQ(text("slurm.conf"), after);
    EXPECT_THAT(install(), IsEmpty());
  }
  EXPECT_EQ(text("job_submit.lua"), hook_text());
  EXPECT_TRUE(Mandate::parse(text("allot.conf")).has_left);
}

TEST_F(HookInstaller, FollowsIncludesAndLinks) {
  const std::string main = "ClusterName=Lab\nJobSubmitPlugins=a\nInclude *.conf\ninclude\t%c.conf\n";
  put("slurm.conf", main);
  put("real.conf", "JobSubmitPlugins=b\n");
  std::filesystem::permissions(folder / "real.conf", std::filesystem::perms{0664});
  std::filesystem::create_symlink("real.conf", folder / "lab.conf");
  install();
  EXPECT_EQ(text("slurm.conf"), main);
  EXPECT_EQ(text("real.conf"), "JobSubmitPlugins=b,lua\n");
  EXPECT_EQ(std::filesystem::status(folder / "real.conf").permissions(), std::filesystem::perms{0664});
}

TEST_F(HookInstaller, KeepsASitesHookInUseAndAnUnusedOneUnused) {
  put("slurm.conf", "A=1\n");
  put("job_submit.lua", "-- unused");
  install();
  EXPECT_EQ(text("job_submit.lua.old-1"), "-- unused");
  EXPECT_FALSE(has("site_job_submit.lua"));

  put("job_submit.lua", "-- ours");
  install();
  EXPECT_EQ(text("site_job_submit.lua"), "-- ours");
  EXPECT_EQ(text("job_submit.lua"), hook_text());
}

TEST_F(HookInstaller, UpgradesItsOwnHookAndNeverHasItCallItself) {
  const auto trusting = [](const std::string& users) {
    return absl::StrReplaceAll(std::string{hook_text()}, {{"TRUSTED = {[0] = true}", "TRUSTED = {" + users + "}"}});
  };
  ASSERT_NE(trusting("[7] = true"), hook_text());
  put("slurm.conf", "JobSubmitPlugins=lua\n");
  put("job_submit.lua", trusting("[7] = true") + "-- earlier");
  put("site_job_submit.lua", hook_text());
  install();
  EXPECT_EQ(text("job_submit.lua"), trusting("[7] = true"));
  EXPECT_FALSE(has("site_job_submit.lua"));
  EXPECT_FALSE(has("allot.conf")) << "the hook would stop holding jobs for a server that runs";
}

TEST_F(HookInstaller, ChangesNothingWhereThatCouldBreakSlurm) {
  const auto expect_refusal = [&](const std::optional<Settings>& running, const std::string& words) {
    const auto files = folder.count_files();
    const std::string conf = text("slurm.conf");
    EXPECT_THAT([&] { install(running); }, ThrowsMessage<BadInput>(HasSubstr(words)));
    EXPECT_EQ(folder.count_files(), files);
    EXPECT_EQ(text("slurm.conf"), conf);
  };
  put("slurm.conf", "Include slurm.conf\n");
  expect_refusal({}, "includes itself");
  put("slurm.conf", "Include absent.conf\n");
  expect_refusal({}, "absent.conf");
  put("slurm.conf", "A=1\n");
  expect_refusal(Settings{"PluginDir = " + folder / ""}, "has no job_submit_lua.so");
  put("slurm.conf", "JobSubmitPlugins=lua\n");
  expect_refusal(Settings{"JobSubmitPlugins = throttle,lua"}, "the plugin throttle");
  put("job_submit.lua", "-- one");
  put("site_job_submit.lua", "-- another");
  expect_refusal({}, "exists too");
}

}  // namespace
}  // namespace allot::slurm
