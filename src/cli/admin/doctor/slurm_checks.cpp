#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/hook.hpp"
#include "backends/slurm/hook_installer.hpp"
#include "backends/slurm/nodes.hpp"
#include "backends/slurm/settings_review.hpp"
#include "cli/admin/doctor/checks.hpp"
#include "formats/policy/policy_file.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace allot::cli::doctor {
namespace {

using enum Verdict;
using slurm::Settings;

Finding check_nodes(const slurm::Commands& slurm) {
  const slurm::SlurmNodes machines = slurm::SlurmNodes::ask(slurm, {});
  if (machines.nodes.empty()) {
    return {broken, "no partition has a node with GPUs",
            "list each node's devices in its gres.conf, since Slurm drains a node that lacks them; then add gpu to "
            "GresTypes and Gres=gpu:N to each node in every host's slurm.conf, and restart Slurm"};
  }
  slurm::Words names;
  for (const auto& [name, partition] : machines.partitions) names.push_back(name);
  return {ok, fmt::format("it has {}, in {}", in_words(machines.cluster().gpus()), fmt::join(names, ", "))};
}

Finding check_hook(const slurm::Hook& hook, const Settings& settings, bool observes) {
  const std::string install = "run 'allot slurm install' as root, on slurmctld's machine";
  if (hook.kind == slurm::Hook::Kind::none) {
    if (observes) return {ok, "no job_submit.lua holds jobs, which suits an observer"};
    return {warning, "Slurm runs no job_submit.lua, so it starts users' jobs without asking allot", install};
  }
  if (hook.kind == slurm::Hook::Kind::foreign) {
    const std::filesystem::path file = slurm::Mandate::file(settings).replace_filename("job_submit.lua");
    if (slurm::is_allots_hook(os::read_file(file).value_or(""))) {
      return {
          warning, fmt::format("{} is allot's, but slurmctld does not answer with it", file.string()),
          "leave the file where it is; look in slurmctld's log for an error of Lua's or of another job_submit plugin"};
    }
    if (observes) return {ok, "allot's job_submit.lua is not installed, which suits an observer"};
    return {warning, "Slurm's job_submit.lua is not allot's, so allot governs only the jobs that it happens to hold",
            install + "; it keeps yours, and calls it first"};
  }
  if (hook.is_outdated && !observes) return {warning, "job_submit.lua is of an earlier allot", install};
  if (hook.mandate.has_left) {
    if (observes) return {ok, "allot's job_submit.lua holds nothing, which suits an observer"};
    return {warning, "allot has left or not yet begun, so its job_submit.lua holds nothing",
            "start 'allot serve --backend slurm'"};
  }
  if (observes) {
    return {broken, "allot's job_submit.lua holds jobs, and an observer releases none",
            "run 'allot slurm leave', or start the server without --observe"};
  }
  const slurm::Words& partitions = hook.mandate.partitions;
  return {ok, fmt::format("allot's job_submit.lua holds the jobs with GPUs in {}",
                          partitions.empty() ? "every partition" : fmt::to_string(fmt::join(partitions, ", ")))};
}

Finding as_finding(const slurm::Objection& objection) {
  using Weight = slurm::Objection::Weight;
  if (objection.weight == Weight::note) return {ok, fmt::format("{}; {}", objection.text, objection.fix)};
  return {objection.weight == Weight::fatal ? broken : warning, objection.text, objection.fix};
}

}  // namespace

Findings check_slurm(const std::optional<ServerStatus>& server) {
  const slurm::Commands slurm;
  Settings settings;
  try {
    settings = Settings::ask(slurm);
  } catch (const slurm::Failure& failure) {
    return {{broken, failure.what(), "see that 'sinfo' works here, and set SLURM_CONF if it needs that"}};
  }
  const bool observes = server && server->observes;
  const slurm::Hook hook = slurm::Hook::ask(slurm, settings);
  Findings findings{{ok, fmt::format("Slurm {} answers", settings["SLURM_VERSION"])},
                    check_nodes(slurm),
                    check_hook(hook, settings, observes)};
  const std::string user = server ? server->user : os::user_name();
  if (const auto objection = slurm::review_user(settings, user, observes)) findings.push_back(as_finding(*objection));
  if (observes) return findings;
  const Policy policy =
      server && !server->policy.empty() ? parse_policy(server->policy, "the server's policy") : Policy{};
  for (const slurm::Objection& objection :
       review_settings(slurm::SiteSettings::ask(slurm, hook.mandate.partitions), policy))
    findings.push_back(as_finding(objection));
  return findings;
}

}  // namespace allot::cli::doctor
