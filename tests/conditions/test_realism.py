"""Rows of user/faults/realism.c beside the kernel's own errors, which helpers/provoke.py causes."""

import json
import os
import re
import subprocess
import sys

import pytest
from harness import PATIENCE, ROOT
from helpers import provoke
from helpers.attach import needs_root
from helpers.power_cut import TOOL_PATH

COMMAND = ["unshare", "--mount", "--net", "--ipc", sys.executable, "-B", provoke.__file__]


def rows():
    """The calls, the error, the test and the marks of each."""
    source = (ROOT / "user/faults/realism.c").read_text().replace("\\\n", "")
    macros = dict(re.findall(r'#define (\w+)\s+(".*)', source))
    for calls, *rest in re.findall(r"\{ ([^{},]+), (\w+),\s+\w+,\s+(\w+),([^{}]+)\}", source):
        yield re.findall(r"\w+", re.sub(r"[A-Z_]{4,}", lambda name: macros[name[0]], calls)), *rest


def planned_rule(call, error, row):
    """As user/faults/site_fault.c writes it."""
    if call == "brk":
        return "condition=no-memory"
    for calls, its_error, test, marks in rows():
        if call in calls and its_error == error and row in ("", test):
            return f"inject={call}:error={error}" + ":reset" * ("RESETS" in marks)
    raise AssertionError(f"no row gives {error} for {call}")


def by_case(output):
    seen = dict(map(json.loads, output.splitlines()))
    return {
        f"{name} {call} {error} {function.func.__name__}": seen.get(name)
        for name, (call, error, _, function) in provoke.CASES.items()
    }


@needs_root
@pytest.mark.host
def test_each_planned_rule_gives_what_the_kernel_gives_and_leaves_the_same_state(run):
    environment = os.environ | {"PATH": TOOL_PATH}
    done = subprocess.run(
        [*COMMAND, "real"], capture_output=True, text=True, timeout=PATIENCE, env=environment
    )
    assert done.stderr == ""
    real = by_case(done.stdout)
    assert [seen[0] for seen in real.values()] == [case[1] for case in provoke.CASES.values()]

    rules = [
        f"{planned_rule(*case[:3])}:count=1:comm={name}" for name, case in provoke.CASES.items()
    ]
    injected = run.command(rules, *COMMAND, "healthy", env=environment)
    assert injected.stderr == ""
    assert by_case(injected.stdout) == real
    assert injected.summary["fired"] == len(rules)
