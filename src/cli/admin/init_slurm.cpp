#include "cli/admin/init_slurm.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "backends/local/machine.hpp"
#include "backends/slurm/hook.hpp"
#include "formats/scanner.hpp"
#include "formats/text.hpp"
#include "slurm_output/values.hpp"

namespace allot::cli {
namespace {

constexpr std::int64_t most_gpus = 64;
constexpr std::size_t most_hosts = 1000;

struct SetupHost {
  std::string name;     ///< As `hostname -s` prints it there.
  std::string address;  ///< Empty if the name will do.
  std::string model;
  std::int64_t gpus = 0;

  [[nodiscard]] std::string gres() const { return fmt::format("gpu:{}{}{}", model, model.empty() ? "" : ":", gpus); }
};

bool is_word(std::string_view text) {
  const auto is_allowed = [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '-' || letter == '_' || letter == '.';
  };
  return !text.empty() && absl::ascii_isalnum(text.front()) && std::ranges::all_of(text, is_allowed);
}

std::int64_t usual_gpus(const Arguments& arguments) {
  if (const auto declared = arguments.integer("gpus", 1, most_gpus)) return *declared;
  const std::int64_t found = local::this_machine(std::nullopt).node.capacity.gpus.count();
  if (found == 0) throw BadInput{"this machine has no GPU to go by; give --gpus N, or write each host as HOST:GPUS"};
  return found;
}

/// "gpu[1-2]", "big:8" or "big.example.org:a100:8".
std::vector<SetupHost> parse_hosts(std::string_view text, const Arguments& arguments) {
  const std::vector<std::string_view> parts = split(text, ":");
  const std::vector<std::string> names = slurm::expand_nodes(parts.front(), most_hosts);
  if (parts.size() > 3 || names.empty() || (parts.size() == 3 && !is_word(parts[1]))) {
    refuse_value(text, "is not HOST, HOST:GPUS or HOST:MODEL:GPUS");
  }
  SetupHost host;
  if (parts.size() == 3) host.model = absl::AsciiStrToLower(std::string{parts[1]});
  if (!host.model.empty() && !absl::ascii_isalpha(host.model.front())) {
    refuse_value(parts[1], "would be a count to Slurm; begin a model with a letter, as rtx4090");
  }
  host.gpus = parts.size() == 1 ? usual_gpus(arguments) : parse_integer(parts.back(), 0, most_gpus);
  std::vector<SetupHost> hosts;
  for (const std::string& name : names) {
    if (!is_word(name) || name.find_first_not_of("0123456789.") == std::string::npos || name == "ALL" ||
        name == "DEFAULT") {
      refuse_value(name, "is not a host's name; Slurm needs what 'hostname' prints there");
    }
    host.name = name.substr(0, name.find('.'));
    host.address = name == host.name ? "" : name;
    hosts.push_back(host);
  }
  return hosts;
}

std::vector<SetupHost> read_hosts(const Arguments& arguments) {
  std::vector<std::string> words = arguments.all("FILE");
  words.insert(words.begin(), arguments.text("slurm"));
  std::vector<SetupHost> hosts;
  std::set<std::string> names;
  try {
    for (const std::string& word : words) {
      for (SetupHost& host : parse_hosts(word, arguments)) {
        if (!names.insert(host.name).second) refuse_value(host.name, "is there twice");
        if (host.gpus == 0 && !hosts.empty()) refuse_value(word, "has no GPUs, which only the first host may lack");
        hosts.push_back(std::move(host));
      }
    }
    if (hosts.back().gpus == 0) throw BadInput{"no host has a GPU"};
  } catch (const BadInput& mistake) {
    Arguments::refuse("slurm", mistake.what());
  }
  return hosts;
}

std::string node_lines(std::span<const SetupHost> hosts, const Arguments& arguments) {
  const Resources here = local::this_machine(1_gpus).node.capacity;
  // Slurm drains a node that has less than it is said to, and a new kernel may leave it a little less.
  const Bytes memory = arguments.parsed("memory", parse_memory).value_or(here.memory);
  const std::int64_t mebibytes = (memory >> 20) * 95 / 100;
  const std::int64_t cpus = arguments.integer("cpus", 1, 65'535).value_or(here.cpus / one);
  if (mebibytes == 0) Arguments::refuse("memory", "give that of a whole host, as 256GiB");
  std::string lines;
  for (const SetupHost& host : hosts) {
    lines += fmt::format("NodeName={}{} CPUs={} RealMemory={} Gres={}\n", host.name,
                         host.address.empty() ? "" : " NodeAddr=" + host.address, cpus, mebibytes, host.gres());
  }
  return lines;
}

std::string slurm_conf(const SetupHost& controller, const std::string& nodes) {
  return fmt::format(R"(# The least Slurm that allot can govern, for Debian's packages. Every host needs the same file.
ClusterName=lab
SlurmctldHost={}{}
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
SlurmctldLogFile=/var/log/slurm/slurmctld.log
SlurmdLogFile=/var/log/slurm/slurmd.log
MailProg=/bin/true
ReturnToService=2

# Jobs share a node by its GPUs and CPUs.
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
GresTypes=gpu

# job_submit.lua holds each job with GPUs until allot releases it. A stop is a requeue, and KillWait is its grace.
JobSubmitPlugins=lua
SchedulerParameters=batch_sched_delay=0
JobRequeue=1
JobFileAppend=1
KillWait={}

# A job is told its GPUs in CUDA_VISIBLE_DEVICES. To keep it from the others too, use the second pair of lines.
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
#ProctrackType=proctrack/cgroup
#TaskPlugin=task/cgroup

# No host may have less than its line says. 'slurmd -C' shows what it has.
{}PartitionName=gpu Nodes=ALL Default=YES MaxTime=INFINITE State=UP
)",
                     controller.name, controller.address.empty() ? "" : fmt::format("({})", controller.address),
                     std::chrono::ceil<std::chrono::seconds>(Contract{}.grace).count(), nodes);
}

std::string gres_conf(std::span<const SetupHost> hosts) {
  std::string text =
      "# The device of each GPU. They must exist before slurmd starts, which nvidia-persistenced sees to at boot.\n";
  for (const SetupHost& host : hosts) {
    text += fmt::format("NodeName={} Name=gpu{} File=/dev/nvidia{} Flags=nvidia_gpu_env\n", host.name,
                        host.model.empty() ? "" : " Type=" + host.model,
                        host.gpus == 1 ? "0" : fmt::format("[0-{}]", host.gpus - 1));
  }
  return text;
}

std::string steps(const SetupHost& controller, std::span<const SetupHost> workers) {
  std::vector<std::string> names;
  for (const SetupHost& host : workers) names.push_back(host.name);
  return fmt::format(
      R"(The hosts need one release of Debian, the same user ids, the same time, and each other's names. Jobs need their files at
the same path on each. Slurm uses the TCP ports 6817 and 6818, and srun any. As root, in a copy of this folder:

1. On {controller}:
     apt-get install --no-install-recommends slurmctld slurm-client munge
2. On {workers}:
     apt-get install --no-install-recommends slurmd slurm-client munge
3. Copy /etc/munge/munge.key from {controller} to the same place on every other host. Whoever has it is root on all.
4. On every host:
     chown munge: /etc/munge/munge.key && chmod 600 /etc/munge/munge.key && systemctl restart munge
     install -m 644 slurm.conf gres.conf cgroup.conf job_submit.lua /etc/slurm/
5. On {controller}:
     systemctl enable slurmctld && systemctl restart slurmctld
6. On {workers}:
     nvidia-smi -L && systemctl enable slurmd && systemctl restart slurmd
7. On {controller}, once 'sinfo' shows every node as idle, put your teams in policy.yaml and start allot:
     allot serve --backend slurm --state /var/lib/allot --policy policy.yaml

Then anyone can run 'srun --account research --gpus 1 nvidia-smi'. Until allot runs, jobs with GPUs are held.
)",
      fmt::arg("controller", controller.name), fmt::arg("workers", slurm::compress_nodes(names)));
}

}  // namespace

SlurmSetup slurm_setup(const Arguments& arguments) {
  const std::vector<SetupHost> hosts = read_hosts(arguments);
  const auto workers = std::span{hosts}.subspan(hosts.front().gpus == 0 ? 1 : 0);
  SlurmSetup setup;
  setup.files.push_back({"slurm.conf", slurm_conf(hosts.front(), node_lines(workers, arguments))});
  setup.files.push_back({"gres.conf", gres_conf(workers)});
  setup.files.push_back({"cgroup.conf", "# For when slurm.conf has TaskPlugin=task/cgroup.\nConstrainDevices=yes\n"});
  setup.files.push_back({"job_submit.lua", std::string{slurm::hook_text()}});
  setup.steps = steps(hosts.front(), workers);
  for (const SetupHost& host : workers) setup.gpus += Gpus{host.gpus};
  return setup;
}

}  // namespace allot::cli
