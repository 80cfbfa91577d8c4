#include <algorithm>

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "backends/slurm/settings_review.hpp"
#include "backends/slurm/slurm_backend.hpp"
#include "cli/serve/backend_setup.hpp"
#include "http_client/url.hpp"
#include "os/process.hpp"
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

slurm::Words chosen_partitions(const Arguments& arguments) {
  slurm::Words partitions;
  for (const std::string& list : arguments.all("partition")) {
    const slurm::Words names = slurm::list_in(list);
    if (names.empty()) Arguments::refuse("partition", "name one of Slurm's partitions");
    partitions.insert(partitions.end(), names.begin(), names.end());
  }
  return partitions;
}

void log_objection(const slurm::Objection& objection) {
  const auto log = objection.weight == slurm::Objection::Weight::note ? server::log_info : server::log_error;
  log(fmt::format("{}; {}", objection.text, objection.fix));
}

BackendOpener read_slurm_options(const Arguments& arguments) {
  slurm::Options options;
  options.partitions = chosen_partitions(arguments);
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

void log_slurms_settings(const Arguments& arguments, const Policy& policy) {
  const slurm::Commands slurm;
  const bool observes = arguments.has("observe");
  try {
    if (const auto objection = review_user(slurm::Settings::ask(slurm), os::user_name(), observes))
      log_objection(*objection);
    if (observes) return;
    std::ranges::for_each(review_settings(slurm::SiteSettings::ask(slurm, chosen_partitions(arguments)), policy),
                          log_objection);
  } catch (const slurm::Failure& failure) {
    server::log_error(fmt::format("Slurm's settings are unchecked, so run 'allot doctor': {}", failure.what()));
  }
}

BackendSetup slurm_setup() {
  std::vector<Option> options{
      {"partition", "A,B", "On Slurm: govern these partitions; by default every one with GPUs", false, true},
      {"start-within", "DURATION", "On Slurm: take back a released job that has not started by then; 1m by default"},
      {"spool", "DIR", "On Slurm: a shared folder for the output of 'allot submit'; by default each user's home"},
      {"dcgm-exporter", "URL", "Where each node's dcgm-exporter is, such as http://{address}:9400/metrics"}};
  return {.name = "slurm", .options = std::move(options), .can_observe = true, .read = read_slurm_options};
}

}  // namespace allot::cli
