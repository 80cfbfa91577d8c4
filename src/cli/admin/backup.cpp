#include "server/maintenance/backup.hpp"

#include <fmt/core.h>

#include "cli/admin/recovery_words.hpp"
#include "cli/framework/answers.hpp"
#include "formats/text.hpp"
#include "server/maintenance/restore.hpp"

namespace allot::cli {
namespace {

std::string state_of_running_server() {
  const std::vector<client::Endpoint> servers = client::announced_servers();
  if (servers.size() == 1 && !servers.front().state.empty()) return servers.front().state;
  throw BadInput{fmt::format("name the state folder with --state: {}", servers.size() > 1
                                                                           ? "several servers of yours are running"
                                                                           : "no server of yours says where it is")};
}

int backup(const Arguments& arguments) {
  const std::string state = arguments.has("state") ? arguments.text("state") : state_of_running_server();
  const std::string& target = arguments.text("DIR");
  const bool with_logs = arguments.has("logs");
  const server::Backup made = back_up(state, target, with_logs ? server::Logs::included : server::Logs::left_out);
  const Json facts{{"backup", target},
                   {"state", state},
                   {"taken", in_seconds(made.taken)},
                   {"bytes", made.bytes},
                   {"logs", made.logs}};
  if (print_json(arguments, facts)) return 0;
  fmt::print("{} is a backup of {}: {}, {}.\nIt has the environments of unended jobs, so keep it private.\n",
             printable(target), printable(state), format_memory(static_cast<Bytes>(made.bytes)),
             with_logs ? "with " + count_of(made.logs, "log") : "without logs");
  return 0;
}

int restore(const Arguments& arguments) {
  const std::string& state = arguments.text("state");
  const server::Recovery restored = server::restore(arguments.text("DIR"), state);
  const Json facts{
      {"state", state},        {"taken", in_seconds(restored.time)}, {"lost", restored.lost},
      {"held", restored.held}, {"cancelled", restored.cancelled},    {"revoked_tokens", restored.revoked_tokens}};
  if (print_json(arguments, facts)) return 0;
  fmt::print("{} is as of {} UTC, and ready for 'allot serve', which makes a new admin token.\n", printable(state),
             clock_time_of(facts.at("taken"), Zone{}));
  for (const std::string& line : recovery_in_words(restored)) fmt::print("{}\n", line);
  return 0;
}

}  // namespace

Commands backup_commands() {
  return listed({{.name = "backup",
                  .summary = "Copy a server's state, while it runs",
                  .positionals = {{"DIR", "The backup: a new folder"}},
                  .options = {{"state", "DIR", "The state folder; by default that of your running server"}},
                  .flags = {{"logs", "Copy the jobs' logs too"}, json_flag()},
                  .details = "Run it on the server's machine, as the server's user.",
                  .run = backup},
                 {.name = "restore",
                  .summary = "Make a state folder from a backup",
                  .positionals = {{"DIR", "The backup"}},
                  .options = {{.name = "state", .value = "DIR", .help = "A new or empty folder", .required = true}},
                  .flags = {{"hold", "Put on hold what may have run since, as it does by default"}, json_flag()},
                  .details = "Run it as the server's user. What has happened since the backup is forgotten.",
                  .run = restore}});
}

}  // namespace allot::cli
