// Everything that talks to Slurm. One thread owns it.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/slurm/change_reporter.hpp"
#include "backends/slurm/gpu_activity.hpp"
#include "backends/slurm/job_updates.hpp"

namespace allot::slurm {

/// What the server has asked for since the poller last looked.
struct PendingOrders {
  std::vector<Launch> starts;
  std::map<RunId, StopCause> stops;
  std::set<RunId> forgettings;
  std::map<std::string, Notice> notices;
  std::map<std::string, std::string> dismissals;
  std::optional<std::set<std::string>> drained;
  std::set<std::string> resumptions;

  [[nodiscard]] bool are_urgent() const { return !starts.empty() || !stops.empty(); }
};

/// What the server is shown of one poll.
struct PollResult {
  News news;
  Listing listing;
  std::map<RunId, SaveReport> saves;
  std::map<RunId, Reprieve> reprieves;
  std::set<RunId> vain_stops;
  std::optional<Cluster> cluster;  ///< If it has changed. With nothing `taken`.
  std::shared_ptr<const Restrictions> restrictions;
  bool counts_memory = false;
  Words gaps;
};

class Poller {
 public:
  /// Looks at the cluster, and tells the hook what to hold. Throws if Slurm cannot be asked, or lacks a partition.
  Poller(const std::filesystem::path& state, Options options, int interrupt);

  void take(PendingOrders orders);
  /// Carries out the starts and stops that are due. A failure shows as the next poll's trouble.
  void act();
  /// Never throws: what goes wrong is the result's trouble.
  PollResult poll();
  /// The job updates, for as long as `may_go_on` allows.
  void tend(const std::function<bool()>& may_go_on);

  [[nodiscard]] bool expects_change() const { return reconciler_.expects_change(); }
  /// From any thread.
  [[nodiscard]] std::vector<GpuStatus> gpus() const;

 private:
  void instruct_hook();
  void read_settings();
  void read_qos_terms();
  [[nodiscard]] bool is_site_due(const JobTable::Ids& changed) const;
  void read_site();
  [[nodiscard]] bool memory_matters(const SqueueRow& row) const;
  [[nodiscard]] Words gaps() const;

  Options options_;
  Commands slurm_;
  Snapshot snapshot_;
  RunReconciler reconciler_;
  ChangeReporter reporter_{snapshot_, reconciler_, options_.observes};
  JobUpdates job_updates_{options_, slurm_, snapshot_, reconciler_};
  std::unique_ptr<GpuActivity> exporters_;
  JobTable::Ids unreported_;  ///< Changed, in a poll that then failed.
  Time settings_due_;
  HardwareByNode hardware_;
  std::shared_ptr<const QosTerms> qos_terms_;
  Time site_read_;
  Duration site_cost_{};
  bool has_instructed_hook_ = false;
  std::string trouble_;
  std::string own_trouble_;  ///< The book cannot be stored.
};

}  // namespace allot::slurm
