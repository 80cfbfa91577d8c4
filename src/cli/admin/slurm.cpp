#include <thread>

#include <fmt/core.h>

#include "backends/slurm/handover.hpp"
#include "backends/slurm/hook.hpp"
#include "cli/framework/answers.hpp"
#include "server/core/log.hpp"

namespace allot::cli {
namespace {

using namespace std::chrono_literals;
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

int print_hook(const Arguments& /*arguments*/) {
  fmt::print("{}", slurm::hook_text());
  return 0;
}

}  // namespace

Commands slurm_commands() {
  return listed(
      {{.name = "slurm hook",
        .summary = "Print the job_submit.lua that holds Slurm's jobs for allot",
        .details = "It belongs beside slurm.conf, which needs JobSubmitPlugins=lua.",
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
