#include "gpus/monitor.hpp"

#include <condition_variable>
#include <csignal>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include "gpus/driver.hpp"

namespace allot::gpus {
namespace {

/// Xids are looked for this often in each period, so that one is known by the time that the job it killed has exited.
constexpr int looks_per_sample = 10;
constexpr Duration patience_at_exit = std::chrono::seconds{2};

/// A thread inherits the signal mask, and so do those that NVML starts in it. None of them must take a signal.
template <typename Work>
std::thread without_signals(Work work) {
  struct Mask {
    sigset_t before{};
    Mask() {
      sigset_t all;
      ::sigfillset(&all);
      ::pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Mask() { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  };
  const Mask blocked;
  return std::thread{std::move(work)};
}

}  // namespace

/// All that the two threads share. The lock is never held during a call to NVML.
class Monitor::Mailbox {
 public:
  struct Content {
    std::optional<Inventory> inventory;
    std::vector<Sample> samples;
    std::vector<Fault> faults;
    bool told_to_stop = false;
    bool stopped = false;
  };

  template <typename Use>
  auto open(Use use) {
    const std::scoped_lock lock{mutex_};
    return use(content_);
  }

  template <typename Change>
  void post(Change change) {
    open(change);
    changed_.notify_all();
  }

  template <typename Condition>
  bool await(Duration at_most, Condition condition) {
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, at_most, [&] { return static_cast<bool>(std::invoke(condition, content_)); });
  }

  /// The thread's whole life.
  void fill(const MonitorOptions& options) {
    try {
      watch(options);
    } catch (const std::exception& error) {
      post([&](Content& content) { content.inventory = Inventory{.unusable = error.what()}; });
    }
    post([](Content& content) { content.stopped = true; });
  }

 private:
  void watch(const MonitorOptions& options) {
    Driver driver{options.library};
    std::vector<Sample> samples = driver.sample();
    post([&](Content& content) { content = {driver.inventory(), std::move(samples), {}, content.told_to_stop}; });
    for (int look = 1; !await(options.period / looks_per_sample, &Content::told_to_stop); ++look) {
      const std::vector<Fault> faults = driver.new_faults();
      open([&](Content& content) { content.faults.insert(content.faults.end(), faults.begin(), faults.end()); });
      if (look < looks_per_sample) continue;
      look = 0;
      samples = driver.sample();
      open([&](Content& content) { content.samples = std::move(samples); });
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  Content content_;
};

Monitor::Monitor(const MonitorOptions& options)
    : shelf_life_{options.shelf_life},
      mailbox_{std::make_shared<Mailbox>()},
      thread_{without_signals([mailbox = mailbox_, options] { mailbox->fill(options); })} {
  if (mailbox_->await(options.patience, &Mailbox::Content::inventory)) {
    inventory_ = mailbox_->open([](const Mailbox::Content& content) { return *content.inventory; });
  } else {
    inventory_.unusable = fmt::format("NVML has not answered in {}; look for an Xid in 'dmesg', and reboot the machine",
                                      to_string(options.patience));
  }
}

Monitor::~Monitor() {
  mailbox_->post([](Mailbox::Content& content) { content.told_to_stop = true; });
  mailbox_->await(patience_at_exit, &Mailbox::Content::stopped) ? thread_.join() : thread_.detach();
}

std::vector<Sample> Monitor::samples() const {
  std::vector<Sample> samples = mailbox_->open([](const Mailbox::Content& content) { return content.samples; });
  // NVML may have answered after all, when nobody was waiting any more.
  samples.resize(inventory_.gpus.size());
  const SteadyTime now = std::chrono::steady_clock::now();
  for (Sample& sample : samples) {
    if (now - sample.begun > shelf_life_) sample.reading = {};
  }
  return samples;
}

std::vector<Fault> Monitor::new_faults() {
  return mailbox_->open([](Mailbox::Content& content) { return std::exchange(content.faults, {}); });
}

}  // namespace allot::gpus
