"""A campaign's results hold only for the files that its golden runs executed or read."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from harness import refused, sysfault
from helpers.campaign import FLAWED, campaign, only, read_trials, toy, write_errorload, write_input

LIBRARY = """
#include <fcntl.h>
#include <unistd.h>
long count(void)
{
	char buffer[4096];
	long got = read(open("in", O_RDONLY), buffer, sizeof(buffer));
	return got >= 0 ? got : ON_ERROR;
}
"""
PROGRAM = """
#include <stdio.h>
long count(void);
int main(void) { long bytes = count(); return bytes < 0 || printf("%ld\\n", bytes) < 0; }
"""
ONE_TRIAL = ["--faults", "load.json"]


@pytest.fixture(autouse=True)
def inputs(in_scratch_directory):
    write_input()
    write_errorload(rules=["inject=sync:error=EIO"])


def compile_c(source, *options):
    subprocess.run(["cc", "-xc", "-", "-xnone", *options], input=source, text=True, check=True)


def build_library(on_error, *options):
    compile_c(LIBRARY, f"-DON_ERROR={on_error}", *options, "-shared", "-fPIC", "-o", "libcount.so")


def build_program():
    compile_c(PROGRAM, "-L.", "-lcount", "-Wl,-rpath,$ORIGIN", "-o", "program")


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def rewrite_in_place(name, text):
    """With the same size and modification time, so that only the content tells."""
    before = Path(name).stat()
    write(name, text)
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert Path(name).stat().st_size == before.st_size


def is_refused(*args, directory="out"):
    stored = Path(directory, "campaign.db").read_bytes()
    message = refused("campaign", "-o", directory, *args)
    assert "--fresh" in message
    assert Path(directory, "campaign.db").read_bytes() == stored
    return message


@pytest.mark.full_in_guest
def test_a_rebuilt_library_is_refused_and_fresh_finds_its_new_defect(engine):
    build_library(-1)
    build_program()
    args = ["--engine", engine, *only("read", "EIO"), "./program"]
    assert campaign(*args).findings == []
    build_library(-1)
    assert "resuming" in campaign(*args).stderr
    build_library(0)
    assert "out of date: libcount.so has changed" in is_refused(*args)
    assert campaign("--fresh", *args).kinds == [("silent_corruption", "read")]
    assert "resuming" in campaign(*args).stderr


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["--", "sh", "file"], "file"),
        (["--", "sh", "-c", "./file"], "file"),
        (["--", "sh", "-c", "cd sub && cat ../file"], "file"),
        (["--", "sh", "-c", "mv file moved && cat moved"], "file"),
        (["--", "sh", "-c", "echo >> file; cat file"], "file"),
        (["--", "cat", "link"], "link"),
        (["--stdin", "file", "--", "cat"], "file"),
    ],
)
def test_any_file_that_is_executed_or_read_is_named(command, name):
    write("file", "#!/bin/sh\necho 1\n")
    Path("link").symlink_to("file")
    Path("sub").mkdir()
    campaign(*ONE_TRIAL, *command)
    rewrite_in_place("file", "#!/bin/sh\necho 2\n")
    assert f": {name} has changed" in is_refused(*ONE_TRIAL, *command)


def test_a_rebuilt_child_program_is_named():
    shutil.copy(FLAWED, "child")
    args = [*ONE_TRIAL, "--", "sh", "-c", "./child; true"]
    campaign(*args)
    with open("child", "ab") as child:
        child.write(b"rebuilt")
    assert "child has changed" in is_refused(*args)


def test_a_changed_search_path_matters_if_it_leads_to_another_file(monkeypatch):
    write("old/tool", "#!/bin/sh\necho 1\n")
    write("new/tool", "#!/bin/sh\necho 1\n")
    path, args = os.environ["PATH"], [*ONE_TRIAL, "--", "sh", "-c", "tool"]
    monkeypatch.setenv("PATH", f"{Path.cwd()}/old:{path}")
    campaign(*args)
    monkeypatch.setenv("PATH", f"{Path.cwd()}/old:{Path.cwd()}/new:{path}")
    assert "resuming" in campaign(*args).stderr
    monkeypatch.setenv("PATH", f"{Path.cwd()}/new:{path}")
    assert "new/tool is now used" in is_refused(*args)


def test_a_python_module_counts_though_only_its_cache_is_read():
    write("main.py", "import module\n")
    write("module.py", "print(1)\n")
    subprocess.run([sys.executable, "-m", "compileall", "-q", "module.py"], check=True)
    args = ["--sample=1", *ONE_TRIAL, "--", sys.executable, "main.py"]
    campaign(*args)
    # Python lists the directory, but has no use for these.
    sysfault("report", "out", "-o", "report.json")
    campaign(*args, directory="other")
    assert "resuming" in campaign(*args).stderr
    write("module.py", "print(22)\n")
    assert "module.py has changed" in is_refused(*args)


@pytest.mark.parametrize(
    ("script", "change", "sentence"),
    [
        ("cat settings || true", lambda: write("settings", ""), "settings was added"),
        ("cat parts/*", lambda: write("parts/b", ""), "parts/b was added"),
        ("ls parts", lambda: write("parts/b", ""), "parts/b was added"),
        ("ls parts > list", lambda: write("parts/b", ""), "parts/b was added"),
        ("cat parts/* in || true", lambda: os.unlink("parts/a"), "parts/a was removed"),
    ],
)
def test_a_file_that_appears_or_disappears_is_named(script, change, sentence):
    write("parts/a", "text")
    campaign(*ONE_TRIAL, "--", "sh", "-c", script)
    change()
    assert sentence in is_refused(*ONE_TRIAL, "--", "sh", "-c", script)


@pytest.mark.parametrize("key", ["prepare", "setup", "workload", "stop", "after_restart"])
def test_the_programs_of_a_servers_steps_count(key):
    write("step.sh", "echo 1\n")
    steps = [{"run": "sh step.sh"}] + [{"signal": "SIGTERM"}] * (key == "stop")
    args = [*ONE_TRIAL, *toy(**{"after_restart": []} | {key: steps})]
    campaign(*args)
    rewrite_in_place("step.sh", "echo 2\n")
    assert "step.sh has changed" in is_refused(*args)


def test_a_configuration_campaign_checks_its_inputs_too():
    write("app.conf", "size 5\n")
    write("app.sh", "cat app.conf\n")
    args = ["misconf", "-o", "out", "--config", "app.conf", "--sample=2"]
    assert sysfault(*args, "sh", "app.sh").returncode == 0
    write("app.sh", "cat app.conf; true\n")
    assert "app.sh has changed" in refused(*args, "sh", "app.sh")
    assert sysfault(*args, "--fresh", "sh", "app.sh").returncode == 0
    write("app.conf", "size 6\n")
    assert "app.conf" in refused(*args, "sh", "app.sh")


def test_outputs_new_times_and_ignored_files_change_nothing():
    write("cache", "1")
    args = [*ONE_TRIAL, "--ignore=cache", "--", "sh", "-c", f"cat cache /proc/uptime; {FLAWED}"]
    campaign(*args)
    subprocess.run([FLAWED], check=True, capture_output=True)
    write_input()
    write("cache", "2")
    assert "resuming" in campaign(*args).stderr


def test_fresh_keeps_the_old_results_if_the_golden_run_fails():
    campaign(*ONE_TRIAL, "true")
    stored = Path("out/campaign.db").read_bytes()
    assert "golden run" in refused("campaign", "-o", "out", "--fresh", "false")
    assert Path("out/campaign.db").read_bytes() == stored


def test_fresh_replaces_a_damaged_campaign_and_its_report_and_nothing_else():
    campaign(*ONE_TRIAL, "true")
    write("out/campaign.db", "garbage" * 1000)
    write("out/report.txt", "mine")
    assert sysfault("campaign", "-o", "out", "--fresh", "--plan-only", "true").returncode == 0
    assert sorted(os.listdir("out")) == ["campaign.db", "campaign.lock", "report.txt"]


def test_fresh_discards_slurms_shards_once_and_not_in_each_task(monkeypatch):
    write("bin/sbatch", "#!/bin/sh\necho 7\n")
    monkeypatch.setenv("PATH", f"{Path.cwd()}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("SLURM_ARRAY_TASK_ID", "1")
    args = ["campaign", "-o", "out", "--slurm=1", "--fresh", *ONE_TRIAL, "--", "cat", "in"]
    for text in ("one text", "another text"):
        write("in", text)
        assert sysfault(*args).stdout == "7\n"
        assert not Path("out/shard.1/campaign.db").exists()
        Path("out/shard.1.log").unlink(missing_ok=True)
        for _ in range(2):
            # The shard's only fault never fires, so it has tested nothing.
            assert subprocess.run(["sh", "out/slurm.shard.sh"]).returncode == 1
        assert Path("out/shard.1.log").read_text().count("resuming") == 1
        assert read_trials("out/shard.1")[0]["stdout"] == text


def test_shards_never_mix_two_versions_of_an_input():
    args = [*only("read", "EIO"), "--", "cat", "in"]
    sysfault("campaign", "-o", "s1", "--shard=1/2", *args)
    write("in", "another text")
    assert "in has changed" in refused("campaign", "-o", "s3", "--plan-from=s1", *args)
    assert "making the plan" in sysfault("campaign", "-o", "s2", "--shard=2/2", *args).stderr
    assert "/in differs" in refused("merge", "-o", "out", "s1", "s2")
    again = sysfault("campaign", "-o", "s1", "--shard=1/2", "--fresh", *args)
    assert "taking the plan from" in again.stderr
    assert sysfault("merge", "-o", "out", "s1", "s2").returncode == 0


def test_a_large_file_that_is_only_looked_up_is_known_by_its_time_on_the_same_machine():
    Path("large").write_bytes(bytes(2 << 20))
    args = [*ONE_TRIAL, "--", "test", "-s", "large"]
    campaign(*args)
    os.utime("large", (0, 0))
    assert "large has changed" in is_refused(*args)
    with contextlib.closing(sqlite3.connect("out/campaign.db")) as store, store:
        store.execute(
            "UPDATE settings SET value = json_set(value, '$.host', '?') WHERE key = 'inputs'"
        )
    assert "resuming" in campaign(*args).stderr
    Path("large").write_bytes(bytes(3 << 20))
    assert "large has changed" in is_refused(*args)


def test_a_steps_program_that_cannot_be_traced_gets_a_warning():
    untraced = {"run": "grep -q 'TracerPid:.0' /proc/self/status"}
    done = campaign(*ONE_TRIAL, *toy(setup=[untraced]))
    assert "may not know every file that it reads" in done.stderr


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_replay_after_a_rebuild_is_no_pass(options):
    build_library(0)
    build_program()
    (finding,) = campaign(*only("read", "EIO"), "./program").findings
    build_library(0, "-O2")
    result = sysfault("replay", *options, "out", finding["id"])
    assert result.returncode == 125
    assert "did not fire now" in result.stderr and "libcount.so has changed" in result.stderr
    verdict = json.loads(result.stdout)["verdict"] if options else result.stdout.split(":")[0]
    assert verdict == "not_triggered"


def test_replay_passes_once_the_fault_fires_and_is_handled():
    build_library(0)
    build_program()
    rules = [{"rule": "inject=read:error=EIO", "paths": ["in"]}, "inject=sync:error=EIO"]
    (finding,) = campaign(*write_errorload(rules=rules), "./program").findings
    build_library(-1)
    assert sysfault("replay", "out", finding["id"]).returncode == 0
    # A fault that did not fire in the campaign either gives what it gave there.
    assert sysfault("replay", "out", 2).returncode == 0
