"""What the shim costs a program that makes a million allocations."""

import json
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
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


def in_survey(directory: Path) -> float:
    """The command fails under the shim, so that sysfault's warning shows the survey's output."""
    shutil.rmtree(directory, ignore_errors=True)
    script = f'{shlex.join(MILLION)}; test -z "$LD_PRELOAD"'
    argv = [SYSFAULT, "campaign", "-o", str(directory), "-j1", "--kinds=alloc", "--"]
    warning = subprocess.run([*argv, "sh", "-c", script], capture_output=True, text=True).stderr
    (took,) = (line for line in warning.splitlines() if line.strip().isdigit())
    return int(took) / 1e6


def main() -> None:
    heading("A million allocations")
    with tempfile.TemporaryDirectory() as directory:
        out = Path(directory, "out")
        runs: dict[str, Callable[[], float]] = {
            "bare": bare,
            "trial": partial(in_trial, out),
            "survey": partial(in_survey, out),
        }
        took = medians(runs, rounds=15)
    figure("bare", took["bare"], "ms")
    goal("in a trial that waits for another stack", took["trial"] / took["bare"], "times", most=2)
    goal("in the survey", took["survey"] / took["bare"], "times", most=2)


if __name__ == "__main__":
    main()
