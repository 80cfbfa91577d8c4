// A supervisor's eye on `$ALLOT_SAVED` and on the checkpoint folder. The folder has a thread of its own, with the
// rights of the run's user, so that a file system which hangs holds up neither output nor a stop.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <thread>

#include "backends/local/run_folder.hpp"

namespace allot::local {

class SaveWatch {
 public:
  static constexpr Duration between_looks{200};

  /// `start` is a moment before the command's.
  SaveWatch(const RunFolder& folder, const Assignment& assignment, Moment start);
  SaveWatch(const SaveWatch&) = delete;
  SaveWatch& operator=(const SaveWatch&) = delete;
  ~SaveWatch();

  /// Records what is new. It never fails, and may be called as often as one likes.
  void tend();
  /// Once the run's processes are gone. If they were cut short, so may their last files be.
  void finish(bool were_cut_short);

 private:
  struct Shared;

  static void watch_folder(const std::shared_ptr<Shared>& shared, const Assignment& assignment, const Moment& start);
  void end_thread(bool with_last_look);
  void look();

  const RunFolder& folder_;
  const Assignment& assignment_;
  Moment start_;
  std::shared_ptr<Shared> shared_;
  std::thread thread_;
  // These times are `start_` plus the uptime since, so that setting the clock changes none.
  Time last_look_;
  std::optional<Time> touched_;
  SaveReport recorded_;
  std::optional<std::chrono::nanoseconds> touch_;
};

}  // namespace allot::local
