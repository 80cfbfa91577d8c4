#include "backends/slurm/slurm_backend.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <sys/eventfd.h>

#include "backends/log_file.hpp"
#include "backends/whole_gpus.hpp"
#include "model/errors.hpp"
#include "os/process.hpp"
#include "os/spawn.hpp"

namespace allot::slurm {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr Duration usual_pause = 1s;
constexpr Duration pause_while_busy = 200ms;
/// At least so many times as long as a poll took is left before the next, so a slow slurmctld is asked less often.
constexpr int rest_per_work = 2;
constexpr Duration longest_pause = 10s;
constexpr Duration time_for_updates = 250ms;
constexpr int tries_at_start = 3;

os::Descriptor new_event() {
  os::Descriptor event{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  if (!event.is_open()) os::throw_errno("make an eventfd");
  return event;
}

void ring(const os::Descriptor& event) { ::eventfd_write(event.get(), 1); }

/// As one, in which each job is as it was last.
News merged(std::vector<PollResult>& results) {
  if (results.size() == 1) return std::move(results.front().news);
  News all;
  std::unordered_map<std::string, std::optional<OutsideJob>> jobs;
  for (PollResult& result : results) {
    for (const std::string& id : result.news.left) jobs[id].reset();
    for (OutsideJob& job : result.news.jobs) std::swap(jobs[job.id].emplace(), job);
    for (const auto& [node, taken] : result.news.taken) all.taken[node] = taken;
    all.cluster_changed |= result.news.cluster_changed;
    all.restrictions_changed |= result.news.restrictions_changed;
    if (result.news.drawn) all.drawn = std::move(result.news.drawn);
  }
  for (auto& [id, job] : jobs) job ? all.jobs.push_back(std::move(*job)) : all.left.push_back(id);
  return all;
}

}  // namespace

SlurmBackend::SlurmBackend(std::filesystem::path state, const Options& options)
    : state_{std::move(state)},
      observes_{options.observes},
      doorbell_{new_event()},
      interrupt_{new_event()},
      poller_{state_, options, interrupt_.get()} {
  PollResult first = poller_.poll();
  for (int tries = 1; tries < tries_at_start && !first.news.trouble.empty(); ++tries) first = poller_.poll();
  if (!first.news.trouble.empty()) throw std::runtime_error{first.news.trouble};
  adopt(first);
  publish(std::move(first));
  thread_ = std::jthread{[this](const std::stop_token& stop) { work(stop); }};
}

SlurmBackend::~SlurmBackend() {
  thread_.request_stop();
  ring(interrupt_);
  thread_.join();
}

void SlurmBackend::work(const std::stop_token& stop) {
  os::block_all_signals();

  const auto are_urgent = [this] { return orders_.are_urgent(); };
  auto polled = steady_clock::now();
  steady_clock::duration cost{};
  const auto next_poll = [&] {
    const Duration pause = poller_.expects_change() ? pause_while_busy : usual_pause;
    return polled + std::clamp<steady_clock::duration>(rest_per_work * cost, pause, longest_pause);
  };
  while (true) {
    std::unique_lock lock{mutex_};
    orders_await_.wait_until(lock, stop, next_poll(), are_urgent);
    PendingOrders orders = std::exchange(orders_, {});
    lock.unlock();
    poller_.take(std::move(orders));
    poller_.act();  // Even at the end, when it only stores them.
    if (stop.stop_requested()) return;
    if (steady_clock::now() < next_poll()) continue;

    const auto began = steady_clock::now();
    publish(poller_.poll());
    polled = steady_clock::now();
    cost = polled - began;
    poller_.act();
    poller_.tend([&, until = steady_clock::now() + time_for_updates] {
      const std::scoped_lock look{mutex_};
      return steady_clock::now() < until && !are_urgent();
    });
  }
}

void SlurmBackend::publish(PollResult result) {
  const std::scoped_lock lock{mutex_};
  results_.push_back(std::move(result));
  ring(doorbell_);
}

void SlurmBackend::adopt(const PollResult& result) {
  if (result.cluster) cluster_ = *result.cluster;
  for (Node& node : cluster_.nodes) {
    const auto taken = result.news.taken.find(node.name);
    if (taken != result.news.taken.end()) node.taken = taken->second;
  }
  if (result.restrictions) clearer_.emplace(result.restrictions);
  counts_memory_ = result.counts_memory;
  gaps_ = result.gaps;
  trouble_ = result.news.trouble;

  listing_ = result.listing;
  saves_ = result.saves;
  reprieves_ = result.reprieves;
  vain_stops_.insert(result.vain_stops.begin(), result.vain_stops.end());
  std::erase_if(unconfirmed_, [this](RunId run) { return listing_.contains(run); });
  for (const RunId run : unconfirmed_) listing_.try_emplace(run);
  std::erase_if(forgotten_, [this](RunId run) { return listing_.erase(run) == 0; });
}

News SlurmBackend::refresh() {
  eventfd_t rings = 0;
  ::eventfd_read(doorbell_.get(), &rings);
  std::unique_lock lock{mutex_};
  std::vector<PollResult> results = std::exchange(results_, {});
  lock.unlock();
  for (const PollResult& result : results) adopt(result);
  News news = merged(results);
  news.trouble = trouble_;
  return news;
}

template <typename Edit>
void SlurmBackend::leave_order(const Edit& edit) {
  const std::scoped_lock lock{mutex_};
  edit(orders_);
  if (orders_.are_urgent()) orders_await_.notify_one();
}

void SlurmBackend::start(const Launch& launch) {
  if (!listing_.try_emplace(launch.run.id).second) return;
  unconfirmed_.insert(launch.run.id);
  leave_order([&](PendingOrders& orders) { orders.starts.push_back(launch); });
}

void SlurmBackend::stop_for(RunId run, const StopCause& cause) {
  if (!listing_.contains(run)) return;
  const Reprieve reprieve = reprieves_.contains(run) ? reprieves_.at(run) : Reprieve::none;
  if (reprieve == Reprieve::order_lapsed && os::now() > cause.lapses)
    throw StopRefused{"the order did not reach Slurm in time, and the run has unsaved work by now"};
  if (reprieve == Reprieve::limit_extended && cause.outcome == Outcome::time_limit)
    throw StopRefused{"its time limit in Slurm ends later"};
  const std::pair order{cause.outcome, cause.lapses};
  if (vain_stops_.erase(run) > 0 && stopped_.contains(run) && stopped_.at(run) == order) {
    stopped_.erase(run);
    throw StopRefused{"Slurm would not start the job that it was to give way to"};
  }
  const auto [known, is_new] = stopped_.try_emplace(run, order);
  if (std::exchange(known->second, order) == order && !is_new) return;
  leave_order([&](PendingOrders& orders) { orders.stops[run] = cause; });
}

void SlurmBackend::forget(RunId run) {
  listing_.erase(run);
  saves_.erase(run);
  stopped_.erase(run);
  vain_stops_.erase(run);
  forgotten_.insert(run);
  leave_order([&](PendingOrders& orders) { orders.forgettings.insert(run); });
}

Clearance SlurmBackend::clear(const Job& job, const std::string& account, const std::string& home) {
  return clearer_.value().clear_own(job, account, home, os::now());
}

void SlurmBackend::tell(const std::string& job, const Notice& notice) {
  leave_order([&](PendingOrders& orders) { orders.notices[job] = notice; });
}

void SlurmBackend::dismiss(const std::string& job, const std::string& why) {
  leave_order([&](PendingOrders& orders) { orders.dismissals[job] = why; });
}

void SlurmBackend::set_drained(const std::set<std::string>& nodes) {
  leave_order([&](PendingOrders& orders) { orders.drained = nodes; });
}

void SlurmBackend::resume(const std::string& node) {
  leave_order([&](PendingOrders& orders) { orders.resumptions.insert(node); });
}

void SlurmBackend::prepare(JobRequest& request, const JobCommand& command) const {
  if (!command.image.empty()) throw BadInput{"on Slurm, allot runs commands and not containers; leave out --image"};
  if (command.input != Input::none) {
    throw BadInput{"on Slurm, allot cannot attach a job to your terminal; use 'srun --gres=gpu:1 --pty bash'"};
  }
  require_whole_gpus(request, "on Slurm");
  Resources& wanted = request.resources;
  if (!cluster_.nodes.empty()) {
    const auto gpus_of = [](const Node& node) { return node.capacity.gpus; };
    const Gpus largest = gpus_of(*std::ranges::max_element(cluster_.nodes, {}, gpus_of));
    const std::int64_t nodes = fewest_nodes(request, largest);
    const Restrictions& restrictions = clearer_.value().restrictions();
    const auto gives_whole_nodes = [&](const auto& one) {
      return restrictions.site->partition(one.first).gives_whole_nodes;
    };
    if (std::ranges::all_of(restrictions.partitions, gives_whole_nodes)) {
      wanted.gpus = std::max(wanted.gpus, nodes * gpus_of(*std::ranges::min_element(cluster_.nodes, {}, gpus_of)));
    }
    restrictions.site->topology.confine(request, nodes);
    if (request.segment && !request.nodes) request.nodes = static_cast<int>(nodes);
  }
  // Slurm hands out whole CPUs, and the same number on each node.
  const MilliCpus step = MilliCpus{1000} * request.nodes.value_or(1);
  if (wanted.cpus == 0) wanted.cpus = std::max<MilliCpus>(wanted.gpus.count() * 1000, 1);
  wanted.cpus = (wanted.cpus + step - 1) / step * step;
  if (wanted.memory > 0 || !counts_memory_ || cluster_.nodes.empty()) return;
  // Slurm's own default may be all of a node's.
  Bytes for_each_gpu = plenty;
  Bytes for_each_cpu = plenty;
  for (const Node& node : cluster_.nodes) {
    for_each_gpu = std::min(for_each_gpu, node.capacity.memory / node.capacity.gpus.count());
    for_each_cpu = std::min(for_each_cpu, node.capacity.memory / std::max<MilliCpus>(node.capacity.cpus / 1000, 1));
  }
  wanted.memory = wanted.gpus > Gpus{} ? for_each_gpu * wanted.gpus.count() : for_each_cpu * (wanted.cpus / 1000);
}

void SlurmBackend::put_back(const std::string& /*gpu*/) {
  throw BadInput{"on Slurm, whole nodes are taken out and put back; use 'allot resume NODE'"};
}

LogPiece SlurmBackend::read_log(JobId job, std::int64_t offset, std::size_t at_most) const {
  return read_log_file(log_file_of(state_, job), offset, at_most);
}

void SlurmBackend::append_to_log(JobId job, std::string_view text) {
  append_to_log_file(log_file_of(state_, job), text);
}

void SlurmBackend::remove_log(JobId job) { std::filesystem::remove(log_file_of(state_, job)); }

}  // namespace allot::slurm
