# Fractions of a GPU. The answers are model-labelled.

four-quarters-share-one-gpu:
  nodes: [{name: n, gpus: 1}]
  policy: {teams: {a: {}}}
  jobs: [{id: q, count: 5, team: a, gpus: 0.25, duration: 30m}]
  expect: {start: {"q[1-4]": 0, q5: 30m}}

the-rests-of-two-gpus-do-not-add-up:
  nodes: [{name: n, gpus: 2}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: s, count: 2, team: a, gpus: 0.6, duration: 30m}
    - {id: large, team: a, gpus: 0.8, duration: 30m, submit: 1}
  expect: {start: {large: 30m}}

fractions-leave-a-gpu-whole:
  nodes: [{name: n, gpus: 2}]
  policy: {teams: {a: {}}}
  jobs:
    - {id: half, team: a, gpus: 0.5, duration: 9h}
    - {id: quarter, count: 2, every: 1, team: a, gpus: 0.25, duration: 9h, submit: 1}
    - {id: whole, team: a, gpus: 1, duration: 1h, submit: 1m}
  expect: {start: {whole: 1m}}

a-guarantee-clears-one-gpu-of-its-fractions:
  nodes: [{name: n, gpus: 2}]
  policy: {teams: {a: {}, b: {guarantee: 1}}}
  jobs:
    - {id: half, count: 4, every: 1, team: a, gpus: 0.5, duration: 9h}
    - {id: owner, team: b, gpus: 1, duration: 20h, submit: 2h}
  expect: {start: {owner: 2h}, stops: 2}

a-limit-counts-fractions-by-their-size:
  nodes: [{name: n, gpus: 8}]
  policy: {teams: {a: {limit: 1}}}
  jobs: [{id: h, count: 3, team: a, gpus: 0.5, duration: 30m}]
  expect: {start: {"h[12]": 0, h3: 30m}}
