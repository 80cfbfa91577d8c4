# No lost work, and lending. The answers are model-labelled.

two-long-jobs-that-cannot-save-both-finish:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {}}}
  until: 9d
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, duration: 12h}
    - {id: b, team: b, gpus: 8, checkpoints: false, duration: 12h, submit: 1m}
  expect: {end: {a: 12h, b: 24h}, stops: 0}

a-guarantee-waits-rather-than-destroy-a-day:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, duration: 20h}
    - {id: next, team: a, gpus: 8, checkpoints: false, duration: 20h, submit: 1h}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 19h}
  expect: {start: {owner: 20h}, outcomes: {a: [finished]}}

a-reclaim-takes-the-run-that-saves:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {guarantee: 8}, b: {guarantee: 8}}}
  jobs:
    - {id: old, team: a, gpus: 8, checkpoints: false, duration: 20h}
    - {id: young, team: a, gpus: 8, min_runtime: 8h, duration: 20h, submit: 18h}
    - {id: b, team: b, gpus: 8, duration: 5h, submit: 19h}
  expect: {start: {b: 19h}, outcomes: {old: [finished]}}

a-reclaim-waits-for-the-next-save:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoint_every: 30m, duration: 6h}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 2h20m}
  expect: {start: {owner: 2h30m}, end: {a: 7h}}

a-failed-node-costs-only-what-was-not-saved:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: failure, from: 9000, until: 10800}]
  policy: {teams: {a: {}}}
  jobs: [{id: a, team: a, gpus: 8, checkpoint_every: 1h, duration: 4h}]
  expect: {outcomes: {a: [node-failed, finished]}, end: {a: 5h}}

a-labmates-priority-destroys-nothing:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: long, team: a, user: ada, gpus: 8, checkpoints: false, duration: 9h}
    - {id: pushy, team: a, user: lin, gpus: 1, priority: 1, duration: 1h, submit: 5h}
  expect: {start: {pushy: 9h}, stops: 0}

a-notebook-is-not-ended-for-a-share:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {share: 9}}}
  jobs:
    - {id: notebook, team: a, class: interactive, gpus: 8, duration: 11h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 1h}
  expect: {outcomes: {notebook: [finished]}}

a-drain-lets-an-unsaved-run-finish:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: drain, from: 7200, until: 90000}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: plain, team: a, gpus: 4, checkpoints: false, duration: 12h}
    - {id: saver, team: a, gpus: 4, duration: 12h}
  expect: {outcomes: {plain: [finished], saver: [drained, finished]}}

a-job-that-cannot-save-keeps-clear-of-maintenance:
  nodes: [{name: n, gpus: 8}]
  outages: [{nodes: [n], kind: maintenance, from: 14400, until: 21600}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: open, team: a, gpus: 4, checkpoints: false, duration: 5h}
    - {id: brief, team: a, gpus: 4, checkpoints: false, time_limit: 3h, duration: 2h}
  expect: {start: {open: 6h, brief: 0}, stops: 0}

a-spent-budget-does-not-expose-an-unsaved-run:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {budget: {gpu_hours: 8}}, b: {}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, duration: 5h}
    - {id: b, team: b, gpus: 8, duration: 1h, submit: 3h}
  expect: {start: {b: 5h}, stops: 0}

a-job-that-cannot-save-does-not-backfill:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: low, team: a, gpus: 8, min_runtime: 4h, duration: 20h}
    - {id: big, team: a, gpus: 16, priority: 5, duration: 1h, submit: 1m}
    - {id: filler, team: a, gpus: 8, checkpoints: false, duration: 9h, submit: 2m}
  expect: {start: {big: 4h}, outcomes: {filler: [finished]}}

time-limits-are-waited-for:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: early, count: 2, team: a, gpus: 2, checkpoints: false, time_limit: 5h, duration: 3h}
    - {id: large, team: a, gpus: 8, duration: 10m, submit: 10}
    - {id: late, count: 40, every: 50m, team: a, gpus: 2, checkpoints: false, time_limit: 6h, duration: 4h, submit: 30}
  expect: {start: {large: [3h, 5h]}, stops: 0}

a-job-may-accept-the-loss:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8}}}
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, max_loss: unlimited, duration: 3h}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 2h}
  expect: {start: {owner: 2h}, end: {a: 6h}}

a-long-job-that-cannot-save-is-not-express:
  nodes: [{name: n, gpus: 8}]
  policy: {express: {}, teams: {a: {}}}
  jobs:
    - {id: first, team: a, user: ada, gpus: 8, duration: 5h}
    - {id: long, team: a, user: lin, gpus: 8, checkpoints: false, min_runtime: 15m, duration: 9h, submit: 2h}
    - {id: brief, team: a, user: kim, gpus: 8, checkpoints: false, min_runtime: 15m, time_limit: 15m, duration: 10m, submit: 3h}
  expect: {start: {brief: 3h, long: 5h10m}, outcomes: {long: [finished]}}

strict-time-slicing-still-finishes-every-job:
  nodes: [{name: n, gpus: 8}]
  policy: {contract: {max_loss: unlimited}, teams: {a: {}, b: {}}}
  until: 9d
  jobs:
    - {id: a, team: a, gpus: 8, checkpoints: false, duration: 24h}
    - {id: b, team: b, gpus: 8, checkpoints: false, duration: 24h, submit: 1m}
  expect: {start: {b: [1h, 12h]}, end: {a: [1d, 8d], b: [1d, 8d]}, stops: [1, 10]}

a-firm-guarantee-is-lent-only-to-runs-that-can-stop:
  nodes: [{name: n, count: 2, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8, lend: {only_stoppable: true}}}}
  jobs:
    - {id: plain, count: 2, team: a, gpus: 8, checkpoints: false, duration: 3h}
    - {id: saver, team: a, gpus: 8, duration: 9h, submit: 1}
    - {id: owner, team: b, gpus: 8, duration: 1h, submit: 1h30m}
  expect: {start: {plain1: 0, plain2: 3h, saver: 1, owner: 1h30m}}

a-lending-limit-keeps-gpus-ready:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {}, b: {guarantee: 8, lend: {gpus: 4}}}}
  jobs:
    - {id: a, count: 2, team: a, gpus: 4, duration: 3h}
    - {id: owner, team: b, gpus: 4, duration: 30m, submit: 1m}
  expect: {start: {a1: 0, a2: 3h, owner: 1m}, stops: 0}
