#include "backends/local/local_backend.hpp"
#include "cli/serve/backend_setup.hpp"
#include "server/core/log.hpp"

namespace allot::cli {
namespace {

constexpr std::int64_t most_declared_gpus = 4096;

local::Machine machine_for(const Arguments& arguments) {
  if (const auto declared = arguments.integer("gpus", 0, most_declared_gpus))
    return local::this_machine(Gpus{*declared});
  local::Machine machine = local::this_machine(std::nullopt);
  const gpus::Inventory& found = machine.inventory;
  if (!found.unusable.empty()) server::log_info(found.unusable);
  for (const std::string& problem : found.problems) server::log_error(problem);
  if (found.gpus.empty()) server::log_info("there are no GPUs here; to try allot without any, add --gpus 8");
  return machine;
}

BackendOpener read_local_options(const Arguments& arguments) {
  return [machine = std::make_shared<local::Machine>(machine_for(arguments))](const std::filesystem::path& state) {
    // This name goes on meaning the running program after an upgrade has replaced its file.
    return std::make_unique<local::LocalBackend>(state, std::move(*machine), "/proc/self/exe");
  };
}

}  // namespace

BackendSetup local_setup() {
  return {.name = "local",
          .options = {{"gpus", "N", "Declare this many placeholder GPUs, instead of asking the driver"}},
          .read = read_local_options};
}

}  // namespace allot::cli
