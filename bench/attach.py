"""What attach and trace cost their target and the rest of the machine."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from measure import (
    BUILD,
    IN_GUEST,
    SYSFAULT,
    figure,
    free_port,
    goal,
    heading,
    medians,
    peak_megabytes,
)

PROGRAMS = BUILD / "tests/programs"
RARELY = ["-e", "inject=write:error=EIO:prob=0.000000000001"]
ELSEWHERE = ["-e", "inject=mkdirat:error=EIO"]
HOOKS = ["override", "fmodret", "lsm"]


@contextmanager
def running(argv: Sequence[str], ready: str = "") -> Iterator[int]:
    """Yields the pid, once the word `ready` has come on standard error."""
    with subprocess.Popen(
        argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stderr
        try:
            if ready and not any(ready in line for line in process.stderr):
                raise SystemExit(f"{argv} never said {ready}")
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def under(argv: Sequence[str], measure: Callable[[], float]) -> float:
    with ExitStack() as stack:
        if argv:
            stack.enter_context(running(argv, "attached" if argv[0] == "strace" else "armed"))
        return measure()


def seconds_to_arm(argv: Sequence[str]) -> float:
    start = time.perf_counter()
    return under(argv, lambda: time.perf_counter() - start)


def requests_a_second(address: list[str], count: int) -> float:
    argv = ["redis-benchmark", *address, "-t", "set", "-n", str(count), "--csv"]
    row = subprocess.check_output(argv, text=True).splitlines()[-1]
    return float(row.split(",")[1].strip('"'))


def microseconds_a_write() -> float:
    return float(subprocess.check_output([PROGRAMS / "loop", "300"])) / 1000


def arming(where: list[str], directory: Path) -> None:
    heading("From the start to armed")
    root, tools = directory / "root", directory / "bin"
    root.mkdir()
    tools.mkdir()
    shutil.copy(PROGRAMS / "workload", root)
    podman = [
        "podman",
        *[f"--{name}={directory}/{name}.d" for name in ("root", "runroot", "tmpdir")],
    ]
    podman += ["--runtime=runc", "--cgroup-manager=cgroupfs", "--storage-driver=vfs"]
    # sysfault is to ask this store, and none of the machine's.
    (tools / "podman").write_text(
        f'#!/bin/sh\nPATH={os.environ["PATH"]} exec {" ".join(podman)} "$@"\n'
    )
    (tools / "podman").chmod(0o755)
    options = "--network=none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024".split()
    waits = ["--rootfs", str(root), "/workload", "pipe", "0,$-1,buffer,1"]
    subprocess.check_output([*podman, "run", "-d", "--name=bench", *options, *waits])
    runs = {
        "attach --pid": [SYSFAULT, "attach", *where, *RARELY],
        "attach --container NAME": [
            *["env", f"PATH={tools}", SYSFAULT],
            *["attach", "--container", "bench", *RARELY],
        ],
        "trace --pid": [SYSFAULT, "trace", *where, *RARELY],
    }
    try:
        took = medians({name: partial(seconds_to_arm, argv) for name, argv in runs.items()}, 7)
    finally:
        subprocess.check_output([*podman, "rm", "-f", "-t", "0", "bench"])
    for name, value in took.items():
        goal(name, value, "s", most=0.5)


def throughput(where: list[str], transport: str, address: list[str]) -> None:
    heading(f"redis-benchmark SET, over {transport}")
    rarely = [SYSFAULT, "attach", *where, *RARELY]
    if IN_GUEST:
        aims = {f"write watched, {hook}": [*rarely, "--engine", hook] for hook in HOOKS}
        slow = {}
    else:
        aims = {"observed by trace": [SYSFAULT, "trace", *where]}
        slow = {
            "observed by strace -f -c": ["strace", "-f", "-c", "-o", "/dev/null", "-p", where[1]],
            "write watched, ptrace": rarely,
        }
    counts = dict.fromkeys(["bare", *aims], 20000 if IN_GUEST else 100000)
    trials = {
        name: partial(under, argv, partial(requests_a_second, address, counts.get(name, 5000)))
        for name, argv in {"bare": [], **aims, **slow}.items()
    }
    rate = medians(trials, 21)
    figure("bare", rate["bare"], "a second")
    for name in aims:
        goal(f"{name}: loss", 100 - 100 * rate[name] / rate["bare"], "%", most=10)
    for name in slow:
        figure(f"{name}: loss", 100 - 100 * rate[name] / rate["bare"], "%")


def bystanders(where: list[str]) -> None:
    heading("One write to /dev/null by a process that is no target, against bare")
    attach = [SYSFAULT, "attach", *where]
    runs = {"bare": [], "trace": [SYSFAULT, "trace", *where]}
    for engine in HOOKS if IN_GUEST else ["ptrace"]:
        runs[f"{engine}, no rule on write"] = [*attach, "--engine", engine, *ELSEWHERE]
        runs[f"{engine}, a rule on write"] = [*attach, "--engine", engine, *RARELY]
    trials = {name: partial(under, argv, microseconds_a_write) for name, argv in runs.items()}
    cost = medians(trials, 5)
    figure("bare", cost["bare"], "us")
    for name in list(runs)[1:]:
        figure(name, cost[name] / cost["bare"], "times")


def flood() -> None:
    heading("trace --json while every write fails")
    trace = [SYSFAULT, "trace", "--json", "-e", "inject=write:retval=1:arg1=3"]
    for length in (2, 10):
        argv = [*trace, str(PROGRAMS / "loop"), str(length * 1000)]
        figure(f"resident after {length} s", peak_megabytes(argv), "MB")


def main() -> None:
    if os.geteuid() != 0:
        print("\nThe benchmarks of attach need root.")
        return
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        address = Path(name) / "socket"
        port = str(free_port())
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        with running([*redis, "--unixsocket", str(address)]) as pid:
            while not address.exists():
                time.sleep(0.01)
            where = ["--pid", str(pid)]
            if not IN_GUEST:
                arming(where, Path(name))
                throughput(where, "TCP", ["-p", port])
            throughput(where, "a Unix socket", ["-s", str(address)])
            bystanders(where)
    flood()


if __name__ == "__main__":
    main()
