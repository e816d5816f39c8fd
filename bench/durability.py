"""What kills and power cuts cost: a whole campaign, one state, and the memory of the record."""

import contextlib
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Container
from functools import partial
from pathlib import Path

from measure import SYSFAULT, figure, goal, heading, medians, seconds

SANDBOXES = 1000
TOOLS = {
    "gzip f": ["gzip", "f"],
    "sed -i": ["sed", "-i", "s/1/x/", "f"],
    "sort -o f f": ["sort", "-o", "f", "f"],
    "sqlite3": ["sqlite3", "db", "INSERT INTO t VALUES(1)"],
}


def command(kinds: str, *args: str) -> list[str]:
    shutil.rmtree("../out", ignore_errors=True)
    return [SYSFAULT, "campaign", "-o", "../out", "--kinds", kinds, *args]


def campaign(kinds: str, *args: str) -> float:
    return seconds(command(kinds, *args), allowed=(0, 1))


def durations(verdicts: Container[str]) -> list[float]:
    report = subprocess.check_output([SYSFAULT, "report", "../out", "--format", "jsonl"])
    trials = [json.loads(line) for line in report.splitlines()]
    return [trial["duration"] for trial in trials if trial["verdict"] in verdicts]


def sandbox_seconds() -> float:
    """What a trial costs beyond the duration that it reports: its sandbox, and storing it."""
    rules = [f"inject=mkdir:error=EIO:when={number}" for number in range(1, SANDBOXES + 1)]
    Path("../load.json").write_text(json.dumps({"version": 1, "rules": rules}))
    took = campaign("call", "-j1", "--faults", "../load.json", "--", "true")
    return (took - sum(durations(["not_triggered"]))) / SANDBOXES


def median_trial(kinds: str, argv: list[str]) -> float:
    """With any rerun. Trials that show a loss are left out: they run once more, to explain it."""
    campaign(kinds, "-j1", "--", *argv)
    verdicts = ["no_change"] if kinds == "call" else ["no_change", "needs_cleanup"]
    return statistics.median(durations(verdicts))


def small_tools() -> None:
    heading("All kills and power cuts of a small tool")
    took = medians(
        {name: partial(campaign, "kill,power_cut", "--", *argv) for name, argv in TOOLS.items()},
        rounds=5,
    )
    for name, value in took.items():
        goal(name, value, "s", most=5)
    heading("A state of a power cut against a plain trial, which runs to its end")
    for name, argv in TOOLS.items():
        trials = {kind: partial(median_trial, kind, argv) for kind in ("call", "power_cut")}
        took = medians({**trials, "sandbox": sandbox_seconds}, rounds=3)
        plain, state = (took[kind] + took["sandbox"] for kind in trials)
        figure(f"{name}, a plain trial", plain * 1000, "ms")
        goal(f"{name}, a state", state / plain, "times", most=2)


def descendants(pid: int) -> list[int]:
    found = []
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, children.read_text().split()):
            found += [child, *descendants(child)]
    return found


def recorder_megabytes(pid: int) -> float:
    """Of a sandbox's init: its peak resident size and its undo file. 0 for any other process."""
    status = dict(
        line.split(":\t") for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    if status["NSpid"].split()[-1] != "1":
        return 0
    undo = [fd for fd in Path(f"/proc/{pid}/fd").iterdir() if "memfd:undo" in os.readlink(fd)]
    if not undo:
        return 0
    return int(status["VmHWM"].split()[0]) / 1024 + undo[0].stat().st_blocks / 2048


def record_memory(megabytes: int) -> float:
    write = ["dd", "if=/dev/zero", "of=new", "bs=64K", f"count={megabytes * 16}"]
    argv = command("power_cut", "-j1", "--max-disk", "3G", "--plan-only", "--", *write)
    peak = 0.0
    with subprocess.Popen(argv, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(OSError, KeyError):
                peak = max([peak, *map(recorder_megabytes, descendants(process.pid))])
            time.sleep(0.005)
    if process.returncode or not peak:
        raise SystemExit("the record of dd was not measured")
    return peak


def large_write() -> None:
    heading("The memory of the process that keeps the record")
    small, large = record_memory(64), record_memory(1024)
    figure("while 64 MB are written", small, "MB")
    figure("while 1 GB is written", large, "MB")
    goal("the second against the first", large / small, "times", most=1.1)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.mkdir(f"{directory}/work")
        os.chdir(f"{directory}/work")
        Path("f").write_text("".join(f"{i * 7919 % 30000}\n" for i in range(30000)))
        with contextlib.closing(sqlite3.connect("db")) as database:
            database.execute("CREATE TABLE t(a)")
        small_tools()
        large_write()


if __name__ == "__main__":
    main()
