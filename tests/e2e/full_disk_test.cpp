#include <cerrno>
#include <cstring>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

/// The state folder is on a small disk of its own, which no other process can see.
class SmallDisk : public Site {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(disk);
    if (::unshare(CLONE_NEWNS) != 0 || ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0 ||
        ::mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=32m") != 0) {
      GTEST_SKIP() << "it needs the right to mount a file system: " << std::strerror(errno);
    }
    state = "disk/state";
    serve();
  }

  void TearDown() override {
    std::filesystem::remove(ballast);
    Site::TearDown();
    ::umount2(disk.c_str(), MNT_DETACH);
  }

  void fill() const {
    const auto file = os::Descriptor::open(ballast, O_WRONLY | O_CREAT | O_APPEND);
    while (file.write_all(std::string(4096, 'x'))) {
    }
    ASSERT_EQ(std::filesystem::space(disk).available, 0);
  }

  void await_file(const std::string& name) const {
    EXPECT_TRUE(eventually([&] { return std::filesystem::exists(folder / name); })) << name;
  }

  std::string disk = folder / "disk";
  std::string ballast = folder / "disk/ballast";
};

TEST_F(SmallDisk, ThatIsFullRefusesNewWorkAndLosesNothing) {
  const std::string ends =
      submit({"--gpus", "2"}, "echo ready; until [ -e full ]; do sleep 0.05; done; touch gone; exit 3");
  const std::string lasts = submit({"--gpus", "2"},
                                   "echo ready; until [ -e full ]; do sleep 0.05; done;"
                                   "head -c 1000000 /dev/zero && touch wrote; " +
                                       until_go + "; echo last words");
  const std::string waits = submit({"--gpus", "2"}, "echo once >>ran");
  await_log(ends, "ready");
  await_log(lasts, "ready");

  fill();
  const Result refused = allot({"submit", "--gpus", "0", "--", "touch", "refused"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("full"));
  write("full");
  await_file("gone");
  await_file("wrote");
  EXPECT_EQ(show(lasts)["state"], "running");

  std::filesystem::remove(ballast);
  EXPECT_EQ(wait(ends), 3);
  EXPECT_EQ(wait(waits), 0);
  write("go");
  EXPECT_EQ(wait(lasts), 0);
  EXPECT_THAT(logs(lasts), testing::EndsWith("last words\n"));
  EXPECT_EQ(wait(submit({"--gpus", "4"}, "true")), 0);
  EXPECT_EQ(read("ran"), "once\n");
  EXPECT_EQ(json({"jobs", "--state", "finished,failed,cancelled,stopped"}).size(), 4);
  EXPECT_FALSE(std::filesystem::exists(folder / "refused"));
}

TEST_F(SmallDisk, ThatIsFullWhenTheServerIsKilledLosesNothing) {
  const std::string job = submit({"--gpus", "4"}, until_go + "; touch gone; exit 3");
  const std::string next = submit({"--gpus", "4"}, "echo once >>ran");
  await_log(job, "ready");
  fill();
  kill_server();
  write("go");
  await_file("gone");
  std::filesystem::remove(ballast);
  serve();
  EXPECT_EQ(wait(job), 3);
  EXPECT_EQ(wait(next), 0);
  EXPECT_EQ(read("ran"), "once\n");
}

TEST_F(SmallDisk, IsNotFilledByAJobsOutput) {
  const std::string job = submit({"--gpus", "1"}, "head -c 64000000 /dev/zero; echo the end");
  EXPECT_EQ(wait(job), 0);
  EXPECT_TRUE(logs(job).ends_with("the end\n"));
  const std::string other = submit({"--gpus", "1"}, "echo heard");
  EXPECT_EQ(wait(other), 0);
  EXPECT_EQ(logs(other), "heard\n");
}

TEST_F(SmallDisk, ThatIsNearlyFullDropsOutputAndGoesOnTakingJobs) {
  const auto space = std::filesystem::space(disk);
  write("disk/ballast", std::string(space.available - (space.capacity / 8), 'x'));
  const std::string job = submit({"--gpus", "1"}, "head -c 64000000 /dev/zero");
  EXPECT_EQ(wait(job), 0);
  const std::string log = read(state + "/logs/" + job + ".log");
  EXPECT_EQ(log.substr(log.find_first_not_of('\0')),
            "\nallot: the server's disk is nearly full, so output is dropped until it has room; the job goes on\n");
  EXPECT_EQ(wait(submit({"--gpus", "1"}, "exit 4")), 4);
}

}  // namespace
}  // namespace allot::e2e
