#include "e2e/connection.hpp"
#include "e2e/site.hpp"
#include "server/http/http.hpp"

namespace allot::e2e {
namespace {

using ALongPoll = Site;

TEST_F(ALongPoll, ThatIsAbandonedGivesItsConnectionBack) {
  serve();
  const std::string job = submit({"--gpus", "1", "--hold"}, "true");
  const std::size_t polls = 2 * http::max_connections_per_peer;
  for (std::size_t count = 0; count < polls; ++count) {
    ASSERT_TRUE(Connection{folder / "announcements"}.send("GET /api/v1/jobs/" + job + "/result?wait=60"));
    // Now and then, let the server catch up. It answers in the order of the connections.
    if (count % 100 != 0) continue;
    ASSERT_EQ(Connection{folder / "announcements"}.ask("GET /healthz").value().status, 200) << count;
  }
}

}  // namespace
}  // namespace allot::e2e
