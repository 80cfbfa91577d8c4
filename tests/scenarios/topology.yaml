# Topology: levels, `within`, `within_for` and `segment`. The answers are model-labelled.

a-reclaimed-gang-lands-in-one-rack:
  nodes: [{name: p, count: 2, gpus: 8, rack: r1}, {name: q, count: 2, gpus: 8, rack: r2}]
  policy: {teams: {own: {guarantee: 16}, b: {}}}
  jobs:
    - {id: brief, team: b, gpus: 8, duration: 5m}
    - {id: old, count: 3, every: 1, team: b, gpus: 8, duration: 20h, submit: 1}
    - {id: young, team: b, gpus: 8, duration: 20h, submit: 6m}
    - {id: gang, team: own, gpus: 16, duration: 30h, submit: 3h}
  expect: {start: {gang: 3h}, stops: 2, spans: {gang: {rack: 1}}}

a-job-waits-for-a-whole-block:
  levels: [block]
  nodes:
    - {name: x, count: 3, gpus: 8, domains: {block: b1}}
    - {name: y, count: 3, gpus: 8, domains: {block: b2}}
  policy: {teams: {a: {guarantee: 32}, b: {}}}
  jobs:
    - {id: long, team: a, gpus: 16, duration: 9h}
    - {id: short, team: a, gpus: 16, duration: 3h}
    - {id: tight, team: b, gpus: 16, within: block, duration: 1h, submit: 1m}
  expect: {start: {tight: 3h}, spans: {tight: {block: 1}}}

a-job-spreads-when-it-has-waited-long-enough:
  levels: [block]
  nodes:
    - {name: x, count: 3, gpus: 8, domains: {block: b1}}
    - {name: y, count: 3, gpus: 8, domains: {block: b2}}
  policy: {teams: {a: {guarantee: 32}, b: {}}}
  jobs:
    - {id: long, count: 2, team: a, gpus: 16, duration: 9h}
    - {id: tight, team: b, gpus: 16, within: block, within_for: 30m, duration: 1h, submit: 1m}
  expect: {start: {tight: 31m}, spans: {tight: {block: 2}}}

a-job-larger-than-any-block-is-refused:
  levels: [block, rack]
  nodes:
    - {name: x, count: 2, gpus: 8, rack: r1, domains: {block: b1}}
    - {name: y, count: 2, gpus: 8, rack: r2, domains: {block: b2}}
  policy: {teams: {a: {}}}
  jobs:
    - {id: wide, team: a, gpus: 24, within: block, duration: 1h}
    - {id: free, team: a, gpus: 24, duration: 1h}
  expect: {outcomes: {wide: [], free: [finished]}}

segments-each-keep-to-a-block:
  levels: [block]
  nodes:
    - {name: x, count: 3, gpus: 8, domains: {block: b1}}
    - {name: y, count: 1, gpus: 8, domains: {block: b2}}
    - {name: z, count: 2, gpus: 8, domains: {block: b3}}
  policy: {teams: {a: {}}}
  jobs: [{id: j, team: a, gpus: 32, nodes: 4, within: block, segment: 2, duration: 1h}]
  expect: {start: {j: 0}, placed: {j: "[xz]-*"}}

fewer-blocks-come-before-fewer-racks:
  levels: [block, rack]
  nodes:
    - {name: p, count: 2, gpus: 8, rack: r1, domains: {block: b1}}
    - {name: q, count: 1, gpus: 8, rack: r2, domains: {block: b2}}
    - {name: r, count: 1, gpus: 8, rack: r3, domains: {block: b2}}
    - {name: s, count: 1, gpus: 8, rack: r4, domains: {block: b2}}
  policy: {teams: {a: {}}}
  jobs: [{id: j, team: a, gpus: 24, duration: 1h}]
  expect: {spans: {j: {block: 1}}}
