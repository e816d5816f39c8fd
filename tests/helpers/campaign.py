"""Running campaigns, and reading their reports."""

import json
from dataclasses import dataclass
from pathlib import Path

from harness import PROGRAMS, sysfault, validate

FLAWED = PROGRAMS / "flawed"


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


def read_trials(folder="out", **options):
    lines = sysfault("report", folder, "--format", "jsonl", **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def campaign(*args, folder="out", **options):
    """Runs a campaign, which must reach its end."""
    result = sysfault("campaign", "-o", folder, *args, **options)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(sysfault("report", folder, "--format", "json", **options).stdout)
    trials = read_trials(folder, **options)
    validate(report, "report")
    assert report["complete"]
    assert report["trials"] == len(trials) == sum(report["verdicts"].values())
    assert result.returncode == (1 if report["findings"] else 0)
    return Campaign(result.stdout, result.stderr, report, trials)


def write_errorload(**keys):
    Path("load.json").write_text(json.dumps({"version": 1, **keys}))
    return ["--faults", "load.json"]


def only(syscall, *errors):
    """Options for a campaign that tries just these errors, at each site of the call."""
    return write_errorload(values=[{"syscall": syscall, "errors": list(errors)}])


def write_input(folder="."):
    Path(folder, "in").write_text("".join(f"line {i}\n" for i in range(100)))


def functions(stack):
    return [frame.get("function") for frame in stack]
