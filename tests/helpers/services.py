"""Targets that have services."""

import json
from pathlib import Path

from harness import refused, sysfault, validate
from helpers.campaign import read_trials

REDIS = {
    "name": "cache",
    "start": ["redis-server", "--port", "6400", "--appendonly", "yes"],
    "port": 6400,
}
MEMCACHED = {"name": "sessions", "start": "memcached -u root -l 127.0.0.1 -p 6401", "port": 6401}
CLI = "redis-cli -p 6400"
NEVER_FIRES = ["fault=swapoff"]


def write_target(start, *services, cwd=".", **keys):
    target = {"format": "sysfault-target", "version": 1, "name": "app", "start": start}
    target |= {"services": services, **keys}
    Path(cwd, "target.json").write_text(json.dumps(target))
    return ["--target", "target.json"]


def trials_of(start, *services, rules=NEVER_FIRES, args=(), options=None, **keys):
    """One trial for each rule, all on one worker. `options` are those of harness.sysfault."""
    options = options or {}
    cwd = options.get("cwd", ".")
    target = write_target(start, *services, cwd=cwd, **keys)
    validate(json.loads(Path(cwd, "target.json").read_text()), "target")
    Path(cwd, "load.json").write_text(json.dumps({"version": 1, "rules": rules}))
    argv = ["campaign", "-o", "out", "-j1", "--faults", "load.json", *args, *target]
    said = sysfault(*argv, **options).stderr
    trials = read_trials(**options)
    assert len(trials) == len(rules), said
    return trials


def error_of(*services, start="true", **keys):
    return refused("campaign", "-o", "out", "-j1", *write_target(start, *services, **keys))
