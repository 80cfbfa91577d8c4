#include "backends/kubernetes/pod_logs.hpp"

#include <system_error>
#include <tuple>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>

#include "backends/kubernetes/api_calls.hpp"
#include "backends/local/run_log.hpp"
#include "backends/log_file.hpp"
#include "os/clocks.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

/// For how long a silent log may hold up the end of its run.
constexpr Duration patience_with_silence = 5s;

}  // namespace

PodLogs::PodLogs(Api& api, PodSaves& saves, std::filesystem::path state)
    : api_{api}, saves_{saves}, state_{std::move(state)} {
  os::make_private_folder(file_of({}).parent_path());
}

void PodLogs::follow(const Receipt& run, const std::vector<PodPtr>& pods, bool copies) {
  for (const PodPtr& pod : pods) {
    if (followers_.contains(pod->uid)) continue;
    // A pod has a bookmark for as long as its run lasts, so one that has ended and has none was copied whole.
    const std::optional<std::string> bookmark = copies ? os::read_file(bookmark_of(*pod)) : std::nullopt;
    if (!bookmark && !pod->is_live()) continue;
    if (!bookmark && copies) std::ignore = os::Descriptor::try_open(bookmark_of(*pod), O_WRONLY | O_CREAT);
    Follower& follower = followers_[pod->uid] = {.job = run.job, .run = run.run, .pod = pod, .copies = copies};
    if (run.pods > 1) follower.prefix = fmt::format("[{}] ", pod->requirements->index.value_or(0));
    follower.copied_until = bookmark.value_or("");
    follower.last_sign = os::uptime();
    pod->log_is_open = copies;
  }
}

void PodLogs::forget(JobId job) {
  // Only `tend` may touch a request that is under way, so it is left to do the rest.
  for (auto& [uid, follower] : followers_) {
    if (follower.job == job) follower.job = JobId{};
  }
}

bool PodLogs::tend() {
  const Duration now = os::uptime();
  bool has_closed_one = false;
  for (auto& [uid, follower] : followers_) {
    TrackedPod& pod = *follower.pod;
    if (!follower.is_open) continue;
    const bool is_wanted = follower.job != JobId{};
    if (is_wanted) write_out(follower);
    if (pod.is_live()) follower.last_sign = now;
    if (!is_wanted || follower.is_exhausted || now > follower.last_sign + patience_with_silence) {
      api_.cancel(follower.ticket);
      follower.is_open = pod.log_is_open = false;
      has_closed_one = true;
    } else if (follower.ticket == Api::no_ticket &&
               (!pod.is_live() || (pod.phase != Phase::pending && now >= follower.next_attempt))) {
      open(follower);
    }
  }
  std::erase_if(followers_, [&](const auto& one) {
    std::error_code ignored;
    if (one.second.job == JobId{}) std::filesystem::remove(bookmark_of(*one.second.pod), ignored);
    return one.second.job == JobId{};
  });
  return has_closed_one;
}

void PodLogs::open(Follower& follower) {
  // The API server counts `since` in whole seconds, so some lines come again. Their times sort as text.
  const auto on_line = [this, &follower, since = follower.copied_until](std::string_view line) {
    const std::size_t space = line.find(' ');
    if (space == std::string_view::npos || line.substr(0, space) <= since) return;
    follower.copied_until = line.substr(0, space);
    hear(follower, line.substr(space + 1));
  };
  const auto on_end = [this, &follower](const Reply& reply) { hear_of_end(follower, reply); };
  follower.ticket = api_.send(log_request(*follower.pod, follower.copied_until), on_end, on_line);
}

void PodLogs::hear(Follower& follower, std::string_view line) {
  if (follower.job == JobId{}) return;
  follower.last_sign = os::uptime();
  if (age_of_save_in(line)) saves_.date(follower.run, follower.pod);
  if (follower.copies) {
    follower.unwritten.append(follower.prefix).append(line);
  } else if (std::exchange(follower.has_complained, false)) {
    saves_.set_problem(follower.run, "");
  }
}

void PodLogs::hear_of_end(Follower& follower, const Reply& reply) {
  follower.ticket = Api::no_ticket;
  follower.next_attempt = os::uptime() + (reply.ok() ? 1s : 5s);
  follower.is_exhausted = !follower.pod->is_live();
  if (reply.ok() || reply.status == 0 || reply.status == 404 || follower.job == JobId{}) return;
  if (std::exchange(follower.has_complained, true)) return;
  const std::string problem = fmt::format("cannot read pod {}'s log: {}", follower.pod->name.name, reply.trouble);
  if (follower.copies) {
    follower.unwritten += fmt::format("allot: {}\n", problem);
  } else {
    saves_.set_problem(follower.run, "allot " + problem);
  }
}

void PodLogs::write_out(Follower& follower) const {
  if (follower.unwritten.empty()) return;
  try {
    local::RunLog{file_of(follower.job)}.write(std::exchange(follower.unwritten, {}));
    os::replace_file(bookmark_of(*follower.pod), follower.copied_until, os::Survives::crash);
  } catch (const std::system_error&) {
    // On a full disk it costs a run its output, or some lines twice after a restart, and not its life.
    follower.has_complained = true;
  }
}

void PodLogs::say(JobId job, const std::string& words) const { local::RunLog{file_of(job)}.say(words); }

std::filesystem::path PodLogs::file_of(JobId job) const { return log_file_of(state_, job); }

std::filesystem::path PodLogs::bookmark_of(const Pod& pod) const {
  return state_ / "kubernetes" / (pod.uid + ".since");
}

}  // namespace allot::kubernetes
