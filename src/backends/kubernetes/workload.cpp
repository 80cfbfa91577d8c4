#include "backends/kubernetes/workload.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "backends/kubernetes/api_calls.hpp"
#include "backends/kubernetes/pod_translator.hpp"
#include "model/errors.hpp"
#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

/// A controller makes a gang's pods in quick batches, and another scheduler binds them so. After this long with no new
/// pod, no more are expected soon.
constexpr Duration gathering = 3s;
constexpr Duration pause_after_rejection = 30s;
constexpr Duration pause_after_misfit = 1s;

bool is_older(const PodPtr& a, const PodPtr& b) {
  return std::tie(a->created, a->name.name) < std::tie(b->created, b->name.name);
}

}  // namespace

void Workload::add(const PodPtr& pod, const Address& address) {
  const bool is_of_job = address.form == Form::slot || address.form == Form::gang;
  form_ = address.form;
  owner_ = pod->owner;
  name_ = pod->name;
  std::string origin = pod->uid;
  if (is_of_job) std::tie(name_.name, origin) = std::tie(owner_.name, owner_.uid);
  if (form_ == Form::group) {
    name_.name = PodGrouper::group_in(id_);
    // A group that allot has ended begins anew when its controller is made anew.
    const bool is_new = controllers_.insert(owner_.uid).second && is_dismissed_;
    if (!origin_.empty() && !is_new) origin = origin_;
  }
  submitted_ = std::exchange(origin_, origin) == origin ? std::min(submitted_, address.submitted) : address.submitted;
  if (described_origin_.empty()) described_origin_ = origin_;
  if (is_of_job) own_ = context_.signer.job_behind(name_);
  pod->workload = id_;
  pods_.insert(std::ranges::upper_bound(pods_, pod, is_older), pod);
  if (!context_.is_first_view || os::now() < pod->created + 2 * gathering) last_arrival_ = os::uptime();
}

void Workload::stand_for(const Name& job, const std::string& uid) {
  if (!origin_.empty()) return;
  form_ = Form::gang;
  name_ = job;
  origin_ = described_origin_ = uid;
  own_ = context_.signer.job_behind(job);
  lingers_until_ = unlimited;
}

void Workload::recover(Receipt receipt, const std::vector<PodPtr>& bound) {
  // Members that have succeeded may have been deleted since, and the run does not lack those.
  if (const BatchJob* job = batch_job(); job != nullptr && form_ == Form::gang) {
    const auto succeeded = static_cast<std::size_t>(std::ranges::count(bound, Phase::succeeded, &Pod::phase));
    receipt.pods = std::min(receipt.pods, succeeded + static_cast<std::size_t>(std::max(job->unfinished, 1)));
  }
  run_ = std::make_shared<PodRun>(context_, receipt, bound);
  described_ = description_of(run_->pods(), receipt.pods);
  if (!own_) described_->waits_for = "its last run to end";
}

void Workload::start(const Launch& launch) {
  const std::vector<PodPtr> adopted = running_.empty() ? bound_by_others() : running_;
  Receipt receipt{launch.run.id, launch.run.job, adopted.size(), launch.grace, id_};

  if (!run_ && !adopted.empty()) {
    const auto is_as_booked = [&](const PodPtr& pod) {
      return std::ranges::count(launch.run.parts, pod->node, &Part::node) > 0;
    };
    if (!std::ranges::all_of(adopted, is_as_booked)) throw StartRefused{"somebody else has bound it"};
    if (pods_.size() > adopted.size()) receipt.pods = quorum().size;
    running_.clear();
    run_ = std::make_shared<PodRun>(context_, receipt, adopted);
    context_.to_review.insert(id_);
    return;
  }
  if (context_.conventions.observes) throw StartRefused{"it no longer runs"};

  const auto run = run_ ? run_ : std::make_shared<PodRun>(context_, receipt, adopted);
  run->lay_out(launch, own_.has_value());
  if (!run->fill(pods_) && !run_ && !own_) {
    pause("its pods or its nodes have changed", pause_after_misfit);
    throw StartRefused{rejection_};
  }
  if (run_ || own_) context_.to_review.insert(id_);
  run_ = run;
}

/// Or else the server might make the same choice again and again, as fast as it can.
void Workload::pause(std::string why, Duration length) {
  rejection_ = std::move(why);
  rejected_until_ = os::uptime() + length;
  context_.to_review.insert(id_);
}

std::optional<RunEnd> Workload::review_run() {
  std::erase_if(pods_, [&](const PodPtr& pod) { return !pod->is_active() || pod->workload != id_; });
  if (!run_) return std::nullopt;
  const bool is_the_same = origin_ == described_origin_;
  if (is_the_same && form_ == Form::gang && !context_.cache.sees_jobs()) run_->expect(pods_.size());
  const std::vector<PodPtr> none;
  std::optional<RunEnd> end = run_->review(is_the_same ? pods_ : none);
  if (!end) {
    if (run_->is_unsettled()) context_.to_review.insert(id_);
    return std::nullopt;
  }
  const std::shared_ptr<PodRun> run = std::exchange(run_, nullptr);
  if (end->again && !run->rejection().empty()) pause(run->rejection(), pause_after_rejection);
  // Deleting a pod does not end a job that has other pods, or whose Job will make some.
  const bool goes_on = is_the_same && (!pods_.empty() || batch_job() != nullptr);
  if (end->cause == Outcome::cancelled && goes_on) {
    end->cause.reset();
    end->again = true;
  }
  const bool was_interrupted = end->told_to_stop || end->again || end->cause == Outcome::node_failed;
  unfinished_ = was_interrupted ? run->unfinished() : 0;
  const bool is_replaced = form_ != Form::pod && (own_ || !owner_.kind.empty());
  lingers_until_ = {};
  if (was_interrupted && is_replaced) lingers_until_ = is_whole_job() ? unlimited : os::uptime() + longest_back_off;
  return end;
}

std::string Workload::problem_with_new_pods() const {
  const bool is_waiting = run_ && !run_->has_begun() && !run_->is_stopping() && !pods_.empty();
  return is_waiting ? context_.cache.needs_of(*pods_.front()).problem : "";
}

std::vector<PodPtr> Workload::bound_by_others() const {
  std::vector<PodPtr> found;
  std::ranges::copy_if(pods_, std::back_inserter(found),
                       [](const PodPtr& pod) { return !pod->node.empty() && !pod->is_seated; });
  return found;
}

std::vector<PodPtr> Workload::take_strays() {
  if (!run_ || form_ == Form::pod) return {};
  std::vector<PodPtr> strays = bound_by_others();
  std::erase_if(pods_, [&](const PodPtr& pod) { return std::ranges::count(strays, pod) > 0; });
  return strays;
}

bool Workload::report(News& news) {
  next_look_.reset();
  const bool is_over = !run_ && pods_.empty() && !lingers();
  if (is_over || (!run_ && origin_ != described_origin_)) {
    set_running({});
    described_.reset();
    described_origin_ = origin_;
    unfinished_ = 0;
    notice_.reset();
    farewell_.clear();
    is_dismissed_ = false;
    // The server must have let the old job go before it hears of a new one with that name.
    if (std::exchange(is_told_, false)) news.left.push_back(id_);
    next_look_ = Duration{};
    return !is_over;
  }
  if (std::optional<OutsideJob> job = run_ ? std::nullopt : describe_now(); job && job != described_) {
    described_ = std::move(job);
    is_told_ = false;
  }
  if (described_ && !std::exchange(is_told_, true)) news.jobs.push_back(*described_);
  show_remark();
  return true;
}

const BatchJob* Workload::batch_job() const {
  if (form_ != Form::slot && form_ != Form::gang) return nullptr;
  const auto found = context_.cache.jobs().find(name_.whole());
  if (!context_.cache.sees_jobs() || found == context_.cache.jobs().end() || found->second.is_over) return nullptr;
  return own_ || found->second.uid == origin_ ? &found->second : nullptr;
}

bool Workload::is_whole_job() const {
  const BatchJob* job = batch_job();
  return own_ || (job != nullptr && (form_ == Form::gang || job->parallelism <= 1));
}

/// What a Deployment makes in a pod's place is a job of its own. A group's controller is taken to make all its pods
/// anew.
bool Workload::is_replaced_after_eviction(const std::vector<PodPtr>& pods) const {
  if (form_ == Form::pod || owner_.kind.empty()) return false;
  const BatchJob* job = batch_job();
  if (job == nullptr) return true;
  const auto has_a_try_left = [&](const PodPtr& pod) {
    return pod->requirements->index_failures < job->failures_per_index;
  };
  return std::ssize(pods) <= job->spare_evictions && std::ranges::all_of(pods, has_a_try_left);
}

bool Workload::lingers() {
  if (form_ != Form::group && context_.cache.sees_jobs() && batch_job() == nullptr) return false;
  return lingers_until_ == unlimited || is_before(lingers_until_);
}

Workload::Quorum Workload::quorum() const {
  if (form_ == Form::pod || form_ == Form::slot) return {};
  if (const BatchJob* job = batch_job()) return {.size = static_cast<std::size_t>(std::max(job->unfinished, 1))};
  const std::size_t guess = std::max(pods_.size(), unfinished_);
  if (form_ == Form::gang) return {.size = guess, .is_guessed = true};
  try {
    // Members that have succeeded may or may not be made again.
    const std::size_t size = size_of_group(pods_);
    return unfinished_ > 0 && guess < size ? Quorum{.size = guess, .is_guessed = true} : Quorum{.size = size};
  } catch (const BadInput& mistake) {
    return {.size = pods_.size(), .problem = mistake.what()};
  }
}

OutsideJob Workload::description_of(const std::vector<PodPtr>& pods, std::size_t size) const {
  OutsideJob job{.id = id_};
  job.own = own_;
  if (own_ || pods.empty()) return job;
  job.submitted = submitted_;
  job.home = name_.space;
  job.request.name = name_.name;
  job.request.user = "namespace/" + name_.space;
  if (const PodRequirements& requirements = *pods.front()->requirements;
      form_ == Form::pod && !requirements.deployment.empty()) {
    job.deployment = name_.space + '/' + requirements.deployment;
    job.revision = requirements.revision;
  }
  describe(pods, size, context_.cache, job);
  if (!is_replaced_after_eviction(pods)) job.request.resumable = false;  // Whatever its annotations say.
  return job;
}

/// Nothing if it is too early to say.
std::optional<OutsideJob> Workload::describe_now() {
  set_running({});
  if (pods_.empty()) return describe_incomplete({});
  const Quorum needed = quorum();
  const std::vector<PodPtr> bound = bound_by_others();
  const bool may_grow = (needed.is_guessed || (bound.empty() ? pods_ : bound).size() < needed.size) &&
                        is_before(last_arrival_ + gathering);
  if (!bound.empty() && !may_grow && !own_) {
    set_running(bound);
    OutsideJob job = description_of(bound, bound.size());
    job.running = whereabouts_of(bound);
    return job;
  }
  if (may_grow && (!described_ || described_->home.empty()) && lingers_until_ == unlimited) {
    OutsideJob job = description_of({}, 0);
    job.waits_for = "the rest of its gang";
    return job;
  }
  if (may_grow && !described_) return std::nullopt;
  if (may_grow || pods_.size() < needed.size) return describe_incomplete(needed);

  std::vector<PodPtr> oldest = pods_;
  oldest.resize(needed.size);
  OutsideJob job = description_of(oldest, needed.size);
  if (!needed.problem.empty()) job.problem = needed.problem;
  if (job.waits_for.empty() && is_before(rejected_until_)) job.waits_for = "another try, since " + rejection_;
  return job;
}

/// Its request stays as it was meanwhile, since a job whose request changes gets a new id.
std::optional<OutsideJob> Workload::describe_incomplete(const Quorum& quorum) {
  const bool has_request = described_ && !described_->home.empty();
  OutsideJob job = has_request ? *described_ : description_of(pods_, quorum.size);
  job.running.reset();
  if (pods_.empty()) {
    job.waits_for = fmt::format("its {} to make {}", owner_.kind.empty() ? "Job" : owner_.kind,
                                form_ == Form::slot ? "a new pod" : "its pods");
  } else {
    job.problem = description_of(pods_, quorum.size).problem;
    job.waits_for = pods_.size() < quorum.size
                        ? fmt::format("the rest of its gang: {} of {} pods are here", pods_.size(), quorum.size)
                        : "the rest of its gang";
  }
  return job;
}

/// The server has these in its own books from the moment that it hears of them.
void Workload::set_running(std::vector<PodPtr> pods) {
  for (const PodPtr& pod : running_) context_.cache.book(*pod, {});
  running_ = std::move(pods);
  for (const PodPtr& pod : running_) context_.cache.book(*pod, pod->resources);
}

bool Workload::is_before(Duration time) {
  if (os::uptime() >= time) return false;
  next_look_ = std::min(next_look_.value_or(time), time);
  return true;
}

void Workload::tell(const Notice& notice) {
  if (notice.kind != Notice::Kind::running) {
    notice_ = notice;
    show_remark();
  } else if (run_ && !own_) {
    for (const PodPtr& pod : run_->pods())
      context_.notices.post_event(*pod, /*is_warning=*/false, "Running", notice.text);
  }
}

void Workload::show_remark() {
  if (context_.conventions.observes) return;
  const auto pending = std::ranges::find_if(pods_, &TrackedPod::is_pending);
  if (pending == pods_.end()) return;
  Remark remark;
  if (!farewell_.empty()) {
    remark = {refused, farewell_};
  } else if (run_) {
    remark = {waiting,
              run_->rejection().empty() ? "it waits for the present run of its job to end" : run_->rejection()};
  } else if (!notice_) {
    return;
  } else if (notice_->kind == Notice::Kind::refused) {
    // A kind of node that the cluster lacks is one that an autoscaler may add.
    remark = {context_.cache.could_fit(**pending) ? refused : unschedulable, notice_->text};
  } else {
    remark = {notice_->kind == Notice::Kind::no_room ? unschedulable : waiting,
              fmt::format("job {}: {}", number(notice_->job.value_or(JobId{})), notice_->text)};
  }
  for (const PodPtr& pod : pods_) {
    if (pod->is_pending()) context_.notices.show(pod, remark);
  }
}

void Workload::dismiss(const std::string& why) {
  const bool is_first = !std::exchange(is_dismissed_, true);
  const bool would_come_back = !owner_.kind.empty() && form_ != Form::pod && batch_job() == nullptr;
  if (is_whole_job() || would_come_back) {
    farewell_ = fmt::format("allot will not start it, since {}; delete its {}", why, own_ ? "Job" : owner_.kind);
    show_remark();
    if (is_whole_job() && is_first)
      context_.orders.add({[request = delete_job_request(name_, own_ ? "" : origin_)] { return request; }});
    return;
  }
  lingers_until_ = {};
  context_.to_review.insert(id_);
  for (const PodPtr& pod : pods_) {
    context_.orders.add({[pod] { return pod->is_pending() ? std::optional{evict_request(*pod, 1s)} : std::nullopt; }});
  }
}

}  // namespace allot::kubernetes
