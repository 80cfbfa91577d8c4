# Several pools, GPU models and node sizes, CPUs and memory, and deep trees. The answers are model-labelled.

a-middle-priority-finds-its-victim-in-the-second-pool:
  nodes: [{name: x, gpus: 4, pool: px}, {name: y, gpus: 4, pool: py}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: high, team: a, gpus: 4, priority: 9, pool: "px|py", duration: 9h}
    - {id: low, team: a, gpus: 4, priority: 1, pool: "px|py", duration: 9h, submit: 1}
    - {id: mid, team: a, gpus: 4, priority: 5, pool: "px|py", duration: 1h, submit: 2h}
  expect: {start: {mid: 2h}, placed: {mid: y}, stops: 1}

free-gpus-in-the-second-pool-come-before-a-stop-in-the-first:
  nodes: [{name: x, gpus: 4, pool: px}, {name: y, gpus: 4, pool: py}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: low, team: a, gpus: 4, pool: px, duration: 9h}
    - {id: high, team: a, gpus: 4, priority: 5, pool: "px|py", duration: 1h, submit: 2h}
  expect: {start: {high: 2h}, stops: 0}

heavy-borrowing-in-one-pool-does-not-weaken-a-guarantee-in-another:
  nodes: [{name: x, count: 4, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {a: {guarantee: [{gpus: 8, pool: py}]}, b: {share: 50}}}
  jobs:
    - {id: wide, team: a, gpus: 32, pool: px, duration: 3d}
    - {id: guest, team: b, gpus: 8, pool: py, min_runtime: 8h, duration: 9h, submit: 1d}
    - {id: owner, team: a, gpus: 8, pool: py, duration: 1h, submit: 1d1h}
  expect: {start: {owner: 1d1h}, stops: 1}

a-guarantee-takes-back-cpus-and-memory-from-a-borrower:
  nodes: [{name: n, gpus: 8, cpus: 64, memory: 512GiB}]
  policy: {teams: {a: {guarantee: 4}, b: {}}}
  jobs:
    - {id: fat, team: b, gpus: 1, cpus: 60, memory: 500GiB, min_runtime: 8h, duration: 20h}
    - {id: owner, team: a, gpus: 4, cpus: 32, memory: 256GiB, duration: 1h, submit: 1h}
  expect: {start: {owner: 1h}, stops: 1}

priority-works-at-a-limit-with-gpus-to-spare:
  nodes: [{name: n, count: 3, gpus: 8}]
  policy: {teams: {a: {limit: 8}}}
  jobs:
    - {id: low, count: 2, team: a, gpus: 4, duration: 9h}
    - {id: high, team: a, gpus: 4, priority: 5, duration: 1h, submit: 2h}
  expect: {start: {high: 2h}, stops: 1}

best-effort-gives-way-at-a-users-limit:
  nodes: [{name: n, count: 3, gpus: 8}]
  policy: {teams: {a: {per_user: {limit: 4}}}}
  jobs:
    - {id: other, team: a, user: lin, gpus: 4, tier: best-effort, duration: 9h, submit: 1}
    - {id: filler, team: a, user: ada, gpus: 4, tier: best-effort, duration: 9h}
    - {id: real, team: a, user: ada, gpus: 4, duration: 1h, submit: 5m}
  expect: {start: {real: 5m}, outcomes: {other: [finished]}, stops: 1}

siblings-share-a-parent-limit-in-a-half-empty-cluster:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {org: {limit: 16, teams: {lab: {teams: {x: {share: 3}, y: {}}}}}}}
  until: 14d
  jobs:
    - {id: y, count: 8, team: org/lab/y, gpus: 2, duration: 30d}
    - {id: x, count: 8, team: org/lab/x, gpus: 2, duration: 30d, submit: 1h}
  expect: {between: [1d, 14d], mean_gpus: {org/lab/x: [11.2, 12.8]}, stops: [0, 80]}

only-the-missing-part-of-a-parent-limit-is-reclaimed:
  nodes: [{name: n, count: 4, gpus: 8, cpus: 64}]
  policy: {teams: {lab: {limit: 12, teams: {x: {guarantee: 6}, y: {guarantee: 6}}}}}
  jobs:
    - {id: x, count: 7, team: lab/x, gpus: 1, cpus: 8, duration: 20h}
    - {id: y, team: lab/y, gpus: 6, cpus: 48, duration: 1h, submit: 2h}
  expect: {start: {y: 2h}, stops: 1}

a-victim-that-straddles-its-guarantee-does-not-strike-back:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 4}, b: {guarantee: 4}}}
  until: 2d
  jobs:
    - {id: a, count: 2, team: a, gpus: 3, duration: 9d}
    - {id: b, team: b, gpus: 3, duration: 9d, submit: 2h}
  expect: {start: {b: 2h}, stops: 1}

several-small-victims-add-up-in-gpus-cpus-and-memory:
  nodes: [{name: n, gpus: 8, cpus: 64, memory: 512GiB}]
  policy: {teams: {a: {guarantee: 4}, b: {}}}
  jobs:
    - {id: cpu, team: b, gpus: 1, cpus: 40, memory: 16GiB, duration: 9h}
    - {id: mem, team: b, gpus: 1, cpus: 2, memory: 400GiB, duration: 9h, submit: 1}
    - {id: lean, count: 4, team: b, gpus: 1, cpus: 2, memory: 8GiB, duration: 9h, submit: 2}
    - {id: owner, team: a, gpus: 4, cpus: 32, memory: 256GiB, duration: 1h, submit: 2h}
  expect: {start: {owner: 2h}, outcomes: {"lean*": [finished]}, stops: 2}

a-gang-clears-a-large-pool-of-single-gpu-runs:
  nodes: [{name: n, count: 80, gpus: 4, cpus: 32}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: s, count: 320, team: a, gpus: 1, cpus: 8, duration: 9h}
    - {id: gang, team: a, gpus: 300, cpus: 1200, priority: 5, duration: 1h, submit: 2h}
  expect: {start: {gang: 2h}, stops: 300}

users-deep-in-the-tree-reach-their-share-beyond-their-floor:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {crit: {}, shared: {teams: {x: {guarantee: 2}, y: {guarantee: 2}}}}}
  until: 10d
  jobs:
    - {id: x, count: 16, team: shared/x, gpus: 2, duration: 30d}
    - {id: y, count: 16, team: shared/y, gpus: 2, duration: 30d, submit: 3h}
  expect: {between: [1d, 10d], mean_gpus: {shared/y: [15, 17]}, stops: [8, 60]}

a-department-at-its-guarantee-settles-a-claim-at-home:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {p: {teams: {x: {guarantee: 4}, y: {guarantee: 4}}}, q: {teams: {u: {guarantee: 4}, v: {guarantee: 4}}}}}
  jobs:
    - {id: y, count: 2, team: p/y, gpus: 4, duration: 9h}
    - {id: u, count: 2, team: q/u, gpus: 4, duration: 9h, submit: 1m}
    - {id: x, team: p/x, gpus: 4, duration: 1h, submit: 2h}
  expect: {start: {x: 2h}, outcomes: {"u*": [finished]}, stops: 1}

a-non-preemptible-job-counts-the-gpus-of-all-its-nodes:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {guarantee: 6}}}
  jobs:
    - {id: over, team: a, gpus: 8, nodes: 2, preemptible: false, duration: 1h}
    - {id: fits, team: a, gpus: 6, nodes: 2, preemptible: false, duration: 1h}
  expect: {outcomes: {over: [], fits: [finished]}}

mixed-victims-at-home-and-abroad-do-not-start-a-loop:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}, b: {}, c: {}}}
  until: 14d
  stop_cost: 20
  jobs:
    - {id: alow, count: 2, team: a, gpus: 2, duration: 30d}
    - {id: b, count: 2, team: b, gpus: 3, duration: 30d}
    - {id: c, team: c, gpus: 5, duration: 30d}
    - {id: ahigh, team: a, gpus: 7, priority: 5, duration: 30d, submit: 3h}
  expect: {start: {ahigh: [3h, 3d]}, stops: [1, 120]}

victims-that-leave-at-different-times-do-not-come-back-first:
  nodes: [{name: n, gpus: 8, cpus: 64}]
  policy: {teams: {a: {guarantee: 8}, b: {}, c: {}}}
  stop_cost: 100
  jobs:
    - {id: b, team: b, gpus: 4, cpus: 32, duration: 9h}
    - {id: c, team: c, gpus: 4, cpus: 32, duration: 7230}
    - {id: sneak, team: c, gpus: 0, cpus: 32, duration: 5h, submit: 7240}
    - {id: owner, team: a, gpus: 8, cpus: 64, duration: 1h, submit: 2h}
  expect: {start: {owner: 7300}, stops: 2}

a-teams-waiting-large-job-does-not-suspend-its-guarantee:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {guarantee: 4, share: 20}, c: {}}}
  jobs:
    - {id: past, team: c, gpus: 16, duration: 1d}
    - {id: c, count: 4, team: c, gpus: 4, min_runtime: 8h, duration: 20h, submit: 1d}
    - {id: huge, team: a, user: ada, gpus: 16, duration: 1h, submit: 1d30m}
    - {id: small, team: a, user: lin, gpus: 4, duration: 30m, submit: 1d1h}
  expect: {start: {small: [1d1h, 1d1h10m]}}

a-team-of-share-zero-goes-last-even-when-it-has-used-nothing:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, z: {share: 0}}}
  jobs:
    - {id: a, count: 3, every: 10m, team: a, gpus: 8, duration: 30m}
    - {id: z, team: z, gpus: 8, duration: 30m, submit: 1m}
  expect: {start: {z: 1h30m}, stops: 0}

a-large-job-is-not-starved-by-its-teams-stream-under-a-limit:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {a: {limit: 8}}}
  jobs:
    - {id: early, count: 2, team: a, gpus: 2, duration: 20m}
    - {id: large, team: a, gpus: 8, duration: 10m, submit: 10}
    - {id: late, count: 400, every: 4m, team: a, gpus: 2, duration: 15m, submit: 30}
  expect: {start: {large: [20m, 2h]}}

a-large-job-is-not-starved-by-a-siblings-stream-under-a-parent-limit:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {lab: {limit: 8, teams: {x: {}, y: {}}}}}
  jobs:
    - {id: s, count: 900, every: 4m, team: lab/x, gpus: 2, duration: 15m}
    - {id: large, team: lab/y, gpus: 8, duration: 1h, submit: 10h}
  expect: {start: {large: [10h, 20h]}}

a-memory-heavy-job-is-not-starved-by-lean-ones:
  nodes: [{name: n, count: 2, gpus: 8, memory: 512GiB}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: s, count: 900, every: 4m, team: a, gpus: 1, memory: 100GiB, duration: 39m}
    - {id: heavy, team: b, gpus: 2, nodes: 2, memory: 1000GiB, duration: 1h, submit: 10h}
  expect: {start: {heavy: [10h, 12h]}}

a-reservation-by-count-keeps-others-off-in-its-pool:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, count: 2, gpus: 4, pool: py}]
  policy:
    teams: {a: {}, b: {}}
    reservations: [{name: demo, team: b, gpus: 8, pool: py, from: 0, until: 72000, lend: false}]
  jobs:
    - {id: a, count: 3, team: a, gpus: 4, duration: 30m}
    - {id: demo, team: b, gpus: 4, duration: 2h, submit: 1h}
  expect: {placed: {"a*": x, demo: "y-*"}, start: {a3: 30m, demo: 1h}}

small-jobs-keep-off-the-only-node-that-a-large-job-can-use:
  nodes: [{name: big, gpus: 8}, {name: small, count: 2, gpus: 4}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: s, count: 4, every: 1, team: a, gpus: 2, duration: 9h}
    - {id: large, team: b, gpus: 8, duration: 1h, submit: 1m}
  expect: {start: {large: 1m}}

a-reclaim-finds-the-borrower-on-the-model-that-it-needs:
  nodes: [{name: h, gpus: 8, model: H20}, {name: l, gpus: 8, model: L40S}]
  policy: {teams: {a: {guarantee: 8}, b: {guarantee: 8}}}
  jobs:
    - {id: older, team: b, gpus: 8, gpu_model: H20, duration: 9h}
    - {id: newer, team: b, gpus: 8, gpu_model: L40S, duration: 9h, submit: 1m}
    - {id: owner, team: a, gpus: 8, gpu_model: H20, duration: 1h, submit: 2h}
  expect: {start: {owner: 2h}, outcomes: {newer: [finished]}}

the-youngest-borrowers-go-first:
  nodes: [{name: n, count: 2, gpus: 4}]
  policy: {teams: {a: {guarantee: 4}, b: {guarantee: 4}}}
  jobs:
    - {id: old, count: 4, team: a, gpus: 1, duration: 9h}
    - {id: new, count: 2, team: a, gpus: 1, duration: 9h, submit: 10m}
    - {id: b, count: 4, team: b, gpus: 1, duration: 1h, submit: 2h}
  expect: {start: {"b*": 2h}, outcomes: {"old*": [finished]}, stops: 2}

cpus-of-a-stopping-run-are-not-yet-free:
  nodes: [{name: n, gpus: 8, cpus: 32}]
  policy: {teams: {a: {guarantee: 4}, b: {}}}
  stop_cost: 90
  jobs:
    - {id: b, team: b, gpus: 1, cpus: 32, duration: 9h}
    - {id: a, count: 2, every: 10, team: a, gpus: 2, cpus: 16, duration: 1h, submit: 2h}
  expect: {start: {"a*": 7290}, stops: 1}

each-pool-has-an-earmark-of-its-own:
  nodes: [{name: h, gpus: 8, pool: ph}, {name: a, gpus: 8, pool: pa}]
  policy: {teams: {t: {}}}
  jobs:
    - {id: hrun, team: t, gpus: 8, pool: ph, min_runtime: 8h, duration: 20h}
    - {id: early, team: t, gpus: 2, pool: pa, duration: 30m}
    - {id: hbig, team: t, gpus: 8, pool: ph, priority: 9, duration: 1h, submit: 5}
    - {id: abig, team: t, gpus: 8, pool: pa, priority: 5, duration: 1h, submit: 10}
    - {id: s, count: 100, every: 10m, team: t, gpus: 2, pool: pa, duration: 35m, submit: 20}
  expect: {start: {hbig: 8h, abig: [30m, 2h]}}

a-queue-for-one-model-does-not-let-small-jobs-starve-a-large-one-on-another:
  nodes: [{name: h, gpus: 8, model: H100}, {name: a, gpus: 8, model: A100}]
  policy: {teams: {h1: {share: 9}, h2: {share: 9}, small: {}, large: {}}}
  until: 12d
  jobs:
    - {id: p, count: 60, team: h1, gpus: 8, gpu_model: H100, min_runtime: 2h, time_limit: 2h, duration: 119m}
    - {id: q, count: 60, team: h2, gpus: 8, gpu_model: H100, min_runtime: 2h, time_limit: 2h, duration: 119m}
    - {id: s, count: 1500, every: 10m, team: small, gpus: 2, gpu_model: A100, duration: 35m}
    - {id: large, team: large, gpus: 8, gpu_model: A100, duration: 1h, submit: 1d}
  expect: {start: {large: [1d, 1d9h]}}

a-job-takes-its-guarantee-in-the-second-pool-rather-than-wait-in-the-first:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {a: {guarantee: [{gpus: 8, pool: py}]}, b: {}}}
  jobs:
    - {id: low, team: a, gpus: 8, pool: px, min_runtime: 8h, duration: 20h}
    - {id: guest, team: b, gpus: 8, pool: py, min_runtime: 8h, duration: 20h}
    - {id: high, team: a, gpus: 8, priority: 5, pool: "px|py", duration: 1h, submit: 2m}
  expect: {start: {high: 10m}, placed: {high: y}, stops: 1}

one-job-does-not-keep-gpus-idle-in-two-pools:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: lx, team: a, gpus: 2, pool: px, min_runtime: 4h, duration: 20h}
    - {id: ly, team: a, gpus: 2, pool: py, min_runtime: 6h, duration: 20h}
    - {id: big, team: a, gpus: 8, priority: 5, pool: "px|py", duration: 1h, submit: 1m}
    - {id: fill, team: a, gpus: 6, pool: py, min_runtime: 8h, duration: 9h, submit: 2m}
  expect: {start: {big: 4h, fill: 2m}}

a-reservation-clears-a-job-without-gpus-from-its-node:
  nodes: [{name: n, gpus: 8, cpus: 64}]
  policy:
    teams: {a: {guarantee: 4}, b: {}}
    reservations: [{name: demo, team: b, nodes: [n], from: 36000, until: 72000}]
  jobs:
    - {id: prep, team: a, gpus: 0, cpus: 64, duration: 30h}
    - {id: demo, team: b, gpus: 8, cpus: 32, duration: 2h, submit: 10h}
  expect: {start: {demo: 10h}}

a-reservation-in-the-second-pool-is-used-first:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy:
    teams: {a: {}, b: {}}
    reservations: [{name: demo, team: b, nodes: [y], from: 0, until: 72000}]
  jobs:
    - {id: demo, team: b, gpus: 8, min_runtime: 8h, duration: 9h, submit: 1m}
    - {id: a, team: a, gpus: 8, duration: 1h, submit: 2m}
  expect: {placed: {demo: y}, start: {a: 2m}}

a-gang-with-unequal-nodes-finds-the-split-that-fits-its-cpus:
  nodes: [{name: thin, count: 2, gpus: 8, cpus: 32}, {name: rich, count: 3, gpus: 4, cpus: 64}]
  policy: {teams: {t: {}}}
  jobs: [{id: gang, team: t, gpus: 10, cpus: 120, duration: 1h}]
  expect: {start: {gang: 0}}

shares-count-every-model-of-a-pool:
  nodes: [{name: t, count: 4, gpus: 8, model: T4}, {name: h, gpus: 8, model: H100}]
  policy: {teams: {a: {}, b: {}}}
  until: 14d
  jobs:
    - {id: cheap, count: 4, team: a, gpus: 8, gpu_model: T4, duration: 30d}
    - {id: a, count: 2, team: a, gpus: 4, gpu_model: H100, duration: 30d}
    - {id: b, count: 2, team: b, gpus: 4, gpu_model: H100, duration: 30d}
  expect: {between: [1d, 14d], mean_gpus: {b: [7, 8]}}

a-claim-of-a-child-goes-through-when-its-parent-is-full-and-the-room-is-abroad:
  nodes: [{name: s, count: 2, gpus: 4}, {name: b, gpus: 8}]
  policy: {teams: {dept: {guarantee: 8, teams: {g: {guarantee: 8}, plain: {}}}, out: {}}}
  until: 12h
  jobs:
    - {id: plain, count: 2, team: dept/plain, gpus: 4, duration: 9d}
    - {id: out, team: out, gpus: 8, min_runtime: 8h, duration: 9d, submit: 1m}
    - {id: g, team: dept/g, gpus: 8, duration: 9d, submit: 2h}
  expect: {start: {g: 2h}}

a-claim-frees-both-a-parent-limit-and-a-node:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {lab: {limit: 8, teams: {x: {guarantee: 8}, y: {}}}, out: {}}}
  jobs:
    - {id: y, team: lab/y, gpus: 4, min_runtime: 8h, duration: 20h}
    - {id: out, count: 3, team: out, gpus: 4, min_runtime: 8h, duration: 20h, submit: 1}
    - {id: x, team: lab/x, gpus: 8, duration: 1h, submit: 1h}
  expect: {start: {x: 1h}, stops: 2}

a-bounded-tier-leaves-the-rest-to-the-shares:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {tiers: [prod], teams: {p: {tiers: {prod: {gpus: 8}}}, lab: {}}}
  until: 10d
  jobs:
    - {id: p, count: 600, team: p, tier: prod, gpus: 4, duration: 3h}
    - {id: lab, count: 600, team: lab, gpus: 4, duration: 3h, submit: 1h}
  expect: {between: [1d, 10d], mean_gpus: {lab: [3.5, 8.5]}}

a-pool-where-the-limit-is-too-small-does-not-hide-the-next:
  nodes: [{name: x, gpus: 8, pool: px}, {name: y, gpus: 8, pool: py}]
  policy: {teams: {org: {teams: {mid: {limit: [{gpus: 8, pool: py}, {gpus: 0}], teams: {t: {}}}}}}}
  jobs: [{id: j, team: org/mid/t, gpus: 4, pool: "px|py", duration: 1h}]
  expect: {start: {j: 0}, placed: {j: y}}
