#include "backends/kubernetes/pod_run.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "backends/kubernetes/api_calls.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {

using namespace std::chrono_literals;

PodRun::PodRun(RunContext& context, Receipt receipt, const std::vector<PodPtr>& bound)
    : context_{context}, receipt_{std::move(receipt)}, has_begun_{!bound.empty()} {
  for (const PodPtr& pod : bound) {
    Seat& place = seats_.emplace_back(Seat{.node = pod->node, .each = pod->resources});
    place.choice = pod->requirements->choice;
    stops_without_loss_ = !pod->requirements->deployment.empty();
    seat(place, pod);
  }
  // Those that failed earlier in the run have been replaced.
  if (std::cmp_greater_equal(seats_.size() - std::ranges::count_if(seats_, &Seat::is_empty), receipt_.pods))
    std::erase_if(seats_, [](const Seat& one) { return one.is_empty(); });
  if (has_begun_ && context_.signer.read(bound.front()->requirements->marks, bound.front()->uid))
    annotations_ = bound.front()->requirements->marks;
}

void PodRun::lay_out(const Launch& launch, bool any_pod) {
  const JobRequest& request = launch.request;
  const std::vector<PodPtr> bound = pods();
  seats_.clear();
  for (const Part& part : launch.run.parts) {
    if (part.members.empty()) seats_.emplace_back(part.node, part.resources, request.choice);
    for (std::size_t kind = 0; kind < part.members.size(); ++kind) {
      const Members& members = request.members.at(kind);
      for (int i = 0; i < part.members[kind]; ++i) seats_.emplace_back(part.node, members.each, members.choice);
    }
  }
  for (const PodPtr& pod : bound) {
    const auto is_its = [&](const Seat& one) {
      return !one.pod && one.node == pod->node && (any_pod || one.each == pod->resources);
    };
    const auto place = std::ranges::find_if(seats_, is_its);
    seat(place == seats_.end() ? seats_.emplace_back(pod->node) : *place, pod);
  }
  receipt_.pods = seats_.size();
  annotations_ = run_annotations(launch.command.environment);
  annotations_.try_emplace("run.allot/job-id", std::to_string(number(receipt_.job)));
  takes_any_pod_ = any_pod;
  stops_without_loss_ = launch.stops_without_loss;
}

void PodRun::seat(Seat& seat, const PodPtr& pod) {
  seat = {.node = std::move(seat.node), .each = seat.each, .choice = std::move(seat.choice), .pod = pod};
  seat.is_bound = !pod->node.empty();
  pod->is_seated = true;
  context_.cache.book(*pod, seat.each);
  context_.cache.lodge(*pod, seat.node);
}

void PodRun::vacate(Seat& seat) {
  const PodPtr pod = std::exchange(seat.pod, nullptr);
  pod->is_seated = false;
  context_.cache.lodge(*pod, "");
  context_.cache.book(*pod, {});
}

bool PodRun::fill(const std::vector<PodPtr>& pods) {
  std::list<std::pair<PodPtr, NodeChoice>> pending;
  for (const PodPtr& pod : pods) {
    if (pod->is_pending()) pending.emplace_back(pod, context_.cache.needs_of(*pod).choice);
  }
  // First the pods that are just what a seat was meant for, since two kinds may differ in their choice of nodes alone.
  std::vector<std::size_t> filled;
  std::vector<Seat> before = seats_;
  for (const bool is_strict : {true, false}) {
    for (std::size_t place = 0; place < seats_.size(); ++place) {
      Seat& empty = seats_[place];
      if (!empty.is_empty()) continue;
      const auto match = std::ranges::find_if(pending, [&](const auto& one) {
        const bool is_of_size = one.first->resources == empty.each;
        return is_strict ? is_of_size && one.second == empty.choice : is_of_size || takes_any_pod_;
      });
      if (match == pending.end()) continue;
      seat(empty, match->first);
      pending.erase(match);
      filled.push_back(place);
    }
  }
  const auto fits = [&](std::size_t place) { return context_.cache.fits(*seats_[place].pod); };
  if (std::ranges::none_of(seats_, &Seat::is_empty)) {
    if (std::ranges::all_of(filled, fits)) {
      for (const std::size_t place : filled) bind(place);
      return true;
    }
    rejection_ = "its pod does not fit on the node that allot has kept for it";
  }
  for (const std::size_t place : filled) vacate(seats_[place]);
  seats_ = std::move(before);
  return false;
}

void PodRun::bind(std::size_t place) {
  const auto earlier_doubt = std::make_shared<Duration>();
  const auto prepare = [self = shared_from_this(), place, earlier_doubt, pod = seats_[place].pod] {
    Seat& seat = self->seats_[place];
    *earlier_doubt = seat.doubt_until;
    return seat.pod == pod ? self->prepare_bind(seat) : std::nullopt;
  };
  const auto hear = [self = shared_from_this(), place, earlier_doubt, pod = seats_[place].pod](const Reply& reply) {
    return self->seats_[place].pod == pod && self->hear_of_bind(self->seats_[place], reply, *earlier_doubt);
  };
  context_.orders.add({prepare, hear});
}

std::optional<Request> PodRun::prepare_bind(Seat& seat) {
  if (seat.is_bound || seat.is_given_up || !seat.pod->node.empty()) return std::nullopt;
  // A bind cannot be undone, so the first waits until the last moment to see that all of them still fit.
  const auto fits = [&](const Seat& one) { return one.is_active() && context_.cache.fits(*one.pod); };
  if (is_stopping() || !(has_begun_ ? fits(seat) : std::ranges::all_of(seats_, fits))) {
    seat.is_given_up = true;
    if (!has_begun_) is_broken_ = true;
    ask_for_review(/*is_urgent=*/true);
    return std::nullopt;
  }
  if (!std::exchange(has_begun_, true) || !deadline_) deadline_ = context_.clock + gang_patience;
  ask_for_review(/*is_urgent=*/false);

  Labels annotations = annotations_;
  context_.signer.write(receipt_, seat.pod->uid, annotations);
  Request request = bind_request(*seat.pod, seat.node, annotations);
  seat.doubt_until = context_.clock + request.patience + 1s;
  return request;
}

bool PodRun::hear_of_bind(Seat& seat, const Reply& reply, Duration earlier_doubt) {
  // A second bind to the same node is refused like any other, so after a 409 only the watch can tell.
  const bool has_moved_on = reply.status == 409 || reply.status == 404;
  if ((reply.ok() || has_moved_on) && seat.pod->node.empty() && seat.pod->is_active()) context_.expects_pod_news = true;
  if (reply.ok()) {
    seat.is_bound = true;
    deadline_ = context_.clock + gang_patience;
    return false;
  }
  if (has_moved_on || reply.status == 0) return true;
  rejection_ = reply.trouble;
  if (reply.status >= 500) return true;
  seat.doubt_until = earlier_doubt;
  if (reply.may_pass()) return true;
  seat.is_given_up = true;
  if (seats_.size() == 1) is_broken_ = true;
  ask_for_review(is_broken_);
  return false;
}

void PodRun::look_at(Seat& seat) {
  if (!seat.pod) return;
  TrackedPod& pod = *seat.pod;
  if (pod.node == seat.node) seat.is_bound = true;
  if (!seat.is_bound) {
    const bool is_unwanted = seat.is_given_up || is_stopping();
    if (!pod.node.empty() || !pod.is_active() || (is_unwanted && context_.clock >= seat.doubt_until)) vacate(seat);
  } else if (seat.is_held() && pod.kill_time && os::now() > *pod.kill_time && !context_.cache.is_up(seat.node)) {
    seat.is_lost = true;
    context_.cache.book(pod, {});
  }
}

bool PodRun::is_whole() const {
  const auto is_sound = [&](const Seat& one) {
    return one.is_done() || (one.is_bound && one.is_active() && !context_.cache.has_failed(one.node));
  };
  return std::cmp_greater_equal(std::ranges::count_if(seats_, is_sound), receipt_.pods);
}

Duration PodRun::extra_patience() const {
  const auto is_there = [](const Seat& one) { return one.is_done() || (one.is_bound && one.is_active()); };
  const bool has_its_pods = std::cmp_greater_equal(std::ranges::count_if(seats_, is_there), receipt_.pods);
  return has_its_pods && !stops_without_loss_ ? patience_with_a_node - gang_patience : Duration{};
}

std::size_t PodRun::unfinished() const {
  return receipt_.pods - std::min<std::size_t>(std::ranges::count_if(seats_, &Seat::is_done), receipt_.pods);
}

bool PodRun::is_part_bound() const {
  return seats_.size() < receipt_.pods && std::ranges::all_of(seats_, &Seat::is_active);
}

/// The replacement of a member takes its seat, which the run has kept.
void PodRun::keep_whole(const std::vector<PodPtr>& pods) {
  if (is_whole()) {
    deadline_.reset();
    rejection_.clear();
    is_broken_ = false;
    return;
  }
  const bool is_queued = !has_begun_ && std::ranges::none_of(seats_, &Seat::is_empty);
  if (is_queued) return;
  if (!deadline_) deadline_ = context_.clock + gang_patience;
  if (context_.clock >= *deadline_ + extra_patience()) is_broken_ = true;
  const bool is_alive = !has_begun_ || std::ranges::any_of(seats_, &Seat::is_active);
  if (is_alive && !is_stopping() && !annotations_.empty() && std::ranges::any_of(seats_, &Seat::is_empty)) fill(pods);
}

std::optional<RunEnd> PodRun::review(const std::vector<PodPtr>& pods) {
  for (Seat& one : seats_) look_at(one);
  if (!context_.conventions.observes) keep_whole(pods);
  if (is_stopping()) evict_when_free_to();

  const bool awaits_pods = takes_any_pod_ && !has_begun_ && !is_stopping();
  if (awaits_pods || std::ranges::any_of(seats_, &Seat::is_held)) return std::nullopt;
  is_ending_ = true;
  if (std::ranges::any_of(seats_, [](const Seat& one) { return one.pod && one.pod->log_is_open; })) return std::nullopt;
  return how_it_ended();
}

RunEnd PodRun::how_it_ended() const {
  RunEnd end{.time = os::now(), .exit_code = failure_};
  if (failure_) return end;
  std::optional<Time> finished;
  bool was_deleted = false;
  for (const Seat& one : seats_) {
    if (!one.pod) continue;
    const TrackedPod& pod = *one.pod;
    finished = std::max(finished, pod.finished);
    if (one.is_done()) continue;
    end.exit_code = std::max(end.exit_code, pod.exit_code);
    if (one.is_lost || pod.disruption == Disruption::node_lost) {
      end.cause = Outcome::node_failed;
    } else if (pod.disruption == Disruption::evicted || (pod.was_cut_short && (one.is_evicted || order_))) {
      end.told_to_stop = true;
    } else if (pod.was_cut_short) {
      was_deleted = true;
    } else {
      // A member that fails is the cause of whatever then happens to the others.
      return {.time = std::min(end.time, pod.finished.value_or(end.time) + 1s), .exit_code = pod.exit_code};
    }
  }
  if (finished) end.time = std::min(end.time, *finished + 1s);  // Kubernetes rounds it down.
  if (end.told_to_stop || end.cause) return end;
  if (was_deleted) {
    end.cause = Outcome::cancelled;
  } else if (std::ranges::any_of(seats_, &Seat::is_done)) {
    end.exit_code = 0;
  } else if (order_) {
    end.told_to_stop = true;
  } else {
    end.cause = Outcome::node_failed;
    end.again = true;
  }
  return end;
}

void PodRun::disown() {
  for (const PodPtr& pod : pods()) context_.cache.book(*pod, {});
}

void PodRun::fail(int exit_code) {
  failure_ = exit_code;
  is_broken_ = true;
  ask_for_review(/*is_urgent=*/true);
}

std::vector<PodPtr> PodRun::pods() const {
  std::vector<PodPtr> found;
  for (const Seat& one : seats_) {
    if (one.pod) found.push_back(one.pod);
  }
  return found;
}

void PodRun::ask_for_review(bool is_urgent) {
  context_.to_review.insert(receipt_.workload);
  if (is_urgent) context_.is_urgent = true;
}

}  // namespace allot::kubernetes
