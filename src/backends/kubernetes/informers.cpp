#include "backends/kubernetes/informers.hpp"

#include <algorithm>

namespace allot::kubernetes {
namespace {

using Key = const std::string&;

bool sees(const Informer& informer) { return informer.was_listed() && !informer.is_denied(); }

}  // namespace

// Pods are not narrowed by a field selector: one that ends would then vanish without its outcome.
Informers::Informers(Api& api, ClusterCache& cache, const Conventions& conventions)
    : cache_{cache},
      pods_{api,
            {"/api/v1/pods", "list and watch pods", /*by_uid=*/true},
            [&](Key, JsonView object) { cache.put_pod(read_pod(object, conventions)); },
            [&](Key uid) { cache.remove_pod(uid); }},
      nodes_{api,
             {"/api/v1/nodes", "list and watch nodes"},
             [&](Key name, JsonView object) { cache.put_host(name, read_node(object, conventions)); },
             [&](Key name) { cache.put_host(name, std::nullopt); }},
      jobs_{api,
            {"/apis/batch/v1/jobs", "list and watch jobs"},
            [&](Key name, JsonView object) { cache.put_job(name, read_job(object)); },
            [&](Key name) { cache.put_job(name, std::nullopt); }},
      claims_{api,
              {"/api/v1/persistentvolumeclaims", "list and watch persistentvolumeclaims"},
              [&](Key name, JsonView object) { cache.put_claim(name, read_claim(object)); },
              [&](Key name) { cache.put_claim(name, std::nullopt); }},
      volumes_{api,
               {"/api/v1/persistentvolumes", "list and watch persistentvolumes"},
               [&](Key name, JsonView object) { cache.put_volume(name, read_volume(object)); },
               [&](Key name) { cache.put_volume(name, std::nullopt); }},
      volume_limits_{api,
                     {"/apis/storage.k8s.io/v1/csinodes", "list and watch csinodes"},
                     [&](Key name, JsonView object) { cache.put_volume_limits(name, read_volume_limits(object)); },
                     [&](Key name) { cache.put_volume_limits(name, std::nullopt); }} {}

void Informers::tend() {
  for (Informer* informer : {&pods_, &nodes_, &jobs_, &claims_, &volumes_, &volume_limits_}) informer->tend();
  cache_.set_sight(sees(jobs_), sees(claims_) && sees(volumes_) && sees(volume_limits_));
}

std::vector<const Informer*> Informers::in_use() const {
  std::vector<const Informer*> informers{&pods_, &nodes_};
  for (const Informer* informer : {&jobs_, &claims_, &volumes_, &volume_limits_}) {
    if (!informer->is_denied()) informers.push_back(informer);
  }
  return informers;
}

bool Informers::has_seen_all() const { return std::ranges::all_of(in_use(), &Informer::was_listed); }

bool Informers::is_current() const { return std::ranges::all_of(in_use(), &Informer::is_current); }

std::string Informers::trouble() const {
  for (const Informer* informer : in_use()) {
    if (!informer->trouble().empty()) return informer->trouble();
  }
  return "";
}

std::vector<std::string> Informers::gaps() const {
  std::vector<std::string> found;
  if (jobs_.is_denied()) {
    found.emplace_back(
        "a Job's own annotations are not read, an indexed Job is a gang of the pods that it has made, and 'allot "
        "submit' is refused, since allot may not see Jobs; give it the rights to list and watch jobs");
  }
  if (claims_.is_denied() || volumes_.is_denied() || volume_limits_.is_denied()) {
    found.emplace_back(
        "a pod with a volume claim stays pending, since allot may not see volumes; give it the rights to list and "
        "watch persistentvolumeclaims, persistentvolumes and csinodes");
  }
  return found;
}

}  // namespace allot::kubernetes
