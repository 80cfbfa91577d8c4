# The rest of the batch script for a run of 'allot submit'. Above it stand $folder, $grace, $on_each_node, $output, and
# the function 'become', which turns into the command. allot asks for a stop with SIGURG, which disturbs nobody else.
# shellcheck shell=bash disable=SC2154

exec 2>&1
told='' stopped=''
trap 'told=allot' URG
trap 'told=slurm' TERM

copy() {
  [[ -n $output ]] || exec cat
  exec tee -a -- "$output"
}

# Runs the command in a process group, all of which has the grace. Sets $status, and $stopped if it was cut short.
supervise() {
  local record=$folder/status.${SLURM_NODEID-0}
  set -m
  # A 'wait' that a signal interrupts can lose the status.
  (
    # Through a pipe, or a command that opens /dev/stderr would empty the file. The copier must ignore SIGTERM from
    # its fork on, since a short command may be over before it has had a turn.
    trap '' TERM
    exec > >(copy)
    trap : TERM
    (become) </dev/null 2>&1
    echo $? >"$record"
  ) &
  local group=$!
  set +m
  while [[ -z $told ]] && kill -0 "$group"; do wait "$group"; done
  if [[ -n $told && ! -e $record ]]; then stopped=stopped; else grace=2; fi
  # Slurm sends its SIGTERM to every process.
  if [[ $told != slurm ]]; then kill -TERM -- "-$group"; fi
  sleep "$grace" &
  local timer=$!
  disown -a
  while kill -0 -- "-$group" && kill -0 "$timer"; do sleep 0.05; done
  kill -KILL -- "-$group" "$timer"
  read -r status <"$record" || status=137
} 2>/dev/null

if [[ ${1-} == part ]]; then
  export PET_NODE_RANK=$SLURM_NODEID NODE_RANK=$SLURM_NODEID
  output='' # The first node writes it for all, since appends from several would overwrite each other on NFS.
  supervise
  [[ -n $stopped ]] || exit "$status"
  echo "$status stopped" >"$folder/end"
  exit 0 # A failure would have srun kill the parts that are still saving their work.
fi

# However often Slurm is given this script, the command starts once.
(set -o noclobber && : >"$folder/begun") 2>/dev/null || exit 1
trap 'rm -f "$folder/command"' EXIT # Its environment goes even if the server is away.

if [[ -n $output ]] && ! : >>"$output"; then
  echo 126 >"$folder/end"
  exit 126
fi

if [[ -n $on_each_node ]]; then
  cp "$0" "$folder/script"
  MASTER_ADDR=$(uname -n) # Slurm's own name for the node need not resolve.
  export MASTER_ADDR MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000))
  export PET_MASTER_ADDR=$MASTER_ADDR PET_MASTER_PORT=$MASTER_PORT PET_NNODES=$SLURM_JOB_NUM_NODES
  srun --ntasks-per-node=1 --kill-on-bad-exit --quiet "$BASH" "$folder/script" part 2>&1 |
    (trap '' TERM && copy)
  status=${PIPESTATUS[0]}
else
  supervise
fi
[[ -e $folder/end ]] || echo "$status $stopped" >"$folder/end"
exit "$status"
