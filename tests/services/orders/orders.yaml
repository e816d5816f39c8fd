format: sysfault-target
version: 1
name: orders
services:
  - name: database
    folder: /tmp/orders-database
    user: nobody                  # PostgreSQL refuses to run as root
    setup:                        # once, not for each trial
      - ln -s "$(ls -d /usr/lib/postgresql/*/bin | sort -V | tail -n 1)" bin
      - bin/initdb --no-sync --wal-segsize=1 --no-locale -A trust -U shop data
    start: bin/postgres -D data -k . -c shared_buffers=1MB -c max_connections=10
    port: 5432
env:
  DATABASE_URL: postgresql://shop@127.0.0.1/postgres?connect_timeout=2
prepare: psql "$DATABASE_URL" -c 'CREATE TABLE orders (id serial PRIMARY KEY, item text)'
start: [/usr/bin/python3, orders.py]
port: 8000
ready: {http: /health}
workload:
  - name: order
    repeat: 2
    http: POST /orders
    body: {item: "book {i}"}
    status: 201
    capture: {id: /id}
after_restart:
  - {of: order, http: "/orders/{captured:id}", expect: "book {i}"}
