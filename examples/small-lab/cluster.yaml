# One machine. A server finds this out by itself; the file is for 'allot check' and 'allot simulate'.
nodes:
  - {name: workstation, gpus: 8, model: L40S, gpu_memory: 48GiB, cpus: 64, memory: 512GiB}
