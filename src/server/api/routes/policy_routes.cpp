#include <limits>

#include <fmt/format.h>

#include "formats/policy/policy_file.hpp"
#include "formats/text.hpp"
#include "model/unsaved_work.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/jobs/job_names.hpp"
#include "server/notifications/loss_words.hpp"
#include "server/policy/policy_change.hpp"
#include "server/policy/policy_effects.hpp"
#include "server/policy/unknown_people.hpp"
#include "server/services/replicas.hpp"

namespace allot::server {
namespace {

Json version_view(const PolicyVersion& version) {
  return {{"version", version.version},
          {"applied", view(version.applied)},
          {"user", version.user},
          {"source", version.source}};
}

/// The one that the fields name, or else the one that lies `back` versions before the latest.
PolicyVersion chosen_version(const Store& store, const Fields& fields, std::int64_t back) {
  const std::vector<PolicyVersion> versions = store.policies();
  const std::int64_t wanted =
      fields.integer("version", 1, std::numeric_limits<int>::max()).value_or(std::ssize(versions) - back);
  if (wanted == 0) throw BadInput{"the first policy is still in force, so there is none to go back to"};
  if (wanted > std::ssize(versions)) {
    throw NotFound{fmt::format("there is no version {} of the policy; the latest is {}", wanted, versions.size())};
  }
  return versions.at(wanted - 1);
}

Answer get_policy(const Call& call) {
  const PolicyVersion version = chosen_version(call.scheduler.store(), call.fields, 0);
  Json json = version_view(version);
  json["text"] = version.text;
  return reply(json);
}

Answer get_history(const Call& call) {
  return reply({{"versions", list_view(call.scheduler.store().policies(), version_view)}});
}

Json effects_view(Scheduler& scheduler, const PolicyEffects& foreseen) {
  Json effects = Json::array();
  const auto add = [&](JobId id, const char* effect, std::optional<Time> time, std::string_view outcome = {},
                       const std::string& message = "") {
    const Job job = scheduler.store().job(id).value().job;
    effects.push_back({{"id", view(id)},
                       {"label", label(job)},
                       {"team", job.request.team},
                       {"gpus", view(job.gpus())},
                       {"effect", effect},
                       {"time", view(time)},
                       {"outcome", view(std::string{outcome})},
                       {"message", view(message)}});
  };
  for (const Run& run : foreseen.stops) {
    const Duration loss = unsaved_work(scheduler.store().job(run.job).value().job, run, *run.stop);
    add(run.job, "stops", run.stop, name_of(run.outcome),
        loss == Duration{} ? "" : fmt::format("loses {} of work", work_in_words(loss)));
  }
  for (const Run& run : foreseen.demotions) add(run.job, "becomes-best-effort", run.best_effort_since);
  for (const Run& run : foreseen.starts) add(run.job, "starts", run.start);
  for (const auto& [job, why] : foreseen.stranded) add(job, "cannot-start", std::nullopt, {}, why);
  for (const JobId job : foreseen.lose_tier) add(job, "loses-tier", std::nullopt);
  return effects;
}

/// Throws unless the caller may put the policy in force.
PolicyReview review_for(const Call& call, const PolicyFile& file, const Policy& policy) {
  require_runnable(policy, file.name, call.rules, backend_name(call.scheduler.backend()));
  require_right_to_run(call.policy(), policy, call.caller, call.rules);
  PolicyReview review = review_policy(call.scheduler, file, policy);
  // Behind single sign-on and on Kubernetes, people need no account here.
  if (call.rules.proxies.trusted.empty() && backend_name(call.scheduler.backend()) != "kubernetes") {
    for (std::string& warning : check_people(policy, file.name).warnings) review.warnings.push_back(std::move(warning));
  }
  return review;
}

Answer review_and_apply(const Call& call, const PolicyFile& file) {
  const Consent consent = call.consent();
  const std::optional<PolicyEffects> effects = call.forecasters.result(call.request, [&] {
    const Policy policy = parse_policy(file.text, file.name);
    review_for(call, file, policy);
    return search_for_effects(policy, call.scheduler);
  });
  if (!effects) return std::nullopt;

  // Jobs have come and gone meanwhile. The effects only inform, but the rest has to be true now.
  const Policy policy = parse_policy(file.text, file.name);
  PolicyReview review = review_for(call, file, policy);
  if (effects->seen_until) {
    review.warnings.push_back(
        fmt::format("{}: it takes too long to foresee which runs it stops after {}", file.name,
                    call.policy().zone.format(std::chrono::floor<std::chrono::seconds>(*effects->seen_until))));
  }
  const bool applies = !consent.dry_run && !review.same_text;
  // So that a policy which waits for protected runs can be applied again, with force.
  const Stakes stakes =
      review.same_text ? stakes_of_policy_in_force(call.scheduler) : stakes_of(policy, call.scheduler);
  const bool forces = !consent.dry_run && consent.force && !stakes.empty();
  if (applies) apply_policy(call.scheduler, file, call.caller.user(), forces ? stakes : Stakes{});
  if (forces && !applies) call.scheduler.force_stops(stakes);
  const int version = call.scheduler.store().policy_in_force().value().version;
  if (applies || forces) {
    call.audit("policy.apply",
               applied_in_words(file, version, review.changes) + force_in_words(call.scheduler, stakes, consent));
  }
  return reply({{"applied", applies},
                {"version", version},
                {"changes", review.changes},
                {"warnings", review.warnings},
                {"effects", effects_view(call.scheduler, *effects)},
                {"at_stake", stakes_view(call.scheduler, stakes, consent)}});
}

Answer put_policy(const Call& call) {
  const Fields& body = call.fields;
  return review_and_apply(call,
                          {.name = printable(body.text("source").value_or("policy")), .text = body.required("text")});
}

Answer post_rollback(const Call& call) {
  const PolicyVersion old = chosen_version(call.scheduler.store(), call.fields, 1);
  return review_and_apply(call, {.name = fmt::format("version {}", old.version), .text = old.text});
}

}  // namespace

std::vector<Route> policy_routes() {
  using enum Role;
  return {{"GET", "/api/v1/policy", read_only, get_policy, {"version"}},
          {"PUT", "/api/v1/policy", administrator, put_policy, {"text", "source", "dry_run", "force"}},
          {"GET", "/api/v1/policy/history", read_only, get_history},
          {"POST", "/api/v1/policy/rollback", administrator, post_rollback, {"version", "dry_run", "force"}}};
}

}  // namespace allot::server
