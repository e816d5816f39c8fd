"""Every site of Redis under 1,000 writes and reads, against strace on each of its calls."""

import contextlib
import json
import os
import random
import re
import shutil
import signal
import socket
import sqlite3
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measure import BUILD, SINGLE_CALLS, SYSFAULT, figure, goal, heading, medians, seconds

STRACE_SAMPLE = 20  # in each round
PATIENCE = 1.0  # seconds, as a campaign gives a request at least


def write_target() -> None:
    """The built-in target, less its other workloads."""
    target = json.loads((BUILD.parent / "targets/redis.json").read_text())
    target["workloads"] = {"always": target["workloads"]["always"]}
    del target["config"]
    names = {step.get("name") for step in target["workloads"]["always"]}
    target["after_restart"] = [step for step in target["after_restart"] if step.get("of") in names]
    Path("redis.json").write_text(json.dumps(target))


def campaign(*options: str) -> float:
    shutil.rmtree("out", ignore_errors=True)
    argv = [SYSFAULT, "campaign", "-o", "out", "-j1", *SINGLE_CALLS, "--target", "redis.json"]
    return seconds([*argv, *options], allowed=(0, 1))


def every_call() -> list[str]:
    """An expression for each call and errno. strace cannot do short I/O, so that is left out."""
    campaign("--plan", "calls", "--plan-only")
    with contextlib.closing(sqlite3.connect("out/campaign.db")) as store:
        rules = [
            json.loads(row[0])["faults"][0]["rule"]
            for row in store.execute("SELECT spec FROM plan")
        ]
    found = (re.match(r"(inject=\w+:error=\w+)(?::after)?(:when=\d+)", rule) for rule in rules)
    return [match[1] + match[2] for match in found if match]


def drive(server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + PATIENCE
    with socket.socket(socket.AF_UNIX) as client, contextlib.suppress(OSError):
        while client.connect_ex("data/socket"):
            if server.poll() is not None or time.monotonic() > deadline:
                return
            time.sleep(0.001)
        client.settimeout(PATIENCE)
        for request in ("SET key{0} value{0}\r\n", "GET key{0}\r\n"):
            for number in range(1000):
                client.sendall(request.format(number).encode())
                if not client.recv(4096):
                    return


def strace_run(expression: str) -> float:
    """Only the start and the workload: no check, no restart, and no verdict."""
    shutil.rmtree("data", ignore_errors=True)
    Path("data").mkdir()
    call = re.split("[=:]", expression)[1]
    argv = ["strace", "-f", "--seccomp-bpf", "-o", "/dev/null", f"-etrace={call}", "-e", expression]
    argv += ["redis-server", "--port", "0", "--unixsocket", "socket", "--save", ""]
    argv += ["--appendonly", "yes", "--appendfsync", "always"]
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(argv, cwd="data", stdout=quiet, stderr=quiet, process_group=0) as server:
        drive(server)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
    return time.perf_counter() - start


def main() -> None:
    heading("Redis with 1,000 writes and reads, one run at a time")
    dice = random.Random(1)
    # In memory, as a campaign's writes are.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as directory:
        os.chdir(directory)
        write_target()
        calls = every_call()
        took = medians(
            {
                "sites": campaign,
                "strace": lambda: statistics.mean(
                    map(strace_run, dice.sample(calls, STRACE_SAMPLE))
                ),
                "calls": lambda: campaign("--plan", "calls", "--sample", "200") / 200,
            },
            rounds=3,
        )
    figure("every site: the whole campaign", took["sites"], "s")
    for name, label, least in (("calls", "--plan calls", 20), ("strace", "strace", 100)):
        total = took[name] * len(calls)
        figure(f"{label}: {len(calls)} faults, extrapolated from samples", total, "s")
        goal(f"sooner than {label} on each call", total / took["sites"], "times", least=least)


if __name__ == "__main__":
    main()
