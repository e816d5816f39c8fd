"""Campaigns with PostgreSQL: the time to a finding, a launcher script, and a trial's cost."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from measure import SYSFAULT, figure, goal, heading, seconds

EXAMPLE = Path(__file__).resolve().parent.parent / "tests/services/orders"
BUDGET = "15s"
TRIALS = 20
BIN = max(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: float(path.parent.name))
INITDB = f"{BIN}/initdb --no-sync --no-locale -A trust -U shop data"
POSTGRES = f"{BIN}/postgres -D data -k ."
SMALL_INITDB = f"{INITDB} --wal-segsize=1"
SMALL_POSTGRES = f"{POSTGRES} -c shared_buffers=1MB -c max_connections=10"
REDIS = "redis-server --port 6379"
PSQL = f"{BIN}/psql -h 127.0.0.1 -U shop postgres -c"
CREATE = f"{PSQL} 'CREATE TABLE orders (id serial PRIMARY KEY, item text)'"
AWAIT = f"until {BIN}/pg_isready -q -h 127.0.0.1; do sleep 0.01; done"
APP = "/usr/bin/python3 orders.py"
COUNT_TRIALS = """
    SELECT count(*), sum(sites.site LIKE '%orders.py%'), (SELECT count(*) FROM trials)
    FROM plan JOIN sites ON sites.id = json_extract(plan.spec, '$.site')
"""


def write_target(**keys: Any) -> list[str]:
    Path("target.json").write_text(json.dumps({"version": 1, **keys}))
    return [SYSFAULT, "campaign", "-o", "out", "--fresh", "--target", "target.json"]


def database(initdb: str, postgres: str) -> dict[str, Any]:
    service = {"name": "database", "folder": "/tmp/bench-database", "user": "nobody"}
    return service | {"setup": initdb, "start": postgres, "port": 5432}


def time_to_finding() -> None:
    heading("A plain campaign on the order service")
    argv = [SYSFAULT, "campaign", "-o", "out", "--fresh", "--target", "orders.yaml"]
    start, found = time.perf_counter(), 0.0
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        for line in run.stdout or ():
            if not found and "loses acknowledged data" in line:
                found = time.perf_counter() - start
    if not found:
        raise SystemExit("the campaign did not find the lost order")
    goal("until it prints the lost order", found, "s", most=120)
    goal("until it ends, with that confirmed", time.perf_counter() - start, "s", most=120)


def spend_budget(name: str, **keys: Any) -> None:
    argv = write_target(
        env={"DATABASE_URL": "postgresql://shop@127.0.0.1/postgres?connect_timeout=2"},
        port=8000,
        ready={"http": "/health"},
        workload={"http": "POST /orders", "body": {"item": "book"}, "status": 201},
        **keys,
    )
    took = seconds([*argv, "--budget", BUDGET], allowed=(0, 1, 125))
    with closing(sqlite3.connect("out/campaign.db")) as store:
        planned, in_app, done = store.execute(COUNT_TRIALS).fetchone()
    figure(f"{name}: time", took, "s")
    figure(f"{name}: trials run", done, "")
    figure(f"{name}: trials planned", planned, "")
    figure(f"{name}: share of those in the order service", 100 * in_app / planned, "%")


def launcher() -> None:
    heading(f"PostgreSQL, Redis and the order service, with --budget {BUDGET}")
    services = [database(SMALL_INITDB, SMALL_POSTGRES)]
    services.append({"name": "cache", "start": REDIS, "port": 6379})
    spend_budget("services", services=services, prepare=CREATE, start=APP)
    script = f"{SMALL_POSTGRES} & {REDIS} & {AWAIT}; {CREATE}; exec {APP}"
    spend_budget("a launcher", user="nobody", prepare=SMALL_INITDB, start=script)


def cost_of_trial(name: str, **keys: Any) -> None:
    """The golden runs and the set-up take the same time in both campaigns."""
    took = []
    for count in (1, 1 + TRIALS):
        rules = [f"fault=swapoff:when={number + 1}" for number in range(count)]
        Path("load.json").write_text(json.dumps({"version": 1, "rules": rules}))
        argv = [*write_target(start=["true"], **keys), "-j1", "--faults", "load.json"]
        took.append(seconds(argv, allowed=(125,)))
    figure(name, (took[1] - took[0]) / TRIALS * 1000, "ms")


def trial_costs() -> None:
    heading("One trial of a command that does nothing")
    cost_of_trial("no service")
    cost_of_trial("Redis", services=[{"name": "cache", "start": REDIS, "port": 6379}])
    cost_of_trial(
        "PostgreSQL with small buffers", services=[database(SMALL_INITDB, SMALL_POSTGRES)]
    )
    cost_of_trial("PostgreSQL with its defaults", services=[database(INITDB, POSTGRES)])
    setup = f"{POSTGRES} & {AWAIT}"
    cost_of_trial("the same, from prepare and setup", user="nobody", prepare=INITDB, setup=setup)


def main() -> None:
    parts = {"finding": time_to_finding, "launcher": launcher, "costs": trial_costs}
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        shutil.copytree(EXAMPLE, directory, dirs_exist_ok=True)
        os.chdir(directory)
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
