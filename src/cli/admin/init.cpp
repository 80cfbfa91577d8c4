#include <filesystem>

#include <fmt/core.h>

#include "backends/local/machine.hpp"
#include "cli/admin/init_slurm.hpp"
#include "cli/offline/schema.hpp"
#include "formats/files.hpp"
#include "formats/text.hpp"

namespace allot::cli {
namespace {

/// Every setting that is commented out is valid on the machine once its "# " is removed.
std::string starting_policy(std::string_view whole, std::int64_t gpus, const std::string& model) {
  return fmt::format(
      R"(# yaml-language-server: $schema={schema}
# How this {whole}'s {gpus} {model}GPU{plural} shared. Each key is explained in allot's docs/reference/policy.md.
# After a change, run 'allot check FILE', then 'allot policy apply FILE' if the server is running.
version: 1

# Calendars and budgets follow this clock.
timezone: UTC

contract:
  min_runtime: 1h        # Teams take turns no faster than this, unless a job asks for another time...
  max_min_runtime: 8h    # ...up to this.
  reclaim_after: 10m     # A team gets its guarantee back within this time, unless that would destroy work.
  grace: 2m              # From SIGTERM to SIGKILL: the time to save a checkpoint.
  # A run with more unsaved work than this is not stopped, so guarantees and shares may wait for it to save or end.
  # If all your jobs save on SIGTERM, "unlimited" makes teams take strict turns; then also say so under classes.
  max_loss: 15m

# A job with --min-runtime 15m --time-limit 15m goes ahead of the queue, so debugging starts at once.
express: {{min_runtime: 15m, gpus_per_user: {express}, gpu_hours_per_day: 8}}

classes:
  interactive: {{time_limit: 12h, idle_timeout: 30m}}   # A forgotten shell is warned, and then ended.
  # training: {{checkpoints: true}}                    # Otherwise each job says so itself, with --checkpoints.

# Rename these, and add your own. Guarantees may add up to {gpus}; what a team does not use is lent to the others.
teams:
  research:
    guarantee: {half}
    share: 1             # Its weight for the GPU time beyond the guarantees.
    # lend: {{only_stoppable: true}}   # Lend it only to runs that can always be stopped.
    # members: [alice, bob]
    # per_user: {{fair_share: true}}
  teaching:
    guarantee: {quarter}
    share: 1
    # limit: {half}
    # budget: {{gpu_hours: 500, per: month, then: best-effort}}
)",
      fmt::arg("schema", policy_schema_file), fmt::arg("gpus", gpus), fmt::arg("whole", whole),
      fmt::arg("model", model.empty() ? "" : printable(model) + ' '), fmt::arg("plural", gpus == 1 ? " is" : "s are"),
      fmt::arg("express", (gpus + 3) / 4), fmt::arg("half", (gpus + 1) / 2), fmt::arg("quarter", gpus / 4));
}

/// Where the policy's first line tells an editor to look. One that is there already is left alone.
void put_schema_beside(const std::filesystem::path& policy) {
  const std::filesystem::path schema = policy.parent_path() / policy_schema_file;
  if (!exists(symlink_status(schema))) write_new_file(schema, policy_schema());
}

int init(const Arguments& arguments) {
  if (arguments.has("slurm")) {
    return init_slurm(arguments, [](Gpus gpus) { return starting_policy("cluster", gpus.count(), ""); });
  }
  for (const std::string_view flag : {"cpus", "memory", "out", "package"}) {
    if (arguments.has(flag)) Arguments::refuse(flag, "it goes only with --slurm");
  }
  if (const std::vector<std::string>& words = arguments.all("FILE"); words.size() > 1) {
    throw BadInput{fmt::format("unexpected {}; name one file, or put --slurm before hosts", in_quotes(words[1]))};
  }
  const std::optional<std::int64_t> declared = arguments.integer("gpus", 1, max_gpus);
  const local::Machine machine = local::this_machine(declared ? std::optional{Gpus{*declared}} : std::nullopt);
  if (const gpus::Inventory& found = machine.inventory; found.gpus.empty()) {
    throw BadInput{fmt::format("this machine has no GPU that allot can find; give --gpus N{}",
                               found.unusable.empty() ? "" : ". " + printable(found.unusable))};
  }
  const std::string path = arguments.find("FILE").value_or("policy.yaml");
  write_new_file(path, starting_policy("machine", machine.node.capacity.gpus.count(), machine.node.model));
  if (path != "-") {
    put_schema_beside(path);
    fmt::print(
        "Wrote {0}. Editors complete it from {2}, beside it. Put your teams in it, then run:\n"
        "  allot serve --state DIR --policy {0}{1}\n",
        file_name(path), declared ? fmt::format(" --gpus {}", *declared) : "", policy_schema_file);
  }
  return 0;
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Write a starting policy for this machine, or a Slurm for a few",
          .positionals = {{.name = "FILE",
                           .help = "Where to write it: policy.yaml by default, or - for standard output",
                           .required = false,
                           .repeats = true}},
          .options = {{"gpus", "N", "Write it for this many GPUs on each machine, whatever this one has"},
                      {"slurm", "HOST...", "Write a script for each of these hosts. The first runs the controller"},
                      {"package", "FILE", "With --slurm: allot's .deb, for the scripts to carry and install"},
                      {"cpus", "N", "With --slurm: give Slurm no more CPUs than this on any host"},
                      {"memory", "SIZE", "With --slurm: give Slurm no more memory than this on any host"},
                      {"out", "DIR", "With --slurm: where to write (slurm-setup)"}},
          .details =
              "It never replaces a file. A host may be gpu1, gpu[1-4], gpu1:8 with its GPUs, or gpu1:a100:8:\n"
              "  allot init --slurm head:0 'gpu[1-3]:8' old:v100:4\n"
              "Run it again, with the same folder and first host, for the scripts of more hosts.",
          .run = init};
}

}  // namespace allot::cli
