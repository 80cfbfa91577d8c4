// What a server is started with, besides its state and its back end.
#pragma once

#include <filesystem>

#include "formats/text.hpp"
#include "server/auth/identity.hpp"
#include "server/maintenance/retention.hpp"

namespace allot::server {

struct Settings {
  AccessRules access;
  std::filesystem::path sendmail = "/usr/sbin/sendmail";
  Retention retention;
  std::filesystem::path watched_policy;  ///< Applied whenever it changes.
  TextEncoding policy_encoding;
};

}  // namespace allot::server
