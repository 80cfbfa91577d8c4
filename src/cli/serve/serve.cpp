#include <csignal>
#include <cstdio>
#include <tuple>

#include <fmt/core.h>

#include "backends/local/supervisor.hpp"
#include "cli/framework/answers.hpp"
#include "cli/serve/backend_setup.hpp"
#include "cli/serve/serve_options.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"
#include "server/core/log.hpp"
#include "server/core/state_folder.hpp"
#include "server/http/event_loop.hpp"
#include "server/jobs/job_names.hpp"
#include "server/maintenance/recovery.hpp"
#include "server/policy/policy_change.hpp"
#include "server/server.hpp"

namespace allot::cli {
namespace {

/// Without it the server still serves whoever sets ALLOT_URL.
template <typename Way, typename What>
void offer(std::optional<Way>& way, const What& what) {
  try {
    way.emplace(what);
  } catch (const std::exception& error) {
    server::log_error(fmt::format("clients may need ALLOT_URL and ALLOT_TOKEN: {}", error.what()));
  }
}

void print_start_up(const Arguments& arguments, const server::StateFolder& state, const client::Endpoint& endpoint,
                    server::Scheduler& scheduler) {
  for (const std::string& gap : scheduler.backend().not_enforced()) server::log_info(gap);
  const PolicyVersion policy = scheduler.store().policy_in_force().value();
  const Json gpus = scheduler.engine().cluster().gpus().count();
  const Json facts{{"url", endpoint.url},
                   {"socket", endpoint.socket.empty() ? Json{} : Json(endpoint.socket)},
                   {"token_file", state.token_file().string()},
                   {"gpus", gpus},
                   {"policy_version", policy.version}};
  if (!print_json(arguments, facts)) {
    fmt::print("{} {} at {}, under version {} of the policy ({}).\nThe token is in {}.\n",
               arguments.has("observe") ? "Observing" : "Serving", count_of(gpus, "GPU"), endpoint.url, policy.version,
               printable(policy.source), printable(state.token_file().string()));
    if (!endpoint.socket.empty())
      fmt::print("Users of this machine need none, at unix:{}.\n", printable(endpoint.socket));
  }
  std::ignore = std::fflush(stdout);
}

int serve(const Arguments& arguments) {
  // Each would end the server where a write should merely fail.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_IGN);
  // A mistake in these shows before the state folder is made.
  server::Listener listener = listener_for(arguments);
  server::Settings settings = settings_for(arguments);
  // A bad edit of a watched policy must not keep a server that has a good one from starting again.
  const bool watches = !settings.watched_policy.empty();
  std::optional<server::PolicyFile> policy = watches ? std::nullopt : policy_for(arguments, settings.access);
  const BackendOpener open_backend = backend_for(arguments);

  const server::StateFolder state{arguments.text("state")};
  settings.access.admin_token = state.admin_token();
  server::EventLoop loop{std::move(listener)};
  settings.access.origin = loop.url();
  Store store{state.database()};
  const std::unique_ptr<Backend> backend = open_backend(state.path());
  if (watches && !store.policy_in_force()) policy = policy_for(arguments, settings.access);
  server::settle_startup_policy(store, backend->cluster(), policy, os::user_name(), os::now());
  server::skip_forgotten_ids(store, os::now());
  const bool is_on_slurm = arguments.find("backend") == "slurm";
  if (is_on_slurm) server::number_jobs_past_slurms(store);
  server::Server whole{store, *backend, server::read_machines_clocks, settings};
  if (is_on_slurm) log_slurms_settings(arguments, whole.scheduler().policy());
  whole.advance();

  std::optional<client::ServerSocket> socket;
  offer(socket, state.path().string());
  const client::Endpoint endpoint{
      .url = loop.url(), .token = state.admin_token(), .socket = socket ? socket->path() : "", .state = state.path()};
  std::optional<client::Announcement> announcement;
  offer(announcement, endpoint);
  state.publish(endpoint.url);
  print_start_up(arguments, state, endpoint, whole.scheduler());
  loop.run(whole, socket ? socket->descriptor() : -1);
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
          .summary = "Run the server that shares the GPUs of this machine, or of a cluster",
          .options = serve_options(),
          .flags = {{"observe", "Change nothing in the cluster: keep accounts, and show what allot would decide"},
                    {"watch-policy", "Apply the policy's file whenever it changes"},
                    {"allow-plain-http", "Allow an address that other machines can reach, though nothing is encrypted"},
                    {"munge", "Know the users of a Slurm cluster's other machines by MUNGE; it needs --tls-cert"},
                    json_flag()},
          .details = "Jobs outlive the server: stop it, or upgrade it, at any time.",
          .run = serve};
}

Command supervise_command() {
  return {.name = "supervise",
          .summary = "Start the supervisors of runs, for the server",
          .positionals = {{"FOLDER", "The folder of its runs"}},
          .hidden = true,
          .run = supervise};
}

}  // namespace allot::cli
