"""Running campaigns, and reading their reports."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, PROGRAMS, sysfault, validate

FLAWED = PROGRAMS / "flawed"
HANDLING = PROGRAMS / "handling"
EXTENDED = BUILD / "tests/extended/sysfault"  # with the trial sources of tests/sources
ONLY_CALLS = "--kinds=call"  # for a test that would not look at kills and power cuts
PUT = {"send": "put item{i}\n", "expect": "ok\n", "error": "error\n"}


@dataclass
class Campaign:
    stdout: str
    stderr: str
    report: dict
    trials: list

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def kinds(self):
        return sorted((finding["verdict"], finding["syscall"]) for finding in self.findings)

    @property
    def verdicts(self):
        return set(self.report["verdicts"])


def read_trials(directory="out", **options):
    lines = sysfault("report", directory, "--format", "jsonl", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def campaign(*args, directory="out", **options):
    """Runs a campaign, which must reach its end."""
    result = sysfault("campaign", "-o", directory, *args, **options)
    assert result.returncode in (0, 1) or "nothing was tested" in result.stderr, result.stderr
    report = json.loads(sysfault("report", directory, "--format", "json", **options).stdout)
    trials = read_trials(directory, **options)
    validate(report, "report")
    assert report["complete"]
    assert report["trials"] == len(trials) == sum(report["verdicts"].values())
    tested = any(trial["verdict"] != "not_triggered" for trial in trials)
    assert result.returncode == (1 if report["findings"] else 0 if tested else 125)
    return Campaign(result.stdout, result.stderr, report, trials)


def write_errorload(**keys):
    Path("load.json").write_text(json.dumps({"version": 1, **keys}))
    return ["--faults", "load.json"]


def only(syscall, *errors):
    """Options for a campaign that tries just these errors, at each site of the call."""
    return write_errorload(values=[{"syscall": syscall, "errors": list(errors)}])


def write_input(directory="."):
    Path(directory, "in").write_text("".join(f"line {i}\n" for i in range(100)))


def functions(stack):
    """Some versions of GCC put a clone, such as "save.isra.0", in a function's place."""
    names = [frame.get("function") for frame in stack]
    return [name and re.sub(r"\.(isra|constprop)\.\d+", "", name) for name in names]


def toy(flaw="", **changes):
    target = {
        "format": "sysfault-target",
        "version": 1,
        "start": [str(PROGRAMS / "toy_server"), flaw],
        "port": 7000,
        "grace": "200ms",
        "ready": {"send": "has nothing\n", "expect": "no\n", "connection": "fresh"},
        "workload": [{**PUT, "name": "puts", "repeat": 6}],
        "checks": [{**PUT, "send": "put probe\n", "connection": "fresh"}],
        "after_restart": [{"of": "puts", "send": "has item{i}\n", "expect": "yes\n"}],
        **changes,
    }
    Path("toy.json").write_text(json.dumps(target))
    return ["--target", "toy.json"]
