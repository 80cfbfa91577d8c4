#include "cli/serve/backend_setup.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"

namespace allot::cli {

// Each is defined in the file of its name.
BackendSetup kubernetes_setup();
BackendSetup local_setup();
BackendSetup slurm_setup();

namespace {

/// The first is the default.
std::vector<BackendSetup> choices() { return {local_setup(), slurm_setup(), kubernetes_setup()}; }

bool has_option(const std::vector<Option>& options, const std::string& name) {
  return std::ranges::count(options, name, &Option::name) > 0;
}

std::vector<std::string> names_of(const std::vector<BackendSetup>& choices) {
  std::vector<std::string> found(choices.size());
  std::ranges::transform(choices, found.begin(), &BackendSetup::name);
  return found;
}

}  // namespace

std::vector<Option> backend_options() {
  const std::vector<BackendSetup> all = choices();
  std::vector<Option> options{
      {"backend", "NAME", fmt::format("What runs the jobs: {}; the first by default", fmt::join(names_of(all), ", "))}};
  for (const BackendSetup& choice : all) {
    for (const Option& option : choice.options) {
      if (!has_option(options, option.name)) options.push_back(option);
    }
  }
  return options;
}

BackendOpener backend_for(const Arguments& arguments) {
  const std::vector<BackendSetup> all = choices();
  const std::string name = arguments.find("backend").value_or(all.front().name);
  const auto chosen = std::ranges::find(all, name, &BackendSetup::name);
  if (chosen == all.end()) {
    Arguments::refuse("backend",
                      fmt::format("there is no back end {}; {}", in_quotes(name), suggest(name, names_of(all))));
  }
  for (const BackendSetup& other : all) {
    for (const Option& option : other.options) {
      if (!arguments.has(option.name) || has_option(chosen->options, option.name)) continue;
      Arguments::refuse(option.name, fmt::format("it is for --backend {}, and not {}", other.name, name));
    }
  }
  if (arguments.has("observe") && !chosen->can_observe) {
    Arguments::refuse("observe", "only a cluster's own scheduler can be observed; name it with --backend");
  }
  return chosen->read(arguments);
}

}  // namespace allot::cli
