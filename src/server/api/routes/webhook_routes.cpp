#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/webhooks/signature.hpp"
#include "server/notifications/webhooks/webhook_url.hpp"
#include "store/webhooks.hpp"

namespace allot::server {
namespace {

constexpr std::size_t max_webhooks = 32;

store::Webhooks hooks(const Call& call) { return store::Webhooks{call.scheduler.database()}; }

std::vector<std::string_view> names_of(const std::set<EventKind>& kinds) {
  std::vector<std::string_view> found;
  found.reserve(kinds.size());
  for (const EventKind kind : kinds) found.push_back(name_of(kind));
  return found;
}

Json webhook_view(const Call& call, const Webhook& hook) {
  const WebhookUrl url = parse_webhook_url(hook.url);
  const Json failure{{"time", view(hook.failed_at)}, {"message", hook.failure}};
  const Json test{{"state", name_of(hook.test)}, {"message", view(hook.test_error)}};
  return {{"id", hook.id},
          {"url", url.origin + url.path},
          {"events", names_of(hook.kinds)},
          {"created", view(hook.created)},
          {"created_by", hook.created_by},
          {"backlog", hooks(call).backlog(hook)},
          {"dropped", hook.dropped},
          {"failing", hook.failing},
          {"last_failure", hook.failed_at ? failure : Json{}},
          {"test", hook.test == TestState::none ? Json{} : test}};
}

Webhook one_hook(const Call& call) {
  for (const Webhook& hook : hooks(call).all()) {
    if (std::to_string(hook.id) == call.subject) return hook;
  }
  throw NotFound{fmt::format("there is no webhook {}; 'allot webhook list' shows them", in_quotes(call.subject))};
}

std::set<EventKind> kinds_in(const Fields& body) {
  using enum EventKind;
  if (!body.has("events")) {
    return {job_started, job_stopped,    job_ended,  job_idle,       budget_low, budget_spent,
            gpu_out,     policy_changed, review_due, guarantee_late, order_late};
  }
  std::set<EventKind> kinds;
  for (const std::string& name : body.list("events")) {
    kinds.insert(Fields::blame("events", [&] { return parse_named<EventKind>(name); }));
  }
  if (kinds.empty()) Fields::refuse("events", "name at least one, or leave the key out");
  return kinds;
}

Answer post_webhook(const Call& call) {
  Webhook hook{.url = call.fields.required("url"),
               .secret = new_webhook_secret(),
               .kinds = kinds_in(call.fields),
               .created = call.scheduler.now(),
               .created_by = call.caller.user(),
               .cursor = store::Events{call.scheduler.database()}.last_id()};
  std::ignore = call.fields.parsed("url", parse_webhook_url);
  if (hooks(call).all().size() >= max_webhooks) {
    throw http::Refused{http::Status::too_many_requests,
                        fmt::format("a server is limited to {} webhooks; remove some", max_webhooks)};
  }
  hook.id = hooks(call).add(hook);
  call.audit("webhook.add",
             fmt::format("added {}, for {}", name_for_the_record(hook), fmt::join(names_of(hook.kinds), ", ")));
  Json json = webhook_view(call, hook);
  json["secret"] = hook.secret;
  return never_cached(json, http::Status::created);
}

Answer get_webhooks(const Call& call) {
  const std::int64_t after = call.after();
  const int limit = call.limit();
  Json found = Json::array();
  for (const Webhook& hook : hooks(call).all()) {
    if (hook.id > after && std::ssize(found) < limit) found.push_back(webhook_view(call, hook));
  }
  return call.page("webhooks", found);
}

Answer get_webhook(const Call& call) {
  const Webhook hook = one_hook(call);
  if (call.may_wait() && hook.test == TestState::pending) return std::nullopt;
  return reply(webhook_view(call, hook));
}

Answer delete_webhook(const Call& call) {
  const Webhook hook = one_hook(call);
  hooks(call).remove(hook.id);
  call.audit("webhook.remove", "removed " + name_for_the_record(hook));
  return reply(webhook_view(call, hook));
}

Answer post_test(const Call& call) {
  Webhook hook = one_hook(call);
  hook.test = TestState::pending;
  hook.test_error.clear();
  hooks(call).update(hook);
  call.audit("webhook.test", "tested " + name_for_the_record(hook));
  return reply(webhook_view(call, hook));
}

}  // namespace

std::vector<Route> webhook_routes() {
  using enum Role;
  return {{"POST", "/api/v1/webhooks", administrator, post_webhook, {"url", "events"}},
          {"GET", "/api/v1/webhooks", administrator, get_webhooks, {"after", "limit"}},
          {"GET", "/api/v1/webhooks/{id}", administrator, get_webhook, {"wait"}},
          {"DELETE", "/api/v1/webhooks/{id}", administrator, delete_webhook},
          {"POST", "/api/v1/webhooks/{id}/test", administrator, post_test}};
}

}  // namespace allot::server
