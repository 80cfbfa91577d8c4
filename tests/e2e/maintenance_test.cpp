#include "e2e/site.hpp"
#include "server/receiver.hpp"

namespace allot::e2e {
namespace {

using Maintenance = Site;

TEST_F(Maintenance, AWebhookGetsWhatAKilledServerHadNotSent) {
  Receiver receiver;
  serve();
  EXPECT_THAT(allot({"webhook", "add", receiver.url() + "?hunter2", "--events", "job.ended,gpu.out"}).output,
              testing::MatchesRegex("whsec_.{44}\n"));
  must({"webhook", "test", "1"});
  receiver.status = 500;
  const Result refused = allot({"webhook", "test", "1"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("status 500"));

  EXPECT_EQ(wait(submit({"--gpus", "1"}, "true")), 0);
  ASSERT_TRUE(eventually([&] { return allot({"webhook", "list"}).output.find("failing") != std::string::npos; }));
  EXPECT_THAT(server->errors(), testing::AllOf(HasSubstr("webhook 1"), testing::Not(HasSubstr("hunter2"))));
  kill_server();
  receiver.status = 200;
  serve();
  ASSERT_TRUE(eventually([&] { return json({"webhook", "list"})[0]["backlog"] == 0; }));
  EXPECT_EQ(json({"webhook", "list"})[0]["dropped"], 0);
  EXPECT_EQ(Json::parse(receiver.requests().back().body)["kind"], "job.ended");
  must({"webhook", "remove", "1"});
}

TEST_F(Maintenance, ALineOfAllotsOwnBeginsAtTheMargin) {
  serve_flags.insert(serve_flags.end(), {"--sendmail", "/bin/false"});
  serve();
  const std::string job = submit({"--gpus", "1", "--mail", "lin@example.org"}, "printf 50%%");
  await_log(job, "allot:");
  EXPECT_EQ(logs(job), "50%\nallot: no mail about job 1 was sent: sendmail exited with status 1\n");
}

TEST_F(Maintenance, AnOldLogIsDeletedAndItsTimeStillCounts) {
  for (const char* keep : {"30", "0s", "always"}) {
    EXPECT_THAT(allot({"serve", "--state", state, "--listen", "127.0.0.1:0", "--keep-logs", keep}).errors,
                HasSubstr("--keep-logs: "));
  }
  serve_flags.insert(serve_flags.end(), {"--keep-logs", "1s", "--keep-history", "forever"});
  serve();
  EXPECT_EQ(wait(submit({"--gpus", "1"}, "echo output")), 0);
  // A server looks at its start, and then each minute.
  ASSERT_TRUE(eventually([&] {
    kill_server();
    serve();
    return !std::filesystem::exists(folder / (state + "/logs/1.log"));
  }));
  EXPECT_THAT(allot({"logs", "1"}).errors, HasSubstr("was pruned"));
  EXPECT_THAT(allot({"usage", "--by", "team", "--from", "7d"}).output, testing::ContainsRegex("default +1 +0.0"));
}

}  // namespace
}  // namespace allot::e2e
