#include "backends/listing_suite.hpp"

#include <csignal>
#include <thread>
#include <vector>

#include <sys/wait.h>
#include <unistd.h>

#include "backends/cluster_manager.hpp"
#include "backends/eventually.hpp"
#include "os/process.hpp"

namespace allot {

Launch AnyListing::prepared(const std::string& text, Gpus gpus) {
  Launch launch = script(text, gpus);
  launch.request.resources.gpus = gpus;
  if (backend->manager() != nullptr && backend->manager()->name() == "kubernetes") {
    launch.command.image = "shell";
    launch.home = "default";
  }
  backend->prepare(launch.request, launch.command);
  launch.run.parts.at(0).resources = launch.request.resources;
  return launch;
}

RunId AnyListing::start_and_list(const Launch& launch) {
  EXPECT_TRUE(eventually([&] {
    if (listing().contains(launch.run.id)) return true;
    backend->start(launch);
    return false;
  }));
  return launch.run.id;
}

namespace {

constexpr const char* lasting = "sleep 300";

TEST_P(AnyListing, ARunEndsWithItsStatusAndItsTime) {
  const Time before = os::now();
  const RunId good = start_and_list(prepared("exit 0"));
  const RunId bad = start_and_list(prepared("exit 7"));
  EXPECT_EQ(end_of(good).exit_code, 0);
  const RunEnd end = end_of(bad);
  EXPECT_EQ(end.exit_code, 7);
  EXPECT_FALSE(end.told_to_stop || end.cause || end.again);
  EXPECT_GE(end.time, before);
  EXPECT_LE(end.time, os::now());
}

TEST_P(AnyListing, AnEndIsKeptThroughARestartARepeatedStartAndALateStopUntilItIsForgotten) {
  const Launch launch = prepared("exit 3");
  end_of(start_and_list(launch));
  reconnect();
  listing();
  start(launch);
  backend->stop(launch.run.id);
  const RunEnd end = end_of(launch.run.id);
  EXPECT_EQ(end.exit_code, 3);
  EXPECT_FALSE(end.told_to_stop);
  backend->forget(launch.run.id);
  EXPECT_TRUE(listing().empty());
}

TEST_P(AnyListing, ARunGoesOnThroughARestartUntilItIsStoppedAndStopsNoOther) {
  const Launch first = prepared(lasting, 2_gpus);
  const Launch second = prepared(lasting);
  for (const Launch* launch : {&first, &second}) start_and_list(*launch);
  end_of(start_and_list(prepared("exit 0")));
  reconnect();
  for (const Launch* launch : {&first, &second}) start_and_list(*launch);
  EXPECT_FALSE(listing().at(first.run.id));
  for (int repeat = 0; repeat < 2; ++repeat) backend->stop_for(first.run.id, {.outcome = Outcome::preempted});
  EXPECT_TRUE(end_of(first.run.id).told_to_stop);
  EXPECT_FALSE(listing().at(second.run.id));
}

TEST_P(AnyListing, ARunThatWasOrderedJustBeforeASigkillEndsAsIfNothingHadHappened) {
  std::vector<RunId> earlier;
  for (const int milliseconds : {0, 60, 300}) {
    const Launch launch = prepared("exit 5", 4_gpus);
    backend.reset();
    const pid_t server = ::fork();
    if (server == 0) {
      reconnect();
      listing();
      start(launch);
      std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds});
      ::kill(::getpid(), SIGKILL);
    }
    int status = 0;
    ASSERT_EQ(::waitpid(server, &status, 0), server);
    ASSERT_EQ(os::exit_status(status), 128 + SIGKILL);
    reconnect();
    const RunEnd end = end_of(start_and_list(launch));
    EXPECT_EQ(end.exit_code, 5) << milliseconds;
    // An order to forget may be lost with the server that gave it, so the next one repeats it.
    for (const RunId run : earlier) backend->forget(run);
    EXPECT_EQ(listing().size(), 1);
    backend->forget(earlier.emplace_back(launch.run.id));
  }
}

TEST_P(AnyListing, ARunThatIsStoppedAtOnceEndsAndLeavesItsGpusToTheNext) {
  const RunId run = start_and_list(prepared(lasting, 4_gpus));
  backend->stop_for(run, {});
  EXPECT_TRUE(end_of(run).told_to_stop);
  backend->forget(run);
  EXPECT_EQ(end_of(start_and_list(prepared("exit 0", 4_gpus))).exit_code, 0);
}

}  // namespace
}  // namespace allot
