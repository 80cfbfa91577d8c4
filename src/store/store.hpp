// Everything that the server must not forget, in SQLite. Each other header here is a table or two.
// A change of the schema is a new file in migrations/.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/job_command.hpp"
#include "store/database.hpp"
#include "store/records.hpp"

namespace allot {

/// Which jobs to list. A member that is empty rules nothing out.
struct JobFilter {
  std::vector<JobState> states;
  std::string team;  ///< With its subtree.
  std::string user;
  std::string name;  ///< A glob.
  std::optional<JobId> array;
  std::optional<int> array_index;
  std::optional<Time> since;      ///< Leaves out the jobs that had ended by then: with `never`, all that have ended.
  std::optional<int> last_ended;  ///< Of those that have ended, only so many of the latest.
  bool held_by_another = false;
  JobId after{};
  std::optional<int> limit;
};

class Store {
 public:
  /// Creates the database, or brings it to the current schema.
  explicit Store(const std::filesystem::path& file);

  /// See `Database::transaction`.
  void transaction(const std::function<void()>& work) { database_.transaction(work); }

  CommandId add(const JobCommand& command);
  [[nodiscard]] JobCommand command(CommandId id) const;

  [[nodiscard]] JobId next_job_id() const;
  void put(const JobRecord& record);
  [[nodiscard]] std::optional<JobRecord> job(JobId id) const;
  /// The latest that its cluster's manager called so.
  [[nodiscard]] std::optional<JobId> job_known_as(const std::string& outside) const;
  /// By id.
  [[nodiscard]] std::vector<JobRecord> jobs(const JobFilter& filter) const;
  [[nodiscard]] std::vector<JobId> job_ids(const JobFilter& filter) const;
  /// How many of the jobs that match have ended, whatever `last_ended`, `after` and `limit` are.
  [[nodiscard]] std::int64_t count_ended(const JobFilter& filter) const;
  /// Nothing if there is no such job. It is quicker than reading the job.
  [[nodiscard]] std::optional<JobState> state_of(JobId job) const;
  [[nodiscard]] std::int64_t waiting_jobs_of(const std::string& user) const;
  /// Those that have jobs which have not ended.
  [[nodiscard]] std::vector<std::string> teams_with_jobs() const;

  /// It lasts as long as the job is kept.
  void put(const IdempotencyKey& key, JobId job);
  [[nodiscard]] std::optional<EarlierSubmission> submission_with(const IdempotencyKey& key) const;

  [[nodiscard]] RunId last_run_id() const;
  void put(const Run& run, std::optional<int> exit_code = {});
  [[nodiscard]] std::vector<RunRecord> runs_of(JobId job) const;
  /// Those that have not ended, by id.
  [[nodiscard]] std::vector<Run> open_runs() const;
  /// By id: all runs of the jobs that have not ended, and others that ended at `since` or later.
  [[nodiscard]] std::vector<Run> runs_that_count(Time since) const;

  void put(const PolicyVersion& version);
  /// Nothing only before the first is put.
  [[nodiscard]] std::optional<PolicyVersion> policy_in_force() const;
  /// Oldest first.
  [[nodiscard]] std::vector<PolicyVersion> policies() const;
  /// The text of the file that the server was last started with.
  void put_startup_policy(const std::string& text);
  [[nodiscard]] std::optional<std::string> startup_policy() const;

  void put(const std::vector<Claim>& claims);
  [[nodiscard]] std::vector<Claim> claims() const;
  void put(const std::vector<Earmark>& earmarks);
  [[nodiscard]] std::vector<Earmark> earmarks() const;

  void put(const Orders& orders);
  [[nodiscard]] Orders orders() const;

  /// The time of the last change.
  void put_clock(Time time);
  [[nodiscard]] std::optional<Time> clock() const;

  /// Small values that are read and written whole.
  void put_document(const std::string& name, const std::string& document);
  [[nodiscard]] std::optional<std::string> document(const std::string& name) const;

  /// For the tables that have files of their own, such as `store::Events`.
  store::Database& database() { return database_; }
  [[nodiscard]] const store::Database& database() const { return database_; }

 private:
  store::Database database_;
};

}  // namespace allot
