# Whole jobs, limits, the queue, guarantees, shares, preemption and earmarks. The answers are model-labelled.
# Several are faults that users have reported in other schedulers, restated with our numbers.

two-gangs-never-split-the-cluster:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: old, count: 4, every: 1m, team: a, gpus: 8, duration: 10m}
    - {id: a, team: a, gpus: 32, duration: 30m, submit: 4m}
    - {id: b, team: b, gpus: 32, duration: 30m, submit: 5m}
  expect: {start: {b: 13m, a: 43m}, stops: 0}

small-jobs-leave-whole-nodes-free:
  nodes: [{name: n, count: 3, gpus: 8}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: small, count: 8, every: 1, team: a, gpus: 1, duration: 5h}
    - {id: big, team: b, gpus: 16, duration: 1h, submit: 60}
  expect: {start: {big: 60}, stops: 0}

models-and-host-memory-must-fit:
  nodes:
    - {name: old, gpus: 8, model: A100, memory: 512GiB}
    - {name: new, gpus: 8, model: H100, memory: 512GiB}
  policy: {teams: {a: {}}}
  jobs:
    - {id: first, team: a, gpus: 2, gpu_model: H100, memory: 400GiB, duration: 20m}
    - {id: second, team: a, gpus: 2, gpu_model: H100, memory: 400GiB, duration: 20m, submit: 1}
    - {id: other, team: a, gpus: 8, gpu_model: A100, duration: 1h, submit: 2}
  expect: {start: {first: 0, second: 20m, other: 2}}

a-job-that-can-never-start-blocks-nobody:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}, b: {limit: 4}}}
  jobs:
    - {id: too-big, team: a, gpus: 24, duration: 1h}
    - {id: over-limit, team: b, gpus: 8, duration: 1h}
    - {id: too-protected, team: a, gpus: 1, min_runtime: 9h, duration: 1h}
    - {id: fine, team: a, gpus: 16, duration: 1h, submit: 5}
  expect: {outcomes: {"too-*": [], over-limit: []}, start: {fine: 5}}

a-parent-limit-binds-its-children:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {lab: {limit: 6, teams: {x: {}, y: {}}}}}
  jobs:
    - {id: x, team: lab/x, gpus: 4, duration: 20m}
    - {id: y, team: lab/y, gpus: 4, duration: 20m, submit: 1}
  expect: {start: {x: 0, y: 20m}}

a-share-is-not-a-cap:
  nodes: [{name: n, gpus: 3}]
  policy: {teams: {a: {}, b: {}}}
  jobs:
    - {id: a, team: a, gpus: 2, duration: 10m}
    - {id: b, team: b, gpus: 2, duration: 10m}
  expect: {end: {"*": [10m, 20m]}, stops: 0}

an-unused-guarantee-is-lent-and-comes-back:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {guarantee: 8}, b: {guarantee: 8}}}
  stop_cost: 20
  restart_cost: 60
  jobs:
    - {id: own, team: a, gpus: 8, min_runtime: 8h, duration: 10h}
    - {id: lent, team: a, gpus: 8, min_runtime: 8h, duration: 10h, submit: 10}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 2m}
  expect: {start: {lent: 10, owner: [620, 630]}, stops: 1}

one-victim-is-enough:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 4}}}
  jobs:
    - {id: a, count: 8, team: a, gpus: 1, duration: 9h}
    - {id: b, team: b, gpus: 1, duration: 1h, submit: 2h}
  expect: {start: {b: 2h}, stops: 1}

a-reclaim-takes-runs-past-their-minimum-first:
  nodes: [{name: n, count: 3, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: protected, count: 2, every: 2, team: a, gpus: 8, min_runtime: 8h, duration: 9h}
    - {id: ripe, team: a, gpus: 8, min_runtime: 30m, duration: 9h, submit: 1}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 1h}
  expect: {start: {b: 1h}, outcomes: {ripe: [preempted, finished], "protected*": [finished]}}

nothing-is-stopped-when-the-job-still-would-not-fit:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {prod: {guarantee: 12}, a: {}, b: {share: 100}}}
  jobs:
    - {id: prod, count: 2, team: prod, gpus: 6, duration: 10h}
    - {id: a, count: 2, team: a, gpus: 2, duration: 10h, submit: 1}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 3h}
  expect: {start: {b: [10h, 36001]}, outcomes: {"prod*": [finished]}, stops: [0, 1]}

freed-gpus-go-to-the-claimant:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 1}, b: {guarantee: 7}}}
  stop_cost: 60
  jobs:
    - {id: a, team: a, gpus: 4, duration: 20h}
    - {id: b-small, team: b, gpus: 1, duration: 20h}
    - {id: b-big, team: b, gpus: 6, duration: 5h, submit: 2h}
    - {id: sneak, team: a, gpus: 3, duration: 1h, submit: 7230}
  expect: {start: {b-big: 7260}, outcomes: {"b-*": [finished]}, stops: 1}

two-claimants-do-not-count-one-victim-twice:
  nodes: [{name: n, gpus: 6}]
  policy: {teams: {a: {guarantee: 2}, b: {guarantee: 2}, c: {guarantee: 2}}}
  stop_cost: 30
  jobs:
    - {id: a, count: 2, team: a, gpus: 3, duration: 9h}
    - {id: b, team: b, gpus: 2, duration: 1h, submit: 2h}
    - {id: c, team: c, gpus: 2, duration: 1h, submit: 2h}
  expect: {start: {b: 7230, c: 7230}, stops: 2}

a-protected-run-does-not-end-the-search:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {other: {guarantee: 8}, lab: {teams: {owner: {guarantee: 8}, guest: {}}}}}
  jobs:
    - {id: guest, team: lab/guest, gpus: 8, duration: 9h}
    - {id: other, team: other, gpus: 8, priority: -5, duration: 9h, submit: 1}
    - {id: owner, team: lab/owner, gpus: 8, duration: 1h, submit: 2h}
  expect: {start: {owner: 2h}, outcomes: {other: [finished]}}

only-preemptible-work-may-borrow:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 4}, b: {guarantee: 4}}}
  jobs:
    - {id: first, team: a, gpus: 4, preemptible: false, duration: 3h}
    - {id: second, team: a, gpus: 4, preemptible: false, duration: 3h, submit: 1}
    - {id: b, team: b, gpus: 4, duration: 1h, submit: 1m}
  expect: {start: {b: 1m, second: 3h}, stops: 0}

equal-jobs-of-one-team-do-not-stop-each-other:
  nodes: [{name: n, count: 3, gpus: 4}]
  policy: {teams: {a: {}}}
  jobs: [{id: j, count: 24, team: a, gpus: 1, duration: 5h}]
  expect: {stops: 0, end: {"*": [5h, 10h]}}

priority-orders-a-team-and-nothing-else:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {loud: {}, quiet: {}}}
  until: 14d
  jobs:
    - {id: loud, count: 8, team: loud, gpus: 4, priority: 1000, duration: 30d}
    - {id: quiet, count: 8, team: quiet, gpus: 4, duration: 30d, submit: 1}
  expect: {between: [1d, 14d], mean_gpus: {loud: [7.6, 8.4], quiet: [7.6, 8.4]}, stops: [2, 60]}

a-higher-priority-waits-for-the-minimum:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: low, team: a, gpus: 8, min_runtime: 2h, duration: 6h}
    - {id: high, team: a, gpus: 8, priority: 5, duration: 1h, submit: 5m}
  expect: {start: {high: 2h}, end: {low: 7h}}

a-job-that-cannot-resume-is-not-restarted:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, resumable: false, duration: 6h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 12m}
  expect: {start: {b: 12m}, outcomes: {a: [reclaimed]}}

shares-divide-what-guarantees-leave:
  nodes: [{name: n, count: 25, gpus: 4}]
  policy: {teams: {a: {guarantee: 10, share: 3}, b: {guarantee: 10, share: 1}}}
  until: 14d
  jobs:
    - {id: a, count: 50, team: a, gpus: 2, duration: 30d}
    - {id: b, count: 50, team: b, gpus: 2, duration: 30d}
  expect: {between: [0, 14d], mean_gpus: {a: [68.5, 71.5], b: [28.5, 31.5]}, stops: [0, 300]}

unused-time-goes-to-siblings-first:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {big: {share: 3, teams: {busy: {}, light: {share: 5}}}, small: {share: 1}}}
  until: 14d
  jobs:
    - {id: busy, count: 16, team: big/busy, gpus: 2, duration: 30d}
    - {id: light, team: big/light, gpus: 4, duration: 30d}
    - {id: small, count: 16, team: small, gpus: 2, duration: 30d}
  expect: {between: [0, 14d], mean_gpus: {big/busy: [19, 21], big/light: [3.9, 4], small: [7.3, 8.7]}}

whole-cluster-jobs-take-turns:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {share: 3}, b: {share: 1}}}
  until: 28d
  stop_cost: 20
  restart_cost: 60
  jobs:
    - {id: a, team: a, gpus: 16, min_runtime: 4h, duration: 60d}
    - {id: b, team: b, gpus: 16, min_runtime: 4h, duration: 60d}
  expect: {between: [0, 28d], mean_gpus: {a: [11.4, 12.6], b: [3.4, 4.6]}, start: {"*": [0, 2d]}}

a-stream-of-small-jobs-does-not-starve-another-teams-large-one:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {small: {}, large: {}}}
  until: 3d
  jobs:
    - {id: s, count: 1400, every: 3m, team: small, gpus: 1, duration: 2h}
    - {id: large, team: large, gpus: 32, duration: 3h, submit: 10h}
  expect: {start: {large: [10h, 11h]}, outcomes: {large: [finished]}}

a-stream-of-small-jobs-does-not-starve-its-own-teams-large-one:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: early, count: 2, team: a, gpus: 2, duration: 20m}
    - {id: large, team: a, gpus: 8, duration: 10m, submit: 10}
    - {id: late, count: 200, every: 4m, team: a, gpus: 2, duration: 15m, submit: 30}
  expect: {start: {late1: 30, large: [20m, 35m]}}

earmarked-gpus-are-backfilled-without-delay:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}, b: {share: 10}, c: {}}}
  jobs:
    - {id: past, team: a, gpus: 16, duration: 1d}
    - {id: running, team: a, gpus: 8, min_runtime: 4h, duration: 20h, submit: 1d}
    - {id: large, team: b, gpus: 16, duration: 30m, submit: 1d10m}
    - {id: long, team: a, gpus: 4, min_runtime: 8h, duration: 9h, submit: 1d11m}
    - {id: short, team: a, gpus: 4, min_runtime: 2h, duration: 9h, submit: 1d12m}
    - {id: filler, team: c, gpus: 4, tier: best-effort, duration: 9h, submit: 1d13m}
  expect: {start: {large: 1d4h, short: 1d12m, filler: 1d13m, long: 1d4h30m}}

best-effort-gives-way-at-once:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 8}, b: {}}}
  jobs:
    - {id: filler, team: a, gpus: 8, tier: best-effort, duration: 2h}
    - {id: b, team: b, gpus: 8, duration: 30m, submit: 5}
  expect: {start: {filler: 0, b: 5}, end: {filler: 2h30m}}

guarantees-cannot-exceed-the-cluster:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {guarantee: 12}, b: {guarantee: 9}}}
  check_refuses: ["21", "16"]

a-misspelt-key-is-named:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarentee: 4}}}
  check_refuses: [guarentee, guarantee, policy.yaml]
