#include "backends/slurm/save_watcher.hpp"

#include <algorithm>
#include <exception>
#include <utility>

#include "os/process.hpp"

namespace allot::slurm {
namespace {

/// A large folder on a slow file server must leave the back end's thread time for everything else.
constexpr int rest_per_scan = 20;

}  // namespace

void SaveWatcher::look(const std::optional<SaveStamp>& stamp, const std::optional<SbatchJob>& own, Time time) {
  // slurmctld has dated a stamp on the server's machine, so one that came while the server was down counts too.
  // It has whole seconds, which may put a save before the start of its run.
  if (stamp && std::exchange(stamp_, stamp) != stamp)
    note(std::max(start_, std::min(stamp->time, last_look_.value_or(time))));
  try {
    report_.problem.clear();
    if (own) look_at_saved_file(own->spool);
    if (own && !own->checkpoint_dir.empty()) look_at_folder(*own);
    last_look_ = time;
  } catch (const std::exception& error) {
    report_.problem = error.what();
  }
}

void SaveWatcher::look_at_saved_file(const Spool& spool) {
  const std::optional<Spool::Touch> touch = spool.last_touch();
  if (touch && std::exchange(touch_, touch) != touch) note(last_look_);
}

void SaveWatcher::look_at_folder(const SbatchJob& own) {
  const Time began = os::now();
  if (!folder_) folder_.emplace(own.checkpoint_dir, own.max_loss, last_look_.value_or(began));
  if (began >= folder_is_due_) {
    own.spool.with_its_rights([&] { folder_->look(began); });
    folder_is_due_ = began + std::max(folder_->between_looks(), rest_per_scan * (os::now() - began));
  }
  note(folder_->report().latest);
  report_.problem = folder_->report().problem;
}

}  // namespace allot::slurm
