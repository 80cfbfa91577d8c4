#include "backends/kubernetes/access.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "backends/kubernetes/api_calls.hpp"
#include "backends/kubernetes/json_view.hpp"
#include "formats/files.hpp"
#include "formats/text.hpp"
#include "formats/values.hpp"
#include "formats/yaml.hpp"
#include "http_client/url.hpp"
#include "os/capture.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

namespace fs = std::filesystem;

/// A kubelet replaces a pod's token long before it expires.
constexpr Duration rereading = std::chrono::minutes{1};

struct ConfigFile {
  fs::path path;
  Yaml document;
};

/// A context, a cluster or a user.
struct Entry {
  const ConfigFile* file;
  const Yaml* body;

  [[nodiscard]] std::string text(std::string_view key) const {
    const Yaml* value = body->find(key);
    return value == nullptr ? "" : value->text;
  }

  [[nodiscard]] bool flag(std::string_view key) const { return absl::AsciiStrToLower(text(key)) == "true"; }

  [[nodiscard]] fs::path path(std::string_view key) const {
    return text(key).empty() ? fs::path{} : absolute(file->path).parent_path() / text(key);
  }

  [[nodiscard]] std::span<const Yaml> items(std::string_view key) const {
    const Yaml* value = body->find(key);
    return value == nullptr ? std::span<const Yaml>{} : value->items();
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const {
    const Yaml* value = body->find(key);
    throw BadInput{
        fmt::format("{}:{}: {}: {}", file->path.string(), (value == nullptr ? body : value)->line, key, problem)};
  }

  /// In the file `key`, or in `key`-data.
  [[nodiscard]] Source pem(const std::string& key) const {
    Source source;
    if (!absl::Base64Unescape(text(key + "-data"), &source.text)) refuse(key + "-data", "it is not in base64");
    if (source.text.empty()) source.file = path(key);
    return source;
  }
};

Entry find_entry(const std::vector<ConfigFile>& files, const std::string& kind, const std::string& name) {
  std::vector<std::string> known;
  for (const ConfigFile& file : files) {
    for (const Yaml& item : Entry{&file, &file.document}.items(kind + "s")) {
      known.push_back(Entry{&file, &item}.text("name"));
      const Yaml* body = item.find(kind);
      if (known.back() == name) return {&file, body == nullptr ? &item : body};
    }
  }
  throw BadInput{fmt::format("{}: there is no {} {}; {}", files.front().path.string(), kind, in_quotes(name),
                             suggest(name, known))};
}

ExecPlugin read_plugin(const Entry& exec) {
  const std::string command = exec.text("command");
  if (command.empty()) exec.refuse("command", "it is missing");
  ExecPlugin plugin{.api_version = exec.text("apiVersion"), .wants_cluster = exec.flag("provideClusterInfo")};
  plugin.arguments.push_back(command.find('/') == std::string::npos ? command : exec.path("command").string());
  for (const Yaml& argument : exec.items("args")) plugin.arguments.push_back(argument.text);
  for (const Yaml& item : exec.items("env")) {
    const Entry variable{exec.file, &item};
    plugin.environment[variable.text("name")] = variable.text("value");
  }
  return plugin;
}

void read_user(const Entry& user, Access& access) {
  for (const char* key : {"auth-provider", "username", "as"}) {
    const Yaml* value = user.body->find(key);
    if (value == nullptr || value->kind == Yaml::Kind::nothing) continue;
    user.refuse(key, "allot cannot sign on in this way; give it a token, a certificate or an exec plug-in");
  }
  access.token.text = user.text("token");
  access.token.file = user.path("tokenFile");
  access.certificate = user.pem("client-certificate");
  access.key = user.pem("client-key");
  const Yaml* exec = user.body->find("exec");
  if (exec != nullptr && exec->kind == Yaml::Kind::map) access.plugin = read_plugin({user.file, exec});
}

Credentials run_plugin(const Access& access) {
  const ExecPlugin& plugin = *access.plugin;
  Environment environment = plugin.environment;
  environment["KUBERNETES_EXEC_INFO"] = exec_info(access);
  environment.merge(os::environment());
  const os::Captured result =
      os::capture({.arguments = plugin.arguments, .patience = std::chrono::seconds{30}, .environment = environment});
  JsonReader reader;
  const JsonView status = reader.read(result.output)["status"];
  Credentials credentials{.token = status["token"].text(),
                          .certificate = status["clientCertificateData"].text(),
                          .key = status["clientKeyData"].text(),
                          .good_until = status["expirationTimestamp"].time().value_or(never)};
  if (result.succeeded() && !(credentials.token.empty() && credentials.certificate.empty())) return credentials;
  throw std::runtime_error{fmt::format("the plug-in {} of {} {}: {}", plugin.arguments.front(), access.origin,
                                       result.timed_out ? "did not end" : "gave no credentials",
                                       printable(std::string{absl::StripAsciiWhitespace(result.errors)}))};
}

}  // namespace

std::string Source::read() const { return file.empty() ? text : read_text(file.string()); }

Access read_kubeconfig(const std::vector<fs::path>& files) {
  std::vector<ConfigFile> read;
  std::string current;
  for (const fs::path& path : files) {
    if (files.size() > 1 && !exists(path)) continue;
    Yaml document = parse_yaml(read_text(path.string()), path.string());
    const ConfigFile& file = read.emplace_back(ConfigFile{path, std::move(document)});
    if (current.empty()) current = Entry{&file, &file.document}.text("current-context");
  }
  if (read.empty()) throw BadInput{"none of the files that KUBECONFIG names exists"};
  const std::string origin = read.front().path.string();
  if (current.empty())
    throw BadInput{origin + ": there is no current-context; choose one with kubectl config use-context"};

  const Entry context = find_entry(read, "context", current);
  const Entry cluster = find_entry(read, "cluster", context.text("cluster"));
  Access access{.origin = origin,
                .server = cluster.text("server"),
                .server_name = cluster.text("tls-server-name"),
                .proxy = cluster.text("proxy-url"),
                .skips_verification = cluster.flag("insecure-skip-tls-verify")};
  access.authority = cluster.pem("certificate-authority");
  while (access.server.ends_with('/')) access.server.pop_back();
  if (!http_client::has_http_scheme(access.server))
    cluster.refuse("server", "write an address that begins with https://");
  if (!context.text("user").empty()) read_user(find_entry(read, "user", context.text("user")), access);
  return access;
}

Access read_service_account(const fs::path& folder, const std::string& host, const std::string& port) {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  Access access{.origin = "the pod's service account",
                .server = fmt::format("https://{}:{}", is_ipv6 ? '[' + host + ']' : host, port)};
  access.authority.file = folder / "ca.crt";
  access.token.file = folder / "token";
  return access;
}

Access find_access() {
  if (const auto list = os::variable("KUBECONFIG")) {
    const std::vector<std::string> files = absl::StrSplit(*list, ':', absl::SkipEmpty{});
    return read_kubeconfig({files.begin(), files.end()});
  }
  const fs::path account = "/var/run/secrets/kubernetes.io/serviceaccount";
  std::error_code ignored;
  if (const auto host = os::variable("KUBERNETES_SERVICE_HOST"); host && exists(account / "token", ignored))
    return read_service_account(account, *host, os::variable("KUBERNETES_SERVICE_PORT").value_or("443"));
  const fs::path usual = fs::path{os::variable("HOME").value_or("/")} / ".kube/config";
  if (exists(usual, ignored)) return read_kubeconfig({usual});
  throw BadInput{"there is no cluster to connect to; set KUBECONFIG, or run allot in a pod with a service account"};
}

Credentials fetch_credentials(const Access& access) {
  if (access.plugin) return run_plugin(access);
  Credentials credentials{.token = access.token.read(),
                          .certificate = access.certificate.read(),
                          .key = access.key.read(),
                          .good_until = os::now() + rereading};
  absl::StripAsciiWhitespace(&credentials.token);
  return credentials;
}

}  // namespace allot::kubernetes
