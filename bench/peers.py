"""What a condition of a peer costs the traffic that it does not concern, and how soon it ends."""

import os
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from attach import requests_a_second, running, under
from measure import SYSFAULT, figure, free_port, goal, heading, medians

CONDITIONS = ["peer-down", "peer-silent", "peer-slow:delay=100ms"]
ROUNDS = 9
ENDINGS = 100


@contextmanager
def own_cgroup() -> Iterator[Path]:
    mount = subprocess.check_output(["findmnt", "-fnt", "cgroup2", "-o", "TARGET"], text=True)
    path = Path(mount.strip()) / f"sysfault-bench-{os.getpid()}"
    path.mkdir()
    try:
        yield path
    finally:
        path.rmdir()


def attach(cgroup: Path, engine: str, *conditions: str) -> list[str]:
    words = [word for condition in conditions for word in ("--condition", condition)]
    return [SYSFAULT, "attach", "--cgroup", str(cgroup), "--engine", engine, *words]


def throughput(cgroup: Path, port: int) -> None:
    heading("redis-benchmark SET over TCP, while a condition holds for another peer")
    elsewhere = [f"{condition}:peer=:1" for condition in CONDITIONS]
    on_packets = {
        f"cgroup BPF, {condition.partition(':')[0]}": attach(cgroup, "ebpf", condition)
        for condition in elsewhere
    }
    trace = [SYSFAULT, "trace", *attach(cgroup, "ebpf", elsewhere[0])[2:], "--recovery=1ms"]
    on_packets["trace --no-rates, as in an experiment"] = [*trace, "--no-rates"]
    on_packets["trace"] = trace
    runs = {"bare": [], **on_packets, "ptrace, peer-down": attach(cgroup, "ptrace", elsewhere[0])}
    trials = {
        name: partial(
            under,
            argv,
            partial(requests_a_second, ["-p", str(port)], 10_000 if "ptrace" in argv else 200_000),
        )
        for name, argv in runs.items()
    }
    rate = medians(trials, ROUNDS)
    for name in runs:
        figure(name, rate[name], "a second")
    for name in on_packets:
        goal(f"{name}: loss", 100 - 100 * rate[name] / rate["bare"], "%", most=10)
    figure("ptrace, peer-down: loss", 100 - 100 * rate["ptrace, peer-down"] / rate["bare"], "%")


def ping(connection: socket.socket) -> float:
    """The time to the reply, in milliseconds."""
    start = time.perf_counter()
    connection.sendall(b"PING\r\n")
    connection.recv(100)
    return 1000 * (time.perf_counter() - start)


def accuracy(cgroup: Path, port: int) -> None:
    heading("A round trip under peer-slow:delay=20ms")
    with (
        socket.create_connection(("127.0.0.1", port)) as connection,
        running(attach(cgroup, "ebpf", "peer-slow:delay=20ms"), "armed"),
    ):
        figure("median", statistics.median(ping(connection) for _ in range(50)), "ms")


def milliseconds_to_end(cgroup: Path, port: int, ending: signal.Signals) -> float:
    """Until a request that was held is answered, and no program is left on the cgroup."""
    show = ["bpftool", "cgroup", "show", str(cgroup)]
    argv = attach(cgroup, "ebpf", "peer-slow:delay=1h", "peer-down:peer=:1", "dns-down")
    with socket.create_connection(("127.0.0.1", port)) as connection:
        ping(connection)
        with running(argv, "armed") as pid:
            connection.sendall(b"PING\r\n")
            start = time.perf_counter()
            os.kill(pid, ending)
            connection.recv(100)
            while subprocess.check_output(show).strip():
                pass
            return 1000 * (time.perf_counter() - start)


def endings(cgroup: Path, port: int) -> None:
    heading(f"From the signal until the target is as it was, the slowest of {ENDINGS}")
    for ending in signal.SIGINT, signal.SIGKILL:
        slowest = max(milliseconds_to_end(cgroup, port, ending) for _ in range(ENDINGS))
        goal(ending.name, slowest, "ms", most=1000)


def main() -> None:
    if os.geteuid() != 0:
        print("\nThe benchmarks of peers need root.")
        return
    port = free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with own_cgroup() as cgroup:
        enter = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(cgroup)]
        with running([*enter, *redis]):
            while subprocess.run(
                ["redis-cli", "-p", str(port), "ping"], capture_output=True
            ).returncode:
                time.sleep(0.01)
            throughput(cgroup, port)
            accuracy(cgroup, port)
            endings(cgroup, port)


if __name__ == "__main__":
    main()
