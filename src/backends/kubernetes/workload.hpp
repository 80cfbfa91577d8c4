// The pods that are one job to allot, through all its runs.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/cluster_manager.hpp"
#include "backends/kubernetes/pod_grouper.hpp"
#include "backends/kubernetes/pod_run.hpp"

namespace allot::kubernetes {

class Workload {
 public:
  Workload(RunContext& context, std::string id) : context_{context}, id_{std::move(id)} {}

  void add(const PodPtr& pod, const Address& address);
  /// It is this Job, which may have no pods at the moment.
  void stand_for(const Name& job, const std::string& uid);
  /// Takes up a run that an earlier server began.
  void recover(Receipt receipt, const std::vector<PodPtr>& bound);

  /// Throws StartRefused.
  void start(const Launch& launch);
  /// Moves its run on. Returns that run's end, when it has come.
  std::optional<RunEnd> review_run();
  /// Takes out the pods that somebody else has bound beside its run.
  std::vector<PodPtr> take_strays();
  /// Adds what is new about it. Says whether anything is left of it.
  bool report(News& news);
  /// When `report` may have something new although nothing has happened, by the uptime.
  [[nodiscard]] std::optional<Duration> next_look() const { return next_look_; }

  void tell(const Notice& notice);
  void dismiss(const std::string& why);

  [[nodiscard]] const std::shared_ptr<PodRun>& run() const { return run_; }
  [[nodiscard]] const Name& name() const { return name_; }
  [[nodiscard]] std::optional<JobId> own() const { return own_; }
  /// Whether its pods have said that they report saves in their logs.
  [[nodiscard]] bool reports_saves() const { return described_ && described_->request.checkpoint_every; }
  /// What allot cannot honour in the pods that its run is waiting for. The cluster may have added that to its own.
  [[nodiscard]] std::string problem_with_new_pods() const;

 private:
  /// How many pods it must have to start.
  struct Quorum {
    std::size_t size = 1;
    bool is_guessed = false;
    std::string problem;
  };

  [[nodiscard]] const BatchJob* batch_job() const;
  [[nodiscard]] bool is_whole_job() const;
  [[nodiscard]] bool is_replaced_after_eviction(const std::vector<PodPtr>& pods) const;
  [[nodiscard]] bool lingers();
  [[nodiscard]] Quorum quorum() const;
  [[nodiscard]] std::vector<PodPtr> bound_by_others() const;
  [[nodiscard]] OutsideJob description_of(const std::vector<PodPtr>& pods, std::size_t size) const;
  std::optional<OutsideJob> describe_now();
  std::optional<OutsideJob> describe_incomplete(const Quorum& quorum);
  void set_running(std::vector<PodPtr> pods);
  void show_remark();
  void pause(std::string why, Duration length);
  /// Whether the time is yet to come, in which case it asks to be looked at then.
  bool is_before(Duration time);

  RunContext& context_;
  std::string id_;
  Form form_ = Form::pod;
  Name name_;           ///< Of its pod, Job or group.
  Owner owner_;         ///< Of its newest pod.
  std::string origin_;  ///< The uid of its Job or its first pod. Another one of the same name is another job.
  std::set<std::string> controllers_;  ///< The uids of those of a group's pods.
  Time submitted_ = never;
  std::optional<JobId> own_;
  std::vector<PodPtr> pods_;  ///< The active ones, as of the last report.
  Duration last_arrival_{};

  std::optional<OutsideJob> described_;
  std::string described_origin_;
  bool is_told_ = false;
  std::vector<PodPtr> running_;  ///< Those that `described_` says somebody else has started.
  std::optional<Duration> next_look_;

  std::shared_ptr<PodRun> run_;
  std::size_t unfinished_ = 0;  ///< Of the members of its last run, if that was cut short.
  Duration lingers_until_{};    ///< With no pod, for its controller to make new ones.
  std::string rejection_;
  Duration rejected_until_{};
  std::optional<Notice> notice_;
  std::string farewell_;  ///< For pods that allot will not start, and cannot remove.
  bool is_dismissed_ = false;
};

}  // namespace allot::kubernetes
