#include "backends/kubernetes/cache_updater.hpp"

#include <algorithm>

namespace allot::kubernetes {
namespace {

using Key = const std::string&;

/// `put` is the cache's function for this kind of object, and `read` makes one of JSON.
Informer informer_for(Api& api, Collection collection, ClusterCache& cache, auto put, auto read) {
  return {api, collection, [&cache, put, read](Key name, JsonView object) { (cache.*put)(name, read(object)); },
          [&cache, put](Key name) { (cache.*put)(name, std::nullopt); }};
}

bool sees(const Informer& informer) { return informer.was_listed() && !informer.is_denied(); }

}  // namespace

// Pods are not narrowed by a field selector: one that ends would then vanish without its outcome.
CacheUpdater::CacheUpdater(Api& api, ClusterCache& cache, const Conventions& conventions)
    : cache_{cache},
      pods_{api,
            {"/api/v1/pods", "list and watch pods", /*by_uid=*/true},
            [&](Key, JsonView object) { cache.put_pod(read_pod(object, conventions)); },
            [&](Key uid) { cache.remove_pod(uid); }},
      nodes_{informer_for(api, {"/api/v1/nodes", "list and watch nodes"}, cache, &ClusterCache::put_host,
                          [&](JsonView object) { return read_node(object, conventions); })},
      jobs_{informer_for(api, {"/apis/batch/v1/jobs", "list and watch jobs"}, cache, &ClusterCache::put_job, read_job)},
      claims_{informer_for(api, {"/api/v1/persistentvolumeclaims", "list and watch persistentvolumeclaims"}, cache,
                           &ClusterCache::put_claim, read_claim)},
      volumes_{informer_for(api, {"/api/v1/persistentvolumes", "list and watch persistentvolumes"}, cache,
                            &ClusterCache::put_volume, read_volume)},
      volume_limits_{informer_for(api, {"/apis/storage.k8s.io/v1/csinodes", "list and watch csinodes"}, cache,
                                  &ClusterCache::put_volume_limits, read_volume_limits)} {}

void CacheUpdater::tend() {
  for (Informer* informer : {&pods_, &nodes_, &jobs_, &claims_, &volumes_, &volume_limits_}) informer->tend();
  cache_.set_sight(sees(jobs_), sees(claims_) && sees(volumes_) && sees(volume_limits_));
}

std::vector<const Informer*> CacheUpdater::in_use() const {
  std::vector<const Informer*> informers{&pods_, &nodes_};
  for (const Informer* informer : {&jobs_, &claims_, &volumes_, &volume_limits_}) {
    if (!informer->is_denied()) informers.push_back(informer);
  }
  return informers;
}

bool CacheUpdater::has_seen_all() const { return std::ranges::all_of(in_use(), &Informer::was_listed); }

bool CacheUpdater::is_current() const { return std::ranges::all_of(in_use(), &Informer::is_current); }

std::string CacheUpdater::trouble() const {
  for (const Informer* informer : in_use()) {
    if (!informer->trouble().empty()) return informer->trouble();
  }
  return "";
}

std::vector<std::string> CacheUpdater::gaps() const {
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
