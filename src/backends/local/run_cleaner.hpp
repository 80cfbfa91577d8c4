// Removes the files of runs that are over, on a thread of its own. To free a block, a file system may wait for the
// disk, behind the syncs of every other run. It is done with all of them when it is destroyed.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "backends/local/run_folder.hpp"

namespace allot::local {

class RunCleaner {
 public:
  /// If it has fallen far behind, this removes the folder itself.
  void remove(const RunFolder& folder);

 private:
  void remove_queued(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::deque<RunFolder> folders_;
  std::jthread thread_{[this](const std::stop_token& stop) { remove_queued(stop); }};
};

}  // namespace allot::local
