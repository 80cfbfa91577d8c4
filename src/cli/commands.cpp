#include "cli/command.hpp"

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
std::vector<Command> page_commands();

Command completion_command();

std::vector<Command> all_commands() {
  std::vector<Command> all{
      // Without a server.
      init_command(),
      check_command(),
      schema_command(),
      manual_command(),
      import_slurm_command(),
      simulate_command(),
      forecast_command(),
      plan_command(),

      // The server and its clients.
      submit_command(),
      run_command(),
      attach_command(),
      jobs_command(),
      show_command(),
      why_command(),
      logs_command(),
      wait_command(),
      cancel_command(),
      hold_command(),
      release_command(),
      priority_command(),
      drill_command(),
      saved_command(),
      teams_command(),
      nodes_command(),
      backend_command(),
      services_command(),
      demand_command(),
      serve_command(),
      supervise_command(),
      policy_apply_command(),
      policy_show_command(),
      policy_history_command(),
      policy_rollback_command(),
      budget_top_up_command(),
      drain_command(),
      resume_command(),
      maintenance_command(),
      reserve_command(),
      reservations_command(),
      unreserve_command(),
      whoami_command(),
      token_create_command(),
      token_list_command(),
      token_revoke_command(),
      audit_command(),
      events_command(),
      usage_command(),
      webhook_add_command(),
      webhook_list_command(),
      webhook_remove_command(),
      webhook_test_command(),
      backup_command(),
      restore_command(),
      doctor_command(),
      slurm_hook_command(),
      slurm_leave_command(),
      slurm_watchdog_command(),
      report_command(),
  };
  for (const auto& family :
       {bill_commands(), request_commands(), inventory_commands(), review_commands(), page_commands()}) {
    all.insert(all.end(), family.begin(), family.end());
  }
  all.push_back(completion_command());
  return all;
}

}  // namespace allot::cli
