#include "backends/slurm/poller.hpp"

#include <algorithm>
#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "backends/slurm/records.hpp"
#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

constexpr Duration settings_interval = 1min;

/// The site is read again after so many times as long as that took, within these bounds.
constexpr int rest_per_site = 30;
constexpr Duration shortest_site_interval = 2s;
/// Up to this cost, it is also read for each new job and before each preemption, in case a reservation has just been
/// made.
constexpr Duration cheap_site = 500ms;

/// Both may be starting together, after a loss of power.
constexpr Duration patience_at_start = 2min;

void check_partitions(const SlurmNodes& machines, const Commands& slurm, const Words& chosen) {
  for (const std::string& name : chosen) {
    if (machines.partitions.contains(name)) continue;
    Words known;
    for (const auto& [other, partition] : SlurmNodes::ask(slurm, {}).partitions) known.push_back(other);
    throw BadInput{fmt::format("--partition: Slurm has no partition {} with GPUs; {}", in_quotes(name),
                               known.empty() ? "no node has Gres=gpu" : suggest(name, known))};
  }
}

}  // namespace

Poller::Poller(const std::filesystem::path& state, Options options, int interrupt)
    : options_{std::move(options)}, slurm_{interrupt}, reconciler_{state, options_, slurm_, snapshot_} {
  snapshot_.mandate.partitions = options_.partitions;
  for (const Time give_up = os::now() + patience_at_start;; std::this_thread::sleep_for(1s)) {
    try {
      snapshot_.machines = SlurmNodes::ask(slurm_, options_.partitions);
      check_partitions(snapshot_.machines, slurm_, options_.partitions);
      snapshot_.settings = Settings::ask(slurm_);
      break;
    } catch (const Away& absence) {
      if (os::now() > give_up) throw;
      options_.complain(fmt::format("waiting for slurmctld: {}", absence.what()));
    }
  }
  if (!options_.observes) instruct_hook();
  if (!options_.exporters.empty()) exporters_ = std::make_unique<GpuActivity>(options_);
}

void Poller::instruct_hook() {
  try {
    snapshot_.mandate.write(snapshot_.settings);
    has_instructed_hook_ = true;
  } catch (const std::system_error& error) {
    options_.complain(fmt::format("cannot tell job_submit.lua what to hold: {}", error.what()));
  }
}

void Poller::take(PendingOrders orders) {
  for (const RunId run : orders.forgettings) reconciler_.forget(run);
  for (const Launch& launch : orders.starts) reconciler_.start(launch);
  for (const auto& [run, cause] : orders.stops) reconciler_.stop(run, cause);
  for (const auto& [job, notice] : orders.notices) job_updates_.tell(job, notice);
  for (const auto& [job, why] : orders.dismissals) job_updates_.dismiss(job, why);
  for (const std::string& node : orders.resumptions) job_updates_.resume(node);
  if (orders.drained) job_updates_.set_drained(std::move(*orders.drained));
}

void Poller::act() {
  try {
    reconciler_.store();
    own_trouble_.clear();
    if (!trouble_.empty() || options_.observes) return;
    if (reconciler_.is_about_to_preempt() && site_cost_ <= cheap_site) read_site();
    reconciler_.act();
  } catch (const Away& absence) {
    trouble_ = absence.what();
  } catch (const std::exception& error) {
    own_trouble_ = error.what();
  }
}

void Poller::tend(const std::function<bool()>& may_go_on) {
  if (!trouble_.empty()) return;
  try {
    if (!options_.observes) job_updates_.tend(may_go_on);
    if (exporters_) exporters_->follow(snapshot_, reconciler_, slurm_, may_go_on);
  } catch (const Away& absence) {
    trouble_ = absence.what();
  } catch (const std::exception& error) {
    options_.complain(error.what());
  }
}

void Poller::read_settings() {
  if (os::now() < settings_due_ && trouble_.empty()) return;
  snapshot_.settings = Settings::ask(slurm_);
  if (!options_.observes) snapshot_.hook = Hook::ask(slurm_, snapshot_.settings);
  hardware_ = read_hardware(show(slurm_, {"node"}), snapshot_.settings);
  if (snapshot_.settings.keeps_accounts()) read_qos_terms();
  settings_due_ = os::now() + settings_interval;
}

void Poller::read_qos_terms() {
  try {
    QosTerms terms = QosTerms::ask(slurm_, snapshot_.settings["ClusterName"]);
    if (!qos_terms_ || terms != *qos_terms_) qos_terms_ = std::make_shared<const QosTerms>(std::move(terms));
  } catch (const Failure& failure) {
    options_.complain(failure.what());  // slurmctld goes on without slurmdbd, and so does allot.
  }
}

bool Poller::is_site_due(const JobTable::Ids& changed) const {
  const auto is_newcomer = [this](const std::string& id) {
    const SqueueRow* row = snapshot_.queue.find(id);
    return row != nullptr && row->stage == Stage::pending && row->is_held && row->comment.notice.empty() &&
           !row->comment.ticket();
  };
  const Duration interval = std::clamp(rest_per_site * site_cost_, shortest_site_interval, settings_interval);
  return os::now() >= site_read_ + interval || (site_cost_ <= cheap_site && std::ranges::any_of(changed, is_newcomer));
}

void Poller::read_site() {
  const Time began = os::now();
  Site site = Site::ask(slurm_, snapshot_.settings, qos_terms_);
  site_read_ = os::now();
  site_cost_ = site_read_ - began;
  if (site != *snapshot_.site) snapshot_.site = std::make_shared<const Site>(std::move(site));

  if (!has_instructed_hook_) return;
  Words with_gpus;
  Words with_whole_nodes;
  for (const auto& [name, partition] : snapshot_.machines.partitions) {
    with_gpus.push_back(name);
    if (snapshot_.site->partition(name).gives_whole_nodes) with_whole_nodes.push_back(name);
  }
  write_gpu_partitions(snapshot_.settings, with_gpus, with_whole_nodes);
}

/// It does if the job may get more CPUs than it shows, and its memory is not the default for each.
bool Poller::memory_matters(const SqueueRow& row) const {
  return std::ranges::any_of(row.partitions, [&](const std::string& name) {
    const JobDefaults& defaults = snapshot_.site->partition(name).defaults;
    return (defaults.cpus_per_gpu > 0 || row.wants.cpus_per_gpu > 0) && row.wants.memory != defaults.memory_per_cpu &&
           row.wants.memory != defaults.memory_per_node;
  });
}

PollResult Poller::poll() {
  PollResult result;
  try {
    read_settings();
    snapshot_.taken = os::now();
    if (site_read_ == Time{}) read_site();
    // In this order, a job that has lost a node is never seen without that node's failure.
    unreported_.merge(snapshot_.queue.refresh(slurm_, snapshot_.settings.release(),
                                              [this](const SqueueRow& row) { return memory_matters(row); }));
    snapshot_.machines = SlurmNodes::ask(slurm_, options_.partitions, hardware_);
    if (is_site_due(unreported_)) read_site();
    JobTable::Ids changed = std::exchange(unreported_, {});
    if (!trouble_.empty()) reconciler_.renew_patience();
    changed.merge(reconciler_.follow());
    job_updates_.note(changed);
    result.news = reporter_.report(std::move(changed));
    const bool has_left = has_instructed_hook_ && Mandate::read(snapshot_.settings).has_left;
    trouble_ = has_left ? "'allot slurm leave' has handed the cluster back; restart the server to govern it again" : "";
  } catch (const std::exception& error) {
    trouble_ = error.what();
  }
  result.news.trouble = trouble_.empty() ? own_trouble_ : trouble_;
  for (const auto& [id, run] : reconciler_.runs()) {
    result.listing[id] = run.end;
    if (run.saves.report() != SaveReport{}) result.saves[id] = run.saves.report();
    if (run.reprieve != Reprieve::none) result.reprieves[id] = run.reprieve;
  }
  result.vain_stops = reconciler_.take_vain_stops();
  if (result.news.cluster_changed) result.cluster = reporter_.cluster();
  if (result.news.restrictions_changed) result.restrictions = reporter_.restrictions();
  result.counts_memory = snapshot_.settings.counts_memory();
  result.gaps = gaps();
  return result;
}

Words Poller::gaps() const {
  if (options_.observes) return {};
  const Hook& hook = snapshot_.hook;
  if (hook.kind != Hook::Kind::allots) {
    return {fmt::format(
        "allot governs only its own jobs and those that are held: {}; 'allot doctor' says what to do",
        hook.kind == Hook::Kind::none ? "Slurm runs no job_submit.lua" : "Slurm's job_submit.lua is not allot's")};
  }
  Words gaps = snapshot_.site->gaps;
  for (const std::string& state : snapshot_.machines.unknown_states) {
    gaps.push_back(fmt::format(
        "allot starts nothing on nodes in the state {}, which it does not know; please report this", in_quotes(state)));
  }
  const std::filesystem::path file = Mandate::file(snapshot_.settings);
  if (hook.mandate != snapshot_.mandate && trouble_.empty()) {
    gaps.push_back(
        fmt::format("job_submit.lua may hold the wrong jobs: it reads {}; on slurmctld's machine, write '{}' to {}",
                    in_quotes(hook.mandate.text()), snapshot_.mandate.text(), file.string()));
  }
  if (hook.is_outdated) {
    gaps.push_back(fmt::format(
        "shards, MPS and whole nodes get round the policy, since {} is of an earlier allot; run 'allot slurm install'",
        (file.parent_path() / "job_submit.lua").string()));
  }
  return gaps;
}

std::vector<GpuStatus> Poller::gpus() const { return exporters_ ? exporters_->gpus() : std::vector<GpuStatus>{}; }

}  // namespace allot::slurm
