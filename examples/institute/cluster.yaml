nodes:
  - {name: h-east, count: 8, gpus: 8, pool: h100, model: H100, gpu_memory: 80GiB, rack: east}
  - {name: h-west, count: 8, gpus: 8, pool: h100, model: H100, gpu_memory: 80GiB, rack: west}
  - {name: a, count: 12, gpus: 4, pool: a100, model: A100, gpu_memory: 40GiB, rack: old}
  # Patient data stays on these nodes, and nothing else runs there.
  - {name: vault, count: 2, gpus: 4, pool: vault, model: A100, gpu_memory: 80GiB, data: [clinical]}
outages:
  - {nodes: [h-east-1, h-east-2], kind: maintenance, from: 2027-02-06T06:00, until: 2027-02-06T18:00}
