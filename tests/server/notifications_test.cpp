#include <gmock/gmock.h>

#include "backends/eventually.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "server/server_harness.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

class Budgets : public testing::Test {
 protected:
  /// Since the last call.
  std::vector<std::string> news() {
    std::vector<std::string> kinds;
    const Json page = harness.get("/events?after=" + seen_.dump());
    for (const Json& event : page.at("events")) {
      if (event.at("job").is_null()) kinds.push_back(event.at("kind"));
      seen_ = event.at("id");
    }
    return kinds;
  }

  /// It is 08:00, and a job spends the budget in ten hours.
  ServerHarness harness{"version: 1\nteams: {lab: {budget: {gpu_hours: 10, per: day}, teams: {nlp: {}}}}"};
  int job = harness.submit({{"gpus", 1}});

 private:
  Json seen_ = 0;
};

TEST_F(Budgets, AreAnnouncedOnceInEachPeriodWhateverRestarts) {
  harness.pass(8h - 1s);
  EXPECT_THAT(news(), IsEmpty());
  harness.pass(1s);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
  EXPECT_EQ(harness.get("/events")["events"].back()["message"], "team lab has spent 80% of its budget of 10 GPU-hours");
  harness.restart();
  harness.pass(2h);
  EXPECT_THAT(news(), ElementsAre("budget.spent"));
  harness.restart();
  harness.pass(1h);
  EXPECT_THAT(news(), IsEmpty());

  harness.exit(job, 0);
  harness.pass(5h);
  harness.submit({{"gpus", 8}});
  harness.pass(2h);
  EXPECT_THAT(news(), ElementsAre("budget.low", "budget.spent"));
}

TEST_F(Budgets, AreAnnouncedAgainAfterATopUp) {
  harness.pass(8h);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
  ASSERT_EQ(harness.ask("POST", "/top-ups", {{"team", "lab"}, {"gpu_hours", 5}}).status, 200);
  harness.pass(1s);
  EXPECT_THAT(news(), IsEmpty());
  harness.pass(4h);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
}

TEST_F(Budgets, AreNotSpentByARunThatEndedWhileTheServerWasDown) {
  harness.now += 1h;
  harness.exit_unseen(job, 0);
  harness.now += 11h;
  harness.restart();
  EXPECT_THAT(news(), IsEmpty());
}

TEST_F(Budgets, FollowANewPolicyAndTheEndOfAGrant) {
  harness.pass(8h);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
  harness.restart(
      "version: 1\nteams: {lab: {budget: {gpu_hours: 900, from: 2027-01-15, until: 2027-01-17}, teams: {nlp: {}}}}");
  EXPECT_THAT(news(), ElementsAre("policy.changed", "policy.changed"));
  harness.pass(32h - 1s);
  EXPECT_THAT(news(), IsEmpty());
  harness.pass(1s);
  EXPECT_THAT(news(), ElementsAre("budget.spent"));
}

class Notices : public testing::Test {
 protected:
  Notices() {
    std::filesystem::create_directory(harness.folder / "mail");
    use_sendmail(R"({ echo "$@"; cat; } > "$(dirname "$0")/mail/$$")");
  }

  void use_sendmail(const std::string& script) {
    harness.settings.sendmail = harness.folder / "sendmail";
    os::replace_file(harness.settings.sendmail, "#!/bin/sh\n" + script, os::Survives::crash,
                     std::filesystem::perms::owner_all);
    harness.restart();
  }

  int submit(Json request) {
    request.update({{"team", "a"}, {"gpus", 8}, {"mail", "lin@example.org"}});
    return harness.submit(request);
  }

  /// All that were sent since the last call, each after a line with the program's arguments.
  std::vector<std::string> mails() {
    EXPECT_TRUE(eventually([&] { return harness.server().advance() > 100ms; }));
    std::vector<std::string> found;
    for (const auto& file : std::filesystem::directory_iterator{harness.folder / "mail"}) {
      found.push_back(os::read_file(file).value());
      remove(file);
    }
    return found;
  }

  void idle_until(int job, const std::string& state) {
    const RunId run = harness.backend.launches.back().run.id;
    harness.backend.statuses.assign(8, {.node = "gpu-1", .run = run, .reading = {.activity = 0}});
    for (char id = '0'; GpuStatus & gpu : harness.backend.statuses) gpu.id = id++;
    for (int second = 0; second < 100 && harness.state(job) != state; ++second) harness.pass(1s);
  }

  void preempt(int job) {
    const int owner = harness.submit({{"team", "b"}, {"gpus", 8}});
    harness.pass(10min);
    ASSERT_EQ(harness.state(job), "stopping");
    harness.exit(job, 143);
    harness.exit(owner, 0);
  }

  ServerHarness harness{"version: 1\nclasses: {interactive: {idle_timeout: 60s}}\nteams: {a: {}, b: {guarantee: 8}}"};
};

TEST_F(Notices, AnIdleJobIsWarnedOnceInItsLogAndByMail) {
  const int job = submit({{"class", "interactive"}});
  idle_until(job, "stopping");
  EXPECT_THAT(mails(), ElementsAre(HasSubstr("Subject: [allot] job 1 is idle\n")));
  harness.restart();
  harness.exit(job, 143);
  EXPECT_THAT(mails(), ElementsAre(AllOf(HasSubstr("job 1 was stopped\n"), HasSubstr("GPUs were idle for too long"))));
  EXPECT_THAT(harness.backend.logs[JobId{job}],
              testing::MatchesRegex("allot: job 1 has idle GPUs, and is ended in [0-9]+s unless it uses them\n"
                                    "allot: run 1 was ended because all its GPUs were idle .* of work was unsaved\n"));
}

TEST_F(Notices, AStopIsMailedAndLoggedAndToldToATerminalAtOnce) {
  const int batch = submit({});
  preempt(batch);
  EXPECT_THAT(mails(),
              ElementsAre(AllOf(HasSubstr("job 1 is stopped, and goes back in the queue"), HasSubstr("job 2"))));
  harness.order(batch, "cancel");
  harness.exit(batch, 143);
  EXPECT_THAT(mails(), ElementsAre(HasSubstr("job 1 was cancelled")));
  EXPECT_THAT(harness.backend.logs[JobId{batch}],
              testing::MatchesRegex("allot: run 1 was reclaimed for job 2: [^\n]*; 10m of work is lost\n"
                                    "allot: run 2 resumes [^\n]*; run 1 reported no save\n"));

  const int shell = harness.submit({{"team", "a"}, {"gpus", 8}, {"input", "terminal"}});
  preempt(shell);
  EXPECT_THAT(harness.backend.logs[JobId{shell}],
              AllOf(StartsWith("allot: job 3 is reclaimed for job 4: "), testing::EndsWith("\r\n")));
  EXPECT_THAT(mails(), IsEmpty());
}

TEST_F(Notices, ALongWaitForUnsavedWorkIsMailedToTheServersAccount) {
  submit({});
  harness.ask("POST", "/nodes/gpu-1/drain");
  harness.pass(10h);
  EXPECT_THAT(mails(), ElementsAre(AllOf(StartsWith("-i -- " + os::user_name() + '\n'),
                                         HasSubstr("job 1 has delayed a drain or maintenance for 9h"))));
}

TEST_F(Notices, UsersTextStaysInTheBody) {
  harness.exit(submit({{"name", "Bcc: x@example.org $(id)"}}), 3);
  EXPECT_THAT(mails(), ElementsAre(R"(-i -- lin@example.org
To: lin@example.org
Subject: [allot] job 1 has failed
Auto-Submitted: auto-generated
MIME-Version: 1.0
Content-Type: text/plain; charset=utf-8
Content-Transfer-Encoding: 8bit

job 1 has failed

  exit code 3
  name: Bcc: x@example.org $(id)
  team: a
  submitted by: ada
  time: 2027-01-15 08:00 UTC
  more: allot show 1
)"));
}

TEST_F(Notices, AnArrayEndsWithOneMail) {
  submit({{"array", "1-500"}});
  harness.exit(1, 0);
  harness.order(2, "cancel");
  harness.exit(2, 143);
  EXPECT_THAT(mails(), IsEmpty());
  harness.order(1, "cancel");
  harness.exit(3, 143);
  submit({{"array", "1-3"}, {"on_hold", true}});
  harness.order(501, "cancel");
  EXPECT_THAT(mails(), UnorderedElementsAre(HasSubstr("array 1 has ended\n\n  1 finished, 499 cancelled\n"),
                                            HasSubstr("array 501 has ended\n\n  3 cancelled\n")));
}

TEST_F(Notices, AUserGetsThirtyMailsAnHour) {
  for (int count = 0; count < 35; ++count) harness.exit(submit({}), 0);
  const std::vector<std::string> sent = mails();
  EXPECT_EQ(sent.size(), 30);
  EXPECT_THAT(sent, testing::Contains(HasSubstr("limited to 30 mails an hour")).Times(1));
  harness.pass(1h);
  harness.exit(submit({}), 0);
  EXPECT_EQ(mails().size(), 1);
}

TEST_F(Notices, AMailThatFailsIsToldInTheLog) {
  const auto logged = [&](int job) {
    EXPECT_THAT(mails(), IsEmpty());
    return harness.backend.logs[JobId{job}];
  };
  use_sendmail("echo no relay >&2; exit 75");
  harness.exit(submit({}), 0);
  EXPECT_EQ(logged(1), "allot: no mail about job 1 was sent: sendmail exited with status 75: no relay\n");

  use_sendmail("sleep 600");
  harness.exit(submit({}), 0);
  harness.pass(1min);
  EXPECT_THAT(logged(2), HasSubstr("sendmail took over 1m"));

  remove(harness.settings.sendmail);
  harness.exit(submit({}), 0);
  EXPECT_THAT(logged(3), AllOf(HasSubstr("No such file"), HasSubstr("--sendmail")));
}

}  // namespace
}  // namespace allot::server
