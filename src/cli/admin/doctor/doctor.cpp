#include <functional>

#include <fmt/core.h>

#include "cli/admin/doctor/checks.hpp"
#include "cli/admin/recovery_words.hpp"
#include "cli/framework/answers.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"
#include "server/maintenance/repair.hpp"

namespace allot::cli {
namespace {

using doctor::Finding;
using doctor::Findings;
using doctor::Verdict;

/// Where allot.service keeps it.
constexpr const char* services_state = "/var/lib/allot";

struct Check {
  const char* name;
  std::function<Findings()> run;
};

/// A check that fails is itself a finding, and the others go on.
Findings findings_of(const Check& check) {
  try {
    return check.run();
  } catch (const std::exception& error) {
    return {doctor::finding_from(Verdict::broken, error.what(), "remove the cause, or run this as the server's user")};
  }
}

Findings check_state(std::optional<std::filesystem::path> folder, const doctor::ServerVisit& server) {
  if (!folder) folder = server.state;
  if (std::error_code ignored; !folder && std::filesystem::exists(services_state, ignored)) folder = services_state;
  if (!folder) return {{Verdict::warning, "no state folder was checked", "name it with --state"}};
  return doctor::check_state(*folder, server.status ? server.status->user : os::user_name());
}

std::string backend_to_check(const Arguments& arguments, const doctor::ServerVisit& server) {
  if (arguments.has("backend")) return arguments.text("backend");
  if (server.status) return server.status->backend;
  return os::variable("SLURM_CONF") ? "slurm" : "local";
}

/// They refer to the state and the server.
std::vector<Check> checks_for(const std::string& backend, const std::optional<std::filesystem::path>& state,
                              const doctor::ServerVisit& server) {
  const Check of_state{"state", [&] { return check_state(state, server); }};
  const Check of_server{"server", [&] { return server.findings; }};
  if (backend == "slurm") return {{"slurm", [&] { return doctor::check_slurm(server.status); }}, of_state, of_server};
  if (backend == "kubernetes")
    return {{"kubernetes", [&] { return doctor::check_kubernetes(server.status); }}, of_state, of_server};
  if (backend != "local") Arguments::refuse("backend", fmt::format("there is no back end {}", in_quotes(backend)));
  return {{"driver", doctor::check_driver},
          {"cgroups", [&] { return doctor::check_cgroups(server.status); }},
          {"permissions", [&] { return doctor::check_permissions(server.status); }},
          of_state,
          {"back end", doctor::check_back_end},
          of_server};
}

void print(const Json& findings) {
  for (const Json& finding : findings) {
    fmt::print("{:<9}{:<13}{}\n", text_of(finding.at("verdict")), text_of(finding.at("check")),
               text_of(finding.at("text")));
    if (!finding.at("remedy").is_null()) fmt::print("{:<22}To fix it: {}\n", "", text_of(finding.at("remedy")));
  }
}

Findings repair_state(const std::filesystem::path& state) {
  const server::Repair done = server::repair(state);
  Findings findings;
  for (const std::string& record : done.records) findings.push_back({Verdict::ok, record});
  if (done.recovery) {
    findings.push_back({Verdict::ok, "The database goes on without what it has lost."});
    for (const std::string& line : recovery_in_words(*done.recovery)) findings.push_back({Verdict::ok, line});
  }
  if (done.has_lost_policy) {
    findings.push_back(
        {Verdict::warning, "the policy is gone too, with its teams, guarantees and roles",
         fmt::format("start the server with it: allot serve --state '{}' --policy FILE", state.string())});
  }
  if (findings.empty()) findings.push_back({Verdict::ok, "nothing needs repair"});
  return findings;
}

int examine(const Arguments& arguments) {
  const std::optional<std::filesystem::path> state = arguments.find("state");
  if (state && state->empty()) Arguments::refuse("state", "name a folder");
  const bool repairs = arguments.has("repair");
  if (repairs && !state) Arguments::refuse("repair", "name the folder with --state");
  const doctor::ServerVisit server = repairs ? doctor::ServerVisit{} : doctor::visit_server(state);
  const std::vector<Check> checks = repairs ? std::vector<Check>{{"repair", [&] { return repair_state(*state); }}}
                                            : checks_for(backend_to_check(arguments, server), state, server);
  Json findings = Json::array();
  bool is_sound = true;
  for (const Check& check : checks) {
    for (const Finding& finding : findings_of(check)) {
      is_sound &= finding.verdict != Verdict::broken;
      findings.push_back({{"check", check.name},
                          {"verdict", name_of(finding.verdict)},
                          {"text", printable(finding.text)},
                          {"remedy", finding.remedy.empty() ? Json{} : Json(printable(finding.remedy))}});
    }
  }
  if (!print_json(arguments, {{"ok", is_sound}, {"findings", findings}})) print(findings);
  return is_sound ? 0 : 1;
}

}  // namespace

Command doctor_command() {
  return {.name = "doctor",
          .summary = "Check this machine and its server, and say how to fix what is wrong",
          .options = {{"state", "DIR", "The state folder; by default the running server's"},
                      {"backend", "NAME", "The back end to check for; by default the running server's"}},
          .flags = {{"repair", "Give up what the database has lost or cannot read, so that a server can go on"},
                    json_flag()},
          .details =
              "Without --repair it changes nothing, and is safe beside a running server. Run it as the server's user.\n"
              "The exit status is 1 if something is broken, and 0 if there are only warnings.",
          .run = examine};
}

}  // namespace allot::cli
