# CPUs and memory that count, the choice of victims and of pools, outages and reservations.
# The answers are model-labelled.

a-team-that-fills-the-cpus-without-gpus-still-takes-turns:
  nodes: [{name: n, gpus: 8, cpus: 64}]
  policy: {teams: {a: {}, b: {}}}
  until: 10d
  jobs:
    - {id: prep, count: 4, team: a, gpus: 0, cpus: 16, duration: 9d}
    - {id: train, team: b, gpus: 8, cpus: 16, duration: 1h, submit: 2h}
  expect: {start: {train: [2h, 1d]}}

a-guarantee-takes-back-cpus-from-another-owners-job-without-gpus:
  nodes: [{name: n, gpus: 8, cpus: 64, memory: 512GiB}]
  policy: {teams: {a: {guarantee: 4}, b: {guarantee: 4}}}
  jobs:
    - {id: prep, team: b, gpus: 0, cpus: 60, min_runtime: 8h, duration: 20h}
    - {id: owner, team: a, gpus: 4, cpus: 32, duration: 1h, submit: 1h}
  expect: {start: {owner: 1h}, stops: 1}

a-team-with-no-guarantee-cannot-lock-a-node-with-a-job-without-gpus:
  nodes: [{name: n, gpus: 8, cpus: 64}]
  policy: {teams: {a: {guarantee: 8}, b: {}}}
  until: 10d
  jobs:
    - {id: lock, team: b, gpus: 0, cpus: 64, preemptible: false, duration: 9d}
    - {id: owner, team: a, gpus: 8, cpus: 8, duration: 1h, submit: 1h}
  expect: {start: {owner: [1h, 2h]}}

one-guaranteed-gpu-with-all-the-memory-does-not-void-a-guarantee-of-seven:
  nodes: [{name: n, gpus: 8, memory: 512GiB}]
  policy: {teams: {a: {guarantee: 7}, b: {guarantee: 1}}}
  until: 10d
  jobs:
    - {id: fat, team: b, gpus: 1, memory: 500GiB, duration: 9d}
    - {id: owner, team: a, gpus: 4, memory: 64GiB, duration: 1h, submit: 1h}
  expect: {start: {owner: [1h, 1d]}}

a-cpu-hungry-team-does-not-get-the-pool-for-the-price-of-two-gpus:
  nodes: [{name: n, count: 2, gpus: 8, cpus: 64}]
  policy: {teams: {hungry: {}, lean: {}}}
  until: 14d
  jobs:
    - {id: h, count: 4, team: hungry, gpus: 1, cpus: 64, duration: 30d}
    - {id: l, count: 4, team: lean, gpus: 8, cpus: 32, duration: 30d}
  expect: {between: [0, 14d], mean_gpus: {lean: [6, 16]}}

two-teams-without-gpus-share-the-cpus:
  nodes: [{name: c, gpus: 0, cpus: 16}, {name: g, gpus: 1, cpus: 1}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: flood, count: 200, team: a, gpus: 0, cpus: 4, duration: 1h}
    - {id: one, team: b, gpus: 0, cpus: 4, duration: 1h, submit: 10m}
  expect: {start: {one: [10m, 9h]}}

a-one-gpu-debug-job-does-not-stop-a-gang-of-64-again-and-again:
  nodes: [{name: n, count: 9, gpus: 8}]
  policy: {express: {}, teams: {big: {share: 8}, small: {}, dev: {}}}
  until: 2d
  stop_cost: 20
  restart_cost: 60
  jobs:
    - {id: gang, team: big, gpus: 64, duration: 24h}
    - {id: s, count: 700, team: small, gpus: 1, duration: 45m}
    - {id: debug, count: 12, every: 2h, team: dev, gpus: 1, min_runtime: 10m, duration: 10m, submit: 2h5m}
  expect: {outcomes: {gang: [finished]}}

guarantees-that-outgrow-a-damaged-pool-are-cut-for-both-teams:
  nodes: [{name: n, count: 4, gpus: 8}]
  outages: [{nodes: [n-3, n-4], kind: failure, from: 7200}]
  policy: {teams: {a: {guarantee: 16}, b: {guarantee: 16}}}
  until: 7d
  jobs:
    - {id: a, count: 4, team: a, gpus: 4, duration: 30d}
    - {id: b, count: 4, team: b, gpus: 4, duration: 30d, submit: 1}
  expect: {between: [1d, 7d], mean_gpus: {b: [4, 12]}}

a-reservation-by-count-is-not-put-on-a-node-in-planned-maintenance:
  nodes: [{name: n, count: 3, gpus: 8}]
  outages: [{nodes: [n-3], kind: maintenance, from: 30000, until: 90000}]
  policy:
    teams: {a: {share: 50}, b: {}}
    reservations: [{name: demo, team: b, gpus: 8, from: 36000, until: 72000}]
  jobs:
    - {id: a, count: 2, team: a, gpus: 8, min_runtime: 8h, duration: 40h, submit: 9h}
    - {id: demo, team: b, gpus: 8, duration: 2h, submit: 10h}
  expect: {start: {demo: 10h}}

a-job-spans-its-reservation-and-its-guarantee:
  nodes: [{name: n, count: 3, gpus: 8}]
  policy:
    teams: {a: {share: 50}, b: {guarantee: 8}}
    reservations: [{name: demo, team: b, nodes: [n-3], from: 36000, until: 72000}]
  jobs:
    - {id: a, count: 2, team: a, gpus: 8, min_runtime: 8h, duration: 40h, submit: 9h}
    - {id: demo, team: b, gpus: 16, duration: 2h, submit: 10h}
  expect: {start: {demo: 10h}}

a-job-that-names-no-pool-goes-where-its-guarantee-is:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {a: {guarantee: [{gpus: 8, pool: px}]}, b: {guarantee: [{gpus: 8, pool: py}]}}}
  jobs:
    - {id: b, team: b, gpus: 8, checkpoints: false, duration: 6h}
    - {id: a, team: a, gpus: 8, pool: px, duration: 6h, submit: 5h}
  expect: {start: {a: 5h}, end: {b: 6h}, stops: 0}

a-job-without-gpus-takes-the-pool-without-gpus:
  nodes: [{name: g, gpus: 8, cpus: 64, pool: gpu}, {name: c, gpus: 0, cpus: 128, pool: host}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: prep, team: a, gpus: 0, cpus: 60, duration: 9h}
    - {id: train, team: b, gpus: 8, cpus: 32, duration: 1h, submit: 1m}
  expect: {placed: {prep: c}, start: {train: 1m}}

a-job-that-names-no-pool-has-an-earmark-where-its-turn-comes-first:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: long, team: a, gpus: 8, pool: px, min_runtime: 8h, duration: 20h}
    - {id: early, team: a, gpus: 2, pool: py, duration: 30m}
    - {id: big, team: a, gpus: 8, priority: 5, duration: 1h, submit: 10}
    - {id: s, count: 100, every: 10m, team: a, gpus: 2, pool: py, duration: 35m, submit: 20}
  expect: {start: {big: [30m, 2h]}}

a-job-with-a-free-second-pool-does-not-break-an-earmark-in-its-first:
  nodes: [{name: x, count: 2, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: low, team: a, gpus: 8, pool: px, min_runtime: 6h, duration: 9h}
    - {id: big, team: a, gpus: 16, priority: 5, pool: px, duration: 1h, submit: 1m}
    - {id: other, team: b, gpus: 8, pool: "px|py", min_runtime: 8h, duration: 9h, submit: 2m}
  expect: {start: {other: 2m, big: 6h}, placed: {other: y}}

an-earmark-on-one-model-leaves-the-other-model-its-own-earmark:
  nodes: [{name: h, gpus: 8, model: H100}, {name: a, gpus: 8, model: A100}]
  policy: {teams: {t: {}}}
  jobs:
    - {id: hrun, team: t, gpus: 8, gpu_model: H100, min_runtime: 8h, duration: 20h}
    - {id: early, team: t, gpus: 2, gpu_model: A100, duration: 30m}
    - {id: hbig, team: t, gpus: 8, gpu_model: H100, priority: 9, duration: 1h, submit: 5}
    - {id: abig, team: t, gpus: 8, gpu_model: A100, priority: 5, duration: 1h, submit: 10}
    - {id: s, count: 100, every: 10m, team: t, gpus: 2, gpu_model: A100, duration: 35m, submit: 20}
  expect: {start: {hbig: 8h, abig: [30m, 2h]}}

a-reclaim-takes-the-borrowers-least-important-run:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 4}, b: {guarantee: 4}}}
  jobs:
    - {id: low, team: b, gpus: 4, priority: 0, duration: 9h}
    - {id: high, team: b, gpus: 4, priority: 9, checkpoints: true, duration: 9h, submit: 1m}
    - {id: owner, team: a, gpus: 4, duration: 20h, submit: 3h}
  expect: {start: {owner: 3h}, outcomes: {high: [finished]}, stops: 1}

a-guaranteed-node-is-not-lost-to-two-scattered-small-runs:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {guarantee: 8}, b: {guarantee: 8}, c: {}}}
  jobs:
    - {id: b1, team: b, gpus: 1, duration: 3d}
    - {id: gap, team: c, gpus: 7, duration: 10m, submit: 1}
    - {id: b2, team: b, gpus: 1, duration: 3d, submit: 2}
    - {id: a, team: a, gpus: 8, duration: 1h, submit: 2h}
  expect: {start: {a: [2h, 10h]}}

a-gang-is-not-spread-over-two-gpu-models:
  nodes: [{name: a, gpus: 8, model: A100}, {name: h, count: 2, gpus: 8, model: H100}]
  policy: {teams: {t: {}}}
  jobs: [{id: gang, team: t, gpus: 16, duration: 1h}]
  expect: {placed: {gang: "h-*"}}

an-easy-job-leaves-the-scarce-model-to-a-job-that-is-already-waiting-for-it:
  nodes: [{name: h, gpus: 8, model: H100}, {name: a, gpus: 8, model: A100}]
  policy: {teams: {t: {}, u: {}}}
  jobs:
    - {id: easy, team: t, gpus: 8, min_runtime: 8h, duration: 9h}
    - {id: strict, team: u, gpus: 8, gpu_model: H100, duration: 1h}
  expect: {start: {easy: 0, strict: 0}}
