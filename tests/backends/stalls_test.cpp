#include "backends/local/stalls.hpp"

#include <array>
#include <csignal>

#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/eventually.hpp"
#include "backends/local/processes.hpp"

namespace allot::local {
namespace {

/// A child that waits for ever to read from a descriptor.
class Reader {
 public:
  explicit Reader(int descriptor) : id_{::fork()} {
    char byte = 0;
    if (id_ == 0) ::_exit(static_cast<int>(::read(descriptor, &byte, 1)));
    EXPECT_TRUE(eventually([this] { return HeldProcess{id_}.read("stat").find(") S") != std::string::npos; }));
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    ::kill(id_, SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }

  [[nodiscard]] pid_t id() const { return id_; }

 private:
  pid_t id_;
};

TEST(Stalls, AProcessThatReadsFromTcpWaitsForTheNetworkAndOneThatReadsFromItsSiblingDoesNot) {
  const os::Descriptor listener{::socket(AF_INET, SOCK_STREAM, 0)};
  const os::Descriptor connection{::socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in loopback{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* address = reinterpret_cast<sockaddr*>(&loopback);
  socklen_t size = sizeof loopback;
  ASSERT_TRUE(::bind(listener.get(), address, size) == 0 && ::listen(listener.get(), 1) == 0 &&
              ::getsockname(listener.get(), address, &size) == 0 && ::connect(connection.get(), address, size) == 0);
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const std::array pair{os::Descriptor{ends[0]}, os::Descriptor{ends[1]}};

  const Reader downloading{connection.get()};
  const Reader chatting{pair[0].get()};
  if (HeldProcess{downloading.id()}.read("syscall").empty()) GTEST_SKIP() << "this kernel shows no system calls";
  EXPECT_EQ(stall_of({chatting.id()}), std::nullopt);
  EXPECT_EQ(stall_of({chatting.id(), downloading.id()}), Stall::network);
}

}  // namespace
}  // namespace allot::local
