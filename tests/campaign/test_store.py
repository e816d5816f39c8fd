"""Stopping and resuming, replay, and reports."""

import contextlib
import json
import os
import pty
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE, SYSFAULT, cgroups_of, refused, sysfault, validate, wait_until
from helpers.campaign import FLAWED, ONLY_CALLS, campaign, only, read_trials, write_input

SLOW = ["--plan", "calls", "--", "sh", "-c", f"sleep 0.02; exec {FLAWED} read"]


@pytest.fixture(autouse=True)
def input_file(in_scratch_directory):
    write_input()


def start(*args):
    return subprocess.Popen([SYSFAULT, "campaign", "-o", "out", *args], stdout=subprocess.DEVNULL)


def outline(trials):
    return [
        (trial["id"], trial["faults"], trial["verdict"], trial.get("finding")) for trial in trials
    ]


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.unsanitized
def test_a_stopped_campaign_resumes_with_nothing_lost_or_repeated(ending):
    whole = campaign(*SLOW, directory="whole")
    with start("-j1", *SLOW) as first:
        wait_until(lambda: len(read_trials()) >= 3)
        assert "another campaign is running" in refused("campaign", "-o", "out", *SLOW)
        first.send_signal(ending)
    assert first.returncode == (-ending if ending == signal.SIGKILL else 128 + ending)
    wait_until(lambda: not cgroups_of(first.pid))
    before = read_trials()
    assert 3 <= len(before) < len(whole.trials)
    assert "(partial" in sysfault("report", "out").stdout
    resumed = campaign(*SLOW)
    assert "resuming" in resumed.stderr
    assert outline(resumed.trials) == outline(whole.trials)
    assert all(trial in resumed.trials for trial in before if "finding" not in trial)
    assert campaign(*SLOW).trials == resumed.trials


def test_another_command_on_the_same_directory_is_refused():
    shutil.copy(FLAWED, "program")
    done = campaign("--", "./program", "read")
    stored = Path("out/campaign.db").read_bytes()
    assert "different command" in refused("campaign", "-o", "out", "./program")
    assert "different --plan" in refused(
        "campaign", "-o", "out", "--plan=calls", "./program", "read"
    )
    assert "different --kinds" in refused("campaign", "-o", "out", ONLY_CALLS, "./program", "read")
    with open("program", "ab") as program:
        program.write(b"rebuilt")
    assert "different program" in refused("campaign", "-o", "out", "./program", "read")
    assert Path("out/campaign.db").read_bytes() == stored
    for trial in done.trials:
        validate(trial, "trial")


@pytest.mark.unsanitized
def test_replay_gives_the_same_verdict_each_time():
    done = campaign("--", FLAWED, "read")
    for trial in done.trials[:: len(done.trials) // 5]:
        again = json.loads(sysfault("replay", "--json", "out", trial["id"]).stdout)
        assert outline([again])[0][:3] == outline([trial])[0][:3]
    finding = done.findings[0]["id"]
    assert {sysfault("replay", "out", finding).returncode for _ in range(20)} == {1}
    assert 'no trial or finding "9999"' in refused("replay", "out", "9999")


def test_a_targets_bytes_stay_harmless_text():
    script = f"printf '\\033[2J\\377\"\\n'; {FLAWED} read; : '\udcff'"
    done = campaign(*only("read", "EIO"), "--", "sh", "-c", script)
    assert done.trials[0]["stdout"].startswith('\033[2J\\xff"\n')
    replayed = sysfault("replay", "out", done.findings[0]["id"])
    assert "\\x1b[2J" in replayed.stdout
    assert "\033" not in replayed.stdout + done.stdout
    assert (
        "different"
        not in sysfault("campaign", "-o", "out", *only("read", "EIO"), "sh", "-c", script).stderr
    )


def test_a_report_goes_to_a_file_and_names_a_wrong_format():
    done = campaign(ONLY_CALLS, "--", FLAWED, "read")
    assert sysfault("report", "out", "-o", "report.txt").returncode == 0
    assert Path("report.txt").read_text() == done.stdout
    assert "did you mean jsonl?" in refused("report", "out", "--format", "jsonll")
    assert "not a campaign directory" in refused("report", ".")


@pytest.mark.parametrize(
    ("pragma", "complaint"),
    [
        ("user_version = 3", "format version 3"),
        ("application_id = 1", "not a sysfault"),
        (None, "damaged"),
    ],
)
def test_a_newer_foreign_or_damaged_store_is_refused_and_left_alone(pragma, complaint):
    campaign("--", "true")
    store = Path("out/campaign.db")
    if pragma:
        with contextlib.closing(sqlite3.connect(store)) as database:
            database.execute(f"PRAGMA {pragma}")
    else:
        store.write_bytes(b"garbage" * 1000)
    before = store.read_bytes()
    assert complaint in refused("report", "out")
    assert complaint in refused("campaign", "-o", "out", "true")
    assert store.read_bytes() == before


@pytest.mark.guest
def test_a_store_works_on_a_network_file_system():
    with tempfile.TemporaryDirectory(dir=BUILD) as shared:  # 9p, which has no shared mappings
        assert campaign(*only("read", "EIO"), "--", FLAWED, "read", directory=shared).findings


def test_a_terminal_gets_a_progress_bar_with_the_time_left():
    leader, follower = pty.openpty()
    shown = b""
    argv = [SYSFAULT, "campaign", "-o", "out", "-j1", *SLOW]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=follower) as process:
        os.close(follower)
        with contextlib.suppress(OSError):
            while chunk := os.read(leader, 4096):
                shown += chunk
        process.wait(PATIENCE)
    os.close(leader)
    assert b"\rtrials [#" in shown
    assert b" left" in shown
    assert shown.endswith(b"\r\033[Ksysfault: the full report is in out/report.html\r\n")
