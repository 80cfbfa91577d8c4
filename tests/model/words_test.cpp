#include <gtest/gtest.h>

#include "model/names.hpp"
#include "model/run.hpp"
#include "model/time.hpp"

namespace allot {
namespace {

using namespace std::chrono_literals;

TEST(Duration, IsWrittenAsUsersWriteIt) {
  EXPECT_EQ(to_string(0s), "0s");
  EXPECT_EQ(to_string(90s), "1m30s");
  EXPECT_EQ(to_string(49h + 500ms), "2d1h0.5s");
  EXPECT_EQ(to_string(-15min), "-15m");
}

TEST(Duration, IsRoundedToTwoUnitsForPeople) {
  EXPECT_EQ(roughly(3h + 19min + 40s), "3h20m");
  EXPECT_EQ(roughly(47h + 50min), "2d");
  EXPECT_EQ(roughly(61400ms), "1m1s");
}

TEST(Names, GoBothWays) {
  EXPECT_EQ(name_of(Outcome::time_limit), "time-limit");
  EXPECT_EQ(named<Outcome>("node-failed"), Outcome::node_failed);
  EXPECT_EQ(named<Outcome>("failed"), std::nullopt);
}

TEST(Names, AnUnknownOneGetsTheNearestOrTheList) {
  const std::vector<std::string> known{"share", "guarantee", "limit"};
  EXPECT_EQ(suggest("GUARENTEE", known), "did you mean 'guarantee'?");
  EXPECT_EQ(suggest("xyzzy", known), "choose from share, guarantee, limit");
  EXPECT_EQ(suggest("share", std::vector<std::string>{}), "there are none");
}

}  // namespace
}  // namespace allot
