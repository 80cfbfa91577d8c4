#include "backends/local/launcher.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <optional>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/errors.hpp"
#include "os/process.hpp"
#include "os/spawn.hpp"

namespace allot::local {
namespace {

constexpr int inherited_socket = 3;

/// For how long a supervisor whose run is over waits for another.
constexpr Duration time_as_a_spare = std::chrono::seconds{1};

/// An order has a run and its lock. A spare supervisor's offer has the socket at which it waits for an order.
struct Message {
  RunId run{};
  os::Descriptor descriptor;
};

/// Carries one message through a socket.
class Envelope {
 public:
  Envelope() = default;
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;
  ~Envelope() = default;

  bool send(const os::Descriptor& socket, RunId run, const os::Descriptor& descriptor) {
    run_ = run;
    const int number = descriptor.get();
    cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    rights->cmsg_len = CMSG_LEN(sizeof number);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &number, sizeof number);
    return TEMP_FAILURE_RETRY(::sendmsg(socket.get(), &header_, MSG_NOSIGNAL)) > 0;
  }

  std::optional<Message> receive(const os::Descriptor& socket) {
    if (TEMP_FAILURE_RETRY(::recvmsg(socket.get(), &header_, MSG_CMSG_CLOEXEC)) <= 0) return std::nullopt;
    cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    if (rights == nullptr) return std::nullopt;
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    return Message{run_, os::Descriptor{number}};
  }

 private:
  RunId run_{};
  iovec data_{.iov_base = &run_, .iov_len = sizeof run_};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{.msg_iov = &data_, .msg_iovlen = 1, .msg_control = control_.data(), .msg_controllen = control_.size()};
};

std::pair<os::Descriptor, os::Descriptor> socket_pair(int flags = 0) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0, ends.data()) != 0) {
    os::throw_errno("make a socket");
  }
  return {os::Descriptor{ends[0]}, os::Descriptor{ends[1]}};
}

/// An order for a spare that has left cannot be sent. If one is killed with the order unread, the lock is let go.
bool pass_to_a_spare(const os::Descriptor& offers, const Message& order) {
  while (const std::optional<Message> offer = Envelope{}.receive(offers)) {
    if (Envelope{}.send(offer->descriptor, order.run, order.descriptor)) return true;
  }
  return false;
}

/// True in the new process. As a grandchild in a new session, it is out of the way of whoever ends the server's
/// process tree.
bool fork_apart() {
  const pid_t child = ::fork();
  if (child == 0) {
    ::setsid();
    if (::fork() > 0) ::_exit(0);
    return true;
  }
  if (child > 0) ::waitpid(child, nullptr, 0);
  return false;
}

std::optional<Message> wait_as_a_spare(const os::Descriptor& to_launcher) {
  // A process that the last run has left would count as the next one's. It dies with this one.
  if (::waitpid(-1, nullptr, WNOHANG) >= 0) return std::nullopt;
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);  // Or else the next run would get a signal that came before it.
  ::prctl(PR_SET_NAME, "allot-spare");
  auto [own, offered] = socket_pair();
  if (!Envelope{}.send(to_launcher, RunId{}, offered)) return std::nullopt;
  offered.close();
  pollfd order{.fd = own.get(), .events = POLLIN};
  ::poll(&order, 1, static_cast<int>(time_as_a_spare.count()));
  ::shutdown(own.get(), SHUT_RD);  // From here on, an order has either arrived or is refused.
  return Envelope{}.receive(own);
}

[[noreturn]] void work(std::optional<Message> order, const os::Descriptor& to_launcher,
                       const std::function<void(RunId)>& supervise) {
  for (; order; order = wait_as_a_spare(to_launcher)) {
    ::prctl(PR_SET_NAME, "allot-run");
    supervise(order->run);
    order.reset();
  }
  ::_exit(0);  // The libraries' destructors would take longer than a short run.
}

}  // namespace

Launcher::Launcher(std::filesystem::path program, std::filesystem::path runs)
    : program_{std::move(program)}, runs_{std::move(runs)} {
  spawn();
}

void Launcher::launch(RunId run, const os::Descriptor& lock) {
  if (Envelope{}.send(socket_, run, lock)) return;
  if (errno == EAGAIN) os::throw_errno("start a supervisor");
  spawn();  // It has been killed.
  if (!Envelope{}.send(socket_, run, lock)) os::throw_errno("start a supervisor");
}

void Launcher::spawn() {
  dismiss();
  auto [ours, theirs] = socket_pair();
  socket_ = std::move(ours);
  // If hundreds of orders are waiting, the server goes on with its work, and repeats this one later.
  const timeval patience{.tv_usec = 100'000};
  ::setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  Environment environment;
  if (const auto path = os::variable("LD_LIBRARY_PATH")) environment["LD_LIBRARY_PATH"] = *path;
  static_assert(inherited_socket == 3);
  process_ = os::spawn_apart(program_, {"allot", "supervise", runs_}, environment,
                             {os::nowhere, os::nowhere, os::nowhere, theirs.get()});
}

/// It first carries out the orders that it has.
void Launcher::dismiss() {
  socket_.close();
  if (process_ > 0) TEMP_FAILURE_RETRY(::waitpid(process_, nullptr, 0));
  process_ = 0;
}

void serve_launches(const std::function<void(RunId)>& supervise) {
  int type = 0;
  socklen_t size = sizeof type;
  if (::getsockopt(inherited_socket, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_SEQPACKET) {
    throw BadInput{"this command is for the server's own use; to run something, use 'allot submit'"};
  }
  os::Descriptor orders{inherited_socket};
  ::prctl(PR_SET_NAME, "allot-launch");
  if (::chdir("/") != 0) os::throw_errno("enter /");
  auto [offers, to_launcher] = socket_pair(SOCK_NONBLOCK);
  while (std::optional<Message> order = Envelope{}.receive(orders)) {
    if (pass_to_a_spare(offers, *order) || !fork_apart()) continue;
    orders.close();
    offers.close();
    work(std::move(order), to_launcher, supervise);
  }
}

}  // namespace allot::local
