// The flags of `allot serve --backend slurm`.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "model/time.hpp"

namespace allot::slurm {

struct Options {
  std::vector<std::string> partitions;  ///< Every one with GPUs, when empty.
  bool observes = false;
  /// A job that is released and has not started by then is taken back.
  Duration start_within = std::chrono::minutes{1};
  std::filesystem::path spool;  ///< Where runs of `allot submit` write. If empty, each finds a place of its user's.
  std::string exporters;        ///< The URL of a node's dcgm-exporter, with "{node}" or "{address}" in it.
  /// For what goes wrong. It is called from the back end's thread.
  std::function<void(std::string_view)> complain = [](std::string_view) {};
};

}  // namespace allot::slurm
