#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/hook.hpp"
#include "backends/slurm/nodes.hpp"
#include "cli/admin/doctor/checks.hpp"
#include "formats/policy/policy_file.hpp"
#include "os/process.hpp"

namespace allot::cli::doctor {
namespace {

using enum Verdict;
using slurm::Settings;

/// A setting of slurm.conf, and the word that its value should have, or should not.
struct Rule {
  const char* key;
  const char* word;
  bool is_wanted;
  Verdict verdict;
  const char* effect;
  const char* setting;
};

constexpr auto rules = std::to_array<Rule>({
    {"SelectType", "cons_tres", true, broken, "jobs cannot share a node by its GPUs", "SelectType=select/cons_tres"},
    {"JobRequeue", "1", true, warning, "a job without --requeue is ended where it could have been resumed",
     "JobRequeue=1"},
    {"JobFileAppend", "1", true, warning, "a job that is resumed overwrites its earlier output", "JobFileAppend=1"},
    {"PreemptType", "preempt/partition", false, warning, "Slurm stops jobs as well as allot",
     "PreemptType=preempt/none"},
    {"PreemptType", "preempt/qos", false, warning, "Slurm stops jobs as well as allot", "PreemptType=preempt/none"},
    {"ProctrackType", "cgroup", true, warning, "a process that leaves its job may keep using its GPUs",
     "ProctrackType=proctrack/cgroup"},
    {"TaskPlugin", "cgroup", true, warning, "a job can use GPUs that it was not given",
     "TaskPlugin=task/cgroup (with ConstrainDevices=yes in cgroup.conf)"},
    {"SchedulerParameters", "batch_sched_delay=0", true, warning, "each start may wait three seconds longer",
     "batch_sched_delay=0 among the SchedulerParameters"},
});

std::string to_set(std::string_view setting) { return fmt::format("set {} in slurm.conf, and restart Slurm", setting); }

Duration longest_grace(const std::optional<ServerStatus>& server) {
  if (!server || server->policy.empty()) return Contract{}.grace;
  const Policy policy = parse_policy(server->policy, "the server's policy");
  Duration longest{};
  for (const Team* team : policy.all_teams()) longest = std::max(longest, team->contract.grace);
  return longest;
}

Finding check_release(const Settings& settings) {
  const std::string release = settings["SLURM_VERSION"];
  if (settings.release() >= slurm::oldest_release) return {ok, fmt::format("Slurm {} answers", release)};
  return {warning, fmt::format("Slurm {} is older than any that allot was tried on", release), "upgrade to 22.05"};
}

Finding check_nodes(const slurm::Commands& slurm) {
  const slurm::SlurmNodes machines = slurm::SlurmNodes::ask(slurm, {});
  if (machines.nodes.empty()) {
    return {broken, "no partition has a node with GPUs", to_set("GresTypes=gpu, and Gres=gpu:N for each node,")};
  }
  slurm::Words names;
  for (const auto& [name, partition] : machines.partitions) names.push_back(name);
  return {ok, fmt::format("it has {}, in {}", in_words(machines.cluster().gpus()), fmt::join(names, ", "))};
}

Finding check_hook(const slurm::Commands& slurm, const Settings& settings, bool observes) {
  const slurm::Hook hook = slurm::Hook::ask(slurm, settings);
  const std::filesystem::path folder = slurm::Mandate::file(settings).parent_path();
  const std::string install = fmt::format("run 'allot slurm hook > {}'", (folder / "job_submit.lua").string());
  if (hook.kind == slurm::Hook::Kind::none) {
    if (observes) return {ok, "no job_submit.lua holds jobs, which suits an observer"};
    return {warning, "Slurm runs no job_submit.lua, so it starts users' jobs without asking allot",
            fmt::format("{}, {}", install, to_set("JobSubmitPlugins=lua"))};
  }
  if (hook.kind == slurm::Hook::Kind::foreign) {
    if (observes) return {ok, "allot's job_submit.lua is not installed, which suits an observer"};
    return {warning, "Slurm's job_submit.lua is not allot's, so allot governs only the jobs that it happens to hold",
            "rename it to site_job_submit.lua, which allot's calls first, and " + install};
  }
  if (hook.mandate.has_left) {
    if (observes) return {ok, "allot's job_submit.lua holds nothing, which suits an observer"};
    return {warning, "allot has left, so its job_submit.lua holds nothing",
            "start 'allot serve --backend slurm' again"};
  }
  if (observes) {
    return {broken, "allot's job_submit.lua holds jobs, and an observer releases none",
            "run 'allot slurm leave', or start the server without --observe"};
  }
  const slurm::Words& partitions = hook.mandate.partitions;
  return {ok, fmt::format("allot's job_submit.lua holds the jobs with GPUs in {}",
                          partitions.empty() ? "every partition" : fmt::to_string(fmt::join(partitions, ", ")))};
}

void check_times(const Settings& settings, Duration grace, Findings& findings) {
  const std::chrono::seconds kill_wait{slurm::leading_number(settings["KillWait"]).value_or(0)};
  if (kill_wait < grace) {
    findings.push_back({warning,
                        fmt::format("KillWait gives a stopped job {} to save its work, and the policy promises {}",
                                    to_string(kill_wait), to_string(grace)),
                        to_set(fmt::format("KillWait={}", std::chrono::ceil<std::chrono::seconds>(grace).count()))});
  }
  const std::chrono::seconds memory{slurm::leading_number(settings["MinJobAge"]).value_or(0)};
  if (memory > Duration{} && memory < std::chrono::minutes{5}) {
    findings.push_back({warning,
                        fmt::format("Slurm forgets a job {} after its end, so a restart of allot may miss how it ended",
                                    to_string(memory)),
                        to_set("MinJobAge=300")});
  }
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
  Findings findings{check_release(settings), check_nodes(slurm), check_hook(slurm, settings, observes)};
  const std::string user = server ? server->user : os::user_name();
  if (user != "root" && (!observes || settings.mentions("PrivateData", "jobs"))) {
    const bool is_slurms = settings["SlurmUser"].starts_with(user + "(");
    findings.push_back({is_slurms ? warning : broken,
                        fmt::format("as {}, the server cannot {}", user,
                                    is_slurms ? "run jobs as their submitters" : "see or change others' jobs"),
                        "run it as root"});
  }
  if (observes) return findings;
  for (const Rule& rule : rules) {
    if (settings.mentions(rule.key, rule.word) == rule.is_wanted) continue;
    const std::string value = settings[rule.key].empty() ? "not set" : settings[rule.key];
    findings.push_back(
        {rule.verdict, fmt::format("{} is {}, so {}", rule.key, value, rule.effect), to_set(rule.setting)});
  }
  check_times(settings, longest_grace(server), findings);
  return findings;
}

}  // namespace allot::cli::doctor
