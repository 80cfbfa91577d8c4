// The routes for the caller, tokens and the audit.

#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "os/accounts.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/auth/permissions.hpp"
#include "server/auth/secrets.hpp"
#include "server/jobs/job_names.hpp"
#include "store/audit.hpp"

namespace allot::server {
namespace {

using http::Refused;
using http::Status;

constexpr Duration usual_token_life = std::chrono::days{90};
constexpr std::int64_t max_tokens_per_user = 1000;

store::Tokens tokens(const Call& call) { return store::Tokens{call.scheduler.database()}; }

Answer get_me(const Call& call) {
  const Caller& caller = call.caller;
  Json teams = Json::array();
  Json managed = Json::array();
  for (const Team* team : call.policy().all_teams()) {
    if (caller.role == Role::read_only) break;
    const bool is_in =
        caller.role == Role::administrator || excluded_by(call.policy(), caller.person, team->path) == nullptr;
    if (team->teams.empty() && is_in) teams.push_back(team->path);
    if (caller.person.is_among(team->managers)) managed.push_back(team->path);
  }
  return reply({{"user", caller.user()},
                {"role", name_of(caller.role)},
                {"via", name_of(caller.via)},
                {"teams", teams},
                {"manages", managed}});
}

Json token_view(const Token& token, Time now) {
  const char* unrevoked = token.expires <= now ? "expired" : "valid";
  return {{"id", token.id},
          {"name", view(token.name)},
          {"user", token.user},
          {"role", name_of(token.role)},
          {"state", token.revoked ? "revoked" : unrevoked},
          {"created", view(token.created)},
          {"created_by", token.created_by},
          {"expires", view(token.expires)},
          {"revoked", view(token.revoked)}};
}

void require_right_to_issue(const Caller& caller, const Token& token) {
  // It would outlive its own expiry and revocation in its offspring.
  if (caller.via == Via::token)
    forbid("a token cannot make tokens; ask on the server's machine, or through single sign-on");
  if (caller.session) forbid("the dashboard cannot make tokens; use 'allot token create'");
  if (token.role > caller.role) forbid("a token cannot have a higher role than its maker");
  if (token.user != caller.user() && !caller.owns_server) {
    forbid("a token in another's name acts as them, so only the server's owner can make one");
  }
}

Answer post_token(const Call& call) {
  const Fields& body = call.fields;
  const Time now = call.scheduler.now();
  Token token{.name = body.parsed("name", parse_name).value_or(""),
              .user = body.parsed("user", parse_name).value_or(call.caller.user()),
              .role = body.parsed("role", parse_named<Role>).value_or(std::min(Role::member, call.caller.role)),
              .created = now,
              .created_by = call.caller.user(),
              .by_owner = call.caller.owns_server,
              .expires = now + body.parsed("for", parse_duration).value_or(usual_token_life)};
  if (token.expires <= now) Fields::refuse("for", "a token must last longer than 0s");
  require_right_to_issue(call.caller, token);
  if (tokens(call).count_valid(token.user, now) >= max_tokens_per_user) {
    throw Refused{Status::too_many_requests,
                  fmt::format("a user is limited to {} valid tokens; revoke some", max_tokens_per_user)};
  }

  if (const std::optional<os::Account> account = os::account_named(token.user)) token.account = account->id;
  const std::string secret = "allot_" + new_token();
  token.id = tokens(call).add(token, digest_of(secret));
  call.audit("token.create",
             fmt::format("made token {} for {}, as {}, until {}", token.id, token.user, name_of(token.role),
                         call.policy().zone.format(std::chrono::floor<std::chrono::seconds>(token.expires))));
  Json json = token_view(token, now);
  json["token"] = secret;
  return never_cached(json, Status::created);
}

Answer get_tokens(const Call& call) {
  const std::string whose = call.caller.role == Role::administrator ? "" : call.caller.user();
  const auto view_of = [&](const Token& token) { return token_view(token, call.scheduler.now()); };
  return call.page("tokens", list_view(tokens(call).of(whose, call.after(), call.limit()), view_of));
}

Answer delete_token(const Call& call) {
  const Caller& caller = call.caller;
  std::optional<Token> token = tokens(call).with_id(parse_integer(call.subject, 1, any_id));
  if (!token)
    throw NotFound{fmt::format("there is no token {}; 'allot token list' shows them", in_quotes(call.subject))};
  const bool is_own = token->user == caller.user() && token->role <= caller.role;
  if (!is_own && caller.role != Role::administrator) {
    forbid("only {} or an administrator can revoke token {}", token->user, token->id);
  }
  if (!token->revoked) {
    token->revoked = call.scheduler.now();
    tokens(call).revoke(token->id, *token->revoked);
    call.audit("token.revoke", fmt::format("revoked token {} of {}", token->id, token->user));
  }
  return reply(token_view(*token, call.scheduler.now()));
}

Answer get_audit(const Call& call) {
  AuditFilter filter{.user = call.fields.text("user").value_or(""),
                     .action = call.fields.text("action").value_or(""),
                     .since = call.time("since"),
                     .after = call.after(),
                     .limit = call.limit()};
  if (call.caller.role != Role::administrator) {
    if (!filter.user.empty() && filter.user != call.caller.user()) {
      forbid("only an administrator can read another user's changes");
    }
    filter.user = call.caller.user();
  }
  Json entries = Json::array();
  for (const AuditEntry& entry : store::Audit{call.scheduler.database()}.entries(filter)) {
    entries.push_back({{"id", entry.id},
                       {"time", view(entry.time)},
                       {"user", entry.user},
                       {"via", entry.via},
                       {"action", entry.action},
                       {"text", entry.text}});
  }
  return call.page("entries", entries);
}

}  // namespace

std::vector<Route> access_routes() {
  using enum Role;
  return {{"GET", "/api/v1/me", read_only, get_me},
          {"GET", "/api/v1/tokens", read_only, get_tokens, {"after", "limit"}},
          {"POST", "/api/v1/tokens", read_only, post_token, {"name", "user", "role", "for"}},
          {"DELETE", "/api/v1/tokens/{id}", read_only, delete_token},
          {"GET", "/api/v1/audit", read_only, get_audit, {"user", "action", "since", "after", "limit"}}};
}

}  // namespace allot::server
