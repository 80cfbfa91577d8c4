#include "server/history/background_worker.hpp"

#include <algorithm>
#include <utility>

namespace allot::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_tasks = 64;
/// Whoever waits for an answer asks ten times a second.
constexpr auto abandoned_after = 5s;

}  // namespace

bool BackgroundWorker::Task::is_done() const {
  return result.valid() && result.wait_for(0s) == std::future_status::ready;
}

std::optional<http::Response> BackgroundWorker::answer(const std::string& key, Work work) {
  const auto now = std::chrono::steady_clock::now();
  tasks_.remove_if(
      [&](const Task& task) { return now - task.asked > abandoned_after && (!task.result.valid() || task.is_done()); });
  auto task = std::ranges::find(tasks_, key, &Task::key);
  if (task == tasks_.end()) {
    if (tasks_.size() == most_tasks) {
      throw http::Refused{http::Status::too_many_requests, "too many reports are being worked out; ask again soon"};
    }
    task = tasks_.emplace(tasks_.end(), key, std::move(work));
  }
  task->asked = now;
  if (task->is_done()) {
    std::future<http::Response> result = std::move(task->result);
    tasks_.erase(task);
    return result.get();
  }
  const auto next = std::ranges::find_if_not(tasks_, &Task::is_done);
  if (next != tasks_.end() && !next->result.valid()) {
    next->result = read_in_background(database_, std::move(next->work));
  }
  return std::nullopt;
}

}  // namespace allot::server
