#include "backends/local/save_watch.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <utility>

#include <fmt/core.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "backends/checkpoint_folder.hpp"
#include "os/accounts.hpp"
#include "os/clocks.hpp"
#include "os/descriptor.hpp"
#include "os/process.hpp"

namespace allot::local {
namespace {

/// The run's GPUs stay in use meanwhile.
constexpr Duration patience_for_last_look = std::chrono::seconds{5};

Time time_since(const Moment& start) { return start.by_clock + (os::uptime() - start.since_boot); }

/// For the calling thread alone, which the C library's `setgroups` is not. Its user gains no right to signal it.
void use_files_as(const std::string& name) {
  const std::optional<os::Account> account = os::account_named(name);
  if (!account) throw std::runtime_error{"this machine has no user " + name};
  const std::vector<gid_t> groups = os::groups_of(*account);
  if (::syscall(SYS_setgroups, groups.size(), groups.data()) != 0) os::throw_errno("take the groups of " + name);
  ::setfsgid(account->group);
  ::setfsuid(account->id);
  // These report no failure, but each returns the id that was in force.
  const gid_t group = ::setfsgid(account->group);
  const uid_t user = ::setfsuid(account->id);
  if (group != account->group || user != account->id) throw std::runtime_error{"cannot take the rights of " + name};
}

std::string unwatched(const Assignment& assignment, const std::exception& error) {
  return fmt::format("the checkpoint folder {} cannot be watched: {}", assignment.command.checkpoint_dir, error.what());
}

}  // namespace

/// It outlives the watch if the thread hangs.
struct SaveWatch::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  SaveReport report;
  bool run_is_over = false;
  bool wants_last_look = false;
  bool thread_is_over = false;
};

SaveWatch::SaveWatch(const RunFolder& folder, const Assignment& assignment, Moment start)
    : folder_{folder},
      assignment_{assignment},
      start_{std::move(start)},
      shared_{std::make_shared<Shared>()},
      last_look_{start_.by_clock} {
  if (assignment.command.checkpoint_dir.empty()) return;
  try {
    thread_ = std::thread{watch_folder, shared_, assignment, start_};
  } catch (const std::system_error& error) {
    shared_->report.problem = unwatched(assignment, error);
  }
}

SaveWatch::~SaveWatch() { end_thread(false); }

void SaveWatch::watch_folder(const std::shared_ptr<Shared>& shared, const Assignment& assignment, const Moment& start) {
  std::unique_lock lock{shared->mutex, std::defer_lock};
  try {
    if (!assignment.account.empty()) use_files_as(assignment.account);
    CheckpointFolder folder{assignment.command.checkpoint_dir, assignment.max_loss, start.by_clock};
    for (bool is_last = false;; lock.unlock()) {
      const Time began = time_since(start);
      is_last ? folder.look_last(began) : folder.look(began);
      lock.lock();
      shared->report = folder.report();
      // A large folder gets at most a tenth of a CPU.
      const Duration pause = std::max(folder.between_looks(), 10 * (time_since(start) - began));
      shared->changed.wait_for(lock, pause, [&] { return shared->run_is_over; });
      if (is_last || (shared->run_is_over && !shared->wants_last_look)) break;
      is_last = shared->run_is_over;
    }
  } catch (const std::exception& error) {
    if (!lock) lock.lock();
    shared->report.problem = unwatched(assignment, error);
  }
  shared->thread_is_over = true;
  shared->changed.notify_all();
}

void SaveWatch::end_thread(bool with_last_look) {
  if (!thread_.joinable()) return;
  std::unique_lock lock{shared_->mutex};
  shared_->run_is_over = true;
  shared_->wants_last_look = with_last_look;
  shared_->changed.notify_all();
  const bool is_over = shared_->changed.wait_for(lock, patience_for_last_look, [&] { return shared_->thread_is_over; });
  is_over ? thread_.join() : thread_.detach();
}

void SaveWatch::tend() {
  if (time_since(start_) - last_look_ >= between_looks / 2) look();
}

void SaveWatch::finish(bool were_cut_short) {
  end_thread(!were_cut_short);
  look();
}

void SaveWatch::look() {
  const auto touch = folder_.last_touch(assignment_);
  const Time now = time_since(start_);
  if (touch && std::exchange(touch_, touch) != touch) {
    const Duration ago = os::now() - Time{std::chrono::floor<Duration>(*touch)};
    touched_ = std::clamp(now - ago, std::min(last_look_ + Duration{1}, now), now);
  }
  last_look_ = now;

  std::unique_lock lock{shared_->mutex};
  SaveReport report = shared_->report;
  lock.unlock();
  report.latest = std::max(report.latest, touched_);
  if (report == recorded_) return;
  try {
    const auto latest = report.latest ? std::optional{start_.after(*report.latest - start_.by_clock)} : std::nullopt;
    folder_.record_saves(latest, report.problem);
    recorded_ = std::move(report);
  } catch (const std::system_error&) {
    return;  // The disk is full, and the next look tries again.
  }
}

}  // namespace allot::local
