// What the Kubernetes back end works out by itself. tests/kubernetes has what needs an API server.

#include <fstream>

#include <gmock/gmock.h>

#include "backends/kubernetes/access.hpp"
#include "backends/kubernetes/annotation_signer.hpp"
#include "backends/kubernetes/pod_grouper.hpp"
#include "backends/kubernetes/pod_saves.hpp"
#include "backends/kubernetes/pod_translator.hpp"
#include "formats/scratch_folder.hpp"
#include "model/errors.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Pod pod_of(const std::string& spec, const std::string& metadata = R"("uid": "1")") {
  JsonReader reader;
  return read_pod(reader.read(R"({"metadata": {"namespace": "a", )" + metadata +
                              R"(}, "spec": {"schedulerName": "allot", )" + spec + "}}"),
                  {});
}

NodeObject host_of(const std::string& text) {
  JsonReader reader;
  return read_node(reader.read(text), {});
}

PodPtr put(ClusterCache& cache, const Pod& pod) {
  cache.put_pod(pod);
  return cache.pods().at(pod.uid);
}

TEST(KubernetesQuantity, IsReadInEveryFormAndRoundedUp) {
  EXPECT_EQ(read_quantity("1k"), 1000);
  EXPECT_EQ(read_quantity("1536Mi"), Bytes{1536} << 20);
  EXPECT_EQ(read_quantity("1E"), std::int64_t{1} << 48);
  EXPECT_EQ(read_quantity("12e3"), 12'000);
  EXPECT_EQ(read_quantity("1500m"), 2);
  EXPECT_EQ(read_quantity("0.07", 1000), 70);
  EXPECT_EQ(read_quantity("100u", 1000), 1);
  for (const char* nonsense : {"", "-1", "many", "nan"}) EXPECT_EQ(read_quantity(nonsense), 0) << nonsense;
}

TEST(KubernetesPod, NeedsTheMostOfItsPhasesWithItsSidecarsAndOverhead) {
  const Pod pod = pod_of(R"("overhead": {"cpu": "250m"},
      "initContainers": [{"restartPolicy": "Always", "resources": {"requests": {"cpu": "1", "memory": "1Gi"}}},
                         {"resources": {"requests": {"cpu": "8"}}}],
      "containers": [{"resources": {"requests": {"cpu": "2", "memory": "2Gi", "nvidia.com/gpu": "1"}}},
                     {"resources": {"requests": {"nvidia.com/gpu": "2"}}}, {"resources": null}])");
  EXPECT_EQ(pod.resources, (Resources{3_gpus, 9250, Bytes{3} << 30, 1}));
  EXPECT_EQ(pod.requirements->unevaluated, "");
}

TEST(KubernetesPod, NamesEachHardConstraintThatIsNotEvaluatedAndNoSoftOne) {
  for (const auto& [name, spec] : {
           std::pair{"podAffinity",
                     R"("affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}})"},
           std::pair{"topologySpread", R"("topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}])"},
           std::pair{"resourceClaims", R"("resourceClaims": [{}])"},
           std::pair{"hostPort", R"("containers": [{"ports": [{"hostPort": 80}]}])"},
           std::pair{"iscsi", R"("volumes": [{"iscsi": {}}])"},
           std::pair{"hugepages-2Mi", R"("containers": [{"resources": {"requests": {"hugepages-2Mi": "1Gi"}}}])"},
       }) {
    EXPECT_THAT(pod_of(spec).requirements->unevaluated, HasSubstr(name));
  }
  EXPECT_EQ(
      pod_of(R"("topologySpreadConstraints": [{"whenUnsatisfiable": "ScheduleAnyway"}])").requirements->unevaluated,
      "");
}

TEST(KubernetesPod, RepelsOnlyInTheNamespacesThatItNames) {
  const auto repels = [](const std::string& where, const std::string& space) {
    return pod_of(R"("affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{)" + where +
                  R"("labelSelector": {}}]}})")
        .repulsions.at(0)
        .repels(space, {});
  };
  EXPECT_TRUE(repels("", "a"));
  EXPECT_FALSE(repels("", "b"));
  EXPECT_TRUE(repels(R"("namespaceSelector": {},)", "b"));
  const std::string by_name = R"("namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "b"}},)";
  EXPECT_TRUE(repels(by_name, "b"));
  EXPECT_FALSE(repels(by_name, "a"));
}

TEST(KubernetesVolume, IsReachedFromTheZonesOfItsLabel) {
  JsonReader reader;
  const auto rules =
      read_volume(reader.read(R"({"metadata": {"labels": {"topology.kubernetes.io/zone": "x__y"}}})")).reach;
  EXPECT_TRUE(selects(rules.at(0), {{"topology.kubernetes.io/zone", "y"}}));
  EXPECT_FALSE(selects(rules.at(0), {{"topology.kubernetes.io/zone", "z"}}));
}

TEST(KubernetesNode, HasItsModelAndRackFromItsLabelsAndItsFailedGpusTaken) {
  const NodeObject host =
      host_of(R"({"metadata": {"name": "n", "labels": {"nvidia.com/gpu.product": "NVIDIA-A100-SXM4-40GB",
          "nvidia.com/gpu.memory": "40960", "topology.kubernetes.io/zone": "z", "topology.kubernetes.io/rack": "r"}},
      "spec": {"taints": [{"key": "soft", "effect": "PreferNoSchedule"}]},
      "status": {"capacity": {"nvidia.com/gpu": "8"}, "allocatable": {"nvidia.com/gpu": "7"},
                 "conditions": [{"type": "Ready", "status": "True"}]}})");
  EXPECT_EQ(host.node.model, "A100");
  EXPECT_EQ(host.node.rack, "r");
  EXPECT_EQ(host.node.gpu_memory, Bytes{40} << 30);
  EXPECT_EQ(host.node.capacity.gpus, 8_gpus);
  EXPECT_EQ(host.node.taken.gpus, 1_gpus);
  EXPECT_TRUE(host.node.taints.empty());
  EXPECT_FALSE(host.down_since);
}

TEST(KubernetesJob, CountsTheIndexesThatAreYetToRun) {
  JsonReader reader;
  const BatchJob job =
      read_job(reader.read(R"({"spec": {"completionMode": "Indexed", "completions": 9, "parallelism": 9},
      "status": {"succeeded": 2, "failedIndexes": "0,3-5"}})"));
  EXPECT_TRUE(job.is_gang);
  EXPECT_EQ(job.unfinished, 3);
}

TEST(KubernetesJob, SparesAsManyEvictionsAsItsFirstMatchingRuleAndItsLimitAllow) {
  const auto spare = [](const std::string& rules) {
    JsonReader reader;
    return read_job(
               reader.read(R"({"status": {"failed": 4}, "spec": {"backoffLimit": 6, "podFailurePolicy": {"rules": [)" +
                           rules + "]}}}"))
        .spare_evictions;
  };
  const std::string ignore = R"({"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]})";
  EXPECT_EQ(spare(""), 2);
  EXPECT_EQ(spare(ignore), plenty);
  EXPECT_EQ(spare(R"({"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}, )" + ignore), plenty);
  EXPECT_EQ(spare(R"({"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [42]}}, )" + ignore), 0);
}

TEST(KubernetesSave, IsALineThatEndsInItsWords) {
  EXPECT_EQ(age_of_save_in("allot: saved\n"), 0s);
  EXPECT_EQ(age_of_save_in("\r 40%|####   |allot: saved 3s ago\r\n"), 3s);
  for (const char* line :
       {"saved\n", "allot: saved nothing\n", "allot: saved -3s ago", "allot: saved ", "allot: saved3"})
    EXPECT_EQ(age_of_save_in(line), std::nullopt) << line;
}

TEST(KubernetesClusterCache, CountsWhatIsNotBookedAsTakenAndFitsNoPodBeyondTheNode) {
  ClusterCache cache;
  cache.put_host("n", host_of(R"({"metadata": {"name": "n"}, "status": {
      "allocatable": {"nvidia.com/gpu": "8", "pods": "2"}, "conditions": [{"type": "Ready", "status": "True"}]}})"));
  const std::string four = R"("containers": [{"resources": {"requests": {"nvidia.com/gpu": "4"}}}])";
  put(cache, pod_of(four + R"(, "nodeName": "n")"));
  const PodPtr ours = put(cache, pod_of(four, R"("uid": "2")"));
  cache.book(*ours, ours->resources);
  cache.lodge(*ours, "n");
  EXPECT_EQ(cache.taken("n"), (Resources{.gpus = 4_gpus, .pods = 1}));
  EXPECT_TRUE(cache.fits(*ours));

  put(cache, pod_of(R"("nodeName": "n")", R"("uid": "3")"));
  EXPECT_FALSE(cache.fits(*ours));
  cache.remove_pod("1");
  EXPECT_TRUE(cache.fits(*ours));
  EXPECT_EQ(cache.taken("n"), Resources{.pods = 1});
}

TEST(KubernetesPodGrouper, GivesAReplacementThePlaceAndAgeOfThePodThatWasCutShort) {
  ClusterCache cache;
  PodGrouper grouper{cache};
  const auto arrive = [&](const std::string& uid) {
    return *grouper.sort(put(cache, pod_of(R"("containers": [])", R"("uid": ")" + uid + R"(",
        "creationTimestamp": "2027-01-01T00:00:0)" + uid + R"(Z",
        "ownerReferences": [{"controller": true, "kind": "Job", "name": "sweep", "uid": "j"}])")));
  };
  const Address first = arrive("1");
  EXPECT_EQ(first.id, "a/job/sweep");
  EXPECT_EQ(arrive("2").id, "a/job/sweep/1");
  cache.pods().at("1")->phase = Phase::succeeded;
  cache.remove_pod("2");
  const Address replacement = arrive("3");
  EXPECT_EQ(replacement.id, "a/job/sweep/1");
  EXPECT_EQ(replacement.submitted, first.submitted);
  EXPECT_EQ(arrive("4").id, "a/job/sweep");
}

TEST(KubernetesPodGrouper, GoesByTheIdThatAPodHadWhateverItsLabelsSayNow) {
  ClusterCache cache;
  const PodPtr pod =
      put(cache, pod_of(R"("containers": [])",
                        R"("uid": "1", "ownerReferences": [{"controller": true, "kind": "Job", "name": "a"}])"));
  EXPECT_EQ(PodGrouper{cache}.sort(pod, "a/group/99999999999999")->form, Form::group);
}

TEST(KubernetesAnnotation, IsRefusedUnreadIfItIsLong) {
  ClusterCache cache;
  for (const std::string key : {"allot/gpu-model", "allot/group"}) {
    OutsideJob job;
    const std::string metadata =
        R"("uid": "1", "annotations": {")" + key + R"(": ")" + std::string(2000, 'x') + R"("})";
    describe({put(cache, pod_of(R"("containers": [])", metadata))}, 1, cache, job);
    EXPECT_THAT(job.problem, HasSubstr(key));
    EXPECT_LT(job.problem.size(), 200);
  }
}

TEST(KubernetesAnnotation, MayAskForOneRack) {
  ClusterCache cache;
  OutsideJob job;
  const std::string metadata =
      R"("uid": "1", "annotations": {"allot/within": "rack", "allot/within-for": "30m", "allot/segment": "1"})";
  describe({put(cache, pod_of(R"("containers": [])", metadata))}, 1, cache, job);
  EXPECT_EQ(job.request.within, "rack");
  EXPECT_EQ(job.request.within_for, 30min);
  EXPECT_EQ(job.request.segment, 1);
}

TEST(KubernetesGang, MustAgreeOnItsSizeAndItsAnnotations) {
  ClusterCache cache;
  const auto member = [&](const std::string& number) {
    return put(cache, pod_of(R"("containers": [])", R"("uid": ")" + number + R"(", "annotations": {"allot/group": "g",
        "allot/group-size": ")" + number + R"(", "allot/priority": ")" +
                                                        number + R"("})"));
  };
  const std::vector<PodPtr> pods{member("2"), member("3")};
  EXPECT_EQ(size_of_group({pods.front()}), 2);
  EXPECT_THROW(size_of_group(pods), BadInput);
  EXPECT_THROW(size_of_group({member("0")}), BadInput);
  OutsideJob job;
  describe(pods, 2, cache, job);
  EXPECT_THAT(job.problem, HasSubstr("allot/priority as '2' and as '3'"));
}

TEST(KubernetesAnnotationSigner, KnowsOnlyWhatItWroteItselfOnThatVeryPod) {
  const ScratchFolder folder;
  const Receipt receipt{RunId{7}, JobId{5}, 4, 2min, "a/group/with space"};
  Labels annotations;
  AnnotationSigner{folder / "seal"}.write(receipt, "uid", annotations);
  const AnnotationSigner signer{folder / "seal"};
  EXPECT_EQ(signer.read(annotations, "uid"), receipt);
  EXPECT_FALSE(signer.read(annotations, "copy"));
  EXPECT_FALSE(AnnotationSigner{folder / "other"}.read(annotations, "uid"));
  annotations.begin()->second.at(2) = '8';
  EXPECT_FALSE(signer.read(annotations, "uid"));

  const Name name = signer.job_name("a", JobId{5}, 1);
  EXPECT_EQ(signer.job_behind(name), JobId{5});
  EXPECT_FALSE(signer.job_behind({"b", name.name}));
}

TEST(KubernetesAccess, MergesKubeconfigsAndRunsAPlugIn) {
  const ScratchFolder folder;
  std::ofstream{folder / "a"} << "current-context: c\ncontexts: [{name: c, context: {cluster: k, user: u}}]\n";
  std::ofstream{folder / "b"} << R"(current-context: other
clusters: [{name: k, cluster: {server: "https://k.example/", certificate-authority-data: cGVt}}]
users: [{name: u, user: {exec: {command: echo, args: ['{"status": {"token": "secret"}}']}}}]
)";
  const Access access = read_kubeconfig({folder / "a", folder / "missing", folder / "b"});
  EXPECT_EQ(access.server, "https://k.example");
  EXPECT_EQ(access.authority.read(), "pem");
  EXPECT_EQ(fetch_credentials(access).token, "secret");
  EXPECT_THAT([&] { read_kubeconfig({folder / "b"}); },
              testing::ThrowsMessage<BadInput>(HasSubstr("there is no context 'other'")));
}

TEST(KubernetesAccess, ReadsAServiceAccountsTokenAnewEachTime) {
  const ScratchFolder folder;
  const Access access = read_service_account(folder / "", "fd00::1", "443");
  EXPECT_EQ(access.server, "https://[fd00::1]:443");
  for (const char* token : {"old", "new"}) {
    std::ofstream{folder / "token"} << token << '\n';
    EXPECT_EQ(fetch_credentials(access).token, token);
  }
}

}  // namespace
}  // namespace allot::kubernetes
