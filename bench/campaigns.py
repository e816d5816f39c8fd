"""How fast campaigns are: trials a second, two cores against one, and hangs."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measure import SINGLE_CALLS, SYSFAULT, figure, goal, heading, medians, seconds

TRIALS = 1000


def default_campaign(*args: str) -> float:
    shutil.rmtree("out", ignore_errors=True)
    return seconds([SYSFAULT, "campaign", "-o", "out", *args], allowed=(0, 1))


def campaign(*args: str) -> float:
    return default_campaign(*SINGLE_CALLS, *args)


def default_plan() -> None:
    heading("The default plan of sha256sum on 128 KB")
    Path("in").write_bytes(bytes(128 << 10))
    took = medians(
        {
            "calls": lambda: campaign("sha256sum", "in"),
            "all": lambda: default_campaign("sha256sum", "in"),
        },
        rounds=21,
    )
    figure("single failed calls", took["calls"], "s")
    figure("every kind of trial", took["all"], "s")
    goal("every kind against single calls", took["all"] / took["calls"], "times", most=3)


def trial_rate() -> None:
    heading(f"{TRIALS} trials of sha256sum on 128 KB")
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
            "two": lambda: campaign("-j2", "--faults", "load.json", "sha256sum", "in"),
        },
        rounds=5,
    )
    figure("shell loop, bare", TRIALS / took["bare"], "runs/s")
    figure("shell loop of strace -e inject", TRIALS / took["strace"], "runs/s")
    figure("campaign -j1, with sandbox and golden runs", TRIALS / took["sysfault"], "trials/s")
    figure("campaign -j2", TRIALS / took["two"], "trials/s")
    goal("-j1 against the loop of strace", took["strace"] / took["sysfault"], "times", least=2)
    goal("-j1 against bare", took["sysfault"] / took["bare"], "times slower", most=4)
    goal("-j2 against -j1", took["sysfault"] / took["two"], "times", least=1.8)


def seconds_to_judge(deed: str) -> float:
    """Of two trials that show one hang, the second is not run again with longer timeouts."""
    rules = ["inject=read:error=EIO", "inject=read:error=ENOMEM"]
    Path("load.json").write_text(json.dumps({"version": 1, "rules": rules, "paths": "in"}))
    campaign("--faults", "load.json", "sh", "-c", f"cat in >/dev/null || {{ {deed}; }}")
    lines = subprocess.check_output([SYSFAULT, "report", "out", "--format", "jsonl"]).splitlines()
    trials = [json.loads(line) for line in lines]
    if {trial["verdict"] for trial in trials} != {"hang"}:
        raise SystemExit(f"`{deed}` was not judged a hang")
    return float(min(trial["duration"] for trial in trials))


def hangs() -> None:
    heading("A trial that hangs")
    took = medians(
        {
            "limit": lambda: seconds_to_judge("mkfifo p; bash -c 'read -t 999' <>p"),
            "blocked": lambda: seconds_to_judge("mkfifo p; read line <>p"),
        },
        rounds=3,
    )
    figure("with a timer pending, which takes the time limit", took["limit"], "s")
    figure("with every task blocked for good", took["blocked"], "s")
    goal("share of the time limit", took["blocked"] / took["limit"], "", most=0.2)


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        default_plan()
        trial_rate()
        hangs()


if __name__ == "__main__":
    main()
