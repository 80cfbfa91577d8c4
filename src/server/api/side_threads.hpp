// Does the part of a request that would hold up the server's thread on another, while the answer is put off.
#pragma once

#include <any>
#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "os/spawn.hpp"
#include "server/http/http.hpp"

namespace allot::server {

class SideThreads {
 public:
  explicit SideThreads(std::size_t most) : most_{most} {}

  /// Calls `prepare` once for the request, when a thread is free. That returns the work, which must hold no reference
  /// to anything of the server. Nothing until the work is done: ask again. Throws what the work threw.
  template <typename Prepare, typename Work = std::invoke_result_t<Prepare>,
            typename Result = std::invoke_result_t<Work&>>
  std::optional<Result> result(const http::Request& request, const Prepare& prepare) {
    if (const auto* begun = std::any_cast<std::shared_ptr<std::future<Result>>>(&request.progress)) {
      if (!is_done(**begun)) return std::nullopt;
      return (*begun)->get();
    }
    if (running_.size() >= most_) return std::nullopt;
    // What the work holds may be large, so it is moved to where the other thread frees it.
    std::packaged_task<Result()> task{[work = prepare()]() mutable { return Work{std::move(work)}(); }};
    request.progress = std::make_shared<std::future<Result>>(task.get_future());
    running_.push_back(std::async(std::launch::async, [task = std::move(task)]() mutable {
      os::block_all_signals();
      task();
    }));
    return std::nullopt;
  }

  /// Frees the threads that have ended.
  void collect() { std::erase_if(running_, is_done<void>); }
  /// As of the last `collect`.
  [[nodiscard]] bool is_busy() const { return !running_.empty(); }

 private:
  template <typename T>
  static bool is_done(const std::future<T>& future) {
    return future.wait_for(std::chrono::seconds{}) == std::future_status::ready;
  }

  std::size_t most_;
  std::vector<std::future<void>> running_;
};

}  // namespace allot::server
