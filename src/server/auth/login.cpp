#include "server/auth/login.hpp"

#include <algorithm>

#include "server/api/views.hpp"
#include "server/auth/permissions.hpp"
#include "server/auth/secrets.hpp"
#include "store/dashboard/sessions.hpp"

namespace allot::server {
namespace {

constexpr Duration session_life = std::chrono::days{7};
constexpr Duration link_life = std::chrono::minutes{10};

store::Sessions sessions_of(Scheduler& scheduler) { return store::Sessions{scheduler.database()}; }

Json nobody() { return {{"user", nullptr}, {"expires", nullptr}}; }

Credential credential_of(const Call& call) {
  if (call.caller.via == Via::proxy) throw BadInput{"the sign-on proxy logs you in; open the dashboard through it"};
  // It would outlive its own end in its offspring.
  if (call.caller.session) forbid("a session cannot make another; use a token, or 'allot page'");
  if (call.caller.via == Via::admin_token) return {.admin_token = digest_of(call.rules.admin_token)};
  if (call.caller.via == Via::token) return {.token = call.caller.token};
  const std::optional<uid_t> vouched = call.request.vouched_for;
  // The session would be that of the server's owner.
  if (vouched == 0 || vouched == call.rules.own_id)
    forbid("{} can log in only on the server's machine", call.caller.user());
  return {.unix_user = vouched ? vouched : call.request.peer.user, .unix_name = call.caller.user()};
}

/// Uses up the link, if that is what the caller came with.
Credential credential_to_log_in(const Call& call) {
  store::Sessions sessions = sessions_of(call.scheduler);
  const std::optional<Session> link = call.caller.session ? sessions.with_id(*call.caller.session) : std::nullopt;
  if (!link || !link->is_link) return credential_of(call);
  sessions.remove(link->id);
  return link->credential;
}

Time end_of(const Call& call, Duration life) {
  const store::Tokens tokens{call.scheduler.database()};
  return std::min(call.scheduler.now() + life,
                  call.caller.token ? tokens.with_id(*call.caller.token).value().expires : never);
}

}  // namespace

http::Response session_status(Scheduler& scheduler, const AccessRules& rules, const http::Request& request) {
  try {
    const Caller caller = caller_of(request, rules, scheduler.policy(), scheduler.database(), scheduler.now());
    const Time expires = caller.session ? sessions_of(scheduler).with_id(*caller.session).value().expires : never;
    return never_cached({{"user", caller.user()}, {"expires", view(expires)}});
  } catch (const http::Refused& refusal) {
    if (refusal.status != http::Status::unauthorized) throw;
    Json unknown = nobody();
    if (!request.header(session_header).empty()) unknown["reason"] = refusal.what();
    return never_cached(unknown);
  }
}

Answer post_session(const Call& call) {
  refuse_other_origins(call.request);
  const std::string key = new_token();
  const Session session{.credential = credential_to_log_in(call), .expires = end_of(call, session_life)};
  sessions_of(call.scheduler).add(session, digest_of(key), call.scheduler.now());
  call.audit("page.login", "logged in to the dashboard");
  return never_cached({{"user", call.caller.user()}, {"expires", view(session.expires)}, {"key", key}},
                      http::Status::created);
}

Answer delete_session(const Call& call) {
  if (call.caller.session) {
    sessions_of(call.scheduler).remove(*call.caller.session);
    call.audit("page.logout", "logged out of the dashboard");
  }
  return never_cached(nobody());
}

Answer post_login_link(const Call& call) {
  const std::string code = std::string{link_prefix} + new_token();
  const Session link{.credential = credential_of(call), .is_link = true, .expires = end_of(call, link_life)};
  sessions_of(call.scheduler).add(link, digest_of(code), call.scheduler.now());
  call.audit("page.link", "made a login link");
  // What follows the '#' reaches no server, and so no proxy's log.
  return never_cached(
      {{"origin", view(call.rules.origin)}, {"path", "/#/login?code=" + code}, {"expires", view(link.expires)}},
      http::Status::created);
}

}  // namespace allot::server
