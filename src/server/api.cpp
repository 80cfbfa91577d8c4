#include "server/api.hpp"

#include <utility>

#include <fmt/format.h>

#include "formats/text.hpp"
#include "formats/values.hpp"
#include "server/fields.hpp"
#include "server/job_names.hpp"
#include "server/log.hpp"

namespace allot::server {
namespace {

using http::Status;

constexpr Duration longest_wait = std::chrono::minutes{1};

/// What stands for the pattern's `{...}`, perhaps nothing, if the path matches.
std::optional<std::string> match(std::string_view pattern, const std::vector<std::string>& path) {
  const std::vector<std::string> wanted = http::parse_target(pattern).segments;
  if (wanted.size() != path.size()) return std::nullopt;
  std::string subject;
  for (std::size_t i = 0; i < path.size(); ++i) {
    if (wanted[i].starts_with('{')) {
      subject = path[i];
    } else if (wanted[i] != path[i]) {
      return std::nullopt;
    }
  }
  return subject;
}

http::Response ask_for_token() {
  http::Response response =
      http::error(Status::unauthorized, "the token is missing or wrong; send 'Authorization: Bearer TOKEN'");
  response.headers["WWW-Authenticate"] = "Bearer";
  return response;
}

}  // namespace

http::Response reply(const Json& body, Status status) {
  return {.status = status, .body = body.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

bool may_wait(const Call& call) {
  const auto wait = call.target.query.find("wait");
  return wait != call.target.query.end() && call.request.waited < std::min(parse_duration(wait->second), longest_wait);
}

std::vector<Route> all_routes() {
  std::vector<Route> all;
  for (const auto& some : {job_routes(), stream_routes(), cluster_routes(), policy_routes()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

Api::Api(Scheduler& scheduler, Identities identities) : scheduler_{scheduler}, identities_{std::move(identities)} {}

Answer Api::answer(const http::Request& request) {
  try {
    const http::Target target = http::parse_target(request.target);
    if (request.method == "GET" && match("/healthz", target.segments)) return reply({{"status", "ok"}});
    const std::optional<Caller> caller = identities_.caller_of(request);
    if (!caller) return ask_for_token();
    scheduler_.read_clock();
    Answer answer = route(request, target, *caller);
    if (answer) answer->headers["Allot-Timezone"] = scheduler_.engine().policy().zone.name();
    return answer;
  } catch (const NotFound& mistake) {
    return http::error(Status::not_found, mistake.what());
  } catch (const BadInput& mistake) {
    return http::error(Status::bad_request, mistake.what());
  } catch (const store::StoreError& error) {
    log_error(error.what());
    return http::error(Status::unavailable,
                       fmt::format("the server cannot use its database, so nothing was changed: {}", error.what()));
  } catch (const std::exception& error) {
    log_error(error.what());
    return http::error(Status::internal_error, error.what());
  }
}

Answer Api::route(const http::Request& request, const http::Target& target, const Caller& caller) {
  std::vector<std::string_view> methods;
  for (const Route& route : routes_) {
    const std::optional<std::string> subject = match(route.path, target.segments);
    if (!subject) continue;
    if (route.method == request.method) {
      // Only the body is read, and "?dry_run=true" must not be taken for the real thing.
      if (request.method != "GET" && !target.query.empty())
        throw BadInput{"only GET takes a query; put the keys in the body"};
      return route.handle(
          {.scheduler = scheduler_, .request = request, .target = target, .caller = caller, .subject = *subject});
    }
    methods.push_back(route.method);
  }
  if (methods.empty()) throw NotFound{fmt::format("there is no route {}", in_quotes(request.target))};
  const std::string allowed = fmt::to_string(fmt::join(methods, ", "));
  http::Response response = http::error(Status::method_not_allowed, "this route takes only " + allowed);
  response.headers["Allow"] = allowed;
  return response;
}

}  // namespace allot::server
