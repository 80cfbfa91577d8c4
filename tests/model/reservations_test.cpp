#include "model/reservations.hpp"

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "model/openings.hpp"

namespace allot {
namespace {

using testing::ElementsAre;

std::vector<Node> two_models() {
  return {{.name = "h-1", .capacity = {8_gpus}, .model = "H100"},
          {.name = "h-2", .capacity = {8_gpus}, .model = "H100"},
          {.name = "h-3", .capacity = {8_gpus}, .model = "H100"},
          {.name = "a-1", .capacity = {4_gpus}, .model = "A100"},
          {.name = "a-2", .capacity = {8_gpus}, .model = "A100"}};
}

std::vector<std::string> reserved_for(Gpus gpus, std::size_t of_the_first) {
  const std::vector<Node> nodes = two_models();
  std::vector<const Node*> free;
  for (const Node& node : std::span{nodes}.first(of_the_first)) free.push_back(&node);
  std::vector<std::string> picked;
  for (const Node* node : nodes_to_reserve(free, gpus)) picked.push_back(node->name);
  return picked;
}

TEST(AReservationByCount, TakesOneModelSoThatOneJobCanUseIt) {
  EXPECT_THAT(reserved_for(12_gpus, 4), ElementsAre("h-2", "h-3"));
  EXPECT_THAT(reserved_for(12_gpus, 5), ElementsAre("a-1", "a-2"));
  EXPECT_THAT(reserved_for(28_gpus, 4), ElementsAre("h-1", "h-2", "h-3", "a-1"));
}

TEST(AReservationByCount, ReplacesAFailedNodeWithOneOfItsModel) {
  Policy policy;
  policy.teams = {{.path = "a"}};
  policy.reservations = {{.name = "r", .team = "a", .nodes = {"h-2", "h-3"}, .gpus = 16_gpus}};
  const std::vector<Outage> outages{{.nodes = {"h-3"}, .kind = OutageKind::failure}};
  EXPECT_THAT(opening_at(Time{}, policy.reservations[0], policy, two_models(), outages).value().nodes,
              ElementsAre("h-2", "h-1"));
}

}  // namespace
}  // namespace allot
