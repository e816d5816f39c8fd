"""Running configuration campaigns, and listing mutants."""

import json
from pathlib import Path

from harness import PROGRAMS, sysfault, validate
from helpers.campaign import Campaign, read_trials

CONFIGURED = PROGRAMS / "configured"
APP_CONF = (
    "# An example.\nlisten_port = 7000\nlevel = 3\nworkers = 4\nslots = 8\ndata_file = data\n"
)


def misconf(*args, directory="out", **options):
    """Runs a campaign, which must reach its end."""
    result = sysfault("misconf", "-o", directory, *args, **options)
    assert result.returncode in (0, 1), result.stderr
    options.pop("timeout", None)
    report = json.loads(sysfault("report", directory, "--format", "json", **options).stdout)
    trials = read_trials(directory, **options)
    validate(report, "report")
    for trial in trials[:20]:
        validate(trial, "trial")
    assert report["trials"] == len(trials)
    assert result.returncode == (1 if report["findings"] else 0)
    return Campaign(result.stdout, result.stderr, report, trials)


def by_name(campaign):
    return {(trial["option"], trial["mutant"]): trial for trial in campaign.trials}


def by_text(campaign):
    return {trial["text"]: trial for trial in campaign.trials}


def listed(*args):
    """Each mutant as (option, name, text)."""
    result = sysfault("misconf", "--list", *args)
    assert result.returncode == 0, result.stderr
    return [tuple(line.split("\t")) for line in result.stdout.splitlines()]


def pick(options="", mutants=""):
    return [f"--option={key}" for key in options.split()] + [
        f"--mutant={name}" for name in mutants.split()
    ]


def write_options(*options):
    document = {"format": "sysfault-options", "version": 1, "options": list(options)}
    Path("options.json").write_text(json.dumps(document))
    return ["--options", "options.json"]


def write_app(directory=".", program=CONFIGURED, **config):
    """A target for tests/programs/configured.c, with a real configuration file."""
    Path(directory, "app.conf").write_text(APP_CONF)
    Path(directory, "data").write_text("")
    target = {
        "format": "sysfault-target",
        "version": 1,
        "start": [str(program), "app.conf"],
        "port": 7000,
        "ready": {"send": "PING\n", "expect": "PONG\n", "connection": "fresh"},
        "config": {
            "file": "app.conf",
            "check": {"run": [str(program), "--check", "app.conf"]},
            "read_back": {"send": "GET {option}\n", "expect": "=(.*)\n", "connection": "fresh"},
            **config,
        },
    }
    Path(directory, "app.json").write_text(json.dumps(target))
    return ["--target", "app.json"]
