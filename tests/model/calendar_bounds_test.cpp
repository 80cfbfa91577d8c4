#include "model/calendar_bounds.hpp"

#include <random>

#include <gtest/gtest.h>

#include "model/exception.hpp"
#include "model/exceptions/holdings.hpp"

namespace allot {
namespace {

using namespace std::chrono;

/// Twenty days around a change of Berlin's clocks. Every edge and date below is on a whole hour.
const Span twenty_days{sys_days{2027y / March / 20}, sys_days{2027y / April / 9}};

class RandomCalendars {
 public:
  explicit RandomCalendars(unsigned seed) : random_{seed} {}

  int below(int count) { return static_cast<int>(random_() % count); }

  std::vector<Team> teams(const std::string& parent, int depth) {
    std::vector<Team> made(depth == 0 ? 0 : 1 + below(3));
    for (int number = 0; Team & team : made) {
      team.path = parent + std::to_string(number++);
      for (int rules = below(3); rules > 0; --rules) team.guarantee.push_back(rule(depth * depth * 4));
      team.teams = teams(team.path + '/', depth - 1);
    }
    return made;
  }

 private:
  AmountRule rule(int most) {
    AmountRule made{.gpus = Gpus{below(most)}, .pool = below(8) == 0 ? "other" : ""};
    if (below(8) == 0) made.gpus = Percent{below(20) * one};
    if (below(2) == 0) made.when = {.days = random_(), .opens = hours{below(24)}, .closes = hours{1 + below(24)}};
    if (below(3) == 0) made.when.from = twenty_days.from + hours{below(300) - 100};
    if (below(3) == 0) made.when.until = twenty_days.from + hours{200 + below(400)};
    return made;
  }

  std::mt19937 random_;
};

TEST(FirstShortage, IsWhatALookAtEachHourFinds) {
  const PoolSize pool{"default", 30_gpus};
  std::map<std::string, int> outcomes;
  for (unsigned seed = 0; seed < 300; ++seed) {
    RandomCalendars random{seed};
    const Policy policy{.zone = Zone::named("Europe/Berlin").value(), .teams = random.teams("", 2)};
    const Team* team = seed % 2 == 0 ? nullptr : &policy.teams.front();
    const Gpus wanted{1 + random.below(team == nullptr ? 20 : 3)};
    std::optional<Time> expected;
    for (Time time = twenty_days.from; time < twenty_days.until && !expected; time += 1h) {
      if (spare_guarantee(policy, team == nullptr ? whole_cluster : team->path, pool, time) < wanted) expected = time;
    }
    EXPECT_EQ(first_shortage(policy, team, pool, twenty_days, wanted), expected) << "seed " << seed;
    const char* when = expected == twenty_days.from ? "at once" : "later";
    ++outcomes[expected ? when : "never"];
  }
  for (const char* outcome : {"never", "at once", "later"}) EXPECT_GT(outcomes[outcome], 10) << outcome;
}

}  // namespace
}  // namespace allot
