// Every command, in the groups and the order of `allot --help`.
#include <algorithm>
#include <iterator>
#include <utility>

#include "cli/framework/command.hpp"
#include "cli/framework/program.hpp"

namespace allot::cli {

// jobs/
Commands control_commands();
Command dashboard_command();
Command drill_command();
Command jobs_command();
Command logs_command();
Commands run_commands();
Command saved_command();
Commands show_commands();
Command submit_command();
Command wait_command();

// teams/
Commands bill_commands();
Command budget_top_up_command();
Commands inventory_commands();
Command report_command();
Commands request_commands();
Command teams_command();
Command usage_command();

// admin/
Command audit_command();
Command backend_command();
Commands backup_commands();
Command demand_command();
Command doctor_command();
Commands drain_commands();
Command events_command();
Command init_command();
Command nodes_command();
Commands policy_commands();
Command reservations_command();
Commands reserve_commands();
Command services_command();
Commands slurm_commands();
Commands token_commands();
Commands webhook_commands();
Command whoami_command();

// serve/
Command serve_command();
Command supervise_command();

// offline/
Command check_command();
Command export_command();
Command forecast_command();
Command import_slurm_command();
Command plan_command();
Command review_command();
Command schema_command();
Command simulate_command();
Command whatif_command();

// framework/
Command completion_command();
Command manual_command();

namespace {

void append_to(Commands& list, Command command) { list.push_back(std::move(command)); }
void append_to(Commands& list, Commands more) { std::ranges::move(more, std::back_inserter(list)); }

/// Commands of two words, which share the first.
Commands family(std::string_view summary, auto members) {
  Commands list;
  append_to(list, std::move(members));
  for (Command& command : list) command.family_summary = summary;
  return list;
}

void add_group(Commands& all, CommandGroup group, auto... parts) {
  const std::size_t first = all.size();
  (append_to(all, std::move(parts)), ...);
  for (std::size_t i = first; i < all.size(); ++i) all[i].group = group;
}

}  // namespace

Commands all_commands() {
  Commands all;
  add_group(all, {"For running jobs"}, submit_command(), run_commands(), jobs_command(), show_commands(),
            logs_command(), wait_command(), control_commands(), saved_command(), drill_command(),
            family("Ask for an exception to the policy, or decide on one", request_commands()));
  add_group(all, {"For seeing the cluster"}, dashboard_command(), teams_command(), nodes_command(),
            reservations_command(), services_command(), events_command(), whoami_command());
  add_group(all, {.title = "For managers and finance", .is_for_everyone = false}, report_command(), usage_command(),
            bill_commands(), family("Add to a team's budget", budget_top_up_command()),
            family("State what projects will need, and compare it with capacity", inventory_commands()));
  add_group(all, {.title = "For administrators", .is_for_everyone = false}, init_command(), serve_command(),
            doctor_command(), family("Change the policy in force, or read it", policy_commands()), drain_commands(),
            reserve_commands(), backend_command(), demand_command(),
            family("Manage tokens, for use from another machine", token_commands()),
            family("Have events posted to other programs", webhook_commands()), audit_command(), backup_commands(),
            family("Put Slurm's jobs under allot, or give them back", slurm_commands()), completion_command(),
            manual_command(), supervise_command());
  add_group(all, {.title = "For trying a policy", .is_for_everyone = false}, check_command(), schema_command(),
            family("Turn a cluster's history into files to replay", import_slurm_command()), simulate_command(),
            whatif_command(), review_command(), export_command(), forecast_command(), plan_command());
  return all;
}

Commands commands_for(std::span<const std::string> words) {
  return !words.empty() && words.front() == "submit" ? listed({submit_command()}) : all_commands();
}

}  // namespace allot::cli
