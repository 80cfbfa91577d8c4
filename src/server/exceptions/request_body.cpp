#include "server/exceptions/request_body.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "model/exceptions/holdings.hpp"
#include "model/exceptions/obstacles.hpp"
#include "model/exceptions/transfer.hpp"
#include "server/api/fields.hpp"
#include "server/auth/permissions.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

constexpr std::chrono::days longest_exception{366};
constexpr std::size_t longest_remark = 500;

/// The key is required if the kind takes it, and refused if not.
void expect_key(const Fields& body, std::string_view key, bool is_taken, Extra kind) {
  if (is_taken && !body.has(key)) Fields::refuse(key, fmt::format("a request for a {} needs it", name_of(kind)));
  if (!is_taken && body.has(key)) Fields::refuse(key, fmt::format("a {} has none; leave it out", name_of(kind)));
}

std::string pool_asked_for(const Call& call) {
  const std::vector<std::string> pools = call.scheduler.engine().cluster().pools();
  const std::optional<std::string> pool = call.fields.text("pool");
  if (pools.empty()) throw BadInput{"the cluster has no nodes"};
  if (!pool && pools.size() > 1) Fields::refuse("pool", fmt::format("name one of {}", fmt::join(pools, ", ")));
  if (pool && std::ranges::count(pools, *pool) == 0) {
    Fields::refuse("pool", fmt::format("there is no pool {}; {}", in_quotes(*pool), suggest(*pool, pools)));
  }
  return pool.value_or(pools.front());
}

Span time_asked_for(const Call& call) {
  const Time now = call.scheduler.now();
  const Span span = span_of(call.schedule(), now, now);
  if (span.until == never) throw BadInput{"an exception needs an end; give 'until' or 'for'"};
  if (span.until > now + longest_exception) {
    throw BadInput{fmt::format("an exception ends within {} days; what is needed for longer belongs in the policy",
                               longest_exception.count())};
  }
  return span;
}

}  // namespace

Exception read_exception(const Call& call) {
  const Fields& body = call.fields;
  const Policy& policy = call.policy();
  const Extra kind = body.required("kind", parse_named<Extra>);
  const std::string path = body.has("team") ? body.required("team") : default_team(policy, call.caller);
  const Team& team = team_named(policy, path);
  require_membership(call.caller, policy, team.path);

  expect_key(body, "gpu_hours", kind == Extra::budget, kind);
  expect_key(body, "gpus", kind != Extra::budget, kind);
  expect_key(body, "tier", kind == Extra::tier, kind);
  if (!is_dated(kind)) expect_key(body, "pool", /*is_taken=*/false, kind);
  Exception exception{.kind = kind,
                      .team = team.path,
                      .pool = is_dated(kind) ? pool_asked_for(call) : "",
                      .gpus = body.parsed("gpus", parse_gpus).value_or(Gpus{}),
                      .gpu_time = body.parsed("gpu_hours", parse_gpu_hours).value_or(GpuTime{}),
                      .tier = body.parsed("tier", parse_name).value_or(""),
                      .when = time_asked_for(call)};
  if (exception.gpus == Gpus{} && exception.gpu_time == GpuTime{}) {
    Fields::refuse(kind == Extra::budget ? "gpu_hours" : "gpus", "ask for more than 0");
  }
  if (const Obstacle obstacle = obstacle_to_asking(policy, call.scheduler.engine().cluster(), exception)) {
    throw BadInput{*obstacle};
  }
  if (kind == Extra::budget) {
    Span& when = exception.when;
    when.until = std::min(when.until, period_of(*team.budget, when.from, policy.zone).until);
  }
  return exception;
}

std::string read_remark(const Call& call, std::string_view key) {
  std::string text = call.fields.text(key).value_or("");
  absl::RemoveExtraAsciiWhitespace(&text);
  std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  if (text.size() > longest_remark) Fields::refuse(key, fmt::format("it is longer than {} bytes", longest_remark));
  if (printable(text) != text) Fields::refuse(key, "it has a character that cannot be printed; remove it");
  return text;
}

}  // namespace allot::server
