// How clients find a server on their own machine with no set-up. It announces itself to its own user in /tmp/allot-UID,
// which is the same for a login, a service and a cron job. Its Unix socket is in /run/allot if it may write there, and
// then every user finds it. `$ALLOT_RUNTIME_DIR` takes the place of both folders. On a cluster's other machines,
// /etc/allot/server has the server's URL.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"

namespace allot::client {

struct Endpoint {
  std::string url;
  std::string token;
  std::string socket;          ///< If there is one, it is used in place of the URL.
  std::string state;           ///< The server's state folder, if it was found by its announcement.
  std::string authority_file;  ///< Of its certificate.
  bool uses_munge = false;     ///< In place of a token.

  [[nodiscard]] const std::string& where() const { return socket.empty() ? url : socket; }
};

/// Lasts while this object lives. It rests on a lock, so a server that was killed is not found, and its token is not
/// sent to whoever has its port now.
class Announcement {
 public:
  explicit Announcement(const Endpoint& endpoint);
  Announcement(const Announcement&) = delete;
  Announcement& operator=(const Announcement&) = delete;
  ~Announcement();

 private:
  std::filesystem::path path_;
  os::Descriptor file_;
};

/// The listening Unix socket of the server that holds a state folder. Its path is the same at each start.
class ServerSocket {
 public:
  explicit ServerSocket(const std::string& state);
  ServerSocket(const ServerSocket&) = delete;
  ServerSocket& operator=(const ServerSocket&) = delete;
  ~ServerSocket();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  std::filesystem::path path_;
  os::Descriptor socket_;
};

/// This user's running servers, the latest to start first.
std::vector<Endpoint> announced_servers();

/// Whether this machine runs a server for this user, or for everyone.
bool has_local_server();

/// The server of `ALLOT_URL` and `ALLOT_TOKEN`, else this user's own, else the machine's, else the cluster's.
/// Throws if there is none.
Endpoint find_server();

}  // namespace allot::client
