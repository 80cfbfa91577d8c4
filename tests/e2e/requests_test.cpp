#include "e2e/site.hpp"

namespace allot::e2e {
namespace {

using Asking = Site;

TEST_F(Asking, AnExceptionIsAskedForAndApprovedFromTheCommandLine) {
  serve("teams: {lab: {limit: 2, members: [lin]}}");
  const std::string first = submit({"--gpus", "2"}, until_go);
  const std::string second = submit({"--gpus", "2", "--checkpoints"}, "true");
  const std::string token = json({"token", "create", "--user", "lin"}).at("token");
  const std::string url = read(state + "/url");
  environment["ALLOT_URL"] = url.substr(0, url.find('\n'));
  environment["ALLOT_TOKEN"] = token;
  EXPECT_THAT(allot({"request", "ask", "limit", "--gpus", "2", "--for", "1h", "--reason", "A deadline"}).output,
              HasSubstr("Request 1, pending: 2 more GPUs of limit for lab."));
  EXPECT_THAT(allot({"request", "approve", "1"}).errors, HasSubstr("is your own"));
  environment.erase("ALLOT_URL");
  environment.erase("ALLOT_TOKEN");

  EXPECT_THAT(allot({"why", second}).output, HasSubstr("Exception request 1 is pending"));
  EXPECT_THAT(allot({"request", "list"}).output, HasSubstr("yours to decide"));
  EXPECT_THAT(allot({"request", "show", "1"}).output, HasSubstr("which the cluster can spare"));
  must({"request", "approve", "1", "--out-of", "/", "--note", "Just this once"});
  EXPECT_EQ(wait(second), 0);
  EXPECT_EQ(show(first)["state"], "running");
}

TEST_F(Asking, NeedsAreStatedByFlagsAndByFile) {
  serve("teams: {lab: {}}");
  must({"inventory", "add", "--project", "wide", "--gpu-hours", "5", "--concurrency", "8", "--deadline", "+1d"});
  write("needs.csv", "project;gpu_hours;deadline\nlong;1.200;03/04/2099\n");
  must({"inventory", "import", "needs.csv", "--decimal", "comma", "--dates", "month-first"});
  EXPECT_THAT(allot({"inventory", "show"}).output, HasSubstr("Need 1, wide: it wants 8 GPUs at once"));
  must({"inventory", "remove", "1"});
  EXPECT_THAT(allot({"inventory", "show"}).output, testing::ContainsRegex("long .* 2099-03-04 .* 1200 .* fits"));
}

}  // namespace
}  // namespace allot::e2e
