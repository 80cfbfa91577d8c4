#include "client/discovery.hpp"

#include <cctype>
#include <map>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include "http_client/url.hpp"
#include "model/errors.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/sockets.hpp"

namespace allot::client {
namespace {

/// Only root can make it, so whoever owns it was chosen by root.
constexpr const char* machines_folder = "/run/allot";

constexpr const char* clusters_url_file = "/etc/allot/server";
constexpr const char* clusters_certificate = "/etc/allot/server.crt";

std::filesystem::path announcements_folder() {
  return os::variable("ALLOT_RUNTIME_DIR").value_or(fmt::format("/tmp/allot-{}", ::geteuid()));
}

/// Nothing unless it is a folder that nobody else may write to.
std::optional<uid_t> sole_owner(const std::filesystem::path& folder) {
  struct stat status{};
  if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return std::nullopt;
  }
  return status.st_uid;
}

/// Anyone can make a folder of that name in /tmp.
bool is_ours(const std::filesystem::path& folder) { return sole_owner(folder) == ::geteuid(); }

/// Others may look in, whatever the umask: a socket there is for them too, and an announcement is not theirs to read.
bool make_ours(const std::filesystem::path& folder) {
  constexpr mode_t open_to_all = S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH;
  std::error_code reported_below;
  std::filesystem::create_directories(folder.parent_path(), reported_below);
  const bool is_new = ::mkdir(folder.c_str(), open_to_all) == 0;
  if (!is_ours(folder)) return false;
  if (is_new || !os::variable("ALLOT_RUNTIME_DIR")) ::chmod(folder.c_str(), open_to_all);
  return true;
}

std::filesystem::path own_folder() {
  std::filesystem::path folder = announcements_folder();
  if (!make_ours(folder))
    throw std::runtime_error{fmt::format("{} is not a folder of this user's alone", folder.string())};
  return folder;
}

std::string file_for(const char* kind, const std::string& state, const char* extension) {
  return fmt::format("{}-{:x}.{}", kind, std::hash<std::string>{}(state), extension);
}

Endpoint endpoint_at(std::string url) {
  std::string token = os::variable("ALLOT_TOKEN").value_or("");
  std::erase_if(token, [](unsigned char letter) { return std::isspace(letter) != 0; });
  if (const std::string_view scheme = "unix:"; url.starts_with(scheme) && url.size() > scheme.size()) {
    return {.token = token, .socket = url.substr(scheme.size())};
  }
  if (url.find("://") == std::string::npos) url = "http://" + url;
  if (!http_client::has_http_scheme(url)) {
    throw BadInput{"ALLOT_URL must look like https://gpu-1:7468, or unix:PATH"};
  }
  while (url.ends_with('/')) url.pop_back();
  return {.url = url, .token = token};
}

std::vector<Endpoint> in_order(const auto& by_start) {
  std::vector<Endpoint> servers;
  servers.reserve(by_start.size());
  for (const auto& [start, endpoint] : by_start) servers.push_back(endpoint);
  return servers;
}

/// Those that serve all users, the latest to start first.
std::vector<Endpoint> machines_servers() {
  const std::optional<std::string> named = os::variable("ALLOT_RUNTIME_DIR");
  const std::filesystem::path folder = named.value_or(machines_folder);
  const std::optional<uid_t> owner = sole_owner(folder);
  if (!owner || (named && owner != 0 && owner != ::geteuid())) return {};
  std::multimap<std::filesystem::file_time_type, Endpoint, std::greater<>> by_start;
  std::error_code gone;
  for (const auto& entry : std::filesystem::directory_iterator{folder, gone}) {
    if (entry.path().extension() != ".sock" || !os::is_listened_at(entry.path())) continue;
    by_start.emplace(entry.last_write_time(gone), Endpoint{.socket = entry.path()});
  }
  return in_order(by_start);
}

std::vector<Endpoint> clusters_servers() {
  const std::optional<std::string> text = os::read_file(clusters_url_file);
  if (!text || os::variable("ALLOT_RUNTIME_DIR")) return {};
  Endpoint server{.url = text->substr(0, text->find_last_not_of("/ \t\r\n") + 1), .uses_munge = true};
  if (!server.url.starts_with("https://") || server.url.find('\n') != std::string::npos) {
    throw BadInput{fmt::format("{} must have one line, such as https://head:7468", clusters_url_file)};
  }
  if (std::filesystem::exists(clusters_certificate)) server.authority_file = clusters_certificate;
  return {server};
}

}  // namespace

ServerSocket::ServerSocket(const std::string& state) {
  const bool for_all = !os::variable("ALLOT_RUNTIME_DIR") && make_ours(machines_folder);
  path_ = absolute(for_all ? machines_folder : own_folder()) / file_for("allot", state, "sock");
  socket_ = os::listen_at(path_);
}

ServerSocket::~ServerSocket() { ::unlink(path_.c_str()); }

Announcement::Announcement(const Endpoint& endpoint)
    : path_{own_folder() / file_for("server", endpoint.state, "json")} {
  const nlohmann::json json{{"url", endpoint.url},
                            {"token", endpoint.token},
                            {"socket", endpoint.socket},
                            {"state", endpoint.state},
                            {"started_ms", os::now().time_since_epoch().count()}};
  os::replace_file(path_, json.dump(), os::Survives::crash);
  file_ = os::Descriptor::open(path_, O_RDWR);
  if (!file_.try_lock()) throw std::runtime_error{fmt::format("another server holds {}", path_.string())};
}

Announcement::~Announcement() { ::unlink(path_.c_str()); }

std::vector<Endpoint> announced_servers() {
  const std::filesystem::path folder = announcements_folder();
  if (!is_ours(folder)) return {};
  std::multimap<std::int64_t, Endpoint, std::greater<>> by_start;
  for (const auto& entry : std::filesystem::directory_iterator{folder}) {
    if (!entry.path().filename().string().starts_with("server-") || !os::is_locked(entry.path())) continue;
    const nlohmann::json json = nlohmann::json::parse(os::read_file(entry.path()).value_or(""), nullptr, false);
    if (!json.is_object()) continue;
    Endpoint server{.url = json.value("url", ""), .socket = json.value("socket", ""), .state = json.value("state", "")};
    if (server.socket.empty()) server.token = json.value("token", "");
    by_start.emplace(json.value("started_ms", std::int64_t{}), server);
  }
  return in_order(by_start);
}

bool has_local_server() { return !announced_servers().empty() || !machines_servers().empty(); }

Endpoint find_server() {
  if (const std::optional<std::string> url = os::variable("ALLOT_URL")) return endpoint_at(*url);
  std::vector<Endpoint> servers = announced_servers();
  if (servers.empty()) servers = machines_servers();
  if (servers.empty()) servers = clusters_servers();
  if (servers.empty()) {
    throw std::runtime_error{
        "no server is running on this machine, for you or for everyone; start one with 'allot serve --state DIR', "
        "or set ALLOT_URL and ALLOT_TOKEN"};
  }
  if (os::variable("ALLOT_TOKEN")) fmt::print(stderr, "allot: ALLOT_TOKEN is not used without ALLOT_URL\n");
  if (servers.size() > 1) {
    fmt::print(stderr,
               "allot: {} servers are running; using the newest, at {} (ALLOT_URL and ALLOT_TOKEN choose another)\n",
               servers.size(), servers.front().where());
  }
  return servers.front();
}

}  // namespace allot::client
