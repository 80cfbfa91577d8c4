#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "cli/framework/answers.hpp"
#include "cli/invocation.hpp"
#include "formats/files.hpp"
#include "formats/scratch_folder.hpp"

namespace allot::cli {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class ReportOfReplay : public testing::Test {
 protected:
  ReportOfReplay() {
    write_file(folder_ / "cluster.yaml", "nodes: [{name: n, count: 2, gpus: 8}]");
    write_file(folder_ / "policy.yaml", "teams: {a: {guarantee: 8}, b: {guarantee: 8}}");
    write_file(folder_ / "jobs.csv", "id,team,user,submit,gpus,duration\nwide,a,=cmd(),0,16,1h\nowner,b,,7200,8,2h\n");
  }

  [[nodiscard]] Invocation report(std::vector<std::string> flags) const {
    flags.insert(flags.begin(), {"report", "--cluster", folder_ / "cluster.yaml", "--policy", folder_ / "policy.yaml",
                                 "--jobs", folder_ / "jobs.csv"});
    return invoke(flags);
  }

 private:
  ScratchFolder folder_;
};

TEST_F(ReportOfReplay, ShowsWhatWasLentAndThatActivityIsUnknown) {
  const std::string text = report({"--until", "end"}).out;
  EXPECT_THAT(text, HasSubstr("availability 100.0%, occupancy 50.0%, lost work 0.0%, utilization unknown."));
  EXPECT_THAT(text, ContainsRegex("\nb +32.0 +50.0% +8.0 +0 "));
  EXPECT_THAT(text, Not(HasSubstr("active")));
  EXPECT_TRUE(nlohmann::json::parse(report({"--json"}).out).at("total").at("active").is_null());
}

TEST_F(ReportOfReplay, CountsBackFromTheEndOfItsPeriod) {
  EXPECT_EQ(report({"--from", "1h"}).out, report({"--from", "3600"}).out);
  EXPECT_EQ(report({"--from", "1h", "--until", "end"}).out, report({"--from", "10800"}).out);
}

TEST(Since, MayBeRelativeToNowInEitherDirection) {
  const double now = std::stod(parse_since("now"));
  EXPECT_NEAR(std::stod(parse_since("+1h")), now + 3600, 60);
  EXPECT_NEAR(std::stod(parse_since("1h")), now - 3600, 60);
  EXPECT_EQ(parse_since("2027-03-01"), "2027-03-01");
}

TEST_F(ReportOfReplay, AsCsvKeepsUsersTextFromBeingAFormulaAndLeavesTheUnknownEmpty) {
  const std::string csv = report({"--by", "user", "--csv", "--until", "end"}).out;
  EXPECT_THAT(
      csv,
      HasSubstr(
          "user,jobs,finished,failed,runs,allocated_gpu_hours,charged_gpu_hours,measured_gpu_hours,active_gpu_hours,"));
  EXPECT_THAT(csv, HasSubstr("\n'=cmd(),1,1,0,1,16,16,0,,"));
  EXPECT_THAT(csv, HasSubstr("\n(all),2,2,0,2,32,32,0,,"));
}

TEST_F(ReportOfReplay, SaysSoOfAPeriodWithNoData) {
  EXPECT_THAT(report({"--from", "1980-01-01"}).out, testing::StartsWith("There is no history in that period.\n"));
  EXPECT_THAT(report({"--from", "4000", "--until", "5000"}).out,
              HasSubstr("No job waited or ran from 1970-01-01 01:06:40"));
}

TEST_F(ReportOfReplay, NamesWhatIsWrongWithAFlag) {
  EXPECT_THAT(report({"--by", "usr"}).err, HasSubstr("did you mean 'user'?"));
  EXPECT_THAT(report({"--team", "c"}).err, HasSubstr("there is no team 'c'"));
  EXPECT_THAT(report({"--from", "9000", "--until", "5000"}).err, HasSubstr("--until: it must be later than --from"));
  EXPECT_EQ(report({"--csv", "--json"}).status, 2);
}

}  // namespace
}  // namespace allot::cli
