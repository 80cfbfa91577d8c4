#include "backends/kubernetes/api_calls.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "http_client/url.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;
using http_client::percent_encoded;
using Json = nlohmann::json;

constexpr std::string_view lease_right = "create, get and update the Lease";
constexpr std::size_t longest_message = 1000;

/// The variables that differ from one run of a job to the next, and their annotations.
constexpr auto run_variables = std::to_array<std::pair<const char*, const char*>>({
    {"ALLOT_JOB_ID", "run.allot/job-id"},
    {"ALLOT_RUN_NUMBER", "run.allot/run-number"},
    {"ALLOT_RESUMED", "run.allot/resumed"},
    {"ALLOT_MIN_RUNTIME_END", "run.allot/min-runtime-end"},
});

constexpr const char* saves_folder = "/run/allot";
/// Turns a touch of $ALLOT_SAVED into the line that pod_saves.cpp looks for. The kubelet runs it as a readiness probe,
/// which leaves the command as it is, and ends nothing in an image that has no shell.
constexpr const char* save_relay = R"([ ! -e "$ALLOT_SAVED" ] || { mv -f "$ALLOT_SAVED" "$ALLOT_SAVED.seen" && )"
                                   R"(age=$(($(date +%s) - $(stat -c %Y "$ALLOT_SAVED.seen") + 1)) && )"
                                   R"(echo "allot: saved ${age}s ago" >/proc/1/fd/2; } || true)";
constexpr int seconds_between_relays = 2;

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string stamp(Time time, const char* format = "%Y-%m-%dT%H:%M:%SZ") {
  return absl::FormatTime(format, absl::FromUnixMillis(time.time_since_epoch().count()), absl::UTCTimeZone());
}

std::string path_of(const Name& pod, std::string_view subresource) {
  return fmt::format("/api/v1/namespaces/{}/pods/{}/{}", pod.space, pod.name, subresource);
}

std::string leases_of(const Name& lease) {
  return fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases", lease.space);
}

/// A grace of 0 would remove a pod without waiting for its processes, which still have its GPUs.
std::int64_t grace_seconds(Duration grace) {
  return std::max(std::chrono::ceil<std::chrono::seconds>(grace), 1s).count();
}

/// Kubernetes would expand "$(NAME)", and make one dollar sign of two.
std::string literally(const std::string& text) { return absl::StrReplaceAll(text, {{"$", "$$"}}); }

Json container_of(const Launch& launch, const Conventions& conventions) {
  Json container{{"name", "main"}, {"image", launch.command.image}};
  for (const std::string& argument : launch.command.arguments) container["command"].push_back(literally(argument));
  Environment environment = launch.command.environment;
  environment["ALLOT_SAVED"] = fmt::format("{}/saved", saves_folder);
  for (const auto& [name, value] : environment) {
    Json& variable = container["env"].emplace_back(Json{{"name", name}});
    const auto* of_run = std::ranges::find(run_variables, name, [](const auto& pair) { return pair.first; });
    if (of_run == run_variables.end()) {
      variable["value"] = literally(value);
    } else {
      variable["valueFrom"]["fieldRef"]["fieldPath"] = fmt::format("metadata.annotations['{}']", of_run->second);
    }
  }
  container["volumeMounts"].push_back({{"name", "allot"}, {"mountPath", saves_folder}});
  if (!launch.stops_without_loss) {
    container["readinessProbe"] = {{"exec", {{"command", {"sh", "-c", literally(save_relay)}}}},
                                   {"periodSeconds", seconds_between_relays},
                                   {"timeoutSeconds", 30}};
  }
  const Resources& each = launch.request.members.at(0).each;
  Json& resources = container["resources"] = Json::object();
  if (each.gpus > Gpus{}) resources["limits"][conventions.gpu_resource] = each.gpus.count();
  if (each.cpus > 0) resources["requests"]["cpu"] = fmt::format("{}m", each.cpus);
  if (each.memory > 0) resources["limits"]["memory"] = std::to_string(each.memory);
  return container;
}

}  // namespace

Request list_request(std::string_view path, std::string_view right, const std::string& continuation) {
  return {.path = fmt::format("{}?limit=500&continue={}", path, percent_encoded(continuation)),
          .right = right,
          .patience = 1min};
}

Request watch_request(std::string_view path, std::string_view right, const std::string& version) {
  // Resuming is cheap, and a watch that outlasts its end is known to be dead.
  return {.path = fmt::format("{}?watch=1&allowWatchBookmarks=true&timeoutSeconds=60&resourceVersion={}", path,
                              percent_encoded(version)),
          .right = right,
          .patience = 70s};
}

Request read_lease_request(const Name& lease) {
  return {.path = leases_of(lease) + '/' + lease.name, .right = lease_right, .patience = 5s};
}

Request write_lease_request(const Name& lease, const LeaseRecord& record, Time now) {
  constexpr const char* microseconds = "%Y-%m-%dT%H:%M:%E6SZ";
  const Json body{{"apiVersion", "coordination.k8s.io/v1"},
                  {"kind", "Lease"},
                  {"metadata", {{"name", lease.name}, {"resourceVersion", record.version}}},
                  {"spec",
                   {{"holderIdentity", record.holder},
                    {"leaseDurationSeconds", record.duration.count()},
                    {"acquireTime", stamp(record.acquired, microseconds)},
                    {"renewTime", stamp(now, microseconds)},
                    {"leaseTransitions", record.transitions}}}};
  const bool is_new = record.version.empty();
  return {.method = is_new ? "POST" : "PUT",
          .path = leases_of(lease) + (is_new ? "" : '/' + lease.name),
          .body = text_of(body),
          .right = lease_right,
          .patience = 5s};
}

Labels run_annotations(const Environment& variables) {
  Labels annotations;
  for (const auto& [name, annotation] : run_variables) {
    if (const auto found = variables.find(name); found != variables.end()) annotations[annotation] = found->second;
  }
  return annotations;
}

Request bind_request(const Pod& pod, const std::string& node, const Labels& annotations) {
  // The commonest request is written by hand. Names and uids have nothing to escape.
  return {.method = "POST",
          .path = path_of(pod.name, "binding?timeout=10s"),
          .body = fmt::format(
              R"({{"apiVersion":"v1","kind":"Binding","metadata":{{"name":"{}","uid":"{}","annotations":{}}},)"
              R"("target":{{"kind":"Node","name":"{}"}}}})",
              pod.name.name, pod.uid, text_of(annotations), node),
          .right = "create pods/binding"};
}

Request evict_request(const Pod& pod, Duration grace, bool is_dry_run) {
  Json body{{"apiVersion", "policy/v1"},
            {"kind", "Eviction"},
            {"metadata", {{"name", pod.name.name}}},
            {"deleteOptions", {{"gracePeriodSeconds", grace_seconds(grace)}, {"preconditions", {{"uid", pod.uid}}}}}};
  if (is_dry_run) body["deleteOptions"]["dryRun"] = Json::array({"All"});
  return {
      .method = "POST", .path = path_of(pod.name, "eviction"), .body = text_of(body), .right = "create pods/eviction"};
}

Request budgets_request(const std::string& space) {
  return {.path = fmt::format("/apis/policy/v1/namespaces/{}/poddisruptionbudgets", space),
          .right = "list poddisruptionbudgets"};
}

Request condition_request(const Pod& pod, std::string_view reason, const std::string& message, Time now) {
  Json condition{{"type", "PodScheduled"}, {"status", "False"}, {"reason", reason}, {"message", message}};
  if (pod.why_pending.empty()) condition["lastTransitionTime"] = stamp(now);
  const Json body{{"metadata", {{"resourceVersion", pod.version}}},
                  {"status", {{"conditions", Json::array({condition})}}}};
  return {.method = "PATCH",
          .path = path_of(pod.name, "status"),
          .body = text_of(body),
          .right = "patch pods/status",
          .content_type = "application/strategic-merge-patch+json"};
}

Request event_request(const PodEvent& event, const std::string& scheduler, Time now) {
  const Json body{
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata", {{"generateName", event.pod.name.substr(0, event.pod.name.find('.')).substr(0, 50) + '-'}}},
      {"involvedObject",
       {{"apiVersion", "v1"},
        {"kind", "Pod"},
        {"namespace", event.pod.space},
        {"name", event.pod.name},
        {"uid", event.uid}}},
      {"type", event.is_warning ? "Warning" : "Normal"},
      {"reason", event.reason},
      {"message", event.message.substr(0, longest_message)},
      {"source", {{"component", scheduler}}},
      {"count", 1},
      {"firstTimestamp", stamp(now)},
      {"lastTimestamp", stamp(now)}};
  return {.method = "POST",
          .path = fmt::format("/api/v1/namespaces/{}/events", event.pod.space),
          .body = text_of(body),
          .right = "create events"};
}

Request create_job_request(const Name& job, const Launch& launch, const Conventions& conventions) {
  const Members& members = launch.request.members.at(0);
  Json pod{{"schedulerName", conventions.scheduler_name},
           {"restartPolicy", "Never"},
           // Whoever may submit to allot has not thereby the rights of the namespace's service account.
           {"automountServiceAccountToken", false},
           {"terminationGracePeriodSeconds", grace_seconds(launch.grace)},
           {"containers", Json::array({container_of(launch, conventions)})}};
  pod["volumes"].push_back({{"name", "allot"}, {"emptyDir", Json::object()}});
  for (const Toleration& toleration : members.choice.tolerations)
    pod["tolerations"].push_back({{"key", toleration.key}, {"operator", "Exists"}});
  const Json labels{{"app.kubernetes.io/managed-by", "allot"},
                    {"run.allot/job-id", std::to_string(number(launch.run.job))}};
  Json metadata{{"labels", labels}};
  const auto is_allots = [](const auto& variable) {
    return variable.first.starts_with("ALLOT_") || variable.first == "PYTHONUNBUFFERED";
  };
  if (!std::ranges::all_of(launch.command.environment, is_allots)) metadata["annotations"][environment_mark] = "true";
  const Json ignore{{"action", "Ignore"}, {"onPodConditions", Json::array({{{"type", "DisruptionTarget"}}})}};
  const Json body{{"apiVersion", "batch/v1"},
                  {"kind", "Job"},
                  {"metadata", {{"name", job.name}, {"labels", labels}}},
                  {"spec",
                   {{"completionMode", "Indexed"},
                    {"completions", members.count},
                    {"parallelism", members.count},
                    {"backoffLimit", 0},
                    // Or else each evicted pod of a gang would double the wait for all the replacements.
                    {"backoffLimitPerIndex", 0},
                    {"podFailurePolicy", {{"rules", Json::array({ignore})}}},
                    {"ttlSecondsAfterFinished", std::chrono::seconds{24h}.count()},
                    {"template", {{"metadata", metadata}, {"spec", pod}}}}}};
  return {.method = "POST",
          .path = fmt::format("/apis/batch/v1/namespaces/{}/jobs", percent_encoded(job.space)),
          .body = text_of(body),
          .right = "create jobs"};
}

Request delete_job_request(const Name& job, const std::string& uid) {
  Json options{{"propagationPolicy", "Background"}};
  if (!uid.empty()) options["preconditions"]["uid"] = uid;
  return {.method = "DELETE",
          .path = fmt::format("/apis/batch/v1/namespaces/{}/jobs/{}", percent_encoded(job.space), job.name),
          .body = text_of(options),
          .right = "delete jobs"};
}

Request recent_log_request(const Pod& pod, std::chrono::seconds age) {
  return {.path = path_of(pod.name,
                          fmt::format("log?container={}&sinceSeconds={}", pod.requirements->container, age.count())),
          .right = "get pods/log"};
}

Request log_request(const Pod& pod, std::string_view since) {
  std::string path =
      path_of(pod.name, fmt::format("log?container={}&follow=true&timestamps=true", pod.requirements->container));
  if (!since.empty()) path += "&sinceTime=" + percent_encoded(since);
  return {.path = std::move(path), .right = "get pods/log", .patience = 5min};
}

Request scale_request(const Name& deployment, int replicas) {
  return {.method = "PATCH",
          .path = fmt::format("/apis/apps/v1/namespaces/{}/deployments/{}/scale", percent_encoded(deployment.space),
                              percent_encoded(deployment.name)),
          .body = text_of({{"spec", {{"replicas", replicas}}}}),
          .right = "patch deployments/scale",
          .content_type = "application/merge-patch+json"};
}

Request review_request(const Right& right, const Name& object) {
  const std::size_t slash = right.resource.find('/');
  const Json attributes{{"verb", right.verb},
                        {"group", right.group},
                        {"resource", right.resource.substr(0, slash)},
                        {"subresource", slash == std::string_view::npos ? "" : right.resource.substr(slash + 1)},
                        {"namespace", object.space},
                        {"name", object.name}};
  return {.method = "POST",
          .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
          .body = text_of({{"apiVersion", "authorization.k8s.io/v1"},
                           {"kind", "SelfSubjectAccessReview"},
                           {"spec", {{"resourceAttributes", attributes}}}}),
          .right = "create selfsubjectaccessreviews"};
}

std::string exec_info(const Access& access) {
  Json info{{"apiVersion", access.plugin->api_version}, {"kind", "ExecCredential"}, {"spec", {{"interactive", false}}}};
  if (access.plugin->wants_cluster) {
    info["spec"]["cluster"] = {{"server", access.server},
                               {"certificate-authority-data", absl::Base64Escape(access.authority.read())}};
  }
  return text_of(info);
}

}  // namespace allot::kubernetes
