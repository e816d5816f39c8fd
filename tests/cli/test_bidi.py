"""No output lets a name or a message reorder the text around it."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from harness import read_lines, sysfault
from helpers.campaign import only

CONTROLS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
NAME = f"a{CONTROLS}z"


def assert_escaped(text):
    assert not re.search(f"[{CONTROLS}]", text), text
    assert re.search(r"\\u202e|\\342\\200\\256", text), text


def output(*args):
    result = sysfault(*args)
    return result.stdout + result.stderr


def test_campaigns_and_their_reports():
    shutil.copy("/bin/sh", NAME)
    Path(f"{NAME}.txt").write_text(f"key = {NAME}\n")
    command = ["--", f"./{NAME}", "-c", f"cat {NAME}.txt 2>&-; echo {NAME}"]
    directory = f"{NAME}.out"
    assert_escaped(output("campaign", "-o", directory, *only("read", "EIO"), *command))
    for form in ("text", "json", "jsonl", "csv", "sarif", "junit", "html", "markdown", "known"):
        assert_escaped(output("report", directory, "--format", form))
    (finding,) = json.loads(output("report", directory, "--format", "json"))["findings"]
    assert finding["path"] == f"{NAME}.txt"
    for form in ([], ["--json"]):
        assert_escaped(output("replay", *form, directory, finding["trial"]))
        assert_escaped(output("recheck", *form, directory))
    sysfault("profile", "-o", "profile.json", *command)
    assert_escaped(Path("profile.json").read_text())
    assert_escaped(output("misconf", "--list", "--syntax=ini", "--config", f"{NAME}.txt", *command))


def test_events_the_live_view_and_errors():
    Path(NAME).write_text("text")
    rule = ["-e", "inject=read:error=EIO", "-P", NAME]
    quiet_cat = ["sh", "-c", 'cat "$0" 2>&-', NAME]
    sysfault("run", "--events", "events", *rule, *quiet_cat)
    assert_escaped(Path("events").read_text())
    assert read_lines("events")[0]["path"].endswith(NAME)
    assert_escaped(output("trace", *rule, *quiet_cat))
    assert_escaped(output("trace", "--json", *rule, *quiet_cat))
    assert_escaped(output("run", "--errorload", NAME, "true"))
    assert_escaped(output(NAME))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        assert_escaped(output("attach", "--dry-run", "--pid", process.pid, *rule))
