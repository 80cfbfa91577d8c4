// What Slurm would allow a job now, known before anything is stopped for it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "backends/slurm/partition_choice.hpp"
#include "backends/slurm/squeue_row.hpp"

namespace allot::slurm {

/// What a refusal has taught of a job, whose cause allot could not foresee. For a while nothing is stopped for it.
struct Lesson {
  std::string why;
  std::set<std::string> nodes;  ///< That Slurm would not give it. They are tried last.
  Time until;

  friend bool operator==(const Lesson&, const Lesson&) = default;
};

/// Who runs jobs on a node.
struct Tenancy {
  std::set<std::string> users;
  bool is_private = false;  ///< Slurm lets no other user in.

  friend bool operator==(const Tenancy&, const Tenancy&) = default;
};

/// It never changes, so the server's thread can judge the jobs of `allot submit` by it.
struct Restrictions {
  std::shared_ptr<const Site> site;
  std::shared_ptr<const std::vector<Node>> nodes;
  Partitions partitions;
  std::map<JobId, Lesson> own_lessons;
  // These change all the time, so they are left empty while no job depends on them.
  std::map<std::string, Tenancy> tenancies;
  std::set<std::string> waiting_users;
  std::map<std::string, Resources> free;

  friend bool operator==(const Restrictions&, const Restrictions&) = default;
};

struct Applicant {
  Consumer consumer;  ///< In the first of its partitions, and for the least time that it would accept.
  bool is_private = false;
  bool can_take_whole_nodes = false;
  const Lesson* lesson = nullptr;
};

struct Verdict {
  Clearance clearance;
  bool needs_whole_nodes = false;  ///< Nothing else would rid them of other users.
  bool follows_use = false;        ///< It may change whenever a job starts or ends.
};

/// With its resources as Slurm counts them, but for the types of its GPUs.
Consumer consumer_of(const JobRequest& request, std::int64_t nodes);
Consumer consumer_of(const SqueueRow& row, const JobRequest& request, std::int64_t nodes);

class Clearer {
 public:
  explicit Clearer(std::shared_ptr<const Restrictions> restrictions);

  [[nodiscard]] bool is_of(const Restrictions& restrictions) const { return &restrictions == restrictions_.get(); }
  /// Adds to a request of `allot submit` what Slurm would give it or ask of it wherever it ran.
  void fit_own(JobRequest& request) const;
  Verdict judge(const Applicant& applicant, const JobRequest& request, Time now);
  Clearance clear_own(const Job& job, const std::string& user, const std::string& account, Time now);

 private:
  enum class Space : std::uint8_t { capacity, free };

  /// Adds the rule if the job still has room with it, and says so.
  bool narrow(const JobRequest& request, NodeRule rule, Space space, Clearance& clearance);
  [[nodiscard]] bool has_room(const JobRequest& request, const NodeChoice& choice, Space space) const;
  [[nodiscard]] NodeRule nodes_with_room(const JobRequest& request, const std::set<std::string>& shunned) const;
  void avoid_reservations(const Applicant& applicant, const JobRequest& request, Time now, Clearance& clearance);
  void avoid_other_users(const Applicant& applicant, const JobRequest& request, Verdict& verdict);
  void heed(const Lesson& lesson, const JobRequest& request, Clearance& clearance);

  std::shared_ptr<const Restrictions> restrictions_;
  Gpus most_gpus_;
  std::map<std::tuple<NodeChoice, Resources, std::optional<int>, std::vector<Members>, Space>, bool> rooms_;
};

}  // namespace allot::slurm
