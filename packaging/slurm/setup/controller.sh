# shellcheck shell=bash
# For the host that runs slurmctld, the accounts' database and allot's server.

# A node's address is the one from which it calls the controller, and Debian gives a host's own name a loopback address.
address_that_others_reach() {
  local node other
  for node in "${NODES[@]}"; do
    other=$(getent ahostsv4 "$node" | awk 'NR == 1 { print $1 }') || true
    [[ -z $other || $other == 127.* || $node == "$HOST" ]] || break
    other=
  done
  {
    [[ -z $other ]] || ip -oneline route get "$other" | sed -n 's/.* src \([^ ]*\).*/\1/p' || true
    hostname --all-ip-addresses
    echo "$CONTROLLER_ADDRESS"
  } | awk 'NF > 0 && !seen++ { print $1 }'
}

start_accounting() {
  systemctl enable --quiet mariadb
  systemctl start mariadb || blame mariadb "MariaDB did not start"
  # The kernel tells MariaDB who connects, so there is no password to keep.
  mariadb <<SQL || stop "root cannot log in to MariaDB; put its password in /root/.my.cnf"
CREATE DATABASE IF NOT EXISTS slurm_lab;
CREATE USER IF NOT EXISTS slurm@localhost IDENTIFIED VIA unix_socket;
GRANT ALL ON slurm_lab.* TO slurm@localhost;
SQL
  put /etc/slurm/slurmdbd.conf 600 slurm <<CONF
DbdHost=localhost
SlurmUser=slurm
PidFile=/run/slurmdbd/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=slurm
StorageLoc=slurm_lab
CONF
  keep_running slurmdbd mariadb
  restart slurmdbd sacctmgr show cluster
}

# keep_running UNIT EARLIER_UNIT
keep_running() {
  put "/etc/systemd/system/$1.service.d/allot.conf" <<UNIT
[Unit]
After=$2.service

[Service]
RuntimeDirectory=$1
Restart=on-failure
RestartSec=5s
UNIT
}

start_controller() {
  start_accounting
  allot slurm install --conf "$SLURM_CONF" >/dev/null || stop "allot could not install its hook"
  keep_running slurmctld slurmdbd
  restart slurmctld sinfo
}

# Those that slurmctld does not know, or cannot reach.
absent_nodes() {
  comm -23 <(printf '%s\n' "${NODES[@]}" | sort) <(sinfo --noheader --Node --responding --format %N | sort -u)
}

all_have_joined() { [[ -z $(absent_nodes) ]]; }

await_nodes() {
  within 5 all_have_joined || say "waiting for $(absent_nodes | xargs)"
  within "${ALLOT_WAIT:-300}" all_have_joined ||
    stop "no word from $(absent_nodes | xargs). Run the script of each, and then this one again. If you have," \
      "'journalctl -u slurmd' there says why: hosts need one release of Debian, one time, and the ports 6817 to 6819"
}

# A GPU's part of the node that has the least for each, so that jobs which say nothing can fill every node's GPUs.
job_defaults() {
  sinfo --noheader --Node --format '%c %Z %m %G' | awk '
    function least(so_far, value) { return NR == 1 || value < so_far ? value : so_far }
    {
      sub(/\(.*/, "", $4)
      gpus = parts[split($4, parts, ":")]
      cores = int($1 / $2 / gpus)
      cpus = least(cpus, cores > 0 ? cores * $2 : 1)
      for_gpu = least(for_gpu, int($3 / gpus))
      for_cpu = least(for_cpu, int($3 / $1))
    }
    END { printf "DefCpuPerGPU=%d\nDefMemPerGPU=%d\nDefMemPerCPU=%d\n", cpus, for_gpu, for_cpu }'
}

try_every_node() {
  [[ -z $(squeue --noheader) ]] || return 0
  say "running a job on every node"
  # The node list is not left to srun, since one that is drained would be left out.
  timeout 90 srun --job-name=allot-setup --chdir=/ --nodelist="$(IFS=, && echo "${NODES[*]}")" --nodes="${#NODES[@]}" \
    --mem=128M --time=1 --immediate=60 true && return
  sinfo --list-reasons >&2
  stop "a job on every node failed. A firewall must let the hosts reach each other at 6817 to 6819, and 60001 to 61000"
}

start_allot() {
  put /etc/allot/server.key 600 < <(printf '%s\n' "$CERTIFICATE_KEY")
  [[ -e /etc/allot/policy.yaml ]] || put /etc/allot/policy.yaml <<<"$POLICY"
  allot schema | put /etc/allot/policy.schema.json
  systemctl cat allot-slurm &>/dev/null ||
    put /etc/systemd/system/allot-slurm.service <<<"${UNIT//\/usr\/local\/bin\/allot/$(command -v allot)}"
  # Other hosts' users are known by MUNGE, over TLS. /etc/default/allot can add flags.
  put /etc/systemd/system/allot-slurm.service.d/allot.conf <<UNIT
[Service]
ExecStart=
ExecStart=$(command -v allot) serve --backend slurm --state \${STATE_DIRECTORY} \\
  --policy /etc/allot/policy.yaml --watch-policy --listen 0.0.0.0:7468 --munge \\
  --tls-cert /etc/allot/server.crt --tls-key /etc/allot/server.key \$ALLOT_FLAGS
UNIT
  restart allot-slurm allot nodes
}

finish_cluster() {
  local defaults
  await_nodes
  defaults=$(job_defaults)
  put /etc/slurm/job_defaults.conf <<<"$defaults"
  restart slurmctld sinfo
  await_nodes
  sleep 10 # In 22.05's accounts, a job of slurmctld's first seconds may lack its account or its GPUs.
  try_every_node
  start_allot
  allot nodes
  say "done. A job that does not say gets $(xargs <<<"$defaults"), in MiB."
  say "Put your teams in /etc/allot/policy.yaml. Then, on any host: allot run --team TEAM --gpus 1"
}
