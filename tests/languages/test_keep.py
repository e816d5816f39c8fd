"""campaign --keep saves files from each trial, and coverage tools can add them up."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import SYSFAULT, refused, sysfault
from helpers.campaign import campaign, only, write_input

# The note differs from run to run, and says what became of the read.
SCRIPT = """
mkdir notes
ln -s /etc/passwd notes/link
ln -s /etc notes/directory
wc -w in; status=$?
echo $status $$ > notes/status
exit $status
"""


def kept(directory="out"):
    top = Path(directory, "kept")
    return {str(path.relative_to(top)): path for path in top.glob("*/**/*") if not path.is_dir()}


def output(*argv, **options):
    return subprocess.run(argv, check=True, text=True, capture_output=True, **options).stdout


def note_campaign(*options, directory="out"):
    write_input()
    load = only("read", "EIO")
    return campaign(*load, "-P", "in", *options, "--", "sh", "-c", SCRIPT, directory=directory)


def test_each_trial_keeps_its_own_plain_files():
    found = note_campaign("--keep", "notes")
    assert found.verdicts == {"error_exit"}
    statuses = {name: path.read_text().split()[0] for name, path in kept().items()}
    of_trials = {f"{trial['id']}/notes/status": "1" for trial in found.trials}
    assert statuses == {"golden/notes/status": "0", **of_trials}
    assert not Path("notes").exists()
    assert "whole working directory" in refused("campaign", "-o", "x", "--keep", ".", "--", "true")


@pytest.mark.unsanitized
def test_kept_files_get_no_faults_and_are_not_compared():
    command = ["--", "sh", "-c", "echo a > x.log; echo b > result || exit"]
    load = only("write", "ENOSPC")
    assert [finding["path"] for finding in campaign(*load, *command).findings] == ["x.log"]
    found = campaign(*load, "--keep", "*.log", "--fresh", *command)
    assert not found.findings and {trial["path"] for trial in found.trials} == {"result"}
    assert sysfault("replay", "out", found.trials[0]["id"]).returncode == 0
    campaign(*load, "--fresh", *command)
    assert not Path("out/kept").exists()
    Path("out/kept").mkdir()
    assert "not of a campaign" in refused("campaign", "-o", "out", "--keep", "*.log", *command)


@pytest.mark.full
def test_merge_carries_them_over():
    whole = note_campaign("--keep", "notes/s*")
    for shard in (1, 2):
        options = [*only("read", "EIO"), "-P", "in", "--keep", "notes/s*", f"--shard={shard}/2"]
        result = sysfault("campaign", "-o", f"shards/{shard}", *options, "--", "sh", "-c", SCRIPT)
        assert result.returncode == 0, result.stderr
    assert sysfault("merge", "-o", "merged", "shards/1", "shards/2").returncode == 0
    assert kept("merged").keys() == kept().keys() and len(kept()) == len(whole.trials) + 1


@pytest.mark.unsanitized
@pytest.mark.parametrize("call", ["getdents64", "newfstatat,statx", "openat"])
def test_a_merge_that_cannot_read_them_fails_and_can_be_repeated(call):
    note_campaign("--keep", "notes/s*", "--sample=1")
    for when in range(1, 100):
        merge = ["merge", "-o", f"merged{when}", "out"]
        rule = ["-e", f"inject={call}:error=EIO:when={when}", "-P", "out/kept", "--events=events"]
        if sysfault("run", *rule, "--", SYSFAULT, *merge).returncode:
            assert sysfault(*merge).returncode == 0
        assert kept(f"merged{when}").keys() == kept().keys()
        if not json.loads(Path("events").read_text().splitlines()[-1])["fired"]:
            break
    assert 1 < when < 99


@pytest.mark.full
def test_a_file_beyond_the_limit_is_left_out():
    write_input()
    script = "truncate -s 65M a.keep; echo small > b.keep; wc -w in"
    found = campaign(*only("read", "EIO"), "-P", "in", "--keep", "*.keep", "--", "sh", "-c", script)
    assert {path.name for path in kept().values()} == {"b.keep"}
    assert "at most 64 MiB" in found.stdout


@pytest.mark.full
def test_coverage_py_shows_the_error_branch():
    write_input()
    Path("app.py").write_text(
        "try:\n    print(open('in').read())\nexcept OSError as e:\n    raise SystemExit(e)\n"
    )
    coverage = ["/usr/bin/python3", "-m", "coverage"]
    options = [*only("openat", "EIO"), "-P", "in", "--keep", ".coverage*"]
    assert not campaign(*options, "--", *coverage, "run", "app.py").findings
    for pattern, percent in [("golden", "50%"), ("*", "100%")]:
        output(*coverage, "combine", "--keep", *Path("out/kept").glob(f"{pattern}/.coverage"))
        assert output(*coverage, "report").split()[-1] == percent


GO = """package main
import ("fmt"; "log"; "os")
func main() {
    text, err := os.ReadFile("in")
    if err != nil {
        log.Fatal(err)
    }
    fmt.Println(len(text))
}
"""


@pytest.mark.full
def test_gos_coverage_shows_the_error_branch():
    if int(re.search(r"go1\.(\d+)", output("go", "version"))[1]) < 20:
        pytest.skip("go build -cover needs Go 1.20")
    write_input()
    Path("main.go").write_text(GO)
    Path("go.mod").write_text("module app\n")
    Path("cover").mkdir()
    output("go", "build", "-cover", "-o", "app", ".")
    environment = os.environ | {"GOCOVERDIR": "cover"}
    found = campaign("--kinds=call", "--depth=1", "--keep", "cover", "--", "./app", env=environment)
    assert not [trial for trial in found.trials if "cover" in trial.get("path", "")]
    for pattern, percent in [("golden", "75.0%"), ("*", "100.0%")]:
        inputs = ",".join(map(str, Path("out/kept").glob(f"{pattern}/cover")))
        assert f": {percent}" in output("go", "tool", "covdata", "percent", f"-i={inputs}")
