#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"

// A server announces itself in a folder that only its user can read, where that user's clients look:
// `$ALLOT_RUNTIME_DIR`, or else /tmp/allot-UID, which is the same for a login, a service and a cron job.

namespace allot::client {

struct Endpoint {
  std::string url;
  std::string token;
  std::string state;  ///< The server's state folder, if it was found by its announcement.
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

/// This user's running servers, the latest to start first.
std::vector<Endpoint> announced_servers();

/// The server of `ALLOT_URL` and `ALLOT_TOKEN`, or else the first that is announced. Throws if there is none.
Endpoint find_server();

}  // namespace allot::client
