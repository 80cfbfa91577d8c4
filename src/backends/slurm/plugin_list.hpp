// JobSubmitPlugins, as slurm.conf and the files that it includes have it.
#pragma once

#include <filesystem>
#include <string>

#include "backends/slurm/commands.hpp"

namespace allot::slurm {

struct PluginList {
  Words plugins;               ///< Without "job_submit/".
  std::filesystem::path file;  ///< With the line that counts, which is the last. If there is none, slurm.conf.
  std::string text_with_lua;   ///< That file's, with lua after the others, and nothing else changed.

  /// Throws BadInput if a file cannot be read.
  static PluginList read(const std::filesystem::path& slurm_conf);
  /// "a,job_submit/b".
  static Words names_in(std::string_view value);

  [[nodiscard]] bool has_lua() const;
};

}  // namespace allot::slurm
