"""What the shim costs a program that makes a million allocations."""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from measure import BUILD, SYSFAULT, figure, goal, heading, medians, seconds

# It times its own loop, in which each block is freed at once, 16 calls below main.
MILLION = [str(BUILD / "tests/programs/allocating"), "million"]


def bare() -> float:
    return int(subprocess.run(MILLION, capture_output=True, check=True).stderr) / 1e6


def in_trial(directory: Path) -> float:
    """The trial fails the allocation after the loop, which comes through the same wrapper."""
    shutil.rmtree(directory, ignore_errors=True)
    seconds([SYSFAULT, "campaign", "-o", str(directory), "-j1", "--kinds=alloc", "--", *MILLION])
    report = subprocess.check_output([SYSFAULT, "report", directory, "--format", "jsonl"])
    words = [json.loads(line)["stderr"].split()[0] for line in report.splitlines()]
    (took,) = filter(str.isdigit, words)
    return int(took) / 1e6


def main() -> None:
    heading("A million allocations")
    with tempfile.TemporaryDirectory() as directory:
        took = medians({"bare": bare, "trial": partial(in_trial, Path(directory, "out"))}, 15)
    figure("bare", took["bare"], "ms")
    figure("in a trial that waits for another stack", took["trial"], "ms")
    goal("the second against the first", took["trial"] / took["bare"], "times", most=2)


if __name__ == "__main__":
    main()
