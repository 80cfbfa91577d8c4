// The checks of `allot doctor`, and what they return. Each subject has its own source file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/names.hpp"

namespace allot::cli::doctor {

enum class Verdict : std::uint8_t { ok, warning, broken };

struct Finding {
  Verdict verdict = Verdict::ok;
  std::string text;
  std::string remedy;  ///< Only what is ok has none.
};

using Findings = std::vector<Finding>;

/// From a message in allot's usual form, "what is wrong; what to do".
inline Finding finding_from(Verdict verdict, std::string_view message, std::string_view remedy_if_none) {
  const std::size_t split = message.find("; ");
  return {verdict, std::string{message.substr(0, split)},
          std::string{split == std::string_view::npos ? remedy_if_none : message.substr(split + 2)}};
}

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

/// For a server that runs as `user`. It changes nothing, and the server may be running.
Findings check_state(const std::filesystem::path& folder, const std::string& user);

// On one machine. Without a server's status, these judge as if one were started from here.
Findings check_driver();
Findings check_cgroups(const std::optional<ServerStatus>& server);
Findings check_permissions(const std::optional<ServerStatus>& server);
/// Runs a command as a job would be run, in a temporary folder of its own.
Findings check_back_end();

/// Slurm's settings, against the server's policy or else the default one.
Findings check_slurm(const std::optional<ServerStatus>& server);

/// The connection that a server would make from here, and the rights that it would have.
Findings check_kubernetes(const std::optional<ServerStatus>& server);

}  // namespace allot::cli::doctor

template <>
inline constexpr auto allot::names<allot::cli::doctor::Verdict> =
    std::to_array<std::string_view>({"ok", "warning", "broken"});
