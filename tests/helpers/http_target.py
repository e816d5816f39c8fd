"""Targets for tests/programs/http_server.c."""

import json
from pathlib import Path

from harness import PROGRAMS, sysfault, validate
from helpers.campaign import campaign, write_errorload

SERVER = str(PROGRAMS / "http_server")
PAGE = "The page has some words.\n"


def http_target(*flaws, valid=True, **changes):
    target = {
        "format": "sysfault-target",
        "version": 1,
        "start": [SERVER, *flaws],
        "port": 7000,
        "grace": "200ms",
        "ready": {"http": "/health"},
        **changes,
    }
    if valid:
        validate(target, "target")
    Path("page").write_text(PAGE)
    Path("http.json").write_text(json.dumps(target))
    return ["--target", "http.json"]


def one_trial(rule, *options):
    (trial,) = campaign(*write_errorload(rules=[rule]), *options).trials
    return trial


def assert_passes(*options):
    """A golden run fails unless each step passes."""
    result = sysfault("profile", "-o", "p.json", *options)
    assert result.returncode == 0, result.stderr
