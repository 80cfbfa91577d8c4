#include <list>

#include <gmock/gmock.h>

#include "server/http/client_limits.hpp"
#include "server/http/wire.hpp"

namespace allot::server {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

auto is_refused_for(const char* limit) { return ThrowsMessage<http::Refused>(HasSubstr(limit)); }

/// As many as are wanted, all held at once.
struct Held {
  template <typename Take>
  explicit Held(const Take& take) : ticket{take()} {}
  ClientLimits::Ticket ticket;
};

TEST(ClientLimits, LeavesRoomForOthersWhenOnePeerHasAllThatItMay) {
  ClientLimits capacity{http::max_connections_per_peer + 1};
  const auto connect = [&](uid_t user) { return [&capacity, user] { return capacity.connect({.user = user}); }; };
  std::list<Held> held;
  while (held.size() < http::max_connections_per_peer) held.emplace_back(connect(1));
  EXPECT_THAT([&] { Held{connect(1)}; }, is_refused_for("512 connections from one user"));
  held.emplace_back(connect(2));
  EXPECT_THAT([&] { Held{connect(3)}; }, is_refused_for("513 connections"));
  held.pop_front();
  EXPECT_NO_THROW(Held{connect(1)});
}

TEST(ClientLimits, BoundsLargeBodiesAndAlwaysTakesSmallOnes) {
  ClientLimits capacity{1};
  const auto receive = [&](std::size_t user, std::size_t size) {
    return [&capacity, user, size] { return capacity.receive({.user = static_cast<uid_t>(user)}, size); };
  };
  std::list<Held> held;
  while (held.size() < 64) held.emplace_back(receive(held.size() / 8, http::max_body_bytes));
  EXPECT_THAT([&] { Held{receive(9, 100'000)}; }, is_refused_for("256 MiB"));
  EXPECT_NO_THROW(Held{receive(1, 10'000)});
  held.pop_front();
  EXPECT_THAT([&] { Held{receive(1, 100'000)}; }, is_refused_for("32 MiB of bodies on their way from one user"));
  EXPECT_NO_THROW(Held{receive(9, http::max_body_bytes)});
}

TEST(RequestReader, ReadsTheSameHoweverTheBytesArriveAndLeavesTheNextRequest) {
  const std::string bytes = "POST /a HTTP/1.1\r\nX-User: ada\r\nx-user: lin\r\nContent-Length: 4\r\n\r\nbodyGET /b";
  for (std::size_t piece = 1; piece <= bytes.size(); ++piece) {
    http::RequestReader reader;
    std::string buffer;
    std::size_t sent = 0;
    for (const auto read_part : {&http::RequestReader::read_header, &http::RequestReader::read_body}) {
      for (; !(reader.*read_part)(buffer); sent += piece) buffer += bytes.substr(sent, piece);
    }
    const http::Request request = reader.take();
    EXPECT_EQ(request.body, "body");
    EXPECT_EQ(request.header("X-USER"), "ada, lin");
    EXPECT_EQ(buffer + bytes.substr(std::min(sent, bytes.size())), "GET /b");
  }
}

TEST(RequestReader, LimitsAHeaderThatArrivesLineByLine) {
  const auto send_lines = [] {
    http::RequestReader reader;
    std::string buffer = "GET / HTTP/1.1\r\n";
    for (int line = 0; line < 2000 && !reader.read_header(buffer); ++line) buffer += "Padding: 0123456789\r\n";
  };
  EXPECT_THAT(send_lines, is_refused_for("16 KiB"));
}

}  // namespace
}  // namespace allot::server
