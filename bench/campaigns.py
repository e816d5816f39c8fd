"""How fast campaigns are: trials a second against a loop of strace, and sites against calls."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from measure import SYSFAULT, figure, goal, heading, medians, seconds

TRIALS = 400
CALL_SAMPLE = 200


def campaign(*args: str) -> float:
    shutil.rmtree("out", ignore_errors=True)
    return seconds([SYSFAULT, "campaign", "-o", "out", *args], allowed=(0, 1))


def trial_rate() -> None:
    heading(f"{TRIALS} trials of sha256sum on 128 KB, one at a time")
    Path("in").write_bytes(bytes(128 << 10))
    rules = [f"inject=read:error=EIO:when={2 + i % 6}" for i in range(TRIALS)]
    Path("load.json").write_text(json.dumps({"version": 1, "rules": rules}))

    def loop(command: str) -> float:
        script = f"for rule; do {command} >/dev/null 2>&1; done; true"
        return seconds(["sh", "-c", script, "sh", *rules])

    took = medians(
        {
            "bare": lambda: loop("sha256sum in"),
            "strace": lambda: loop('strace -o /dev/null -e "$rule" sha256sum in'),
            "sysfault": lambda: campaign("-j1", "--faults", "load.json", "sha256sum", "in"),
        },
        rounds=5,
    )
    figure("shell loop, bare", TRIALS / took["bare"], "runs/s")
    figure("shell loop of strace -e inject", TRIALS / took["strace"], "runs/s")
    figure("sysfault campaign, with sandbox and golden runs", TRIALS / took["sysfault"], "trials/s")
    goal("against the loop of strace", took["strace"] / took["sysfault"], "times", least=1)


def trials_for_every_call() -> int:
    """Starts that campaign, only to hear how long its plan is."""
    argv = [SYSFAULT, "campaign", "-o", "every", "--plan", "calls", "--target", "redis"]
    with subprocess.Popen(argv, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr or []:
            if found := re.search(r"trying (\d+) faults", line):
                process.terminate()
                return int(found[1])
    raise SystemExit("the campaign did not start")


def seconds_of_trials(*args: str) -> float:
    """From the end of the planning to the last trial, before the findings are confirmed."""
    shutil.rmtree("out", ignore_errors=True)
    argv = [SYSFAULT, "campaign", "-o", "out", "--target", "redis", *args]
    start = 0.0
    with subprocess.Popen(
        argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        for line in process.stderr or []:
            if "trying" in line:
                start = time.perf_counter()
            if "confirming" in line:
                process.terminate()
                break
        return time.perf_counter() - start


def sites_against_calls() -> None:
    heading("The redis target, with 1,000 writes and reads")
    sites = seconds_of_trials()
    planned = trials_for_every_call()
    calls = (
        seconds_of_trials("--plan", "calls", "--sample", str(CALL_SAMPLE)) * planned / CALL_SAMPLE
    )
    figure("every site", sites, "s")
    figure(f"every call: {planned} trials, from a sample of {CALL_SAMPLE}", calls, "s")
    goal("every site is covered sooner", calls / sites, "times", least=20)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        trial_rate()
        sites_against_calls()


if __name__ == "__main__":
    main()
