# Corners of two rules: no lost work, and lending. The answers are model-labelled.

a-window-beyond-the-look-ahead-waits:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: maintenance, from: 108000, until: 180000}]
  policy: {teams: {a: {}}}
  jobs: [{id: a, team: a, gpus: 8, checkpoints: false, duration: 40h}]
  expect: {start: {a: 0}, end: {a: 40h}, stops: 0}

another-teams-reservation-is-kept-clear:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy:
    teams: {a: {}, b: {}}
    reservations: [{name: r, team: b, nodes: [n-1], from: 36000, until: 43200}]
  jobs: [{id: a, count: 2, team: a, gpus: 8, checkpoints: false, duration: 20h}]
  expect: {start: {a1: 0, a2: 12h}, placed: {a1: n-2}, stops: 0}

a-budget-that-makes-jobs-wait-spares-the-protected-run:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {budget: {gpu_hours: 12, per: day, then: wait}}}}
  jobs:
    - {id: plain, team: a, gpus: 2, checkpoints: false, duration: 9h}
    - {id: hourly, team: a, gpus: 6, checkpoint_every: 1h, duration: 3h}
  expect: {outcomes: {plain: [finished], hourly: [budget, finished]}, stop: {hourly: 2h}}

a-demoted-run-is-still-protected-between-saves:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {budget: {gpu_hours: 8}}, b: {}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoint_every: 1h, duration: 9h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 2h30m}
  expect: {start: {b: 3h}, end: {a: 10h}}

a-young-run-is-reclaimed:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, time_limit: 3h, duration: 2h59m}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 2m}
  expect: {start: {owner: 10m}, outcomes: {a: [reclaimed, finished]}}

a-team-may-accept-more-loss:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}, lax: {contract: {max_loss: 3h}}, b: {guarantee: 8}}}
  jobs:
    - {id: lax, team: lax, gpus: 8, checkpoints: false, duration: 5h}
    - {id: a, team: a, gpus: 8, checkpoints: false, duration: 5h, submit: 1h}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 2h}
  expect: {start: {owner: 2h}, outcomes: {a: [finished], lax: [preempted, finished]}}

the-run-with-the-least-to-lose-gives-way:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {contract: {max_loss: unlimited}, teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: hourly, team: a, gpus: 8, checkpoint_every: 1h, duration: 9h}
    - {id: plain, team: a, gpus: 8, checkpoints: false, duration: 9h, submit: 1h}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 3h20m}
  expect: {start: {owner: 3h20m}, outcomes: {plain: [finished]}}

teams-that-save-hourly-take-turns-at-their-saves:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {}}}
  stop_cost: 20
  restart_cost: 60
  until: 14d
  jobs:
    - {id: a, team: a, gpus: 8, checkpoint_every: 1h, max_loss: 0, duration: 100d}
    - {id: b, team: b, gpus: 8, checkpoint_every: 1h, duration: 100d, submit: 1m}
  expect: {start: {b: [1h, 9h]}, between: [0, 14d], mean_gpus: {a: [3.7, 4.3], b: [3.7, 4.3]}}

plain-jobs-are-started-in-the-ratio-of-the-shares:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {share: 3}, b: {}}}
  until: 14d
  jobs:
    - {id: a, count: 400, team: a, gpus: 4, checkpoints: false, duration: 5h}
    - {id: b, count: 400, team: b, gpus: 4, checkpoints: false, duration: 7h}
  expect: {between: [1d, 14d], mean_gpus: {a: [11.5, 12.5], b: [3.5, 4.5]}, stops: 0}

refusing-to-save-gains-nothing:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}, b: {}}}
  until: 28d
  jobs:
    - {id: a, count: 100, team: a, gpus: 8, checkpoints: false, duration: 20h}
    - {id: b, count: 100, team: b, gpus: 8, duration: 20h}
  expect: {between: [0, 28d], mean_gpus: {a: [7.2, 8.3]}}

a-plain-job-gets-its-turn-from-a-team-that-saves:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {}}}
  until: 9d
  jobs:
    - {id: saver, team: a, gpus: 8, duration: 100d}
    - {id: plain, team: b, gpus: 8, checkpoints: false, duration: 2h, submit: 1m}
  expect: {start: {plain: [1h, 9h]}}

a-drain-waits-for-the-next-save:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: drain, from: 7500, until: 36000}]
  policy: {teams: {a: {}}}
  jobs: [{id: a, team: a, gpus: 8, checkpoint_every: 1h, duration: 5h}]
  expect: {stop: {a: 3h}, end: {a: 12h}}

a-team-with-a-tier-lends-only-to-runs-that-can-stop:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {tiers: [production], teams: {a: {}, b: {guarantee: 8, tiers: [production]}}}
  jobs:
    - {id: plain, count: 2, team: a, gpus: 8, checkpoints: false, duration: 3h}
    - {id: often, team: a, gpus: 8, checkpoint_every: 10m, duration: 1h, submit: 1}
  expect: {start: {plain1: 0, plain2: 3h, often: 1}}
