// Works out answers that take long, one at a time, on another thread, so that jobs go on starting meanwhile.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <future>
#include <list>
#include <optional>
#include <string>
#include <utility>

#include "os/spawn.hpp"
#include "server/http/http.hpp"
#include "store/store.hpp"

namespace allot::server {

/// Makes of `work` a function for another thread, which gives it a store that it can only read, as of one instant.
template <typename Work>
auto reading(std::filesystem::path database, Work work) {
  return [database = std::move(database), work = std::move(work)] {
    Store store{database};
    store.database().execute_script("PRAGMA query_only = ON; BEGIN");
    return work(store);
  };
}

/// Runs that on a thread of its own.
template <typename Work>
auto read_in_background(std::filesystem::path database, Work work) {
  return std::async(std::launch::async, [read = reading(std::move(database), std::move(work))] {
    os::block_all_signals();
    return read();
  });
}

class BackgroundWorker {
 public:
  /// It reads the store as of one instant, and must hold no reference to anything else of the server.
  using Work = std::function<http::Response(Store&)>;

  explicit BackgroundWorker(std::filesystem::path database) : database_{std::move(database)} {}

  /// Nothing until the work is done: ask again with the same key. Throws what the work threw.
  std::optional<http::Response> answer(const std::string& key, Work work);

  [[nodiscard]] bool is_busy() const { return !tasks_.empty(); }

 private:
  struct Task {
    std::string key;
    Work work;
    std::chrono::steady_clock::time_point asked;  ///< Most lately.
    std::future<http::Response> result;           ///< Once it is begun.

    [[nodiscard]] bool is_done() const;
  };

  std::filesystem::path database_;
  std::list<Task> tasks_;
};

}  // namespace allot::server
