// One value of `allot serve --backend`.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "cli/framework/command.hpp"
#include "model/policy.hpp"

namespace allot::cli {

/// Opens a back end in the state folder, once the server has that to itself. It returns when the nodes are known.
using BackendOpener = std::function<std::unique_ptr<Backend>(const std::filesystem::path& state)>;

struct BackendSetup {
  std::string name;
  std::vector<Option> options;  ///< Its own. They are refused with any other back end, unless that has them too.
  bool can_observe = false;
  /// Reads the options, so that a mistake shows before the state folder is made.
  std::function<BackendOpener(const Arguments&)> read;
};

/// `--backend`, and the options of every back end.
std::vector<Option> backend_options();
BackendOpener backend_for(const Arguments& arguments);

/// Logs each setting of Slurm's that allot cannot honour, with its fix.
void log_slurms_settings(const Arguments& arguments, const Policy& policy);

}  // namespace allot::cli
