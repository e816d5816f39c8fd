format: sysfault-experiment
version: 1
seed: 3
targets: {a: {pid: [5, 6]}, b: {label: k=v}}
probes:
  - {name: h, http: "http://u:p@h/", method: put, headers: {A: b}, body: x, status: [200], p95: 1s}
  - {name: t, tcp: "[::1]:1", send: x, expect: y, max_errors: 5%, every: 1s, within: 2}
  - {name: r, run: [x], abort_after: 2}
phases:
  - name: p
    for: 9s
    recover_within: 1s
    may_fail: h
    must_fail: [t]
    thresholds: {r: {max_errors: 1}}
    faults:
      - {target: a, condition: "disk-full:for=1s", path: /a, except: [/b], after: 1s, for: 2s}
      - {target: a, rule: "read:error=EIO"}
      - {target: b, kill: TERM, every: 1s}
      - {target: b, pause: 1s}
