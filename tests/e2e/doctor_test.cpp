#include <csignal>
#include <fstream>
#include <map>

#include <unistd.h>

#include "e2e/site.hpp"
#include "nvml/stand_in.hpp"

namespace allot::e2e {
namespace {

using std::filesystem::perms;
using testing::AllOf;
using testing::Not;

class Doctor : public Site {
 protected:
  Doctor() {
    environment["NVML_STAND_IN"] = machine.file();
    environment["LD_LIBRARY_PATH"] = NVML_STAND_IN_DIR ":" + environment["LD_LIBRARY_PATH"];
    state = "it's 100% a?state";
  }

  /// The findings of one check, a line for each. Every finding but a good one must have a remedy.
  std::string findings_of(const std::string& check, int status) {
    const Result result = allot({"doctor", "--json", "--state", state});
    EXPECT_EQ(result.status, status) << result.output << result.errors;
    const Json report = Json::parse(result.output);
    EXPECT_EQ(report.at("ok"), status == 0);
    std::string lines;
    for (const Json& finding : report.at("findings")) {
      EXPECT_EQ(finding.at("remedy").is_null(), finding.at("verdict") == "ok") << finding;
      if (finding.at("check") != check) continue;
      lines += finding.at("verdict").get<std::string>() + ": " + finding.at("text").get<std::string>();
      lines += finding.at("remedy").is_null() ? "\n" : " -> " + finding.at("remedy").get<std::string>() + '\n';
    }
    return lines;
  }

  /// Leaves a state folder that is not in use, and that the fixture will not serve again.
  void serve_once() {
    serve();
    serve_no_more();
  }

  void serve_no_more() {
    server->signal(SIGTERM);
    ASSERT_EQ(server->wait(), 0);
    std::filesystem::remove(folder / (state + "/url"));
  }

  void overwrite_database(std::streamoff offset, const std::string& bytes) const {
    std::fstream file{folder / (state + "/allot.db"), std::ios::in | std::ios::out | std::ios::binary};
    ASSERT_TRUE(file.seekp(offset) << bytes);
  }

  StandIn machine{"gpu GPU-a name \"NVIDIA H100 80GB HBM3\"\ngpu GPU-b name \"NVIDIA H100 80GB HBM3\"\n"};
};

TEST_F(Doctor, SaysToStopAServerWhoseWriteAheadLogIsDeletedWhichLosesNothing) {
  serve();
  const std::string job = submit({"--gpus", "0"}, "true");
  EXPECT_EQ(wait(job), 0);
  // The second time, the log has nothing in it that allot.db lacks.
  for (int round = 0; round < 2; ++round) {
    std::filesystem::remove(folder / (state + "/allot.db-wal"));
    const auto says_to_stop = AllOf(HasSubstr("stop it with SIGTERM"), Not(HasSubstr("--repair")));
    EXPECT_THAT(findings_of("state", 1), says_to_stop);
    EXPECT_THAT(allot({"backup", "copy"}).errors, says_to_stop);
    serve_no_more();
    serve();
    EXPECT_EQ(show(job)["state"], "finished");
  }
}

TEST_F(Doctor, LeadsFromOverwrittenPagesToANewStartWithoutABackup) {
  serve_once();
  overwrite_database(4096, std::string(8192, 'x'));
  EXPECT_THAT(findings_of("state", 1), HasSubstr("Without a backup, move allot.db away"));
  std::filesystem::rename(folder / (state + "/allot.db"), folder / "damaged.db");
  const Result repaired = allot({"doctor", "--repair", "--state", state});
  EXPECT_EQ(repaired.status, 0);
  EXPECT_THAT(repaired.output, AllOf(HasSubstr("the policy is gone"), HasSubstr("--policy FILE")));
}

TEST_F(Doctor, FindsARunningServerAndItsFolderSoundAndDisturbsNeither) {
  serve();
  const std::string job = submit({"--gpus", "1"}, until_go);
  const Result result = allot({"doctor"});
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, AllOf(HasSubstr("finds 2 x H100"), HasSubstr("the database is sound"),
                                   HasSubstr("a trial run started"), HasSubstr("answers at")));
  EXPECT_THAT(findings_of("cgroups", 0), HasSubstr("--gpus declares -> on a machine with GPUs"));
  write("go");
  EXPECT_EQ(wait(job), 0);
}

TEST_F(Doctor, AndThePolicysCommandsTellOfAWatchedFileThatIsRefused) {
  serve_flags.emplace_back("--watch-policy");
  serve("teams: {a: {}}");
  write("policy.yaml", "teams: {a: {guarentee: 1}}");
  const std::string why = "policy.yaml:1: unknown key 'guarentee'";
  ASSERT_TRUE(eventually([&] { return !allot({"policy", "history"}).errors.empty(); }));
  EXPECT_THAT(allot({"policy", "show"}).errors, HasSubstr(why));
  EXPECT_THAT(findings_of("server", 1), AllOf(HasSubstr("broken: it refuses the policy file"), HasSubstr(why)));
}

TEST_F(Doctor, MakesAndChangesNoFile) {
  EXPECT_THAT(findings_of("state", 0), HasSubstr("does not exist yet"));
  EXPECT_EQ(folder.count_files(), 0);

  serve_once();
  const auto listing = [&] {
    std::map<std::string, std::int64_t> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder / ""}) {
      files[entry.path()] = entry.last_write_time().time_since_epoch().count();
    }
    return files;
  };
  const auto before = listing();
  EXPECT_THAT(findings_of("server", 0), HasSubstr("warning: no server is running"));
  EXPECT_EQ(listing(), before);
}

TEST_F(Doctor, SaysHowToFixADriver) {
  machine.show("driver 550.54 error 18\n");
  EXPECT_THAT(findings_of("driver", 1), AllOf(HasSubstr("broken: NVML and the loaded driver"), HasSubstr("-> reboot")));
}

TEST_F(Doctor, SaysWhatIsLostWithoutCgroups) {
  environment["ALLOT_CGROUP"] = folder / "";
  EXPECT_THAT(findings_of("cgroups", 0),
              AllOf(HasSubstr("warning: without cgroups"), HasSubstr("-> run the server as root")));
}

TEST_F(Doctor, FindsAFolderOrASecretThatIsOpenToOthers) {
  serve_once();
  std::filesystem::permissions(folder / state, perms::owner_all | perms::others_exec);
  EXPECT_THAT(findings_of("state", 0), AllOf(HasSubstr("warning: others can enter"), HasSubstr("-> chmod 700")));
  std::filesystem::permissions(folder / state, perms::all);
  std::filesystem::permissions(folder / (state + "/admin.token"), perms::owner_read | perms::others_read);
  EXPECT_THAT(findings_of("state", 1),
              AllOf(HasSubstr("-> chmod go-w"), HasSubstr("admin.token holds secrets"), Not(HasSubstr("is private"))));
}

TEST_F(Doctor, FindsAFolderOfAnotherUsers) {
  if (::geteuid() != 0) GTEST_SKIP() << "it needs root";
  serve_once();
  ASSERT_EQ(::chown((folder / state).c_str(), 54321, 54321), 0);
  EXPECT_THAT(findings_of("state", 1), HasSubstr("belongs to 54321, and the server runs as root"));
}

TEST_F(Doctor, FindsADatabaseThatIsTooNewOrDamaged) {
  serve_once();
  constexpr std::streamoff user_version = 60;
  overwrite_database(user_version, std::string{"\0\0\1\0", 4});
  EXPECT_THAT(findings_of("state", 1), HasSubstr("broken: the database is at version 256"));
  overwrite_database(4096, std::string(4096, 'x'));
  EXPECT_THAT(findings_of("state", 1), HasSubstr("allot.db is damaged"));
  overwrite_database(0, "not a database at all");
  EXPECT_THAT(findings_of("state", 1), HasSubstr("allot.db is damaged"));
}

TEST_F(Doctor, FindsWhatADatabaseHasLostAndRepairsIt) {
  serve();
  const std::string job = submit({"--gpus", "1"}, "true");
  kill_server();
  EXPECT_THAT(findings_of("state", 0), HasSubstr("the database is sound"));
  std::filesystem::remove(folder / (state + "/allot.db"));
  EXPECT_THAT(findings_of("state", 1), AllOf(HasSubstr("allot.db is missing"), HasSubstr("allot doctor --repair")));
  const Result refused = allot(serve_words());
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("allot doctor --repair"));

  must({"doctor", "--repair", "--state", state});
  serve();
  EXPECT_NE(submit({"--gpus", "1"}, "true"), job);
  EXPECT_THAT(allot({"doctor", "--repair", "--state", state}).output, HasSubstr("stop it first"));
}

TEST_F(Doctor, FindsADamagedRecordAndRepairsIt) {
  serve();
  const std::string job = submit({"--gpus", "1", "--hold"}, "true");
  serve_no_more();
  const std::string bytes = read(state + "/allot.db");
  const std::string start = R"({"job":{"id":1,)";
  ASSERT_NE(bytes.find(start), std::string::npos);
  overwrite_database(static_cast<std::streamoff>(bytes.find(start)), "?");
  EXPECT_THAT(findings_of("state", 1), HasSubstr("the record of job 1 is damaged -> stop the server"));
  EXPECT_THAT(allot(serve_words()).errors, HasSubstr("the record of job 1 is damaged"));

  must({"doctor", "--repair", "--state", state});
  serve();
  EXPECT_EQ(show(job)["state"], "failed");
}

TEST_F(Doctor, FindsAStateFolderThatIsAFile) {
  write("file");
  state = "file/state";
  EXPECT_THAT(findings_of("state", 1), HasSubstr("cannot be reached or made"));
}

TEST_F(Doctor, FindsAServerThatDoesNotAnswer) {
  environment["ALLOT_URL"] = "unix:" + folder / "nobody-listens";
  EXPECT_THAT(findings_of("server", 1), testing::StartsWith("broken: "));
}

}  // namespace
}  // namespace allot::e2e
