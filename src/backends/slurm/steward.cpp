#include "backends/slurm/steward.hpp"

#include <system_error>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "formats/text.hpp"
#include "os/process.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;

constexpr Duration settings_interval = 1min;

/// Both may be starting together, after a loss of power.
constexpr Duration patience_at_start = 2min;

void check_partitions(const Machines& machines, const Commands& slurm, const Words& chosen) {
  for (const std::string& name : chosen) {
    if (machines.partitions.contains(name)) continue;
    Words known;
    for (const auto& [other, partition] : Machines::ask(slurm, {}).partitions) known.push_back(other);
    throw BadInput{fmt::format("--partition: Slurm has no partition {} with GPUs; {}", in_quotes(name),
                               known.empty() ? "no node has Gres=gpu" : suggest(name, known))};
  }
}

}  // namespace

Steward::Steward(const std::filesystem::path& state, Options options, int interrupt)
    : options_{std::move(options)}, slurm_{interrupt}, conductor_{state, options_, slurm_, picture_} {
  picture_.mandate.partitions = options_.partitions;
  for (const Time give_up = os::now() + patience_at_start;; std::this_thread::sleep_for(1s)) {
    try {
      picture_.machines = Machines::ask(slurm_, options_.partitions);
      check_partitions(picture_.machines, slurm_, options_.partitions);
      picture_.settings = Settings::ask(slurm_);
      break;
    } catch (const Away& absence) {
      if (os::now() > give_up) throw;
      options_.complain(fmt::format("waiting for slurmctld: {}", absence.what()));
    }
  }
  if (!options_.observes) instruct_hook();
  if (!options_.exporters.empty()) exporters_ = std::make_unique<Exporters>(options_);
}

void Steward::instruct_hook() {
  try {
    picture_.mandate.write(picture_.settings);
    has_instructed_hook_ = true;
  } catch (const std::system_error& error) {
    options_.complain(fmt::format("cannot tell job_submit.lua what to hold: {}", error.what()));
  }
}

void Steward::take(Errands errands) {
  for (const RunId run : errands.forgettings) conductor_.forget(run);
  for (const Launch& launch : errands.starts) conductor_.start(launch);
  for (const auto& [run, cause] : errands.stops) conductor_.stop(run, cause);
  for (const auto& [job, notice] : errands.notices) chores_.tell(job, notice);
  for (const auto& [job, why] : errands.dismissals) chores_.dismiss(job, why);
  for (const std::string& node : errands.resumptions) chores_.resume(node);
  if (errands.drained) chores_.set_drained(std::move(*errands.drained));
}

void Steward::act() {
  try {
    conductor_.store();
    own_trouble_.clear();
    if (trouble_.empty() && !options_.observes) conductor_.act();
  } catch (const Away& absence) {
    trouble_ = absence.what();
  } catch (const std::exception& error) {
    own_trouble_ = error.what();
  }
}

void Steward::tend(const std::function<bool()>& may_go_on) {
  if (!trouble_.empty()) return;
  try {
    if (!options_.observes) chores_.tend(may_go_on);
    if (exporters_) exporters_->follow(picture_, conductor_, slurm_, may_go_on);
  } catch (const Away& absence) {
    trouble_ = absence.what();
  } catch (const std::exception& error) {
    options_.complain(error.what());
  }
}

void Steward::read_settings() {
  if (os::now() < settings_due_ && trouble_.empty()) return;
  picture_.settings = Settings::ask(slurm_);
  if (!options_.observes) picture_.hook = Hook::ask(slurm_, picture_.settings);
  settings_due_ = os::now() + settings_interval;
}

Survey Steward::poll() {
  Survey survey;
  try {
    read_settings();
    picture_.taken = os::now();
    // In this order, a job that has lost a node is never seen without that node's failure.
    unreported_.merge(picture_.queue.refresh(slurm_, picture_.settings.release()));
    picture_.machines = Machines::ask(slurm_, options_.partitions);
    Queue::Ids changed = std::exchange(unreported_, {});
    if (!trouble_.empty()) conductor_.renew_patience();
    changed.merge(conductor_.follow());
    chores_.note(changed);
    survey.news = reporter_.report(std::move(changed));
    const bool has_left = has_instructed_hook_ && Mandate::read(picture_.settings).has_left;
    trouble_ = has_left ? "'allot slurm leave' has handed the cluster back; restart the server to govern it again" : "";
  } catch (const std::exception& error) {
    trouble_ = error.what();
  }
  survey.news.trouble = trouble_.empty() ? own_trouble_ : trouble_;
  for (const auto& [id, run] : conductor_.runs()) {
    survey.listing[id] = run.end;
    if (run.saves.report() != SaveReport{}) survey.saves[id] = run.saves.report();
    if (run.reprieve != Reprieve::none) survey.reprieves[id] = run.reprieve;
  }
  if (survey.news.cluster_changed) survey.cluster = reporter_.cluster();
  survey.counts_memory = picture_.settings.counts_memory();
  survey.gaps = gaps();
  return survey;
}

Words Steward::gaps() const {
  if (options_.observes) return {};
  const Hook& hook = picture_.hook;
  if (hook.kind != Hook::Kind::allots) {
    return {fmt::format(
        "allot governs only its own jobs and those that are held: {}; 'allot doctor' says what to do",
        hook.kind == Hook::Kind::none ? "Slurm runs no job_submit.lua" : "Slurm's job_submit.lua is not allot's")};
  }
  Words gaps;
  const std::filesystem::path file = Mandate::file(picture_.settings);
  if (hook.mandate != picture_.mandate && trouble_.empty()) {
    gaps.push_back(
        fmt::format("job_submit.lua may hold the wrong jobs: it reads {}; on slurmctld's machine, write '{}' to {}",
                    in_quotes(hook.mandate.text()), picture_.mandate.text(), file.string()));
  }
  if (hook.is_outdated) {
    gaps.push_back(fmt::format(
        "Slurm's jobs cannot report saves, since job_submit.lua is of an earlier allot; run 'allot slurm hook > {}'",
        (file.parent_path() / "job_submit.lua").string()));
  }
  return gaps;
}

std::vector<GpuStatus> Steward::gpus() const { return exporters_ ? exporters_->gpus() : std::vector<GpuStatus>{}; }

}  // namespace allot::slurm
