// Follows the logs of pods, for the saves that they report. It copies the output of allot's own jobs into the state
// folder, since a pod's log goes when the pod is evicted.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "backends/kubernetes/annotation_signer.hpp"
#include "backends/kubernetes/api.hpp"
#include "backends/kubernetes/cluster_cache.hpp"
#include "backends/kubernetes/pod_saves.hpp"
#include "model/ids.hpp"

namespace allot::kubernetes {

class PodLogs {
 public:
  PodLogs(Api& api, PodSaves& saves, std::filesystem::path state);

  /// It may be repeated. If it `copies`, a pod's log is open from now until all of it has been copied.
  void follow(const Receipt& run, const std::vector<PodPtr>& pods, bool copies);
  /// The job's run is over.
  void forget(JobId job);
  /// Says whether a log has closed.
  bool tend();

  /// A line of allot's own.
  void say(JobId job, const std::string& words) const;
  [[nodiscard]] std::filesystem::path file_of(JobId job) const;

 private:
  struct Follower {
    JobId job{};
    RunId run{};
    PodPtr pod;
    bool copies = false;
    bool is_open = true;
    std::string prefix;
    std::string copied_until;  ///< The time of the last line.
    std::string unwritten;
    Api::Ticket ticket = Api::no_ticket;
    Duration next_attempt{};
    Duration last_sign{};  ///< Of life in the pod, or in its log.
    bool is_exhausted = false;
    bool has_complained = false;
  };

  void open(Follower& follower);
  void hear(Follower& follower, std::string_view line);
  void hear_of_end(Follower& follower, const Reply& reply);
  void write_out(Follower& follower) const;

  [[nodiscard]] std::filesystem::path bookmark_of(const Pod& pod) const;

  Api& api_;
  PodSaves& saves_;
  std::filesystem::path state_;
  std::map<std::string, Follower> followers_;  ///< By the pod's uid.
};

}  // namespace allot::kubernetes
