// Where an API server is, and how to be known to it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "model/job_command.hpp"
#include "model/time.hpp"

namespace allot::kubernetes {

/// A text that is given outright, or by a file that may be replaced at any time.
struct Source {
  std::string text;
  std::filesystem::path file;

  /// Throws BadInput if the file cannot be read.
  [[nodiscard]] std::string read() const;
};

/// A program that prints credentials, as the clouds' sign-ons do.
struct ExecPlugin {
  std::vector<std::string> arguments;
  Environment environment;
  std::string api_version;
  bool wants_cluster = false;
};

struct Access {
  std::string origin;  ///< Of these settings, for messages.
  std::string server;
  std::string server_name;  ///< In its certificate, if that is not its address.
  std::string proxy;
  Source authority;
  bool skips_verification = false;
  Source token;
  Source certificate;
  Source key;
  std::optional<ExecPlugin> plugin;
};

struct Credentials {
  std::string token;
  std::string certificate;
  std::string key;
  Time good_until;
};

/// The current context of a list of kubeconfig files. As for kubectl, the first file to define a name wins.
Access read_kubeconfig(const std::vector<std::filesystem::path>& files);
Access read_service_account(const std::filesystem::path& folder, const std::string& host, const std::string& port);
/// By `KUBECONFIG`, or else the pod's service account, or else ~/.kube/config. Throws BadInput.
Access find_access();

/// Reads the files anew, or runs the plug-in.
Credentials fetch_credentials(const Access& access);

}  // namespace allot::kubernetes
