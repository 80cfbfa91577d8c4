#include <gmock/gmock.h>

#include "backends/eventually.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "server/office.hpp"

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
    const Json page = office.get("/events?after=" + seen_.dump());
    for (const Json& event : page.at("events")) {
      if (event.at("job").is_null()) kinds.push_back(event.at("kind"));
      seen_ = event.at("id");
    }
    return kinds;
  }

  /// It is 08:00, and a job spends the budget in ten hours.
  Office office{"version: 1\nteams: {lab: {budget: {gpu_hours: 10, per: day}, teams: {nlp: {}}}}"};
  int job = office.submit({{"gpus", 1}});

 private:
  Json seen_ = 0;
};

TEST_F(Budgets, AreAnnouncedOnceInEachPeriodWhateverRestarts) {
  office.pass(8h - 1s);
  EXPECT_THAT(news(), IsEmpty());
  office.pass(1s);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
  EXPECT_EQ(office.get("/events")["events"].back()["message"], "team lab has spent 80% of its budget of 10 GPU-hours");
  office.restart();
  office.pass(2h);
  EXPECT_THAT(news(), ElementsAre("budget.spent"));
  office.restart();
  office.pass(1h);
  EXPECT_THAT(news(), IsEmpty());

  office.exit(job, 0);
  office.pass(5h);
  office.submit({{"gpus", 8}});
  office.pass(2h);
  EXPECT_THAT(news(), ElementsAre("budget.low", "budget.spent"));
}

TEST_F(Budgets, AreAnnouncedAgainAfterATopUp) {
  office.pass(8h);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
  ASSERT_EQ(office.ask("POST", "/top-ups", {{"team", "lab"}, {"gpu_hours", 5}}).status, 200);
  office.pass(1s);
  EXPECT_THAT(news(), IsEmpty());
  office.pass(4h);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
}

TEST_F(Budgets, AreNotSpentByARunThatEndedWhileTheServerWasDown) {
  office.now += 1h;
  office.exit_unseen(job, 0);
  office.now += 11h;
  office.restart();
  EXPECT_THAT(news(), IsEmpty());
}

TEST_F(Budgets, FollowANewPolicyAndTheEndOfAGrant) {
  office.pass(8h);
  EXPECT_THAT(news(), ElementsAre("budget.low"));
  office.restart(
      "version: 1\nteams: {lab: {budget: {gpu_hours: 900, from: 2027-01-15, until: 2027-01-17}, teams: {nlp: {}}}}");
  EXPECT_THAT(news(), ElementsAre("policy.changed", "policy.changed"));
  office.pass(32h - 1s);
  EXPECT_THAT(news(), IsEmpty());
  office.pass(1s);
  EXPECT_THAT(news(), ElementsAre("budget.spent"));
}

class Notices : public testing::Test {
 protected:
  Notices() {
    std::filesystem::create_directory(office.folder / "mail");
    use_sendmail(R"({ echo "$@"; cat; } > "$(dirname "$0")/mail/$$")");
  }

  void use_sendmail(const std::string& script) {
    office.settings.sendmail = office.folder / "sendmail";
    os::replace_file(office.settings.sendmail, "#!/bin/sh\n" + script, os::Survives::crash,
                     std::filesystem::perms::owner_all);
    office.restart();
  }

  int submit(Json request) {
    request.update({{"team", "a"}, {"gpus", 8}, {"mail", "lin@example.org"}});
    return office.submit(request);
  }

  /// All that were sent since the last call, each after a line with the program's arguments.
  std::vector<std::string> mails() {
    EXPECT_TRUE(eventually([&] { return office.server().advance() > 100ms; }));
    std::vector<std::string> found;
    for (const auto& file : std::filesystem::directory_iterator{office.folder / "mail"}) {
      found.push_back(os::read_file(file).value());
      remove(file);
    }
    return found;
  }

  void idle_until(int job, const std::string& state) {
    const RunId run = office.backend.launches.back().run.id;
    office.backend.statuses.assign(8, {.node = "gpu-1", .run = run, .reading = {.activity = 0}});
    for (char id = '0'; GpuStatus & gpu : office.backend.statuses) gpu.id = id++;
    for (int second = 0; second < 100 && office.state(job) != state; ++second) office.pass(1s);
  }

  void preempt(int job) {
    const int owner = office.submit({{"team", "b"}, {"gpus", 8}});
    office.pass(10min);
    ASSERT_EQ(office.state(job), "stopping");
    office.exit(job, 143);
    office.exit(owner, 0);
  }

  Office office{"version: 1\nclasses: {interactive: {idle_timeout: 60s}}\nteams: {a: {}, b: {guarantee: 8}}"};
};

TEST_F(Notices, AnIdleJobIsWarnedOnceInItsLogAndByMail) {
  const int job = submit({{"class", "interactive"}});
  idle_until(job, "stopping");
  EXPECT_THAT(mails(), ElementsAre(HasSubstr("Subject: [allot] job 1 is idle\n")));
  office.restart();
  office.exit(job, 143);
  EXPECT_THAT(mails(), ElementsAre(AllOf(HasSubstr("job 1 was stopped\n"), HasSubstr("GPUs were idle for too long"))));
  EXPECT_THAT(office.backend.logs[JobId{job}],
              testing::MatchesRegex("allot: job 1 has idle GPUs, and is ended in [0-9]+s unless it uses them\n"
                                    "allot: run 1 was ended because all its GPUs were idle .* of work was unsaved\n"));
}

TEST_F(Notices, AStopIsMailedAndLoggedAndToldToATerminalAtOnce) {
  const int batch = submit({});
  preempt(batch);
  EXPECT_THAT(mails(), ElementsAre(AllOf(HasSubstr("job 1 is stopped, and goes back in line"), HasSubstr("job 2"))));
  office.order(batch, "cancel");
  office.exit(batch, 143);
  EXPECT_THAT(mails(), ElementsAre(HasSubstr("job 1 was cancelled")));
  EXPECT_THAT(office.backend.logs[JobId{batch}],
              testing::MatchesRegex("allot: run 1 was reclaimed for job 2: [^\n]*; 10m of work is lost\n"
                                    "allot: run 2 resumes [^\n]*; run 1 reported no save\n"));

  const int shell = office.submit({{"team", "a"}, {"gpus", 8}, {"input", "terminal"}});
  preempt(shell);
  EXPECT_THAT(office.backend.logs[JobId{shell}],
              AllOf(StartsWith("allot: job 3 is reclaimed for job 4: "), testing::EndsWith("\r\n")));
  EXPECT_THAT(mails(), IsEmpty());
}

TEST_F(Notices, ALongWaitForUnsavedWorkIsMailedToTheServersAccount) {
  submit({});
  office.ask("POST", "/nodes/gpu-1/drain");
  office.pass(10h);
  EXPECT_THAT(mails(), ElementsAre(AllOf(StartsWith("-i -- " + os::user_name() + '\n'),
                                         HasSubstr("job 1 has held up a drain or maintenance for 9h"))));
}

TEST_F(Notices, UsersTextStaysInTheBody) {
  office.exit(submit({{"name", "Bcc: x@example.org $(id)"}}), 3);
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
  office.exit(1, 0);
  office.order(2, "cancel");
  office.exit(2, 143);
  EXPECT_THAT(mails(), IsEmpty());
  office.order(1, "cancel");
  office.exit(3, 143);
  submit({{"array", "1-3"}, {"on_hold", true}});
  office.order(501, "cancel");
  EXPECT_THAT(mails(), UnorderedElementsAre(HasSubstr("array 1 has ended\n\n  1 finished, 499 cancelled\n"),
                                            HasSubstr("array 501 has ended\n\n  3 cancelled\n")));
}

TEST_F(Notices, AUserGetsThirtyMailsAnHour) {
  for (int count = 0; count < 35; ++count) office.exit(submit({}), 0);
  const std::vector<std::string> sent = mails();
  EXPECT_EQ(sent.size(), 30);
  EXPECT_THAT(sent, testing::Contains(HasSubstr("limited to 30 mails an hour")).Times(1));
  office.pass(1h);
  office.exit(submit({}), 0);
  EXPECT_EQ(mails().size(), 1);
}

TEST_F(Notices, AMailThatFailsIsToldInTheLog) {
  const auto logged = [&](int job) {
    EXPECT_THAT(mails(), IsEmpty());
    return office.backend.logs[JobId{job}];
  };
  use_sendmail("echo no relay >&2; exit 75");
  office.exit(submit({}), 0);
  EXPECT_EQ(logged(1), "allot: no mail about job 1 was sent: sendmail exited with status 75: no relay\n");

  use_sendmail("sleep 600");
  office.exit(submit({}), 0);
  office.pass(1min);
  EXPECT_THAT(logged(2), HasSubstr("sendmail took over 1m"));

  remove(office.settings.sendmail);
  office.exit(submit({}), 0);
  EXPECT_THAT(logged(3), AllOf(HasSubstr("No such file"), HasSubstr("--sendmail")));
}

}  // namespace
}  // namespace allot::server
