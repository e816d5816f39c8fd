---
# A server.
format: sysfault-target
version: 1
x-ping: &ping {send: "PING\r\n", expect: '^\+PONG', until: yes}
start: [server, --port, &port 8080, no, 010, 1.10, ~]
port: *port
env: {DEBUG: true, LEVEL: !!str 3}
files:
  server.conf: |
    port 8080
ready: *ping
workload:
  - <<: [*ping]
    repeat: 3
  - run: >-
      echo one
      two
