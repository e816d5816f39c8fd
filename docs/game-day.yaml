format: sysfault-experiment
version: 1
name: The shop's game day
targets:
  app: {label: shop=app}
  db: {container: shop-db}
probes:
  - {name: front page, http: "http://10.89.0.2/", every: 250ms, abort_after: 3}
  - {name: health, http: "http://10.89.0.2/health", every: 250ms}
  - {name: orders, http: "http://10.89.0.2/orders", method: POST, every: 200ms}
  - {name: catalogue, http: "http://10.89.0.2/catalogue", every: 250ms}
  - {name: shipping, http: "http://10.89.0.2/shipping", every: 500ms}
phases:
  - {name: before, for: 2s}
  - name: database down
    for: 3s
    faults: [{target: app, condition: "peer-down:peer=10.89.0.4:6379"}]
    must_fail: [orders]
  - {name: database back, for: 2s, recover_within: 1s}
  - name: database slow
    for: 4s
    faults: [{target: app, condition: "peer-slow:delay=5s:peer=10.89.0.4:6379"}]
    must_fail: [orders]
  - {name: database fast, for: 2s, recover_within: 1s}
  - name: DNS down
    for: 3s
    faults: [{target: app, condition: dns-down}]
    must_fail: [shipping]
  - {name: DNS back, for: 2s, recover_within: 1s}
  - name: disk full
    for: 3s
    faults: [{target: db, condition: disk-full, path: /data}]
    must_fail: [orders]
  - {name: disk freed, for: 3s, recover_within: 2s}
  - name: app killed
    for: 5s
    faults: [{target: app, kill: true}]
    must_fail: [orders]
    recover_within: 4s
