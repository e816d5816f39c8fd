"""Shards, merge and budgets."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, refused, sysfault
from helpers.campaign import FLAWED, ONLY_CALLS, campaign, read_trials, write_input

EVERY_KIND = ["--", FLAWED, "read"]
COMMAND = [ONLY_CALLS, *EVERY_KIND]
# Each run of it makes another number of calls, so no two of its plans are alike.
FICKLE = ["--plan", "calls", "--", "sh", "-c", 'head -c "$SIZE" /dev/zero | dd bs=1 >copy']


@pytest.fixture(autouse=True)
def input_file(in_scratch_directory):
    write_input()


def shard(directory, which, *args):
    result = sysfault("campaign", "-o", directory, "--shard", which, *(args or COMMAND))
    assert result.returncode in (0, 1), result.stderr
    return result


def report(directory):
    return json.loads(sysfault("report", directory, "--format", "json").stdout)


def essence(directory):
    trials = [
        (t["id"], t["faults"], t["verdict"], t.get("finding")) for t in read_trials(directory)
    ]
    findings = [(f["id"], f["trials"], f["stack"]) for f in report(directory)["findings"]]
    return trials, findings


def test_shards_do_not_overlap_and_merge_into_the_single_run():
    whole = campaign(*EVERY_KIND, directory="whole")
    for i in (1, 2, 3):
        shard(f"s{i}", f"{i}/3", *EVERY_KIND)
    ids = [[trial["id"] for trial in read_trials(f"s{i}")] for i in (1, 2, 3)]
    assert all(ids)
    assert sorted(ids[0] + ids[1] + ids[2]) == [trial["id"] for trial in whole.trials]
    assert not report("s1")["complete"]
    assert sysfault("merge", "-o", "all", "s3", "s1", "s2", "s1").returncode == 1
    assert report("all")["complete"]
    assert essence("all") == essence("whole")
    assert sysfault("replay", "all", whole.findings[0]["id"]).returncode == 1


def test_merge_names_missing_shards_and_takes_them_later():
    shard("s1", "1/3")
    shard("s3", "3/3", "--plan-only", *COMMAND)
    result = sysfault("merge", "-o", "all", "s1", "s3")
    assert result.returncode == 125
    assert "missing shard 2/3; unfinished shard 3/3" in result.stderr
    assert not report("all")["complete"]
    shard("s2", "2/3")
    shard("s3", "3/3")
    assert sysfault("merge", "-o", "all", "s2", "s3").returncode == 1
    assert report("all")["complete"]


def test_merge_refuses_different_plans_and_writes_nothing():
    shard("s1", "1/2")
    shard("s2", "2/2", ONLY_CALLS, "--", FLAWED, "short")
    assert "different plans: their command differs" in refused("merge", "-o", "all", "s1", "s2")
    assert "not a campaign directory" in refused("merge", "-o", "all", "s1", "s9")
    assert "holds shard 1/2" in refused("merge", "-o", "s1", "s1")
    assert not Path("all").exists()


def test_a_plan_is_made_once(monkeypatch):
    for size, directory, which, more in [
        (1, "a/1", "1/2", []),
        (2, "a/2", "2/2", []),
        (3, "b/2", "2/2", ["--plan-from", "a/1"]),
        (4, "c/2", "2/2", []),
    ]:
        monkeypatch.setenv("SIZE", str(size))
        shard(directory, which, "--plan-only", *more, *FICKLE)
    assert "unfinished" in sysfault("merge", "-o", "all", "a/1", "a/2", "b/2").stderr
    assert "each made its own" in refused("merge", "-o", "all", "a/1", "c/2")
    assert "different command" in refused("campaign", "-o", "d", "--plan-from", "a/1", *COMMAND)


def test_shards_that_start_together_plan_once():
    def start(i):
        argv = [SYSFAULT, "campaign", "-o", f"s{i}", "--shard", f"{i}/3", *COMMAND]
        return subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)

    said = [process.communicate(timeout=PATIENCE)[1] for process in list(map(start, (1, 2, 3)))]
    assert sum("making the plan" in text for text in said) == 1
    assert sum("taking the plan" in text for text in said) == 2


def test_a_directory_keeps_to_its_shard():
    shard("s1", "1/2")
    assert "holds shard 1/2" in refused("campaign", "-o", "s1", "--shard", "2/2", *COMMAND)
    assert "holds shard 1/2" in refused("campaign", "-o", "s1", *COMMAND)


@pytest.mark.parametrize("which", ["0/2", "3/2", "1", "1/0", "a/b", "1/2/3", "1/10001"])
def test_a_wrong_shard_is_refused(which):
    assert "--shard" in refused("campaign", "-o", "out", "--shard", which, *COMMAND)


@pytest.mark.unsanitized
def test_a_budget_ends_early_and_the_same_command_goes_on():
    campaign(*EVERY_KIND, directory="whole")
    counts = []
    while not counts or not report("out")["complete"]:
        result = sysfault("campaign", "-o", "out", "--budget", "1ms", *EVERY_KIND)
        assert ("the budget is spent" in result.stderr) != report("out")["complete"]
        assert all(finding["confirmed"] for finding in report("out")["findings"])
        counts.append(len(read_trials()))
    assert len(counts) > 1
    assert counts == sorted(set(counts))
    assert essence("out")[0] == essence("whole")[0]


def test_each_site_is_tried_before_any_gets_all_its_faults():
    sites = [trial["rule"].partition("site=")[2] for trial in campaign(*COMMAND).trials]
    last_new = max(sites.index(site) for site in sites)
    assert set(sites[last_new + 1 :]) & set(sites[:3])


def test_slurm_is_asked_for_before_any_planning():
    without = os.environ | {"PATH": "/nowhere"}
    result = sysfault("campaign", "-o", "out", "--slurm", "2", "--shard", "1/2", *COMMAND)
    assert "neither --shard" in result.stderr
    if not Path("/usr/sbin/sbatch").exists():
        assert "sbatch" in refused("campaign", "-o", "out", "--slurm", "2", *COMMAND, env=without)
    assert not Path("out").exists()
