#include "backends/checkpoint_folder.hpp"

#include <fstream>

#include <gmock/gmock.h>

#include "formats/scratch_folder.hpp"
#include "os/process.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

/// Real files in made-up time, under the default `max_loss`: a save is over after 30 quiet seconds.
class ACheckpointFolder : public testing::Test {
 protected:
  [[nodiscard]] std::ofstream open(const std::string& name, std::ios::openmode mode = std::ios::trunc) const {
    fs::create_directories((path / name).parent_path());
    return std::ofstream{path / name, std::ios::out | mode};
  }
  void write(const std::string& name, const std::string& bytes = weights) {
    open(name) << bytes;
    date(name);
  }
  void append(const std::string& name, const std::string& bytes) {
    open(name, std::ios::app) << bytes;
    date(name);
  }
  void date(const std::string& name) const { fs::last_write_time(path / name, std::chrono::file_clock::from_sys(now)); }

  void pass(Duration time) {
    for (const Time until = now + time; now < until;) watch.look(now += 5s);
  }
  /// Since the run's start.
  [[nodiscard]] std::optional<std::chrono::seconds::rep> saved() const {
    if (!watch.report().latest) return std::nullopt;
    return (*watch.report().latest - start) / 1s;
  }

  static inline const std::string weights{"\x80\x02weights\x01"};
  ScratchFolder scratch;
  fs::path path = scratch / "checkpoints";
  Time start = os::now() - 24h;
  Time now = start;
  CheckpointFolder watch{path, default_max_loss, start};
};

TEST_F(ACheckpointFolder, ThatTheJobMakesLaterIsMissedUntilThen) {
  pass(1min);
  EXPECT_EQ(watch.report().problem, "the checkpoint folder " + path.string() + " does not exist");
  write("step-1/model.pt");
  pass(25s);
  EXPECT_EQ(watch.report(), SaveReport{});
  pass(5s);
  EXPECT_EQ(saved(), 60);
}

TEST_F(ACheckpointFolder, ThatIsAFileCannotBeRead) {
  std::ofstream{path} << weights;
  pass(1min);
  EXPECT_THAT(watch.report().problem, testing::EndsWith("cannot be read: Not a directory"));
}

TEST_F(ACheckpointFolder, HoldsNoSaveInWhatWasThereBeforeEvenOnceThatIsRenamed) {
  now -= 1h;
  write("last.pt");
  now += 1h;
  pass(1min);
  fs::rename(path / "last.pt", path / "previous.pt");
  pass(1min);
  EXPECT_EQ(saved(), std::nullopt);
  write("last.pt");
  pass(1min);
  fs::rename(path / "last.pt", path / "previous.pt");
  pass(1min);
  EXPECT_EQ(saved(), 120);
}

TEST_F(ACheckpointFolder, CountsAFileEachTimeThatItIsRewritten) {
  write("state.txt", "9\n");
  pass(1min);
  write("state.txt", "10\n");
  pass(1min);
  EXPECT_EQ(saved(), 60);
  write("state.txt", "11\n");
  pass(1min);
  EXPECT_EQ(saved(), 120);
}

TEST_F(ACheckpointFolder, WaitsForAFileThatIsOpenHoweverLongItStalls) {
  write("optimizer.pt");
  std::ofstream model = open("model.pt");
  model << weights << std::flush;
  date("model.pt");
  pass(10min);
  EXPECT_EQ(saved(), std::nullopt);
  model.close();
  pass(1min);
  EXPECT_EQ(saved(), 600);
}

TEST_F(ACheckpointFolder, WaitsForAFileThatGrowsFromAnotherMachine) {
  for (int piece = 0; piece < 60; ++piece, pass(10s)) append("model.pt", weights);
  EXPECT_EQ(saved(), std::nullopt);
  pass(1min);
  EXPECT_EQ(saved(), 590);
}

TEST_F(ACheckpointFolder, TakesNoSettingsForASave) {
  pass(5min);
  for (const char* name : {"config.json", "hparams.yaml", "training_args.bin", "tokenizer.json"}) write(name);
  pass(5min);
  EXPECT_EQ(saved(), std::nullopt);
  write("config-a/state.json");
  pass(1min);
  EXPECT_EQ(saved(), 600);
}

TEST_F(ACheckpointFolder, WaitsForATemporaryNameToGo) {
  write("config.json");
  write("tmp-checkpoint-500/model.safetensors");
  pass(5min);
  EXPECT_EQ(saved(), std::nullopt);
  fs::rename(path / "tmp-checkpoint-500", path / "checkpoint-500");
  pass(1min);
  EXPECT_EQ(saved(), 300);
}

TEST_F(ACheckpointFolder, TakesTextThatGrewUnderATemporaryNameForNoLog) {
  for (int line = 0; line < 3; ++line, pass(1min)) append("state.tmp", "0.25 0.5\n");
  fs::rename(path / "state.tmp", path / "state");
  pass(1min);
  EXPECT_EQ(saved(), 180);
}

TEST_F(ACheckpointFolder, WaitsForTheLastShard) {
  for (int shard = 0; shard < 40; ++shard, pass(20s)) write("step-7/model-" + std::to_string(shard) + "-of-40.bin");
  EXPECT_EQ(saved(), std::nullopt);
  pass(1min);
  EXPECT_EQ(saved(), 780);
}

TEST_F(ACheckpointFolder, TakesNoLogForASaveAndIsNotHeldUpByOne) {
  const auto log_for = [&](Duration time, Duration every) {
    for (const Time until = now + time; now < until; pass(every)) {
      for (const char* log : {"runs/events.out.tfevents.17.node", "train.log", "notes.txt"}) append(log, "loss 0.3\n");
      write("metrics.json", std::to_string(now.time_since_epoch().count()));
    }
  };
  log_for(1min, 5s);
  log_for(30min, 2min);
  EXPECT_EQ(saved(), std::nullopt);
  write("model.pt");
  log_for(1min, 5s);
  EXPECT_EQ(saved(), 31 * 60);
}

TEST_F(ACheckpointFolder, ThatIsNeverQuietStillKeepsItsRunWithinMaxLoss) {
  for (int step = 0; step < 120; ++step, pass(10s)) write("step-" + std::to_string(step) + ".pt");
  EXPECT_EQ(saved(), 1200 - 450);
}

TEST_F(ACheckpointFolder, GoesByItsOwnLooksIfTheFileServersClockIsAhead) {
  pass(1min);
  now += 3h;
  write("model.pt");
  now -= 3h;
  pass(1min);
  EXPECT_EQ(saved(), 65);
}

TEST_F(ACheckpointFolder, NeedsNoQuietOnceTheRunHasExited) {
  pass(1min);
  write("model.pt");
  watch.look_last(now += 1s);
  EXPECT_EQ(saved(), 60);
}

}  // namespace
}  // namespace allot
