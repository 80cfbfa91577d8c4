#!/usr/bin/env bash
# Runs a command beside a real kubelet, containerd and kube-scheduler: one node, real-0, with 8 made-up GPUs.
#   kubelet-lab.sh DIR COMMAND...     DIR must be new or empty
# All of it lives in private mount, network and PID namespaces, and ends with the command. The command gets KUBECONFIG
# and kubectl. The one image is localhost/busybox:1; add others with `ctr -n k8s.io images import`.
# Needs root, iproute2 and micromamba. Cgroups are off, so no limit is enforced.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
(($# >= 2)) || { echo "usage: kubelet-lab.sh DIR COMMAND..." >&2; exit 2; }
bin=$("$here/../../../scripts/setup-kubernetes")
tools=${XDG_CACHE_HOME:-$HOME/.cache}/allot/kubelet
dir=$(realpath -m "$1")

# Debian's packages are unpacked and not installed, so that no daemon starts on the host.
install() {
  local package
  [[ ! -e $tools/ready ]] || return 0
  mkdir -p "$tools"
  micromamba create --yes --quiet --prefix "$tools/crun" --override-channels --channel conda-forge crun
  (cd "$tools" && apt-get download -qq containerd containernetworking-plugins busybox-static)
  for package in "$tools"/*.deb; do dpkg -x "$package" "$tools"; done
  touch "$tools/ready"
}

image() {
  mkdir -p image/root/{bin,tmp}
  cp "$tools/bin/busybox" image/root/bin/
  chroot image/root /bin/busybox --install -s /bin
  tar -C image/root -cf image/layer.tar .
  printf '{"architecture": "%s", "os": "linux", "config": {"Entrypoint": ["sleep", "1d"], "Env": ["PATH=/bin"]},
    "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "$(sha256sum <image/layer.tar | cut -d' ' -f1)" >image/config.json
  echo '[{"Config": "config.json", "RepoTags": ["localhost/busybox:1"], "Layers": ["layer.tar"]}]' >image/manifest.json
  tar -C image -cf busybox.tar layer.tar config.json manifest.json
}

# The host's sysctls and cgroups become read-only here. The values that the kubelet insists on are private stand-ins.
isolate() {
  local folder setting
  hostname real-0
  ip link set lo up
  ip addr add 10.96.0.1/32 dev lo
  for folder in /proc/sys/{vm,kernel,fs}; do
    mount --bind "$folder" "$folder" && mount -o remount,bind,ro "$folder"
  done
  ! mountpoint -q /sys/fs/cgroup/unified || umount /sys/fs/cgroup/unified
  for folder in /sys/fs/cgroup /sys/fs/cgroup/*; do ! mountpoint -q "$folder" || mount -o remount,bind,ro "$folder"; done
  for folder in /run /var/lib /var/log; do mount -t tmpfs none "$folder"; done
  for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
    echo "${setting#*=}" >"sysctl-${setting#*/}"
    mount --bind "sysctl-${setting#*/}" "/proc/sys/${setting%=*}"
  done
}

configure() {
  mkdir cni
  echo '{"cniVersion": "0.4.0", "name": "lab", "plugins": [{"type": "ptp", "ipam": {"type": "host-local",
    "subnet": "10.244.0.0/24", "routes": [{"dst": "10.96.0.1/32"}]}}]}' >cni/10.conflist
  printf '#!/bin/sh\nexec %s --cgroup-manager=disabled "$@"\n' "$tools/crun/bin/crun" >crun
  chmod +x crun
  cat >containerd.toml <<END
version = 2
root = "$dir/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs", "io.containerd.snapshotter.v1.zfs",
  "io.containerd.snapshotter.v1.btrfs", "io.containerd.snapshotter.v1.devmapper"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "localhost/busybox:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = {bin_dir = "$tools/usr/lib/cni", conf_dir = "$dir/cni"}
containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "$dir/crun"}}
END
  cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 10.96.0.1
healthzPort: 0
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
volumePluginDir: $dir/volume-plugins
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
END
}

retry() {
  local end=$((SECONDS + 60))
  until "$@" &>>waiting.log; do
    ((SECONDS < end)) || { echo "kubelet-lab: '$*' kept failing; see $dir" >&2; exit 1; }
    sleep 0.3
  done
}

if (($$ != 1)); then
  install >&2
  exec unshare --mount --net --pid --uts --fork --mount-proc --kill-child "$0" "$@"
fi

unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY
export PATH=$tools/usr/bin:$bin:$PATH:/usr/sbin
from=$PWD
mkdir -p "$dir"
cd "$dir"
image
isolate
configure
K8S_LAB_KUBELET=0 K8S_LAB_APISERVER_ARGS="--kubelet-preferred-address-types=InternalIP ${K8S_LAB_APISERVER_ARGS:-}" \
  "$here/k8s-lab.sh" up "$dir/control-plane" 1 0 >&2
eval "$("$here/k8s-lab.sh" env "$dir/control-plane")"
kubectl delete node gpu-0000 >/dev/null
containerd --config containerd.toml &>containerd.log &
retry ctr -n k8s.io images import busybox.tar
kubelet --config kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip 10.96.0.1 --root-dir "$dir/kubelet" \
  --cert-dir "$dir/pki" &>kubelet.log &
kube-scheduler --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false &>scheduler.log &
retry kubectl wait --for=condition=Ready node/real-0
kubectl patch node real-0 --subresource status --type merge --patch '{"status": {"capacity": {"nvidia.com/gpu": "8"}}}' >/dev/null
retry kubectl wait --for='jsonpath={.status.allocatable.nvidia\.com/gpu}=8' node/real-0
cd "$from"
"${@:2}"
