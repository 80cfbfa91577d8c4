#include "store/store.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "model/errors.hpp"
#include "store/damage.hpp"
#include "store/encoding.hpp"
#include "store/ids.hpp"
#include "store/schema.hpp"

namespace allot {
namespace {

using store::decode;
using store::encode;
using store::first_of;
using store::Row;
using store::Value;
using store::value_of;

template <typename T>
std::vector<T> decode_all(const store::Database& database, const std::string& sql, const std::vector<Value>& values) {
  return database.select(sql, values, [&](const Row& row) { return store::read_record<T>(database, row); });
}

std::vector<PolicyVersion> select_policies(const store::Database& database, const std::string& order) {
  return database.select("SELECT version, applied, user, source, text FROM policies " + order, {}, [](const Row& row) {
    return PolicyVersion{.version = static_cast<int>(row.integer(0)),
                         .applied = row.time(1),
                         .user = row.text(2),
                         .source = row.text(3),
                         .text = row.text(4)};
  });
}

/// For `instr`.
std::string states_in(const JobFilter& filter) {
  std::string states;
  for (const JobState state : filter.states) states += name_of(state);
  return states;
}

/// False if the filter's states, team and user already rule out every job that has ended.
bool may_have_ended(const store::Database& database, const JobFilter& filter) {
  if (filter.since == never) return false;
  if (!filter.states.empty() && std::ranges::none_of(filter.states, [](JobState one) { return has_ended(one); })) {
    return false;
  }
  return filter.since || filter.array ||
         database.integer(
             "SELECT 1 FROM past_jobs WHERE count > 0 AND (?1 = '' OR instr(?1, state) > 0)"
             " AND (?2 = '' OR instr(team || '/', ?2 || '/') = 1) AND (?3 = '' OR user = ?3) LIMIT 1",
             {states_in(filter), filter.team, filter.user}) != 0;
}

/// A search of the jobs, as SQL and its values.
class JobQuery {
 public:
  explicit JobQuery(const JobFilter& filter) : filter_{filter} {
    if (!filter.states.empty()) require("instr({}, state) > 0", states_in(filter));
    if (!filter.team.empty()) require("instr(team || '/', {}) = 1", filter.team + '/');
    if (!filter.user.empty()) require("user = {}", filter.user);
    if (!filter.name.empty()) require("name GLOB {}", filter.name);
    if (filter.array) require("array_id = {}", value_of(filter.array));
    if (filter.array_index) require("array_index = {}", value_of(filter.array_index));
    if (filter.held_by_another) conditions_ += " AND json_extract(record, '$.held_by') <> ''";
  }

  /// The second of the columns must be the id.
  std::string select(const store::Database& database, std::string_view columns) {
    const bool none_has_ended = !may_have_ended(database, filter_);
    const bool is_recent = !none_has_ended && (filter_.since || filter_.last_ended);
    const bool searches_history = !none_has_ended && !is_recent && !filter_.array;
    const std::string after = bind(number(filter_.after));
    std::string sql = fmt::format("SELECT {} FROM jobs {} WHERE id > {}{}", columns,
                                  searches_history ? "INDEXED BY jobs_in_brief" : "", after, conditions_);
    // The sign keeps the index of ends out of a search of one array.
    if (none_has_ended || is_recent) sql += filter_.array ? " AND +ended IS NULL" : " AND ended IS NULL";
    if (is_recent) {
      // Each half is answered from the index of ends, so the cost grows neither with the history nor with the queue.
      const std::string ended = ended_jobs();
      sql += fmt::format(
          " UNION ALL SELECT {} FROM jobs WHERE id > {} AND id IN (SELECT id {} ORDER BY ended DESC, id DESC LIMIT {})",
          columns, after, ended, bind(value_of(filter_.last_ended.value_or(-1))));
    }
    return sql + " ORDER BY 2 LIMIT " + bind(value_of(filter_.limit.value_or(-1)));
  }

  std::string ended_jobs() {
    return fmt::format("FROM jobs WHERE ended > {}{}", bind(value_of(filter_.since.value_or(Time::min()))),
                       conditions_);
  }

  [[nodiscard]] const std::vector<Value>& values() const { return values_; }

 private:
  std::string bind(Value value) {
    values_.push_back(std::move(value));
    return fmt::format("?{}", values_.size());
  }

  void require(std::string_view condition, Value value) {
    conditions_.append(" AND ").append(fmt::format(fmt::runtime(condition), bind(std::move(value))));
  }

  const JobFilter& filter_;
  std::string conditions_;
  std::vector<Value> values_;
};

}  // namespace

Store::Store(const std::filesystem::path& file) : database_{file} { store::migrate(database_, store::migrations()); }

CommandId Store::add(const JobCommand& command) {
  return CommandId{database_.insert("INSERT INTO commands (command) VALUES (?)", {encode(command)})};
}

JobCommand Store::command(CommandId id) const {
  auto found = decode_all<JobCommand>(
      database_, "SELECT command, id, (SELECT min(id) FROM jobs WHERE command = ?1) FROM commands WHERE id = ?1",
      {static_cast<std::int64_t>(id)});
  ensure(!found.empty(), "every job has a command");
  return std::move(found.front());
}

JobId Store::next_job_id() const { return JobId{store::last_id(database_, "jobs") + 1}; }

void Store::put(const JobRecord& record) {
  const JobRequest& request = record.job.request;
  const std::optional<ArrayMember>& member = request.array;
  database_.execute(
      "INSERT INTO jobs (id, state, team, user, name, array_id, array_index, ended, command, record)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
      " ON CONFLICT (id) DO UPDATE SET state = excluded.state, ended = excluded.ended, record = excluded.record",
      {number(record.job.id), value_of(record.state), request.team, request.user, request.name,
       member ? value_of(member->array) : nullptr, member ? value_of(member->index) : nullptr, value_of(record.ended),
       static_cast<std::int64_t>(record.command), encode(record)});
}

std::optional<JobRecord> Store::job(JobId id) const {
  return first_of(decode_all<JobRecord>(database_, "SELECT record, id, id FROM jobs WHERE id = ?", {number(id)}));
}

std::optional<JobId> Store::job_known_as(const std::string& outside) const {
  const JobId job{database_.integer("SELECT coalesce(max(job), 0) FROM outside_jobs WHERE name = ?", {outside})};
  return job == JobId{} ? std::nullopt : std::optional{job};
}

std::vector<JobRecord> Store::jobs(const JobFilter& filter) const {
  JobQuery query{filter};
  const std::string sql = query.select(database_, "record, id, id");
  return decode_all<JobRecord>(database_, sql, query.values());
}

std::vector<JobId> Store::job_ids(const JobFilter& filter) const {
  JobQuery query{filter};
  const std::string sql = query.select(database_, "NULL, id");
  return database_.select(sql, query.values(), [](const Row& row) { return JobId{row.integer(1)}; });
}

std::int64_t Store::count_ended(const JobFilter& filter) const {
  JobQuery query{filter};
  const std::string sql = "SELECT count(*) " + query.ended_jobs();
  return database_.integer(sql, query.values());
}

std::optional<JobState> Store::state_of(JobId job) const {
  return first_of(database_.select("SELECT state FROM jobs WHERE id = ?", {number(job)},
                                   [](const Row& row) { return row.choice<JobState>(0); }));
}

std::int64_t Store::waiting_jobs_of(const std::string& user) const {
  return database_.integer("SELECT count FROM waiting_jobs WHERE user = ?", {user});
}

std::vector<std::string> Store::teams_with_jobs() const {
  return database_.select("SELECT DISTINCT team FROM jobs WHERE ended IS NULL ORDER BY team", {},
                          [](const Row& row) { return row.text(0); });
}

void Store::put(const IdempotencyKey& key, JobId job) {
  database_.execute("INSERT INTO idempotency_keys (job, user, key, digest) VALUES (?, ?, ?, ?)",
                    {number(job), key.user, key.key, key.digest});
}

std::optional<EarlierSubmission> Store::submission_with(const IdempotencyKey& key) const {
  std::optional<EarlierSubmission> found;
  database_.for_each(
      "SELECT job, digest FROM idempotency_keys WHERE user = ? AND key = ?", {key.user, key.key},
      [&](const Row& row) { found = {.job = JobId{row.integer(0)}, .same = row.text(1) == key.digest}; });
  return found;
}

RunId Store::last_run_id() const { return RunId{store::last_id(database_, "runs")}; }

void Store::put(const Run& run, std::optional<int> exit_code) {
  database_.execute(
      "INSERT INTO runs (id, job, ended, exit_code, run) VALUES (?, ?, ?, ?, ?) ON CONFLICT (id)"
      " DO UPDATE SET ended = excluded.ended, exit_code = excluded.exit_code, run = excluded.run",
      {number(run.id), number(run.job), value_of(run.end), value_of(exit_code), encode(run)});
}

std::vector<RunRecord> Store::runs_of(JobId job) const {
  std::vector<RunRecord> found;
  database_.for_each("SELECT run, id, job, exit_code FROM runs WHERE job = ? ORDER BY id", {number(job)},
                     [&](const Row& row) {
                       found.push_back({.run = store::read_record<Run>(database_, row)});
                       if (const auto exit_code = row.integer_or_null(3))
                         found.back().exit_code = static_cast<int>(*exit_code);
                     });
  return found;
}

std::vector<Run> Store::open_runs() const {
  return decode_all<Run>(database_, "SELECT run, id, job FROM runs WHERE ended IS NULL ORDER BY id", {});
}

std::vector<Run> Store::runs_that_count(Time since) const {
  return decode_all<Run>(database_,
                         "SELECT run, id, job FROM runs WHERE id IN (SELECT id FROM runs WHERE ended >= ?"
                         " OR job IN (SELECT id FROM jobs WHERE ended IS NULL)) ORDER BY id",
                         {value_of(since)});
}

void Store::put(const PolicyVersion& version) {
  database_.execute("INSERT INTO policies (version, applied, user, source, text) VALUES (?, ?, ?, ?, ?)",
                    {value_of(version.version), value_of(version.applied), version.user, version.source, version.text});
}

std::optional<PolicyVersion> Store::policy_in_force() const {
  return first_of(select_policies(database_, "ORDER BY version DESC LIMIT 1"));
}

std::vector<PolicyVersion> Store::policies() const { return select_policies(database_, "ORDER BY version"); }

void Store::put_startup_policy(const std::string& text) { put_document("startup_policy", text); }
std::optional<std::string> Store::startup_policy() const { return document("startup_policy"); }

void Store::put(const std::vector<Claim>& claims) { put_document("claims", encode(claims)); }
std::vector<Claim> Store::claims() const { return decode<std::vector<Claim>>(document("claims").value_or("[]")); }

void Store::put(const std::vector<Earmark>& earmarks) { put_document("earmarks", encode(earmarks)); }
std::vector<Earmark> Store::earmarks() const {
  return decode<std::vector<Earmark>>(document("earmarks").value_or("[]"));
}

void Store::put(const Orders& orders) { put_document("orders", encode(orders)); }
Orders Store::orders() const { return decode<Orders>(document("orders").value_or("{}")); }

void Store::put_clock(Time time) { put_document("clock", encode(time)); }

std::optional<Time> Store::clock() const {
  const std::optional<std::string> found = document("clock");
  if (!found) return std::nullopt;
  return decode<Time>(*found);
}

void Store::put_document(const std::string& name, const std::string& document) {
  database_.execute("INSERT OR REPLACE INTO documents (name, document) VALUES (?, ?)", {name, document});
}

std::optional<std::string> Store::document(const std::string& name) const {
  std::optional<std::string> found;
  database_.for_each("SELECT document FROM documents WHERE name = ?", {name},
                     [&](const Row& row) { found = row.text(0); });
  return found;
}

}  // namespace allot
