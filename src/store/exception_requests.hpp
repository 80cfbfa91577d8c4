// Requests for exceptions, and what was decided.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/exception.hpp"
#include "store/database.hpp"

namespace allot {

enum class RequestState : std::uint8_t {
  pending,
  approved,  ///< It has not begun.
  active,
  suspended,  ///< The policy or the cluster has no room for it.
  denied,
  withdrawn,
  lapsed,  ///< Nobody decided it before its end.
  expired,
  ended,  ///< Early.
};

template <>
inline constexpr auto names<RequestState> = std::to_array<std::string_view>(
    {"pending", "approved", "active", "suspended", "denied", "withdrawn", "lapsed", "expired", "ended"});

constexpr bool is_open(RequestState state) { return state < RequestState::denied; }
constexpr bool is_granted(RequestState state) { return is_open(state) && state != RequestState::pending; }

struct RequestStep {
  Time time;
  RequestState state = RequestState::pending;
  std::string by;  ///< Empty for what allot did by itself.
  std::string note;
};

struct ExceptionRequest {
  Exception exception;  ///< As it was asked for and, once it is approved, as it was granted.
  std::string reason;
  std::vector<RequestStep> steps;  ///< The first is the asking.

  [[nodiscard]] std::int64_t id() const { return exception.request; }
  [[nodiscard]] RequestState state() const { return steps.back().state; }
  [[nodiscard]] const std::string& asked_by() const { return steps.front().by; }
};

/// A member that is empty rules nothing out.
struct RequestFilter {
  std::string team;  ///< With its subtree.
  std::string user;
  std::optional<Time> open_since;  ///< Leaves out those that were closed before then.
  std::int64_t after = 0;
  int limit = -1;
};

namespace store {

class ExceptionRequests {
 public:
  explicit ExceptionRequests(Database& database) : database_{database} {}

  /// Gives it an id, if it has none.
  void put(ExceptionRequest& request);

  [[nodiscard]] std::optional<ExceptionRequest> with_id(std::int64_t id) const;
  /// By id.
  [[nodiscard]] std::vector<ExceptionRequest> matching(const RequestFilter& filter) const;
  [[nodiscard]] std::vector<ExceptionRequest> open() const { return matching({.open_since = never}); }
  /// When one next begins, expires or lapses, or `never`.
  [[nodiscard]] Time next_due() const;

 private:
  Database& database_;
};

}  // namespace store
}  // namespace allot
