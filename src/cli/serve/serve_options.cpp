#include "cli/serve/serve_options.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/framework/file_options.hpp"
#include "cli/serve/backend_setup.hpp"
#include "formats/files.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/text.hpp"
#include "os/accounts.hpp"
#include "os/process.hpp"
#include "server/core/log.hpp"
#include "server/services/replicas.hpp"

namespace allot::cli {
namespace {

constexpr const char* default_address = "127.0.0.1:7468";

std::string parse_shared_account(std::string_view text) {
  const std::string name{text};
  if (::geteuid() != 0) {
    if (name != os::user_name())
      throw BadInput{fmt::format("a server that is not root can run jobs only as {}", os::user_name())};
    server::log_info(fmt::format("all jobs run as {}, so whoever may submit one can read the admin token", name));
    return name;
  }
  const std::optional<os::Account> account = os::account_named(name);
  if (!account) throw BadInput{fmt::format("there is no user {} on this machine", in_quotes(name))};
  if (account->id == 0) throw BadInput{"that would let anyone run a job as root; name an account with no rights"};
  return name;
}

Duration parse_keep(std::string_view text) {
  if (text == "forever") return server::Retention::forever;
  const Duration keep = parse_duration(text);
  // A bare number is seconds, and whoever writes 30 means days, or by 0 means no limit.
  if (keep < std::chrono::seconds{1} || text.find_first_not_of("0123456789.") == std::string_view::npos) {
    throw BadInput{"write at least 1s, with a unit as in 30d, or 'forever'"};
  }
  return keep;
}

std::filesystem::path parse_program(std::string_view text) {
  const std::filesystem::path path{text};
  if (::access(path.c_str(), X_OK) != 0 || !is_regular_file(path)) {
    throw BadInput{fmt::format("{} is not a program that you may run; give its whole path", in_quotes(text))};
  }
  return absolute(path);
}

server::Proxies proxies_for(const Arguments& arguments) {
  server::Proxies proxies;
  for (const std::string& text : arguments.all("trusted-proxy")) {
    try {
      proxies.trusted.push_back(server::ProxyAddress::parse(text));
    } catch (const BadInput& mistake) {
      Arguments::refuse("trusted-proxy", mistake.what());
    }
    if (!proxies.trusted.back().covers_loopback()) continue;
    server::log_error(
        fmt::format("--trusted-proxy {}: any user of this machine can connect from there, and pose as another; "
                    "prefer user:NAME, on the Unix socket",
                    text));
  }
  for (const auto& [flag, header] : {std::pair{"proxy-user-header", &proxies.user_header},
                                     std::pair{"proxy-groups-header", &proxies.groups_header}}) {
    if (arguments.has(flag) && proxies.trusted.empty()) Arguments::refuse(flag, "it needs --trusted-proxy");
    *header = arguments.parsed(flag, parse_name).value_or(*header);
  }
  return proxies;
}

}  // namespace

std::vector<Option> serve_options() {
  const server::Settings usual;
  std::vector<Option> options{
      {.name = "state", .value = "DIR", .help = "Where it keeps jobs, logs and its token", .required = true},
      {"policy", "FILE", "The policy; by default the stored one, or one team for everyone"},
      encoding_option(),
      {"listen", "HOST:PORT", fmt::format("{} by default; port 0 takes a free one", default_address)},
      {"tls-cert", "FILE", "Serve HTTPS with this certificate and its chain, in PEM form"},
      {"tls-key", "FILE", "The certificate's key"},
      {.name = "trusted-proxy",
       .value = "ADDRESS",
       .help = "Take this sign-on proxy's word: 10.0.0.5, 10.0.0.0/24, or user:NAME on the socket",
       .repeats = true},
      {"proxy-user-header", "NAME", usual.access.proxies.user_header + " by default"},
      {"proxy-groups-header", "NAME", usual.access.proxies.groups_header + " by default"},
      {"shared-account", "USER", "Run as this user the jobs that cannot run as their submitters"},
      {"max-waiting", "N", fmt::format("Waiting jobs for each user; {} by default", usual.access.max_waiting_per_user)},
      {"sendmail", "FILE", fmt::format("What sends users their mail; {} by default", usual.sendmail.string())},
      {"keep-logs", "DURATION",
       "After a job's end, or 'forever'; by default as long as the job, while the disk has room"},
      {"keep-history", "DURATION",
       fmt::format("Likewise for jobs and runs; {} by default. Their totals stay",
                   to_string(server::Retention::usual_history))}};
  std::ranges::move(backend_options(), std::back_inserter(options));
  return options;
}

server::Listener listener_for(const Arguments& arguments) {
  server::Listener listener{
      .address = arguments.parsed("listen", http::parse_address).value_or(http::parse_address(default_address)),
      .allow_plain_http = arguments.has("allow-plain-http")};
  if (arguments.has("tls-cert") != arguments.has("tls-key"))
    throw BadInput{"--tls-cert and --tls-key go together; give both"};
  if (arguments.has("tls-cert")) listener.tls.emplace(arguments.text("tls-cert"), arguments.text("tls-key"));
  return listener;
}

server::Settings settings_for(const Arguments& arguments) {
  server::Settings settings{
      .access = {.own_user = os::user_name(),
                 .own_id = ::geteuid(),
                 .shared_account = arguments.parsed("shared-account", parse_shared_account).value_or(""),
                 .proxies = proxies_for(arguments)}};
  settings.access.trusts_munge = arguments.has("munge");
  if (arguments.has("munge") && !arguments.has("tls-cert")) {
    Arguments::refuse("munge", "whoever overheard a credential could use it; give --tls-cert and --tls-key");
  }
  settings.retention = {.logs = arguments.parsed("keep-logs", parse_keep),
                        .history = arguments.parsed("keep-history", parse_keep)};
  settings.policy_encoding = encoding_of(arguments, arguments.find("policy").value_or(""));
  if (arguments.has("watch-policy")) {
    settings.watched_policy = arguments.find("policy").value_or("-");
    if (settings.watched_policy == "-") Arguments::refuse("watch-policy", "name the file with --policy");
  }
  if (const auto program = arguments.parsed("sendmail", parse_program)) settings.sendmail = *program;
  if (const auto most = arguments.integer("max-waiting", 1, 1'000'000'000))
    settings.access.max_waiting_per_user = *most;
  return settings;
}

std::optional<server::PolicyFile> policy_for(const Arguments& arguments, const server::AccessRules& rules) {
  if (!arguments.has("policy")) return std::nullopt;
  const std::string& path = arguments.text("policy");
  server::PolicyFile file{.name = file_name(path), .text = read_text(path, encoding_of(arguments, path))};
  server::require_runnable(parse_policy(file.text, file.name), file.name, rules,
                           arguments.find("backend").value_or("local"));
  return file;
}

}  // namespace allot::cli
