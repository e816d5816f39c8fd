"""Ends 100 experiments in the middle of their faults, and times how soon the target is as it was.

The target is a Redis in a cgroup. A twin outside the cgroup is asked all the while. Both are in a
network namespace of their own, so that any change to its devices and qdiscs is sysfault's.
"""

import json
import os
import random
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import SYSFAULT, figure, goal, heading

ROUNDS = 100
TARGET, TWIN = 6379, 6380
OWN_PORT = f"local=:{TARGET}"
FAULTS: list[dict[str, object]] = [
    {"condition": f"peer-down:{OWN_PORT}"},
    {"condition": f"peer-silent:{OWN_PORT}"},
    {"condition": f"peer-slow:delay=10s:{OWN_PORT}"},
    {"condition": "dns-down"},
    {"condition": "disk-slow:delay=10s"},
    {"rule": "accept4:error=EMFILE"},
    {"pause": True},
]
ENDINGS = ["abort", "Ctrl-C", "SIGKILL", "SIGKILL to the process group"]


def answers(port: int, timeout: float) -> bool:
    try:
        with socket.create_connection(("127.0.0.1", port), timeout) as client:
            client.sendall(b"SET key value\r\n")
            return client.recv(99) == b"+OK\r\n"
    except OSError:
        return False


@contextmanager
def redis(port: int, cgroup: Path | None) -> Iterator[int]:
    enter = ["sh", "-c", f'echo $$ >{cgroup}/cgroup.procs && exec "$@"', "sh"] if cgroup else []
    options = f"--port {port} --appendonly yes --appenddirname {port} --appendfsync no".split()
    with subprocess.Popen([*enter, "redis-server", *options], stdout=subprocess.DEVNULL) as server:
        try:
            while not answers(port, 1):
                time.sleep(0.05)
            yield server.pid
        finally:
            server.kill()


def state(cgroup: Path, pid: int) -> list[str]:
    """All that an experiment could leave behind."""
    commands = [f"bpftool cgroup show {cgroup}", "ip -o link", "tc qdisc", "ip rule"]
    tracers = [
        line
        for status in Path(f"/proc/{pid}/task").glob("*/status")
        for line in status.read_text().splitlines()
        if line.startswith("TracerPid")
    ]
    outputs = [subprocess.check_output(command.split(), text=True) for command in commands]
    return [*outputs, *tracers, (cgroup / "cgroup.freeze").read_text()]


def write_plan(cgroup: Path, chance: random.Random) -> None:
    alarm = {"name": "alarm", "run": "! test -e alarm", "every": "50ms", "within": "10s"}
    load = {"name": "load", "tcp": f"127.0.0.1:{TARGET}", "every": "50ms", "within": "2s"}
    phases = [
        {"name": name, "for": length, "may_fail": "load"}
        | {"faults": chance.sample(FAULTS, chance.randint(1, 3))}
        for name, length in (("first", "300ms"), ("second", "1m"))
    ]
    probes = [alarm | {"abort_after": 1}, load | {"send": "SET a b\r\n", "expect": "OK"}]
    plan = {"format": "sysfault-experiment", "version": 1, "probes": probes, "phases": phases}
    Path("plan.json").write_text(json.dumps(plan | {"targets": {"it": {"cgroup": str(cgroup)}}}))
    Path("alarm").unlink(missing_ok=True)


def seconds_to_end(cgroup: Path, pid: int, ending: str, chance: random.Random) -> float:
    """The moment is random, so it also falls while sysfault attaches or changes phases."""
    before = state(cgroup, pid)
    write_plan(cgroup, chance)
    argv = [str(SYSFAULT), "experiment", "-o", "out", "plan.json"]
    with subprocess.Popen(argv, stdout=-1, stderr=subprocess.STDOUT, process_group=0) as running:
        assert running.stdout
        while b" phase " not in (line := running.stdout.readline()):
            assert line, "the experiment did not start"
        time.sleep(chance.uniform(0, 1.2))
        assert running.poll() is None, running.stdout.read()
        start = time.perf_counter()
        if ending == "abort":
            Path("alarm").touch()
        elif ending == "SIGKILL":
            running.kill()
        else:
            os.killpg(running.pid, signal.SIGINT if ending == "Ctrl-C" else signal.SIGKILL)
        running.stdout.read()  # ends when no process is left that could begin a fault
        while state(cgroup, pid) != before or not answers(TARGET, 0.05):
            assert time.perf_counter() < start + 10, state(cgroup, pid)
        return time.perf_counter() - start


def measure(cgroup: Path) -> None:
    chance, over, twin_answers = random.Random(1), threading.Event(), []

    def ask_twin() -> None:
        while not over.wait(0.01):
            twin_answers.append(answers(TWIN, 1))

    with redis(TARGET, cgroup) as pid, redis(TWIN, None):
        threading.Thread(target=ask_twin, daemon=True).start()
        times = {
            ending: [
                seconds_to_end(cgroup, pid, ending, chance) for _ in range(ROUNDS // len(ENDINGS))
            ]
            for ending in ENDINGS
        }
        over.set()
        failures = twin_answers.count(False)
    for ending, each in times.items():
        figure(f"{ending}: median of {len(each)}", 1000 * statistics.median(each), "ms")
        goal(f"{ending}: longest", 1000 * max(each), "ms", most=1000)
    figure(f"failures of the twin, in {len(twin_answers)} requests", failures, "")


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("this benchmark needs root")
    if len(sys.argv) == 1:
        os.execvp("unshare", ["unshare", "--net", sys.executable, "-B", __file__, "inside"])
    heading("From the end of an experiment until its target is as it was")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    mount = subprocess.check_output("findmnt -nf -t cgroup2 -o TARGET".split(), text=True).strip()
    cgroup = Path(mount, f"sysfault-bench-{os.getpid()}")
    cgroup.mkdir()
    try:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            measure(cgroup)
    finally:
        cgroup.rmdir()


if __name__ == "__main__":
    main()
