#include "backends/local/devices.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "backends/eventually.hpp"
#include "nvml/stand_in.hpp"

namespace allot::local {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

/// Above the highest that Linux gives.
const std::string gone = "7000001";

Machine machine() {
  Machine found = this_machine(std::nullopt, StandIn::options());
  found.node.name = "box";
  found.node.capacity.cpus = 8000;
  return found;
}

allot::Run run(int id, int count) { return {.id = RunId{id}, .parts = {{"box", {Gpus{count}}}}}; }
std::int64_t taken(const Devices& devices) { return devices.cluster().nodes.at(0).taken.gpus.count(); }

bool becomes(Devices& devices, GpuState state) {
  return eventually([&] { return devices.statuses().at(0).state == state; });
}

TEST(Devices, ArePlaceholdersWithoutReadingsWhenDeclared) {
  Machine declared = this_machine(2_gpus);
  declared.node.name = "box";
  Devices devices{declared};
  EXPECT_THAT(devices.hand_out(run(1, 2)), ElementsAre("0", "1"));
  EXPECT_EQ(devices.statuses().at(1).run, RunId{1});
  EXPECT_EQ(devices.statuses().at(1).reading, gpus::Reading{});
  EXPECT_THROW(devices.hand_out(run(2, 1)), StartRefused);
  EXPECT_EQ(Devices{this_machine(0_gpus)}.cluster().nodes.size(), 1);
}

TEST(Devices, GiveFractionsWithOneNumberOnePlaceholderUntilTheLastHasEnded) {
  Machine declared = this_machine(3_gpus);
  declared.node.name = "box";
  const auto half = [](int id, int gpu) {
    return allot::Run{.id = RunId{id}, .parts = {{.node = "box", .resources = {Gpus::of_hundredths(50)}, .gpu = gpu}}};
  };
  Devices devices{declared};
  EXPECT_THAT(devices.hand_out(run(1, 1)), ElementsAre("0"));
  EXPECT_THAT(devices.hand_out(half(2, 0)), ElementsAre("1"));
  EXPECT_THAT(devices.hand_out(half(3, 1)), ElementsAre("2"));
  EXPECT_THAT(devices.hand_out(half(4, 0)), ElementsAre("1"));
  devices.take_back(RunId{2});
  EXPECT_THROW(devices.hand_out(run(5, 1)), StartRefused);
  devices.take_back(RunId{4});
  EXPECT_THAT(devices.hand_out(run(5, 1)), ElementsAre("1"));
}

TEST(Devices, MakeANodeOfEachModel) {
  const StandIn nvml{R"(gpu GPU-a
                        gpu GPU-b mig 1
                        mig MIG-c name "NVIDIA H100 80GB HBM3 MIG 1g.10gb" memory 9984
                        gpu GPU-d
                        gpu GPU-e memory 81000)"};
  Devices devices{machine()};
  const std::vector<Node> nodes = devices.cluster().nodes;
  ASSERT_THAT(nodes, ElementsAre(Field(&Node::name, "box"), Field(&Node::name, "box-h100-1g.10gb")));
  EXPECT_THAT(nodes, ElementsAre(Field(&Node::model, "H100"), Field(&Node::model, "H100-1g.10gb")));
  EXPECT_EQ(nodes[0].capacity.cpus, 6000);
  EXPECT_EQ(nodes[1].capacity.cpus, 2000);
  EXPECT_EQ(nodes[0].gpu_memory, Bytes{81000} << 20);
  EXPECT_THAT(devices.hand_out({.id = RunId{1}, .parts = {{"box", {2_gpus}}, {nodes[1].name, {1_gpus}}}}),
              ElementsAre("GPU-a", "GPU-d", "MIG-c"));
  EXPECT_THAT(devices.closed_to({"GPU-a", "GPU-d", "MIG-c"}), ElementsAre(DeviceNumber{195, 4}));
}

TEST(Devices, KeepBackAGpuThatAStrangerUses) {
  const StandIn nvml{"gpu GPU-a pids " + gone + "\ngpu GPU-b"};
  Devices devices{machine()};
  EXPECT_EQ(taken(devices), 1);
  EXPECT_THAT(devices.statuses().at(0).cause, HasSubstr("process " + gone));
  EXPECT_THROW(devices.hand_out(run(1, 2)), StartRefused);
  EXPECT_THAT(devices.hand_out(run(2, 1)), ElementsAre("GPU-b"));

  nvml.show("gpu GPU-a\ngpu GPU-b");
  EXPECT_TRUE(becomes(devices, GpuState::ok));
  EXPECT_EQ(taken(devices), 0);
}

TEST(Devices, GiveTheNextRunNeitherTheLastOnesProcessesNorItsReadings) {
  const StandIn nvml{"gpu GPU-a busy 90 pids " + gone};
  gpus::MonitorOptions one_sample = StandIn::options();
  one_sample.period = std::chrono::hours{1};
  Machine found = this_machine(std::nullopt, one_sample);
  found.node.name = "box";
  Devices devices{found};
  devices.restore(RunId{1}, {"GPU-a"});
  EXPECT_EQ(taken(devices), 0);
  devices.take_back(RunId{1});
  EXPECT_EQ(taken(devices), 0);
  EXPECT_THAT(devices.hand_out(run(2, 1)), ElementsAre("GPU-a"));
  EXPECT_EQ(devices.statuses().at(0).reading, gpus::Reading{});
}

TEST(Devices, NoticeAtOnceAProcessThatOutlivesARun) {
  const StandIn nvml{fmt::format("gpu GPU-a pids {}\ngpu GPU-b pids {}", ::getpid(), gone)};
  Devices devices{machine()};
  devices.restore(RunId{1}, {"GPU-a", "GPU-b"});
  devices.take_back(RunId{1});
  EXPECT_EQ(devices.statuses().at(0).state, GpuState::foreign);
  // And in the end one that cannot be seen from here.
  EXPECT_TRUE(eventually([&] { return devices.statuses().at(1).state == GpuState::foreign; }));
}

TEST(Devices, KeepAFailedGpuOutUntilItIsPutBackOrTheMachineBoots) {
  const ScratchFolder state;
  const StandIn nvml{"gpu GPU-a\ngpu GPU-b"};
  {
    Devices devices{machine(), state / "failed"};
    devices.hand_out(run(1, 1));
    nvml.show("gpu GPU-a xids 48\ngpu GPU-b");
    ASSERT_TRUE(becomes(devices, GpuState::failed));
    EXPECT_EQ(taken(devices), 0);
    devices.take_back(RunId{1});
    EXPECT_EQ(taken(devices), 1);
  }
  const std::string remembered = os::read_file(state / "failed").value();
  Devices restarted{machine(), state / "failed"};
  EXPECT_EQ(restarted.statuses().at(0).cause, "Xid 48, a double-bit memory error");
  restarted.put_back("GPU-a");
  EXPECT_EQ(taken(restarted), 0);
  EXPECT_EQ(taken(Devices{machine(), state / "failed"}), 0);

  os::replace_file(state / "failed", "another-boot" + remembered, os::Survives::crash);
  EXPECT_EQ(taken(Devices{machine(), state / "failed"}), 0);
}

TEST(Devices, RefuseToPutBackAGpuThatDoesNotAnswer) {
  const StandIn nvml{"gpu GPU-a\ngpu GPU-b"};
  Devices devices{machine(), "/proc/cannot-be-written"};
  nvml.show("gpu GPU-a error 15\ngpu GPU-b");
  ASSERT_TRUE(becomes(devices, GpuState::failed));
  EXPECT_THROW(devices.put_back("GPU-a"), BadInput);

  // It keeps its place in the node when the next server cannot even learn its name.
  nvml.show("gpu GPU-a hidden 999\ngpu GPU-b");
  const std::vector<Node> nodes = Devices{machine()}.cluster().nodes;
  ASSERT_EQ(nodes.size(), 1);
  EXPECT_TRUE(nodes[0].capacity.gpus == 2_gpus && nodes[0].taken.gpus == 1_gpus);
}

}  // namespace
}  // namespace allot::local
