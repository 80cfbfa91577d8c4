#include <sys/stat.h>

#include "e2e/site.hpp"
#include "os/files.hpp"

namespace allot::e2e {
namespace {

class SafeDefaults : public Site {
 protected:
  [[nodiscard]] bool state_folder_holds(const std::string& text) const {
    return std::ranges::any_of(std::filesystem::recursive_directory_iterator{folder / state}, [&](const auto& entry) {
      const bool is_output = entry.path().extension() == ".log";
      return is_output && os::read_file(entry.path()).value_or("").find(text) != std::string::npos;
    });
  }
};

TEST_F(SafeDefaults, AJobHasItsSubmittersUmask) {
  serve();
  const mode_t before = ::umask(S_IRWXG | S_IRWXO);
  const std::string job = submit({"--gpus", "0", "--output", "out"}, "umask");
  ::umask(before);
  EXPECT_EQ(wait(job), 0);
  EXPECT_EQ(logs(job), "0077\n");
  EXPECT_EQ(std::filesystem::status(folder / "out").permissions(), *os::owner_only);
}

TEST_F(SafeDefaults, AnOutputFileGetsAllOfEveryRunAndSoDoesTheLog) {
  serve();
  const std::string job = submit({"--gpus", "1", "--checkpoints", "--output", "job-%j.out"},
                                 "[ $ALLOT_RESUMED = 1 ] && exec seq 3; trap 'echo saved >&2; exit' TERM; "
                                 "echo ready; sleep 300 & wait");
  await_log(job, "ready");
  must({"drill", job});
  EXPECT_EQ(wait(job), 0);
  EXPECT_EQ(read("job-1.out"), "ready\nsaved\n1\n2\n3\n");
  EXPECT_THAT(logs(job), HasSubstr("ready\nsaved\nallot: run 1 was stopped for a drill; no work is lost\n"));
}

TEST_F(SafeDefaults, WhatATerminalShowedIsWipedUnlessALogWasAskedFor) {
  serve();
  for (const Words& words : {Words{"run", "--gpus", "0", "--log", "--", "sh"}, {"run", "--gpus", "0", "--", "sh"}}) {
    Process user{command(words, Input::terminal)};
    user.type("echo secret-$ALLOT_JOB_ID; exit\n");
    EXPECT_EQ(user.wait(), 0);
    EXPECT_THAT(user.output(), testing::ContainsRegex("secret-[12]"));
  }
  EXPECT_TRUE(eventually([&] { return !state_folder_holds("secret-2"); }));
  EXPECT_THAT(logs("1"), HasSubstr("secret-1"));
}

TEST_F(SafeDefaults, ARunsSecretsAreWipedWhileTheServerIsDown) {
  serve();
  environment["API_KEY"] = "secret-key";
  Process user{command({"run", "--gpus", "0", "--", "sh"}, Input::terminal)};
  user.type("echo secret-$ALLOT_JOB_ID; until [ -e go ]; do sleep 0.05; done; exit\n");
  ASSERT_TRUE(user.shows("secret-1"));
  kill_server();
  EXPECT_TRUE(state_folder_holds("secret-1"));
  write("go");
  EXPECT_TRUE(eventually([&] { return !state_folder_holds("secret-1"); }));
  EXPECT_THAT(read(state + "/runs/1/assignment.json"),
              testing::AllOf(HasSubstr("arguments"), testing::Not(HasSubstr("secret-key"))));
  serve();
  EXPECT_EQ(wait("1"), 0);
}

TEST_F(SafeDefaults, APipeCarriesMoreThanALogKeeps) {
  serve();
  const std::string pipeline =
      "'" ALLOT_PROGRAM "' run --gpus 0 -- head -c 150000000 /dev/zero 2>/dev/null | (sleep 2; wc -c)";
  const std::string job = submit({"--gpus", "0"}, pipeline);
  EXPECT_EQ(wait(job), 0);
  EXPECT_EQ(logs(job), "150000000\n");
  EXPECT_LE(std::filesystem::file_size(folder / (state + "/logs/2.log")), 64 << 20);
}

TEST_F(SafeDefaults, ADurationInAFlagNeedsItsUnit) {
  serve();
  for (const Words& words : {Words{"submit", "--gpus", "0", "--time-limit", "60", "--", "true"},
                             {"run", "--gpus", "0", "--min-runtime", "60", "--", "true"},
                             {"submit", "--gpus", "0", "--deadline", "+60", "--", "true"},
                             {"request", "ask", "limit", "--gpus", "1", "--reason", "x", "--for", "60"},
                             {"reserve", "x", "--team", "default", "--gpus", "4", "--until", "+60"},
                             {"maintenance", "--for", "60"}}) {
    const Result result = allot(words);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.errors, testing::ContainsRegex("60' has no unit; write .?60s, .?60m or .?60h"));
  }
  EXPECT_EQ(show(submit({"--gpus", "0", "--min-runtime", "0", "--time-limit", "01:00:00"}, "true"))["time_limit"],
            3600);
}

TEST_F(SafeDefaults, SinceTakesEveryUnitOfADuration) {
  serve();
  EXPECT_EQ(wait(submit({"--gpus", "0"}, "true")), 0);
  for (const char* ago : {"2w", "2 weeks", "90min", "1day", "3H"}) EXPECT_EQ(json({"jobs", "--since", ago}).size(), 1);
}

}  // namespace
}  // namespace allot::e2e
