nodes:
  - {name: a, count: 6, gpus: 8, model: H200, gpu_memory: 141GB, cpus: 192, memory: 2TiB, rack: a}
  - {name: b, count: 6, gpus: 8, model: H200, gpu_memory: 141GB, cpus: 192, memory: 2TiB, rack: b}
