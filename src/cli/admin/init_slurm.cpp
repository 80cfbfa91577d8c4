#include "cli/admin/init_slurm.hpp"

#include <filesystem>
#include <span>
#include <system_error>

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/commands.hpp"
#include "cli/admin/setup_hosts.hpp"
#include "cli/framework/file_options.hpp"
#include "cli/framework/shell_word.hpp"
#include "formats/text.hpp"
#include "model/policy.hpp"
#include "os/files.hpp"

namespace allot::cli {
namespace {

constexpr std::string_view host_script =
#include "slurm_host_script.inc"
    ;
constexpr std::string_view node_script =
#include "slurm_node_script.inc"
    ;
constexpr std::string_view controller_script =
#include "slurm_controller_script.inc"
    ;
constexpr std::string_view servers_unit =
#include "slurm_unit.inc"
    ;

/// What the scripts of one cluster share. They stay in the folder, for the hosts that come later.
struct ClusterKeys {
  std::string munge;
  std::string certificate;
  std::string certificate_key;
};

std::string pem_block(const std::string& text, std::string_view label) {
  const std::string end = fmt::format("-----END {}-----", label);
  const std::size_t from = text.find(fmt::format("-----BEGIN {}-----", label));
  const std::size_t to = text.find(end);
  return from == std::string::npos || to == std::string::npos ? "" : text.substr(from, to + end.size() - from);
}

/// MUNGE's key on the first line, and then the certificate and its key.
std::string new_keys(const SetupHost& controller) {
  const std::string names =
      fmt::format("subjectAltName=DNS:{},DNS:{},DNS:localhost", controller.name, controller.address);
  os::Captured made;
  try {
    made = os::capture(
        {.arguments = {"openssl", "req", "-x509", "-newkey", "rsa:3072", "-nodes", "-keyout", "-", "-days", "7300",
                       "-subj", "/CN=allot", "-addext", names, "-addext", "basicConstraints=critical,CA:FALSE"}});
  } catch (const std::system_error& error) {
    throw std::runtime_error{fmt::format("{}; install openssl, which makes the server's certificate", error.what())};
  }
  if (!made.succeeded()) throw std::runtime_error{"openssl made no certificate: " + printable(made.errors)};
  return slurm::secret_word(128) + '\n' + made.output;
}

ClusterKeys keys_in(const std::string& text, const std::filesystem::path& file) {
  ClusterKeys keys{text.substr(0, text.find('\n')), pem_block(text, "CERTIFICATE"), pem_block(text, "PRIVATE KEY")};
  if (keys.munge.size() < 32 || keys.certificate.empty() || keys.certificate_key.empty()) {
    throw BadInput{fmt::format("{} is damaged, or is not allot's; name another folder with --out", file.string())};
  }
  return keys;
}

std::string package_in_base64(const Arguments& arguments) {
  if (!arguments.has("package")) return "";
  const std::filesystem::path file = arguments.text("package");
  std::error_code ignored;
  const std::string bytes = is_regular_file(file, ignored) ? os::read_file(file).value_or("") : "";
  if (!bytes.starts_with("!<arch>\ndebian-binary")) {
    Arguments::refuse("package", fmt::format("{} is not a .deb that you can read; 'scripts/package' makes allot's",
                                             in_quotes(file.string())));
  }
  return absl::Base64Escape(bytes);
}

std::string assignment(std::string_view name, const std::string& value) {
  return fmt::format("{}={}\n", name, shell_word(value));
}

std::string limits_of(const Arguments& arguments) {
  const std::optional<Bytes> memory = arguments.parsed("memory", parse_memory);
  if (memory && *memory < Bytes{1} << 30) Arguments::refuse("memory", "give that of a whole host, as 256GiB");
  return fmt::format("MOST_CPUS={}\nMOST_MEMORY={}\n", arguments.integer("cpus", 1, 65'535).value_or(0),
                     memory.value_or(0) >> 20);
}

std::string controllers_part(std::span<const SetupHost> hosts, const ClusterKeys& keys,
                             const std::function<std::string(Gpus)>& policy_for) {
  std::vector<std::string> nodes;
  Gpus gpus;
  for (const SetupHost& host : hosts) {
    if (host.gpus > 0) nodes.push_back(host.name);
    gpus += Gpus{host.gpus};
  }
  return fmt::format("NODES=({})\n{}{}{}\n{}\n", fmt::join(nodes, " "),
                     assignment("CERTIFICATE_KEY", keys.certificate_key), assignment("POLICY", policy_for(gpus)),
                     assignment("UNIT", std::string{servers_unit}), controller_script);
}

/// Nothing runs before its last line, so it is safe to send through a pipe that may break.
std::string script_for(const SetupHost& host, const SetupHost& controller, const ClusterKeys& keys,
                       const std::string& limits, const std::string& more) {
  return fmt::format(
      "#!/usr/bin/env bash\n"
      "# Makes {name} a part of a Slurm cluster that allot governs. Run it there as root, as often as you like.\n"
      "# It holds the cluster's key: whoever reads it can be root on every node.\n"
      "set +x\n"
      "HOST={name}\nGPUS={gpus}\nMODEL={model}\n{limits}CONTROLLER={controller}\nCONTROLLER_ADDRESS={address}\n"
      "GRACE={grace}\n{munge}{certificate}\n{host_script}\n{node_script}\n{more}\nmain </dev/null\n",
      fmt::arg("name", host.name), fmt::arg("gpus", host.gpus), fmt::arg("model", host.model),
      fmt::arg("limits", limits), fmt::arg("controller", controller.name), fmt::arg("address", controller.address),
      fmt::arg("grace", std::chrono::ceil<std::chrono::seconds>(Contract{}.grace).count()),
      fmt::arg("munge", assignment("MUNGE_KEY", keys.munge)),
      fmt::arg("certificate", assignment("CERTIFICATE", keys.certificate)), fmt::arg("host_script", host_script),
      fmt::arg("node_script", host.gpus > 0 ? node_script : ""), fmt::arg("more", more));
}

}  // namespace

int init_slurm(const Arguments& arguments, const std::function<std::string(Gpus)>& policy_for) {
  const std::vector<SetupHost> hosts = read_hosts(arguments);
  const SetupHost& controller = hosts.front();
  const std::string limits = limits_of(arguments);
  const std::string package = assignment("PACKAGE", package_in_base64(arguments));
  const std::filesystem::path folder = arguments.find("out").value_or("slurm-setup");
  const auto is_there = [](const std::filesystem::path& file) {
    std::error_code ignored;
    return exists(symlink_status(file, ignored));
  };
  const auto script_of = [&](const SetupHost& host) { return folder / (host.name + ".sh"); };

  const std::filesystem::path key_file = folder / (controller.address + ".keys");
  const bool is_new = !is_there(key_file);
  if (std::error_code ignored; is_new && is_there(folder) && !is_empty(folder, ignored)) {
    Arguments::refuse("out", fmt::format("{} is not empty, and has no keys of a cluster whose first host is {}; name "
                                         "another folder",
                                         in_quotes(folder.string()), controller.address));
  }
  const std::string key_text = is_new ? new_keys(controller) : os::read_file(key_file).value_or("");
  const ClusterKeys keys = keys_in(key_text, key_file);
  make_out_folder(folder);
  if (is_new) os::create_file(key_file, key_text, os::Survives::power_loss);

  std::string commands;
  for (std::size_t i = 1; i <= hosts.size(); ++i) {  // The controller last, since it waits for the others.
    const SetupHost& host = hosts[i % hosts.size()];
    if (is_there(script_of(host))) {
      fmt::print("Kept {}. To have it made again, remove it.\n", printable(script_of(host).string()));
      continue;
    }
    const std::string more = (&host == &controller ? controllers_part(hosts, keys, policy_for) : "") + package;
    os::create_file(script_of(host), script_for(host, controller, keys, limits, more), os::Survives::power_loss,
                    std::filesystem::perms::owner_all);
    commands += fmt::format("  ssh root@{} bash < {}\n", host.address, printable(shell_word(script_of(host).string())));
  }
  if (commands.empty()) return 0;
  fmt::print(
      "Run each script as root on its host, in this order:\n{}"
      "{}Keep {} to yourself: it has the cluster's keys.\n",
      commands, arguments.has("package") ? "" : "Each host needs allot installed first, unless you give --package.\n",
      printable(folder.string()));
  return 0;
}

}  // namespace allot::cli
