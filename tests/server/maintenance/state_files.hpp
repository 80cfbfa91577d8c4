// What the tests of a state folder share.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

#include "os/files.hpp"
#include "server/core/state_folder.hpp"
#include "server/maintenance/recovery.hpp"
#include "server/server_harness.hpp"

namespace allot::server {

/// Whether any file in the folder, or below it, has these bytes.
inline bool holds_bytes(const std::filesystem::path& folder, const std::string& bytes) {
  return std::ranges::any_of(std::filesystem::recursive_directory_iterator{folder}, [&](const auto& entry) {
    return entry.is_regular_file() && os::read_file(entry.path()).value().find(bytes) != std::string::npos;
  });
}

/// As `allot serve --state` does.
inline void serve_from(ServerHarness& harness, const std::filesystem::path& state) {
  harness.database = StateFolder{state}.database();
  Store store{harness.database};
  if (store.policy_in_force()) skip_forgotten_ids(store, harness.now);
  harness.restart();
}

}  // namespace allot::server
