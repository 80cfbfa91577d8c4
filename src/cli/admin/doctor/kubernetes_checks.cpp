#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/kubernetes/api_calls.hpp"
#include "backends/kubernetes/kubernetes_backend.hpp"
#include "cli/admin/doctor/checks.hpp"

namespace allot::cli::doctor {
namespace {

using enum Verdict;
using kubernetes::Api;
using kubernetes::Right;

/// The rights that one thing takes.
struct Purpose {
  std::string_view what;  ///< To follow "allot may".
  Verdict without;
  bool is_for_observers_too;
  std::vector<Right> rights;
  kubernetes::Name object;
};

std::vector<Purpose> purposes() {
  const auto sight_of = [](std::string_view group, std::initializer_list<std::string_view> resources) {
    std::vector<Right> rights;
    for (const std::string_view resource : resources)
      rights.insert(rights.end(), {{"list", group, resource}, {"watch", group, resource}});
    return rights;
  };
  constexpr std::string_view leases = "coordination.k8s.io";
  std::vector<Purpose> all;
  const auto add = [&](std::string_view what, Verdict without, bool for_observers, std::vector<Right> rights) {
    all.emplace_back(what, without, for_observers, std::move(rights));
  };
  add("see pods and nodes", broken, true, sight_of("", {"pods", "nodes"}));
  add("bind and evict pods", broken, false, {{"create", "", "pods/binding"}, {"create", "", "pods/eviction"}});
  // The Lease may be another than the usual one, and a server that may not hold its own does not start.
  add("hold the Lease kube-system/allot", warning, false,
      {{"create", leases, "leases"}, {"get", leases, "leases"}, {"update", leases, "leases"}});
  all.back().object = kubernetes::Options{}.lease;
  add("say why a pod waits", warning, false, {{"patch", "", "pods/status"}, {"create", "", "events"}});
  add("see Jobs", warning, true, sight_of("batch", {"jobs"}));
  add("see volumes", warning, true, sight_of("", {"persistentvolumeclaims", "persistentvolumes"}));
  std::ranges::copy(sight_of("storage.k8s.io", {"csinodes"}), std::back_inserter(all.back().rights));
  add("check a gang's disruption budgets", warning, false, {{"list", "policy", "poddisruptionbudgets"}});
  add("make Jobs and read their logs in every namespace", warning, false,
      {{"create", "batch", "jobs"}, {"delete", "batch", "jobs"}, {"get", "", "pods/log"}});
  add("scale Deployments in every namespace", warning, false, {{"patch", "apps", "deployments/scale"}});
  return all;
}

Finding check_rights(Api& api, const Purpose& purpose) {
  std::vector<std::string> missing;
  for (const Right& right : purpose.rights) {
    const kubernetes::Reply reply = api.ask(review_request(right, purpose.object));
    if (!reply.ok()) return {warning, reply.trouble, "try again, or ask 'kubectl auth can-i --list'"};
    if (!reply.body["status"]["allowed"].is_true()) missing.push_back(fmt::format("{} {}", right.verb, right.resource));
  }
  if (missing.empty()) return {ok, fmt::format("allot may {}", purpose.what)};
  return {purpose.without, fmt::format("allot may not {}", purpose.what),
          fmt::format("give it the rights to {}, as the Helm chart does", fmt::join(missing, ", "))};
}

}  // namespace

Findings check_kubernetes(const std::optional<ServerStatus>& server) {
  const kubernetes::Access access = kubernetes::find_access();
  Api api{access};
  const kubernetes::Reply version = api.ask({.path = "/version", .right = "get /version"});
  if (!version.ok()) return {{broken, version.trouble, "check the address and the credentials of " + access.origin}};

  Findings findings{{ok, fmt::format("Kubernetes {} answers at {}", version.body["gitVersion"].view(), access.server)}};
  for (const Purpose& purpose : purposes()) {
    if (purpose.is_for_observers_too || !server || !server->observes) findings.push_back(check_rights(api, purpose));
  }
  return findings;
}

}  // namespace allot::cli::doctor
