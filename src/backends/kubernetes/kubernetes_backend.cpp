#include "backends/kubernetes/kubernetes_backend.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <thread>
#include <utility>

#include <fmt/core.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "backends/cluster_manager.hpp"
#include "backends/kubernetes/cache_updater.hpp"
#include "backends/kubernetes/gpu_activity.hpp"
#include "backends/kubernetes/lease.hpp"
#include "backends/kubernetes/scaling.hpp"
#include "backends/kubernetes/workload_table.hpp"
#include "backends/log_file.hpp"
#include "backends/whole_gpus.hpp"
#include "model/errors.hpp"
#include "os/clocks.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/spawn.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

constexpr int orders_at_once = 24;
constexpr int notices_at_once = 4;
constexpr Duration patience_at_start = 30s;
/// A turn costs about the same for one event as for many, so in a burst they are left to gather: this long for the
/// back end's own thread, and this long for the server, whose turn is a write to the disk.
constexpr Duration between_turns = 30ms;
constexpr Duration between_rings = 100ms;

fs::path own_folder(const fs::path& state) {
  os::make_private_folder(state / "kubernetes");
  return state / "kubernetes";
}

/// The same after a restart, so that it need not wait for its own Lease to run out. A folder has one server at a time.
std::string identity_of(const AnnotationSigner& signer, const fs::path& state) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{}", host.data(), signer.sign(fs::canonical(state).string()));
}

/// Its thread does all the talking. One lock guards what that shares with the server's, and neither waits under it.
class KubernetesBackend final : public Backend, public Manager {
 public:
  KubernetesBackend(Options options, const fs::path& state)
      : options_{std::move(options)},
        signer_{own_folder(state) / "seal"},
        lease_{api_, options_.lease, identity_of(signer_, state)},
        logs_{api_, saves_, state} {
    await_first_sight();
    nodes_ = nodes_now();
    if (!options_.conventions.exporters.empty()) activity_.emplace(mutex_, cache_, workloads_);
    thread_ = std::jthread{[this](const std::stop_token& stop) { talk(stop); }};
  }

  ~KubernetesBackend() override {
    thread_.request_stop();
    api_.wake();
    thread_.join();
    lease_.release();
  }

  Manager* manager() override { return this; }
  [[nodiscard]] std::string name() const override { return "kubernetes"; }
  [[nodiscard]] bool observes() const override { return options_.conventions.observes; }
  [[nodiscard]] bool knows_users() const override { return false; }
  [[nodiscard]] int doorbell() const override { return doorbell_.get(); }

  News refresh() override {
    const std::scoped_lock lock{mutex_};
    News news{.trouble = told_trouble_ = trouble()};
    context_.is_urgent = false;
    ClusterCache::Changes changes = cache_.take_changes();
    workloads_.refresh(changes, news);
    changes.nodes.merge(cache_.take_changed_nodes());
    news.cluster_changed = changes.hosts;
    if (changes.hosts) nodes_ = nodes_now();
    for (const std::string& name : changes.nodes) {
      const auto host = nodes_.find(name);
      if (host == nodes_.end()) continue;
      const Resources taken = cache_.taken(name);
      if (std::exchange(host->second.node.taken, taken) != taken) news.taken[name] = taken;
    }
    return news;
  }

  [[nodiscard]] Cluster cluster() const override {
    Cluster cluster;
    for (const auto& [name, host] : nodes_) {
      cluster.nodes.push_back(host.node);
      if (!host.down_since) continue;
      Outage& outage = cluster.outages.emplace_back();
      outage.nodes = {name};
      outage.kind = OutageKind::failure;
      outage.from = std::min(*host.down_since, os::now() - 1s);
    }
    return cluster;
  }

  void prepare(JobRequest& request, const JobCommand& command) const override {
    if (command.image.empty()) throw BadInput{"on Kubernetes a job runs in a container; name one with --image"};
    require_whole_gpus(request, "on Kubernetes");
    if (command.input != Input::none)
      throw BadInput{"allot cannot attach to a container; use 'allot submit', and then 'kubectl exec'"};
    if (!command.checkpoint_dir.empty()) {
      throw BadInput{
          "on Kubernetes a stop removes the container with its files, so --checkpoint-dir would lose work; save "
          "to a store outside it, and then touch $ALLOT_SAVED or print the line 'allot: saved'"};
    }
    if (!command.output.empty())
      throw BadInput{"on Kubernetes a job cannot reach your files; leave out --output, and use 'allot logs ID > FILE'"};
    if (const std::scoped_lock lock{mutex_}; !cache_.sees_jobs()) {
      throw BadInput{
          "allot may not see Jobs, so it can make none; give it the rights to list, watch, create and delete jobs"};
    }
    divide_into_pods(request);
  }

  void start(const Launch& launch) override {
    const std::scoped_lock lock{mutex_};
    workloads_.start(launch);
  }

  void stop(RunId run) override {
    const std::scoped_lock lock{mutex_};
    PodRun* found = workloads_.find(run);
    if (found == nullptr) return;
    found->disown();
    found->stop({.words = "allot no longer knows its run"});
  }

  void stop_for(RunId run, const StopCause& cause) override {
    const std::scoped_lock lock{mutex_};
    if (PodRun* found = workloads_.find(run)) found->stop(cause);
  }

  // Only the server's thread touches the listing.
  Listing list() override { return workloads_.listing(); }

  std::map<RunId, SaveReport> saves() override {
    const std::scoped_lock lock{mutex_};
    return saves_.reports();
  }

  void forget(RunId run) override {
    const std::scoped_lock lock{mutex_};
    workloads_.forget(run);
    saves_.forget(run);
  }

  Clearance clear(const Job& /*job*/, const std::string& /*account*/, const std::string& /*home*/) override {
    return {};
  }
  void tell(const std::string& job, const Notice& notice) override {
    const std::scoped_lock lock{mutex_};
    if (Workload* workload = workloads_.find(job)) workload->tell(notice);
  }

  void dismiss(const std::string& job, const std::string& why) override {
    const std::scoped_lock lock{mutex_};
    if (Workload* workload = workloads_.find(job)) workload->dismiss(why);
  }

  void scale(const std::string& deployment, int replicas) override {
    const std::scoped_lock lock{mutex_};
    scaling_.want(deployment, replicas);
  }

  // allot has no right to change a node, so its drains hold for its own pods alone, and a cordon is kubectl's to lift.
  void set_drained(const std::set<std::string>& /*nodes*/) override {}
  void resume(const std::string& /*node*/) override {}

  [[nodiscard]] std::vector<std::string> not_enforced() const override {
    const std::scoped_lock lock{mutex_};
    std::vector<std::string> gaps = cache_updater_.gaps();
    std::ranges::move(scaling_.gaps(), std::back_inserter(gaps));
    if (activity_) std::ranges::move(activity_->gaps(), std::back_inserter(gaps));
    return gaps;
  }

  std::vector<GpuStatus> gpus() override {
    if (!activity_) return {};
    const std::scoped_lock lock{mutex_};
    return activity_->gpus();
  }

  void put_back(const std::string& /*gpu*/) override {
    throw BadInput{"on Kubernetes the device plug-in says which GPUs are healthy; restart it on that node"};
  }

  [[nodiscard]] LogPiece read_log(JobId job, std::int64_t offset, std::size_t at_most) const override {
    return read_log_file(logs_.file_of(job), offset, at_most);
  }
  void append_to_log(JobId job, std::string_view text) override { append_to_log_file(logs_.file_of(job), text); }
  void remove_log(JobId job) override { fs::remove(logs_.file_of(job)); }

 private:
  void await_first_sight() {
    const Duration give_up = os::uptime() + patience_at_start;
    for (look(); !cache_updater_.has_seen_all() || !(observes() || lease_.was_seen()); look()) {
      const std::string why = cache_updater_.trouble().empty() ? lease_.last_failure() : cache_updater_.trouble();
      if (cache_updater_.is_denied() || lease_.is_denied() || (!why.empty() && os::uptime() > give_up))
        throw std::runtime_error{why + "; 'allot doctor --backend kubernetes' checks the connection and the rights"};
      api_.exchange(100ms);
    }
  }

  void look() {
    api_.deliver();
    if (std::exchange(context_.expects_pod_news, false)) cache_updater_.expect_pod_news();
    cache_updater_.tend();
    if (!observes()) lease_.tend();
  }

  void talk(const std::stop_token& stop) {
    os::block_all_signals();
    for (Duration last_turn = os::uptime(); !stop.stop_requested();) {
      const Duration now = os::uptime();
      api_.exchange(take_turn(now - std::exchange(last_turn, now)), between_turns);
    }
  }

  /// Returns how long the next may wait.
  Duration take_turn(Duration elapsed) {
    const std::scoped_lock lock{mutex_};
    look();
    if (!observes() && cache_updater_.is_current() && lease_.is_held()) {
      context_.clock += std::min<Duration>(elapsed, 1s);
      scaling_.tend();
      notices_.renew(cache_);
      orders_.tend();
      remarks_.tend();
    }
    if (logs_.tend()) context_.is_urgent = true;
    if (saves_.tend()) context_.is_urgent = true;

    if (!cache_.has_changes() && !context_.is_urgent && trouble() == told_trouble_) return between_rings;
    if (const Duration early = last_ring_ + between_rings - os::uptime(); early > Duration{}) return early;
    last_ring_ = os::uptime();
    ::eventfd_write(doorbell_.get(), 1);
    return between_rings;
  }

  [[nodiscard]] std::string trouble() const {
    const std::string why = cache_updater_.trouble();
    return why.empty() && !observes() ? lease_.trouble() : why;
  }

  [[nodiscard]] std::map<std::string, NodeObject> nodes_now() const {
    std::map<std::string, NodeObject> hosts = cache_.hosts();
    for (auto& [name, host] : hosts) host.node.taken = cache_.taken(name);
    return hosts;
  }

  /// A Job's pods are alike, so a job that is larger than any node gets the fewest equal parts.
  void divide_into_pods(JobRequest& request) const {
    std::int64_t largest = 1;
    for (const auto& [name, host] : nodes_) largest = std::max(largest, host.node.capacity.gpus.count());
    const Resources& whole = request.resources;
    int count = request.nodes.value_or(1);
    while (!request.nodes && (whole.gpus.count() % count != 0 || whole.gpus.count() / count > largest)) ++count;
    if (whole.gpus.count() % count != 0)
      throw BadInput{fmt::format("{} GPUs cannot be divided equally among {} nodes", whole.gpus.count(), count)};

    const Resources each{Gpus{whole.gpus.count() / count}, whole.cpus / count, whole.memory / count, 1,
                         whole.named.scaled(1, count)};
    Members& members = request.members.emplace_back(count, each);
    // GPU nodes are usually tainted so, to keep other pods off.
    if (each.gpus > Gpus{}) members.choice.tolerations.emplace_back(options_.conventions.gpu_resource);
    request.resources = count * each;
    request.nodes = count;
  }

  const Options options_;
  const AnnotationSigner signer_;
  const os::Descriptor doorbell_{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::map<std::string, NodeObject> nodes_;  ///< As of the last refresh.

  mutable std::mutex mutex_;
  Api api_{options_.access};
  ClusterCache cache_;
  CacheUpdater cache_updater_{api_, cache_, options_.conventions};
  Lease lease_;
  RequestQueue orders_{api_, orders_at_once};
  RequestQueue remarks_{api_, notices_at_once};
  PodNotices notices_{remarks_, options_.conventions.scheduler_name};
  RunContext context_{cache_, orders_, notices_, signer_, options_.conventions};
  PodSaves saves_{api_};
  PodLogs logs_;
  WorkloadTable workloads_{context_, logs_};
  Scaling scaling_{context_};
  std::optional<GpuActivity> activity_;
  std::string told_trouble_;
  Duration last_ring_{};
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Backend> open_backend(Options options, const fs::path& state) {
  return std::make_unique<KubernetesBackend>(std::move(options), state);
}

}  // namespace allot::kubernetes
