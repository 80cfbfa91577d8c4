#include "server/auth/identity.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "os/accounts.hpp"
#include "os/munge.hpp"
#include "server/auth/secrets.hpp"
#include "store/dashboard/sessions.hpp"

namespace allot::server {
namespace {

using http::Refused;
using http::Status;

/// As in login.defs. The accounts below it are the system's own.
constexpr uid_t first_persons_id = 1000;

Refused unknown(const std::string& why) { return {Status::unauthorized, why}; }

Refused no_token() { return unknown("the token is missing or wrong; send 'Authorization: Bearer TOKEN'"); }

Person person_named(const std::string& name, std::set<std::string, std::less<>> more_groups = {}) {
  return {.name = name, .is_in = [name, groups = std::move(more_groups)](std::string_view group) {
            return groups.contains(group) || os::is_in_group(name, std::string{group});
          }};
}

Role role_under(const Policy& policy, const Person& person) {
  if (person.is_among(policy.administrators)) return Role::administrator;
  return person.is_among(policy.read_only) ? Role::read_only : Role::member;
}

Caller owner(const std::string& name, Via via) {
  return {.person = person_named(name), .role = Role::administrator, .via = via, .owns_server = true};
}

Caller on_socket(uid_t user, const AccessRules& rules, const Policy& policy) {
  if (user == rules.own_id) return owner(rules.own_user, Via::socket);
  if (user == 0) return owner(os::name_of_user(user), Via::socket);
  const Person person = person_named(os::name_of_user(user));
  return {.person = person, .role = role_under(policy, person), .via = Via::socket};
}

/// The token is not revoked for it, since a directory service that is down may deny an account that it has.
void require_account(const Token& token) {
  if (!token.account) return;
  const std::optional<os::Account> account = os::account_named(token.user);
  if (account && (token.account == account->id || token.account == Token::some_account)) return;
  throw unknown(
      fmt::format("this token was made for an account, {}, that the server's machine no longer has", token.user));
}

Caller with_token(const Token& token, const Policy& policy, Time now) {
  if (token.revoked) throw unknown(fmt::format("this token was revoked at {}", policy.zone.format(*token.revoked)));
  if (token.expires <= now) throw unknown(fmt::format("this token expired at {}", policy.zone.format(token.expires)));
  require_account(token);
  const Person person = person_named(token.user);
  // What people make for themselves is never worth more than they are now.
  const bool granted = token.role == Role::administrator && token.by_owner;
  const Role role = granted ? token.role : std::min(token.role, role_under(policy, person));
  return {.person = person, .role = role, .via = Via::token, .token = token.id};
}

/// Browsers send `Sec-Fetch-Site` only over TLS and to loopback, and `Origin` with every change. Programs send neither.
bool is_from_another_origin(const http::Request& request) {
  if (const std::string site = request.header("Sec-Fetch-Site"); !site.empty()) return site != "same-origin";
  const std::string origin = request.header("Origin");
  const std::string host = request.header("Host");
  return !origin.empty() && origin != "http://" + host && origin != "https://" + host;
}

/// The proxy signs in whatever a browser sends, and other sites can make it send forms, but not these types.
void refuse_forms(const http::Request& request) {
  const std::string type = request.header("Content-Type");
  if (request.method == "GET" || request.method == "DELETE" || absl::StartsWithIgnoreCase(type, "application/json") ||
      absl::StartsWithIgnoreCase(type, "application/octet-stream")) {
    return;
  }
  throw Refused{Status::forbidden, "through the sign-on proxy, a change needs 'Content-Type: application/json'"};
}

Caller through_proxy(const std::string& name, const http::Request& request, const Proxies& proxies,
                     const Policy& policy) {
  // A header that was sent twice has been joined with a comma.
  if (name.size() > max_name_length || printable(name) != name || name.find(',') != std::string::npos) {
    throw unknown(fmt::format("the proxy's {} is not one user's name: {}", proxies.user_header, in_quotes(name)));
  }
  if (const auto account = os::account_named(name);
      account && (account->id < first_persons_id || account->name != name)) {
    throw Refused{Status::forbidden,
                  fmt::format("{} stands for an account here that the proxy cannot speak for", in_quotes(name))};
  }
  refuse_forms(request);
  std::set<std::string, std::less<>> groups;
  const std::string listed = request.header(proxies.groups_header);
  for (const auto group : absl::StrSplit(listed, ',')) groups.emplace(absl::StripAsciiWhitespace(group));
  const Person person = person_named(name, std::move(groups));
  return {.person = person, .role = role_under(policy, person), .via = Via::proxy};
}

Caller through_munge(const std::string& credential, const http::Request& request, const AccessRules& rules,
                     const Policy& policy) {
  if (!rules.trusts_munge) throw unknown("MUNGE: the server was started without --munge");
  if (!request.vouched_for) {
    os::Vouched vouched;
    try {
      vouched = os::read_munge_credential(credential);
    } catch (const std::runtime_error& error) {
      throw unknown(error.what());
    }
    // Slurm sends its own credentials unencrypted, and none of those may serve here.
    if (vouched.payload != fmt::format("allot {} {}", request.method, request.target)) {
      throw unknown("MUNGE: the credential was made for something else");
    }
    request.vouched_for = vouched.user;
  }
  const std::optional<os::Account> account = os::account_of(*request.vouched_for);
  if (!account) {
    throw unknown(fmt::format("MUNGE: the server's machine has no user with the id {}", *request.vouched_for));
  }
  Caller caller = caller_named(account->name, policy);
  caller.via = Via::munge;
  return caller;
}

/// Whoever it was that logged in, if they still could.
Caller in_session(const Session& session, const AccessRules& rules, const Policy& policy, store::Database& database,
                  Time now) {
  const Credential& credential = session.credential;
  Caller caller;
  if (credential.token) {
    caller = with_token(store::Tokens{database}.with_id(*credential.token).value(), policy, now);
  } else if (credential.unix_user) {
    const auto user = static_cast<uid_t>(*credential.unix_user);
    caller = on_socket(user, rules, policy);
    if (credential.unix_name.empty() ? !os::account_of(user) : credential.unix_name != caller.user()) {
      throw unknown("the account that logged in has been removed");
    }
  } else if (credential.admin_token == digest_of(rules.admin_token)) {
    caller = owner(rules.own_user, Via::admin_token);
  } else {
    throw unknown("the admin token has been changed; log in again");
  }
  caller.session = session.id;
  return caller;
}

Session session_by_key(const http::Request& request, store::Database& database, Time now) {
  const std::string key = request.header(session_header);
  if (key.empty()) throw no_token();
  const std::optional<Session> session = store::Sessions{database}.with_hash(digest_of(key));
  if (!session || session->is_link || session->expires <= now) throw unknown("the session has ended; log in again");
  return *session;
}

Session link_with(const std::string& code, const http::Request& request, store::Database& database, Time now) {
  if (request.method != "POST" || request.target != session_path) throw unknown("a link's code serves only to log in");
  const std::optional<Session> link = store::Sessions{database}.with_hash(digest_of(code));
  if (!link || link->expires <= now)
    throw unknown("this link has been used, or has expired; 'allot page' makes another");
  return *link;
}

}  // namespace

void bind_tokens_to_accounts(store::Database& database, Time now) {
  store::Tokens tokens{database};
  for (const std::string& user : tokens.unbound_users(now)) {
    if (const std::optional<os::Account> account = os::account_named(user)) tokens.bind(user, account->id);
  }
}

void refuse_other_origins(const http::Request& request) {
  if (request.method == "GET" || !is_from_another_origin(request)) return;
  throw Refused{Status::forbidden,
                "another site's page sent this request; a proxy in between must pass on the Host header"};
}

Caller caller_named(const std::string& user, const Policy& policy) {
  const Person person = person_named(user);
  return {.person = person, .role = user == "root" ? Role::administrator : role_under(policy, person)};
}

Caller caller_of(const http::Request& request, const AccessRules& rules, const Policy& policy,
                 store::Database& database, Time now) {
  const bool from_proxy = rules.proxies.trusts(request.peer);
  // First, since a proxy may pass on an Authorization header of its own.
  if (const std::string name = request.header(rules.proxies.user_header); from_proxy && !name.empty()) {
    refuse_other_origins(request);
    return through_proxy(name, request, rules.proxies, policy);
  }
  if (request.authorization.empty()) {
    refuse_other_origins(request);  // A tunnel may bring a browser to the socket, too.
    if (request.peer.user && !from_proxy) return on_socket(*request.peer.user, rules, policy);
    return in_session(session_by_key(request, database, now), rules, policy, database, now);
  }

  if (const std::string munge = "Munge "; absl::StartsWithIgnoreCase(request.authorization, munge)) {
    return through_munge(request.authorization.substr(munge.size()), request, rules, policy);
  }
  const std::string scheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(request.authorization, scheme)) throw no_token();
  const std::string secret = request.authorization.substr(scheme.size());
  if (!secret.empty() && is_same_secret(secret, rules.admin_token)) return owner(rules.own_user, Via::admin_token);
  if (secret.starts_with(link_prefix))
    return in_session(link_with(secret, request, database, now), rules, policy, database, now);
  const std::optional<Token> token = store::Tokens{database}.with_hash(digest_of(secret));
  if (!token) throw no_token();
  return with_token(*token, policy, now);
}

}  // namespace allot::server
