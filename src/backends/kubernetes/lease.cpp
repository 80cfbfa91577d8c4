#include "backends/kubernetes/lease.hpp"

#include <utility>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "os/clocks.hpp"
#include "os/process.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

// As kube-scheduler has them.
constexpr std::chrono::seconds lease_duration = 15s;
constexpr Duration acts_for = 10s;
constexpr Duration renews_every = 2s;

LeaseRecord read_record(JsonView lease) {
  const JsonView spec = lease["spec"];
  return {.version = lease["metadata"]["resourceVersion"].text(),
          .holder = spec["holderIdentity"].text(),
          .duration = std::chrono::seconds{spec["leaseDurationSeconds"].integer().value_or(lease_duration.count())},
          .acquired = spec["acquireTime"].time().value_or(Time{}),
          .transitions = spec["leaseTransitions"].integer().value_or(0)};
}

}  // namespace

Lease::Lease(Api& api, Name name, std::string identity)
    : api_{api}, name_{std::move(name)}, identity_{std::move(identity)} {}

void Lease::tend() {
  if (is_busy_ || os::uptime() < next_attempt_) return;
  is_busy_ = true;
  next_attempt_ = os::uptime() + renews_every;
  if (is_ours_) {
    write();
    return;
  }
  api_.send(read_lease_request(name_), [this](const Reply& reply) { on_read(reply); });
}

void Lease::on_read(const Reply& reply) {
  if (!reply.ok() && reply.status != 404) {
    fail(reply);
    return;
  }
  const LeaseRecord record = reply.ok() ? read_record(reply.body) : LeaseRecord{};
  const auto is_anothers = [&] { return !record_.holder.empty() && record_.holder != identity_; };
  // The holder of a Lease that somebody has deleted goes on acting until it notices.
  if (record.version != record_.version && (reply.ok() || !is_anothers())) {
    record_ = record;
    record_seen_ = os::uptime();
  }
  if (!is_anothers() || os::uptime() > record_seen_ + record_.duration) {
    record_.version = record.version;
    write();
    return;
  }
  held_until_ = {};
  is_busy_ = false;
  is_denied_ = false;
  was_seen_ = true;
  trouble_ =
      fmt::format("another copy, {}, holds the Lease {}; this one waits", in_quotes(record_.holder), name_.whole());
}

void Lease::write() {
  LeaseRecord record = record_;
  record.duration = lease_duration;
  if (std::exchange(record.holder, identity_) != identity_) {
    record.acquired = os::now();
    if (!record.version.empty()) ++record.transitions;
  }
  api_.send(write_lease_request(name_, record, os::now()), [this, sent = os::uptime()](const Reply& reply) {
    if (!reply.ok()) {
      fail(reply);
      return;
    }
    record_ = read_record(reply.body);
    held_until_ = sent + acts_for;
    is_ours_ = was_seen_ = true;
    is_busy_ = is_denied_ = false;
    trouble_.clear();
  });
}

void Lease::fail(const Reply& reply) {
  is_ours_ = is_busy_ = false;
  is_denied_ = reply.status == 403;
  next_attempt_ = os::uptime() + (reply.status == 409 ? 100ms : 1s);
  trouble_ = fmt::format("cannot hold the Lease {}: {}", name_.whole(), reply.trouble);
}

void Lease::release() {
  if (!is_held() || !is_ours_) return;
  held_until_ = {};
  record_.holder.clear();
  Request request = write_lease_request(name_, record_, os::now());
  request.patience = 2s;
  api_.ask(request);
}

bool Lease::is_held() const { return os::uptime() < held_until_; }

std::string Lease::trouble() const {
  if (is_held()) return "";
  return trouble_.empty() ? fmt::format("the Lease {} was not renewed in time", name_.whole()) : trouble_;
}

}  // namespace allot::kubernetes
