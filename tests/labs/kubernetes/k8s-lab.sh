#!/usr/bin/env bash
# A private, loopback-only Kubernetes control plane with made-up GPU nodes.
#   k8s-lab.sh up DIR [NODES=4] [GPUS_PER_NODE=8]   DIR must be new or empty
#   k8s-lab.sh down DIR                             stops DIR/*.pid; keeps the files
#   eval "$(k8s-lab.sh env DIR)"                    KUBECONFIG, K8S_URL, K8S_CA, PATH
# Each user (admin, allot, kube-scheduler, ...) has DIR/USER.{token,kubeconfig}.
# Settings: K8S_LAB_PRODUCT (GPU label), K8S_LAB_CONTROLLERS=0, K8S_LAB_KUBELET=0, K8S_LAB_APISERVER_ARGS,
#   K8S_LAB_MORE_CONTROLLERS (such as statefulset,persistentvolume-binder,resource-claim-controller).
# Needs bash, openssl, curl, python3 and what scripts/setup-kubernetes installs.
set -euo pipefail
shopt -s extglob
here=$(dirname "$(realpath "$0")")
bin=$("$here/../../../scripts/setup-kubernetes")
die() { echo "k8s-lab: $*" >&2; exit 1; }
kc() { "$bin/kubectl" --kubeconfig "$dir/admin.kubeconfig" --cache-dir "$dir/kubecache" "$@"; }

# A pid is ours only while its command line names DIR: pids get reused.
ours() { grep -qaF -- "$dir/" "/proc/$1/cmdline" 2>/dev/null; }

start() { # NAME COMMAND...
  local name=$1; shift
  "$@" >"$dir/$name.log" 2>&1 </dev/null &
  echo $! >"$dir/$name.pid"
}

await() { # NAME COMMAND...: retry for 60 s, or until the daemon NAME dies
  local name=$1 end=$((SECONDS + 60)); shift
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > end)) || ! kill -0 "$(<"$dir/$name.pid")" 2>/dev/null; then
      tail -n 5 "$dir/$name.log" >&2; die "$name did not start; see $dir/$name.log"
    fi
    sleep 0.1
  done
}

credentials() { # One certificate serves the API and guards etcd (mutual TLS).
  local ec=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30) who user token
  openssl req -x509 "${ec[@]}" -subj /CN=k8s-lab-ca -keyout ca.key -out ca.crt
  openssl req -x509 "${ec[@]}" -subj /CN=k8s-lab -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
    -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
  openssl ecparam -name prime256v1 -genkey -noout -out sa.key
  # allot has no rights until you give it some.
  for who in admin,admin,system:masters allot,allot system:kube-scheduler,kube-scheduler; do
    user=${who%%,*}; user=${user#system:}; token=$(openssl rand -hex 24)
    echo "$token,$who" >>tokens.csv
    printf %s "$token" >"$user.token"
    cat >"$user.kubeconfig" <<END
apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: "$url", certificate-authority: "$dir/ca.crt"}}]
users: [{name: $user, user: {token: "$token"}}]
contexts: [{name: lab, context: {cluster: lab, user: $user}}]
END
  done
}

nodes() { # COUNT GPUS. Unlike most kinds, a Node keeps its status on create.
  local i name
  for ((i = 0; i < $1; i++)); do
    printf -v name gpu-%04d "$i"
    cat <<END
{"apiVersion": "v1", "kind": "Node",
 "metadata": {"name": "$name", "labels": {"kubernetes.io/hostname": "$name", "nvidia.com/gpu.count": "$2",
   "nvidia.com/gpu.product": "${K8S_LAB_PRODUCT:-NVIDIA-H100-80GB-HBM3}"}},
 "status": {"capacity": {"cpu": "128", "memory": "1Ti", "pods": "110", "nvidia.com/gpu": "$2"},
   "conditions": [{"type": "Ready", "status": "True"}]}}
END
  done
}

up() {
  local count=${1:-4} gpus=${2:-8} api client peer
  [[ $count =~ ^[1-9][0-9]*$ && $gpus =~ ^(0|[1-9][0-9]*)$ ]] || die "NODES (1 or more) and GPUS_PER_NODE must be integers"
  [[ -z $(ls -A "$dir" 2>/dev/null) ]] || die "$dir is not empty"
  umask 077; mkdir -p "$dir"; cd "$dir"
  read -r api client peer < <(python3 -c 'import socket
print(*[s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]])')
  url=https://127.0.0.1:$api client=https://127.0.0.1:$client peer=https://127.0.0.1:$peer
  echo "$url" >url
  credentials 2>openssl.log
  trap down EXIT # A failed start leaves nothing running.

  start etcd "$bin/etcd" --data-dir "$dir/etcd" --logger zap --initial-cluster "default=$peer" \
    --listen-client-urls "$client" --advertise-client-urls "$client" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" \
    --{,peer-}client-cert-auth --{,peer-}trusted-ca-file=ca.crt --{,peer-}cert-file=tls.crt --{,peer-}key-file=tls.key
  await etcd curl -fsm 2 --noproxy '*' --cacert ca.crt --cert tls.crt --key tls.key "$client/health"

  # Admission: ServiceAccount would refuse pods until a controller made "default";
  # TaintNodesByCondition would leave every node tainted not-ready for ever.
  # SizeBasedListCostEstimate needs a newer etcd; with 3.4.16 it stalls shutdown.
  # shellcheck disable=SC2086 # K8S_LAB_APISERVER_ARGS holds several words.
  start apiserver "$bin/kube-apiserver" --bind-address 127.0.0.1 --secure-port "$api" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 \
    --etcd-servers "$client" --etcd-cafile ca.crt --etcd-certfile tls.crt --etcd-keyfile tls.key \
    --tls-cert-file tls.crt --tls-private-key-file tls.key \
    --token-auth-file "$dir/tokens.csv" --anonymous-auth=false --authorization-mode RBAC \
    --service-account-issuer "$url" --service-account-key-file sa.key --service-account-signing-key-file sa.key \
    --disable-admission-plugins ServiceAccount,TaintNodesByCondition \
    --feature-gates SizeBasedListCostEstimate=false \
    --shutdown-watch-termination-grace-period 1s ${K8S_LAB_APISERVER_ARGS:-}
  await apiserver kc get --raw /readyz
  nodes "$count" "$gpus" | kc create --validate=false -f - >/dev/null

  # No node-lifecycle controller: without heartbeats it would mark every node NotReady.
  [[ ${K8S_LAB_CONTROLLERS:-1} == 0 ]] ||
    start controllers "$bin/kube-controller-manager" --kubeconfig "$dir/admin.kubeconfig" \
      --secure-port 0 --leader-elect=false --kube-api-qps 200 --kube-api-burst 400 \
      --controllers "job,deployment,replicaset,disruption,garbagecollector,podgc,namespace,serviceaccount,resourcequota${K8S_LAB_MORE_CONTROLLERS:+,$K8S_LAB_MORE_CONTROLLERS}"
  [[ ! -e controllers.pid ]] || await controllers kc get serviceaccount default
  [[ ${K8S_LAB_KUBELET:-1} == 0 ]] ||
    start kubelet python3 "$here/fake_kubelet.py" "$url" "$dir/ca.crt" "$dir/admin.token"
  [[ ! -e kubelet.pid ]] || await kubelet grep -q ^synced kubelet.log
  trap - EXIT
  echo "up: $url, $count nodes x $gpus GPUs"
}

down() { # Clients first and etcd last: the API server hangs on exit without etcd.
  local file pid i
  for file in "$dir"/!(apiserver|etcd).pid "$dir"/{apiserver,etcd}.pid; do
    [[ -f $file ]] || continue
    pid=$(<"$file")
    if ours "$pid"; then kill "$pid" || true; fi
    for ((i = 0; i < 100; i++)); do ours "$pid" || break; sleep 0.1; done
    if ours "$pid"; then kill -9 "$pid" || true; fi
    rm "$file"
  done
}

(($# >= 2)) || die "usage: up DIR [NODES] [GPUS_PER_NODE] | down DIR | env DIR"
dir=$(realpath -m "$2")
[[ $1 == up || -f $dir/url ]] || die "no lab in $dir"
case $1 in
  up) up "${@:3}" ;;
  down) down ;;
  env) printf 'export KUBECONFIG=%q KUBECACHEDIR=%q K8S_URL=%q K8S_CA=%q PATH=%q\n' \
    "$dir/admin.kubeconfig" "$dir/kubecache" "$(<"$dir/url")" "$dir/ca.crt" "$bin:$PATH" ;;
  *) die "unknown command: $1" ;;
esac
