#include "server/api/api.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/text.hpp"
#include "server/api/fields.hpp"
#include "server/auth/login.hpp"
#include "server/auth/permissions.hpp"
#include "server/core/log.hpp"
#include "server/dashboard/static_files.hpp"
#include "server/jobs/job_names.hpp"

namespace allot::server {
namespace {

using http::Status;

/// Anyone may ask, so the answer names no path.
Answer health_of(Store& store) {
  try {
    store.transaction([] {});
  } catch (const store::StoreError&) {
    return http::error(Status::unavailable, "the server cannot write to its database; run 'allot doctor' as its user");
  }
  return reply({{"status", "ok"}});
}

/// What stands for the pattern's `{...}`, perhaps nothing, if the path matches.
std::optional<std::string> match(std::string_view pattern, const std::vector<std::string>& path) {
  std::string subject;
  for (const std::string& segment : path) {
    if (pattern.empty()) return std::nullopt;
    const std::string_view wanted = pattern.substr(1, pattern.find('/', 1) - 1);
    pattern.remove_prefix(1 + wanted.size());
    if (wanted.starts_with('{')) {
      subject = segment;
    } else if (wanted != segment) {
      return std::nullopt;
    }
  }
  if (!pattern.empty()) return std::nullopt;
  return subject;
}

Fields fields_of(const http::Request& request, const http::Target& target, const Route& route) {
  if (target.repeated_key) {
    throw BadInput{fmt::format("the query gives {} twice; keep one", in_quotes(*target.repeated_key))};
  }
  if (request.method == "GET")
    return route.keys.empty() ? Fields::of_query({}, {}) : Fields::of_query(target.query, route.keys);
  // Only the body is read, and "?dry_run=true" must not be taken for the real thing.
  if (!target.query.empty()) throw BadInput{"only GET takes a query; put the keys in the body"};
  return route.body == Body::keys ? Fields::of_body(request.body, route.keys) : Fields::of_body("", {});
}

http::Response without_database(const store::StoreError& error) {
  log_error(error.what());
  return http::error(Status::unavailable,
                     fmt::format("the server cannot use its database, so nothing was changed: {}", error.what()));
}

}  // namespace

std::vector<Route> all_routes() {
  std::vector<Route> all;
  for (const auto& some :
       {job_routes(), stream_routes(), cluster_routes(), service_routes(), policy_routes(), access_routes(),
        event_routes(), server_routes(), report_routes(), bill_routes(), exception_routes(), inventory_routes(),
        review_routes(), dashboard_routes(), webhook_routes(), metrics_routes()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

Api::Api(Scheduler& scheduler, AccessRules rules, const PolicyWatch& policy_watch)
    : scheduler_{scheduler},
      rules_{std::move(rules)},
      policy_watch_{policy_watch},
      worker_{scheduler.database().file()} {}

Answer Api::read(const http::Request& request) {
  Answer result;
  try {
    result = answer(request);
  } catch (const store::StoreError& error) {
    result = without_database(error);
  }
  if (result) request.progress.reset();
  return result;
}

std::vector<Answer> Api::change(std::span<const http::Request* const> requests,
                                std::chrono::steady_clock::time_point until) {
  std::vector<Answer> answers;
  try {
    scheduler_.together([&] {
      for (const http::Request* request : requests) {
        answers.push_back(answer(*request));
        if (std::chrono::steady_clock::now() >= until) break;
      }
    });
  } catch (const store::StoreError& error) {
    answers.assign(requests.size(), without_database(error));
  }
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (answers[i]) requests[i]->progress.reset();
  }
  return answers;
}

Answer Api::answer(const http::Request& request) {
  readers_.collect();
  forecasters_.collect();
  try {
    const http::Target target = http::parse_target(request.target);
    if (request.method == "GET" && match("/healthz", target.segments)) return health_of(scheduler_.store());
    if (Answer file = static_file(request, target)) return file;
    scheduler_.read_clock();
    if (request.method == "GET" && match(session_path, target.segments)) {
      return session_status(scheduler_, rules_, request);
    }
    const Caller caller = caller_of(request, rules_, scheduler_.policy(), scheduler_.database(), scheduler_.now());
    Answer answer;
    const auto call = [&] { answer = route(request, target, caller); };
    request.method == "GET" ? call() : scheduler_.together(call);
    if (answer) answer->headers["Allot-Timezone"] = scheduler_.policy().zone.name();
    return answer;
  } catch (const http::Refused& refusal) {
    return http::error(refusal.status, refusal.what());
  } catch (const NotSeenYet& absence) {
    http::Response response = http::error(Status::not_found, absence.what());
    response.headers["Allot-Not-Yet"] = "true";
    return response;
  } catch (const NotFound& mistake) {
    return http::error(Status::not_found, mistake.what());
  } catch (const BadInput& mistake) {
    return http::error(Status::bad_request, mistake.what());
  } catch (const store::StoreError&) {
    throw;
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
      require_role(caller, route.least);
      return route.handle({.scheduler = scheduler_,
                           .rules = rules_,
                           .policy_watch = policy_watch_,
                           .request = request,
                           .caller = caller,
                           .subject = *subject,
                           .fields = fields_of(request, target, route),
                           .worker = worker_,
                           .forecast_cache = forecast_cache_,
                           .readers = readers_,
                           .forecasters = forecasters_});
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
