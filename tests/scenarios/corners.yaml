# Corners of the rules. The answers are model-labelled, from the rules alone.

parent-guarantee-covers-child:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      lab:
        guarantee: 8
        teams:
          x: {}
      o: {share: 100}
  jobs:
  - {id: o, team: o, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: x, team: lab/x, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {x: 1h}

parent-guarantee-protects-child:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      lab:
        guarantee: 8
        teams:
          x: {}
      o: {share: 100}
  jobs:
  - {id: x, team: lab/x, gpus: 8, duration: 20h, submit: '0'}
  - {id: o, team: o, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {o: 20h}
    stops: 0

sibling-reclaims-under-parent-limit:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      lab:
        limit: 8
        teams:
          x: {guarantee: 4}
          y: {guarantee: 4}
  jobs:
  - {id: y, team: lab/y, gpus: 4, duration: 9h, submit: '0', count: 2, min_runtime: 8h}
  - {id: x, team: lab/x, gpus: 4, duration: 1h, submit: 1h}
  expect:
    start: {x: 1h}
    stops: 1

own-large-job-does-not-block-guarantee:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 4}
      b: {}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 20h, submit: '0', count: 2, min_runtime: 8h}
  - {id: big, team: a, gpus: 16, duration: 1h, submit: 1h}
  - {id: small, team: a, gpus: 4, duration: 1h, submit: 2h, min_runtime: 8h}
  expect:
    start:
      small: [2h, 2h10m]

guarantee-beats-an-earmark:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {share: 10}
      g: {guarantee: 8}
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 20h, submit: 1d, min_runtime: 4h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: g, team: g, gpus: 8, duration: 9h, submit: 1d1h, min_runtime: 8h}
  expect:
    start: {g: 1d1h, big: 1d10h}

earmark-node-free-early:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {share: 10}
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 2h, submit: 1d, min_runtime: 8h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: fill, team: a, gpus: 8, duration: 9h, submit: 1d20m, min_runtime: 4h}
  expect:
    start:
      fill: 1d20m
      big: [1d2h, 1d4h20m]

earmark-time-limit-backfill:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {share: 10}
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 20h, submit: 1d, min_runtime: 4h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: fill, team: a, gpus: 8, duration: 9h, submit: 1d20m, min_runtime: 8h, time_limit: 2h}
  expect:
    start: {fill: 1d20m, big: 1d4h}

nothing-earmarked-behind-nonpreemptible:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {share: 10}
      c: {}
  jobs:
  - {id: s, team: a, gpus: 8, duration: 10h, submit: '0', preemptible: false}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1m}
  - {id: c, team: c, gpus: 8, duration: 2h, submit: 2m, min_runtime: 8h}
  expect:
    start: {c: 2m, big: 10h}

overtaker-gives-way:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: s, team: a, gpus: 8, duration: 3h, submit: '0', preemptible: false}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1m}
  - {id: small, team: b, gpus: 8, duration: 20h, submit: 2m}
  expect:
    start: {small: 2m, big: 3h}

team-reclaim-after-long:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b:
        guarantee: 8
        contract: {reclaim_after: 1h}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: '1'}
  expect:
    start: {b: 1h}

team-max-min-inherited:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        contract: {max_min_runtime: 2d}
        teams:
          x: {}
      b: {}
  jobs:
  - {id: x, team: a/x, gpus: 4, duration: 1h, submit: '0', min_runtime: 1d}
  - {id: b, team: b, gpus: 4, duration: 1h, submit: '0', min_runtime: 1d}
  expect:
    outcomes:
      x: [finished]
      b: []

percent-rounds-down:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 45%}
      b: {}
  jobs:
  - {id: three, team: a, gpus: 3, duration: 1h, submit: '0', preemptible: false}
  - {id: four, team: a, gpus: 4, duration: 1h, submit: '0', preemptible: false}
  expect:
    outcomes:
      three: [finished]
      four: []

percent-over:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 75%}
      b: {guarantee: 50%}
  check_refuses: ['10', '8']

parent-below-children:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 4
        teams:
          x: {guarantee: 4}
          y: {guarantee: 4}
  check_refuses: ['8']

overlap-in-2040:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, from: '2040-01-01T00:00', days: sat}
      b: {guarantee: 1}
  check_refuses: ['9', '8']

two-tiers:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    tiers: [p, u]
    teams:
      a:
        tiers: [p]
      b:
        tiers: [u]
      c: {}
  jobs:
  - {id: c, team: c, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: u, team: b, gpus: 8, duration: 2h, submit: 1m, tier: u, min_runtime: 8h}
  - {id: p, team: a, gpus: 8, duration: 1h, submit: 12m, tier: p}
  expect:
    start: {u: 10m, p: 20m}

tier-with-limit:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers: [p]
        limit: 8
  jobs:
  - {id: n, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: p, team: a, gpus: 8, duration: 1h, submit: 1h, tier: p}
  expect:
    start: {p: 1h}
    outcomes:
      n: [reclaimed, finished]

guarantee-stops-higher-tier:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers: [p]
      b: {guarantee: 8}
  jobs:
  - {id: p, team: a, gpus: 8, duration: 9h, submit: '0', tier: p, min_runtime: 8h}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {b: 1h}

express-does-not-stop-tier:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    tiers: [p]
    express: {}
    teams:
      a:
        tiers: [p]
      b: {}
  jobs:
  - {id: p, team: a, gpus: 8, duration: 9h, submit: '0', tier: p}
  - {id: b, team: b, gpus: 1, duration: 5m, submit: 2h, min_runtime: 5m}
  expect:
    start: {b: 9h}

express-respects-guarantee:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    express: {}
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: p, team: a, gpus: 8, duration: 9h, submit: '0'}
  - {id: b, team: b, gpus: 1, duration: 5m, submit: 2h, min_runtime: 5m}
  expect:
    start: {b: 9h}

express-waits-for-minimum:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    express: {}
    teams:
      a: {}
      b: {}
  jobs:
  - {id: p, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 2h}
  - {id: b, team: b, gpus: 1, duration: 5m, submit: 1h, min_runtime: 5m}
  expect:
    start: {b: 2h}

express-before-tier-in-queue:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    tiers: [p]
    express: {}
    teams:
      a:
        tiers: [p]
      b: {}
      c: {guarantee: 8}
  jobs:
  - {id: c, team: c, gpus: 8, duration: 1h, submit: '0'}
  - {id: p, team: a, gpus: 8, duration: 1h, submit: 1m, tier: p}
  - {id: x, team: b, gpus: 8, duration: 5m, submit: 2m, min_runtime: 15m}
  expect:
    start: {x: 1h, p: 1h5m}

express-day-slides:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    express: {gpu_hours_per_day: 2}
    teams:
      a: {}
  jobs:
  - {id: long, team: a, gpus: 8, duration: 3d, submit: '0', user: z}
  - {id: x1, team: a, gpus: 8, duration: 15m, submit: 2h, min_runtime: 15m, user: l}
  - {id: x2, team: a, gpus: 8, duration: 15m, submit: 5h, min_runtime: 15m, user: l}
  expect:
    start: {x1: 2h, x2: 1d2h}

express-cap-across-teams:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    express: {gpus_per_user: 4}
    teams:
      a: {}
      b: {}
      c: {share: 1000}
  jobs:
  - {id: long, team: c, gpus: 4, duration: 3h, submit: '0', count: 2}
  - {id: x1, team: a, gpus: 4, duration: 10m, submit: 2h, min_runtime: 15m, user: l}
  - {id: x2, team: b, gpus: 4, duration: 10m, submit: 2h1m, min_runtime: 15m, user: l}
  expect:
    start: {x2: 2h10m}

tier-grant-frees:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers:
          p: {gpus: 8}
      b: {}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0', count: 2, min_runtime: 8h}
  - {id: p, team: a, gpus: 8, duration: 1h, submit: 1h, count: 2, tier: p}
  expect:
    start: {p1: 1h, p2: 2h}

tier-kept:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers:
          p: {gpus: 8}
      b:
        tiers: [p]
  jobs:
  - {id: p1, team: a, gpus: 8, duration: 1h, submit: '0', tier: p}
  - {id: p2, team: a, gpus: 8, duration: 9h, submit: '1', tier: p, min_runtime: 8h}
  - {id: q, team: b, gpus: 16, duration: 1h, submit: 2h, tier: p}
  expect:
    start: {q: 2h}

guarantee-before-tier-takes-ripe:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers: [p]
      b: {}
      g: {guarantee: 8}
  jobs:
  - {id: p, team: a, gpus: 8, duration: 9h, submit: '0', tier: p, min_runtime: 30m}
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: g, team: g, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {g: 1h}
    outcomes:
      p: [preempted, finished]

budget-weights:
  nodes:
  - {name: n, gpus: 8, model: B200}
  policy:
    teams:
      a:
        budget:
          gpu_hours: 40
          per: month
          then: wait
          weights: {B200: 2.5}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 3h, submit: '0'}
  expect:
    stop: {j: 2h}
    end: {j: 31d1h}

budget-week:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    timezone: Asia/Tokyo
    teams:
      a:
        budget: {gpu_hours: 16, per: week, then: wait}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 3h, submit: '2027-03-03T10:00'}
  expect:
    end: {j: '2027-03-08T01:00'}

budget-quarter:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 16, per: quarter, then: wait}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 3h, submit: '2040-01-03T10:00'}
  expect:
    end: {j: '2040-04-01T01:00'}

budget-day-dst:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    timezone: Europe/Berlin
    teams:
      a:
        budget: {gpu_hours: 16, per: day, then: wait}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 3h, submit: '2027-10-31T10:00'}
  expect:
    end: {j: '2027-11-01T01:00'}

budget-grant:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 16, from: 0, until: 8640000, then: wait}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 3h, submit: '0'}
  expect:
    outcomes:
      j: [budget]
    stop: {j: 2h}

budget-spent-honours-minimum:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 8, per: month}
      b: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 3h}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: 2h}
  expect:
    start: {b: 3h}

budget-spent-loses-guarantee:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 8
        budget: {gpu_hours: 16, per: month}
      b: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {b: 2h}

budget-no-new-nonpreemptible:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 8
        budget: {gpu_hours: 8, per: day}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 2h, submit: '0'}
  - {id: s, team: a, gpus: 4, duration: 1h, submit: 3h, preemptible: false}
  expect:
    start: {s: 1d}

budget-best-effort-is-free:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 8, per: day, then: wait}
  jobs:
  - {id: f, team: a, gpus: 8, duration: 5h, submit: '0', tier: best-effort}
  - {id: j, team: a, gpus: 8, duration: 30m, submit: 6h}
  expect:
    start: {j: 6h}
    stops: 0

budget-new-period-restores-guarantee:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 8
        budget: {gpu_hours: 100, per: day}
      b: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 40h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 30h, submit: 1d1h, min_runtime: 8h}
  expect:
    start:
      b: [1d1h, 2d]
    end:
      j: [40h, 5d]
    between: [1d2h, 1d8h]
    mean_gpus: {a: 8}

budget-across-pools:
  nodes:
  - {name: h, gpus: 8, model: H, pool: h}
  - {name: k, gpus: 8, model: K, pool: k}
  policy:
    teams:
      a:
        budget: {gpu_hours: 32, per: day, then: wait}
  jobs:
  - {id: h, team: a, gpus: 8, duration: 3h, submit: '0', pool: h}
  - {id: k, team: a, gpus: 8, duration: 3h, submit: '0', pool: k}
  expect:
    stop: {'*': 2h}

budget-wait-in-reservation:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 8, per: day, then: wait}
    reservations:
    - name: r
      team: a
      nodes: [n-1]
      from: 0
      until: 36000
  jobs:
  - {id: j, team: a, gpus: 8, duration: 2h, submit: '0'}
  expect:
    stop: {j: 1h}

recurring-reservation:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      hours: 09:00-17:00
      days: mon-fri
  jobs:
  - {id: j, team: a, gpus: 8, duration: 30h, submit: '2027-03-04T17:00'}
  expect:
    outcomes:
      j: [reserved, finished]
    stop: {j: '2027-03-05T08:58'}
    end: {j: '2027-03-06T07:02'}

gpus-reservation:
  nodes:
  - {name: n, count: 3, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - {name: r, team: b, gpus: 12, from: 36000, until: 72000}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 30h, submit: '0', count: 3}
  - {id: b, team: b, gpus: 16, duration: 1h, submit: 10h}
  expect:
    start: {b: 10h}
    stops: 2

no-lending:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 3600
      until: 7200
      lend: false
  jobs:
  - {id: f, team: a, gpus: 4, duration: 3h, submit: '0', tier: best-effort}
  - {id: g, team: a, gpus: 4, duration: 1h, submit: 90m, tier: best-effort}
  expect:
    outcomes:
      f: [reserved, finished]
    start: {g: 2h}

lending-continues:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 3600
      until: 36000
  jobs:
  - {id: f, team: a, gpus: 8, duration: 3h, submit: '0', tier: best-effort}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: 2h}
  expect:
    outcomes:
      f: [preempted, finished]
    start: {b: 2h}

reservation-first-even-over-best-effort:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-2]
      from: 0
      until: 36000
  jobs:
  - {id: b, team: b, gpus: 4, duration: 1h, submit: 1h}
  expect:
    placed: {b: n-2}

reservation-nonpreemptible:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 3600
      until: 36000
  jobs:
  - {id: b, team: b, gpus: 8, duration: 1h, submit: '0', preemptible: false, time_limit: 2h}
  expect:
    start: {b: 1h}

reservation-nonpreemptible-outlasts:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 0
      until: 7200
  jobs:
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0', preemptible: false}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 3h}
  expect:
    start:
      a: [3h, 3h10m]

reservation-beats-guarantee:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 0
      until: 36000
  jobs:
  - {id: b, team: b, gpus: 8, duration: 20h, submit: '0'}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {a: 10h}

reservation-for-parent:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      lab:
        teams:
          x: {}
      o: {}
    reservations:
    - name: r
      team: lab
      nodes: [n-1]
      from: 0
      until: 36000
  jobs:
  - {id: o, team: o, gpus: 8, duration: 5h, submit: '0', count: 2}
  - {id: x, team: lab/x, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start:
      x: 1h
      o2: [5h, 10h]

reservation-gang-spills:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 0
      until: 36000
  jobs:
  - {id: b, team: b, gpus: 16, duration: 1h, submit: 1h}
  expect:
    start: {b: 1h}

reservation-own-minimum-may-cross:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 3600
      until: 7200
  jobs:
  - {id: b, team: b, gpus: 8, duration: 5h, submit: '0', min_runtime: 4h}
  expect:
    start: {b: 0}
    stops: 0

reservations-back-to-back:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: a
      nodes: [n-1]
      from: 0
      until: 7200
    - name: s
      team: b
      nodes: [n-1]
      from: 7200
      until: 14400
  jobs:
  - {id: a, team: a, gpus: 8, duration: 3h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: '0'}
  expect:
    start: {a: 0, b: 2h}

reservation-time-limit-fits:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 7200
      until: 14400
  jobs:
  - {id: a, team: a, gpus: 8, duration: 30m, submit: '0', min_runtime: 8h, time_limit: 1h}
  expect:
    start: {a: 0}

gpus-reservations-exceed:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - {name: one, team: a, gpus: 16, from: 0, until: 7200}
    - {name: two, team: b, gpus: 8, from: 3600, until: 14400}
  check_refuses: [one, two]

serving-with-recurring-reservation:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 7200
      until: 14400
  jobs:
  - {id: s, team: a, gpus: 8, duration: 5h, submit: '0', class: serving}
  expect:
    start: {s: 4h}

drain-nonpreemptible:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 8
        contract: {max_min_runtime: 3h}
  jobs:
  - {id: s, team: a, gpus: 8, duration: 9h, submit: '0', preemptible: false}
  outages:
  - nodes: [n-1]
    kind: drain
    from: 3600
    until: 72000
  expect:
    stop: {s: 4h}
    outcomes:
      s: [drained, finished]

short-drain-stops-nothing:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 4}
  jobs:
  - {id: s, team: a, gpus: 4, duration: 9h, submit: '0', preemptible: false}
  - {id: j, team: a, gpus: 4, duration: 9h, submit: '0', min_runtime: 4h}
  outages:
  - nodes: [n-1]
    kind: drain
    from: 3600
    until: 7200
  expect: {stops: 0}

drain-best-effort-at-once:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: f, team: a, gpus: 4, duration: 9h, submit: '0', tier: best-effort, min_runtime: 4h}
  outages:
  - nodes: [n-1]
    kind: drain
    from: 3600
    until: 7200
  expect:
    stop: {f: 1h}

failure-not-resumable:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: i, team: a, gpus: 8, duration: 9h, submit: '0', class: interactive}
  - {id: j, team: a, gpus: 8, duration: 2h, submit: '0'}
  outages:
  - nodes: [n-1, n-2]
    kind: failure
    from: 3600
    until: 7200
  expect:
    outcomes:
      i: [node-failed]
      j: [node-failed, finished]
    end: {j: 4h}

failure-then-guarantee-reclaims:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 2h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '1', min_runtime: 8h}
  outages:
  - nodes: [n-1]
    kind: failure
    from: 3600
    until: 72000
  expect:
    end: {a: 3h}

failure-during-claim:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0', count: 2}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 2h}
  stop_cost: 60
  outages:
  - nodes: [n-1]
    kind: failure
    from: 7230
    until: 72000
  expect:
    start:
      a: [2h, 2h4m]

maintenance-with-stop-cost:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0'}
  stop_cost: 120
  outages:
  - nodes: [n-1]
    kind: maintenance
    from: 14400
    until: 18000
  expect:
    stop:
      j: [3h55m, 3h58m]

midnight-window-days:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, days: fri, hours: '22:00-06:00'}
      b: {share: 1000}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 3d, submit: '2040-01-06T01:00', min_runtime: 8h}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '2040-01-07T03:00'}
  expect:
    start: {a: '2040-01-07T03:00'}

dst-2040:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    timezone: America/New_York
    teams:
      a:
        limit:
        - {gpus: 8, hours: '09:00-17:00'}
        - {gpus: 0}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '2040-07-01T00:00'}
  expect:
    start: {a: '2040-07-01T13:00:00+00:00'}

dst-gap-opening:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    timezone: Europe/Berlin
    teams:
      a:
        limit:
        - {gpus: 8, hours: '02:30-06:00'}
        - {gpus: 0}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '2027-03-28T00:00'}
  expect:
    start: {a: '2027-03-28T03:00'}

limit-falls-during-stop:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 4
        limit:
        - {gpus: 8, hours: '00:00-02:00'}
        - {gpus: 4}
      b: {}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0', tier: best-effort}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '7190'}
  stop_cost: 60
  expect:
    start: {a: 1d}

guarantee-ends-during-stop:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, hours: '00:00-02:00'}
      b: {}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '7190'}
  stop_cost: 60
  expect:
    start: {a: 7250}

limit-falls-best-effort-first:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        limit:
        - {gpus: 8, hours: '00:00-02:00'}
        - {gpus: 4}
  jobs:
  - {id: f, team: a, gpus: 4, duration: 9h, submit: '0', tier: best-effort}
  - {id: j, team: a, gpus: 4, duration: 9h, submit: 1m}
  expect:
    outcomes:
      j: [finished]
    stop: {f: 2h}

limit-own-best-effort-gives-way:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {limit: 8}
  jobs:
  - {id: f, team: a, gpus: 8, duration: 9h, submit: '0', tier: best-effort}
  - {id: j, team: a, gpus: 8, duration: 1h, submit: 1m}
  expect:
    start: {j: 1m}

limit-falls-young-run-protected:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        limit:
        - {gpus: 8, hours: '00:00-02:00'}
        - {gpus: 4}
  jobs:
  - {id: old, team: a, gpus: 4, duration: 9h, submit: '0'}
  - {id: young, team: a, gpus: 4, duration: 9h, submit: 90m}
  expect: {stops: 1}

per-user-share:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        per_user: {fair_share: true}
  jobs:
  - {id: x, team: a, gpus: 2, duration: 30d, submit: '0', count: 4, user: x, priority: 5}
  - {id: y, team: a, gpus: 2, duration: 30d, submit: '1', count: 4, user: y}
  until: 3d
  expect:
    between: [0, 1d]
    start:
      y1: [1h, 9h]

per-user-share-inside-guarantee:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 8
        per_user: {fair_share: true}
  jobs:
  - {id: x, team: a, gpus: 8, duration: 30d, submit: '0', user: x}
  - {id: y, team: a, gpus: 8, duration: 30d, submit: '1', user: y}
  until: 3d
  expect:
    start:
      y: [1h, 9h]

per-user-limit-best-effort:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        per_user: {limit: 4}
  jobs:
  - {id: f, team: a, gpus: 4, duration: 1h, submit: '0', tier: best-effort, count: 2}
  - {id: big, team: a, gpus: 8, duration: 1h, submit: '0'}
  expect:
    start: {f2: 1h}
    outcomes:
      big: []

members:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        members: [ada]
        managers: [ada]
  jobs:
  - {id: ok, team: a, gpus: 1, duration: 1h, submit: '0', user: ada}
  - {id: bad, team: a, gpus: 1, duration: 1h, submit: '0', user: bob}
  expect:
    outcomes:
      ok: [finished]
      bad: []

pool-choice:
  nodes:
  - {name: h, gpus: 8, pool: h}
  - {name: k, gpus: 8, pool: k}
  policy:
    teams:
      a: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 1h, submit: '0', count: 3, every: 1, pool: k|h}
  expect:
    placed: {j1: k, j2: h}
    start: {j3: 1h}

gang-does-not-span-pools:
  nodes:
  - {name: h, gpus: 8, pool: h}
  - {name: k, gpus: 8, pool: k}
  policy:
    teams:
      a: {}
  jobs:
  - {id: j, team: a, gpus: 16, duration: 1h, submit: '0'}
  expect:
    outcomes:
      j: []

guarantee-must-name-pool:
  nodes:
  - {name: h, gpus: 8, pool: h}
  - {name: k, gpus: 8, pool: k}
  policy:
    teams:
      a: {guarantee: 4}
  check_refuses: [pool]

pool-guarantee-second-choice:
  nodes:
  - {name: h, gpus: 8, pool: h}
  - {name: k, gpus: 8, pool: k}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, pool: k}
      b: {}
  jobs:
  - {id: h, team: b, gpus: 8, duration: 9h, submit: '0', pool: h, min_runtime: 8h}
  - {id: k, team: b, gpus: 8, duration: 9h, submit: '0', pool: k, min_runtime: 8h}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 1h, pool: h|k}
  expect:
    start: {a: 1h}
    placed: {a: k}

zero-gpu-job:
  nodes:
  - {name: n, gpus: 8, cpus: 16}
  policy:
    teams:
      a: {}
  jobs:
  - {id: g, team: a, gpus: 8, duration: 2h, submit: '0', cpus: 8}
  - {id: z, team: a, gpus: 0, duration: 30m, submit: '1', cpus: 8, count: 2}
  expect:
    start: {z1: 1, z2: 1801}

zero-gpu-job-cannot-block-guarantee:
  nodes:
  - {name: n, gpus: 8, cpus: 16}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: z, team: b, gpus: 0, duration: 9h, submit: '0', cpus: 16, min_runtime: 8h}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 1h, cpus: 8}
  expect:
    start: {a: 1h}

remainder-on-partial-node:
  nodes:
  - {name: n, count: 3, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: s, team: a, gpus: 4, duration: 5h, submit: '0'}
  - {id: j, team: a, gpus: 20, duration: 1h, submit: '1'}
  expect:
    start: {j: 1}

mixed-sizes:
  nodes:
  - {name: s, count: 2, gpus: 4}
  - {name: l, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: x, team: a, gpus: 4, duration: 1h, submit: '0'}
  - {id: y, team: a, gpus: 8, duration: 1h, submit: '1'}
  - {id: z, team: a, gpus: 8, duration: 1h, submit: '2'}
  expect:
    start: {y: 1, z: 3601}

mixed-sizes-whole-nodes:
  nodes:
  - {name: s, count: 2, gpus: 4}
  - {name: l, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: x, team: a, gpus: 3, duration: 1h, submit: '0'}
  - {id: y, team: a, gpus: 13, duration: 1h, submit: '1'}
  expect:
    start: {y: 1}

idle-resumed-never:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    classes:
      batch: {idle_timeout: 10m}
    teams:
      a: {guarantee: 8}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0', class: batch, preemptible: false, idle_after: 5m}
  expect:
    outcomes:
      j: [idle]
    stop: {j: 15m}

class-time-limit:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    classes:
      interactive: {time_limit: 2h}
    teams:
      a: {}
  jobs:
  - {id: j, team: a, gpus: 4, duration: 9h, submit: '0', class: interactive}
  - {id: k, team: a, gpus: 4, duration: 2h, submit: '0', class: interactive}
  expect:
    outcomes:
      j: [time-limit]
      k: [finished]

stopped-job-keeps-age:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      g: {guarantee: 8}
  jobs:
  - {id: old, team: a, gpus: 8, duration: 5h, submit: '0'}
  - {id: young, team: a, gpus: 8, duration: 1h, submit: 1h}
  - {id: g, team: g, gpus: 8, duration: 1h, submit: 2h}
  expect:
    start: {young: 6h}

unequal-sizes-share:
  nodes:
  - {name: n, count: 4, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: a, team: a, gpus: 1, duration: 60d, submit: '0', count: 32}
  - {id: b, team: b, gpus: 24, duration: 60d, submit: '0'}
  until: 28d
  expect:
    between: [0, 28d]
    mean_gpus:
      a: [15, 17]
      b: [15, 17]

unequal-whole-vs-small:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {share: 2}
      b: {}
      c: {}
  jobs:
  - {id: a, team: a, gpus: 1, duration: 60d, submit: '0', count: 16}
  - {id: b, team: b, gpus: 16, duration: 60d, submit: '0'}
  - {id: c, team: c, gpus: 6, duration: 60d, submit: '0', count: 2}
  until: 28d
  expect:
    between: [0, 28d]
    mean_gpus:
      b: [3.3, 4.6]
      c: [3.3, 4.6]

catch-up:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    fair_share: {window: 2d}
    teams:
      a: {}
      b: {}
  jobs:
  - {id: a, team: a, gpus: 2, duration: 60d, submit: '0', count: 8}
  - {id: b, team: b, gpus: 2, duration: 60d, submit: 4d, count: 8}
  until: 6d
  expect:
    between: [4d2h, 4d18h]
    mean_gpus:
      b: [12, 16]

nested-shares:
  nodes:
  - {name: n, count: 4, gpus: 8}
  policy:
    teams:
      p:
        teams:
          x: {share: 3}
          y: {}
      q: {}
  jobs:
  - {id: x, team: p/x, gpus: 2, duration: 60d, submit: '0', count: 16}
  - {id: y, team: p/y, gpus: 2, duration: 60d, submit: '0', count: 16}
  - {id: q, team: q, gpus: 2, duration: 60d, submit: '0', count: 16}
  until: 14d
  expect:
    between: [0, 14d]
    mean_gpus:
      p/x: [11.3, 12.7]
      p/y: [3.3, 4.7]

oversize-run-is-borrowing:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 4}
      b: {guarantee: 4}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: b, team: b, gpus: 1, duration: 1h, submit: 1h}
  expect:
    start: {b: 1h}

nonpreemptible-counts-oldest:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 4}
      b: {guarantee: 4}
  jobs:
  - {id: p, team: a, gpus: 4, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: s, team: a, gpus: 4, duration: 9h, submit: 1m, preemptible: false}
  - {id: b, team: b, gpus: 4, duration: 1h, submit: 1h}
  expect:
    start: {b: 1h}
    outcomes:
      s: [finished]

nonpreemptible-behind-own-preemptible:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: p, team: a, gpus: 8, duration: 9h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 9h, submit: '0'}
  - {id: s, team: a, gpus: 8, duration: 1h, submit: 2h, preemptible: false}
  expect:
    outcomes:
      s: [finished]

higher-priority-not-blocked-by-equal-guarantee:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
  jobs:
  - {id: low, team: a, gpus: 8, duration: 9h, submit: '0'}
  - {id: high, team: a, gpus: 8, duration: 1h, submit: 2h, priority: 1}
  expect:
    start: {high: 2h}

a-job-that-could-never-finish-is-refused:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        limit:
        - {gpus: 8, hours: '00:00-02:00'}
        - {gpus: 0}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0', checkpoints: 'false'}
  - {id: brief, team: a, gpus: 8, duration: 1h, submit: '0', checkpoints: 'false', time_limit: 90m}
  expect:
    outcomes: {j: [], brief: [finished]}

no-gap-long-enough:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      hours: 02:00-23:00
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: k, team: a, gpus: 8, duration: 1h, submit: '1'}
  expect:
    outcomes:
      j: []
    start: {k: 1}

grant-starts-much-later:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        limit:
        - {gpus: 8, from: '2040-01-01T00:00'}
        - {gpus: 0}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 1h, submit: '2027-01-01T00:00'}
  expect:
    start: {j: '2040-01-01T00:00'}

zero-min-runtime:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {guarantee: 8}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '0', min_runtime: 0}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: '5'}
  expect:
    start: {b: 5}

zero-duration:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: a, team: a, gpus: 8, duration: '0', submit: '0'}
  - {id: b, team: a, gpus: 8, duration: 1h, submit: '0'}
  expect:
    start: {b: 0}

guarantee-used-by-own-big:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {}
  jobs:
  - {id: b, team: b, gpus: 8, duration: 20h, submit: '0', min_runtime: 8h}
  - {id: big, team: a, gpus: 16, duration: 1h, submit: 7h}
  - {id: small, team: a, gpus: 4, duration: 1h, submit: 7h10m, min_runtime: 2h}
  expect:
    start:
      small: [7h10m, 7h20m]

guarantee-own-priority-earmark:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 16}
  jobs:
  - {id: r, team: a, gpus: 8, duration: 20h, submit: '0', min_runtime: 8h}
  - {id: big, team: a, gpus: 16, duration: 1h, submit: 1h, priority: 5}
  - {id: small, team: a, gpus: 4, duration: 9h, submit: 2h, min_runtime: 8h}
  expect:
    start: {big: 8h}

reservation-backfill-own:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-2]
      from: 0
      until: 72000
  jobs:
  - {id: a, team: a, gpus: 8, duration: 20h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 20h, submit: '0'}
  - {id: b2, team: b, gpus: 8, duration: 1h, submit: 5h}
  expect:
    start:
      b2: [5h, 20h]

reservation-job-vs-outside-earmark:
  nodes:
  - {name: n, count: 3, gpus: 8}
  policy:
    teams:
      a: {share: 10}
      b: {}
      c: {}
    reservations:
    - name: r
      team: b
      nodes: [n-3]
      from: 86400
      until: 172800
  jobs:
  - {id: past, team: c, gpus: 24, duration: 23h, submit: '0'}
  - {id: c, team: c, gpus: 8, duration: 20h, submit: 1d, min_runtime: 8h}
  - {id: big, team: a, gpus: 16, duration: 1h, submit: 1d1h}
  - {id: b, team: b, gpus: 8, duration: 9h, submit: 1d2h, min_runtime: 8h}
  expect:
    start: {b: 1d2h, big: 1d8h}

reservation-opens-while-earmark:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-2]
      from: 10800
      until: 72000
  jobs:
  - {id: r, team: a, gpus: 8, duration: 20h, submit: '0', min_runtime: 2h}
  - {id: big, team: a, gpus: 16, duration: 1h, submit: 1h, priority: 1, min_runtime: 4h}
  - {id: s, team: a, gpus: 8, duration: 30m, submit: 1h1m, min_runtime: 1h30m}
  expect:
    start: {s: 1h1m}

earmark-blocked-by-limit-fall:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a:
        limit:
        - {gpus: 16, hours: '00:00-03:00'}
        - {gpus: 8}
        tiers: [p]
      b: {}
    tiers: [p]
  jobs:
  - {id: r, team: a, gpus: 8, duration: 20h, submit: '0', min_runtime: 6h}
  - {id: big, team: a, gpus: 16, duration: 1h, submit: 1h, priority: 1}
  - {id: s, team: b, gpus: 8, duration: 9h, submit: 1h1m, min_runtime: 8h}
  expect:
    start: {s: 1h1m}

earmark-blocked-by-guarantee-rise:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, from: 90000}
      b: {share: 10}
      c: {}
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 20h, submit: 1d, min_runtime: 8h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: s, team: c, gpus: 8, duration: 9h, submit: 1d20m, min_runtime: 8h}
  expect:
    start:
      s: [1d20m, 1d1h]

earmark-for-guaranteed-backfill-time-limit:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {share: 10}
      c: {}
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 20h, submit: 1d, min_runtime: 4h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: s, team: a, gpus: 8, duration: 9h, submit: 1d2h, min_runtime: 2h}
  expect:
    start: {s: 1d2h, big: 1d4h}

earmark-unprotected-tier:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a: {}
      b: {share: 10}
      c:
        tiers: [p]
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 20h, submit: 1d, min_runtime: 4h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: s, team: c, gpus: 8, duration: 9h, submit: 1d2h, tier: p}
  expect:
    start: {s: 1d2h}

earmark-express:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    express: {}
    teams:
      a: {}
      b: {share: 10}
      c: {}
  jobs:
  - {id: past, team: a, gpus: 16, duration: 1d, submit: '0'}
  - {id: r, team: a, gpus: 8, duration: 20h, submit: 1d, min_runtime: 4h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1d10m}
  - {id: s, team: c, gpus: 1, duration: 10m, submit: 1d3h55m, min_runtime: 15m}
  expect:
    start:
      s: 1d3h55m
      big: [1d4h, 1d4h10m]

earmark-for-equal-team-newcomer:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: r, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 2h}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 1m}
  - {id: s, team: a, gpus: 8, duration: 9h, submit: 2m, min_runtime: 8h}
  expect:
    start:
      big: [2h, 9h]

large-behind-stream-fresh:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: s, team: a, gpus: 2, duration: 50m, submit: '0', count: 400, every: 7m}
  - {id: big, team: b, gpus: 16, duration: 1h, submit: 2h}
  expect:
    start:
      big: [2h, 10h]

large-behind-other-user:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: keep, team: a, gpus: 1, duration: 3d, submit: '0', user: x}
  - {id: big, team: a, gpus: 6, duration: 1h, submit: 2h, user: x}
  - {id: s, team: a, gpus: 2, duration: 2h, submit: 1h, count: 60, every: 40m, user: y}
  expect:
    start:
      big: [2h, 4d]

gang-reclaim-fewest-racks:
  nodes:
  - {name: a, count: 2, gpus: 8, rack: r1}
  - {name: b, count: 2, gpus: 8, rack: r2}
  policy:
    teams:
      g: {guarantee: 16}
      o: {}
  jobs:
  - {id: o, team: o, gpus: 8, duration: 9h, submit: '0', count: 4, every: 1}
  - {id: g, team: g, gpus: 16, duration: 1h, submit: 2h}
  expect:
    start: {g: 2h}
    stops: 2

small-jobs-keep-rack:
  nodes:
  - {name: a, count: 2, gpus: 8, rack: r1}
  - {name: b, count: 2, gpus: 8, rack: r2}
  policy:
    teams:
      o: {}
  jobs:
  - {id: o, team: o, gpus: 8, duration: 9h, submit: '0'}
  - {id: g, team: o, gpus: 16, duration: 1h, submit: '1'}
  expect:
    placed: {g: b-*}

model-choice-one-pool:
  nodes:
  - {name: a, gpus: 8, model: A100, pool: p}
  - {name: h, gpus: 8, model: H100, pool: p}
  policy:
    teams:
      o: {}
  jobs:
  - {id: j, team: o, gpus: 8, duration: 1h, submit: '0', gpu_model: H100}
  - {id: k, team: o, gpus: 8, duration: 1h, submit: '1', gpu_model: H100}
  expect:
    start: {k: 1h}

gang-across-models:
  nodes:
  - {name: a, gpus: 8, model: A100}
  - {name: h, gpus: 8, model: H100}
  policy:
    teams:
      o: {guarantee: 8}
  jobs:
  - {id: j, team: o, gpus: 8, duration: 1h, submit: '0'}
  expect:
    start: {j: 0}

mixed-whole-choice:
  nodes:
  - {name: l, gpus: 8}
  - {name: s, count: 3, gpus: 4}
  policy:
    teams:
      o: {}
  jobs:
  - {id: x, team: o, gpus: 5, duration: 5h, submit: '0'}
  - {id: j, team: o, gpus: 12, duration: 1h, submit: '1'}
  expect:
    start: {j: 1}

mixed-whole-reclaim:
  nodes:
  - {name: l, gpus: 8}
  - {name: s, count: 3, gpus: 4}
  policy:
    teams:
      o: {}
      g: {guarantee: 10}
  jobs:
  - {id: x, team: o, gpus: 2, duration: 5h, submit: '0', count: 10}
  - {id: j, team: g, gpus: 10, duration: 1h, submit: 2h}
  expect:
    start: {j: 2h}
    stops: 5

guarantee-fragmented-victim-order:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {guarantee: 8}
  jobs:
  - {id: b, team: b, gpus: 4, duration: 9h, submit: '0', count: 4, every: 1}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 2h}
  expect:
    start: {a: 2h}
    stops: 2

guarantee-fragmented-old-runs:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      b: {guarantee: 8}
  jobs:
  - {id: b1, team: b, gpus: 4, duration: 9h, submit: '0'}
  - {id: t, team: b, gpus: 4, duration: 10m, submit: '1'}
  - {id: b2, team: b, gpus: 4, duration: 9h, submit: '2'}
  - {id: b3, team: b, gpus: 4, duration: 9h, submit: '3'}
  - {id: b4, team: b, gpus: 4, duration: 9h, submit: 20m}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 2h}
  expect:
    start: {a: 2h}
    stops: 2

nested-victim-needs-all-levels:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      p:
        guarantee: 8
        teams:
          x: {guarantee: 4}
          y: {guarantee: 4}
      q: {guarantee: 8}
  jobs:
  - {id: x, team: p/x, gpus: 4, duration: 9h, submit: '0', count: 3, every: 1}
  - {id: y, team: p/y, gpus: 4, duration: 9h, submit: '10'}
  - {id: q, team: q, gpus: 8, duration: 1h, submit: 2h}
  expect:
    start: {q: 2h}
    outcomes:
      y: [finished]

nested-order-of-victims:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      p:
        guarantee: 2
        teams:
          x: {guarantee: 2}
          y: {}
      q: {guarantee: 6}
  jobs:
  - {id: y, team: p/y, gpus: 2, duration: 9h, submit: '0'}
  - {id: x, team: p/x, gpus: 2, duration: 9h, submit: '1'}
  - {id: y2, team: p/y, gpus: 4, duration: 9h, submit: '2'}
  - {id: q, team: q, gpus: 6, duration: 1h, submit: 2h}
  expect:
    start: {q: 2h}
    outcomes:
      x: [finished]

child-guarantee-when-parent-full:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      p:
        teams:
          x: {guarantee: 4}
          y: {guarantee: 4}
      q: {}
  jobs:
  - {id: y, team: p/y, gpus: 4, duration: 9h, submit: '0', count: 2, min_runtime: 8h}
  - {id: q, team: q, gpus: 8, duration: 9h, submit: '1', min_runtime: 8h}
  - {id: x, team: p/x, gpus: 4, duration: 1h, submit: 2h}
  expect:
    start: {x: 2h}
    stops: 1

two-guarantees-young-victim:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 4}
      b: {guarantee: 4}
      c: {}
  jobs:
  - {id: c, team: c, gpus: 8, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: a, team: a, gpus: 4, duration: 1h, submit: 1m}
  - {id: b, team: b, gpus: 4, duration: 1h, submit: 2m}
  expect:
    start: {a: 10m, b: 10m}

guarantee-vs-stream-of-borrowers:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 8}
      c: {}
  jobs:
  - {id: c, team: c, gpus: 1, duration: 8m, submit: '0', count: 100, every: 1m}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 20m}
  expect:
    start:
      a: [20m, 30m]

tier-vs-stream:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers: [p]
      c: {}
  jobs:
  - {id: c, team: c, gpus: 1, duration: 3h, submit: '0', count: 100, every: 1m}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 3m, tier: p}
  expect:
    start:
      a: [3m, 13m]

second-tier-job-vs-stream:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    tiers: [p]
    teams:
      a:
        tiers: [p]
      c: {}
  jobs:
  - {id: c, team: c, gpus: 4, duration: 3h, submit: '0'}
  - {id: a1, team: a, gpus: 16, duration: 20m, submit: 3m, tier: p}
  - {id: c2, team: c, gpus: 4, duration: 1h, submit: 4m, min_runtime: 5m}
  expect:
    start: {a1: 10m}

guarantee-second-job-first-blocked-by-limit:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {guarantee: 4, limit: 6}
      c: {}
  jobs:
  - {id: r, team: a, gpus: 2, duration: 9h, submit: '0'}
  - {id: c, team: c, gpus: 6, duration: 9h, submit: '0', min_runtime: 8h}
  - {id: big, team: a, gpus: 6, duration: 1h, submit: 1h}
  - {id: small, team: a, gpus: 2, duration: 1h, submit: 2h}
  expect:
    start: {small: 2h}

budget-overrun-and-next-period:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 8, per: day, then: wait}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: 20h, min_runtime: 8h}
  expect:
    outcomes:
      j: [budget, finished]
    stop: {j: 1d4h}

budget-spent-at-stop:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 8
        budget: {gpu_hours: 8, per: day, then: wait}
      b: {}
  jobs:
  - {id: s, team: a, gpus: 4, duration: 9h, submit: '0', preemptible: false}
  - {id: b, team: b, gpus: 4, duration: 9h, submit: '0'}
  - {id: j, team: a, gpus: 4, duration: 3h, submit: '7190'}
  stop_cost: 60
  expect:
    outcomes:
      b: [preempted, finished]

budget-zero:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 0, per: day}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 3h, submit: '0'}
  expect:
    start: {j: 0}

spent-best-effort-vs-reservation:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        budget: {gpu_hours: 8, per: month}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 14400
      until: 36000
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0'}
  expect: {stops: 0}

class-min-runtime:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    classes:
      batch: {min_runtime: 10m}
    teams:
      a: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 9h, submit: '0', class: batch, min_runtime: 10m}
  - {id: h, team: a, gpus: 8, duration: 1h, submit: '1', priority: 1}
  expect:
    start: {h: 10m}

serving-preemptible-class:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    classes:
      serving: {preemptible: true}
    teams:
      a: {}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 1h, submit: '0', class: serving}
  expect:
    start: {j: 0}

nonpreemptible-limit-falls:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, hours: '00:00-04:00'}
        limit:
        - {gpus: 8, hours: '00:00-04:00'}
        - {gpus: 0}
  jobs:
  - {id: j, team: a, gpus: 8, duration: 4h, submit: '0', preemptible: false, time_limit: 4h}
  expect:
    start: {j: 0}

nonpreemptible-parent-guarantee-only:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      p:
        guarantee: 8
        teams:
          x: {}
  jobs:
  - {id: j, team: p/x, gpus: 8, duration: 4h, submit: '0', preemptible: false}
  expect:
    outcomes:
      j: []

time-limit-excludes-nothing:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      g: {guarantee: 8}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9h, submit: '0', time_limit: 3h}
  - {id: g, team: g, gpus: 8, duration: 1h, submit: 2h}
  stop_cost: 20
  restart_cost: 60
  expect:
    end:
      a: [4h, 4h2m]

job-grace-short:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 7200
      until: 9000
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9h, submit: '0', grace: 30}
  expect:
    stop:
      a: [7080, 7170]

share-zero:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {share: 0}
      b: {}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9h, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: 30m}
  expect:
    start:
      b: [1h, 9h]

user-fewest-gpus-before-age:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: x, team: a, gpus: 4, duration: 5h, submit: '0', user: x}
  - {id: t, team: a, gpus: 4, duration: 1h, submit: '0', user: z}
  - {id: x2, team: a, gpus: 4, duration: 1h, submit: '1', user: x}
  - {id: y, team: a, gpus: 4, duration: 1h, submit: '2', user: y}
  expect:
    start: {y: 1h}
    stops: 0

deadline-does-not-stop:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: x, team: a, gpus: 8, duration: 5h, submit: '0'}
  - {id: y, team: a, gpus: 8, duration: 1h, submit: '1', deadline: 9000}
  expect:
    start: {y: 5h}

resumed-victim-does-not-stop-own:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
      g: {guarantee: 8}
  jobs:
  - {id: old, team: a, gpus: 8, duration: 9h, submit: '0'}
  - {id: young, team: a, gpus: 8, duration: 9h, submit: '1'}
  - {id: g, team: g, gpus: 8, duration: 5h, submit: 2h}
  expect: {stops: 1}

best-effort-order-by-share:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: x, team: a, gpus: 8, duration: 5h, submit: '0'}
  - {id: fa, team: a, gpus: 8, duration: 1h, submit: '1', tier: best-effort}
  - {id: fb, team: b, gpus: 8, duration: 1h, submit: '2', tier: best-effort}
  expect:
    start: {fb: 5h}

best-effort-same-instant-as-end:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: x, team: a, gpus: 8, duration: 1h, submit: '0'}
  - {id: f, team: a, gpus: 8, duration: 1h, submit: '1', tier: best-effort}
  - {id: y, team: b, gpus: 8, duration: 1h, submit: 1h}
  expect:
    start: {y: 1h}
    stops: 0

data-guarantee:
  nodes:
  - {name: o, gpus: 8}
  - name: v
    gpus: 8
    data: [c]
  policy:
    teams:
      m:
        guarantee: 8
        data: [c]
      k:
        data: [c]
  jobs:
  - {id: k, team: k, gpus: 8, duration: 9h, submit: '0', data: c, min_runtime: 8h}
  - {id: m, team: m, gpus: 8, duration: 1h, submit: 1h, data: c}
  expect:
    start: {m: 1h}

pool-first-choice-by-best-effort:
  nodes:
  - {name: h, gpus: 8, pool: h}
  - {name: k, gpus: 8, pool: k}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: x, team: b, gpus: 8, duration: 9h, submit: '0', pool: k}
  - {id: j, team: a, gpus: 8, duration: 1h, submit: '1', pool: k|h}
  expect:
    start: {j: 1}

pool-guarantee-stops-before-free:
  nodes:
  - {name: h, gpus: 8, pool: h}
  - {name: k, gpus: 8, pool: k}
  policy:
    teams:
      a:
        guarantee:
        - {gpus: 8, pool: h}
      b: {}
  jobs:
  - {id: x, team: b, gpus: 8, duration: 9h, submit: '0', pool: h}
  - {id: j, team: a, gpus: 8, duration: 1h, submit: 2h, pool: h|k}
  expect:
    stops: 0
    start: {j: 2h}

drain-no-until:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
  jobs:
  - {id: s, team: a, gpus: 8, duration: 9h, submit: '0'}
  outages:
  - nodes: [n-1]
    kind: drain
    from: 3600
  expect:
    outcomes:
      s: [drained]

reservation-reuse-after-hole:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      days: sat-sun
      from: 2027-01-01T00:00
      until: 2027-01-09T12:00
  jobs:
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '2027-01-09T01:00'}
  expect:
    start: {a: '2027-01-09T12:00'}

share-stop-within-eight-hours:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9d, submit: '0'}
  - {id: b, team: b, gpus: 8, duration: 9d, submit: '0'}
  until: 2d
  expect:
    start:
      '*': [0, 8h]

per-user-share-unequal:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a:
        guarantee: 16
        per_user: {fair_share: true}
  jobs:
  - {id: x, team: a, gpus: 2, duration: 60d, submit: '0', count: 16, user: x, priority: 5}
  - {id: y, team: a, gpus: 8, duration: 60d, submit: '0', count: 2, user: y}
  until: 7d
  expect:
    between: [0, 7d]
    mean_gpus:
      a: [15, 16]
    start:
      y1: [0, 8h]

window-forgets:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    fair_share: {window: 1d}
    teams:
      a: {}
      b: {}
      c: {}
  jobs:
  - {id: a0, team: a, gpus: 8, duration: 1d, submit: '0'}
  - {id: b0, team: b, gpus: 8, duration: 1h, submit: 2d12h}
  - {id: c, team: c, gpus: 8, duration: 1h, submit: 3d}
  - {id: b, team: b, gpus: 8, duration: 1h, submit: 3d1m}
  - {id: a, team: a, gpus: 8, duration: 1h, submit: 3d2m}
  expect:
    start: {a: 3d1h}

model-deferral:
  nodes:
  - {name: a, gpus: 8, model: A100, pool: a}
  - {name: h, gpus: 8, model: H100, pool: h}
  policy:
    teams:
      g:
        guarantee:
        - {gpus: 8, pool: a}
      o: {}
  jobs:
  - {id: x, team: o, gpus: 8, duration: 1h, submit: '0', gpu_model: H100, priority: 1}
  - {id: j, team: o, gpus: 8, duration: 1h, submit: '0', gpu_model: A100}
  - {id: k, team: o, gpus: 8, duration: 1h, submit: '0', gpu_model: A100, min_runtime: 8h}
  expect:
    start: {j: 0}

grace-short-vs-reservation:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      a: {}
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 7200
      until: 9000
  jobs:
  - {id: a, team: a, gpus: 8, duration: 9h, submit: '0', min_runtime: 1h58m}
  expect:
    start: {a: 0}
    stop: {a: 1h58m}

best-effort-in-reservation-of-own:
  nodes:
  - {name: n, count: 1, gpus: 8}
  policy:
    teams:
      b: {}
    reservations:
    - name: r
      team: b
      nodes: [n-1]
      from: 0
      until: 9000
      lend: false
  jobs:
  - {id: a, team: b, gpus: 8, duration: 1h, submit: '0', tier: best-effort}
  expect:
    start: {a: 0}

gpus-reservations-fit-jointly:
  nodes:
  - {name: n, count: 2, gpus: 8}
  policy:
    teams:
      a: {}
    reservations:
    - {name: r1, team: a, gpus: 8, from: 0, until: 100}
    - {name: r2, team: a, gpus: 8, from: 300, until: 500}
    - {name: r3, team: a, gpus: 8, from: 50, until: 250}
    - {name: r4, team: a, gpus: 8, from: 200, until: 400}
  jobs:
  - {id: a, team: a, gpus: 8, duration: 1h, submit: '0'}
  expect:
    start: {a: 0}
