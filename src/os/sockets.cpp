#include "os/sockets.hpp"

#include <cerrno>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace allot::os {
namespace {

Descriptor new_socket() { return Descriptor{::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)}; }

/// `join` is `bind` or `connect`.
bool join_to(const std::filesystem::path& path, const Descriptor& socket,
             int (*join)(int, const sockaddr*, socklen_t)) {
  const int number = socket.get();
  if (number < 0) return false;
  const SocketName name{path};
  sockaddr_un address{.sun_family = AF_UNIX};
  name.text().copy(address.sun_path, sizeof address.sun_path - 1);
  return join(number, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

}  // namespace

SocketName::SocketName(const std::filesystem::path& path) : text_{path} {
  if (text_.size() < sizeof sockaddr_un::sun_path) return;
  folder_ = Descriptor::try_open(path.parent_path(), O_PATH | O_DIRECTORY);
  text_ = fmt::format("/proc/self/fd/{}/{}", folder_.get(), path.filename().string());
}

Descriptor listen_at(const std::filesystem::path& path) {
  Descriptor socket = new_socket();
  ::unlink(path.c_str());
  if (!join_to(path, socket, ::bind) || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::chmod(path.c_str(), DEFFILEMODE) != 0) {
    throw_errno("listen at " + path.string());
  }
  return socket;
}

bool is_listened_at(const std::filesystem::path& path) {
  const Descriptor socket = new_socket();
  return join_to(path, socket, ::connect) || errno == EAGAIN;  // A listener that is behind is still there.
}

Descriptor connect_to(const std::filesystem::path& path, std::chrono::milliseconds patience) {
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const timeval limit{.tv_sec = patience.count() / 1000, .tv_usec = patience.count() % 1000 * 1000};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket.get(), SOL_SOCKET, option, &limit, sizeof limit);
  }
  return join_to(path, socket, ::connect) ? std::move(socket) : Descriptor{};
}

std::optional<uid_t> user_at_other_end(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  constexpr auto unknown = static_cast<uid_t>(-1);  // As for any socket that is not a Unix one.
  if (credentials.uid == unknown) return std::nullopt;
  return credentials.uid;
}

}  // namespace allot::os
