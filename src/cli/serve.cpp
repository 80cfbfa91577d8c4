#include <csignal>
#include <cstdio>
#include <tuple>

#include <fmt/core.h>

#include "backends/local/local_backend.hpp"
#include "backends/local/supervisor.hpp"
#include "cli/answers.hpp"
#include "formats/files.hpp"
#include "formats/policy_file.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"
#include "server/api.hpp"
#include "server/event_loop.hpp"
#include "server/log.hpp"
#include "server/policy_change.hpp"
#include "server/state_folder.hpp"

namespace allot::cli {
namespace {

constexpr const char* default_address = "127.0.0.1:7468";
constexpr std::int64_t most_declared_gpus = 4096;

std::optional<server::PolicyFile> policy_file(const Arguments& arguments) {
  if (!arguments.has("policy")) return std::nullopt;
  server::PolicyFile file{.name = file_name(arguments.text("policy")), .text = read_text(arguments.text("policy"))};
  parse_policy(file.text, file.name);  // A mistake shows before the state folder is made.
  return file;
}

local::Machine machine_for(const Arguments& arguments) {
  if (const auto backend = arguments.find("backend"); backend && backend != "local") {
    Arguments::refuse("backend",
                      fmt::format("{} is not available; this version has only 'local'", in_quotes(*backend)));
  }
  if (const auto declared = arguments.integer("gpus", 0, most_declared_gpus))
    return local::this_machine(Gpus{*declared});
  local::Machine machine = local::this_machine(std::nullopt);
  if (machine.devices.empty())
    server::log_info("nvidia-smi shows no GPUs here; to try allot without any, add --gpus 8");
  return machine;
}

/// Without it the server still serves whoever sets ALLOT_URL.
void announce(std::optional<client::Announcement>& announcement, const client::Endpoint& endpoint) {
  try {
    announcement.emplace(endpoint);
  } catch (const std::exception& error) {
    server::log_error(fmt::format("clients will need ALLOT_URL and ALLOT_TOKEN: {}", error.what()));
  }
}

void greet(const Arguments& arguments, const server::StateFolder& state, const std::string& url,
           server::Scheduler& scheduler) {
  const PolicyVersion policy = scheduler.store().policy_in_force().value();
  const Json gpus = scheduler.engine().cluster().gpus().count();
  const Json facts{
      {"url", url}, {"token_file", state.token_file().string()}, {"gpus", gpus}, {"policy_version", policy.version}};
  if (!print_json(arguments, facts)) {
    fmt::print("Serving {} at {}, under version {} of the policy ({}).\nThe token is in {}.\n", count_of(gpus, "GPU"),
               url, policy.version, printable(policy.source), printable(state.token_file().string()));
  }
  std::ignore = std::fflush(stdout);
}

int serve(const Arguments& arguments) {
  // Each would end the server where a write should merely fail.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  const http::Address address =
      arguments.parsed("listen", http::parse_address).value_or(http::parse_address(default_address));
  const std::optional<server::PolicyFile> policy = policy_file(arguments);
  local::Machine machine = machine_for(arguments);

  const server::StateFolder state{arguments.text("state")};
  server::EventLoop loop{address,
                         arguments.has("allow-plain-http") ? server::Reach::anywhere : server::Reach::loopback};
  Store store{state.database()};
  // This name goes on meaning the running program after an upgrade has replaced its file.
  local::LocalBackend backend{state.path(), std::move(machine), "/proc/self/exe"};
  server::settle_startup_policy(store, backend.cluster(), policy, os::user_name(), os::now());
  server::Scheduler scheduler{store, backend, os::now};
  server::Api api{scheduler, server::Identities{state.admin_token(), os::user_name()}};
  scheduler.engine();  // A state that cannot be loaded stops the start.
  scheduler.advance();

  std::optional<client::Announcement> announcement;
  announce(announcement, {.url = loop.url(), .token = state.admin_token(), .state = state.path()});
  state.publish(loop.url());
  greet(arguments, state, loop.url(), scheduler);
  loop.run({.answer = [&](const http::Request& request) { return api.answer(request); },
            .advance = [&] { return scheduler.advance(); },
            .doorbell = backend.doorbell()});
  server::log_info("the server stops; running jobs go on, and the next start finds them");
  return 0;
}

int supervise(const Arguments& arguments) {
  local::supervise(arguments.text("FOLDER"));
  return 0;
}

}  // namespace

Command serve_command() {
  return {.name = "serve",
          .summary = "Run the server that shares this machine's GPUs",
          .options =
              {{.name = "state", .value = "DIR", .help = "Where it keeps jobs, logs and its token", .required = true},
               {"policy", "FILE", "The policy; by default the stored one, or one team for everyone"},
               {"listen", "HOST:PORT", fmt::format("{} by default; port 0 takes a free one", default_address)},
               {"backend", "NAME", "What runs the jobs: local"},
               {"gpus", "N", "Declare this many placeholder GPUs, instead of asking nvidia-smi"}},
          .flags = {{"allow-plain-http", "Allow an address that other machines can reach, though nothing is encrypted"},
                    json_flag()},
          .details = "Jobs outlive the server: stop it, or upgrade it, at any time.",
          .run = serve};
}

Command supervise_command() {
  return {.name = "supervise",
          .summary = "Look after one run, for the server",
          .positionals = {{"FOLDER", "The run's folder"}},
          .hidden = true,
          .run = supervise};
}

}  // namespace allot::cli
