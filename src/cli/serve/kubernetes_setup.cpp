#include <algorithm>

#include <fmt/core.h>

#include "backends/kubernetes/kubernetes_backend.hpp"
#include "cli/serve/backend_setup.hpp"
#include "formats/text.hpp"

namespace allot::cli {
namespace {

std::string parse_object_name(std::string_view text) {
  if (text.empty() || text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") != std::string_view::npos) {
    throw BadInput{
        fmt::format("{} is no name in Kubernetes; write lower-case letters, digits and '-'", in_quotes(text))};
  }
  return std::string{text};
}

std::string parse_daemon_set(std::string_view text) {
  if (std::ranges::count(text, '/') != 1)
    throw BadInput{"write NAMESPACE/NAME, such as gpu-operator/nvidia-dcgm-exporter"};
  const auto [space, name] = kubernetes::Name::from(std::string{text});
  return parse_object_name(space) + '/' + parse_object_name(name);
}

BackendOpener read_kubernetes_options(const Arguments& arguments) {
  kubernetes::Options options;
  kubernetes::Conventions& conventions = options.conventions;
  conventions.scheduler_name =
      arguments.parsed("scheduler-name", parse_object_name).value_or(conventions.scheduler_name);
  conventions.gpu_resource = arguments.parsed("gpu-resource", parse_name).value_or(conventions.gpu_resource);
  conventions.pool_label = arguments.parsed("pool-label", parse_name).value_or("");
  for (const std::string& name : arguments.all("ignore-resource")) conventions.ignored_resources.insert(name);
  conventions.exporters = arguments.parsed("dcgm-daemonset", parse_daemon_set).value_or("");
  conventions.observes = arguments.has("observe");
  options.lease.space = arguments.parsed("lease-namespace", parse_object_name).value_or(options.lease.space);
  options.lease.name = conventions.scheduler_name;
  options.access = kubernetes::find_access();
  return [options](const std::filesystem::path& state) { return kubernetes::open_backend(options, state); };
}

}  // namespace

BackendSetup kubernetes_setup() {
  return {.name = "kubernetes",
          .options = {{"scheduler-name", "NAME",
                       "The schedulerName of the pods to bind, and the Lease's name; allot by default"},
                      {"lease-namespace", "NAME", "Where the Lease is; kube-system by default"},
                      {"gpu-resource", "NAME", "The resource that counts GPUs; nvidia.com/gpu by default"},
                      {"pool-label", "LABEL", "The label of nodes that names their pool; one pool by default"},
                      {"dcgm-daemonset", "NAMESPACE/NAME", "Read the GPUs' activity from these pods of dcgm-exporter"},
                      {.name = "ignore-resource",
                       .value = "NAME",
                       .help = "Bind pods that ask for this resource, without counting it",
                       .repeats = true}},
          .can_observe = true,
          .read = read_kubernetes_options};
}

}  // namespace allot::cli
