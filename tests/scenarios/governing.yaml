# Tiers, racks, express jobs, budgets, calendars, reservations, idle GPUs, outages, data boundaries and loopholes.
# The answers are model-labelled.

production-goes-first-and-guarantees-still-hold:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {tiers: [production], teams: {product: {tiers: [production]}, lab: {guarantee: 8, share: 100}}}
  jobs:
    - {id: lab, count: 2, every: 1, team: lab, gpus: 8, min_runtime: 8h, duration: 20h}
    - {id: first, team: product, tier: production, gpus: 8, duration: 5h, submit: 1h}
    - {id: second, team: product, tier: production, gpus: 8, duration: 5h, submit: 2h}
  expect: {start: {first: 1h, second: 6h}, outcomes: {first: [finished], second: [finished]}, stops: 1}

a-tier-must-be-granted:
  nodes: [{name: n, gpus: 8}]
  policy: {tiers: [production], teams: {lab: {}}}
  jobs:
    - {id: cheat, team: lab, tier: production, gpus: 1, duration: 1h}
    - {id: honest, team: lab, gpus: 1, duration: 1h}
  expect: {outcomes: {cheat: [], honest: [finished]}}

training-never-stops-serving:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 8}}}
  jobs:
    - {id: serve, team: a, class: serving, gpus: 8, duration: 20h}
    - {id: train, team: a, priority: 100, gpus: 8, duration: 1h, submit: 1h}
  expect: {start: {train: 20h}, stops: 0}

users-of-one-team-take-turns:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: sweep, count: 40, every: 10, team: a, user: ada, gpus: 1, duration: 20m}
    - {id: single, team: a, user: lin, gpus: 1, duration: 20m, submit: 10m}
  expect: {start: {single: 20m}, stops: 0}

debugging-starts-in-seconds-even-over-share:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {express: {min_runtime: 15m, gpus_per_user: 2}, teams: {a: {}, b: {share: 5}}}
  until: 2d
  stop_cost: 20
  jobs:
    - {id: a, count: 8, team: a, gpus: 2, duration: 9d}
    - {id: b, count: 16, team: b, gpus: 2, duration: 9d, submit: 1d}
    - {id: debug, team: a, user: lin, gpus: 2, min_runtime: 10m, duration: 10m, submit: 1d3h30m}
  expect: {wait: {debug: [0, 20]}}

express-is-capped-per-user:
  nodes: [{name: n, gpus: 8}]
  policy: {express: {min_runtime: 15m, gpus_per_user: 2}, teams: {a: {}}}
  jobs:
    - {id: long, count: 8, team: a, user: ada, gpus: 1, duration: 9h}
    - {id: first, team: a, user: lin, gpus: 2, min_runtime: 10m, duration: 10m, submit: 2h}
    - {id: second, team: a, user: lin, gpus: 2, min_runtime: 10m, duration: 10m, submit: 2h1m}
  expect: {start: {first: 2h, second: 2h10m}, stops: 2}

a-spent-budget-makes-work-best-effort:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {share: 100, budget: {gpu_hours: 16, per: month}}, b: {}}}
  jobs:
    - {id: spend, team: a, gpus: 8, duration: 2h}
    - {id: after, team: a, gpus: 8, min_runtime: 8h, duration: 5h, submit: 3h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 3h1m}
  expect: {start: {after: 3h, b: 3h1m}}

a-hard-budget-waits-for-the-next-month:
  nodes: [{name: n, gpus: 8}]
  policy:
    timezone: America/New_York
    teams: {lab: {budget: {gpu_hours: 40, per: month, then: wait}, teams: {x: {}}}}
  jobs: [{id: j, team: lab/x, gpus: 8, duration: 7h, submit: "2027-01-30T12:00"}]
  expect: {stop: {j: "2027-01-30T17:00"}, outcomes: {j: [budget, finished]}, end: {j: "2027-02-01T02:00"}}

office-hours-follow-daylight-saving:
  nodes: [{name: n, gpus: 8}]
  policy:
    timezone: Europe/Berlin
    teams:
      day: {guarantee: [{gpus: 8, days: mon-fri, hours: "09:00-18:00"}]}
      night: {guarantee: [{gpus: 0, days: mon-fri, hours: "09:00-18:00"}, {gpus: 8}]}
  jobs:
    - {id: night, team: night, gpus: 8, duration: 5d, submit: "2027-03-26T19:00"}
    - {id: day, team: day, gpus: 8, duration: 2h, submit: "2027-03-27T10:00"}
  expect: {start: {day: "2027-03-29T07:00:00+00:00"}, stops: 1}

a-falling-limit-honours-minimum-runtimes:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {limit: [{gpus: 8, hours: "22:00-06:00"}, {gpus: 4}]}}}
  jobs: [{id: j, count: 2, team: a, gpus: 4, min_runtime: 2h, duration: 4h, submit: 5h}]
  expect: {start: {"*": 5h}, end: {"*": [9h, 11h]}, stops: 1, between: [7h, 9h], mean_gpus: {a: 4}}

a-reservation-opens-on-time:
  nodes: [{name: open, gpus: 8}, {name: held, gpus: 8}]
  policy:
    teams: {a: {}, b: {}}
    reservations: [{name: demo, team: b, nodes: [held], from: 36000, until: 72000}]
  stop_cost: 20
  jobs:
    - {id: base, team: a, gpus: 8, min_runtime: 8h, duration: 40h, submit: 3h}
    - {id: long, team: a, gpus: 4, min_runtime: 8h, duration: 9h, submit: 4h}
    - {id: short, team: a, gpus: 4, min_runtime: 1h, duration: 9h, submit: 5h}
    - {id: demo, team: b, gpus: 8, duration: 2h, submit: 10h}
    - {id: filler, team: a, gpus: 8, tier: best-effort, duration: 1h, submit: 13h}
  expect:
    start: {short: 5h, demo: 10h, filler: 13h, long: 20h}
    placed: {demo: held, filler: held}
    outcomes: {short: [reserved, finished]}

reservations-that-overlap-in-winter-are-refused:
  nodes: [{name: n, gpus: 8}]
  policy:
    timezone: Europe/Berlin
    teams: {a: {}, b: {}}
    reservations:
      - {name: standup, team: a, nodes: [n], from: "2027-04-20T00:00", hours: "15:00-15:20"}
      - {name: review, team: b, nodes: [n], from: "2027-11-16T15:05", until: "2027-11-16T15:15"}
  check_refuses: [standup, review]

a-squatter-is-reclaimed:
  nodes: [{name: n, gpus: 8}]
  policy: {classes: {interactive: {idle_timeout: 30m}}, teams: {a: {guarantee: 8}, b: {}}}
  jobs:
    - {id: squat, team: a, class: interactive, gpus: 8, min_runtime: 8h, idle_after: 20m, duration: 7d}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 5m}
  expect: {outcomes: {squat: [idle]}, start: {b: 50m}}

a-time-limit-counts-every-run:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, time_limit: 3h, duration: 9h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 2h}
  expect: {outcomes: {a: [preempted, time-limit]}, end: {a: 4h}}

a-drain-needs-no-negotiation:
  nodes: [{name: n, count: 2, gpus: 8}]
  outages: [{nodes: [n-1], kind: drain, from: 3600, until: 72000}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: gang, team: a, gpus: 16, min_runtime: 3h, duration: 5h}
    - {id: small, team: a, gpus: 8, duration: 1h, submit: 2h}
  expect: {stop: {gang: 3h}, outcomes: {gang: [drained, finished]}, start: {small: 3h}, placed: {small: n-2}, end: {gang: 22h}}

maintenance-finds-the-node-empty:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: maintenance, from: 14400, until: 18000}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: long, team: a, gpus: 4, min_runtime: 6h, duration: 7h}
    - {id: short, team: a, gpus: 4, min_runtime: 1h, duration: 7h}
  expect: {start: {short: 0, long: 5h}, stop: {short: [3h55m, 4h]}, outcomes: {short: [drained, finished]}}

a-failed-node-ends-the-whole-gang:
  nodes: [{name: n, count: 2, gpus: 8}]
  outages: [{nodes: [n-2], kind: failure, from: 1800, until: 7200}]
  policy: {teams: {a: {guarantee: 16}}}
  jobs:
    - {id: gang, team: a, gpus: 16, duration: 2h}
    - {id: small, team: a, gpus: 8, duration: 20m, submit: 10m}
  expect: {outcomes: {gang: [node-failed, finished]}, start: {small: 30m}, end: {gang: 4h}}

restricted-data-stays-on-its-nodes:
  nodes: [{name: open, gpus: 8}, {name: vault, gpus: 8, data: [clinical]}]
  policy: {teams: {med: {data: [clinical]}, web: {}}}
  jobs:
    - {id: web, count: 2, every: 1, team: web, gpus: 8, duration: 30m}
    - {id: uncleared, team: web, data: clinical, gpus: 1, duration: 30m}
    - {id: med, team: med, data: clinical, gpus: 8, duration: 30m, submit: 1m}
  expect: {start: {web2: 30m, med: 1m}, outcomes: {uncleared: []}, placed: {med: vault}}

a-gang-stays-in-one-rack:
  nodes:
    - {name: a, count: 3, gpus: 8, rack: r1}
    - {name: b, count: 4, gpus: 8, rack: r2}
    - {name: c, count: 1, gpus: 8, rack: r3}
  policy: {teams: {t: {}}}
  jobs:
    - {id: four, team: t, gpus: 32, duration: 1h}
    - {id: three, team: t, gpus: 24, duration: 1h, submit: 1}
  expect: {placed: {four: "b-*", three: "a-*"}, start: {three: 1}}

a-job-gets-its-shape-and-enough-gpu-memory:
  nodes: [{name: small, count: 2, gpus: 8, gpu_memory: 40GiB}, {name: large, count: 2, gpus: 8, gpu_memory: 80GiB}]
  policy: {teams: {a: {}}}
  jobs: [{id: j, count: 3, team: a, gpus: 8, nodes: 2, gpu_memory: 64GiB, duration: 30m}]
  expect: {start: {j1: 0, j2: 0, j3: 30m}, placed: {"*": "large-*"}}

the-earlier-deadline-goes-first:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: first, team: a, gpus: 8, duration: 30m}
    - {id: later, team: a, gpus: 8, duration: 30m, deadline: 90000, submit: 1}
    - {id: sooner, team: a, gpus: 8, duration: 30m, deadline: 9000, submit: 2}
  expect: {start: {sooner: 30m, later: 1h}}

a-tier-grant-is-bounded:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {tiers: [production], teams: {product: {tiers: {production: {gpus: 8}}}, lab: {}}}
  jobs:
    - {id: lab, count: 2, team: lab, gpus: 8, min_runtime: 8h, duration: 8h}
    - {id: p, count: 2, every: 1, team: product, tier: production, gpus: 8, duration: 9h, submit: 1h}
  expect: {start: {p1: 1h, p2: [8h, 20h]}}

express-cannot-be-looped:
  nodes: [{name: n, gpus: 8}]
  policy: {express: {min_runtime: 15m, gpus_per_user: 8, gpu_hours_per_day: 4}, teams: {a: {}}}
  jobs:
    - {id: long, team: a, user: ada, gpus: 8, min_runtime: 10m, duration: 9h}
    - {id: loop, count: 3, every: 1h, team: a, user: lin, gpus: 8, min_runtime: 15m, duration: 15m, submit: 1h}
  expect: {start: {loop1: 1h, loop2: 2h, loop3: 9h30m}}

users-are-bounded-inside-a-team:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {per_user: {limit: 4}, max_priority: 10, managers: [lin]}}}
  jobs:
    - {id: sweep, count: 2, team: a, user: ada, gpus: 4, duration: 30m}
    - {id: loud, team: a, user: ada, gpus: 1, priority: 11, duration: 30m}
    - {id: boss, team: a, user: lin, gpus: 4, priority: 11, duration: 1h, submit: 5m}
  expect: {start: {sweep1: 0, boss: 5m, sweep2: 30m}, outcomes: {loud: []}}

a-daytime-guarantee-cannot-be-kept-overnight:
  nodes: [{name: n, gpus: 8}]
  policy:
    teams:
      day: {guarantee: [{gpus: 8, hours: "08:00-20:00"}]}
      night: {guarantee: [{gpus: 8, hours: "20:00-08:00"}]}
  jobs:
    - {id: sly, team: day, gpus: 8, preemptible: false, time_limit: 6h, duration: 5h, submit: 19h59m}
    - {id: night, team: night, gpus: 8, duration: 2h, submit: 20h}
  expect: {start: {night: 20h, sly: 1d8h}}

a-spent-budget-does-not-stop-serving:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {guarantee: 4, budget: {gpu_hours: 8, per: month, then: wait}}}}
  jobs:
    - {id: serve, team: a, class: serving, gpus: 4, duration: 9h}
    - {id: train, team: a, gpus: 4, duration: 9h}
  until: 1d
  expect: {outcomes: {serve: [finished], train: [budget]}, stop: {train: 1h}}

a-job-without-checkpoints-starts-again:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, duration: 3h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 12m}
  expect: {outcomes: {a: [reclaimed, finished]}, end: {a: 4h12m}}
