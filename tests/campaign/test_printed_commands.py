"""The commands in reports do in a shell what they did in the campaign."""

import json
import os
import random
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import PATIENCE, sysfault
from helpers.campaign import FLAWED, campaign, only, toy, write_errorload, write_input

ODD = "-a  'b'\n\"$HOME\" `c` \\n %s !x\t\x01\x1b[2J\x7f\x9b\u202e\u200f\uffff é \udcff\x01 z\n\n"
# Hides a failed read, and shows the bytes of its arguments.
SWALLOWS = 'cat -- "$1" 2>/dev/null | wc -c; printf "%s|" "$@" | od -An -tx1 -v'


def shell(name, line, **options):
    environment = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.run(
        [name, "-c", line], capture_output=True, timeout=PATIENCE, env=environment, **options
    )


class Codes(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.texts, self.inside = [], False
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.inside = tag == "code"

    def handle_data(self, data):
        if self.inside:
            self.texts.append(data)
        self.inside = False


def target(**keys):
    Path("target.json").write_text(json.dumps({"format": "sysfault-target", "version": 1, **keys}))
    return ["--target", "target.json"]


def test_odd_bytes_survive_in_every_format_and_shell():
    Path(ODD).write_text("content\n")
    directory = f"out{ODD}"
    options = [*only("read", "EIO"), "-P", ODD.replace("[", "?").replace("\\", "?")]
    done = campaign(*options, "--", "sh", "-c", SWALLOWS, "sh", ODD, "", directory=directory)
    (finding,) = done.findings
    lines = [finding["strace"], finding["replay"]]

    def report(form):
        return sysfault("report", directory, "--format", form).stdout

    properties = json.loads(report("sarif"))["runs"][0]["results"][0]["properties"]
    junit = ElementTree.fromstring(report("junit")).find(".//failure").text
    assert [properties["strace"], properties["replay"]] == lines
    assert set(lines) <= set(Codes(report("html")).texts)
    for text in (done.stdout, report("text"), junit):
        assert re.findall(r"^ +(?:strace|replay) +(.*)$", text, re.MULTILINE) == lines
    assert " -P " in finding["strace"]
    assert finding["stdout"].startswith("0\n")
    assert bytes.fromhex(finding["stdout"][2:]) == os.fsencode(ODD) + b"||"
    for name in ("sh", "bash"):
        assert shell(name, finding["strace"]).stdout.decode() == finding["stdout"]
        assert shell(name, finding["replay"], cwd="/").stdout.startswith(b"silent_corruption")


def test_any_argument_is_read_back_byte_for_byte():
    draw = random.Random(1)
    pieces = [bytes([byte]) for byte in range(1, 256)] + [b"\n", b"\\", b"'", b"%", b"0"] * 20
    words = [b"".join(draw.choices(pieces, k=draw.randrange(6))) for _ in range(600)]
    words += [b"\n", b"\n\n", b"-\n-", b"\\c\t", b"\x011"]
    Path("a=b").symlink_to("/usr/bin/printf")
    path = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}"}
    load = write_errorload(rules=["inject=write:error=EIO"])
    done = campaign(*load, "--", "a=b", "%s\\0", *map(os.fsdecode, words), env=os.environ | path)
    for name in ("sh", "bash"):
        printed = shell(name, f"PATH=$PWD:$PATH; {done.report['command']}").stdout
        assert printed.split(b"\0")[:-1] == words


def test_a_line_for_a_shell_alone_keeps_odd_bytes_and_runs_no_built_in():
    Path("bin").mkdir()
    Path("bin/echo").write_text('#!/bin/sh\nprintf %s "$1" | od -An -tx1 -v 2>&-; true\n')
    Path("bin/echo").chmod(0o755)
    environment = os.environ | {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}
    options = [*only("write", "ENOSPC"), "--", "echo", ODD]
    (line,) = {f["shell"] for f in campaign(*options, env=environment).findings if "shell" in f}
    assert line.endswith(" > /dev/full")
    for name in ("sh", "bash"):
        printed = shell(name, f"PATH=$PWD/bin:$PATH; {line.removesuffix(' > /dev/full')}").stdout
        assert bytes.fromhex(printed.decode()) == os.fsencode(ODD)


def test_a_targets_folder_and_environment_are_in_its_lines():
    Path("a place").mkdir()
    write_input("a place")
    start = ["sh", "-c", 'echo "$WORD"; cksum in 2>/dev/null; true']
    options = target(folder="a place", env={"WORD": "two\nlines"}, start=start)
    (finding,) = campaign(*only("read", "EIO"), *options).findings
    assert finding["stdout"].startswith("two\nlines\n")
    assert shell("sh", f"{finding['strace']}; pwd", cwd="/").stdout.decode() == (
        finding["stdout"] + "/\n"
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"files": {"in": "text"}},
        {"setup": ["echo text > in"]},
        {"prepare": ["echo text > in"]},
        {"folder": "/tmp/only-in-the-sandbox", "start": ["sh", "-c", "echo text > in; cksum in"]},
    ],
)
def test_there_is_no_line_that_needs_what_only_the_sandbox_has(keys):
    options = target(**{"start": [str(FLAWED), "read"], **keys})
    (finding,) = campaign(*only("read", "EIO"), *options).findings
    assert "strace" not in finding and "shell" not in finding


def test_no_line_starts_a_server_outside_the_sandbox():
    done = campaign(*only("write", "ENOSPC"), *toy("lose"))
    assert done.findings
    assert not any("strace" in finding or "shell" in finding for finding in done.findings)


def test_a_strace_line_for_a_folder_counts_as_strace_does():
    Path("folder").mkdir()
    for name in "abc":
        Path("folder", name).write_text(name)
    script = "cat folder/a folder/b; ls folder 2>/dev/null; cat folder/c"
    load = write_errorload(rules=[{"rule": "inject=openat:error=EIO:when=3:scope=all"}])
    (finding,) = campaign(*load, "-P", "folder", "--", "sh", "-c", script).findings
    assert "-P folder -e inject=openat:error=EIO:when=1 " in finding["strace"]
    assert shell("sh", finding["strace"]).stdout.decode() == finding["stdout"] == "abc"
