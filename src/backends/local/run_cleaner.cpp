#include "backends/local/run_cleaner.hpp"

#include <utility>

#include "os/spawn.hpp"

namespace allot::local {
namespace {

constexpr std::size_t longest_backlog = 1000;

}  // namespace

void RunCleaner::remove(const RunFolder& folder) {
  if (const std::scoped_lock lock{mutex_}; folders_.size() < longest_backlog) {
    folders_.push_back(folder);
    has_work_.notify_one();
    return;
  }
  folder.remove();
}

void RunCleaner::remove_queued(const std::stop_token& stop) {
  os::block_all_signals();
  std::unique_lock lock{mutex_};
  while (has_work_.wait(lock, stop, [this] { return !folders_.empty(); })) {
    const RunFolder folder = std::move(folders_.front());
    folders_.pop_front();
    lock.unlock();
    folder.remove();
    lock.lock();
  }
}

}  // namespace allot::local
