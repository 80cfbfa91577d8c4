#include "client/discovery.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include "model/errors.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::client {
namespace {

using Json = nlohmann::json;

std::filesystem::path announcements_folder() {
  return os::variable("ALLOT_RUNTIME_DIR").value_or(fmt::format("/tmp/allot-{}", ::geteuid()));
}

/// Anyone can make a folder of that name in /tmp.
bool is_ours(const std::filesystem::path& folder) {
  struct stat status{};
  return ::lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == ::geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

Endpoint endpoint_at(std::string url) {
  if (url.find("://") == std::string::npos) url = "http://" + url;
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    throw BadInput{"ALLOT_URL must look like http://127.0.0.1:7468"};
  }
  while (url.ends_with('/')) url.pop_back();
  std::string token = os::variable("ALLOT_TOKEN").value_or("");
  std::erase_if(token, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return {.url = url, .token = token};
}

}  // namespace

Announcement::Announcement(const Endpoint& endpoint) {
  const std::filesystem::path folder = announcements_folder();
  os::make_private_folder(folder);
  if (!is_ours(folder)) throw std::runtime_error{fmt::format("{} is not this user's alone", folder.string())};
  path_ = folder / fmt::format("server-{:x}.json", std::hash<std::string>{}(endpoint.state));
  const Json json{{"url", endpoint.url},
                  {"token", endpoint.token},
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
    const Json json = Json::parse(os::read_file(entry.path()).value_or(""), nullptr, false);
    if (!json.is_object()) continue;
    by_start.emplace(
        json.value("started_ms", std::int64_t{}),
        Endpoint{.url = json.value("url", ""), .token = json.value("token", ""), .state = json.value("state", "")});
  }
  std::vector<Endpoint> servers;
  for (const auto& [start, endpoint] : by_start) servers.push_back(endpoint);
  return servers;
}

Endpoint find_server() {
  if (const std::optional<std::string> url = os::variable("ALLOT_URL")) return endpoint_at(*url);
  const std::vector<Endpoint> servers = announced_servers();
  if (servers.empty()) {
    throw std::runtime_error{
        "no server of yours is running on this machine; start one with 'allot serve --state DIR', "
        "or set ALLOT_URL and ALLOT_TOKEN"};
  }
  if (servers.size() > 1) {
    fmt::print(stderr,
               "allot: {} servers are running; using the newest, at {} (ALLOT_URL and ALLOT_TOKEN choose another)\n",
               servers.size(), servers.front().url);
  }
  return servers.front();
}

}  // namespace allot::client
