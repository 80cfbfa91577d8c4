#!/usr/bin/env bash
# Stands in for training: counts five steps a second, saves its place on SIGTERM, and goes on from there when resumed.
# usage: count.sh STEPS
checkpoint=checkpoint-$ALLOT_JOB_ID
step=0
[[ ! -f $checkpoint ]] || step=$(<"$checkpoint")
trap 'echo "$step" >"$checkpoint"; echo "told to stop; saved step $step"; exit' TERM

echo "run $ALLOT_RUN_NUMBER starts at step $step on GPUs $CUDA_VISIBLE_DEVICES"
for (( ; step < $1; step++)); do
  sleep 0.2 &
  wait
done
touch "$ALLOT_DONE"
echo "finished step $step"
