#include <string>

#include <gmock/gmock.h>

#include "engine/lab.hpp"

namespace allot::lab {
namespace {

using testing::HasSubstr;

/// Two racks of two nodes.
Lab racks() {
  Rig rig{.nodes = 0, .teams = {{"a"}, {"b"}}};
  for (int node = 1; node <= 4; ++node) {
    rig.cluster.nodes.push_back(
        {.name = "n-" + std::to_string(node), .capacity = {8_gpus, plenty, plenty}, .rack = node <= 2 ? "r1" : "r2"});
  }
  return Lab{rig};
}

JobRequest within(const std::string& level, std::optional<int> nodes = {}, std::optional<int> segment = {}) {
  JobRequest request;
  request.within = level;
  request.nodes = nodes;
  request.segment = segment;
  return request;
}

TEST(Topology, RefusesWhatNoDomainCouldHold) {
  const Lab lab = racks();
  EXPECT_EQ(lab.verdict("a", 16, within("rack")), "admitted");
  EXPECT_EQ(lab.verdict("a", 32, within("rack", 4, 2)), "admitted");
  EXPECT_THAT(lab.verdict("a", 24, within("rack")), HasSubstr("no rack can hold all its 24 GPUs"));
  EXPECT_THAT(lab.verdict("a", 16, within("rak")), HasSubstr("there is no level 'rak'"));
  EXPECT_THAT(lab.verdict("a", 24, within("rack", 3, 2)), HasSubstr("3 nodes cannot be divided into segments of 2"));
  EXPECT_THAT(lab.verdict("a", 16, within("", 2, 2)), HasSubstr("segment needs within"));
}

TEST(Topology, NamesTheLevelThatIsInTheWayUntilTheJobTakesAnyPlace) {
  Lab lab = racks();
  const JobId first = lab.submit("a", 8, for_ever, plain_script);
  lab.submit("a", 8, 1h, plain_script);
  const JobId third = lab.submit("a", 8, for_ever, plain_script);
  ASSERT_EQ(lab.nodes_of(first) + " " + lab.nodes_of(third), "n-1:8 n-3:8");

  JobRequest request = within("rack");
  request.within_for = 30min;
  const JobId gang = lab.after(2h).submit("a", 16, for_ever, request);
  const auto why = lab.reason<reason::NoDomain>(gang);
  EXPECT_EQ(why.level, "rack");
  EXPECT_EQ(why.most_free, 8_gpus);
  EXPECT_EQ(why.until, at(150min));
  EXPECT_EQ(lab.after(1h).start_of(gang), 150min);
}

}  // namespace
}  // namespace allot::lab
