#include "gpus/dcgm.hpp"

#include <gmock/gmock.h>

#include "os/files.hpp"

namespace allot::gpus {
namespace {

using testing::ElementsAre;
using testing::Field;

constexpr Bytes mib(Bytes count) { return count << 20; }

TEST(Dcgm, GivesEachGpuItsFigures) {
  const std::vector<ExportedGpu> gpus = read_dcgm_metrics(R"(# TYPE DCGM_FI_DEV_GPU_UTIL gauge
DCGM_FI_DEV_GPU_UTIL{UUID="GPU-b",device="nvidia1",modelName="NVIDIA H100 PCIe",Hostname="n2",namespace="ml",pod="p"} 97
DCGM_FI_PROF_GR_ENGINE_ACTIVE{UUID="GPU-b",Hostname="n2"} 0.5
DCGM_FI_DEV_FB_USED{UUID="GPU-b",Hostname="n2"} 7e4 1800000000000
DCGM_FI_DEV_FB_FREE{Hostname="n2", UUID="GPU-b",} 11000
DCGM_FI_DEV_FB_RESERVED{UUID="GPU-b",Hostname="n2"} 559
DCGM_FI_DEV_XID_ERRORS{UUID="GPU-b",Hostname="n2",err_msg="a \"page\" fault} 0"} 31
DCGM_FI_DEV_XID_ERRORS{UUID="GPU-a",hostname="n1"} 79
DCGM_FI_PROF_GR_ENGINE_ACTIVE{UUID="GPU-c",Hostname="n3",modelName="NVIDIA A30",GPU_I_PROFILE="1g.6gb",GPU_I_ID="3"} 0.25
DCGM_FI_DEV_GPU_UTIL{UUID="GPU-c",Hostname="n3",GPU_I_ID="4"} 0
)");
  ASSERT_THAT(gpus, ElementsAre(Field(&ExportedGpu::uuid, "GPU-a"), Field(&ExportedGpu::uuid, "GPU-b"),
                                Field(&ExportedGpu::instance, "3"), Field(&ExportedGpu::instance, "4")));
  EXPECT_EQ(gpus[0].reading, Reading{});

  EXPECT_EQ(gpus[1].reading, (Reading{0.97, mib(70000)}));
  EXPECT_EQ(gpus[1].device + ' ' + gpus[1].pod, "nvidia1 ml/p");

  EXPECT_EQ(gpus[2].reading.activity, 0.25);
  EXPECT_FALSE(gpus[3].reading.activity);
}

TEST(Dcgm, TakesNothingDoubtfulForIdle) {
  const std::string known = "DCGM_FI_DEV_FB_USED{UUID=\"GPU-a\"} 1\n";
  const std::string head = "DCGM_FI_DEV_GPU_UTIL{UUID=\"GPU-a\"";
  for (const char* rest : {"} NaN\n", "} +Inf\n", "} -1\n", "} 2147483632\n", "} 9223372036854775792\n", "}\n",
                           "} 0x\n", "} 0", " 0\n", ",pod=\"0\n", ",pod} 0\n", ",pod=\"\\\n"}) {
    const std::vector<ExportedGpu> gpus = read_dcgm_metrics(known + head + rest);
    ASSERT_EQ(gpus.size(), 1) << rest;
    EXPECT_FALSE(gpus[0].reading.activity) << rest;
  }
  EXPECT_TRUE(read_dcgm_metrics(head + "} 0\r\n").at(0).reading.is_idle());
  EXPECT_FALSE(read_dcgm_metrics(head + ",pod=\"a\"} 60\n" + head + ",pod=\"b\"} 0\n").at(0).reading.is_idle());
}

TEST(Dcgm, ReadsWhatRealExportersWrote) {
  const std::filesystem::path folder = ALLOT_SOURCE_DIR "/../shared/samples/dcgm-exporter";
  if (!exists(folder)) GTEST_SKIP() << "the outside samples are not at " << folder;
  const auto read = [&](const char* file) { return read_dcgm_metrics(os::read_file(folder / file).value()); };

  const std::vector<ExportedGpu> cards = read("fraction_1_workload.prom");
  ASSERT_EQ(cards.size(), 2);
  EXPECT_TRUE(cards[0].reading.is_idle() && cards[0].pod.empty());
  EXPECT_THAT(cards[1].pod, testing::StartsWith("runai-reservation/"));

  const std::vector<ExportedGpu> instances = read("mig_4_Active_Workloads.prom");
  ASSERT_EQ(instances.size(), 4);
  EXPECT_TRUE(instances[1].reading.is_idle());
  EXPECT_EQ(instances[2].reading, (Reading{0.408493, mib(4384)}));

  EXPECT_EQ(read("mig_Empty_mig_disabled.prom").at(0).reading, (Reading{0.0, 0}));
}

}  // namespace
}  // namespace allot::gpus
