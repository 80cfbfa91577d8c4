// What `allot doctor` asks of a running server.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/admin/doctor/findings.hpp"

namespace allot::cli::doctor {

/// What a running server says of itself. It may have other rights, and another cgroup, than whoever asks.
struct ServerStatus {
  std::string user;
  std::vector<std::string> not_enforced;
  std::string backend = "local";
  bool observes = false;
  std::string policy;  ///< Its text, on a cluster.
};

struct ServerVisit {
  Findings findings;
  std::optional<ServerStatus> status;
  std::optional<std::filesystem::path> state;  ///< If its announcement gives it.
};

/// The server that clients find or, if a state folder is named, the one that holds it.
ServerVisit visit_server(const std::optional<std::filesystem::path>& state);

}  // namespace allot::cli::doctor
