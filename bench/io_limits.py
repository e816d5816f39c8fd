"""What disk-slow costs the calls that it does not concern, and how soon its limit ends."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from attach import requests_a_second, running, under
from measure import SYSFAULT, figure, free_port, goal, heading, medians

ROUNDS = 9
ENDINGS = 100
IOPS = 200


@contextmanager
def own_cgroup(*options: str) -> Iterator[Path | None]:
    """In the hierarchy that findmnt's options select, if there is one."""
    argv = ["findmnt", "-fn", "-o", "TARGET", *options]
    if not (mount := subprocess.run(argv, capture_output=True, text=True).stdout.strip()):
        yield None
        return
    path = Path(mount) / f"sysfault-bench-{os.getpid()}"
    path.mkdir()
    try:
        yield path
    finally:
        path.rmdir()


@contextmanager
def loop_device() -> Iterator[str]:
    with tempfile.NamedTemporaryFile() as image:
        image.truncate(16 << 20)
        device = subprocess.check_output(["losetup", "-f", "--show", image.name], text=True).strip()
        try:
            yield device
        finally:
            subprocess.run(["losetup", "--detach", device], check=True)


def slow(cgroup: Path, disk: str, options: str) -> list[str]:
    condition = f"disk-slow:{options}"
    return [SYSFAULT, "attach", "--cgroup", str(cgroup), "--condition", condition, "-P", disk]


def throughput(cgroup: Path, disk: str, port: int) -> None:
    heading("redis-benchmark SET over TCP, while a disk that Redis does not use is slow")
    runs = {
        "bare": ([], 60000),
        "I/O limit, iops=10": (slow(cgroup, disk, "iops=10"), 60000),
        "ptrace, delay=100ms": (slow(cgroup, disk, "delay=100ms"), 5000),
    }
    trials = {
        name: partial(under, argv, partial(requests_a_second, ["-p", str(port)], count))
        for name, (argv, count) in runs.items()
    }
    rate = medians(trials, ROUNDS)
    for name in runs:
        figure(name, rate[name], "a second")
    goal("I/O limit: loss", 100 - 100 * rate["I/O limit, iops=10"] / rate["bare"], "%", most=10)
    figure("ptrace: loss", 100 - 100 * rate["ptrace, delay=100ms"] / rate["bare"], "%")


def write(enter: list[str], disk: str, count: int) -> list[str]:
    options = ["bs=4K", f"count={count}", "oflag=direct", "status=none"]
    return [*enter, "dd", "if=/dev/zero", f"of={disk}", *options]


def accuracy(cgroup: Path, disk: str, enter: list[str]) -> None:
    heading(f"Direct writes under disk-slow:iops={IOPS}")
    with running(slow(cgroup, disk, f"iops={IOPS}"), "armed"):
        start = time.perf_counter()
        subprocess.run(write(enter, disk, 3 * IOPS), check=True)
        figure("rate", 3 * IOPS / (time.perf_counter() - start), "a second")


def milliseconds_to_end(cgroup: Path, disk: str, enter: list[str], ending: signal.Signals) -> float:
    """Until twenty writes are done, which would take 80 s under the limit."""
    with (
        running(slow(cgroup, disk, "rate=1K"), "armed") as pid,
        subprocess.Popen(write(enter, disk, 20)) as writer,
    ):
        while "(dd) D" not in Path(f"/proc/{writer.pid}/stat").read_text():
            time.sleep(0.001)
        start = time.perf_counter()
        os.kill(pid, ending)
        writer.wait()
        return 1000 * (time.perf_counter() - start)


def endings(cgroup: Path, disk: str, enter: list[str]) -> None:
    heading(f"From the signal until the waiting writes are done, the slowest of {ENDINGS}")
    for ending in signal.SIGINT, signal.SIGKILL:
        slowest = max(milliseconds_to_end(cgroup, disk, enter, ending) for _ in range(ENDINGS))
        goal(ending.name, slowest, "ms", most=1000)


def main() -> None:
    if os.geteuid() != 0:
        print("\nThe benchmarks of I/O limits need root.")
        return
    port = free_port()
    redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with ExitStack() as stack:
        disk = stack.enter_context(loop_device())
        cgroup = stack.enter_context(own_cgroup("-t", "cgroup2"))
        blkio = stack.enter_context(own_cgroup("-t", "cgroup", "-O", "blkio"))
        if not cgroup or not (blkio or (cgroup / "io.max").exists()):
            print("\nThe benchmarks of I/O limits need cgroup v2, and its io controller or blkio.")
            return
        enter = []
        for path in filter(None, [cgroup, blkio]):
            enter += ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', str(path)]
        stack.enter_context(running([*enter, *redis]))
        while subprocess.run(
            ["redis-cli", "-p", str(port), "ping"], capture_output=True
        ).returncode:
            time.sleep(0.01)
        throughput(cgroup, disk, port)
        accuracy(cgroup, disk, enter)
        endings(cgroup, disk, enter)


if __name__ == "__main__":
    main()
