#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

using Queue = Site;

TEST_F(Queue, AJobHasItsSubmittersDirectoryAndEnvironmentButNotTheToken) {
  serve();
  const std::string url = read(state + "/url");
  environment["ALLOT_URL"] = url.substr(0, url.find('\n'));
  environment["ALLOT_TOKEN"] = read(state + "/admin.token");
  environment["SEED"] = "42";
  write("data", "here\n");
  const std::string job =
      submit({"--gpus", "0"}, "cat data; echo $SEED $ALLOT_JOB_ID [$ALLOT_TOKEN] [${CUDA_VISIBLE_DEVICES-unset}]");
  EXPECT_EQ(allot({"logs", "-f", job}).output, "here\n42 " + job + " [] []\n");
}

TEST_F(Queue, SubmitSaysWhyAJobWaitsAndCancelEndsIt) {
  serve();
  const std::string first = submit({"--gpus", "4"}, until_go);
  const Result second = allot({"submit", "--gpus", "1", "--", "true"});
  EXPECT_EQ(second.output, "2\n");
  EXPECT_THAT(second.errors, HasSubstr("waits because"));
  must({"cancel", "2", first});
  EXPECT_EQ(wait("2"), 1);
  EXPECT_NE(wait(first), 0);
  EXPECT_EQ(show(first)["state"], "cancelled");
}

TEST_F(Queue, JobsThatAreNamedTogetherAreChangedInOneStepOrNotAtAll) {
  serve();
  const std::string running = submit({"--gpus", "4"}, until_go);
  const std::string next = submit({"--gpus", "4"}, "true");
  const std::string array = submit({"--gpus", "2", "--array", "0-2"}, "true");
  EXPECT_EQ(allot({"hold", next, running}).status, 2);
  EXPECT_EQ(show(next)["on_hold"], false);

  EXPECT_EQ(
      allot({"cancel", running, next, array, next}).output,
      "Job 1 is cancelled; its run is told to stop.\nJob 2 is cancelled.\nEach of 3 jobs of array 3 is cancelled.\n");
  await_state(running, "cancelled");
  for (const std::string& job : {next, array}) EXPECT_TRUE(show(job)["runs"].empty());
}

TEST_F(Queue, MistakenOrdersAreAnsweredWithWhatToDo) {
  serve();
  submit({"--gpus", "4"}, until_go);
  const Result release = allot({"release", submit({"--gpus", "1"}, "true")});
  EXPECT_EQ(release.status, 0);
  EXPECT_EQ(release.output, "Job 2 is not on hold; 'allot why 2' says what it waits for.\n");
  EXPECT_THAT(allot({"jobs", "--state", "pending"}).errors, HasSubstr("did you mean 'waiting'?"));
  EXPECT_THAT(allot({"undrain"}).errors, HasSubstr("did you mean 'resume'?"));
}

TEST_F(Queue, SharedGpusShowEachOfTheirJobsAndWhatTheyLeave) {
  serve();
  for (const char* gpus : {"2", "0.6", "0.7", "0.25"}) submit({"--gpus", gpus}, until_go);
  const std::string split = "split over 2 shared GPUs, at most 0.4 on one";
  EXPECT_THAT(allot({"why", submit({"--gpus", "0.45"}, "true")}).output, HasSubstr("0.45 free (" + split + ')'));
  await_log("4", "ready");
  const std::string nodes = allot({"nodes"}).output;
  EXPECT_THAT(nodes, HasSubstr("0.45 free is " + split));
  EXPECT_THAT(nodes, testing::ContainsRegex(R"(ok +3 \(0.7\), 4 \(0.25\) .* 0.05 free)"));
}

TEST_F(Queue, TheLatestJobsAreListedEvenIfManyEndedAtOneInstant) {
  serve();
  must({"cancel", submit({"--gpus", "1", "--array", "1-25", "--hold"}, "true")});
  EXPECT_THAT(allot({"jobs"}).output, testing::AllOf(HasSubstr("1_25"), HasSubstr("And 5 that ended earlier")));
}

TEST_F(Queue, AJobThatFailsByTheLossOfItsRunSaysSo) {
  serve();
  const std::string job = submit({"--gpus", "1", "--resumable", "false"}, "kill -KILL $PPID");
  const Result result = allot({"wait", job});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("did not finish: "));
  EXPECT_THAT(allot({"why", job}).output, testing::StartsWith("Job 1 has failed: "));
  EXPECT_THAT(allot({"jobs"}).output, HasSubstr("node-failed"));
}

TEST_F(Queue, AnArrayKeepsToItsCapAndADependentRunsAfterAllOfIt) {
  serve();
  const std::string array =
      submit({"--gpus", "1", "--array", "0-4%2"}, until_go + "; echo $ALLOT_ARRAY_INDEX >>results");
  const std::string summary = submit({"--gpus", "1", "--after", array}, "sort results | tr -d '\\n'");
  EXPECT_EQ(json({"jobs", "--state", "running"}).size(), 2);
  EXPECT_EQ(json({"why", summary})["reason"], "dependencies");
  write("go");
  EXPECT_EQ(wait(summary), 0);
  EXPECT_EQ(logs(summary), "01234");
}

TEST_F(Queue, AJobWhoseDependencyFailsEndsAndSaysSo) {
  serve();
  const std::string first = submit({"--gpus", "1"}, until_go + "; exit 3");
  const std::string second = submit({"--gpus", "1", "--after", first}, "true");
  write("go");
  const Result result = allot({"wait", second});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.errors, HasSubstr("job " + first + ", which has failed"));
}

TEST_F(Queue, AFailureIsRetriedAsOftenAsAskedFor) {
  serve();
  const std::string third_time_lucky = "echo $ALLOT_RUN_NUMBER; [ $ALLOT_RUN_NUMBER = 3 ] || exit 9";
  EXPECT_EQ(wait(submit({"--gpus", "1", "--retries", "1"}, third_time_lucky)), 9);
  const std::string job = submit({"--gpus", "1", "--retries", "5"}, third_time_lucky);
  EXPECT_EQ(wait(job), 0);
  EXPECT_EQ(logs(job), "1\n2\n3\n");
}

TEST_F(Queue, BadInputExitsWithTwoAndSubmitsNothing) {
  serve();
  const std::vector<std::pair<Words, std::string>> cases{
      {{"submit", "--gpus", "5", "--", "true"}, "5 GPUs"},
      {{"submit", "--gpus", "1", "--min-runtime", "soon", "--", "true"}, "--min-runtime"},
      {{"submit", "--gpus", "1", "--team", "nobody", "--", "true"}, "nobody"},
      {{"submit", "--gpus", "1", "--", "echo", "\xff"}, "UTF-8"},
      {{"show", "99"}, "no job 99"},
      {{"wait", ""}, "empty"},
      {{"jobs", "--state", "runing"}, "running"}};
  for (const auto& [words, cause] : cases) {
    const Result result = allot(words);
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.errors, HasSubstr(cause));
    EXPECT_EQ(result.output, "");
  }
  EXPECT_TRUE(json({"jobs"}).empty());
}

TEST_F(Queue, AUsersTextCannotSteerATerminal) {
  serve();
  const std::string job = submit({"--gpus", "1"}, ": \x1b[2J");
  for (const Words& words : {Words{"jobs"}, Words{"show", job}})
    EXPECT_THAT(allot(words).output, HasSubstr("\\x1b[2J"));
}

}  // namespace
}  // namespace allot::e2e
