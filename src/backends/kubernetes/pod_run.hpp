// A run as pods in seats: it binds them, keeps a gang whole or evicts all of it, and says how the run ended.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backends/backend.hpp"
#include "backends/kubernetes/annotation_signer.hpp"
#include "backends/kubernetes/cluster_cache.hpp"
#include "backends/kubernetes/pod_notices.hpp"
#include "backends/kubernetes/request_queue.hpp"

namespace allot::kubernetes {

/// For how long a run may lack a pod or a node, with no bind succeeding, before what is left of it is evicted.
inline constexpr Duration gang_patience = std::chrono::seconds{30};

/// The same for a run with unsaved work whose pods are all there. They may well be running on a node that is only out
/// of touch, and Kubernetes itself waits this long.
inline constexpr Duration patience_with_a_node = std::chrono::minutes{5};

/// What all runs share.
struct RunContext {
  ClusterCache& cache;
  RequestQueue& orders;
  PodNotices& notices;
  const AnnotationSigner& signer;
  const Conventions& conventions;

  /// It stands still while allot cannot see the cluster or may not act in it, since no deadline is fair then.
  Duration clock{};
  bool is_first_view = true;           ///< What is new to allot may be old.
  std::set<std::string> to_review;     ///< Workloads, at the next refresh.
  bool is_urgent = false;              ///< That refresh should not wait.
  bool expects_pod_news = false;       ///< An order has changed a pod, and the watch has not said so yet.
  std::map<std::string, int> asking;   ///< By namespace: the requests under way that bear on its disruption budgets.
  std::set<std::string> gangs_asking;  ///< The namespaces in which those are a gang's.
};

class PodRun : public std::enable_shared_from_this<PodRun> {
 public:
  /// `bound` are the pods that are already on their nodes.
  PodRun(RunContext& context, Receipt receipt, const std::vector<PodPtr>& bound);

  /// Lays out a seat for each member. With `any_pod`, pods need not be just as the request has them.
  void lay_out(const Launch& launch, bool any_pod);
  /// Gives each empty seat one of the pending pods and binds them, or else does nothing and says so.
  bool fill(const std::vector<PodPtr>& pods);
  /// Does whatever is due. Returns the run's end, once nothing of it is left on any node.
  std::optional<RunEnd> review(const std::vector<PodPtr>& pods);

  /// Throws StopRefused, once, if the last order was refused.
  void stop(const StopCause& cause);
  /// The server does not know it, so its pods count as anyone else's.
  void disown();
  /// It turns out to have more members than it has seats for, so it is not whole.
  void expect(std::size_t pods) { receipt_.pods = std::max(receipt_.pods, pods); }
  /// Its pods will never come.
  void fail(int exit_code);

  [[nodiscard]] const Receipt& receipt() const { return receipt_; }
  [[nodiscard]] std::vector<PodPtr> pods() const;
  /// How many of its members have not succeeded.
  [[nodiscard]] std::size_t unfinished() const;
  [[nodiscard]] bool has_begun() const { return has_begun_; }
  [[nodiscard]] bool is_stopping() const { return order_ || is_broken_; }
  /// Whether it lacks pods that only a crash can have kept from being bound.
  [[nodiscard]] bool is_part_bound() const;
  /// Whether time alone may change anything.
  [[nodiscard]] bool is_unsettled() const { return deadline_ || is_stopping() || is_ending_; }
  /// Why the API server would not bind one of its pods.
  [[nodiscard]] const std::string& rejection() const { return rejection_; }

 private:
  struct Seat {
    std::string node;
    Resources each;
    NodeChoice choice;
    PodPtr pod;
    bool is_bound = false;
    bool is_given_up = false;  ///< No more binds are sent for this pod.
    Duration doubt_until{};    ///< Until then, a bind that got no clear answer may yet take effect.
    bool is_evicted = false;
    bool is_lost = false;  ///< With its node, which will never report the pod's end.

    [[nodiscard]] bool is_held() const { return pod && pod->is_live() && !is_lost; }
    [[nodiscard]] bool is_active() const { return is_held() && pod->is_active() && !is_evicted; }
    [[nodiscard]] bool is_done() const { return pod && pod->phase == Phase::succeeded && !pod->was_cut_short; }
    [[nodiscard]] bool is_empty() const { return !is_held() && !is_done(); }
  };

  // In pod_run.cpp.
  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] Duration extra_patience() const;
  void seat(Seat& seat, const PodPtr& pod);
  void vacate(Seat& seat);
  void look_at(Seat& seat);
  void keep_whole(const std::vector<PodPtr>& pods);
  void bind(std::size_t place);
  std::optional<Request> prepare_bind(Seat& seat);
  bool hear_of_bind(Seat& seat, const Reply& reply, Duration earlier_doubt);
  [[nodiscard]] RunEnd how_it_ended() const;
  void ask_for_review(bool is_urgent);

  // In eviction.cpp.
  [[nodiscard]] std::vector<std::size_t> evictable() const;
  [[nodiscard]] bool would_take_older_pods_along() const;
  void evict_when_free_to();
  void check_budgets();
  void evict();
  void ask(Request request, std::function<void(const Reply&)> hear);
  void note_failure(const Reply& reply);
  void end_round();

  RunContext& context_;
  Receipt receipt_;
  std::vector<Seat> seats_;
  Labels annotations_;  ///< For its Bindings. There are none if somebody else started it.
  bool takes_any_pod_ = false;
  bool stops_without_loss_ = false;  ///< As far as this server knows.
  bool has_begun_ = false;           ///< A bind has been sent.
  std::optional<Duration> deadline_;
  std::string rejection_;
  std::optional<int> failure_;
  bool is_ending_ = false;

  std::optional<StopCause> order_;
  bool is_broken_ = false;  ///< It cannot be made whole, so the rest of it must go.
  std::string refusal_;     ///< For the next `stop` to throw.
  Duration spared_until_{};

  /// The requests of one attempt to check the budgets, or to evict.
  struct Round {
    std::string space;
    int open = 0;
    bool is_check = false;
    bool has_failed = false;
    std::string refusal;
  };
  Round round_;
  Duration next_round_{};
};

}  // namespace allot::kubernetes
