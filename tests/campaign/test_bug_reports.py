"""The bug reports of real campaigns: their versions, and their reproductions when those are run."""

import json
import os
import platform
import re
import shlex
import signal
import subprocess
from pathlib import Path

from harness import PATIENCE, SYSFAULT, sysfault
from helpers.campaign import FLAWED, campaign, only, write_input
from helpers.markdown import blocks, items, parse, shown
from helpers.misconf import misconf, pick, write_app


def bug_report(number=1):
    return parse(sysfault("report", "out", "--finding", number).stdout)


def run(line):
    environment = os.environ | {"PATH": f"{SYSFAULT.parent}:{os.environ['PATH']}"}
    return subprocess.run(
        ["sh", "-c", line], capture_output=True, text=True, timeout=PATIENCE, env=environment
    )


def package(name):
    return subprocess.check_output(["dpkg-query", "-Wf", "${Package} ${Version}", name], text=True)


def test_a_full_disk_needs_no_sysfault_and_the_versions_are_those_of_the_packages():
    write_input()
    campaign("--kinds=condition", "-P", "in", "--", "sh", "-c", "sort -o in in")
    tree = bug_report()
    versions = items(tree)
    assert package("coreutils") in versions["Program and libraries"].split(", ")
    assert versions["C library"] == os.confstr("CS_GNU_LIBC_VERSION")
    assert platform.release() in versions["Kernel"]
    assert versions["Distribution"] == platform.freedesktop_os_release()["PRETTY_NAME"]
    assert sysfault("--version").stdout.split()[1] in versions["Found by"]
    assert f"in ({Path('in').stat().st_size} bytes)" in shown(tree)
    before = Path("in").stat().st_size
    assert "sysfault" not in blocks(tree, "sh")[0]
    run(blocks(tree, "sh")[0])
    assert Path("in").stat().st_size < before


def test_a_failed_call_is_reproduced_by_strace():
    write_input()
    campaign(*only("read", "EIO"), "-P", "in", "--", FLAWED, "read")
    tree = bug_report()
    assert "flawed (version unknown)" in items(tree)["Program and libraries"]
    assert re.search(r"Where\w+ \(flawed.c:\d+\)", shown(tree))
    (line,) = blocks(tree, "sh")
    faulted, clean = run(line), run(f"{FLAWED} read")
    assert faulted.returncode == 0 and faulted.stdout != clean.stdout


def test_a_lost_output_is_reproduced_by_a_shell_alone():
    campaign(*only("write", "ENOSPC"), "--", "sqlite3", ":memory:", "select 1")
    line = blocks(bug_report(), "sh")[0]
    assert line.endswith("> /dev/full\n") and run(line).returncode == 0


def test_a_kill_is_reproduced_by_strace():
    write_input()
    campaign("--kinds=kill", "--", "sort", "-o", "in", "in")
    (line,) = blocks(bug_report(), "sh")
    assert line.startswith("strace ") and "signal=KILL" in line
    run(line)
    assert Path("in").read_text() == ""


def test_a_power_cut_says_that_it_needs_sysfault_and_its_commands_find_it_again():
    write_input()
    check = "test -s in # it's $odd"
    done = campaign("--kinds=power_cut", "--durable", "--check", check, "--", "cp", "in", "a copy")
    tree = bug_report()
    assert "This needs sysfault" in shown(tree)
    whole, replay = blocks(tree, "sh")
    assert check in shlex.split(whole)
    for line in (whole, replay):
        again = run(line)
        assert again.returncode == 1 and done.findings[0]["summary"] in again.stdout


def test_a_target_file_is_part_of_the_report():
    write_input()
    target = {"start": ["cp", "seed", "copy"], "files": {"seed": ["a"]}}
    Path("mine.json").write_text(json.dumps({"format": "sysfault-target", "version": 1, **target}))
    done = campaign("--kinds=power_cut", "--durable", "--target", "mine.json")
    tree = bug_report()
    Path("target.json").write_text(blocks(tree, "json")[0])
    assert done.findings[0]["summary"] in run(blocks(tree, "sh")[0]).stdout


def test_a_wrong_configuration_is_reproduced_by_its_edit():
    misconf(*write_app(), *pick("slots", "num_string"))
    tree = bug_report()
    name, number = re.search(
        r"In (\S+), make the setting at line (\d+) read:", shown(tree)
    ).groups()
    lines = Path(name).read_text().splitlines(keepends=True)
    lines[int(number) - 1] = blocks(tree, "text")[0]
    Path(name).write_text("".join(lines))
    (start,) = blocks(tree, "sh")
    assert run(f"exec {start}").returncode == -signal.SIGSEGV


def test_the_files_and_the_set_up_of_a_target_are_part_of_the_edit():
    target = {
        "files": {"app.conf": ["size = 1"], "more/part": ["x"]},
        "setup": "cp more/part made",
        "start": "test -e made && ! grep -q NotNum app.conf",
        "config": {"file": "app.conf"},
    }
    Path("mine.json").write_text(json.dumps({"format": "sysfault-target", "version": 1, **target}))
    misconf("--target", "mine.json", *pick("size", "num_string"))
    tree = bug_report()
    *contents, edit = blocks(tree, "text")
    names = re.findall(r"\.?(/\S+) holds:", shown(tree))
    for name, content in zip(names, contents, strict=True):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content)
    set_up, start = blocks(tree, "sh")
    assert run(set_up).returncode == run(start).returncode == 0
    Path("app.conf").write_text(edit)
    assert run(start).returncode == 1
