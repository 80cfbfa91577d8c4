nodes:
  - {name: node, count: 16, gpus: 8}
