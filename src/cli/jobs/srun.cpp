#include "cli/jobs/srun.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "backends/slurm/commands.hpp"
#include "backends/slurm/comments.hpp"
#include "cli/framework/shell_word.hpp"
#include "formats/job_fields.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "model/homes.hpp"
#include "os/process.hpp"
#include "server/policy/policy_change.hpp"
#include "slurm_output/values.hpp"

namespace allot::cli {
namespace {

using slurm::Words;

/// srun has flags of its own for these. The others go in the comment.
constexpr auto fields_with_srun_flags = std::to_array<std::string_view>(
    {"name", "team", "user", "gpus", "nodes", "cpus", "memory", "pool", "gpu_model", "time_limit"});

/// Slurm's other variables would overrule the flags, or make this a step of the job in whose shell it is typed.
constexpr auto variables_to_find_slurm =
    std::to_array<std::string_view>({"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_SACK_SOCKET", "SLURM_JWT"});

[[noreturn]] void refuse_for_srun(std::string_view flag) {
  Arguments::refuse(flag,
                    "on Slurm this command is an srun, which cannot do that; leave it out, or use 'allot submit'");
}

JobRequest request_in(const Json& submission) {
  JobRequest request;
  for (const JobField& field : job_fields()) {
    const std::string name{field.name};
    if (submission.contains(name)) field.set(request, submission.at(name).get<std::string>(), {.now = os::now()});
  }
  return request;
}

std::string comment_for(const Json& submission) {
  std::string comment = "allot:";
  for (const JobField& field : job_fields()) {
    const std::string name{field.name};
    if (!submission.contains(name) || std::ranges::count(fields_with_srun_flags, field.name) > 0) continue;
    const std::string value{trim(submission.at(name).get<std::string>())};
    if (value.find_first_of(" ,[]") != std::string::npos) {
      Arguments::refuse(field.flag(), "on Slurm it goes in the job's comment, so write no space, comma or bracket");
    }
    const std::string setting = fmt::format(" {}={}", field.flag(), value);
    try {
      JobRequest scratch;
      slurm::Comment::read("allot:" + setting).apply_to(scratch);
    } catch (const BadInput&) {
      refuse_for_srun(field.flag());
    }
    comment += setting;
  }
  return comment;
}

/// Empty if the policy takes every job, whatever its account.
std::string account_of_team(Client& client, const std::string& team) {
  const Policy policy = parse_policy(client.get("/policy").at("text").get<std::string>(), "the server's policy");
  if (server::is_one_team_for_everyone(policy)) return "";
  const std::string account = home_of(policy, HomeKind::account, team);
  try {
    return team_of(policy, HomeKind::account, account) == team ? account : team;
  } catch (const BadInput&) {
    return team;  // Two teams have that name.
  }
}

/// Those with GPUs that this user can see. Slurm's default partition may have none.
Words partitions_with_gpus() {
  std::set<std::string> names;
  for (const std::string& row :
       slurm::list_in(slurm::Commands{}.ask({"sinfo", "--noheader", "--format=%R %G"}), '\n')) {
    const std::size_t space = row.find(' ');
    if (row.find("gpu", space) != std::string::npos) names.insert(row.substr(0, space));
  }
  return {names.begin(), names.end()};
}

void add_size(Words& srun, const JobRequest& request, const Json& nodes) {
  const std::int64_t count = request.nodes.value_or(1);
  const auto for_each_node = [&](std::int64_t total, std::int64_t unit) {
    return (total + count * unit - 1) / (count * unit);
  };
  const Resources& wanted = request.resources;
  const std::int64_t gpus = for_each_node(wanted.gpus.count(), 1);
  if (gpus > 0 && std::ranges::none_of(nodes, [&](const Json& node) { return node.at("gpus") >= gpus; })) {
    Arguments::refuse("gpus", "no node has so many; say with --nodes over how many they are spread");
  }
  srun.push_back(fmt::format("--nodes={}", count));
  srun.push_back(fmt::format("--ntasks={}", count));
  const std::string type = request.gpu_models.size() == 1 ? request.gpu_models.front() + ':' : "";
  if (gpus > 0) srun.push_back(fmt::format("--gres=gpu:{}{}", type, gpus));
  if (wanted.cpus > 0) srun.push_back(fmt::format("--cpus-per-task={}", for_each_node(wanted.cpus, 1000)));
  if (wanted.memory > 0) srun.push_back(fmt::format("--mem={}M", for_each_node(wanted.memory, Bytes{1} << 20)));
}

void add_place(Words& srun, const JobRequest& request, const Json& nodes) {
  // A pool is named after the partition that is most of it.
  const bool may_lie_anywhere = request.pools.empty() && request.resources.gpus > Gpus{};
  const Words partitions = may_lie_anywhere ? partitions_with_gpus() : request.pools.get();
  if (!partitions.empty()) srun.push_back(fmt::format("--partition={}", fmt::join(partitions, ",")));
  if (request.gpu_models.size() < 2) return;
  Words others;
  for (const Json& node : nodes) {
    const auto is_its = [&](const std::string& model) {
      return absl::EqualsIgnoreCase(model, text_of(node.at("model")));
    };
    if (std::ranges::none_of(request.gpu_models, is_its)) others.push_back(node.at("name"));
  }
  if (!others.empty()) srun.push_back("--exclude=" + slurm::compress_nodes(others));
}

void add_command(Words& srun, const Words& command) {
  srun.emplace_back("--");
  // Wherever it stands, srun takes a lone colon to begin another component of the job.
  if (std::ranges::count(command, ":") == 0) {
    srun.insert(srun.end(), command.begin(), command.end());
    return;
  }
  std::string script = "exec";
  for (const std::string& word : command) script += ' ' + (word.empty() ? "''" : shell_word(word));
  srun.insert(srun.end(), {"/bin/sh", "-c", script});
}

/// A job of `allot submit` has no id in Slurm while it waits, so `--dependency` could not name it.
int wait_for_dependencies(Client& client, const Json& names) {
  for (const Json& name : names) {
    const std::string path = job_path(name.get<std::string>()) + "/result";
    Json job = client.get(path);
    if (job.at("ended").is_null()) fmt::print(stderr, "allot: waiting for job {} to finish\n", text_of(name));
    while (job.at("ended").is_null()) job = client.get(path, {{"wait", "30"}});
    if (job.at("state") == "finished") continue;
    fmt::print(stderr, "allot: nothing was run, since job {} did not finish\n", text_of(name));
    return 1;
  }
  return 0;
}

Environment environment_for_srun(const Json& submission, const Arguments& arguments) {
  Environment environment = submission.at("environment").get<Environment>();
  std::erase_if(environment, [&](const auto& variable) {
    const std::string& name = variable.first;
    const auto sets_it = [&](const std::string& setting) { return setting.substr(0, setting.find('=')) == name; };
    return (name.starts_with("SLURM_") || name.starts_with("SRUN_")) &&
           std::ranges::count(variables_to_find_slurm, name) == 0 &&
           std::ranges::none_of(arguments.all("env"), sets_it);
  });
  return environment;
}

}  // namespace

int become_srun(Client& client, Json submission, const Arguments& arguments, bool has_terminal) {
  for (const std::string_view flag : {"log", "json", "retries", "checkpoint-dir", "idempotency-key"}) {
    if (arguments.has(flag)) refuse_for_srun(flag);
  }
  const JobRequest request = request_in(submission);
  Words srun{"srun", "--comment=" + comment_for(submission), "--disable-status", "--kill-on-bad-exit=1"};

  // Slurm would keep a job that allot refuses, and its srun would wait for ever.
  submission["dry_run"] = true;
  Json trial = client.send("POST", "/jobs", submission);
  if (submission.contains("after")) {
    client.outlast_restarts();
    if (const int status = wait_for_dependencies(client, submission.at("after"))) return status;
    submission.erase("after");
    trial = client.send("POST", "/jobs", submission);
  }

  const std::string account = account_of_team(client, trial.at("team"));
  if (!account.empty()) srun.push_back("--account=" + account);
  if (!request.name.empty()) srun.push_back("--job-name=" + request.name);
  if (request.time_limit) {
    srun.push_back(fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(*request.time_limit).count()));
  }
  if (arguments.has("mail")) srun.insert(srun.end(), {"--mail-user=" + arguments.text("mail"), "--mail-type=END,FAIL"});
  const Json nodes = client.get("/nodes").at("nodes");
  add_size(srun, request, nodes);
  add_place(srun, request, nodes);
  // With --pty, the output of every node but the first is thrown away.
  if (has_terminal && (request.nodes.value_or(1) == 1 || arguments.trailing().empty())) srun.emplace_back("--pty");
  add_command(srun, submission.at("command").get<Words>());

  if (trial.at("starts_now") == false && request.resources.gpus > Gpus{}) {
    fmt::print(stderr, "{}'allot why' and 'allot cancel' take the id that srun prints. Ctrl-C gives up.\n",
               lines_of(trial.value("text", Json{})));
  }
  Words variables = os::as_assignments(environment_for_srun(submission, arguments));
  ::execvpe("srun", os::as_argv(srun).data(), os::as_argv(variables).data());
  os::throw_errno("run Slurm's srun, which this machine needs for 'allot run'");
}

}  // namespace allot::cli
