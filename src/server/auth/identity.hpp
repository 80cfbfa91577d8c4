// This folder says who a caller is (here), and what they may do (permissions.hpp).
// A caller is known by the Unix socket, a token, a browser's session, a sign-on proxy or MUNGE.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/people.hpp"
#include "server/auth/proxies.hpp"
#include "server/http/http.hpp"
#include "store/tokens.hpp"

namespace allot {

/// How a caller is known.
enum class Via : std::uint8_t { socket, admin_token, token, proxy, munge };

template <>
inline constexpr auto names<Via> =
    std::to_array<std::string_view>({"socket", "admin-token", "token", "proxy", "munge"});

}  // namespace allot

namespace allot::server {

inline constexpr std::string_view session_path = "/api/v1/session";
/// A login link's code begins so. It is sent as a token is, but only to log in.
inline constexpr std::string_view link_prefix = "login_";
/// It carries a session's key. A cookie would not do: a browser gives that to every port of the host, and so to any
/// job that serves a notebook there.
inline constexpr const char* session_header = "Allot-Page";

/// What the server was started with.
struct AccessRules {
  std::string admin_token;
  std::string own_user;
  uid_t own_id = 0;
  /// Runs the jobs that cannot run as their submitters. Without it, such jobs are refused.
  std::string shared_account;
  Proxies proxies;
  bool trusts_munge = false;  ///< Whoever has the cluster's MUNGE key may speak for any user, but not as the owner.
  std::int64_t max_waiting_per_user = 100'000;
  std::string origin;  ///< Where it listens on TCP: "http://127.0.0.1:7468".
};

struct Caller {
  Person person;
  Role role = Role::read_only;
  Via via = Via::socket;
  std::optional<std::int64_t> token;
  /// Root or the server's own user, on the socket or with the admin token: someone who could read the state folder.
  bool owns_server = false;
  /// Of the dashboard. The rest is then as it was for whoever logged in, but for what the policy has changed since.
  std::optional<std::int64_t> session;

  [[nodiscard]] const std::string& user() const { return person.name; }
};

/// Makes the tokens that are older than their users' accounts, or than this allot, end with those accounts too.
void bind_tokens_to_accounts(store::Database& database, Time now);

/// A Unix user whom a cluster's manager has identified.
Caller caller_named(const std::string& user, const Policy& policy);

/// Throws http::Refused for a change that a browser sends on behalf of another origin's page.
void refuse_other_origins(const http::Request& request);

/// The one place where a request's caller is established. Throws http::Refused if they are not known.
Caller caller_of(const http::Request& request, const AccessRules& rules, const Policy& policy,
                 store::Database& database, Time now);

}  // namespace allot::server
