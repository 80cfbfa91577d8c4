// The back end for Slurm. The hook holds each new job, and allot releases it on the nodes that it has chosen.
// The poller's thread reads a snapshot of Slurm; change_reporter tells the server what is new, and run_reconciler
// starts and stops runs. A new field of a job is read in squeue_row.cpp, and takes effect in job_translator.cpp.
// restrictions.cpp keeps a job out of the queue while Slurm would not start it.
// This class is the server's side: it leaves orders for the poller, and picks up its results.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <thread>

#include "backends/backend.hpp"
#include "backends/cluster_manager.hpp"
#include "backends/slurm/poller.hpp"
#include "os/descriptor.hpp"

namespace allot::slurm {

class SlurmBackend : public Backend, public Manager {
 public:
  /// Returns once it has seen the cluster.
  SlurmBackend(std::filesystem::path state, const Options& options);
  SlurmBackend(const SlurmBackend&) = delete;
  SlurmBackend& operator=(const SlurmBackend&) = delete;
  ~SlurmBackend() override;

  Manager* manager() override { return this; }
  void prepare(JobRequest& request, const JobCommand& command) const override;
  [[nodiscard]] Cluster cluster() const override { return cluster_; }
  std::vector<GpuStatus> gpus() override { return poller_.gpus(); }
  void put_back(const std::string& gpu) override;
  [[nodiscard]] std::vector<std::string> not_enforced() const override { return gaps_; }

  void start(const Launch& launch) override;
  void stop(RunId run) override { stop_for(run, {.resumes = true}); }
  void stop_for(RunId run, const StopCause& cause) override;
  Listing list() override { return listing_; }
  std::map<RunId, SaveReport> saves() override { return saves_; }
  void forget(RunId run) override;
  [[nodiscard]] int doorbell() const override { return doorbell_.get(); }

  [[nodiscard]] LogPiece read_log(JobId job, std::int64_t offset, std::size_t at_most) const override;
  void append_to_log(JobId job, std::string_view text) override;
  void remove_log(JobId job) override;

  [[nodiscard]] std::string name() const override { return "slurm"; }
  [[nodiscard]] bool observes() const override { return observes_; }
  [[nodiscard]] bool knows_users() const override { return true; }
  News refresh() override;
  Clearance clear(const Job& job, const std::string& account, const std::string& home) override;
  void tell(const std::string& job, const Notice& notice) override;
  void dismiss(const std::string& job, const std::string& why) override;
  void set_drained(const std::set<std::string>& nodes) override;
  void resume(const std::string& node) override;
  /// Slurm has no deployments: a service's replicas are jobs of allot's own.
  void scale(const std::string& /*deployment*/, int /*replicas*/) override {}

 private:
  void work(const std::stop_token& stop);
  void publish(PollResult result);
  void adopt(const PollResult& result);
  template <typename Edit>
  void leave_order(const Edit& edit);

  std::filesystem::path state_;
  bool observes_;
  os::Descriptor doorbell_;
  os::Descriptor interrupt_;
  Poller poller_;

  // The server's thread has these to itself.
  Cluster cluster_;
  Listing listing_;
  std::map<RunId, SaveReport> saves_;
  std::map<RunId, Reprieve> reprieves_;
  std::set<RunId> vain_stops_;
  std::optional<Clearer> clearer_;
  bool counts_memory_ = false;
  std::vector<std::string> gaps_;
  std::string trouble_;
  std::set<RunId> unconfirmed_;                        ///< Started, and not yet in a poll's result.
  std::set<RunId> forgotten_;                          ///< And still in the last poll's result.
  std::map<RunId, std::pair<Outcome, Time>> stopped_;  ///< Why, and when the order lapses.

  std::mutex mutex_;  ///< For the next three.
  std::condition_variable_any orders_await_;
  PendingOrders orders_;
  std::vector<PollResult> results_;

  std::jthread thread_;
};

}  // namespace allot::slurm
