#include <algorithm>
#include <iterator>
#include <utility>

#include "cli/framework/command.hpp"

namespace allot::cli {

// Each is defined in the file of its name, or with the commands that it belongs with.

Command init_command();
Command check_command();
Command schema_command();
Command manual_command();
Command import_slurm_command();
Command simulate_command();
Command forecast_command();
Command plan_command();

Command submit_command();
Command run_command();
Command attach_command();
Command jobs_command();
Command show_command();
Command why_command();
Command logs_command();
Command wait_command();
Command cancel_command();
Command hold_command();
Command release_command();
Command priority_command();
Command drill_command();
Command saved_command();
Command teams_command();
Command nodes_command();
Command backend_command();
Command services_command();
Command demand_command();
Command serve_command();
Command supervise_command();
Command policy_apply_command();
Command policy_show_command();
Command policy_history_command();
Command policy_rollback_command();
Command budget_top_up_command();
Command drain_command();
Command resume_command();
Command maintenance_command();
Command reserve_command();
Command reservations_command();
Command unreserve_command();
Command whoami_command();
Command token_create_command();
Command token_list_command();
Command token_revoke_command();
Command audit_command();
Command events_command();
Command usage_command();
Command report_command();
Command webhook_add_command();
Command webhook_list_command();
Command webhook_remove_command();
Command webhook_test_command();
Command backup_command();
Command restore_command();
Command doctor_command();
Command slurm_hook_command();
Command slurm_leave_command();
Command slurm_watchdog_command();

// Each family has a folder.
std::vector<Command> bill_commands();
std::vector<Command> request_commands();
std::vector<Command> inventory_commands();
std::vector<Command> review_commands();
std::vector<Command> dashboard_commands();

Command completion_command();

namespace {

using Commands = std::vector<Command>;

// A list in braces would copy each command, at every start of the program.
void append_to(Commands& list, Command command) { list.push_back(std::move(command)); }
void append_to(Commands& list, Commands more) { std::ranges::move(more, std::back_inserter(list)); }

/// Commands of two words, which share the first.
template <typename... Parts>
Commands family(std::string_view summary, Parts... parts) {
  Commands list;
  (append_to(list, std::move(parts)), ...);
  for (Command& command : list) command.family_summary = summary;
  return list;
}

template <typename... Parts>
void add_group(Commands& all, CommandGroup group, Parts... parts) {
  const std::size_t first = all.size();
  (append_to(all, std::move(parts)), ...);
  for (std::size_t i = first; i < all.size(); ++i) all[i].group = group;
}

}  // namespace

std::vector<Command> all_commands() {
  Commands all;
  add_group(all, {"For running jobs"}, submit_command(), run_command(), attach_command(), jobs_command(),
            show_command(), why_command(), logs_command(), wait_command(), cancel_command(), hold_command(),
            release_command(), priority_command(), saved_command(), drill_command(),
            family("Ask for an exception to the policy, or decide on one", request_commands()));
  add_group(all, {"For seeing the cluster"}, dashboard_commands(), teams_command(), nodes_command(),
            reservations_command(), services_command(), events_command(), whoami_command());
  add_group(all, {.title = "For managers and finance", .is_for_everyone = false}, report_command(), usage_command(),
            bill_commands(), family("Add to a team's budget", budget_top_up_command()),
            family("State what projects will need, and compare it with capacity", inventory_commands()));
  add_group(all, {.title = "For administrators", .is_for_everyone = false}, init_command(), serve_command(),
            doctor_command(),
            family("Change the policy in force, or read it", policy_apply_command(), policy_show_command(),
                   policy_history_command(), policy_rollback_command()),
            drain_command(), resume_command(), maintenance_command(), reserve_command(), unreserve_command(),
            backend_command(), demand_command(),
            family("Manage tokens, for use from another machine", token_create_command(), token_list_command(),
                   token_revoke_command()),
            family("Have events posted to other programs", webhook_add_command(), webhook_list_command(),
                   webhook_remove_command(), webhook_test_command()),
            audit_command(), backup_command(), restore_command(),
            family("Put Slurm's jobs under allot, or give them back", slurm_hook_command(), slurm_leave_command(),
                   slurm_watchdog_command()),
            completion_command(), manual_command(), supervise_command());
  add_group(all, {.title = "For trying a policy", .is_for_everyone = false}, check_command(), schema_command(),
            family("Turn a cluster's history into files to replay", import_slurm_command()), simulate_command(),
            review_commands(), forecast_command(), plan_command());
  return all;
}

}  // namespace allot::cli
