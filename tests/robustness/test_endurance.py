"""A campaign that is killed, runs out of disk, or runs for very long."""

import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from harness import PATIENCE, SYSFAULT, cgroups_of, refused, sysfault, wait_until
from helpers.campaign import FLAWED, campaign, write_input

COMMAND = ["--", FLAWED, "read"]


@pytest.fixture(autouse=True)
def input_file(in_scratch_directory):
    write_input()


def essence(done):
    trials = [(trial["id"], trial["verdict"], trial.get("finding")) for trial in done.trials]
    return trials, [(f["id"], f["confirmed"], f["stack"]) for f in done.findings]


def processes_in(directory):
    def is_there(process):
        try:
            return os.readlink(process / "cwd") == str(directory)
        except OSError:
            return False

    return {int(path.name) for path in Path("/proc").glob("[0-9]*") if is_there(path)}


@pytest.mark.unsanitized
@pytest.mark.parametrize("kills", [5, pytest.param(100, marks=pytest.mark.full)])
def test_killed_at_any_moment_it_resumes_to_the_same_findings(kills):
    start = time.monotonic()
    sysfault("campaign", "-o", "whole", *COMMAND)
    length = time.monotonic() - start
    whole = campaign(*COMMAND, directory="whole")
    mounts = Path("/proc/self/mounts").read_text().count(str(Path.cwd()))
    dice = random.Random(1)
    while kills:
        shutil.rmtree("out", ignore_errors=True)
        argv = [SYSFAULT, "campaign", "-o", "out", *COMMAND]
        with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as first:
            time.sleep(dice.uniform(0, length))
            first.kill()
        kills -= first.returncode < 0
        wait_until(lambda: not cgroups_of(first.pid))
        wait_until(lambda: processes_in(Path.cwd()) == {os.getpid()})
        assert essence(campaign(*COMMAND)) == essence(whole)
        assert {path.stem for path in Path("out").iterdir()} <= {"campaign", "report"}
    assert Path("/proc/self/mounts").read_text().count(str(Path.cwd())) == mounts


@pytest.mark.unsanitized
def test_killed_as_it_renames_a_report_it_leaves_nothing_after_the_next_run():
    sysfault("campaign", "-o", "whole", "true")
    Path("kept").mkdir()
    report = ["report", "whole", "-o", "kept/page.html"]
    killed = sysfault("run", "-e", "inject=/^rename:error=EIO:signal=KILL", SYSFAULT, *report)
    assert (killed.returncode, len(os.listdir("kept"))) == (137, 1)
    assert sysfault(*report).returncode == 0
    assert os.listdir("kept") == ["page.html"]


@pytest.mark.unsanitized
def test_a_link_is_not_replaced_when_it_cannot_be_looked_at():
    sysfault("campaign", "-o", "whole", "true")
    Path("link").symlink_to("real")
    blind = ["run", "-e", "inject=%%stat:error=EIO", "-P", "link"]
    assert "cannot write link" in refused(*blind, SYSFAULT, "report", "whole", "-o", "link")
    assert Path("link").is_symlink()


def test_writers_of_one_file_take_turns():
    sysfault("campaign", "-o", "whole", "true")
    Path("kept").mkdir()
    argv = [SYSFAULT, "report", "whole", "-o", "kept/page.html"]
    writers = [subprocess.Popen(argv) for _ in range(12)]
    assert [writer.wait(PATIENCE) for writer in writers] == [0] * 12
    assert os.listdir("kept") == ["page.html"]
    assert Path("kept/page.html").read_text() == sysfault("report", "whole", "--format=html").stdout


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_a_full_disk_loses_no_store():
    whole = campaign("--plan=calls", *COMMAND, directory="whole")
    # The disk grows by a few pages each time, so it fills at many points of the campaign.
    script = """
        mount -t tmpfs -o size=4k none disk
        for size in $(seq 4 20 2000); do
            mount -o remount,size=${size}k disk
            "$@" >/dev/null 2>>errors
            status=$?
            echo $status $("$1" report --format jsonl disk/out 2>/dev/null | wc -l)
            tail -n 2 errors | grep -q -e 'is full' -e 'No space' && [ $status = 125 ] || break
        done
        cp -r disk/out .
    """
    Path("disk").mkdir()
    argv = [SYSFAULT, "campaign", "-o", "disk/out", "--plan=calls", *COMMAND]
    printed = subprocess.check_output(
        ["unshare", "--mount", "sh", "-c", script, "sh", *argv], text=True, timeout=PATIENCE
    )
    statuses, counts = zip(*(map(int, line.split()) for line in printed.splitlines()), strict=True)
    assert set(statuses[:-1]) == {125}, Path("errors").read_text()
    assert statuses[-1] == 1, Path("errors").read_text()
    assert list(counts) == sorted(counts)
    assert essence(campaign("--plan=calls", *COMMAND)) == essence(whole)


def holdings(pid):
    """The descriptors and mounts of a campaign and of its workers."""
    pids = [pid, *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    descriptors = sum(len(os.listdir(f"/proc/{one}/fd")) for one in pids)
    mounts = sum(len(Path(f"/proc/{one}/mounts").read_text().splitlines()) for one in pids)
    return descriptors, mounts, len(processes_in(Path.cwd())), len(cgroups_of(pid))


@pytest.mark.unsanitized
def test_many_trials_leak_nothing():
    rules = [f"inject=read:error=EIO:when={2 + i % 9}" for i in range(3000)]
    Path("load.json").write_text(json.dumps({"version": 1, "rules": rules}))
    argv = [SYSFAULT, "campaign", "-o", "out", "-j1", "--faults", "load.json", FLAWED]

    def trials():
        report = sysfault("report", "out", "--format", "json").stdout
        return json.loads(report)["trials"] if report else 0

    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as process:
        first = wait_until(trials)
        early = holdings(process.pid)
        wait_until(lambda: trials() > first + 300)
        late = holdings(process.pid)
        process.terminate()
    # A trial under way holds a few of each.
    assert all(after <= before + 10 for before, after in zip(early, late, strict=True))
