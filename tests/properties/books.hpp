// The auditor's own account of a simulation, made from the decisions alone and by the plainest means.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "properties/world.hpp"

namespace allot::properties {

/// A run that holds GPUs, or a claim.
struct Tenant {
  Run run;
  Job job;
  bool claimed = false;

  [[nodiscard]] bool stays() const { return !run.stop; }
  [[nodiscard]] bool charged() const { return !run.best_effort_since; }
  [[nodiscard]] bool is_ripe(Time now) const;
  [[nodiscard]] bool is_on(const std::string& node) const;
};

using Filter = std::function<bool(const Tenant&)>;

/// A team, or one of its users, in a pool.
struct Party {
  std::string team;
  std::string pool;
  std::optional<std::string> user;

  [[nodiscard]] bool has(const Run& run) const;
};

class Books {
 public:
  Books(const World& world, const Simulation& simulation) : world_{world}, simulation_{simulation} {}

  /// Call after each step.
  void catch_up();

  [[nodiscard]] Time now() const { return simulation_.now(); }
  [[nodiscard]] const World& world() const { return world_; }
  [[nodiscard]] const Policy& policy() const { return world_.policy; }
  [[nodiscard]] const Engine& engine() const { return simulation_.engine(); }
  [[nodiscard]] const Decisions& decisions() const { return simulation_.decisions(); }
  [[nodiscard]] const JobResult& result(JobId job) const { return simulation_.job(job); }
  [[nodiscard]] const std::map<RunId, Tenant>& tenants() const { return tenants_; }
  [[nodiscard]] const Tenant* tenant_of(JobId job) const;
  /// Every run that has started.
  [[nodiscard]] const std::map<RunId, Run>& runs() const { return runs_; }
  [[nodiscard]] const std::vector<const Job*>& waiting() const { return waiting_; }
  /// Those that were started or claimed in this step.
  [[nodiscard]] const std::vector<RunId>& granted() const { return granted_; }

  [[nodiscard]] Gpus in_use(const Party& party, const Filter& counts) const;
  /// The same, by the GPUs that the runs keep from others.
  [[nodiscard]] Gpus weight(const Party& party, const Filter& counts) const;
  [[nodiscard]] Gpus weight(const Run& run) const;
  /// With its reservations, and shrunk as the pool is now.
  [[nodiscard]] Gpus guarantee(const Party& party, Time time) const;
  [[nodiscard]] Gpus reserved(const Party& party, Time time) const;
  /// The least that it will be, with only those reservations of its own that stay open.
  [[nodiscard]] Gpus lasting_guarantee(const Party& party, Time until) const;
  /// Whether a pool is smaller than its guarantees.
  [[nodiscard]] bool has_shrunk(const std::string& pool) const;
  [[nodiscard]] Gpus limit(const Party& party, Time time) const;
  /// The job's teams from the top down and, in each, its user.
  [[nodiscard]] std::vector<Party> bound_by(const JobRequest& request, const std::string& pool) const;
  /// The parties that compete on a job's behalf, from the top down.
  [[nodiscard]] std::vector<Party> path(const JobRequest& request, const std::string& pool) const;
  /// Teams' usage is compared at each of these, and a team's own is brought up to date when its GPUs change.
  [[nodiscard]] Time last_tick() const {
    return std::chrono::floor<std::chrono::duration<std::int64_t, std::ratio<300>>>(now());
  }
  /// Charged GPU time beyond the guarantee, from the beginning of the last tick's window.
  [[nodiscard]] GpuTime usage(const Party& party, Time until) const;
  [[nodiscard]] const Team* spent_budget(const std::string& team, Time time) const;
  /// Less the work that was destroyed.
  [[nodiscard]] Duration time_used(JobId job, bool with_this_run = true) const;
  [[nodiscard]] const JobRequest& request(JobId job) const { return requests_.at(job); }
  [[nodiscard]] bool has_terms_of_lending() const;
  [[nodiscard]] bool follows_a_plan(const std::string& pool) const;
  [[nodiscard]] int height(const std::string& tier) const;

  /// Its GPUs are the whole ones or, if there are none, the most that is left of one.
  [[nodiscard]] Resources free(const Node& node, const Filter& counts) const;
  /// With all that is left of shared ones.
  [[nodiscard]] Gpus free_gpus(const Node& node, const Filter& counts) const;
  /// Whether a run of this team may be on the node at that time, for all that is known now.
  [[nodiscard]] bool is_open(const Node& node, const std::string& team, bool charged, Time time) const;
  [[nodiscard]] bool is_reserved_for(const std::string& node, const std::string& team, Time time) const;

 private:
  [[nodiscard]] Gpus written_guarantee(const Party& party, Time time) const;
  /// Its GPUs in service, and the sum of its guarantees.
  [[nodiscard]] std::pair<Gpus, Gpus> cover(const std::string& pool) const;
  [[nodiscard]] PoolSize pool_size(const std::string& pool) const;

  const World& world_;
  const Simulation& simulation_;
  std::map<RunId, Tenant> tenants_;
  std::map<RunId, Run> runs_;
  std::map<JobId, JobRequest> requests_;  ///< Of the jobs that have had a run or a claim.
  std::set<RunId> known_;
  std::vector<RunId> granted_;
  std::vector<const Job*> waiting_;
  std::size_t ended_ = 0;
};

/// By trying every set of nodes: the fewest racks in which the job fits, if it does.
std::optional<std::size_t> fewest_racks(const Cluster& cluster, const JobRequest& request, const std::string& pool,
                                        const std::function<Resources(const Node&)>& free);

bool may_use(const Node& node, const JobRequest& request);

}  // namespace allot::properties
