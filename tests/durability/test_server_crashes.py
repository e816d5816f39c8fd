"""Servers that are killed or lose power, and are restarted."""

from pathlib import Path

import pytest
from harness import PROGRAMS
from helpers.campaign import PUT, toy, write_errorload
from helpers.durability import data_campaign, enter_work_directory, extract, timeline


@pytest.fixture(autouse=True)
def work(in_scratch_directory):
    enter_work_directory()


def run(kinds, way, *options, **changes):
    target = toy(start=[str(PROGRAMS / "log_server"), way], **changes)
    return data_campaign(kinds, *options, *target)


def test_a_server_that_syncs_before_it_answers_loses_nothing():
    done = run("kill,power_cut", "synced", "--durable")
    assert done.verdicts == {"no_change"}
    assert {trial["fault_kind"] for trial in done.trials} == {"kill", "power_cut"}


def test_a_kill_shows_what_was_acknowledged_before_it_was_written():
    (finding,) = run("kill", "late").findings
    assert (finding["verdict"], finding["effect"]) == ("data_loss", "loses acknowledged data")
    assert finding["evidence"].startswith('after a restart, "has item1"')


def test_unsynced_requests_are_a_finding_only_if_the_target_is_durable():
    done = run("kill,power_cut", "unsynced")
    assert done.verdicts == {"not_durable", "no_change"} and not done.findings
    found = run("power_cut", "unsynced", durable=True).findings
    assert [finding["verdict"] for finding in found] == ["not_durable"]
    assert found[0]["data"]["cure"].endswith("before acknowledging the request")
    assert ('write 4096 bytes to "data"', "lost") in timeline(found[0])


def test_a_server_that_rewrites_its_file_in_place_destroys_it():
    (finding,) = run("kill,power_cut", "rewrite").findings
    assert (finding["verdict"], finding["data"]["file"]) == ("data_loss", "data")
    assert 'rename it over "data"' in finding["data"]["cure"]
    assert extract({"id": finding["trial"]})["data"] == b""


def test_a_server_that_rejects_a_tail_of_zeros_does_not_recover_on_ext4():
    (finding,) = run("power_cut", "strict", "--durable").findings
    assert (finding["verdict"], finding["said"]) == ("no_recovery", "cannot parse the file data")
    assert finding["data"]["file_systems"] == ["ext4"]
    assert not run("power_cut", "strict").findings


def test_the_restart_is_killed_too():
    done = run("kill", "compact")
    assert {t["verdict"] for t in done.trials if len(t["faults"]) == 1} == {"no_change"}
    (finding,) = done.findings
    assert finding["verdict"] == "data_loss"
    assert 'its restart is killed before write on "data"' in finding["summary"]
    assert 'rename it over "data"' in finding["data"]["cure"]


@pytest.mark.parametrize(
    ("way", "verdict"), [("retry", "silent_corruption"), ("synced", "handled")]
)
def test_a_retried_fsync_is_caught_after_the_restart(way, verdict):
    (trial,) = run("call", way, *write_errorload(rules=["inject=fsync:error=EIO:when=2"])).trials
    assert trial["verdict"] == verdict
    assert ('"has item2"' in trial["evidence"]) == (way == "retry")


@pytest.mark.parametrize("durable", [False, True])
def test_a_failed_sync_of_requests_that_were_already_answered_is_not_durable(durable):
    rules = write_errorload(rules=["inject=fsync:error=EIO:when=1"])
    # The server syncs when the first connection closes, before it serves the second.
    workload = [
        {**PUT, "name": "puts", "connection": "fresh"},
        {"send": "has x\n", "expect": "no\n"},
    ]
    done = run("call", "synced_later", *rules, workload=workload, durable=durable)
    assert done.verdicts == {"not_durable"} and len(done.findings) == durable


def test_a_server_that_changes_no_file_gets_no_kills_and_no_warning():
    Path("data").touch()
    done = run("kill,power_cut", "synced", workload=[], checks=[], after_restart=[])
    assert not done.trials and "warning" not in done.stderr


def test_old_data_that_a_power_cut_destroys_is_lost_without_durable():
    Path("data").write_text("old\n")
    script = f"cp data next && mv next data && exec {PROGRAMS / 'log_server'} synced"
    old = [{"send": "has old\n", "expect": "yes\n"}]
    (finding,) = data_campaign("power_cut", *toy(start=script, after_restart=old)).findings
    assert (finding["verdict"], finding["data"]["file_systems"]) == ("data_loss", ["XFS"])


def test_a_step_that_needs_the_whole_workload_does_not_accuse_a_kill_within_it():
    done = run("kill", "synced", after_restart=[{"send": "has item6\n", "expect": "yes\n"}])
    assert not done.findings
    assert "could not judge a crash during it" in done.report["not_covered"][0]


def test_a_check_runs_after_the_restart():
    workload = [{**PUT, "name": "puts", "repeat": 2}]
    Path("data").write_text("old\n")
    options = ["--check", "grep -q old data"]
    (finding,) = run("kill", "rewrite", *options, workload=workload, after_restart=[]).findings
    assert finding["effect"] == "fails the check of its data"


def test_a_server_that_cannot_be_started_twice_still_gets_its_other_trials():
    script = f"mkdir once && exec {PROGRAMS / 'log_server'} synced"
    rules = write_errorload(rules=["inject=fsync:error=EIO:when=2"])
    done = data_campaign("call,kill", *rules, *toy(start=script, after_restart=[]))
    assert done.verdicts == {"handled"}
    assert "warning: no kill or power cut is planned" in done.stderr
    assert done.report["not_covered"][0].startswith("no kill or power cut was tried")
