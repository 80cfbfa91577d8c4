#include <absl/strings/match.h>

#include "backends/slurm/slurm_backend.hpp"
#include "cli/serve/backend_setup.hpp"
#include "http_client/url.hpp"
#include "server/core/log.hpp"

namespace allot::cli {
namespace {

std::string parse_exporters(std::string_view text) {
  const std::string url{text};
  const bool is_http = http_client::has_http_scheme(url);
  if (is_http && (absl::StrContains(url, "{node}") || absl::StrContains(url, "{address}"))) return url;
  throw BadInput{"give a URL with {node} or {address} in it, such as http://{address}:9400/metrics"};
}

std::filesystem::path parse_spool(std::string_view text) {
  std::error_code missing;
  const std::filesystem::path folder = std::filesystem::canonical(text, missing);
  if (missing || !is_directory(folder)) throw BadInput{"name a folder that exists, and that every node sees"};
  return folder;
}

BackendOpener read_slurm_options(const Arguments& arguments) {
  slurm::Options options;
  for (const std::string& list : arguments.all("partition")) {
    const slurm::Words names = slurm::list_in(list);
    if (names.empty()) Arguments::refuse("partition", "name one of Slurm's partitions");
    options.partitions.insert(options.partitions.end(), names.begin(), names.end());
  }
  options.observes = arguments.has("observe");
  options.start_within = arguments.duration("start-within").value_or(options.start_within);
  if (options.start_within < std::chrono::seconds{5}) Arguments::refuse("start-within", "Slurm needs at least 5s");
  options.spool = arguments.parsed("spool", parse_spool).value_or("");
  options.exporters = arguments.parsed("dcgm-exporter", parse_exporters).value_or("");
  options.complain = server::log_error;
  return
      [options](const std::filesystem::path& state) { return std::make_unique<slurm::SlurmBackend>(state, options); };
}

}  // namespace

BackendSetup slurm_setup() {
  std::vector<Option> options{
      {"partition", "A,B", "On Slurm: govern these partitions; by default every one with GPUs", false, true},
      {"start-within", "DURATION", "On Slurm: take back a released job that has not started by then; 1m by default"},
      {"spool", "DIR", "On Slurm: a shared folder for the output of 'allot submit'; by default each user's home"},
      {"dcgm-exporter", "URL", "Where each node's dcgm-exporter is, such as http://{address}:9400/metrics"}};
  return {.name = "slurm", .options = std::move(options), .can_observe = true, .read = read_slurm_options};
}

}  // namespace allot::cli
