"""Confirming, and trials that sysfault itself fails to run. tests/sources has the source."""

import json
import os
from pathlib import Path

import pytest
from harness import sysfault, validate
from helpers.campaign import EXTENDED, campaign, read_trials, toy, write_errorload


def scripted(script):
    """Runs the script's trials, which follow one trial of an errorload."""
    options = {"binary": EXTENDED, "env": os.environ | {"SCRIPTED": script}}
    load = write_errorload(rules=["inject=sync:error=EIO"])
    result = sysfault("campaign", "-o", "out", "-j1", "--engine=ptrace", *load, "true", **options)
    report = json.loads(sysfault("report", "out", "--format=json", **options).stdout)
    validate(report, "report")
    return result, report, read_trials(**options)[1:]


@pytest.mark.parametrize(
    ("runs", "verdict", "first", "last_run"),
    [
        ("hang,hang", "hang", None, 2),
        ("hang,no_change,hang", "no_change", "hang", 2),
        ("crash,no_change,no_change,crash", "crash", None, 4),
        ("crash,no_change,no_change,no_change,crash", "no_change", "crash", 4),
        # Another harmful verdict confirms nothing, until it recurs itself.
        ("hang,degraded,no_change", "no_change", "hang", 3),
        ("hang,crash,no_change", "no_change", "hang", 5),
        ("hang,degraded,degraded", "degraded", "hang", 3),
        ("crash,hang,crash", "crash", None, 3),
        ("hang,degraded,no_recovery,crash,handled", "handled", "hang", 7),
    ],
)
def test_only_a_verdict_that_recurs_is_confirmed(runs, verdict, first, last_run):
    result, report, (trial,) = scripted(runs)
    assert (trial["verdict"], trial.get("first_verdict")) == (verdict, first)
    assert trial["effect"] == f"run {last_run}"
    is_finding = verdict not in ("no_change", "handled")
    assert [finding["confirmed"] for finding in report["findings"]] == [True] * is_finding
    assert result.returncode == is_finding


@pytest.mark.parametrize(
    ("failure", "why"),
    [("error", "a scripted error"), ("die", "a worker died (killed by SIGKILL)")],
)
def test_an_internal_error_fails_only_its_trial_and_resuming_retries_it(failure, why):
    for _ in range(2):
        result, report, trials = scripted(f"no_change {failure} no_change")
        assert [trial["id"] for trial in trials] == [2, 4]
        assert report["errors"] == [{"id": 3, "fault": "inject=sync:error=EIO", "why": why}]
        assert (result.returncode, report["complete"]) == (125, False)
        assert why in result.stdout and "could not be run" in result.stderr
    result, report, trials = scripted("crash handled crash")
    assert [trial["verdict"] for trial in trials] == ["no_change", "handled", "no_change"]
    assert (result.returncode, report["complete"], report["errors"]) == (0, True, [])


def test_findings_outrank_an_internal_error_in_the_exit_status():
    result, report, _ = scripted("error crash")
    assert (result.returncode, len(report["findings"]), len(report["errors"])) == (1, 1, 1)


def test_an_error_while_confirming_leaves_the_finding_unconfirmed():
    result, report, _ = scripted("hang,error crash")
    assert "trial 2 could not be confirmed: a scripted error" in result.stderr
    assert sorted(finding["confirmed"] for finding in report["findings"]) == [False, True]
    assert (result.returncode, report["complete"]) == (1, False)


def test_a_fault_that_removes_a_steps_program_does_not_end_the_campaign():
    Path("in").write_text("text")
    Path("client").write_text("#!/bin/sh\n")
    Path("client").chmod(0o755)
    target = toy(workload=[{"run": "cat in || rm client"}, {"run": ["./client"]}], after_restart=[])
    rules = [
        {"rule": "inject=openat:error=EIO", "paths": ["in"]},
        {"rule": "inject=openat:error=EIO", "paths": ["other"]},
    ]
    options = ["--include=clients", *target]
    result = sysfault("campaign", "-o", "out", "-j1", *options, *write_errorload(rules=rules))
    assert result.returncode == 125
    assert "cannot run ./client" in result.stdout
    assert [trial["id"] for trial in read_trials()] == [2]
    sound = campaign(*options, *write_errorload(rules=rules[1:]), directory="sound")
    assert sound.report["errors"] == []
