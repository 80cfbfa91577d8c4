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

TEST(Names, AnotherSchedulersWordGetsOursAndNoWordGetsItsOpposite) {
  using Known = std::vector<std::string>;
  EXPECT_EQ(suggest("undrain", Known{"drain", "resume"}), "did you mean 'resume'?");
  EXPECT_EQ(suggest("PENDING", Known{"running", "waiting"}), "did you mean 'waiting'?");
  EXPECT_EQ(suggest("model", Known{"nodes", "pool", "gpu_model"}), "did you mean 'gpu_model'?");
  EXPECT_EQ(suggest("--model", Known{"--nodes", "--pool"}), "this goes by pool, not by GPU model, so use '--pool'");
  EXPECT_EQ(suggest("uncancel", Known{"cancel", "submit"}), "choose from cancel, submit");
  EXPECT_EQ(suggest("model", Known{"nodes", "team"}), "choose from nodes, team");
}

TEST(Names, APartGetsTheWholeAndALongListNoWildGuess) {
  using Known = std::vector<std::string>;
  EXPECT_EQ(suggest("--time", Known{"--tier", "--time-limit"}), "did you mean '--time-limit'?");
  EXPECT_EQ(suggest("nlp", Known{"lab/nlp", "lab/vision"}), "did you mean 'lab/nlp'?");
  EXPECT_TRUE(suggest("status", Known(23, "saved")).ends_with("saved, saved and 3 more"));
}

}  // namespace
}  // namespace allot
