// What a job runs. The engine never sees it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "model/names.hpp"

namespace allot {

using Environment = std::map<std::string, std::string>;

/// What a command reads from. A pipe and a terminal are fed by whoever is attached to the job.
enum class Input : std::uint8_t { none, pipe, terminal };

template <>
inline constexpr auto names<Input> = std::to_array<std::string_view>({"none", "pipe", "terminal"});

struct TerminalSize {
  std::uint16_t rows = 24;
  std::uint16_t columns = 80;

  friend bool operator==(const TerminalSize&, const TerminalSize&) = default;
};

struct JobCommand {
  std::vector<std::string> arguments;
  std::string directory;
  Environment environment;
  Input input = Input::none;
  TerminalSize terminal;
  std::string image;           ///< Of its container, on Kubernetes.
  std::string checkpoint_dir;  ///< Each new file there, once it is complete, counts as a save.
  std::optional<int> umask;    ///< Its submitter's.
  std::string output;          ///< A file of its submitter's that gets all its output.
  bool logs_terminal = false;  ///< Whether a terminal's output is kept beyond what attaching needs.

  friend bool operator==(const JobCommand&, const JobCommand&) = default;
};

}  // namespace allot
