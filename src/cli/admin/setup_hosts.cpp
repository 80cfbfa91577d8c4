#include "cli/admin/setup_hosts.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "backends/local/machine.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "slurm_output/values.hpp"

namespace allot::cli {
namespace {

constexpr std::int64_t most_gpus = 64;
constexpr std::size_t most_hosts = 1000;

bool is_word(std::string_view text) {
  const auto is_allowed = [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  return !text.empty() && absl::ascii_isalnum(text.front()) && std::ranges::all_of(text, is_allowed);
}

std::int64_t usual_gpus(const Arguments& arguments) {
  if (const auto declared = arguments.integer("gpus", 1, most_gpus)) return *declared;
  const std::int64_t found = local::this_machine(std::nullopt).node.capacity.gpus.count();
  if (found == 0) throw BadInput{"this machine has no GPU to go by; give --gpus N, or write each host as HOST:GPUS"};
  return found;
}

/// "gpu[1-2]", "big:8" or "big.example.org:a100:8".
std::vector<SetupHost> parse_hosts(std::string_view text, const Arguments& arguments) {
  const std::vector<std::string_view> parts = split(text, ":");
  const std::vector<std::string> names = slurm::expand_nodes(parts.front(), most_hosts);
  if (parts.size() > 3 || names.empty() || (parts.size() == 3 && !is_word(parts[1]))) {
    refuse_value(text, "is not HOST, HOST:GPUS or HOST:MODEL:GPUS");
  }
  SetupHost host;
  if (parts.size() == 3) host.model = absl::AsciiStrToLower(std::string{parts[1]});
  if (!host.model.empty() && !absl::ascii_isalpha(host.model.front())) {
    refuse_value(parts[1], "would be a count to Slurm; begin a model with a letter, as rtx4090");
  }
  host.gpus = parts.size() == 1 ? usual_gpus(arguments) : parse_integer(parts.back(), 0, most_gpus);
  std::vector<SetupHost> hosts;
  for (const std::string& name : names) {
    if (!is_word(name) || name.find_first_not_of("0123456789.") == std::string::npos || name == "ALL" ||
        name == "DEFAULT") {
      refuse_value(name, "is not a host's name; Slurm needs what 'hostname' prints there");
    }
    host.name = name.substr(0, name.find('.'));
    host.address = name;
    hosts.push_back(host);
  }
  return hosts;
}

}  // namespace

std::vector<SetupHost> read_hosts(const Arguments& arguments) {
  std::vector<std::string> words = arguments.all("FILE");
  words.insert(words.begin(), arguments.text("slurm"));
  std::vector<SetupHost> hosts;
  std::set<std::string> names;
  try {
    for (const std::string& word : words) {
      for (SetupHost& host : parse_hosts(word, arguments)) {
        if (!names.insert(host.name).second) refuse_value(host.name, "is there twice");
        if (host.gpus == 0 && !hosts.empty()) refuse_value(word, "has no GPUs, which only the first host may lack");
        hosts.push_back(std::move(host));
      }
    }
    if (hosts.size() > most_hosts) throw BadInput{fmt::format("there are more than {} hosts", most_hosts)};
    if (hosts.back().gpus == 0) throw BadInput{"no host has a GPU"};
  } catch (const BadInput& mistake) {
    Arguments::refuse("slurm", mistake.what());
  }
  return hosts;
}

}  // namespace allot::cli
