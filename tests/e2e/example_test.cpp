#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

using TrainingExample = Site;

const std::string train = "exec '" ALLOT_SOURCE_DIR "/examples/train.py' ";

TEST_F(TrainingExample, ResumesAtTheStepAtWhichItWasStopped) {
  serve();
  const std::string job = submit({"--gpus", "1", "--checkpoints"}, train + "--steps 1000000 --step-seconds 0.001");
  await_log(job, "run 1 starts at step 0\n");
  must({"drill", job});
  await_log(job, "run 2 starts");
  const std::string log = logs(job);
  const std::string step = std::to_string(std::stoi(log.substr(log.rfind(' '))));
  EXPECT_THAT(log, testing::ContainsRegex("told to stop; saved step " + step +
                                          "\n(allot: [^\n]*\n){2}run 2 starts at step " + step + '\n'));
  EXPECT_FALSE(show(job)["runs"][0]["last_save"].is_null());
}

TEST_F(TrainingExample, LearnsItsLine) {
  serve();
  const std::string job = submit({"--gpus", "1"}, train + "--steps 200 --step-seconds 0");
  EXPECT_EQ(wait(job), 0);
  EXPECT_THAT(logs(job), HasSubstr("finished step 200 with weight 3.000"));
}

}  // namespace
}  // namespace allot::e2e
