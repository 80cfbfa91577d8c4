#include "backends/slurm/settings_review.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/slurm/nodes.hpp"

namespace allot::slurm {
namespace {

using Objections = std::vector<Objection>;
using Weight = Objection::Weight;

constexpr Release newest_release_read{26, 5};

/// Releases differ in how they print a plugin or a number that is off.
bool is_switched_on(const std::string& value) {
  const auto is = [&](const char* word) { return absl::EqualsIgnoreCase(value, word); };
  const bool is_zero = value == "0" || value.starts_with("0 ");
  return !value.empty() && !value.ends_with("/none") && !is_zero && !is("no") && !is("none") && !is("off") &&
         !is("infinite");
}

/// A setting that can be judged alone.
struct SettingRule {
  enum class When : std::uint8_t { lacks_word, has_word, is_on };

  const char* key;
  When when;
  const char* word;
  Weight weight;
  const char* effect;
  const char* fix;
};

using enum SettingRule::When;

constexpr const char* stop_preemption =
    "in slurm.conf set both PreemptType=preempt/none and PreemptMode=OFF, since Slurm does not start with one alone, "
    "remove PreemptMode from each partition, and restart slurmctld while no job is suspended";
constexpr const char* private_tmp = "a job that is preempted loses what it has in /tmp and /dev/shm";
constexpr const char* avoid_tmp = "keep checkpoints and --spool elsewhere";

constexpr auto setting_rules = std::to_array<SettingRule>({
    {"SelectType", lacks_word, "cons_tres", Weight::fatal, "jobs cannot share a node by its GPUs",
     "wait until no job runs or waits, since Slurm may drop them all; then set SelectType=select/cons_tres and "
     "SelectTypeParameters=CR_Core_Memory, with a DefMemPerCPU, in every host's slurm.conf, and restart Slurm"},
    {"PreemptType", has_word, "preempt/qos", Weight::warning, "Slurm stops jobs as well as allot, saved or not",
     stop_preemption},
    {"PreemptMode", has_word, "gang", Weight::warning,
     "Slurm may suspend a job, which keeps its GPUs and is charged for them", stop_preemption},
    {"ProctrackType", lacks_word, "cgroup", Weight::warning, "a process that leaves its job may keep using its GPUs",
     "wait until no job runs, since Slurm would lose track of them; then give each node a cgroup.conf, set "
     "ProctrackType=proctrack/cgroup in every host's slurm.conf, and see that slurmd restarts on one node before the "
     "rest"},
    {"TaskPlugin", lacks_word, "cgroup", Weight::warning, "a job can use GPUs that it was not given",
     "wait until no job runs; then give each node a cgroup.conf with ConstrainDevices=yes, add task/cgroup to "
     "TaskPlugin (in place of task/none) in every host's slurm.conf, and see that slurmd restarts on one node before "
     "the rest"},
    {"SchedulerParameters", has_word, "sched_interval=-1", Weight::warning,
     "only backfill starts the jobs that allot releases, too late",
     "take sched_interval=-1 out of the SchedulerParameters in slurm.conf"},
    {"SlurmctldParameters", has_word, "enable_expedited_requeue", Weight::warning,
     "Slurm may start a requeued job again before allot can hold it",
     "take enable_expedited_requeue out of the SlurmctldParameters in slurm.conf"},
    {"RequeueExit", is_on, "", Weight::warning, "Slurm runs a job again that allot takes to have ended",
     "remove RequeueExit from slurm.conf; 'allot submit --retries' does the like"},
    {"RequeueExitHold", is_on, "", Weight::warning, "Slurm keeps a job that allot takes to have ended",
     "remove RequeueExitHold from slurm.conf"},
    {"CompleteWait", is_on, "", Weight::warning, "a job that is saving its work delays the starts on other nodes",
     "set CompleteWait=0 in slurm.conf"},
    {"OverTimeLimit", is_on, "", Weight::warning, "Slurm lets jobs outlast the time limits by which allot plans",
     "set OverTimeLimit=0 in slurm.conf, once no job is past its limit, since Slurm ends those at once"},
    {"BurstBufferType", is_on, "", Weight::note,
     "a job stages its data in only once allot has released it, and is taken back if that is slow",
     "give 'allot serve' a --start-within that is longer than staging takes"},
    {"NodeFeaturesPlugins", is_on, "", Weight::note, "a start may wait for a reboot that allot does not plan for",
     "give 'allot serve' a --start-within that is longer than a reboot takes"},
    {"JobContainerType", is_on, "", Weight::note, private_tmp, avoid_tmp},
    {"NamespaceType", is_on, "", Weight::note, private_tmp, avoid_tmp},
    {"CliFilterPlugins", is_on, "", Weight::note,
     "it can change or refuse the sbatch by which 'allot submit' runs a job",
     "have it leave alone the jobs whose comment begins with allot-ticket="},
    {"SlurmctldHost[1]", is_on, "", Weight::note, "a backup controller may take over, with a folder of its own",
     "give it copies of job_submit.lua, site_job_submit.lua and allot.conf"},
});

bool applies(const SettingRule& rule, const Settings& settings) {
  if (rule.when == is_on) return is_switched_on(settings[rule.key]);
  return settings.mentions(rule.key, rule.word) == (rule.when == has_word);
}

class Review {
 public:
  explicit Review(const SiteSettings& site) : site_{site}, settings_{site.cluster} {}

  Objections of(const Policy& policy) && {
    release();
    for (const SettingRule& rule : setting_rules) {
      if (applies(rule, settings_)) object(rule.key, rule.effect, rule.fix, rule.weight);
    }
    requeues();
    times(policy);
    nodes();
    for (const std::string& line : list_in(site_.partitions, '\n')) partition(list_in(line, ' '));
    if (site_.is_federated) {
      found_.push_back({Weight::warning,
                        "this cluster is in a federation, whose others may start a job that allot holds",
                        "have users give --clusters with this cluster's name, or let its queue empty and take it out"});
    }
    return std::move(found_);
  }

 private:
  void object(const std::string& key, std::string_view effect, std::string fix, Weight weight = Weight::warning) {
    const std::string value = settings_[key].empty() ? "not set" : settings_[key];
    found_.push_back({weight, fmt::format("{} is {}, so {}", key, value, effect), std::move(fix)});
  }

  void release() {
    const std::string version = settings_["SLURM_VERSION"];
    if (settings_.release() < oldest_release) {
      found_.push_back({Weight::warning, fmt::format("Slurm {} is older than any that allot was tried on", version),
                        "upgrade to 22.05, by the steps in Slurm's release notes"});
    } else if (settings_.release() > newest_release_read) {
      found_.push_back({Weight::warning, fmt::format("Slurm {} is newer than any that this allot knows", version),
                        "upgrade allot; meanwhile 'allot backend' says if there is output that it cannot read"});
    }
  }

  void requeues() {
    if (!is_switched_on(settings_["JobRequeue"])) {
      object("JobRequeue", "a job without --requeue is ended where it could have been resumed",
             "set JobRequeue=1 in slurm.conf");
    }
    if (!is_switched_on(settings_["JobFileAppend"])) {
      object("JobFileAppend", "a job that is resumed overwrites its earlier output",
             "set JobFileAppend=1 in every host's slurm.conf");
    }
    if (settings_.mentions("SchedulerParameters", "batch_sched_delay=0")) return;
    Words parameters = list_in(settings_["SchedulerParameters"]);
    std::erase_if(parameters,
                  [](const std::string& one) { return absl::StartsWithIgnoreCase(one, "batch_sched_delay="); });
    parameters.emplace_back("batch_sched_delay=0");
    object("SchedulerParameters", "each start may wait some seconds longer",
           fmt::format("set SchedulerParameters={} in slurm.conf", fmt::join(parameters, ",")));
  }

  void times(const Policy& policy) {
    using std::chrono::seconds;
    constexpr seconds longest_kill_wait{65'533};
    Duration grace = policy.teams.empty() ? Contract{}.grace : Duration{};
    for (const Team* team : policy.all_teams()) grace = std::max(grace, team->contract.grace);
    const seconds wanted = std::min(std::chrono::ceil<seconds>(grace), longest_kill_wait);
    if (const seconds kill_wait{leading_number(settings_["KillWait"]).value_or(0)}; kill_wait < wanted) {
      found_.push_back({Weight::warning,
                        fmt::format("KillWait gives a stopped job {} to save its work, and the policy promises {}",
                                    to_string(kill_wait), to_string(grace)),
                        fmt::format("set KillWait={} in every host's slurm.conf", wanted.count())});
    }
    if (const std::int64_t age = leading_number(settings_["MinJobAge"]).value_or(0); age > 0 && age < 300) {
      object("MinJobAge", "Slurm forgets a job so soon that a restart of allot may miss how it ended",
             "set MinJobAge=300 in slurm.conf");
    }
  }

  void nodes() {
    if (settings_.mentions("TaskPlugin", "cgroup") && absl::EqualsIgnoreCase(settings_["ConstrainDevices"], "no")) {
      object("ConstrainDevices", "a job can use GPUs that it was not given",
             "see that gres.conf names each GPU's File, and then set ConstrainDevices=yes in every host's cgroup.conf");
    }
    if (is_switched_on(settings_["MCSPlugin"]) && !settings_.mentions("MCSParameters", "noselect")) {
      object("MCSPlugin", "Slurm may keep a job off a node for a label that allot does not see",
             "keep such work apart by allot's data labels, and then put noselect in place of select or ondemandselect "
             "in MCSParameters");
    }
    const auto is_plugin = [&](const char* name) { return settings_["TopologyPlugin"].ends_with(name); };
    constexpr auto understood = std::to_array({"/tree", "/block", "/flat", "/default"});
    if (is_switched_on(settings_["TopologyPlugin"]) && std::ranges::none_of(understood, is_plugin)) {
      object("TopologyPlugin", "allot chooses nodes without knowing which are near each other",
             "give each node the feature allot-rack-NAME");
    }
  }

  void partition(const Words& fields) {
    const auto value_of = [&](const std::string& key) {
      const auto found =
          std::ranges::find_if(fields, [&](const std::string& one) { return one.starts_with(key + '='); });
      return found == fields.end() ? "" : found->substr(key.size() + 1);
    };
    const std::string name = value_of("PartitionName");
    const auto object_to = [&](const std::string& key, std::string_view effect, std::string_view setting) {
      found_.push_back({Weight::warning, fmt::format("partition {} has {}={}, so {}", name, key, value_of(key), effect),
                        fmt::format("set {} on its line in slurm.conf", setting)});
    };
    const std::string sharing = value_of("OverSubscribe");
    if ((sharing.starts_with("FORCE") || sharing.starts_with("YES")) && !sharing.ends_with(":1")) {
      object_to("OverSubscribe", "Slurm gives a CPU to several jobs, and allot to only one", "OverSubscribe=NO");
    }
    const std::string mode = value_of("PreemptMode");
    if (settings_.mentions("PreemptType", "partition_prio") && is_switched_on(mode) && mode != "GANG") {
      object_to("PreemptMode", "Slurm stops its jobs for those of a higher PriorityTier, saved or not",
                "PreemptMode=OFF");
    }
    if (is_switched_on(value_of("OverTimeLimit")) && value_of("OverTimeLimit") != settings_["OverTimeLimit"]) {
      object_to("OverTimeLimit", "Slurm lets jobs outlast the time limits by which allot plans",
                "OverTimeLimit=0, once no job is past its limit,");
    }
    // A partition may have a SuspendTime of its own, which not every release shows.
    const Words spared = list_in(settings_["SuspendExcParts"]);
    if (settings_["SuspendProgram"].empty() || std::ranges::count(spared, name) > 0) return;
    found_.push_back(
        {Weight::warning,
         fmt::format("SuspendProgram may power down the nodes of partition {}, so a start there can wait for a boot "
                     "that allot does not plan for",
                     name),
         fmt::format("add {} to SuspendExcParts in slurm.conf, if its nodes may stay on", name)});
  }

  const SiteSettings& site_;
  const Settings& settings_;
  Objections found_;
};

}  // namespace

SiteSettings SiteSettings::ask(const Commands& slurm, const Words& chosen) {
  SiteSettings site{.cluster = Settings::ask(slurm)};
  const SlurmNodes governed = SlurmNodes::ask(slurm, chosen);
  for (const std::string& line : list_in(slurm.ask({"scontrol", "--all", "--oneliner", "show", "partition"}), '\n')) {
    const std::size_t sign = line.find('=');
    if (governed.partitions.contains(line.substr(sign + 1, line.find(' ') - sign - 1))) site.partitions += line + '\n';
  }
  site.is_federated = absl::StrContains(slurm.attempt({"scontrol", "show", "federation"}).output, "Sibling:");
  return site;
}

std::vector<Objection> review_settings(const SiteSettings& site, const Policy& policy) {
  return Review{site}.of(policy);
}

std::optional<Objection> review_user(const Settings& settings, const std::string& user, bool observes) {
  if (user == "root") return std::nullopt;
  const auto objection = [&](Weight weight, std::string_view lack) {
    return Objection{weight, fmt::format("as {}, the server cannot {}", user, lack), "run it as root"};
  };
  const bool is_slurms = settings["SlurmUser"].starts_with(user + "(");
  if (!observes) {
    return is_slurms ? objection(Weight::warning, "run jobs as their submitters")
                     : objection(Weight::fatal, "see or change others' jobs");
  }
  constexpr auto needed = std::to_array({"jobs", "nodes", "partitions", "reservations"});
  const auto is_hidden = [&](const char* word) { return settings.mentions("PrivateData", word); };
  if (is_slurms || std::ranges::none_of(needed, is_hidden)) return std::nullopt;
  return objection(Weight::fatal, fmt::format("see what PrivateData={} hides", settings["PrivateData"]));
}

}  // namespace allot::slurm
