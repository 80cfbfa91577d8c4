#include <fcntl.h>
#include <fmt/core.h>

#include "cli/admin/doctor/checks.hpp"
#include "cli/framework/answers.hpp"
#include "os/process.hpp"

namespace allot::cli::doctor {
namespace {

using enum Verdict;

bool is_held(const std::filesystem::path& state) {
  return os::Descriptor::try_open(state / "lock", O_RDONLY).is_open() && os::is_locked(state / "lock");
}

/// Throws, with what to do about it, if there is none.
client::Endpoint server_of(const std::optional<std::filesystem::path>& state) {
  if (!state || os::variable("ALLOT_URL")) return client::find_server();
  for (const client::Endpoint& server : client::announced_servers()) {
    if (std::error_code missing; equivalent(*state, server.state, missing)) return server;
  }
  if (is_held(*state)) {
    throw std::runtime_error{
        fmt::format("a server holds {}, and is not announced to this user; run this as the server's user and with its "
                    "ALLOT_RUNTIME_DIR, or set ALLOT_URL and ALLOT_TOKEN",
                    state->string())};
  }
  throw std::runtime_error{
      fmt::format("no server is running on {0}; start one with: allot serve --state '{0}'", state->string())};
}

void check_status(const Json& status, Findings& findings) {
  if (status.at("takes_jobs") == false) {
    findings.push_back({broken, "it takes no new jobs, because its disk is nearly full",
                        "free space on the disk of its state folder; the logs of jobs that have ended may be deleted"});
  }
  if (const Json refused = status.value("policy_file_refused", Json{}); !refused.is_null()) {
    findings.push_back({broken,
                        "it refuses the policy file that it watches, and keeps the old policy: " + text_of(refused),
                        "correct the file; the server applies it within three seconds"});
  }
  if (const Duration skew = duration_of(status.at("clock_skew")); abs(skew) >= std::chrono::seconds{2}) {
    findings.push_back(
        {warning,
         fmt::format("the system's clock has jumped, and is {} {} the time by which the server keeps its accounts",
                     roughly(abs(skew)), skew > Duration{} ? "ahead of" : "behind"),
         "if 'timedatectl' shows the wrong time, set it right; otherwise the server falls into step by itself"});
  }
}

void check_gpus(const Json& nodes, Findings& findings) {
  for (const Json& node : nodes) {
    for (const Json& gpu : node.value("devices", Json::array())) {
      if (gpu.at("state") == "ok") continue;
      const std::string id = text_of(gpu.at("id"));
      const std::string text = fmt::format("it does not hand out GPU {}: {}", id, text_of(gpu.at("cause")));
      findings.push_back(gpu.at("state") == "failed"
                             ? Finding{broken, text, "reset the GPU or reboot, and then: allot resume --gpu " + id}
                             : Finding{warning, text, "end that process, or have its owner submit it as a job"});
    }
  }
}

void check_backend(Client& client, ServerVisit& visit) {
  const Json backend = client.get("/backend");
  visit.status->backend = backend.at("name");
  visit.status->observes = backend.at("observes");
  if (visit.status->backend != "local") visit.status->policy = client.get("/policy").at("text");
  if (backend.at("trouble").is_null()) return;
  visit.findings.push_back(
      finding_from(broken, "it decides nothing: " + text_of(backend.at("trouble")), "it goes on when that is fixed"));
}

void check_review(const Json& reminder, Findings& findings) {
  if (reminder.at("is_due") == false) return;
  findings.push_back(
      {warning,
       fmt::format("its policy is due for review, as it is every {}", to_string(duration_of(reminder.at("every")))),
       "as an administrator, run: allot review"});
}

void question(const client::Endpoint& endpoint, ServerVisit& visit) {
  Client client{endpoint};
  const Json status = client.get("/status");
  visit.status = {.user = status.at("user"), .not_enforced = status.at("not_enforced")};
  visit.findings.push_back({ok, fmt::format("allot {} answers at {}, and runs as {}", text_of(status.at("version")),
                                            endpoint.where(), visit.status->user)});
  check_status(status, visit.findings);
  check_gpus(client.get("/nodes").at("nodes"), visit.findings);
  check_backend(client, visit);
  check_review(client.get("/review"), visit.findings);
}

}  // namespace

ServerVisit visit_server(const std::optional<std::filesystem::path>& state) {
  ServerVisit visit;
  std::optional<client::Endpoint> endpoint;
  try {
    endpoint = server_of(state);
    if (!endpoint->state.empty()) visit.state = endpoint->state;
    question(*endpoint, visit);
  } catch (const BadInput& refusal) {
    visit.findings.push_back(
        endpoint
            ? Finding{warning, fmt::format("the server at {} gives no status: {}", endpoint->where(), refusal.what()),
                      "if it is older than this allot, restart it; its jobs go on"}
            : finding_from(broken, refusal.what(), "correct it, or unset it"));
  } catch (const std::exception& error) {
    // To have no server is no fault before the first start.
    visit.findings.push_back(finding_from(endpoint ? broken : warning, error.what(), "see the server's log"));
  }
  return visit;
}

}  // namespace allot::cli::doctor
