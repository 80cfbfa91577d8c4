# The examples of docs/concepts.md and docs/scheduling.md. When an answer here changes, so must the page.
# The answers are model-labelled.

a-day-on-two-nodes:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {speech: {guarantee: 8}, vision: {}, robots: {}}}
  jobs:
    - {id: A, team: vision, gpus: 8, duration: 10h, submit: 8h}
    - {id: B, team: vision, gpus: 8, duration: 5h, submit: 8h}
    - {id: C, team: speech, gpus: 8, duration: 1h50m, submit: 8h4m}
    - {id: D, team: robots, gpus: 8, checkpoints: false, duration: 4h, submit: 12h}
    - {id: E, team: speech, gpus: 8, duration: 1h, submit: 13h}
    - {id: F, team: vision, gpus: 8, priority: 5, duration: 1h, submit: 14h20m}
  expect:
    start: {A: 8h, B: 8h, C: 8h10m, D: 12h, E: 13h, F: 15h}
    end: {A: 20h, B: 18h50m, C: 10h, D: 16h, E: 14h, F: 16h}
    outcomes: {A: [preempted, preempted, finished], B: [reclaimed, preempted, finished], D: [finished]}

whole-jobs:
  nodes: [{name: n, count: 3, gpus: 8}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: small, count: 8, every: 1, team: vision, gpus: 1, duration: 5h}
    - {id: big, team: vision, gpus: 16, duration: 1h, submit: 60}
  expect: {start: {big: 60}, placed: {"small*": n-1}}

limits:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {limit: [{gpus: 8, hours: "22:00-06:00"}, {gpus: 4}]}}}
  jobs: [{id: j, count: 2, team: vision, gpus: 4, min_runtime: 2h, duration: 4h, submit: 5h}]
  expect: {stop: {j2: 7h}, stops: 1}

the-queue:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: sweep, count: 40, every: 10, team: vision, user: ada, gpus: 1, duration: 20m}
    - {id: single, team: vision, user: lin, gpus: 1, duration: 20m, submit: 10m}
  expect: {start: {single: 20m}, stops: 0}

no-idle-gpus:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {share: 9}}}
  jobs: [{id: j, team: vision, gpus: 8, duration: 9h}]
  expect: {start: {j: 0}, stops: 0}

guarantees:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {guarantee: 4}}}
  jobs:
    - {id: v, team: vision, gpus: 8, min_runtime: 8h, duration: 9h}
    - {id: s, team: speech, gpus: 4, duration: 1h, submit: 2m}
  expect: {start: {s: 10m}}

fair-share:
  nodes: [{name: n, count: 25, gpus: 4}]
  policy: {teams: {vision: {guarantee: 10, share: 3}, speech: {guarantee: 10}}}
  until: 14d
  jobs:
    - {id: v, count: 50, team: vision, gpus: 2, duration: 30d}
    - {id: s, count: 50, team: speech, gpus: 2, duration: 30d}
  expect: {between: [0, 14d], mean_gpus: {vision: 70, speech: 30}}

fair-share-needs-a-margin:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {}}}
  until: 2d
  jobs:
    - {id: v, team: vision, gpus: 8, duration: 30d}
    - {id: s, team: speech, gpus: 8, duration: 30d, submit: 1m}
  expect: {stop: {v: 5h20m, s: 16h}, stops: 4}

time-slicing:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: low, team: vision, gpus: 8, min_runtime: 2h, duration: 6h}
    - {id: high, team: vision, gpus: 8, priority: 5, duration: 1h, submit: 5m}
  expect: {start: {high: 2h}}

moves:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {vision: {guarantee: 8}, speech: {guarantee: 8}}}
  jobs:
    - {id: v1, team: vision, gpus: 4, duration: 9h}
    - {id: brief, team: vision, gpus: 4, duration: 30m}
    - {id: v2, team: vision, gpus: 4, duration: 9h, submit: 1}
    - {id: s, team: speech, gpus: 8, duration: 1h, submit: 2h}
  expect: {start: {s: 2h}, placed: {v1: n-1, v2: n-1}, stops: 1}

no-useless-preemption:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {guarantee: 4}}}
  jobs:
    - {id: big, team: vision, gpus: 6, duration: 9h}
    - {id: small, count: 2, team: vision, gpus: 1, duration: 9h, submit: 1}
    - {id: s, team: speech, gpus: 4, duration: 1h, submit: 2h}
  expect: {start: {s: 2h}, stop: {big: 2h}, stops: 1}

no-starvation:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: low, team: vision, gpus: 8, min_runtime: 4h, duration: 20h}
    - {id: big, team: vision, gpus: 16, priority: 5, duration: 1h, submit: 1m}
    - {id: long, team: vision, gpus: 4, min_runtime: 8h, duration: 9h, submit: 2m}
    - {id: short, team: vision, gpus: 4, min_runtime: 2h, duration: 9h, submit: 2m}
  expect: {start: {short: 2m, big: 4h, long: 5h}, stop: {short: 4h}}

express:
  nodes: [{name: n, gpus: 8}]
  policy: {express: {gpus_per_user: 2}, teams: {vision: {}}}
  jobs:
    - {id: long, count: 4, team: vision, user: ada, gpus: 2, duration: 9h}
    - {id: first, team: vision, user: lin, gpus: 2, min_runtime: 10m, duration: 10m, submit: 2h}
    - {id: second, team: vision, user: lin, gpus: 2, min_runtime: 10m, duration: 10m, submit: 2h}
  expect: {start: {first: 2h, second: 2h10m}}

budgets:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {budget: {gpu_hours: 40, per: day, then: wait}}}}
  jobs: [{id: j, team: vision, gpus: 8, duration: 7h, submit: 12h}]
  expect: {stop: {j: 17h}, end: {j: 26h}}

calendars:
  nodes: [{name: n, gpus: 8}]
  policy:
    timezone: Europe/Berlin
    teams:
      speech: {guarantee: [{gpus: 8, days: mon-fri, hours: "09:00-18:00"}]}
      vision: {guarantee: [{gpus: 0, days: mon-fri, hours: "09:00-18:00"}, {gpus: 8}]}
  jobs:
    - {id: v, team: vision, gpus: 8, duration: 5d, submit: "2027-03-26T19:00"}
    - {id: s, team: speech, gpus: 8, duration: 2h, submit: "2027-03-27T10:00"}
  expect: {start: {s: "2027-03-29T09:00"}}

reservations:
  nodes: [{name: n, gpus: 8}]
  policy:
    teams: {vision: {}, speech: {}}
    reservations: [{name: demo, team: speech, nodes: [n], from: 36000, until: 43200}]
  jobs:
    - {id: short, team: vision, gpus: 4, duration: 9h, submit: 5h}
    - {id: long, team: vision, gpus: 4, min_runtime: 8h, duration: 9h, submit: 5h}
  expect: {start: {short: 5h, long: 12h}, stop: {short: 9h58m}}

idle-runs:
  nodes: [{name: n, gpus: 8}]
  policy: {classes: {interactive: {idle_timeout: 30m}}, teams: {vision: {}}}
  jobs: [{id: notebook, team: vision, class: interactive, gpus: 8, min_runtime: 8h, idle_after: 20m, duration: 7d}]
  expect: {end: {notebook: 50m}, outcomes: {notebook: [idle]}}

outages:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: drain, from: 3600, until: 90000}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: saver, team: vision, gpus: 4, min_runtime: 3h, duration: 12h}
    - {id: plain, team: vision, gpus: 4, checkpoints: false, duration: 12h}
  expect: {stop: {saver: 3h}, outcomes: {plain: [finished]}}

data-boundaries:
  nodes: [{name: open, gpus: 8}, {name: vault, gpus: 8, data: [clinical]}]
  policy: {teams: {vision: {}}}
  jobs: [{id: j, count: 2, team: vision, gpus: 8, duration: 30m}]
  expect: {start: {j1: 0, j2: 30m}, placed: {"*": open}}

determinism:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: long, team: vision, gpus: 8, duration: 9h}
    - {id: short, team: vision, gpus: 8, duration: 1m}
  expect: {start: {long: 0, short: 9h}}

no-loopholes:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {tiers: [urgent], teams: {speech: {tiers: {urgent: {gpus: 8}}}, vision: {}}}
  jobs:
    - {id: v, count: 2, team: vision, gpus: 8, min_runtime: 8h, duration: 8h}
    - {id: s, count: 2, team: speech, tier: urgent, gpus: 8, duration: 9h, submit: 1h}
  expect: {start: {s1: 1h, s2: 8h}}

no-lost-work:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {guarantee: 8}}}
  jobs:
    - {id: v, team: vision, gpus: 8, checkpoints: false, duration: 20h}
    - {id: next, team: vision, gpus: 8, checkpoints: false, duration: 20h, submit: 1h}
    - {id: s, team: speech, gpus: 8, duration: 1h, submit: 19h}
  expect: {start: {s: 20h, next: 21h}, stops: 0}

preemption-waits-for-the-next-save:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {guarantee: 8}}}
  jobs:
    - {id: v, team: vision, gpus: 8, checkpoint_every: 30m, duration: 6h}
    - {id: s, team: speech, gpus: 8, duration: 1h, submit: 2h20m}
  expect: {start: {s: 2h30m}, end: {v: 7h}}

a-guarantee-takes-a-small-loss:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}, speech: {guarantee: 8}}}
  jobs:
    - {id: v, team: vision, gpus: 8, checkpoint_every: 30m, duration: 6h}
    - {id: s, team: speech, gpus: 8, duration: 1h, submit: 2h5m}
  expect: {start: {s: 2h5m}, end: {v: 7h5m}}

a-job-that-cannot-save-starts-where-it-can-stay:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: maintenance, from: 14400, until: 21600}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: open, team: vision, gpus: 4, checkpoints: false, duration: 2h}
    - {id: brief, team: vision, gpus: 4, checkpoints: false, time_limit: 3h, duration: 2h}
  expect: {start: {brief: 0, open: 6h}}

no-job-starts-over-for-ever:
  nodes: [{name: n, gpus: 8}]
  policy: {contract: {max_loss: unlimited}, teams: {vision: {}}}
  jobs:
    - {id: low, team: vision, gpus: 8, checkpoints: false, duration: 15h}
    - {id: high, count: 2, every: 3h, team: vision, gpus: 8, priority: 5, duration: 1h, submit: 5h}
  expect: {start: {high1: 5h, high2: 16h}}

lending:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {vision: {}, speech: {guarantee: 8, lend: {only_stoppable: true}}}}
  jobs:
    - {id: plain, count: 2, team: vision, gpus: 8, checkpoints: false, duration: 3h}
    - {id: saver, team: vision, gpus: 8, duration: 9h}
    - {id: s, team: speech, gpus: 8, duration: 1h, submit: 1h30m}
  expect: {start: {plain1: 0, saver: 0, s: 1h30m, plain2: 3h}}

guarantees-in-a-tree:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {research: {guarantee: 8, teams: {speech: {}, vision: {}}}, product: {}}}
  jobs:
    - {id: product, count: 2, team: product, gpus: 8, min_runtime: 8h, duration: 3h}
    - {id: speech, team: research/speech, gpus: 8, duration: 4h, submit: 1m}
    - {id: vision, team: research/vision, gpus: 8, duration: 1h, submit: 2m}
  expect: {start: {speech: 10m, vision: 3h}, stops: 1}

a-spent-budget-makes-a-run-best-effort:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {share: 100, budget: {gpu_hours: 40, per: day}}, speech: {}}}
  jobs:
    - {id: vision, team: vision, gpus: 8, duration: 7h, submit: 12h}
    - {id: speech, team: speech, gpus: 8, duration: 1h, submit: 18h}
  expect: {stop: {vision: 18h}, start: {speech: 18h}}

planned-pools:
  nodes: [{name: n, gpus: 8}]
  policy: {pools: {default: {planned: true}}, teams: {vision: {value: 1}, speech: {value: 3}}}
  jobs:
    - {id: vision, team: vision, gpus: 8, duration: 1h}
    - {id: speech, team: speech, gpus: 8, duration: 1h}
  expect: {start: {speech: 0, vision: 1h}}

protection-is-no-way-to-squat:
  nodes: [{name: n, count: 4, gpus: 8}]
  policy: {teams: {vision: {}, speech: {}}}
  jobs:
    - {id: vision, count: 300, team: vision, gpus: 8, checkpoints: false, duration: 4h}
    - {id: speech, count: 300, team: speech, gpus: 8, duration: 4h}
  expect:
    between: [0, 14d]
    mean_gpus: {vision: [12, 16]}

lending-has-a-cap:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {speech: {guarantee: 8, lend: {gpus: 4}}, vision: {}}}
  jobs: [{id: vision, count: 2, team: vision, gpus: 4, duration: 1h}]
  expect: {start: {vision1: 0, vision2: 1h}}

topology:
  nodes: [{name: a, count: 2, gpus: 8, rack: r1}, {name: b, count: 2, gpus: 8, rack: r2}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: first, team: vision, gpus: 8, checkpoints: false, duration: 9h}
    - {id: brief, team: vision, gpus: 8, duration: 30m, submit: 1}
    - {id: third, team: vision, gpus: 8, checkpoints: false, duration: 9h, submit: 2}
    - {id: gang, team: vision, gpus: 16, within: rack, within_for: 30m, duration: 1h, submit: 1h}
  expect: {start: {gang: 1h30m}}

fractions:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {vision: {}}}
  jobs:
    - {id: part, count: 4, team: vision, gpus: 0.25, duration: 9h}
    - {id: rest, team: vision, gpus: 7, duration: 1h, submit: 1m}
  expect: {start: {rest: 1m}}

cpus-and-memory:
  nodes: [{name: n, gpus: 8, cpus: 64}]
  policy: {teams: {vision: {}, speech: {guarantee: 8}}}
  jobs:
    - {id: prep, team: vision, gpus: 0, cpus: 60, min_runtime: 8h, duration: 9h}
    - {id: s, team: speech, gpus: 4, cpus: 32, duration: 1h, submit: 2m}
  expect: {start: {s: 10m}}
