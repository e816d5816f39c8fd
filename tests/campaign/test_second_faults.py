"""Faults at the sites that only a first fault leads to."""

import json
import subprocess
from pathlib import Path

import pytest
from harness import refused, sysfault, validate
from helpers.campaign import HANDLING, ONLY_CALLS, campaign, functions, only, read_trials


def chains(trials):
    return [trial for trial in trials if trial.get("in_order")]


@pytest.mark.full_in_guest
def test_an_error_handler_gets_a_fault_of_its_own(engine):
    done = campaign(ONLY_CALLS, "--", HANDLING, "unchecked_log")
    (finding,) = done.findings
    assert (finding["verdict"], finding["path"]) == ("crash", "log")
    assert [hit["path"] for hit in finding["hits"]] == ["saved", "log"]
    assert "save" in functions(finding["hits"][0]["stack"])
    assert "log_failure" in functions(finding["stack"])
    assert '"saved" fails with EMFILE once, and then openat on "log" fails' in finding["summary"]
    assert done.stdout.index("at save") < done.stdout.index("at log_failure")
    assert sysfault("replay", "out", finding["id"]).returncode == 1
    for trial in done.trials:
        validate(trial, "trial")


def test_a_handler_that_many_faults_lead_to_is_tried_and_counted_once():
    done = campaign(ONLY_CALLS, "--", HANDLING)
    assert done.findings == []
    assert sum("error_sites" in trial for trial in done.trials) > 2
    assert [trial["path"] for trial in chains(done.trials)] == ["log"]
    assert done.report["error_sites"] == 1
    assert "1 more only on error paths" in done.stdout


@pytest.mark.parametrize(
    ("options", "faults"), [([], []), (["--depth=1"], []), (["--depth=3"], [3])]
)
def test_depth_limits_the_faults_of_a_trial(options, faults):
    done = campaign(ONLY_CALLS, *options, "--", HANDLING, "unchecked_last_log")
    assert [len(finding["faults"]) for finding in done.findings] == faults
    assert bool(chains(done.trials)) == (options != ["--depth=1"])


def test_an_errorload_gets_second_faults_only_when_asked():
    load = only("openat", "EIO")
    assert campaign(*load, "--", HANDLING, "unchecked_log").findings == []
    deep = campaign(*load, "--depth=2", "--", HANDLING, "unchecked_log", directory="deep")
    assert deep.kinds == [("crash", "openat")]
    assert "different --depth" in refused(
        "campaign", "-o", "deep", *load, "--", HANDLING, "unchecked_log"
    )
    assert "--depth" in refused("campaign", "-o", "none", "--depth=0", "--", "true")


@pytest.mark.parametrize(("how", "error"), [("rename", "EXDEV"), ("link", "EPERM")])
def test_a_fallback_is_uncovered(how, error):
    done = campaign(ONLY_CALLS, "--", HANDLING, how)
    assert done.findings
    for finding in done.findings:
        assert error in finding["faults"][0]
        assert (finding["verdict"], finding["path"]) == ("silent_corruption", "folder/saved")


def test_a_site_that_does_not_repeat_gets_no_fault():
    """The handler takes one of a thousand paths, by the clock."""
    cases = "".join(f'case {i}: return open("p{i}", 0) + {i};' for i in range(1000))
    Path("p.c").write_text(
        "#include <fcntl.h>\n#include <time.h>\nint main(void) { struct timespec t;"
        'if (open("p.c", 0) >= 0) return 0; clock_gettime(CLOCK_MONOTONIC, &t);'
        f"switch (t.tv_nsec / 1000 % 1000) {{ {cases} }} }}"
    )
    subprocess.run(["cc", "-o", "p", "p.c"], check=True)
    reports = [campaign(ONLY_CALLS, "--", "./p", directory=name).report for name in "ab"]
    assert min(report["error_sites"] for report in reports) == 0


def test_the_plan_is_the_same_with_any_workers_and_shards():
    def outline(trials):
        return [(trial["id"], trial.get("parent"), len(trial["faults"])) for trial in trials]

    Path("runs").mkdir()
    command = [ONLY_CALLS, "--", HANDLING, "unchecked_log"]
    alone = campaign("-j1", *command, directory="runs/one")
    assert outline(campaign("-j4", *command, directory="runs/four").trials) == outline(alone.trials)
    for shard in ("3/3", "2/3", "1/3"):
        sysfault("campaign", "-o", f"runs/shard{shard[0]}", "--shard", shard, *command)
    for name, order in (("runs/up", "123"), ("runs/down", "321")):
        assert sysfault("merge", "-o", name, *(f"runs/shard{i}" for i in order)).returncode == 1
        assert outline(read_trials(name)) == outline(alone.trials)
        assert chains(read_trials(name))[0]["hits"][0]["syscall"] == "openat"


@pytest.mark.parametrize(("how", "kind"), [("unchecked_log", "call"), ("blind_retry", "condition")])
def test_a_campaign_that_did_not_look_reports_no_fix(how, kind):
    assert campaign("--kinds", kind, "--", HANDLING, how).findings
    sysfault("report", "out", "--format", "known", "-o", "known.json")
    validate(json.loads(Path("known.json").read_text()), "known")
    later = sysfault(
        "campaign",
        "-o",
        "later",
        "--known",
        "known.json",
        ONLY_CALLS,
        "--depth=1",
        "--",
        HANDLING,
        how,
    )
    assert "0 new, 0 known, 0 fixed" in later.stdout
