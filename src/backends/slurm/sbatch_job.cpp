#include "backends/slurm/sbatch_job.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/partition_choice.hpp"
#include "backends/slurm/pinning.hpp"
#include "formats/text.hpp"
#include "model/errors.hpp"
#include "os/accounts.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

constexpr std::string_view rest_of_script =
#include "run.inc"
    ;

/// These spread over the nodes by themselves, so they are run once.
constexpr auto launchers = std::to_array<std::string_view>({"srun", "mpirun", "mpiexec"});

/// allot ends a run at its time limit. Slurm's is for when allot is away, and lets it plan.
constexpr Duration time_to_spare = std::chrono::minutes{2};

bool is_identifier(const std::string& name) {
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [](char letter) { return absl::ascii_isalnum(letter) || letter == '_'; });
}

/// A job that is submitted from another has inherited these.
bool is_slurms_to_set(const std::string& name) {
  return (name.starts_with("SLURM") && name != "SLURM_CONF") || name == "CUDA_VISIBLE_DEVICES" ||
         name == "ROCR_VISIBLE_DEVICES" || name == "GPU_DEVICE_ORDINAL" || name == "ALLOT_REPORT_SAVE";
}

std::string script_for(const Launch& launch, const Spool& spool) {
  const JobCommand& command = launch.command;
  const std::string program = std::filesystem::path{command.arguments.front()}.filename();
  const bool on_each_node = launch.run.parts.size() > 1 && std::ranges::count(launchers, program) == 0;
  return fmt::format("#!/bin/bash\nfolder={} grace={:.3f} on_each_node={} output={}\n{}. {} || exit 126\n\n{}",
                     for_bash(spool.folder.string()), in_seconds(launch.grace), on_each_node ? "1" : "",
                     for_bash(command.output), command.umask ? fmt::format("umask {:03o}\n", *command.umask) : "",
                     for_bash(spool.command().string()), rest_of_script);
}

/// The user's variables travel in the spool. In sbatch's own environment they would steer a program of root's, and
/// Slurm may keep a script in its accounts for good.
std::string function_for(const JobCommand& command, const Spool& spool) {
  std::string script = fmt::format("become() {{\n  cd -- {} || exit 126\n", for_bash(command.directory));
  Environment environment = command.environment;
  environment["ALLOT_DONE"] = spool.done();
  environment["ALLOT_SAVED"] = spool.saved();
  Words words{"exec"};
  for (const auto& [name, value] : environment) {
    if (is_slurms_to_set(name)) continue;
    if (is_identifier(name)) {
      // It fails only for the few that bash keeps for itself.
      script += fmt::format("  builtin export {} 2>/dev/null\n", for_bash(fmt::format("{}={}", name, value)));
    } else {
      if (words.size() == 1) words.emplace_back("/usr/bin/env");
      words.push_back(for_bash(fmt::format("{}={}", name, value)));
    }
  }
  words.insert(words.begin() + 1, "--");
  for (const std::string& argument : command.arguments) words.push_back(for_bash(argument));
  return fmt::format("{}  export CUDA_VISIBLE_DEVICES=${{CUDA_VISIBLE_DEVICES-}}\n  {}\n}}\n", script,
                     fmt::join(words, " "));
}

/// The best of the partitions that have all its nodes.
void add_partition_and_time(Words& flags, const Launch& launch, const std::string& user, const Snapshot& snapshot) {
  const Site& site = *snapshot.site;
  const Partitions& partitions = snapshot.machines.partitions;
  Consumer job = site.limits.consumer_for(user, launch.home);
  job.time = time_to_ask_for(launch.time_left, launch.grace);
  const Words open = choose_for_own(job, std::ssize(launch.run.parts), site, partitions).open;
  const auto best = std::ranges::find_if(open, [&](const std::string& name) {
    return std::ranges::all_of(launch.run.parts,
                               [&](const Part& part) { return partitions.at(name).nodes.contains(part.node); });
  });
  if (best == open.end()) throw Failure{"no partition that is open to it has all the nodes that it was given"};
  Duration time = time_for_own(job, *best, site, partitions).value_or(Duration::max());
  flags.push_back("--partition=" + *best);
  // So that it can run before a reservation of Slurm's, at which Slurm then ends it.
  if (launch.stops_without_loss) {
    const Duration least = std::clamp<Duration>(launch.run.min_runtime, Duration{1}, std::max(time, Duration{1}));
    flags.push_back(fmt::format("--time-min={}", std::chrono::ceil<std::chrono::minutes>(least).count()));
    const Words nodes = nodes_in(launch.run.parts);
    if (const auto shorter = site.time_before_reservation(nodes, least, time, os::now())) time = *shorter;
  }
  flags.push_back(time == Duration::max()
                      ? "--time=UNLIMITED"
                      : fmt::format("--time={}", std::chrono::ceil<std::chrono::minutes>(time).count()));
}

void add_resources(Words& flags, const std::vector<Part>& parts) {
  Words nodes;
  Resources total;
  for (const Part& part : parts) {
    nodes.push_back(part.node);
    total += part.resources;
  }
  const std::int64_t count = std::ssize(parts);
  flags.insert(flags.end(), {fmt::format("--nodes={}", count), fmt::format("--nodelist={}", fmt::join(nodes, ",")),
                             "--ntasks-per-node=1",
                             fmt::format("--cpus-per-task={}", std::max<MilliCpus>(total.cpus / count / 1000, 1))});
  if (total.memory > 0) flags.push_back(fmt::format("--mem={}M", std::max<Bytes>(total.memory / count >> 20, 1)));
  const Gpus first = parts.front().resources.gpus;
  if (!std::ranges::all_of(parts, [&](const Part& part) { return part.resources.gpus == first; })) {
    flags.push_back(fmt::format("--gpus={}", total.gpus.count()));
  } else if (first > Gpus{}) {
    flags.push_back(fmt::format("--gres=gpu:{}", first.count()));
  }
}

}  // namespace

std::optional<Duration> time_to_ask_for(std::optional<Duration> time_left, Duration grace) {
  return time_left ? std::optional{*time_left + grace + time_to_spare} : std::nullopt;
}

std::string for_bash(std::string_view text) {
  std::string word = "$'";
  for (const char byte : text) {
    const bool is_plain = absl::ascii_isprint(byte) && byte != '\'' && byte != '\\';
    word += is_plain ? std::string{byte} : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return word + "'";
}

SbatchJob SbatchJob::of(const Launch& launch, const Snapshot& snapshot, const std::filesystem::path& spools) {
  const std::string user = launch.account.empty() ? os::user_name() : launch.account;
  const std::optional<os::Account> account = os::account_named(user);
  if (!account) throw BadInput{fmt::format("there is no user {} on the server's machine", user)};
  std::vector<std::filesystem::path> places{spools};
  if (spools.empty()) places = {account->home, launch.command.directory, "/var/tmp"};

  SbatchJob job{.ticket = secret_word(20),
                .grace = launch.grace,
                .checkpoint_dir = launch.command.checkpoint_dir,
                .max_loss = launch.max_loss};
  job.spool = Spool::somewhere(user, places);
  job.script = script_for(launch, job.spool);
  job.command = function_for(launch.command, job.spool);
  Words& flags = job.flags;
  const std::string& name = launch.request.name;
  flags = {"--job-name=" + (name.empty() ? fmt::format("allot-{}", number(launch.run.job)) : name),
           "--comment=" + Comment::of_ticket(job.ticket), "--output=" + job.spool.output().string(),
           "--error=" + job.spool.messages().string()};
  if (user != os::user_name()) {
    flags.insert(flags.end(), {fmt::format("--uid={}", account->id), fmt::format("--gid={}", account->group)});
  }
  if (!launch.home.empty() && launch.home != "default") flags.push_back("--account=" + launch.home);
  add_partition_and_time(flags, launch, user, snapshot);
  add_resources(flags, launch.run.parts);
  return job;
}

void SbatchJob::drop_texts() {
  flags.clear();
  script.clear();
  command.clear();
}

std::string SbatchJob::submit(const Commands& slurm) const {
  spool.make(command);
  Words arguments{"sbatch", "--parsable", "--hold", "--no-requeue", "--open-mode=append", "--chdir=/"};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  os::Captured answer = slurm.attempt(arguments, {}, script);
  const auto names_account = [](const std::string& flag) { return flag.starts_with("--account="); };
  // The policy has let the user into the team, which Slurm's accounts need not know of.
  if (answer.complains_of("Invalid account") && std::erase_if(arguments, names_account) > 0) {
    answer = slurm.attempt(arguments, {}, script);
  }
  if (const std::optional<std::int64_t> id = leading_number(answer.output)) return std::to_string(*id);
  const std::string complaint = printable(fmt::to_string(fmt::join(list_in(answer.errors, '\n'), "; ")));
  const bool may_pass =
      answer.complains_of("temporarily") || answer.complains_of("authentication") || answer.complains_of("I/O error");
  if (answer.complains_of("Batch job submission failed") && !may_pass) throw BadInput{"Slurm refuses it: " + complaint};
  throw Failure{"sbatch failed: " + complaint};
}

}  // namespace allot::slurm
