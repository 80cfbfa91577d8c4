// The auditor, which checks each rule of scheduling at every step of a random world, from books of its own.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "properties/books.hpp"

namespace allot::properties {

/// What the checks found, and how often each was put to the test.
class Findings {
 public:
  /// `promise` must be a literal.
  void expect(bool holds, std::string_view promise, JobId job, const Books& books);

  [[nodiscard]] const std::vector<std::string>& breaches() const { return breaches_; }
  [[nodiscard]] const std::map<std::string_view, std::size_t>& checked() const { return checked_; }

 private:
  std::vector<std::string> breaches_;
  std::map<std::string_view, std::size_t> checked_;
};

/// What each new run got, and what the runs that go on may hold.
void audit_runs(const Books& books, Findings& findings);
/// Whether each stop was allowed, and needed.
void audit_stops(const Books& books, Findings& findings);
/// What each stop destroyed, where jobs that cannot save started, and whose guarantee they borrowed.
void audit_losses(const Books& books, Findings& findings);

/// Whether each waiting job has to wait, for the reason that is given.
void audit_reasons(const Books& books, Findings& findings);

/// The promises that name a time by which a job starts.
class Deadlines {
 public:
  void audit(const Books& books, Findings& findings);

 private:
  void audit_guarantees(const Books& books, Findings& findings);
  void audit_claims(const Books& books, Findings& findings);
  void audit_moves(const Books& books, Findings& findings);
  void audit_bounds(const Books& books, Findings& findings);

  std::map<JobId, Time> entitled_since_;
  std::map<JobId, std::vector<RunId>> stopped_for_;
  std::vector<RunId> moving_;
  std::map<JobId, Span> bounds_;  ///< When each was given, and what it said.
};

inline bool stays(const Tenant& tenant) { return tenant.stays(); }
inline bool has_started(const Tenant& tenant) { return !tenant.claimed; }
inline bool stays_charged(const Tenant& tenant) { return tenant.stays() && tenant.charged(); }

/// Until when GPUs are earmarked for a waiting job, if any are.
std::optional<Time> earmarked_until(const Books& books, JobId job);
/// Whether any job waits for minimum runtimes, saves or time limits, with or without an earmark.
bool any_job_waits_for_runs(const Books& books);

/// Whether an outage began in a span of time, its ends included.
bool outage_began(const Books& books, Time from, Time until);

}  // namespace allot::properties
