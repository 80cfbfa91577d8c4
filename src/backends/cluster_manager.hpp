// What a back end adds when its cluster has a manager of its own, with its own users, jobs and administrators.
//
// The manager may be slow or away, so no call here or in its `Backend` waits for it: a thread of the back end looks,
// carries out the orders, tries them again, and rings the doorbell.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/run.hpp"

namespace allot {

/// Where a job runs, as its manager says.
struct Whereabouts {
  Time start;
  std::vector<Part> parts;

  friend bool operator==(const Whereabouts&, const Whereabouts&) = default;
};

/// What a job that runs takes of one of its manager's own limits, such as a user's most jobs or a pool of licences.
struct Draw {
  std::string limit;  ///< In words that follow "it waits for room under", and are the same for all that draw on it.
  std::int64_t amount = 0;
  std::int64_t most = 0;

  friend bool operator==(const Draw&, const Draw&) = default;
};

/// On what terms a manager would start a job, so that nothing is stopped for one that it would not.
struct Clearance {
  std::string waits_for;
  std::vector<NodeRule> rules;
  std::vector<Draw> draws;
  Time holds_until = never;  ///< By the system's clock, unless there is news of the restrictions.
};

/// A job that a cluster's manager has for allot to place: one of Slurm's jobs, or a pod or a gang of them. One with
/// only `id` and `waits_for` keeps the place of a job that allot knows, until the back end can describe it again.
struct OutsideJob {
  /// What its owner calls it: "4711_3", "vision/job/train". It stays the same through stops and restarts, and may be
  /// used again once the job has left.
  std::string id;
  Time submitted;
  std::string home;        ///< Its account or namespace, by which the policy finds its team.
  JobRequest request;      ///< But for the team.
  std::string deployment;  ///< "NAMESPACE/NAME", for a pod of one. A service of the policy may name it.
  std::string revision;    ///< Of that Deployment's template. A rolling update replaces the pods of another.
  std::string waits_for;   ///< What must happen before it can start, to follow "it waits for": "job 12 to finish".
  std::string problem;     ///< What allot cannot understand or honour in it, and what its owner can do.
  std::vector<Draw> draws;
  /// It runs, and belongs to no run of the listing: somebody else started it. The server makes it a run and then calls
  /// `Backend::start`, which only lists it.
  std::optional<Whereabouts> running;
  /// It stands for this job of `allot submit`, so only `id` and `waits_for` count.
  std::optional<JobId> own;

  friend bool operator==(const OutsideJob&, const OutsideJob&) = default;
};

/// What has changed in a cluster. The first news has all its jobs.
struct News {
  std::vector<OutsideJob> jobs;            ///< New or changed.
  std::vector<std::string> left;           ///< Ended or vanished. If one had a run, the listing has that run's end.
  bool cluster_changed = false;            ///< In anything but what is `taken`.
  std::map<std::string, Resources> taken;  ///< By node, where that has changed.
  bool restrictions_changed = false;       ///< `Manager::clear` may give other answers.
  /// By limit, what the jobs that are not allot's to place have drawn, if that has changed.
  std::optional<std::map<std::string, std::int64_t>> drawn;
  /// Why the manager cannot be seen or given orders, for as long as that lasts. Nothing is decided meanwhile.
  std::string trouble;
};

/// For the owner of a job that waits.
struct Notice {
  enum class Kind : std::uint8_t {
    policy,   ///< More nodes would not help.
    no_room,  ///< More nodes would.
    refused,  ///< It will not start unless it, the policy or the cluster changes.
    running,  ///< It does not wait: the text says what a stop would cost it, and what the last one did.
  };

  Kind kind = Kind::policy;
  std::string text;          ///< One line.
  std::optional<JobId> job;  ///< Unless it was refused.

  friend bool operator==(const Notice&, const Notice&) = default;
};

class Manager {
 public:
  Manager() = default;
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  virtual ~Manager() = default;

  /// In lower case, as `--backend` has it.
  [[nodiscard]] virtual std::string name() const = 0;
  /// An observer changes nothing in its cluster, and gets no order but `start` for a job that is `running`.
  [[nodiscard]] virtual bool observes() const = 0;
  /// Whether its jobs' users are people of the policy. If not, a job's home alone entitles it to its team.
  [[nodiscard]] virtual bool knows_users() const = 0;

  /// Moves on to the latest view of the cluster. `Backend::cluster` and `Backend::list` answer from that same view, so
  /// a run's end comes together with what has become of its job.
  virtual News refresh() = 0;

  /// For a job of `allot submit`, of which the manager hears only at its start. It would run as `account`, in `home`.
  virtual Clearance clear(const Job& job, const std::string& account, const std::string& home) = 0;

  /// Shows it where the owner looks. It is called only with something new, and may be put off or overtaken.
  virtual void tell(const std::string& job, const Notice& notice) = 0;
  /// Ends a job that has no run and that allot will not start again. It is repeated after a restart.
  virtual void dismiss(const std::string& job, const std::string& why) = 0;
  /// The nodes that allot's own orders close now, whenever that changes. They are no outages of `Backend::cluster`.
  virtual void set_drained(const std::set<std::string>& nodes) = 0;
  /// An administrator wants the node back, whoever drained it.
  virtual void resume(const std::string& node) = 0;
  /// The number of replicas that a service wants of its `deployment`.
  virtual void scale(const std::string& deployment, int replicas) = 0;
};

}  // namespace allot
