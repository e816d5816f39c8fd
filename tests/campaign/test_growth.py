"""Several faults in one run, and a plan that results extend. tests/sources has the source."""

import json
import os
import signal
import subprocess

import pytest
from harness import PATIENCE, refused, sysfault, validate, wait_until
from helpers.campaign import (
    EXTENDED,
    FLAWED,
    campaign,
    read_trials,
    toy,
    write_errorload,
    write_input,
)

GROWING = {"binary": EXTENDED, "env": os.environ | {"SECOND_FAULTS": "1"}}
COMMAND = ["--faults", "load.json", "--", FLAWED, "read"]
FIRST_UNCOVERED_ID = 10**14


@pytest.fixture(autouse=True)
def inputs(in_scratch_directory):
    write_input()
    write_errorload(rules=["inject=sync:error=EIO"])


def outline(trials):
    keys = ["id", "parent", "faults", "verdict", "hits", "finding"]
    return [[trial.get(key) for key in keys] for trial in trials]


def fired(trial):
    return [hits["fired"] for hits in trial["hits"]]


def whole():
    return campaign("-j1", *COMMAND, directory="whole", **GROWING)


@pytest.mark.full_in_guest
def test_each_fault_has_its_own_trigger_and_hits(engine):
    trials = campaign("--engine", engine, *COMMAND, **GROWING).trials
    by_id = {trial["id"]: trial for trial in trials}
    # One rule of the errorload; 6 initial trials, each with a chain of two; and one rerun.
    assert [trial["source"] for trial in trials] == ["call"] + ["second_fault"] * (6 * 3 + 1)
    longest = [trial for trial in trials if len(trial["faults"]) == 3]
    assert len(longest) == 6
    for trial in longest:
        validate(trial, "trial")
        assert by_id[trial["parent"]]["faults"] == trial["faults"][:2]
        # The loader's openat came before the first fault, and so did not count.
        assert [(hits["fired"], hits["syscall"], hits["path"]) for hits in trial["hits"]] == [
            (1, "read", "in"),
            (1, "openat", "copy"),
            (1, "write", "standard error"),
        ]
        assert (trial["fired"], trial["syscall"], trial["verdict"]) == (3, "read", "error_exit")


def test_a_trial_that_many_results_uncover_runs_once_with_its_own_phases():
    (rerun,) = [trial for trial in whole().trials if "ENOSPC" in trial["faults"][-1]]
    assert (rerun["parent"], fired(rerun)) == (2, [1, 1])
    assert rerun["stdout"] == "0 bytes\n"
    assert "No space left" in rerun["stderr"]


def test_a_fault_can_begin_at_the_restart_after_another_has_ended(engine):
    done = campaign("--engine", engine, "--faults", "load.json", *toy(), **GROWING)
    _, in_recovery, never = done.trials
    assert (fired(in_recovery), in_recovery["verdict"]) == ([5, 1], "silent_corruption")
    assert [hits["step"] for hits in in_recovery["hits"]] == ["puts", "start"]
    assert (fired(never), never["verdict"]) == ([5, 0], "handled")
    assert "fault 2" in done.stdout and "(fired 5 times)" in done.stdout


def test_ids_and_results_do_not_depend_on_the_order_of_running():
    expected = whole()
    assert outline(campaign("-j3", *COMMAND, **GROWING).trials) == outline(expected.trials)
    assert all((t["id"] >= FIRST_UNCOVERED_ID) == ("parent" in t) for t in expected.trials)
    assert all(trial["id"] < 2**53 for trial in expected.trials)
    assert (expected.report["faults_planned"], expected.report["faults_tried"]) == (7, 7)


def test_an_uncovered_trial_replays_by_its_id():
    last = whole().trials[-1]
    again = json.loads(sysfault("replay", "--json", "whole", last["id"], **GROWING).stdout)
    assert outline([again])[0][:5] == outline([last])[0][:5]


@pytest.mark.unsanitized
def test_resuming_after_each_trial_gives_the_whole_campaign():
    expected, counts = whole(), []
    while not counts or counts[-1] < len(expected.trials):
        sysfault("campaign", "-o", "out", "-j1", "--budget=1ms", *COMMAND, **GROWING)
        report = json.loads(sysfault("report", "out", "--format=json", **GROWING).stdout)
        counts.append(report["trials"])
        assert counts == list(range(1, len(counts) + 1))
        assert report["complete"] == (counts[-1] == len(expected.trials))
    assert outline(read_trials(**GROWING)) == outline(expected.trials)


@pytest.mark.unsanitized
def test_a_kill_loses_no_uncovered_trial():
    slow = [*COMMAND[:3], "sh", "-c", f"sleep 0.05; exec {FLAWED} read"]
    expected = campaign(*slow, directory="whole", **GROWING)
    argv = [EXTENDED, "campaign", "-o", "out", "-j1", *slow]
    with subprocess.Popen(argv, env=GROWING["env"], stdout=subprocess.DEVNULL) as first:
        wait_until(lambda: len(read_trials(**GROWING)) >= 3)
        first.send_signal(signal.SIGKILL)
        first.wait(PATIENCE)
    assert outline(campaign(*slow, **GROWING).trials) == outline(expected.trials)


@pytest.mark.parametrize("sample", [[], ["--sample=3", "--seed=5"]])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.unsanitized
def test_shards_merge_into_the_whole_campaign(sample, order):
    expected = campaign(*sample, *COMMAND, directory="whole", **GROWING)
    shards = [f"s{index}" for index in (1, 2, 3)]
    for index, shard in enumerate(shards, 1):
        sysfault("campaign", "-o", shard, f"--shard={index}/3", *sample, *COMMAND, **GROWING)
    assert sysfault("merge", "-o", "out", *shards[::order], **GROWING).returncode == 1
    merged = campaign(*sample, *COMMAND, **GROWING)
    assert "resuming" in merged.stderr
    assert outline(merged.trials) == outline(expected.trials)
    initial = [trial for trial in merged.trials if "parent" not in trial]
    assert len(initial) == (3 if sample else 7) < len(merged.trials)


def test_what_an_unfinished_shard_uncovered_survives_the_merge():
    sysfault("campaign", "-o", "s1", "--shard=1/2", *COMMAND, **GROWING)
    sysfault("campaign", "-o", "s2", "--shard=2/2", "-j1", "--budget=1ms", *COMMAND, **GROWING)
    sysfault("merge", "-o", "out", "s1", "s2", **GROWING)
    assert "(partial" in sysfault("report", "out", **GROWING).stdout
    assert outline(campaign(*COMMAND, **GROWING).trials) == outline(whole().trials)


def test_a_copied_plan_leaves_the_uncovered_trials_behind():
    expected = whole()
    sysfault("campaign", "-o", "s1", "--shard=1/7", "--plan-from=whole", *COMMAND, **GROWING)
    assert outline(read_trials("s1", **GROWING)) == outline(expected.trials[:1])


@pytest.mark.parametrize(
    "form", ["text", "html", "json", "jsonl", "csv", "junit", "sarif", "markdown", "known"]
)
@pytest.mark.unsanitized
def test_a_new_source_gets_every_format_and_a_sysfault_without_it_says_so(form):
    whole()
    result = sysfault("report", "whole", "--format", form, **GROWING)
    verdict = "silent corruption" if form == "markdown" else "silent_corruption"
    assert (result.returncode, verdict in result.stdout) == (0, True)
    assert "newer sysfault" in refused("report", "whole", "--format", form)
