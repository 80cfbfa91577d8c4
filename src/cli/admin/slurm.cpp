#include <thread>

#include <fmt/core.h>

#include "backends/slurm/handover.hpp"
#include "backends/slurm/hook.hpp"
#include "backends/slurm/hook_installer.hpp"
#include "cli/framework/answers.hpp"
#include "formats/text.hpp"
#include "server/core/log.hpp"

namespace allot::cli {
namespace {

using namespace std::literals;
using Steady = std::chrono::steady_clock;

constexpr Duration longest_pause = 10s;
/// Once it has left, for whatever a hook that is not allot's goes on holding.
constexpr Duration interval_of_leaving = 1min;

std::string in_words(const slurm::Handover& handover) {
  return fmt::format("released {} and resumed {}", count_of(handover.jobs, "job"), count_of(handover.nodes, "node"));
}

int leave(const Arguments& arguments) {
  const slurm::Handover handover = slurm::leave(slurm::Commands{});
  const Json warning = handover.warning.empty() ? Json{} : Json(handover.warning);
  if (!print_json(arguments, {{"released", handover.jobs}, {"resumed", handover.nodes}, {"warning", warning}})) {
    fmt::print("Slurm decides alone now: allot has {}.\n", in_words(handover));
  }
  if (!handover.warning.empty()) fmt::print(stderr, "allot: {}\n", handover.warning);
  return 0;
}

/// Why not, if it does not answer. A refusal is an answer.
std::string absence_of_server() {
  std::optional<client::Endpoint> endpoint;
  try {
    endpoint = client::find_server();
    Client{*endpoint}.get("/backend");
  } catch (const BadInput&) {
    if (!endpoint) throw;
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

/// Says whether it could.
bool hand_back(bool is_first_time) {
  try {
    const slurm::Handover handover = slurm::leave(slurm::Commands{});
    if (is_first_time || handover.jobs > 0) server::log_info("Slurm decides alone now: " + in_words(handover));
    if (is_first_time && !handover.warning.empty()) server::log_error(handover.warning);
    return true;
  } catch (const slurm::Failure& failure) {
    server::log_error(fmt::format("cannot hand the cluster back yet: {}", failure.what()));
    return false;
  }
}

int watch(const Arguments& arguments) {
  const Duration patience = arguments.duration("after").value_or(10min);
  if (patience < 1s) Arguments::refuse("after", "give the server at least 1s");
  auto due = Steady::now() + patience;
  bool is_down = false;
  bool has_left = false;
  for (;; std::this_thread::sleep_for(std::min(patience / 10, longest_pause))) {
    const std::string absence = absence_of_server();
    if (std::exchange(is_down, !absence.empty()) == absence.empty()) {
      server::log_info(absence.empty() ? "the server answers again" : "the server does not answer: " + absence);
    }
    if (absence.empty()) {
      due = Steady::now() + patience;
      has_left = false;
    } else if (Steady::now() >= due && hand_back(!has_left)) {
      due = Steady::now() + interval_of_leaving;
      has_left = true;
    }
  }
}

/// What is left to do, in words, and whether slurmctld runs the hook.
std::pair<std::string, bool> finish_installing(const slurm::Commands& slurm, const slurm::Settings& settings) {
  const slurm::Hook hook = slurm::Hook::ask(slurm, settings);
  if (hook.kind == slurm::Hook::Kind::none) return {"Run 'scontrol reconfigure', and then this command again.", false};
  if (hook.kind == slurm::Hook::Kind::foreign) {
    throw std::runtime_error{
        "the hook is in place, but slurmctld does not answer with it; look in its log for an error of Lua's, run "
        "'scontrol reconfigure', and then this command again"};
  }
  if (!hook.mandate.has_left) return {"slurmctld runs allot's hook.", true};
  const std::size_t held = slurm::mark_peoples_holds(slurm);
  return {fmt::format("slurmctld runs allot's hook, which holds nothing until 'allot serve --backend slurm' starts.{}",
                      held == 0 ? "" : fmt::format(" {} that people hold will stay held.", count_of(held, "job"))),
          true};
}

int install(const Arguments& arguments) {
  const slurm::Commands slurm;
  std::optional<slurm::Settings> settings;
  if (!arguments.has("conf")) settings = slurm::Settings::ask(slurm);
  const slurm::Words changes =
      slurm::install_hook(settings ? (*settings)["SLURM_CONF"] : arguments.text("conf"), settings);
  if (!arguments.has("json")) {
    for (const std::string& change : changes) fmt::print("{}\n", printable(change));
  }
  const auto [words, is_running] = settings ? finish_installing(slurm, *settings)
                                            : std::pair{"slurmctld runs the hook from its next start."s, false};
  if (!print_json(arguments, {{"changes", changes}, {"running", is_running}})) fmt::print("{}\n", words);
  return 0;
}

int print_hook(const Arguments& /*arguments*/) {
  fmt::print("{}", slurm::hook_text());
  return 0;
}

}  // namespace

Commands slurm_commands() {
  return listed(
      {{.name = "slurm install",
        .summary = "Put allot's hook in place, beside your own hook and plugins",
        .options = {{"conf", "FILE", "This slurm.conf, of a slurmctld that is not running; Lua must be in its build"}},
        .flags = {json_flag()},
        .details =
            "Run it as root on slurmctld's machine, and again after an upgrade of allot. It deletes nothing and\n"
            "restarts nothing, and no job is held until 'allot serve --backend slurm' starts.",
        .run = install},
       {.name = "slurm hook",
        .summary = "Print the job_submit.lua that holds Slurm's jobs for allot",
        .details = "It belongs beside slurm.conf, which needs lua among its JobSubmitPlugins. 'allot slurm install'\n"
                   "does both.",
        .run = print_hook},
       {.name = "slurm leave",
        .summary = "Release every job that allot holds, and let Slurm decide alone",
        .flags = {json_flag()},
        .details =
            "It needs no server. Run it as root on slurmctld's machine. Running jobs go on, and no new job is held\n"
            "until 'allot serve --backend slurm' starts again.",
        .run = leave},
       {.name = "slurm watchdog",
        .summary = "Do as 'allot slurm leave' whenever the server has been down for a time",
        .options = {{"after", "DURATION", "For how long it may be down; 10m by default"}},
        .details = "It finds the server as every command does, and runs until it is ended.",
        .run = watch}});
}

}  // namespace allot::cli
