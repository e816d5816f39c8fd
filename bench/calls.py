"""What a call costs under sysfault and under strace: ptrace on the host, eBPF in the guest."""

import subprocess
from functools import partial

from measure import (
    BUILD,
    IN_GUEST,
    SYSFAULT,
    figure,
    goal,
    heading,
    medians,
    peak_megabytes,
    seconds,
)

ENGINE = "ebpf" if IN_GUEST else "ptrace"
LOOP = str(BUILD / "tests/programs/loop")
RUN = [SYSFAULT, "run", "-q", "--engine", ENGINE]
# Both count each write and fail none: the run is over long before either limit.
STRACE = ["strace", "-f", "--seccomp-bpf", "-qq", "-o", "/dev/null", "-e", "trace=write"]
STRACE += ["-e", "status=none", "-e", "inject=write:error=EIO:when=65535"]
WATCHED = [*RUN, "-e", "inject=write:error=EIO:when=1000000000000"]
UNWATCHED = [*RUN, "-e", "inject=fsync:error=EIO"]


def microseconds(prefix: list[str], *mode: str) -> float:
    return float(subprocess.check_output([*prefix, LOOP, "400", *mode])) / 1000


def other_hooks() -> None:
    heading("One watched write to /dev/null, on each eBPF hook")
    hooks = ["override", "fmodret", "lsm"]
    prefixes = {"bare": [], **{hook: [*WATCHED, "--engine", hook] for hook in hooks}}
    cost = medians({name: partial(microseconds, argv) for name, argv in prefixes.items()}, 5)
    for hook in hooks:
        figure(f"{hook}: against bare", cost[hook] / cost["bare"], "times")


def start_up() -> None:
    heading("A whole run of true with one rule, ptrace")
    runs = {"strace": [*STRACE, "true"], "sysfault": [*WATCHED, "true"]}
    took = medians({name: partial(seconds, argv) for name, argv in runs.items()}, 101)
    figure("strace", took["strace"] * 1000, "ms")
    figure("sysfault", took["sysfault"] * 1000, "ms")
    goal("against strace", took["sysfault"] / took["strace"], "times", most=1)


def main() -> None:
    heading(f"One write to /dev/null, {ENGINE}")
    prefixes = {"bare": [], "strace": STRACE, "watched": WATCHED, "unwatched": UNWATCHED}
    trials = {name: partial(microseconds, argv) for name, argv in prefixes.items()}
    cost = medians({**trials, "filtered": partial(microseconds, [], "filtered")}, 9)
    figure("bare", cost["bare"], "us")
    figure("bare, under a seccomp filter that allows all", cost["filtered"], "us")
    figure("watched, strace -f --seccomp-bpf", cost["strace"], "us")
    figure("watched, sysfault", cost["watched"], "us")
    figure("unwatched, sysfault", cost["unwatched"], "us")
    cheaper = cost["strace"] / cost["watched"]
    goal("watched: cheaper than strace", cheaper, "times", least=300 if IN_GUEST else 4)
    if IN_GUEST:
        goal("watched: against bare", cost["watched"] / cost["bare"], "times", most=2)
    goal("unwatched: against bare", cost["unwatched"] / cost["bare"], "times", most=1.15)
    for length in (2, 10):
        argv = [*WATCHED, "--calls", "--events", "/dev/null", LOOP, str(length * 1000)]
        goal(f"resident, recording every call for {length} s", peak_megabytes(argv), "MB", most=30)
    (other_hooks if IN_GUEST else start_up)()


if __name__ == "__main__":
    main()
