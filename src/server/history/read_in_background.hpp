// Answers a request from a snapshot of the store, on another thread.
#pragma once

#include <filesystem>
#include <future>
#include <utility>

#include "os/spawn.hpp"
#include "store/store.hpp"

namespace allot::server {

/// Runs `work` on a thread of its own, with a store that it can only read, as of one instant.
template <typename Work>
auto read_in_background(std::filesystem::path database, Work work) {
  return std::async(std::launch::async, [database = std::move(database), work = std::move(work)] {
    os::block_all_signals();
    Store store{database};
    store.database().execute_script("PRAGMA query_only = ON; BEGIN");
    return work(store);
  });
}

}  // namespace allot::server
