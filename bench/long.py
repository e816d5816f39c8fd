"""Whether a campaign of 100,000 trials keeps its rate, its memory and its descriptors."""

import contextlib
import json
import os
import sqlite3
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from measure import SINGLE_CALLS, SYSFAULT, figure, goal, heading

TRIALS = 100_000


@dataclass
class Snapshot:
    time: float
    trials: int
    megabytes: float
    descriptors: int
    mounts: int


def take_snapshot(pid: int) -> Snapshot:
    """At the campaign and its workers together."""
    family = [str(pid), *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    directories = [Path("/proc", member) for member in family]
    with contextlib.closing(sqlite3.connect("file:out/campaign.db?mode=ro", uri=True)) as store:
        (trials,) = store.execute("SELECT coalesce(max(id), 0) FROM trials").fetchone()
    pages = sum(int((directory / "statm").read_text().split()[1]) for directory in directories)
    return Snapshot(
        time.monotonic(),
        trials,
        pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
        sum(len(os.listdir(directory / "fd")) for directory in directories),
        sum(len((directory / "mounts").read_text().splitlines()) for directory in directories),
    )


def watch() -> list[Snapshot]:
    rules = [f"inject=read:error={1 + i % 133}:when={2 + i % 5}" for i in range(TRIALS)]
    Path("load.json").write_text(json.dumps({"version": 1, "rules": rules}))
    Path("in").write_bytes(bytes(128 << 10))
    argv = [SYSFAULT, "campaign", "-o", "out", *SINGLE_CALLS, "--faults", "load.json"]
    argv += ["sha256sum", "in"]
    snapshots: list[Snapshot] = []
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            time.sleep(2)
            with contextlib.suppress(OSError, sqlite3.Error):
                snapshots.append(take_snapshot(process.pid))
    if process.returncode > 1:
        raise SystemExit("the campaign failed")
    return [snapshot for snapshot in snapshots if 0 < snapshot.trials < TRIALS]


def rate(snapshots: list[Snapshot]) -> float:
    return (snapshots[-1].trials - snapshots[0].trials) / (snapshots[-1].time - snapshots[0].time)


def main() -> None:
    heading(f"A campaign of {TRIALS:,} trials of sha256sum")
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        snapshots = watch()
    fifth = len(snapshots) // 5
    parts = {"first": snapshots[:fifth], "last": snapshots[-fifth:]}
    memory = {name: max(snapshot.megabytes for snapshot in part) for name, part in parts.items()}
    for name, part in parts.items():
        figure(f"{name} fifth: rate", rate(part), "trials/s")
        figure(f"{name} fifth: resident, with the workers", memory[name], "MB")
        figure(
            f"{name} fifth: most descriptors", max(snapshot.descriptors for snapshot in part), ""
        )
        figure(f"{name} fifth: most mounts", max(snapshot.mounts for snapshot in part), "")
    goal("last rate against first", rate(parts["last"]) / rate(parts["first"]), "times", least=0.9)
    goal("last memory against first", memory["last"] / memory["first"], "times", most=1.1)


if __name__ == "__main__":
    main()
