"""Reports of real campaigns: the source lines, and --known after an edit or an upgrade."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from compat.releases import RELEASES, built
from harness import sysfault
from helpers.campaign import campaign, only, read_trials
from helpers.report import report, summary

pytestmark = pytest.mark.unsanitized

SCRIPT = """\
# Saves <two> files.
echo 1 > checked || exit 1
echo 2 > unchecked
exit 0
"""
PYTHON = """\
import contextlib
with contextlib.suppress(OSError), open("saved", "wb", buffering=0) as file:
    file.write(b"x")
"""
C = """\
#include <fcntl.h>
#include <unistd.h>
int main(void) { return write(open("saved", O_WRONLY | O_CREAT, 0666), "x", 1) > 1; }
"""
GO = """\
package main

import "os"

func check(err error, wanted bool) {
	if wanted && err != nil {
		os.Exit(1)
	}
}
func north() { check(os.WriteFile("shard1", []byte("n"), 0644), %s) }
func south() { check(os.WriteFile("shard2", []byte("s"), 0644), %s) }
func main()  { north(); south() }
"""


def full_disk(*argv, directory="out"):
    return campaign(*only("write", "ENOSPC"), "--", *argv, directory=directory)


def build_go(north_checks, south_checks):
    Path("go.mod").write_text("module example.org/shards\n")
    Path("main.go").write_text(GO % (north_checks, south_checks))
    subprocess.run(["go", "build", "-trimpath", "-ldflags=-s -w", "-o", "app"], check=True)


def test_the_page_has_the_lines_that_ran():
    Path("save.sh").write_text(SCRIPT)
    (finding,) = full_disk("bash", "save.sh").findings
    assert finding["location"]["line"] == 3
    assert {trial["location"]["line"] for trial in read_trials()} == {2, 3}
    Path("save.sh").write_text("# edited\n" * 9)
    page = report("out", "--format", "html")
    assert "<li value=3 class=culprit>echo 2 &gt; unchecked</li>" in page
    assert "Saves &lt;two&gt;" in page and "# edited" not in page


@pytest.mark.parametrize("edited", [False, True])
def test_a_source_that_is_newer_than_its_program_is_not_shown(edited):
    Path("app.c").write_text(C)
    subprocess.run(["cc", "-g", "-o", "app", "app.c"], check=True)
    if edited:
        os.utime("app.c", (time.time() + 5,) * 2)
    (finding,) = full_disk("./app").findings
    assert finding.get("excerpt", {}).get("lines") == (None if edited else C.splitlines())


@pytest.mark.skipif(not shutil.which("go"), reason="needs Go")
def test_a_defect_that_moves_to_another_go_function_is_new():
    build_go("false", "true")
    (finding,) = full_disk("./app", directory="old").findings
    assert finding["signature"]["called_from"] == ["main.north", "main.main"]
    assert finding["excerpt"]["path"] == str(Path("main.go").resolve())
    build_go("true", "false")
    full_disk("./app")
    result = summary("out", "--known", "old", status=1)
    assert [(f["location"]["function"], f["standing"]) for f in result["findings"]] == [
        ("main.south", "new")
    ]
    assert [entry["signature"]["path"] for entry in result["fixed"]] == ["shard1"]


@pytest.mark.full
@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("argv", [["bash", "save.sh"], ["./app"], ["/usr/bin/python3", "save.py"]])
def test_a_releases_known_file_still_excuses_its_findings(release, argv):
    Path("save.sh").write_text(SCRIPT)
    Path("save.py").write_text(PYTHON)
    if argv == ["./app"]:
        build_go("false", "false")
    old, faults = built(RELEASES[release]) / "sysfault", only("write", "ENOSPC")
    assert subprocess.run([old, "campaign", "-o", "old", *faults, "--", *argv]).returncode == 1
    subprocess.run([old, "report", "old", "--format", "known", "-o", "known.json"], check=True)
    count = len(json.loads(Path("known.json").read_text())["findings"])
    result = sysfault("campaign", "-o", "out", "--known", "known.json", *faults, "--", *argv)
    assert result.stdout.endswith(f"0 new, {count} known, 0 fixed\n")
